//! OpenCL C 1.2.

mod expressions;

use std::collections::BTreeSet;

use umat_hal_api::{Features, Result};

use super::source::{Source, fill, list};
use super::{Lowered, not_lowered, ptx};
use crate::ir::{Address, Builtin, Cell, Memory, Op, Register, Statement, Type, Value, holds};
use expressions::{atomic_name, cell_name, type_name};

/// The shape in which a workgroup is launched. PoCL runs a thread twice where a workgroup that is one thread wide has a
/// barrier under a condition, so such a one is laid out as a row.
pub(super) fn launched_shape(workgroup: [u32; 3]) -> [u32; 3] {
    if workgroup[0] == 1 { [workgroup.iter().product(), 1, 1] } else { workgroup }
}

pub(super) fn emit(lowered: Lowered) -> Result<String> {
    let Lowered { kernel, usage, entry, .. } = lowered;
    let mut writer = Writer { lowered, source: Source::default(), exit: "return;" };
    let pointers: Vec<_> = (0..kernel.buffer_count).map(|index| writer.space(Memory::Buffer(index))).collect();
    let source = &mut writer.source;

    source.line("#pragma OPENCL FP_CONTRACT OFF");
    if usage.has(Type::F64) {
        source.line("#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
    }
    // The same bytes may be accessed as several kinds of cell.
    let cells = usage.cells.iter().map(|&(_, cell)| cell).chain(usage.converts_halves.then_some(Cell::U16));
    for name in cells.map(cell_name).collect::<BTreeSet<_>>() {
        source.line(format_args!("typedef {name} __attribute__((may_alias)) {name}_cell;"));
    }
    let mut parameters: Vec<_> = (pointers.iter().enumerate())
        .map(|(index, space)| format!("{space} uchar* restrict base{index}, ulong offset{index}"))
        .collect();
    if kernel.scalar_bytes > 0 {
        source.line(format_args!("typedef struct {{ uint words[{}]; }} Scalars;", kernel.scalar_bytes / 4));
        parameters.push("Scalars scalars".into());
    }
    let [x, y, z] = launched_shape(kernel.workgroup);
    source.line(format_args!("\n__kernel __attribute__((reqd_work_group_size({x}, {y}, {z})))"));
    source.line(format_args!("void {entry}({}) {{", list(parameters)));
    source.depth += 1;
    for (index, bytes) in usage.shared_arrays(kernel) {
        source.line(format_args!("__local uint4 shared{index}[{}];", bytes / 16));
    }
    for (index, space) in pointers.iter().enumerate() {
        source.line(format_args!("{space} uchar* buffer{index} = base{index} + offset{index};"));
    }
    for (index, &ty) in kernel.variables.iter().enumerate() {
        source.line(format_args!("{} v{index};", type_name(ty)));
    }
    source.depth -= 1;
    writer.body(&kernel.body)?;
    Ok(writer.source.text + "}\n")
}

struct Writer<'a> {
    lowered: Lowered<'a>,
    source: Source,
    /// What ends a thread.
    exit: &'static str,
}

