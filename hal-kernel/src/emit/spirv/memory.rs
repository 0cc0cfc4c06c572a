//! Buffers, shared arrays and push constants.
//!
//! SPIR-V indexes typed arrays, so a buffer is declared once for each size of cell in which it is accessed. Shared
//! arrays cannot overlap: each is declared in its smallest cell, and larger cells move in pieces.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rspirv::dr::{self, Operand};
use rspirv::spirv::{Capability, Decoration, MemorySemantics, Op, Scope, StorageClass, Word};

use super::module::Module;
use crate::emit::Lowered;
use crate::ir::{Address, Atomic, Cell, Memory, Type};

/// The variables through which a kernel reaches memory.
pub(super) struct Arrays {
    /// By memory and the bytes of an element.
    variables: BTreeMap<(Memory, u32), Word>,
    scalars: Option<Word>,
}

impl Arrays {
    pub fn declare(module: &mut Module, Lowered { kernel, usage, .. }: Lowered) -> Self {
        let mut variables = BTreeMap::new();
        let mut blocks = HashMap::new();
        for binding in 0..kernel.buffer_count {
            let memory = Memory::Buffer(binding);
            let sizes: BTreeSet<u32> = usage.cells_of(memory).map(Cell::bytes).collect();
            let written = usage.written.contains(&memory);
            // On NVIDIA's driver, an ordinary load can miss its own thread's atomic, or its store through another variable.
            let may_be_stale = (written && sizes.len() > 1 && usage.read.contains(&memory))
                || (usage.loaded.contains(&memory) && usage.atomic.contains(&memory));
            for &bytes in &sizes {
                let block = *blocks.entry(bytes).or_insert_with(|| buffer_block(module, bytes));
                let variable = module.global(StorageClass::StorageBuffer, block);
                module.decorate(variable, Decoration::DescriptorSet, &[0]);
                module.decorate(variable, Decoration::Binding, &[binding]);
                let aliasing = if written && sizes.len() > 1 { Decoration::Aliased } else { Decoration::Restrict };
                module.decorate(variable, aliasing, &[]);
                if may_be_stale {
                    module.decorate(variable, Decoration::Volatile, &[]);
                    module.decorate(variable, Decoration::Coherent, &[]);
                }
                if !written {
                    module.decorate(variable, Decoration::NonWritable, &[]);
                }
                variables.insert((memory, bytes), variable);
            }
        }
        for (index, total) in usage.shared_arrays(kernel) {
            let memory = Memory::Shared(index);
            let bytes = usage.cells_of(memory).map(Cell::bytes).fold(16, u32::min);
            let (element, length) = (element(module, bytes), module.constant(total as u32 / bytes));
            let array = module.builder.type_array(element, length);
            variables.insert((memory, bytes), module.global(StorageClass::Workgroup, array));
        }
        let scalars = (kernel.scalar_bytes > 0).then(|| {
            let members = vec![module.words(1); kernel.scalar_bytes as usize / 4];
            let block = block(module, &members);
            module.global(StorageClass::PushConstant, block)
        });
        Self { variables, scalars }
    }

    pub fn scalar(&self, module: &mut Module, ty: Type, offset: u32) -> Word {
        let block = self.scalars.expect("reading a scalar reserves it");
        let word = module.words(1);
        let pointer = module.builder.type_pointer(None, StorageClass::PushConstant, word);
        let words: Vec<_> = (0..ty.bits() / 32)
            .map(|index| {
                let ids = [block, module.constant(offset / 4 + index)];
                let member = module.compute(Op::AccessChain, pointer, &ids);
                module.compute(Op::Load, word, &[member])
            })
            .collect();
        from_words(module, ty, &words)
    }

    /// `offset` is the id of the address's offset.
    pub fn load(&self, module: &mut Module, cell: Cell, address: Address, offset: Word) -> Vec<Word> {
        let (bytes, pointers) = self.pointers(module, cell, address, offset);
        let (element, word) = (element(module, bytes), module.words(1));
        let mut words = Vec::new();
        for pointer in pointers {
            let piece = module.compute(Op::Load, element, &[pointer]);
            match bytes {
                1 | 2 if cell.ty().is_signed() => words.push(module.compute(Op::SConvert, word, &[piece])),
                1 | 2 => words.push(module.compute(Op::UConvert, word, &[piece])),
                4 => words.push(piece),
                _ => words.extend((0..bytes / 4).map(|lane| module.extract(piece, lane))),
            }
        }
        if cell.registers() > 1 { words } else { vec![from_words(module, cell.ty(), &words)] }
    }

    pub fn store(
        &self,
        module: &mut Module,
        cell: Cell,
        address: Address,
        offset: Word,
        values: &[Word],
    ) -> Result<(), dr::Error> {
        let (bytes, pointers) = self.pointers(module, cell, address, offset);
        let element = element(module, bytes);
        let words: Vec<_> = values.iter().flat_map(|&value| to_words(module, cell.ty(), value)).collect();
        for (pointer, words) in pointers.into_iter().zip(words.chunks(bytes.div_ceil(4) as usize)) {
            let piece = match bytes {
                1 | 2 => module.compute(Op::UConvert, element, words),
                4 => words[0],
                _ => module.compute(Op::CompositeConstruct, element, words),
            };
            module.builder.store(pointer, piece, None, [])?;
        }
        Ok(())
    }

