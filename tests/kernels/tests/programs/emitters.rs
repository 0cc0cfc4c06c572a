//! The vendors' tools accept what the emitters write.

use umat_hal_kernel::emit::check::{assemble, model_devices};

use crate::seeds::{DEFAULT_COUNT, check_programs};

#[test]
fn ptxas_and_spirv_val_accept_every_program() {
    check_programs(DEFAULT_COUNT, |program| {
        let check = |device| assemble(&program.kernel, &program.fit(device)).map(drop);
        model_devices().into_iter().try_for_each(check).map_err(|error| error.to_string())
    });
}