impl Writer<'_> {
    /// Where a whole workgroup may return before a barrier, PoCL can take a thread's own return after the last barrier
    /// for the workgroup's too. So those threads leave through one more barrier.
    fn body(&mut self, body: &[Statement]) -> Result<()> {
        let last_barrier = body.chunks(1).rposition(|statement| holds(statement, &Statement::Barrier));
        let (together, apart) = body.split_at(last_barrier.map_or(0, |last| last + 1));
        if !(holds(together, &Statement::Return) && holds(apart, &Statement::Return)) {
            return self.nested(body);
        }
        self.nested(together)?;
        self.exit = "goto end;";
        self.nested(apart)?;
        self.source.line("end:");
        self.nested(&[Statement::Barrier])
    }

    fn nested(&mut self, block: &[Statement]) -> Result<()> {
        self.source.depth += 1;
        block.iter().try_for_each(|statement| self.statement(statement))?;
        self.source.depth -= 1;
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        let line = match *statement {
            Statement::Compute { result, op, ref operands } => {
                self.compute(result, op, operands).ok_or_else(|| not_lowered(op, operands))?
            }
            Statement::Builtin { result, builtin: Builtin::ThreadId, axis }
                if self.lowered.kernel.workgroup[0] == 1 =>
            {
                let (shape, axis) = (self.lowered.kernel.workgroup, axis as usize);
                let step: u32 = shape[..axis].iter().product();
                define(result, &format!("(uint)get_local_id(0) / {step}u % {}u", shape[axis]))
            }
            Statement::Builtin { result, builtin, axis } => {
                let function = match builtin {
                    Builtin::ThreadId => "get_local_id",
                    Builtin::WorkgroupId => "get_group_id",
                    Builtin::GridSize => "get_num_groups",
                };
                define(result, &format!("{function}({axis})"))
            }
            Statement::Scalar { result, offset } => {
                let words =
                    list((0..result.ty.bits() / 32).map(|word| format!("scalars.words[{}]", offset / 4 + word)));
                let bits = if result.ty.bits() == 64 { format!("(uint2)({words})") } else { words };
                define(result, &format!("as_{}({bits})", type_name(result.ty)))
            }
            Statement::Get { result, variable } => define(result, &format!("v{}", variable.index)),
            Statement::Set { variable, value } => format!("v{} = {};", variable.index, operand(value)),
            Statement::Load { ref results, cell, address } => self.load(results, cell, address),
            Statement::Store { cell, address, ref values } => {
                let (place, values) = (self.cell(cell, address), list(values.iter().copied().map(operand)));
                format!("{place} = ({})({values});", cell_name(cell))
            }
            // OpenCL C 1.2 has no atomic load, but on NVIDIA's devices a volatile one is.
            Statement::Atomic { result, address, .. }
                if statement.is_atomic_load() && self.lowered.target.has(Features::INLINE_PTX) =>
            {
                define(result, &format!("*{}", self.pointer(&format!("volatile {}", type_name(result.ty)), address)))
            }
            Statement::Atomic { result, atomic, address, ref operands } => {
                let pointer = self.pointer(type_name(result.ty), address);
                let operands = list(operands.iter().copied().map(operand));
                define(result, &format!("{}({pointer}, {operands})", atomic_name(atomic)))
            }
            Statement::Stage { .. } => unreachable!("lowering drops stages"),
            Statement::Barrier => "barrier(CLK_LOCAL_MEM_FENCE);".into(),
            Statement::If { condition, ref then, ref otherwise } => {
                self.source.line(format_args!("if ({}) {{", operand(condition)));
                self.nested(then)?;
                if !otherwise.is_empty() {
                    self.source.line("} else {");
                    self.nested(otherwise)?;
                }
                "}".into()
            }
            Statement::Loop { ref body } => {
                self.source.line("for (;;) {");
                self.nested(body)?;
                "}".into()
            }
            Statement::Break => "break;".into(),
            Statement::Continue => "continue;".into(),
            Statement::Return => self.exit.into(),
        };
        self.source.line(line);
        Ok(())
    }

    fn compute(&self, result: Register, op: Op, operands: &[Value]) -> Option<String> {
        let values = [result.into()].into_iter().chain(operands.iter().copied());
        // OpenCL C converts halves only on their way to or from memory.
        let (half, first) = (format!("bits{}", result.index), operand(operands[0]));
        if op == Op::ToHalf {
            let store = format!("ushort_cell {half}; vstore_half_rte({first}, 0, (half*)&{half});");
            return Some(format!("{store} {}", define(result, &half)));
        } else if op == Op::FromHalf {
            let load = define(result, &format!("vload_half(0, (const half*)&{half})"));
            return Some(format!("ushort_cell {half} = {first}; {load}"));
        } else if !self.lowered.target.inlines_ptx(op, operands[0].ty()) {
            let arguments: Vec<_> = values.map(operand).collect();
            return Some(define(
                result,
                &fill(&expressions::template(op, operands)?, |index| &arguments[index]).to_string(),
            ));
        }
        let constraint = |ty: Type| if ty.is_float() { 'f' } else { 'r' };
        let inputs = list(values.skip(1).map(|value| format!("\"{}\"({})", constraint(value.ty()), operand(value))));
        let (instruction, name) = (ptx::instructions::template(op, operands)?, operand(result.into()));
        let (ty, output) = (type_name(result.ty), constraint(result.ty));
        Some(format!("{ty} {name}; asm(\"{instruction}\" : \"={output}\"({name}) : {inputs});"))
    }

    fn load(&self, results: &[Register], cell: Cell, address: Address) -> String {
        let (place, first) = (self.cell(cell, address), results[0]);
        if results.len() == 1 {
            return define(first, &place);
        }
        let whole = format!("cell{}", first.index);
        let parts = results.iter().enumerate().map(|(lane, &result)| define(result, &format!("{whole}.s{lane}")));
        format!("{}_cell {whole} = {place}; {}", cell_name(cell), Vec::from_iter(parts).join(" "))
    }

    fn cell(&self, cell: Cell, address: Address) -> String {
        format!("*{}", self.pointer(&format!("{}_cell", cell_name(cell)), address))
    }

    fn pointer(&self, pointee: &str, Address { memory, offset, displacement }: Address) -> String {
        let base = match memory {
            Memory::Buffer(index) => format!("buffer{index}"),
            Memory::Shared(index) => format!("(__local uchar*)shared{index}"),
        };
        format!("({} {pointee}*)({base} + {} + {displacement}u)", self.space(memory), operand(offset))
    }

    fn space(&self, memory: Memory) -> &'static str {
        match memory {
            Memory::Shared(_) => "__local",
            _ if self.lowered.usage.written.contains(&memory) => "__global",
            _ => "__global const",
        }
    }
}

fn define(result: Register, expression: &str) -> String {
    format!("{} r{} = {expression};", type_name(result.ty), result.index)
}

fn operand(value: Value) -> String {
    match value {
        Value::Register(register) => format!("r{}", register.index),
        Value::Constant(constant) => match (constant.ty(), constant.bits()) {
            (Type::Bool, bit) => (bit != 0).to_string(),
            (Type::U32, bits) => format!("{bits:#x}u"),
            (Type::U64, bits) => format!("{bits:#x}ul"),
            (ty, bits) => format!("as_{}({})", type_name(ty), operand(Value::from_bits(ty.unsigned(), bits))),
        },
    }
}
