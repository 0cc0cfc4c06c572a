//! A builder that folds, simplifies, lowers and shares operations as they are added.

use std::cell::{RefCell, RefMut};
use std::collections::hash_map::{Entry, HashMap};

use foldhash::fast::FixedState;

use super::term::Term;
use super::{Target, lower, simplify};
use crate::ir::{self, Address, Builder, Builtin, Cell, Kernel, Op, Register, Type, Value, Values, eval, map_few};

/// Something that gives the same values each time a thread evaluates it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Pure {
    Compute(Op, Values),
    Builtin(Builtin, u8),
    Scalar(Type, u32),
    /// From a buffer that the kernel never writes.
    Load(Cell, Address),
}

/// Its methods take `&self` so that many [`Term`]s can refer to it.
pub(super) struct Editor {
    target: Option<Target>,
    workgroup: [u32; 3],
    builder: RefCell<Builder>,
    known: RefCell<Known>,
}

#[derive(Default)]
struct Known {
    /// The first result of each. Those of blocks that have ended stay, until an equal one takes their place.
    results: HashMap<Pure, Value, FixedState>,
    /// What computed each register, with the number of blocks around it.
    definitions: Vec<Option<(Op, Values, usize)>>,
}

impl Known {
    fn definition(&self, value: Value) -> Option<&(Op, Values, usize)> {
        let Value::Register(register) = value else { return None };
        self.definitions.get(register.index as usize)?.as_ref()
    }
}

impl Editor {
    pub fn new(kernel: &Kernel, target: Option<Target>) -> Self {
        let builder = Builder::with_declarations_of(kernel).into();
        Self { target, workgroup: kernel.workgroup, builder, known: RefCell::default() }
    }

    pub fn finish(self) -> Result<Kernel, ir::Error> {
        self.builder.into_inner().finish()
    }

    /// For statements with effects.
    pub fn builder(&self) -> RefMut<'_, Builder> {
        self.builder.borrow_mut()
    }

    pub fn term(&self, value: impl Into<Value>) -> Term<'_> {
        Term { editor: self, value: value.into() }
    }

    /// The cheapest form of an operation that the target can run.
    pub fn op(&self, op: Op, operands: &[Value]) -> Term<'_> {
        if let Some(constant) = self.fold(op, operands) {
            return constant;
        }
        let mut terms = map_few(operands, |&operand| self.term(operand));
        if is_commutative(op) {
            // Constants sort last, which is where the identities look for them.
            terms[..2].sort_by_key(|term| term.value);
        }
        simplify::simplify(op, &terms)
            .or_else(|| lower::operation(self.target?, op, &terms))
            .unwrap_or_else(|| self.native(op, &terms))
    }

    /// An operation that is not lowered, because the caller has ruled out the operands that the target gets wrong.
    pub fn native(&self, op: Op, operands: &[Term]) -> Term<'_> {
        let operands = map_few(operands, |operand| operand.value);
        self.fold(op, &operands).unwrap_or_else(|| self.term(self.pure(Pure::Compute(op, operands))))
    }

    /// Adds a statement, unless an equal one is in scope, and gives its first result.
    pub fn pure(&self, pure: Pure) -> Value {
        let (Known { results, definitions }, mut builder) = (&mut *self.known.borrow_mut(), self.builder());
        let entry = match results.entry(pure) {
            Entry::Occupied(known) if builder.is_visible(*known.get()) => return *known.get(),
            entry => entry,
        };
        let result = match *entry.key() {
            Pure::Compute(op, ref operands) => {
                definitions.resize(builder.register_count() as usize, None);
                definitions.push(Some((op, Values::from_slice(operands), builder.depth())));
                builder.op(op, operands)
            }
            Pure::Builtin(builtin, axis) => builder.builtin(builtin, axis),
            Pure::Scalar(ty, offset) => builder.scalar(ty, offset),
            Pure::Load(cell, address) => builder.load(cell, address)[0],
        };
        *entry.insert_entry(result).get()
    }

    /// As [`pure`](Self::pure), for all the results of a load, which are consecutive registers.
    pub fn pure_load(&self, cell: Cell, address: Address) -> Values {
        let Value::Register(first) = self.pure(Pure::Load(cell, address)) else { unreachable!("no load is folded") };
        (first.index..).take(cell.registers()).map(|index| Register { index, ..first }.into()).collect()
    }

    /// The operation that computed a value.
    pub fn definition(&self, value: Value) -> Option<(Op, Values)> {
        self.known.borrow().definition(value).map(|(op, operands, _)| (*op, Values::from_slice(operands)))
    }

    /// Whether a value was computed in the innermost open block.
    pub fn is_local(&self, value: Value) -> bool {
        self.known.borrow().definition(value).is_some_and(|&(.., depth)| depth == self.builder().depth())
    }

    /// The greatest that a value can be, if it is masked or is a thread's index along some axis.
    pub fn greatest(&self, value: Value) -> Option<u32> {
        if let Some((Op::And, operands)) = self.definition(value) {
            return u32::try_from(operands[1].constant()?.integer()).ok();
        }
        let known = self.known.borrow();
        let is_id = |axis: u8| known.results.get(&Pure::Builtin(Builtin::ThreadId, axis)) == Some(&value);
        (0..3).find(|&axis| is_id(axis)).map(|axis| self.workgroup[usize::from(axis)] - 1)
    }

    fn fold(&self, op: Op, operands: &[Value]) -> Option<Term<'_>> {
        eval::fold(op, operands, |operand| operand.constant()).map(|constant| self.term(constant))
    }
}

/// Whether the first two operands can change places.
fn is_commutative(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Mul | Min | Max | MulHigh | MulWide | And | Or | Xor | Fma | Eq | Ne | PairMin | PairMax)
        || matches!(op, BytePairMin | BytePairMax)
}
