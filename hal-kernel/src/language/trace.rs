//! The kernel that the current thread is tracing.

use std::cell::RefCell;
use std::fmt::Display;

use smallvec::SmallVec;
use umat_hal_api::{Error, Result};

use super::jump::{Flow, set_diverged};
use super::value::U32;
use crate::ir::{self, Address, Builder, Cell, Constant, Op, Type, Value};

/// A traced value of any type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handle {
    /// A constant, or a register of the kernel being traced.
    Value(Value),
    /// A run-time argument at this offset of the scalar block. It is read where it is used.
    Scalar(Type, u32),
}

impl Handle {
    pub(crate) fn ty(self) -> Type {
        match self {
            Handle::Value(value) => value.ty(),
            Handle::Scalar(ty, _) => ty,
        }
    }

    pub(crate) fn constant(self) -> Option<Constant> {
        if let Handle::Value(value) = self { value.constant() } else { None }
    }

    pub(crate) fn value(self, builder: &mut Builder) -> Value {
        match self {
            Handle::Value(value) => value,
            Handle::Scalar(Type::Bool, offset) => {
                let word = builder.scalar(Type::U32, offset);
                builder.op(Op::Ne, &[word, 0u32.into()])
            }
            Handle::Scalar(ty, offset) => builder.scalar(ty, offset),
        }
    }

    pub(crate) fn convert(self, ty: Type) -> Handle {
        if self.ty() == ty { self } else { compute(Op::Convert(ty), &[self]) }
    }
}

pub(crate) struct Tracer {
    pub builder: Builder,
    pub flow: Flow,
    /// The workgroup's index, where the launch folded a grid too large for the device.
    pub unfolded_group: Option<[U32; 3]>,
    pub workgroup: [u32; 3],
}

thread_local! {
    static TRACER: RefCell<Option<Tracer>> = const { RefCell::new(None) };
}

/// Runs `body` and returns the kernel that it describes.
pub(crate) fn record(builder: Builder, workgroup: [u32; 3], body: impl FnOnce()) -> Result<ir::Kernel> {
    /// Puts the outer trace back, also when `body` panics.
    struct Outer(Option<Tracer>);
    impl Drop for Outer {
        fn drop(&mut self) {
            TRACER.set(self.0.take());
            set_diverged(false);
        }
    }
    let _outer =
        Outer(TRACER.replace(Some(Tracer { builder, flow: Flow::default(), unfolded_group: None, workgroup })));
    body();
    let tracer = TRACER.take().expect("the trace was begun above");
    tracer.builder.finish().map_err(|mistake| Error::invalid(mistake.to_string()))
}

pub(crate) fn with<R>(action: impl FnOnce(&mut Tracer) -> R) -> R {
    TRACER.with_borrow_mut(|tracer| action(tracer.as_mut().expect("kernel code runs only while a launch traces it")))
}

pub(crate) fn if_tracing<R: Default>(action: impl FnOnce(&mut Tracer) -> R) -> R {
    TRACER.with_borrow_mut(|tracer| tracer.as_mut().map(action).unwrap_or_default())
}

/// Makes the trace fail with this explanation.
pub fn reject(mistake: impl Display) {
    with(|tracer| tracer.builder.fail(mistake));
}

pub(crate) fn values(handles: &[Handle], builder: &mut Builder) -> ir::Values {
    handles.iter().map(|handle| handle.value(builder)).collect()
}

/// Applies an operation. Constants need no trace, so planning code can compute with them too.
pub(crate) fn compute(op: Op, operands: &[Handle]) -> Handle {
    let constants: Option<SmallVec<[Constant; 4]>> = operands.iter().map(|operand| operand.constant()).collect();
    Handle::Value(match constants {
        Some(constants) => ir::eval::eval(op, &constants).into(),
        None => with(|Tracer { builder, .. }| {
            let operands = values(operands, builder);
            builder.op(op, &operands)
        }),
    })
}

/// A traced byte address.
#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub memory: ir::Memory,
    pub offset: Handle,
    pub displacement: u32,
}

impl Pointer {
    /// `bytes` further on, at no cost.
    pub fn plus(self, bytes: usize) -> Self {
        Self { displacement: self.displacement + bytes as u32, ..self }
    }

    /// Combines the offset with `operand`, which is converted to the offset's width.
    pub fn adjust(self, op: Op, operand: Handle) -> Self {
        Self { offset: compute(op, &[self.offset, operand.convert(self.offset.ty())]), ..self }
    }

    pub fn address(self, builder: &mut Builder) -> Address {
        self.memory.at(self.offset.value(builder)).plus(self.displacement)
    }

    pub fn load(self, cell: Cell) -> SmallVec<[Handle; 4]> {
        with(|Tracer { builder, .. }| {
            let address = self.address(builder);
            builder.load(cell, address).into_iter().map(Handle::Value).collect()
        })
    }

    pub fn store(self, cell: Cell, contents: &[Handle]) {
        with(|Tracer { builder, .. }| {
            let (address, contents) = (self.address(builder), values(contents, builder));
            builder.store(cell, address, &contents);
        });
    }

    /// Reads consecutive words in the widest cells that the pointer's `alignment` allows.
    pub fn load_words(self, count: usize, alignment: usize) -> Vec<U32> {
        word_cells(count, alignment).flat_map(|(first, cell)| self.plus(4 * first).load(cell)).map(U32::of).collect()
    }

    /// Writes consecutive words in the widest cells that the pointer's `alignment` allows.
    pub fn store_words(self, words: &[U32], alignment: usize) {
        let words: Vec<_> = words.iter().map(|word| word.handle).collect();
        for (first, cell) in word_cells(words.len(), alignment) {
            self.plus(4 * first).store(cell, &words[first..][..cell.registers()]);
        }
    }
}

/// Covers `count` words with cells, each given with the index of its first word.
fn word_cells(count: usize, alignment: usize) -> impl Iterator<Item = (usize, Cell)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let fits = |cell: &Cell| cell.bytes() as usize <= alignment && next + cell.registers() <= count;
        let found = (next, [Cell::U32x4, Cell::U32x2, Cell::U32].into_iter().find(fits)?);
        next += found.1.registers();
        Some(found)
    })
}
