//! Tensors in host memory, seen as numbers.

use fastrand::Rng;
use half::f16;
use umat_hal_api::{DType, TensorDesc};

/// The nearest value that the type holds.
pub fn saturate(value: f64, dtype: DType) -> f64 {
    decode(&encode(value, dtype), dtype)
}

macro_rules! codec {
    ($($dtype:ident $integer:ty),*) => {
        fn encode(value: f64, dtype: DType) -> Vec<u8> {
            match dtype {
                $(DType::$dtype => (value.round_ties_even() as $integer).to_le_bytes().into(),)*
                DType::F16 => f16::from_f32(value as f32).to_le_bytes().into(),
                DType::F32 => (value as f32).to_le_bytes().into(),
                _ => value.to_le_bytes().into(),
            }
        }

        fn decode(bytes: &[u8], dtype: DType) -> f64 {
            match dtype {
                $(DType::$dtype => bytemuck::pod_read_unaligned::<$integer>(bytes).into(),)*
                DType::F16 => bytemuck::pod_read_unaligned::<f16>(bytes).into(),
                DType::F32 => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
                _ => bytemuck::pod_read_unaligned(bytes),
            }
        }
    };
}
codec!(U8 u8, I8 i8, U16 u16, I16 i16, I32 i32);

/// A tensor in a window that ends with its last element, so that the executor reports a store beyond it, or a load beyond
/// its word.
#[derive(Clone)]
pub struct Elements {
    pub desc: TensorDesc,
    pub bytes: Vec<u8>,
}

impl Elements {
    /// Noise that often reaches an integer type's limits, with other noise in the gaps.
    pub fn random(rng: &mut Rng, desc: TensorDesc) -> Self {
        let mut elements = Self { desc, bytes: vec![0; desc.span().end as usize] };
        rng.fill(&mut elements.bytes);
        let reach = if desc.dtype().is_float() { 300.0 } else { 256f64.powi(desc.dtype().size() as i32) };
        for index in indices(desc.shape()) {
            elements.set(&index, (1.8 * rng.f64() - 0.6) * reach);
        }
        elements
    }

    pub fn get(&self, index: &[u64]) -> f64 {
        decode(&self.bytes[self.place(index)], self.desc.dtype())
    }

    pub fn set(&mut self, index: &[u64], value: f64) {
        let place = self.place(index);
        self.bytes[place].copy_from_slice(&encode(value, self.desc.dtype()));
    }

    /// The element at an image, row, column and channel.
    pub fn pixel(&self, at: [u64; 4]) -> f64 {
        let mut index = vec![0; self.desc.rank()];
        for (axis, at) in self.desc.layout().positions().unwrap().into_iter().zip(at) {
            axis.inspect(|&axis| index[axis] = at);
        }
        self.get(&index)
    }

    fn place(&self, index: &[u64]) -> std::ops::Range<usize> {
        let offset: i64 = index.iter().zip(self.desc.strides()).map(|(&at, stride)| at as i64 * stride).sum();
        let start = (self.desc.offset() as i64 + offset) as usize;
        start..start + self.desc.dtype().size()
    }
}

/// Every index of a shape.
pub fn indices(shape: &[u64]) -> impl Iterator<Item = Vec<u64>> {
    let index =
        |flat: u64| (0..shape.len()).map(|axis| flat / shape[..axis].iter().product::<u64>() % shape[axis]).collect();
    (0..shape.iter().product()).map(index)
}
