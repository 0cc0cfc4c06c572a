use fastrand::Rng;
use umat_hal_api::ops::add::{Params, SPEC};
use umat_hal_api::ops::elementwise;
use umat_hal_api::{DType, Layout, TensorDesc};

use crate::call::{Operands, check, image};
use crate::elements::{Elements, saturate};

fn formula(Operands { request, inputs, output }: &Operands, index: &[u64]) -> f64 {
    let Params { work, operands: elementwise::Operands { scalar, mask, .. }, .. } = Params::new(request).unwrap();
    if mask.is_some_and(|desc| Elements { desc, ..inputs[2].clone().unwrap() }.get(index) == 0.0) {
        return output.get(index);
    }
    let number = || scalar.map(|scalar| scalar.values[scalar.axis.map_or(0, |axis| index[axis] as usize)]).unwrap();
    let operand =
        |input: &Option<Elements>| saturate(input.as_ref().map_or_else(number, |input| input.get(index)), work);
    saturate(operand(&inputs[0]) + operand(&inputs[1]), work)
}

fn like(desc: &TensorDesc, dtype: DType) -> TensorDesc {
    TensorDesc::dense(dtype, desc.layout(), desc.shape()).unwrap()
}

#[test]
fn images_with_scalars_masks_and_any_types() {
    let rng = &mut Rng::with_seed(1);
    for round in 0..300 {
        let mut types = [(); 3].map(|()| *rng.choice(DType::ALL).unwrap());
        if round % 2 == 0 {
            types = [if round % 4 == 0 { DType::U8 } else { types[0] }; 3];
        }
        let channels = rng.u64(1..=5);
        let first = image(rng, types[0], channels);
        let (mut inputs, mut settings) =
            ([Some(first), Some(like(&first, types[1])), None], vec![("dtype", types[2].to_string())]);
        if rng.bool() {
            let scalars = ["7", "-0.5", "1073741824", "-3e9", "1/-200/30/4", "0.5/1.5/2.5/-1e6"];
            settings.push(("scalar", scalars[rng.usize(..if channels > 4 { 4 } else { 6 })].into()));
            inputs[rng.usize(..2)] = None;
        }
        let axes = first.image().unwrap();
        inputs[2] = match rng.u8(..4) {
            0 => Some(like(&first, DType::I8)),
            1 => TensorDesc::dense(DType::U8, Layout::HW, &[axes.rows.size, axes.columns.size]).ok(),
            _ => None,
        };
        check(rng, &SPEC, &settings, &inputs, formula);
    }
}

#[test]
fn tensors_of_any_rank() {
    let rng = &mut Rng::with_seed(2);
    for shape in [&[][..], &[1], &[1000], &[2, 3, 1, 2, 5], &[2; 8]] {
        for masked in [false, true] {
            let operand = TensorDesc::dense(DType::I16, Layout::Plain, shape).unwrap();
            check(rng, &SPEC, &[], &[Some(operand), Some(operand), masked.then(|| like(&operand, DType::U8))], formula);
        }
    }
}
