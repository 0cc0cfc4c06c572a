//! One operation at a time, on hard values.

use fastrand::Rng;
use umat_hal_kernel::executor::{Buffer, Program};
use umat_hal_kernel::ir::{Builder, Builtin, Constant, Kernel, Op, Type, eval::eval};
use umat_kernel_tests::{Signature, hard_value, same_value, whole_cell};

pub const WORKGROUP: u32 = 64;

/// Each thread reads its operands from consecutive 8-byte cells of buffer 0, and writes one of buffer 1.
pub fn kernel(Signature { op, operands, result }: &Signature) -> Kernel {
    let mut b = Builder::new(format!("{op:?}"), [WORKGROUP, 1, 1]);
    let (input, output) = (b.buffer(), b.buffer());
    let (group, thread) = (b.builtin(Builtin::WorkgroupId, 0), b.builtin(Builtin::ThreadId, 0));
    let first = b.op(Op::Mul, &[group, WORKGROUP.into()]);
    let index = b.op(Op::Add, &[first, thread]);
    let [from, to] = [operands.len() as u32, 1].map(|cells| b.op(Op::Mul, &[index, (8 * cells).into()]));
    let load = |(&ty, cell): (&Type, u32)| {
        let value = b.load(whole_cell(ty), input.at(from).plus(8 * cell))[0];
        if ty == Type::Bool { b.op(Op::Ne, &[value, 0u32.into()]) } else { value }
    };
    let values: Vec<_> = operands.iter().zip(0..).map(load).collect();
    let (value, cell) = (b.op(*op, &values), whole_cell(*result));
    let value = if *result == Type::Bool { b.op(Op::Convert(cell.ty()), &[value]) } else { value };
    b.store(cell, output.at(to), &[value]);
    b.finish().unwrap()
}

#[test]
fn the_executor_agrees_with_eval() {
    const WORKGROUPS: u32 = 16;
    let mut rng = Rng::with_seed(0);
    for signature in Signature::all() {
        let types =
            signature.operands.iter().cycle().take(signature.operands.len() * (WORKGROUP * WORKGROUPS) as usize);
        let operands: Vec<Constant> = types.map(|&ty| hard_value(&mut rng, ty)).collect();
        let input: Vec<u64> = operands.iter().map(|operand| operand.bits()).collect();
        let mut output = vec![0u64; (WORKGROUP * WORKGROUPS) as usize];
        let buffers = &mut [
            Buffer::ReadOnly(bytemuck::cast_slice(&input)),
            Buffer::Writable(bytemuck::cast_slice_mut(&mut output)),
        ];
        Program::new(&kernel(&signature)).unwrap().run([WORKGROUPS, 1, 1], buffers, &[]).unwrap();
        for (operands, bits) in operands.chunks(signature.operands.len()).zip(output) {
            let (expected, actual) = (eval(signature.op, operands), Constant::from_bits(signature.result, bits));
            assert!(
                same_value(expected, actual),
                "{:?} of {operands:x?} gave {actual:x?}, not {expected:x?}",
                signature.op
            );
        }
    }
}
