use std::cell::OnceCell;

use fastrand::Rng;
use umat_hal_api::ops::gaussian_blur::{Gaussian, Params, SPEC};
use umat_hal_api::spec::{Attributes, Request};
use umat_hal_api::{DType, KernelFormat, Layout, TensorDesc};
use umat_hal_kernel::emit::{self, check as models};

use crate::call::{Operands, check, image};
use crate::elements::indices;

const DTYPES: [DType; 4] = [DType::U8, DType::U8, DType::U16, DType::F32];

/// One pass at one position. Sums of integers are exact in f64.
fn weigh(kernel: Gaussian, dtype: DType) -> impl Fn(&dyn Fn(i64) -> f64) -> f64 {
    let (radius, bits) = (kernel.radius() as usize, 8 * dtype.size().min(2) as u32);
    let (float, fixed) = (kernel.weights(), kernel.fixed_weights(bits));
    move |tap| match dtype {
        DType::F32 => {
            let taps = (-(radius as i64)..).zip(&float);
            taps.fold(0f32, |sum, (d, &w)| if w as f32 == 0.0 { sum } else { sum + w as f32 * tap(d) as f32 }).into()
        }
        _ => (-(radius as i64)..).zip(&fixed).map(|(d, &w)| f64::from(w) * tap(d)).sum::<f64>() / f64::from(1 << bits),
    }
}

/// The result by image, channel, row and column.
fn blur(operands: &Operands) -> Vec<Vec<Vec<f64>>> {
    let (params, source) = (Params::new(operands.request).unwrap(), operands.inputs[0].as_ref().unwrap());
    let (axes, dtype) = (source.desc.image().unwrap(), source.desc.dtype());
    let (height, width) = (axes.rows.size, axes.columns.size);
    let (down, across) = (weigh(params.y, dtype), weigh(params.x, dtype));
    let locate = |at: u64, d: i64, len| params.border.locate(at as i64 + d, len).map(|index| index as usize);
    let round = |value: f64| if dtype == DType::F32 { value } else { (value + 0.5).floor() };
    let plane = |n, channel| {
        let columns: Vec<Vec<_>> =
            (0..width).map(|x| (0..height).map(|y| source.pixel([n, y, x, channel])).collect()).collect();
        let row = |y| {
            let sums: Vec<_> =
                columns.iter().map(|column| down(&|d| locate(y, d, height).map_or(0.0, |y| column[y]))).collect();
            (0..width).map(|x| round(across(&|d| locate(x, d, width).map_or(0.0, |x| sums[x])))).collect::<Vec<_>>()
        };
        (0..height).flat_map(row).collect()
    };
    (0..axes.batch.size).map(|n| (0..axes.channels.size).map(|channel| plane(n, channel)).collect()).collect()
}

fn check_blur(rng: &mut Rng, source: TensorDesc, sides: &[u32]) {
    let ksize = format!("{}x{}", rng.choice(sides).unwrap(), rng.choice(sides).unwrap());
    let border = rng.choice(["constant", "replicate", "reflect", "wrap", "reflect_101"]).unwrap();
    let sigma = rng.choice(["0", "0", "0.1", "0.8", "3", "40"]).unwrap();
    let (result, width) = (OnceCell::new(), source.image().unwrap().columns.size as usize);
    let settings = [("ksize", ksize), ("border", border.into()), ("sigma", sigma.into())];
    check(rng, &SPEC, &settings, &[Some(source)], |operands, index| {
        let [n, y, x, channel] = operands.place(index).map(|at| at as usize);
        result.get_or_init(|| blur(operands))[n][channel][y * width + x]
    });
}

#[test]
fn small_images_of_any_layout() {
    let rng = &mut Rng::with_seed(20);
    for dtype in DTYPES.into_iter().cycle().take(100) {
        let channels = rng.choice([1, 2, 3, 3, 4, 5]).unwrap();
        let source = image(rng, dtype, channels);
        check_blur(rng, source, &[1, 3, 3, 5, 7, 11, 33]);
    }
}

#[test]
fn images_of_several_tiles() {
    let rng = &mut Rng::with_seed(21);
    for (dtype, channels) in DTYPES.into_iter().flat_map(|dtype| [1, 2, 3, 3, 4].map(|channels| (dtype, channels))) {
        let width = rng.u64(560..700) / channels.min(2) / dtype.size().min(2) as u64;
        let shape = [rng.u64(17..36), if rng.bool() { width } else { width.next_multiple_of(16) }, channels];
        check_blur(rng, TensorDesc::dense(dtype, Layout::HWC, &shape).unwrap(), &[3, 5, 9, 11, 31]);
    }
}

#[test]
fn kernels_far_larger_than_the_image() {
    let rng = &mut Rng::with_seed(22);
    for dtype in DTYPES {
        check_blur(rng, TensorDesc::dense(dtype, Layout::HWC, &[3, 9, 3]).unwrap(), &[101, 4095]);
    }
}

fn plan(desc: TensorDesc, ksize: i64, sigma: f64, device: &umat_hal_api::DeviceInfo) -> umat_hal_kernel::Plan {
    let mut attributes = Attributes::new(&SPEC);
    attributes.set("ksize", ksize).unwrap().set("sigma", sigma).unwrap();
    umat_backend_portable::plan(&Request::new(&attributes, &[Some(desc)], &[desc]), device).unwrap()
}

#[test]
fn sizes_and_weights_never_recompile() {
    let keys = |shape: [u64; 3], ksize, sigma| -> Vec<_> {
        let desc = TensorDesc::dense(DType::U8, Layout::HWC, &shape).unwrap();
        let launches = plan(desc, ksize, sigma, &models::full(KernelFormat::Ptx)).launches;
        launches.iter().map(|launch| launch.recipe.key().clone()).collect()
    };
    assert_eq!(keys([2160, 3840, 3], 11, 3.0), keys([7, 16, 3], 11, 0.7));
    assert_eq!(keys([2160, 3839, 3], 11, 3.0), keys([7, 5, 3], 11, 0.7));
    assert_eq!(keys([2160, 3840, 3], 101, 3.0), keys([7, 16, 3], 33, 9.0));
}

#[test]
fn the_smallest_device_takes_every_format_and_size() {
    let device = models::bare(KernelFormat::SpirV);
    for case in indices(&[3, 4, 3]) {
        let (dtype, ksize) = (DTYPES[1 + case[0] as usize], [3, 13, 33][case[2] as usize]);
        let desc = TensorDesc::dense(dtype, Layout::HWC, &[99, 99, 1 + case[1]]).unwrap();
        for launch in plan(desc, ksize, 0.0, &device).launches {
            emit::emit(&launch.recipe.trace().unwrap(), &device)
                .unwrap_or_else(|error| panic!("{desc}, {ksize}: {error}"));
        }
    }
}
