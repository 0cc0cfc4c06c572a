//! A module under construction: its types, constants and capabilities, each declared once.

use std::collections::HashMap;

use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rspirv::spirv::{Capability, Decoration, ExecutionMode, GlslStd450Op, Op, StorageClass, Word};

use crate::ir::{Constant, Type};

pub(super) struct Module {
    pub builder: Builder,
    glsl: Word,
    constants: HashMap<Constant, Word>,
    capabilities: Vec<Capability>,
}

impl Module {
    pub fn new() -> Self {
        let mut builder = Builder::new();
        let glsl = builder.ext_inst_import("GLSL.std.450");
        let mut module = Self { builder, glsl, constants: HashMap::new(), capabilities: Vec::new() };
        module.require(Capability::Shader);
        module
    }

    pub fn require(&mut self, capability: Capability) {
        if self.capabilities.contains(&capability) {
            return;
        }
        self.capabilities.push(capability);
        self.builder.capability(capability);
        match capability {
            Capability::StorageBuffer8BitAccess => self.builder.extension("SPV_KHR_8bit_storage"),
            Capability::DotProduct => self.builder.extension("SPV_KHR_integer_dot_product"),
            Capability::SignedZeroInfNanPreserve | Capability::DenormPreserve => {
                self.builder.extension("SPV_KHR_float_controls");
            }
            _ => {}
        }
    }

    /// Forbids the driver to assume that there are no negative zeros, infinities or NaNs.
    pub fn preserve_special_floats(&mut self, entry: Word) {
        self.require(Capability::SignedZeroInfNanPreserve);
        let widths: &[u32] = if self.capabilities.contains(&Capability::Float64) { &[32, 64] } else { &[32] };
        for &bits in widths {
            self.builder.execution_mode(entry, ExecutionMode::SignedZeroInfNanPreserve, [bits]);
        }
    }

    /// Forbids it to take denormal halves for zeros, if there are any halves.
    pub fn preserve_denormal_halves(&mut self, entry: Word) {
        if self.capabilities.contains(&Capability::Float16) {
            self.require(Capability::DenormPreserve);
            self.builder.execution_mode(entry, ExecutionMode::DenormPreserve, [16]);
        }
    }

    pub fn pair_of_halves(&mut self) -> Word {
        self.require(Capability::Float16);
        let half = self.builder.type_float(16, None);
        self.builder.type_vector(half, 2)
    }

    /// All integers are declared unsigned: it is the instruction that decides how they are read.
    pub fn ty(&mut self, ty: Type) -> Word {
        if ty.bits() == 64 {
            self.require(if ty.is_float() { Capability::Float64 } else { Capability::Int64 });
        }
        match ty {
            Type::Bool => self.builder.type_bool(),
            Type::F32 | Type::F64 => self.builder.type_float(ty.bits(), None),
            _ => self.builder.type_int(ty.bits(), 0),
        }
    }

    /// A word, or a vector of several.
    pub fn words(&mut self, count: u32) -> Word {
        let word = self.ty(Type::U32);
        if count == 1 { word } else { self.builder.type_vector(word, count) }
    }

    pub fn constant(&mut self, constant: impl Into<Constant>) -> Word {
        let constant = constant.into();
        let constant = match constant.ty() {
            ty if ty.is_signed() => Constant::from_bits(ty.unsigned(), constant.bits()),
            _ => constant,
        };
        if let Some(&id) = self.constants.get(&constant) {
            return id;
        }
        let ty = self.ty(constant.ty());
        let id = match (constant.ty().bits(), constant.bits()) {
            (1, 0) => self.builder.constant_false(ty),
            (1, _) => self.builder.constant_true(ty),
            (32, bits) => self.builder.constant_bit32(ty, bits as u32),
            (_, bits) => self.builder.constant_bit64(ty, bits),
        };
        self.constants.insert(constant, id);
        id
    }

    /// Declares a variable outside the function.
    pub fn global(&mut self, class: StorageClass, contents: Word) -> Word {
        let (pointer, id) = (self.builder.type_pointer(None, class, contents), self.builder.id());
        let variable = Instruction::new(Op::Variable, Some(pointer), Some(id), vec![Operand::StorageClass(class)]);
        self.builder.insert_types_global_values(InsertPoint::End, variable);
        id
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, literals: &[u32]) {
        self.builder.decorate(id, decoration, literals.iter().copied().map(Operand::LiteralBit32));
    }

    /// Appends an instruction whose operands are all ids, and returns its result.
    pub fn compute(&mut self, op: Op, ty: Word, ids: &[Word]) -> Word {
        self.compute_with(op, ty, ids, None)
    }

    /// As `compute`, with one more operand that is not an id.
    pub fn compute_with(&mut self, op: Op, ty: Word, ids: &[Word], last: Option<Operand>) -> Word {
        self.append(op, ty, references(ids).chain(last).collect())
    }

    /// Calls a function of the standard library.
    pub fn call(&mut self, function: GlslStd450Op, ty: Word, ids: &[Word]) -> Word {
        let callee = [Operand::IdRef(self.glsl), Operand::LiteralExtInstInteger(function as u32)];
        self.append(Op::ExtInst, ty, callee.into_iter().chain(references(ids)).collect())
    }

    /// One word of a vector or a structure.
    pub fn extract(&mut self, composite: Word, index: u32) -> Word {
        let word = self.ty(Type::U32);
        self.compute_with(Op::CompositeExtract, word, &[composite], Some(Operand::LiteralBit32(index)))
    }

    fn append(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.builder.id();
        let instruction = Instruction::new(op, Some(ty), Some(id), operands);
        self.builder.insert_into_block(InsertPoint::End, instruction).expect("nothing follows a jump in its block");
        id
    }
}

fn references(ids: &[Word]) -> impl Iterator<Item = Operand> {
    ids.iter().copied().map(Operand::IdRef)
}
