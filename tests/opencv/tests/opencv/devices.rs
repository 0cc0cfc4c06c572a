//! The devices under test, and their comparison with the CPU backend.

use std::sync::LazyLock;

use umat::DType::{F32, U8, U16};
use umat::{Device, Layout, Route, UMat};

use crate::array::{Array, formats, image_shape};
use crate::call::{Call, borrowed};

/// The devices in `UMAT_TEST_DEVICES`. From the first use on, a fallback to the CPU is an error.
pub fn devices() -> &'static [Device] {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
        umat::set_strict(true);
        let names = std::env::var("UMAT_TEST_DEVICES").unwrap_or("opencl,vulkan".into());
        names.split(',').map(|name| name.parse().unwrap_or_else(|error| panic!("{error}"))).collect()
    });
    &DEVICES
}

/// The CPU, and then [`devices`].
pub fn all_devices() -> Vec<Device> {
    [Device::cpu()].iter().chain(devices()).cloned().collect()
}

/// How a call's operands lie in memory. Each place costs a kernel variant of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Dense,
    /// Inside a larger image, one row down and one column in.
    Cropped,
    /// In every other column of a larger image, with the rows upside down.
    Stepped,
}

impl Place {
    /// A larger tensor of noise, and a view of it with the array's elements.
    fn put(self, array: &Array, device: &Device) -> [UMat; 2] {
        let [_, rows, columns, _] = array.layout.positions().unwrap().map(Option::unwrap_or_default);
        let (height, width, mut shape) = (array.shape[rows], array.shape[columns], array.shape.clone());
        (shape[rows], shape[columns]) = (height + 2, if self == Self::Stepped { 2 * width + 1 } else { width + 4 });
        let parent = Array::noise(array.dtype, &shape, 7).with_layout(array.layout).upload(device);
        let view = match self {
            Self::Stepped => {
                parent.roi(1, 1, 2 * width, height).and_then(|view| view.step_by(rows, -1)?.step_by(columns, 2))
            }
            _ => parent.roi(1, 1, width, height),
        };
        let view = view.unwrap();
        array.upload(device).copy_to(&view).unwrap();
        [parent, view]
    }
}

/// Fails unless every device gives the CPU backend's result by itself, and changes nothing around its output.
#[track_caller]
pub fn check(call: &Call<'_>, place: Place) {
    let (dense, tolerance) = (call.run_on(&Device::cpu()), call.tolerance());
    let run = |device: &Device| {
        if place == Place::Dense {
            return call.run_on(device);
        }
        let inputs: Vec<_> =
            call.inputs.iter().map(|input| input.map(|array| place.put(array, device)[1].clone())).collect();
        let before = Array::noise(dense.dtype, &dense.shape, 8).with_layout(dense.layout);
        let [parent, view] = place.put(&before, device);
        umat::run_into(&call.attributes, &borrowed(&inputs), &[&view])
            .unwrap_or_else(|error| panic!("{call}, {place:?}, on {device}: {error}"));
        Array::download(&parent)
    };
    let expected = run(&Device::cpu());
    for device in devices() {
        run(device).assert_near(&expected, tolerance, format_args!("{call}, {place:?}, on {device}"));
        assert!(matches!(umat::last_route(), Some(Route::Backend | Route::Kernel)), "{call} left {device}");
    }
}

/// Noise of each pixel type and 1 to 4 channels, in turn in each place, and in sizes that do and do not fill words.
pub fn images() -> Vec<(Array, Place)> {
    let cases = [([70, 272], Place::Dense), ([37, 131], Place::Cropped), ([45, 301], Place::Dense)];
    let image = |(index, (dtype, channels)): (usize, _)| {
        let (size, place) = cases[index % cases.len()];
        (Array::noise(dtype, &image_shape(size, channels), index as u64), place)
    };
    formats().enumerate().map(image).collect()
}

/// Three-channel noise as batches, planes and scattered views, and in the smallest size.
pub fn arrangements() -> Vec<(Array, Place)> {
    vec![
        (Array::noise(U8, &[3, 18, 64, 3], 1), Place::Dense),
        (Array::noise(U8, &[2, 3, 21, 35], 2).with_layout(Layout::NCHW), Place::Cropped),
        (Array::noise(F32, &[3, 20, 32], 3).with_layout(Layout::CHW), Place::Dense),
        (Array::noise(U16, &[23, 29, 3], 4), Place::Stepped),
        (Array::noise(U8, &[1, 1, 3], 5), Place::Dense),
    ]
}
