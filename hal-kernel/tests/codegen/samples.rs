//! Kernels and devices that several tests use.

use umat_hal_api::{DeviceInfo, Features, KernelFormat};
use umat_hal_kernel::emit::check;
use umat_hal_kernel::ir::{Builder, Builtin, Cell, Kernel, Memory, Op, Type, Value};

pub const CELLS: [Cell; 12] = {
    use Cell::*;
    [U8, I8, U16, I16, I32, U32, F32, I64, U64, F64, U32x2, U32x4]
};

/// Every operation, with every list of operand types that it takes.
pub fn signatures() -> Vec<(Op, Vec<Type>)> {
    use Op::*;
    let plain = [
        Add,
        Sub,
        Mul,
        Div,
        Rem,
        Min,
        Max,
        Neg,
        Abs,
        MulHigh,
        MulWide,
        And,
        Or,
        Xor,
        Not,
        Shl,
        Shr,
        LeadingZeros,
        PopCount,
        Fma,
        Sqrt,
        Floor,
        Ceil,
        Trunc,
        RoundEven,
        Exp2,
        Log2,
        Sin,
        Cos,
        Eq,
        Ne,
        Lt,
        Le,
        Gt,
        Ge,
        Select,
        Permute,
        FunnelShift,
        Dot4,
        Dot2Low,
        Dot2High,
        PairMin,
        PairMax,
        BytePairMin,
        BytePairMax,
        PackU8,
        ToHalf,
        FromHalf,
    ];
    let lists: Vec<Vec<Type>> = (1..=4)
        .flat_map(|arity| {
            (0..7usize.pow(arity)).map(move |code| (0..arity).map(|at| Type::ALL[code / 7usize.pow(at) % 7]).collect())
        })
        .collect();
    let ops = plain.into_iter().chain(Type::ALL.map(Convert)).chain(Type::ALL.map(Bitcast));
    ops.flat_map(|op| {
        lists.iter().filter(move |types| op.result_type(types).is_some()).map(move |types| (op, types.clone()))
    })
    .collect()
}

/// The model devices, and those between them on which lowering takes another way.
pub fn devices() -> Vec<DeviceInfo> {
    let mut devices = check::model_devices();
    for (format, version, features) in [
        (KernelFormat::SpirV, 0x10300, Features::I64 | Features::F64),
        (KernelFormat::OpenClC, 120, Features::I64),
        (KernelFormat::Ptx, 61, check::full(KernelFormat::Ptx).features),
        (KernelFormat::Ptx, 86, check::full(KernelFormat::Ptx).features),
    ] {
        let mut device = check::bare(format);
        device.name = format!("{format:?} {version} with {features:?}");
        (device.kernel_version, device.features) = (version, features);
        devices.push(device);
    }
    devices
}

pub fn has_type(device: &DeviceInfo, ty: Type) -> bool {
    ty.bits() < 64 || device.features.contains(if ty.is_float() { Features::F64 } else { Features::I64 })
}

/// A kernel of 64 threads a workgroup with an input and an output buffer. `body` gets the thread's index in the grid.
pub fn kernel(body: impl FnOnce(&mut Builder, [Memory; 2], Value)) -> Kernel {
    let mut builder = Builder::new("sample", [64, 1, 1]);
    let buffers = [builder.buffer(), builder.buffer()];
    let [group, thread] = [Builtin::WorkgroupId, Builtin::ThreadId].map(|builtin| builder.builtin(builtin, 0));
    let first = builder.op(Op::Mul, &[group, 64u32.into()]);
    let index = builder.op(Op::Add, &[first, thread]);
    body(&mut builder, buffers, index);
    builder.finish().unwrap()
}

/// Applies `op` to the thread's four 8-byte slots of the input, with a constant in one `fixed` position, and writes
/// the result to the low bytes of the thread's 8-byte slot of the output.
pub fn apply(
    builder: &mut Builder,
    buffers: [Memory; 2],
    index: Value,
    (op, types): (Op, &[Type]),
    fixed: Option<(usize, Value)>,
) {
    let [source, destination] = [32u32, 8].map(|bytes| builder.op(Op::Mul, &[index, bytes.into()]));
    let mut operands: Vec<_> = (0..)
        .zip(types)
        .map(|(slot, &ty)| {
            let value = builder.load(cell_of(ty), buffers[0].at(source).plus(8 * slot))[0];
            if ty == Type::Bool { builder.op(Op::Ne, &[value, 0u32.into()]) } else { value }
        })
        .collect();
    if let Some((position, constant)) = fixed {
        operands[position] = constant;
    }
    let mut result = builder.op(op, &operands);
    if result.ty() == Type::Bool {
        result = builder.op(Op::Convert(Type::U32), &[result]);
    }
    builder.store(cell_of(result.ty()), buffers[1].at(destination), &[result]);
}

pub fn cell_of(ty: Type) -> Cell {
    [Cell::U32, Cell::I32, Cell::U32, Cell::I64, Cell::U64, Cell::F32, Cell::F64][ty as usize]
}
