use fastrand::Rng;
use umat_hal_api::DType;
use umat_hal_api::ops::convert_to::{Params, SPEC};

use crate::call::{Operands, check, image};

fn formula(operands: &Operands, index: &[u64]) -> f64 {
    let Params { alpha, beta, work, .. } = Params::new(operands.request).unwrap();
    let value = operands.inputs[0].as_ref().unwrap().get(index);
    match work {
        None => value,
        Some(DType::F64) => value.mul_add(alpha, beta),
        Some(_) => (value as f32).mul_add(alpha as f32, beta as f32).into(),
    }
}

#[test]
fn between_all_types() {
    let rng = &mut Rng::with_seed(23);
    for (&from, to) in DType::ALL.iter().flat_map(|from| DType::ALL.iter().map(move |to| (from, to))) {
        for (alpha, beta) in [("1", "0"), ("0.5", "0"), ("-271.3", "0.7")] {
            let channels = rng.u64(1..6);
            let source = image(rng, from, channels);
            let settings = [("dtype", to.to_string()), ("alpha", alpha.into()), ("beta", beta.into())];
            check(rng, &SPEC, &settings, &[Some(source), None], formula);
        }
    }
}
