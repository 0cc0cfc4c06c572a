//! Copies the code between the start of one stage and the next into a kernel of its own.

use std::collections::HashMap;
use std::slice::from_ref;

use umat_hal_api::{Error, Result};

use super::stages_in;
use super::state::{Local, Locals, State};
use crate::ir::{
    Address, Builder, Builtin, Cell, Kernel, Memory, Op, Register, Statement, Type, Value, Values, Variable, holds,
    walk,
};

/// The flag of a thread that has ended. That of any other is the number of the stage that it waits for.
const ENDED: u32 = u32::MAX;

/// A word after the whole kernel's scalars. As these are not constants, pieces that differ only in them are one kernel.
#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    /// A value of the flag.
    Flag(u32),
    /// The offset of the array before which each thread has this many bytes of state.
    Array(u32),
}

pub struct Piece {
    pub kernel: Kernel,
    pub parameters: Vec<Parameter>,
}

impl Piece {
    /// The piece that begins at `stage`, or at the kernel's start. The state is in the buffer of index `scratch`.
    pub fn cut(whole: &Kernel, state: &State, stage: Option<u32>, name: &str, scratch: u32) -> Result<Self> {
        let mut builder = Builder::new(format!("{}_{name}", whole.name), whole.workgroup);
        for _ in 0..whole.buffer_count.max(scratch + 1) {
            builder.buffer();
        }
        for &bytes in &whole.shared {
            builder.shared(bytes);
        }
        builder.reserve_scalars(whole.scalar_bytes);
        let mut copy = Copier {
            whole,
            state,
            scratch: Memory::Buffer(scratch),
            thread: thread_index(&mut builder, whole.workgroup),
            builder,
            registers: HashMap::new(),
            variables: HashMap::new(),
            saved: Locals::new(),
            parameters: Vec::new(),
        };
        let reaches_end = match stage {
            None => copy.block(&whole.body, None),
            Some(stage) => {
                copy.restore(stage);
                copy.resume(&whole.body, stage, None)
            }
        };
        if reaches_end {
            copy.leave(ENDED.into());
        }
        let kernel = copy.builder.finish().map_err(|mistake| Error::failed(mistake.0))?;
        Ok(Self { kernel, parameters: copy.parameters })
    }
}

/// The thread's index among all of the launch, a workgroup after another.
fn thread_index(builder: &mut Builder, workgroup: [u32; 3]) -> Value {
    let mut index = Value::from(0u32);
    for builtin in [Builtin::WorkgroupId, Builtin::ThreadId] {
        for axis in [2, 1, 0] {
            let size = match builtin {
                Builtin::ThreadId => workgroup[usize::from(axis)].into(),
                _ => builder.builtin(Builtin::GridSize, axis),
            };
            let operands = [builder.op(Op::Mul, &[index, size]), builder.builtin(builtin, axis)];
            index = builder.op(Op::Add, &operands);
        }
    }
    index
}

struct Copier<'a> {
    whole: &'a Kernel,
    state: &'a State<'a>,
    builder: Builder,
    scratch: Memory,
    thread: Value,
    /// What stands for the whole kernel's registers and variables. Dead ones may be missing.
    registers: HashMap<Register, Value>,
    variables: HashMap<Variable, Variable>,
    /// The locals whose arrays still hold their values.
    saved: Locals,
    parameters: Vec<Parameter>,
}

