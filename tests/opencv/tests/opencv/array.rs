//! Dense arrays on the host, and their comparison.

use std::fmt;

use bytemuck::{bytes_of, pod_read_unaligned};
use half::f16;
use num_traits::AsPrimitive;
use umat::{DType, Device, Layout, UMat};

/// The types of most images.
pub const PIXEL_TYPES: [DType; 3] = [DType::U8, DType::U16, DType::F32];

macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_type!($dtype, $T => $body, U8 u8, I8 i8, U16 u16, I16 i16, I32 i32, F16 f16, F32 f32, F64 f64)
    };
    ($dtype:expr, $T:ident => $body:expr, $($variant:ident $type:ty),*) => {
        match $dtype {
            $(DType::$variant => {
                type $T = $type;
                $body
            })*
            other => panic!("the tests lack {other}"),
        }
    };
}

#[derive(Clone)]
pub struct Array {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub layout: Layout,
    pub bytes: Vec<u8>,
}

impl Array {
    pub fn from_bytes(dtype: DType, shape: &[usize], bytes: Vec<u8>) -> Self {
        Self { dtype, shape: shape.to_vec(), layout: Layout::default_for_rank(shape.len()), bytes }
    }

    /// The first of `values`, each clamped to the type.
    pub fn new(dtype: DType, shape: &[usize], values: impl IntoIterator<Item = f64>) -> Self {
        let (mut bytes, values) = (Vec::new(), values.into_iter().take(shape.iter().product()));
        with_type!(dtype, T => values.for_each(|value| bytes.extend_from_slice(bytes_of::<T>(&value.as_()))));
        Self::from_bytes(dtype, shape, bytes)
    }

    pub fn flat(dtype: DType, shape: &[usize], value: f64) -> Self {
        Self::new(dtype, shape, std::iter::repeat(value))
    }

    /// Floats in 0..1, or integers over their whole range with many at its ends.
    pub fn noise(dtype: DType, shape: &[usize], seed: u64) -> Self {
        let (mut rng, span) = (fastrand::Rng::with_seed(seed), 256f64.powi(dtype.size() as i32));
        let (centre, width) = match dtype {
            _ if dtype.is_float() => (0.5, 1.0),
            DType::U8 | DType::U16 => (span / 2.0, 1.2 * span),
            _ => (0.0, 1.2 * span),
        };
        Self::new(dtype, shape, std::iter::repeat_with(|| centre + (rng.f64() - 0.5) * width))
    }

    /// Values of every magnitude and both signs, with halves and the limits of each integer type among them.
    pub fn wide_noise(dtype: DType, shape: &[usize], seed: u64) -> Self {
        let (mut rng, bits) = (fastrand::Rng::with_seed(seed), if dtype == DType::F16 { 15 } else { 30 });
        let value = || {
            let scale = f64::from(1 << rng.u32(..=bits)) * if rng.bool() { 1.0 } else { -1.0 };
            match rng.u8(..3) {
                0 => scale + f64::from(rng.i8(-3..=3)) / 2.0,
                1 => (scale * rng.f64()).floor() + 0.5,
                _ => scale * rng.f64(),
            }
        };
        Self::new(dtype, shape, std::iter::repeat_with(value))
    }

    /// A mask for an image of this one's size.
    pub fn mask(&self) -> Self {
        let [_, Some(rows), Some(columns), _] = self.layout.positions().unwrap() else { unreachable!() };
        let mut rng = fastrand::Rng::with_seed(9);
        let values = std::iter::repeat_with(|| *rng.choice(&[0.0, 0.0, 1.0, 128.0, 255.0]).unwrap());
        Self::new(DType::U8, &[self.shape[rows], self.shape[columns]], values)
    }

    pub fn with_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    pub fn channels(&self) -> usize {
        self.layout.positions().and_then(|[.., channels]| channels).map_or(1, |axis| self.shape[axis])
    }

    pub fn values(&self) -> Vec<f64> {
        let elements = self.bytes.chunks(self.dtype.size());
        with_type!(self.dtype, T => elements.map(|bytes| AsPrimitive::<f64>::as_(pod_read_unaligned::<T>(bytes))).collect())
    }

    pub fn upload(&self, device: &Device) -> UMat {
        let mat = UMat::from_bytes(&self.bytes, self.dtype, &self.shape).unwrap();
        mat.with_layout(self.layout).unwrap().upload(device).unwrap()
    }

    pub fn download(mat: &UMat) -> Self {
        Self::from_bytes(mat.dtype(), mat.shape(), mat.to_bytes().unwrap()).with_layout(mat.layout())
    }

    /// Fails, naming the first wrong element, unless all are within `tolerance`. One NaN is as good as another.
    #[track_caller]
    pub fn assert_near(&self, expected: &Self, tolerance: f64, case: impl fmt::Display) {
        assert_eq!((self.dtype, &self.shape), (expected.dtype, &expected.shape), "{case}");
        if self.bytes == expected.bytes {
            return;
        }
        let agree =
            |got: f64, want: f64| got == want || (got - want).abs() <= tolerance || (got.is_nan() && want.is_nan());
        let pairs = self.values().into_iter().zip(expected.values()).enumerate();
        let mut wrong = pairs.filter(|&(_, (got, want))| !agree(got, want));
        if let Some((mut index, (got, want))) = wrong.next() {
            let mut position = self.shape.clone();
            for side in position.iter_mut().rev() {
                (index, *side) = (index / *side, index % *side);
            }
            panic!("{case}: element {position:?} is {got}, not {want} ± {tolerance}; {} more are wrong", wrong.count());
        }
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} {:?}", self.dtype, self.layout, self.shape)
    }
}

/// The shape of an image as OpenCV gives it, with no axis for a single channel.
pub fn image_shape([rows, columns]: [usize; 2], channels: usize) -> Vec<usize> {
    [rows, columns].into_iter().chain((channels > 1).then_some(channels)).collect()
}

/// Every pairing of a pixel type with 1 to 4 channels.
pub fn formats() -> impl Iterator<Item = (DType, usize)> {
    PIXEL_TYPES.into_iter().flat_map(|dtype| (1..=4).map(move |channels| (dtype, channels)))
}
