//! The example, as a program uses it.

use std::sync::LazyLock;

use umat::{Attributes, Device, ErrorKind, Result, Route, UMat};

use crate::plugin::{self, CURRENT};

pub static DEVICE: LazyLock<Device> = LazyLock::new(|| {
    // SAFETY: the example keeps the ABI's promises.
    unsafe { umat::add_plugin(plugin::build("plain", CURRENT, &[])) }.unwrap().parse().unwrap()
});

pub fn image() -> Result<UMat> {
    UMat::from_slice(&[0u8, 2, 10, 20, 9, 1, 3, 30, 40, 9], [2, 5])?.upload(&DEVICE)
}

fn run(name: &str, setting: (&str, &str), image: &UMat) -> Result<(Vec<u8>, Option<Route>)> {
    let mut attributes = Attributes::new(umat::operator(name)?);
    let output = umat::run(attributes.parse(setting.0, setting.1)?, &[Some(image)])?.remove(0);
    assert_eq!(output.device(), image.device());
    Ok((output.to_vec()?, umat::last_route()))
}

#[test]
fn its_rows_are_aligned() {
    assert_eq!(image().unwrap().strides(), [64, 1]);
}

#[test]
fn its_own_operator_is_inferred_and_run() -> Result<()> {
    let image = image()?;
    assert_eq!(run("com.example.binning", ("factor", "2"), &image)?, (vec![2, 25], Some(Route::Backend)));
    let error = run("binning", ("factor", "0"), &image).unwrap_err();
    assert_eq!(error.message(), "binning: factor must be from 1 to 64, got 0");
    assert_eq!(run("binning", ("factor", "2"), &image.download()?).unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn what_it_lacks_falls_back() -> Result<()> {
    let (image, _lenient) = (image()?, umat::strict(false));
    for (name, setting, route) in
        [("gaussian_blur", ("ksize", "3"), Route::Backend), ("resize", ("size", "3x3"), Route::Fallback)]
    {
        assert_eq!(run(name, setting, &image)?, (run(name, setting, &image.download()?)?.0, Some(route)));
    }
    Ok(())
}
