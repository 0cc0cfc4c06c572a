//! Kernels and their statements.

use smallvec::SmallVec;

use super::{Address, Atomic, Cell, Op, Register, Type, Value, Variable};

/// The operands of a statement, or the registers of a cell.
pub type Values = SmallVec<[Value; 4]>;

/// Maps a statement's few operands, several times as quickly as `collect`. Every statement of every pass comes here.
#[inline]
pub(crate) fn map_few<T, U: Copy>(items: &[T], mut map: impl FnMut(&T) -> U) -> SmallVec<[U; 4]> {
    let (1..=4, Some((first, rest))) = (items.len(), items.split_first()) else {
        return items.iter().map(map).collect();
    };
    let mut mapped = [map(first); 4];
    mapped[1..].iter_mut().zip(rest).for_each(|(place, item)| *place = map(item));
    SmallVec::from_buf_and_len(mapped, items.len())
}

/// Statements that run in order.
pub type Block = Vec<Statement>;

/// What every thread of a launch runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// For messages and profilers.
    pub name: String,
    /// The threads of a workgroup, along x, y and z.
    pub workgroup: [u32; 3],
    /// The number of buffer arguments. Whether each is read or written follows from the body.
    pub buffer_count: u32,
    /// The length of the scalar block, a multiple of 4.
    pub scalar_bytes: u32,
    /// The bytes of each shared array.
    pub shared: Vec<u32>,
    /// The type of each variable.
    pub variables: Vec<Type>,
    /// The rising indices of the variables that only carry a jump or a value to where paths join. Whenever a thread
    /// passes a `Stage`, each of them is zero or is written before it is next read.
    pub transient: Vec<u32>,
    /// Above every register's index.
    pub register_count: u32,
    /// The statements.
    pub body: Block,
}

/// A thread's place in the launch, as a `U32` for each of three axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// The thread's index within its workgroup.
    ThreadId,
    /// The workgroup's index within the grid.
    WorkgroupId,
    /// The number of workgroups.
    GridSize,
}

/// One step of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Statement {
    /// A pure operation.
    Compute { result: Register, op: Op, operands: Values },
    /// Reads axis 0, 1 or 2 of a builtin.
    Builtin { result: Register, builtin: Builtin, axis: u8 },
    /// Reads a number from the scalar block, at a byte offset that is a multiple of its size.
    Scalar { result: Register, offset: u32 },
    /// Reads a variable.
    Get { result: Register, variable: Variable },
    /// Writes a variable.
    Set { variable: Variable, value: Value },
    /// Reads a cell.
    Load { results: SmallVec<[Register; 4]>, cell: Cell, address: Address },
    /// Writes a cell, and no byte beside it.
    Store { cell: Cell, address: Address, values: Values },
    /// Updates a word.
    Atomic { result: Register, atomic: Atomic, address: Address, operands: Values },
    /// Waits for the whole workgroup and makes its writes to shared memory visible to it. It does not order accesses
    /// to buffers. All of a workgroup's threads reach it together, or none does.
    Barrier,
    /// Does nothing, but marks where a split launch cuts the kernel. A kernel's stages are numbered as they are written.
    Stage { number: u32, name: &'static str },
    /// Runs one of two blocks.
    If { condition: Value, then: Block, otherwise: Block },
    /// Repeats a block until a `Break` or a `Return`.
    Loop { body: Block },
    /// Leaves the innermost loop.
    Break,
    /// Starts the innermost loop's next round.
    Continue,
    /// Ends the thread.
    Return,
}

impl Statement {
    /// Whether this is an atomic that changes nothing, which a target with atomic loads need not serialise.
    pub fn is_atomic_load(&self) -> bool {
        let is_zero = |operand: &Value| operand.constant().is_some_and(|constant| constant.bits() == 0);
        matches!(self, Self::Atomic { atomic: Atomic::Or, operands, .. } if is_zero(&operands[0]))
    }

    /// The registers that it assigns.
    pub fn results(&self) -> &[Register] {
        match self {
            Statement::Compute { result, .. }
            | Statement::Builtin { result, .. }
            | Statement::Scalar { result, .. }
            | Statement::Get { result, .. }
            | Statement::Atomic { result, .. } => std::slice::from_ref(result),
            Statement::Load { results, .. } => results,
            _ => &[],
        }
    }

    /// The memory that it touches.
    pub fn address(&self) -> Option<Address> {
        match self {
            Statement::Load { address, .. } | Statement::Store { address, .. } | Statement::Atomic { address, .. } => {
                Some(*address)
            }
            _ => None,
        }
    }

    /// The values that it uses, apart from those in nested blocks.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let listed: &[Value] = match self {
            Statement::Compute { operands, .. } | Statement::Atomic { operands, .. } => operands,
            Statement::Store { values, .. } => values,
            Statement::Set { value, .. } | Statement::If { condition: value, .. } => std::slice::from_ref(value),
            _ => &[],
        };
        listed.iter().copied().chain(self.address().map(|address| address.offset))
    }
}

/// Visits every statement of a block, nested ones included, in the order they are written.
pub fn walk<'a>(block: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        match statement {
            Statement::If { then, otherwise, .. } => {
                walk(then, visit);
                walk(otherwise, visit);
            }
            Statement::Loop { body } => walk(body, visit),
            _ => {}
        }
    }
}

/// Whether a block has this statement, at any depth.
pub(crate) fn holds(block: &[Statement], wanted: &Statement) -> bool {
    let mut is_found = false;
    walk(block, &mut |statement| is_found |= statement == wanted);
    is_found
}
