//! Every instruction that the emitters can write passes `ptxas` and `spirv-val`.

use umat_hal_api::DeviceInfo;
use umat_hal_kernel::emit::check;
use umat_hal_kernel::ir::{Atomic, Builder, Builtin, Memory, Op, Type, Value};

use crate::samples::{CELLS, apply, cell_of, devices, has_type, kernel, signatures};

fn assemble_on_each_device(body: impl Fn(&DeviceInfo, &mut Builder, [Memory; 2], Value)) {
    for device in devices() {
        let kernel = kernel(|builder, buffers, index| body(&device, builder, buffers, index));
        check::assemble(&kernel, &device).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn every_operation() {
    let signatures = signatures();
    assemble_on_each_device(|device, builder, buffers, index| {
        for (op, types) in &signatures {
            if types.iter().copied().chain(op.result_type(types)).all(|ty| has_type(device, ty)) {
                let constants = types.iter().map(|&ty| Value::from_bits(ty, 0xc008_0000_c040_5147));
                for fixed in constants.enumerate().map(Some).chain([None]) {
                    apply(builder, buffers, index, (*op, types), fixed);
                }
            }
        }
    });
}

#[test]
fn every_access() {
    assemble_on_each_device(|device, builder, [input, output], index| {
        let offset = builder.op(Op::Mul, &[index, 16u32.into()]);
        let wide = has_type(device, Type::U64).then(|| builder.op(Op::Convert(Type::U64), &[offset]));
        let mixed = builder.shared(1024);
        for cell in CELLS.into_iter().filter(|cell| has_type(device, cell.ty())) {
            let mut values = builder.load(cell, input.at(wide.unwrap_or(offset)).plus(0x8000_0000));
            let constants = vec![Value::from_bits(cell.ty(), u64::MAX - 5); cell.registers()];
            let own = builder.shared(1024);
            for address in [mixed.at(offset), own.at(offset), mixed.at(0u32).plus(32), output.at(16u32).plus(48)] {
                builder.store(cell, address, &values);
                builder.barrier();
                values = builder.load(cell, address);
                builder.store(cell, address, &constants);
            }
            builder.store(cell, output.at(offset), &values);
        }
        use Atomic::*;
        for atomic in [Add, Min, Max, And, Or, Exchange, CompareExchange] {
            for (memory, operand) in [(mixed, index), (mixed, (-3).into()), (output, index), (output, (-3).into())] {
                builder.atomic(atomic, memory.at(offset), &[operand; 2][..1 + usize::from(atomic == CompareExchange)]);
            }
        }
    });
}

#[test]
fn scalars_inline_and_in_a_buffer() {
    for first in [0, 1000] {
        assemble_on_each_device(|device, builder, [_, output], _| {
            for ty in Type::ALL.into_iter().filter(|&ty| ty != Type::Bool && has_type(device, ty)) {
                let scalar = builder.scalar(ty, first + 8 * ty as u32);
                builder.store(cell_of(ty), output.at(0u32), &[scalar]);
            }
        });
    }
}

#[test]
fn every_jump_from_both_branches() {
    let jumps = [Builder::break_loop, Builder::continue_loop, Builder::return_early, |_: &mut Builder| ()];
    assemble_on_each_device(|_, builder, [_, output], index| {
        for (first, second) in jumps.iter().flat_map(|first| jumps.iter().map(move |second| (first, second))) {
            let flag = builder.variable(true.into());
            let size = builder.builtin(Builtin::GridSize, 2);
            builder.begin_loop();
            let old = builder.atomic(Atomic::Add, output.at(0u32), &[size]);
            let (below, was_below) = (builder.op(Op::Lt, &[old, index]), builder.get(flag));
            builder.set(flag, below);
            builder.begin_if(was_below);
            first(builder);
            builder.begin_else();
            second(builder);
            builder.end();
            builder.end();
        }
    });
}

#[test]
fn an_empty_kernel_with_any_name() {
    check::assemble_everywhere(&Builder::new("blur<u8> */ é\"", [1, 1, 1]).finish().unwrap()).unwrap();
}
