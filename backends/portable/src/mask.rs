//! Masks for per-pixel operators.

use umat_hal_api::DType;
use umat_hal_kernel::access::{Format, PixelOp, Run};
use umat_hal_kernel::{Argument, Bool, Number, kernel};

/// An operator with two more inputs: a mask, of one channel or as many as the result, and the pixels to keep where it
/// is zero.
#[derive(Argument, Clone, Debug)]
pub struct Masked<P>(pub P);

#[kernel]
impl<P: PixelOp> PixelOp for Masked<P> {
    fn format(&self, inputs: &[Format]) -> Format {
        self.0.format(&inputs[..inputs.len() - 2])
    }

    fn apply(&self, inputs: &[Run]) -> Run {
        let (operands, [mask, kept]) = inputs.split_last_chunk().expect("there are a mask and pixels to keep");
        let shared_by = kept.format().channels / mask.format().channels;
        let chosen: Vec<Bool> =
            mask.values::<u32>().into_iter().flat_map(|flag| std::iter::repeat_n(flag != 0, shared_by)).collect();
        let result = self.0.apply(operands);
        match result.format().dtype {
            DType::F64 => choose::<f64>(&chosen, &result, kept),
            DType::F16 | DType::F32 => choose::<f32>(&chosen, &result, kept),
            _ => choose::<u32>(&chosen, &result, kept),
        }
    }
}

fn choose<T: Number>(chosen: &[Bool], new: &Run, old: &Run) -> Run {
    let pairs = new.values::<T>().into_iter().zip(old.values::<T>());
    let values: Vec<_> = chosen.iter().zip(pairs).map(|(chosen, (new, old))| chosen.select::<T>(new, old)).collect();
    Run::from_exact_values(new.format(), &values)
}
