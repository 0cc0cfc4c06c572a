//! Short ways to make data and call operators.

use umat::{Attributes, Device, ErrorKind, Result, UMat};

pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub fn noise_on(device: Device, seed: u64, shape: &[usize]) -> UMat {
    device.allocator().upload(&noise(seed, shape.iter().product()), shape).unwrap()
}

/// 8×8 of one value.
pub fn flat(device: Device, value: u8) -> UMat {
    device.allocator().upload(&[value; 64], [8, 8]).unwrap()
}

pub fn bytes(mat: &UMat) -> Vec<u8> {
    mat.to_vec().unwrap()
}

/// An operator's attributes, written as `name key=value key=value`.
pub fn step(text: &str) -> Attributes {
    let mut words = text.split(' ');
    let mut attributes = Attributes::new(umat::operator(words.next().unwrap()).unwrap());
    for (name, value) in words.map(|word| word.split_once('=').unwrap()) {
        attributes.parse(name, value).unwrap();
    }
    attributes
}

pub fn call(text: &str, inputs: &[&UMat]) -> Result<UMat> {
    Ok(umat::run(&step(text), &inputs.iter().copied().map(Some).collect::<Vec<_>>())?.remove(0))
}

pub fn call_into(text: &str, inputs: &[&UMat], output: &UMat) -> Result<()> {
    umat::run_into(&step(text), &inputs.iter().copied().map(Some).collect::<Vec<_>>(), &[output])
}

pub const INCREMENT: &str = "convert_to beta=1";
pub const BLUR: &str = "gaussian_blur ksize=3";

pub fn incremented(mat: &UMat) -> UMat {
    call(INCREMENT, &[mat]).unwrap()
}

#[track_caller]
pub fn assert_error<T>(outcome: Result<T>, kind: ErrorKind, parts: &[&str]) {
    let Err(error) = outcome else { panic!("it succeeded, where an error with {parts:?} was expected") };
    assert!(
        error.kind() == kind && parts.iter().all(|part| error.message().contains(part)),
        "{error:?} lacks {parts:?}"
    );
}