impl Copier<'_> {
    /// Ends the threads that do not wait for `stage`, and gives the others their locals back.
    fn restore(&mut self, stage: u32) {
        if !self.all_threads_reach(stage) {
            let address = self.address(0, Cell::U32);
            let operands = [self.builder.load(Cell::U32, address)[0], self.parameter(Parameter::Flag(stage))];
            let elsewhere = self.builder.op(Op::Ne, &operands);
            self.builder.begin_if(elsewhere);
            self.builder.return_early();
            self.builder.end();
        }
        for &local in &self.state.live[stage as usize] {
            let value = match (self.state.arrays.get(&local), local) {
                (Some(&array), _) => self.load(array, local.ty()),
                (None, Local::Register(register)) => self.repeat(register),
                (None, Local::Variable(variable)) => Value::from_bits(variable.ty, 0),
            };
            self.assign(local, value);
            self.saved.insert(local);
        }
    }

    fn all_threads_reach(&self, stage: u32) -> bool {
        let is_stage = |statement: &Statement| matches!(statement, Statement::Stage { number, .. } if *number == stage);
        !holds(&self.whole.body, &Statement::Return) && self.whole.body.iter().any(is_stage)
    }

    /// Saves what `stage` needs, and leaves the thread waiting for it.
    fn suspend(&mut self, stage: u32) {
        let unsaved: Vec<Local> = self.state.live[stage as usize].difference(&self.saved).copied().collect();
        for local in unsaved {
            let (Some(&array), Some(value)) = (self.state.arrays.get(&local), self.current(local)) else { continue };
            let cell = Cell::of(local.ty());
            let (address, value) = (self.address(array, cell), self.builder.op(Op::Convert(cell.ty()), &[value]));
            self.builder.store(cell, address, &[value]);
        }
        let flag = self.parameter(Parameter::Flag(stage));
        self.leave(flag);
    }

    fn leave(&mut self, flag: Value) {
        let address = self.address(0, Cell::U32);
        self.builder.store(Cell::U32, address, &[flag]);
        self.builder.return_early();
    }

    /// Copies what follows `stage` in a block that holds it, and returns whether the end can be reached.
    ///
    /// The rest of a loop's round is copied into a loop of one round, in which a `Break` raises `broke`.
    fn resume(&mut self, block: &[Statement], stage: u32, broke: Option<Variable>) -> bool {
        let holds = |block: &[Statement]| stages_in(block).iter().any(|&(number, _)| number == stage);
        let index = block.iter().position(|statement| holds(from_ref(statement))).expect("the block holds the stage");
        let goes_on = match &block[index] {
            Statement::If { then, otherwise, .. } => {
                self.resume(if holds(then) { then } else { otherwise }, stage, broke)
            }
            repetition @ Statement::Loop { body } => {
                let broke = self.builder.variable(false.into());
                self.builder.begin_loop();
                self.resume(body, stage, Some(broke));
                self.builder.break_loop();
                self.builder.end();
                let broke = self.builder.get(broke);
                let again = self.builder.op(Op::Not, &[broke]);
                self.builder.begin_if(again);
                self.statement(repetition, None);
                self.builder.end();
                true
            }
            _ => true,
        };
        goes_on && self.block(&block[index + 1..], broke)
    }

    /// Returns whether the block's end can be reached.
    fn block(&mut self, block: &[Statement], broke: Option<Variable>) -> bool {
        block.iter().all(|statement| self.statement(statement, broke))
    }

    /// Returns whether the next statement can be reached.
    fn statement(&mut self, statement: &Statement, broke: Option<Variable>) -> bool {
        let operands = statement.operands().map(|operand| match operand {
            Value::Register(register) => self.registers.get(&register).copied(),
            constant => Some(constant),
        });
        let operands: Option<Values> = operands.collect();
        for local in Local::assigned_by(statement) {
            self.saved.remove(&local);
        }
        for result in statement.results() {
            self.registers.remove(result);
        }
        // What needs a value that was not kept is dead itself.
        let Some(operands) = operands else { return true };
        match *statement {
            Statement::Stage { number, .. } => self.suspend(number),
            Statement::Return => self.leave(ENDED.into()),
            Statement::Continue if broke.is_none() => self.builder.continue_loop(),
            Statement::Continue => self.builder.break_loop(),
            Statement::Break => {
                broke.into_iter().for_each(|broke| self.builder.set(broke, true.into()));
                self.builder.break_loop();
            }
            Statement::If { ref then, ref otherwise, .. } => {
                self.builder.begin_if(operands[0]);
                let after_then = self.block(then, broke);
                self.builder.begin_else();
                let after_otherwise = self.block(otherwise, broke);
                self.builder.end();
                return after_then || after_otherwise;
            }
            Statement::Loop { ref body } => {
                walk(body, &mut |inner| Local::assigned_by(inner).for_each(|local| _ = self.saved.remove(&local)));
                self.builder.begin_loop();
                self.block(body, None);
                self.builder.end();
                return true;
            }
            _ => {
                let values = self.plain(statement, &operands);
                Local::assigned_by(statement).zip(values).for_each(|(local, value)| self.assign(local, value));
                return true;
            }
        }
        false
    }

    /// Copies a statement that is not control flow, and gives the values that it assigns.
    fn plain(&mut self, statement: &Statement, operands: &[Value]) -> Values {
        let (offset, listed) = operands.split_last().unzip();
        let moved = |address: Address| Address { offset: *offset.expect("an offset is an operand"), ..address };
        let listed = listed.unwrap_or_default();
        let value = match *statement {
            Statement::Compute { op, .. } => Some(self.builder.op(op, operands)),
            Statement::Builtin { builtin, axis, .. } => Some(self.builder.builtin(builtin, axis)),
            Statement::Scalar { result, offset } => Some(self.builder.scalar(result.ty, offset)),
            Statement::Get { variable, .. } => self.current(Local::Variable(variable)),
            Statement::Set { .. } => Some(operands[0]),
            Statement::Load { cell, address, .. } => return self.builder.load(cell, moved(address)),
            Statement::Atomic { atomic, address, .. } => Some(self.builder.atomic(atomic, moved(address), listed)),
            Statement::Store { cell, address, .. } => {
                self.builder.store(cell, moved(address), listed);
                None
            }
            Statement::Barrier => {
                self.builder.barrier();
                None
            }
            _ => unreachable!("control flow is copied apart"),
        };
        value.into_iter().collect()
    }

    /// Computes a cheap register again.
    fn repeat(&mut self, register: Register) -> Value {
        let (statement, _) = self.state.repeated[&register];
        let operands = statement.operands().map(|operand| match operand {
            Value::Register(register) => self.repeat(register),
            constant => constant,
        });
        let operands: Values = operands.collect();
        self.plain(statement, &operands)[0]
    }

    fn current(&mut self, local: Local) -> Option<Value> {
        match local {
            Local::Register(register) => self.registers.get(&register).copied(),
            Local::Variable(variable) => match self.variables.get(&variable) {
                Some(&own) => Some(self.builder.get(own)),
                None => self.state.transient.contains(&local).then_some(Value::from_bits(variable.ty, 0)),
            },
        }
    }

    fn assign(&mut self, local: Local, value: Value) {
        match local {
            Local::Register(register) => _ = self.registers.insert(register, value),
            Local::Variable(variable) => match self.variables.get(&variable) {
                Some(&own) => self.builder.set(own, value),
                None => _ = self.variables.insert(variable, self.builder.variable(value)),
            },
        }
    }

    fn load(&mut self, array: u32, ty: Type) -> Value {
        let address = self.address(array, Cell::of(ty));
        let value = self.builder.load(Cell::of(ty), address)[0];
        if ty == Type::Bool { self.builder.op(Op::Ne, &[value, 0u32.into()]) } else { value }
    }

    /// The thread's element of an array.
    fn address(&mut self, array: u32, cell: Cell) -> Address {
        let start = self.parameter(Parameter::Array(array));
        let distance = self.builder.op(Op::Mul, &[self.thread, cell.bytes().into()]);
        self.scratch.at(self.builder.op(Op::Add, &[start, distance]))
    }

    /// Each use of an array has a parameter of its own, as two rounds of a loop may share arrays differently.
    fn parameter(&mut self, parameter: Parameter) -> Value {
        self.parameters.push(parameter);
        self.builder.scalar(Type::U32, self.whole.scalar_bytes + 4 * (self.parameters.len() as u32 - 1))
    }
}