    /// With no operands, it only loads.
    pub fn atomic(
        &self,
        module: &mut Module,
        atomic: Atomic,
        ty: Type,
        address: Address,
        offset: Word,
        operands: &[Word],
    ) -> Word {
        let pointer = self.pointers(module, Cell::U32, address, offset).1[0];
        let scope = if matches!(address.memory, Memory::Shared(_)) { Scope::Workgroup } else { Scope::Device };
        let [scope, relaxed] = [scope as u32, MemorySemantics::empty().bits()].map(|number| module.constant(number));
        let word = module.words(1);
        let op = match atomic {
            _ if operands.is_empty() => return module.compute(Op::AtomicLoad, word, &[pointer, scope, relaxed]),
            Atomic::Add => Op::AtomicIAdd,
            Atomic::Min if ty.is_signed() => Op::AtomicSMin,
            Atomic::Min => Op::AtomicUMin,
            Atomic::Max if ty.is_signed() => Op::AtomicSMax,
            Atomic::Max => Op::AtomicUMax,
            Atomic::And => Op::AtomicAnd,
            Atomic::Or => Op::AtomicOr,
            Atomic::Exchange => Op::AtomicExchange,
            Atomic::CompareExchange => {
                let ids = [pointer, scope, relaxed, relaxed, operands[1], operands[0]];
                return module.compute(Op::AtomicCompareExchange, word, &ids);
            }
        };
        module.compute(op, word, &[pointer, scope, relaxed, operands[0]])
    }

    /// The bytes of the elements that make up a cell, and a pointer to each.
    fn pointers(&self, module: &mut Module, cell: Cell, address: Address, offset: Word) -> (u32, Vec<Word>) {
        let fitting = (address.memory, 0)..=(address.memory, cell.bytes());
        let (&(_, bytes), &variable) = self.variables.range(fitting).next_back().expect("every use is declared");
        let (class, mut chain) = match address.memory {
            Memory::Buffer(_) => (StorageClass::StorageBuffer, vec![variable, module.constant(0u32)]),
            Memory::Shared(_) => (StorageClass::Workgroup, vec![variable]),
        };
        let (element, word) = (element(module, bytes), module.words(1));
        let pointer = module.builder.type_pointer(None, class, element);

        // A binding is shorter than 4 GiB.
        let offset =
            if address.offset.ty() == Type::U64 { module.compute(Op::UConvert, word, &[offset]) } else { offset };
        let first = with_constant(module, Op::ShiftRightLogical, offset, bytes.ilog2());
        let pointers = (0..cell.bytes() / bytes).map(|piece| {
            chain.push(with_constant(module, Op::IAdd, first, address.displacement / bytes + piece));
            let piece = module.compute(Op::AccessChain, pointer, &chain);
            chain.pop();
            piece
        });
        (bytes, pointers.collect())
    }
}

/// Applies an operation for which 0 changes nothing.
fn with_constant(module: &mut Module, op: Op, value: Word, constant: u32) -> Word {
    if constant == 0 {
        return value;
    }
    let (word, constant) = (module.words(1), module.constant(constant));
    module.compute(op, word, &[value, constant])
}

fn element(module: &mut Module, bytes: u32) -> Word {
    match bytes {
        1 => module.require(Capability::StorageBuffer8BitAccess),
        2 => module.require(Capability::StorageBuffer16BitAccess),
        _ => return module.words(bytes / 4),
    }
    module.builder.type_int(8 * bytes, 0)
}

fn buffer_block(module: &mut Module, bytes: u32) -> Word {
    let element = element(module, bytes);
    let array = module.builder.type_runtime_array(element);
    module.decorate(array, Decoration::ArrayStride, &[bytes]);
    block(module, &[array])
}

/// A structure whose members start a word apart. It has an id of its own, since it is decorated.
fn block(module: &mut Module, members: &[Word]) -> Word {
    let id = module.builder.id();
    module.builder.type_struct_id(Some(id), members.iter().copied());
    module.decorate(id, Decoration::Block, &[]);
    for member in 0..members.len() as u32 {
        module.builder.member_decorate(id, member, Decoration::Offset, [Operand::LiteralBit32(4 * member)]);
    }
    id
}

fn from_words(module: &mut Module, ty: Type, words: &[Word]) -> Word {
    let bits = match *words {
        [word] if ty.is_word() => return word,
        [word] => word,
        _ => {
            let pair = module.words(2);
            module.compute(Op::CompositeConstruct, pair, words)
        }
    };
    let ty = module.ty(ty);
    module.compute(Op::Bitcast, ty, &[bits])
}

fn to_words(module: &mut Module, ty: Type, value: Word) -> Vec<Word> {
    if ty.is_word() {
        return vec![value];
    }
    let words = module.words(ty.bits() / 32);
    let bits = module.compute(Op::Bitcast, words, &[value]);
    if ty.bits() == 32 { vec![bits] } else { vec![module.extract(bits, 0), module.extract(bits, 1)] }
}
