//! SPIR-V 1.3, for Vulkan 1.1 and later.

mod arithmetic;
mod memory;
mod module;

use std::collections::HashMap;

use rspirv::binary::Assemble;
use rspirv::dr::{self, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Decoration, ExecutionMode, ExecutionModel, FunctionControl, LoopControl, MemoryModel,
    MemorySemantics, Op, Scope, SelectionControl, StorageClass, Word,
};
use umat_hal_api::{Error, Features, Result};

use super::{Lowered, not_lowered};
use crate::ir::{Builtin, Statement, Value, Variable, walk};
use memory::Arrays;
use module::Module;

/// In the order of [`Builtin`].
const BUILTINS: [BuiltIn; 3] = [BuiltIn::LocalInvocationId, BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups];

pub(super) fn emit(lowered: Lowered) -> Result<Vec<u8>> {
    let Lowered { kernel, target, entry, .. } = lowered;
    if target.version < 0x10300 {
        return Err(Error::unsupported(format!("kernels need SPIR-V 1.3, and the device has {:#x}", target.version)));
    }
    let mut module = Module::new();
    module.builder.set_version(1, 3);
    module.builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let arrays = Arrays::declare(&mut module, lowered);
    let builtins = BUILTINS.map(|builtin| {
        let vector = module.words(3);
        let variable = module.global(StorageClass::Input, vector);
        module.builder.decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(builtin)]);
        variable
    });
    let registers = vec![0; kernel.register_count as usize];
    let mut writer = Writer { module, arrays, builtins, registers, variables: HashMap::new() };
    let function = writer.function(&kernel.body).map_err(|Fault(error)| error)?;

    if target.has(Features::FLOAT_CONTROLS) {
        writer.module.preserve_special_floats(function);
    }
    writer.module.preserve_denormal_halves(function);
    let mut builder = writer.module.builder;
    builder.entry_point(ExecutionModel::GLCompute, function, entry, builtins);
    builder.execution_mode(function, ExecutionMode::LocalSize, kernel.workgroup);
    Ok(builder.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect())
}

/// Lets `?` convert the builder's errors.
struct Fault(Error);

impl From<dr::Error> for Fault {
    fn from(error: dr::Error) -> Self {
        Fault(Error::failed(format!("cannot build SPIR-V: {error}")))
    }
}

/// Where `Break` and `Continue` go.
#[derive(Clone, Copy, Default)]
struct Exits {
    after: Word,
    next_round: Word,
}

struct Writer {
    module: Module,
    arrays: Arrays,
    builtins: [Word; 3],
    registers: Vec<Word>,
    variables: HashMap<Variable, Word>,
}

impl Writer {
    fn function(&mut self, body: &[Statement]) -> Result<Word, Fault> {
        let module = &mut self.module;
        let void = module.builder.type_void();
        let signature = module.builder.type_function(void, []);
        let function = module.builder.begin_function(void, None, FunctionControl::NONE, signature)?;
        module.builder.begin_block(None)?;
        walk(body, &mut |statement| {
            if let Statement::Get { variable, .. } | Statement::Set { variable, .. } = *statement {
                self.variables.entry(variable).or_insert_with(|| {
                    let ty = module.ty(variable.ty);
                    let pointer = module.builder.type_pointer(None, StorageClass::Function, ty);
                    module.builder.variable(pointer, None, StorageClass::Function, None)
                });
            }
        });
        body.iter().try_for_each(|statement| self.statement(statement, Exits::default()))?;
        if self.module.builder.selected_block().is_some() {
            self.module.builder.ret()?;
        }
        self.module.builder.end_function()?;
        Ok(function)
    }

    /// Writes a block at `label`, which goes on to `next` unless it jumps elsewhere.
    fn block(&mut self, label: Word, block: &[Statement], next: Word, exits: Exits) -> Result<(), Fault> {
        self.module.builder.begin_block(Some(label))?;
        block.iter().try_for_each(|statement| self.statement(statement, exits))?;
        if self.module.builder.selected_block().is_some() {
            self.module.builder.branch(next)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement, exits: Exits) -> Result<(), Fault> {
        let mut ids: Vec<_> = statement.operands().map(|operand| self.id(operand)).collect();
        let offset = statement.address().and_then(|_| ids.pop()).unwrap_or_default();
        let (module, arrays) = (&mut self.module, &self.arrays);
        let mut results = Vec::new();
        match *statement {
            Statement::Compute { result, op, ref operands } => {
                let id = arithmetic::compute(module, op, result.ty, operands, &ids);
                results.push(id.ok_or_else(|| Fault(not_lowered(op, operands)))?);
            }
            Statement::Builtin { builtin, axis, .. } => results.push(self.builtin(builtin, axis)),
            Statement::Scalar { result, offset } => results.push(arrays.scalar(module, result.ty, offset)),
            Statement::Get { variable, .. } => {
                let ty = module.ty(variable.ty);
                results.push(module.compute(Op::Load, ty, &[self.variables[&variable]]));
            }
            Statement::Set { variable, .. } => module.builder.store(self.variables[&variable], ids[0], None, [])?,
            Statement::Load { cell, address, .. } => results = arrays.load(module, cell, address, offset),
            Statement::Store { cell, address, .. } => arrays.store(module, cell, address, offset, &ids)?,
            Statement::Atomic { result, atomic, address, .. } => {
                let operands = if statement.is_atomic_load() { &[][..] } else { &ids[..] };
                results.push(arrays.atomic(module, atomic, result.ty, address, offset, operands));
            }
            Statement::Stage { .. } => unreachable!("lowering drops stages"),
            Statement::Barrier => {
                let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
                let [scope, semantics] = [Scope::Workgroup as u32, semantics.bits()].map(|word| module.constant(word));
                module.builder.control_barrier(scope, scope, semantics)?;
            }
            Statement::If { ref then, ref otherwise, .. } => {
                let [first, second, after] = [(); 3].map(|()| module.builder.id());
                module.builder.selection_merge(after, SelectionControl::NONE)?;
                module.builder.branch_conditional(ids[0], first, second, [])?;
                self.block(first, then, after, exits)?;
                self.block(second, otherwise, after, exits)?;
                self.module.builder.begin_block(Some(after))?;
            }
            Statement::Loop { ref body } => {
                let [header, first, next_round, after] = [(); 4].map(|()| module.builder.id());
                module.builder.branch(header)?;
                module.builder.begin_block(Some(header))?;
                module.builder.loop_merge(after, next_round, LoopControl::NONE, [])?;
                module.builder.branch(first)?;
                self.block(first, body, next_round, Exits { after, next_round })?;
                self.block(next_round, &[], header, exits)?;
                self.module.builder.begin_block(Some(after))?;
            }
            Statement::Break => module.builder.branch(exits.after)?,
            Statement::Continue => module.builder.branch(exits.next_round)?,
            Statement::Return => module.builder.ret()?,
        }
        for (register, id) in statement.results().iter().zip(results) {
            self.registers[register.index as usize] = id;
        }
        Ok(())
    }

    fn builtin(&mut self, builtin: Builtin, axis: u8) -> Word {
        let vector = self.module.words(3);
        let axes = self.module.compute(Op::Load, vector, &[self.builtins[builtin as usize]]);
        self.module.extract(axes, axis.into())
    }

    fn id(&mut self, value: Value) -> Word {
        match value {
            Value::Register(register) => self.registers[register.index as usize],
            Value::Constant(constant) => self.module.constant(constant),
        }
    }
}
