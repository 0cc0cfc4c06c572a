//! The state of a program under construction, and where its operands come from.

use std::collections::HashMap;
use std::sync::LazyLock;

use fastrand::Rng;
use umat_hal_kernel::ir::{Builder, Builtin, Memory, Op, Type, Value, Variable};

use crate::hard_values::{hard_value, pick};
use crate::program::{Evidence, Region};
use crate::{Program, Signature, Width, whole_cell};

/// The input holds a table of this many hard values for each type, in the order of [`Type::ALL`].
pub const TABLE_LENGTH: u32 = 512;
pub const TABLE_BYTES: u32 = TABLE_LENGTH * 8;

/// The fewest turns that a program takes through the cells, and through the atomics.
pub const TURNS: usize = 3;

/// How many signatures a program takes from the deck.
const OPERATIONS: usize = 48;

/// The exact signatures for each width, in a fixed shuffled order. Wide programs use narrow ones only in passing.
static DECKS: LazyLock<[Vec<Signature>; 2]> = LazyLock::new(|| {
    let mut all = Signature::all();
    Rng::with_seed(0).shuffle(&mut all);
    let (wide, narrow) = all.into_iter().filter(Signature::is_exact).partition(Signature::is_wide);
    [narrow, wide]
});

/// What a block can use. It is cut back when the block ends.
#[derive(Clone, Default)]
pub struct Scope {
    pub values: Vec<Value>,
    pub variables: Vec<Variable>,
    /// `U32`s that the whole workgroup agrees on.
    pub uniforms: Vec<Value>,
}

pub struct Generator {
    pub rng: Rng,
    pub b: Builder,
    pub width: Width,
    /// Counts up from a start that depends on the seed, to take cells and atomics in turn.
    pub turns: [usize; 6],
    /// The operations still to be placed.
    pub hand: Vec<Signature>,
    pub scope: Scope,

    pub workgroup_size: u32,
    pub thread_count: u32,
    /// The thread's number in its workgroup, and in the launch.
    pub local: Value,
    pub global: Value,

    pub input: Memory,
    pub outputs: [Memory; 2],
    pub shared: Vec<Memory>,
    pub scalar_bytes: u32,
    pub output_bytes: [u32; 2],
    pub regions: Vec<Region>,
    pub recorded: HashMap<Value, usize>,
}

impl Generator {
    pub fn program(seed: u64) -> Program {
        let mut rng = Rng::with_seed(seed);
        let (width, round) =
            (if seed.is_multiple_of(2) { Width::Narrow } else { Width::Wide }, (seed / 2 % 99_991) as usize);
        let workgroup = pick(&mut rng, &[[128, 1, 1], [64, 1, 1], [16, 8, 1], [7, 5, 3], [33, 2, 1], [1, 4, 9]]);
        let grid = pick(&mut rng, &[[8, 1, 1], [3, 3, 1], [2, 2, 2], [1, 2, 5]]);
        // On either side of what Vulkan, OpenCL and CUDA pass inline.
        let scalar_bytes = [8, 4104, 128, 20, 264, 132, 60, 1032, 256][(seed % 9) as usize];
        let deck = &DECKS[width as usize];

        let mut b = Builder::new(format!("random_{seed}"), workgroup);
        b.reserve_scalars(scalar_bytes);
        let workgroup_size = workgroup.iter().product();
        let mut generator = Self {
            width,
            turns: [round * TURNS; 6],
            hand: deck.iter().cycle().skip(round * OPERATIONS % deck.len()).take(OPERATIONS).cloned().collect(),
            scope: Scope::default(),
            workgroup_size,
            thread_count: workgroup_size * grid.iter().product::<u32>(),
            local: 0u32.into(),
            global: 0u32.into(),
            input: b.buffer(),
            outputs: [b.buffer(), b.buffer()],
            shared: Vec::new(),
            scalar_bytes,
            output_bytes: [0; 2],
            regions: Vec::new(),
            recorded: HashMap::new(),
            rng,
            b,
        };
        generator.rng.shuffle(&mut generator.hand);
        generator.number_threads(workgroup);
        generator.body();

        let Self { mut rng, b, output_bytes, regions, .. } = generator;
        let mut input = Vec::new();
        for ty in Type::ALL.map(|ty| whole_cell(ty).ty()) {
            input.extend(hard_bytes(&mut rng, &[ty], TABLE_BYTES));
        }
        Program {
            seed,
            width,
            kernel: b.finish().unwrap_or_else(|mistake| panic!("{mistake}")),
            grid,
            scalars: hard_bytes(&mut rng, &Type::ALL[1..], scalar_bytes),
            input,
            outputs: output_bytes.map(|length| {
                let mut bytes = vec![0; length as usize];
                rng.fill(&mut bytes);
                bytes
            }),
            regions,
        }
    }

    fn number_threads(&mut self, workgroup: [u32; 3]) {
        let mut group = Value::from(0u32);
        for axis in (0..3).rev() {
            let [size, id, thread] = [Builtin::GridSize, Builtin::WorkgroupId, Builtin::ThreadId]
                .map(|builtin| self.b.builtin(builtin, axis));
            group = self.multiply_add(group, size, id);
            self.local = self.multiply_add(self.local, workgroup[usize::from(axis)], thread);
        }
        self.global = self.multiply_add(group, self.workgroup_size, self.local);
        let last_scalar = self.b.scalar(Type::U32, self.scalar_bytes - 4);
        self.record(last_scalar, "the last scalar", &[]);
        self.scope.uniforms = vec![group, last_scalar];
    }

    pub fn binary(&mut self, op: Op, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.b.op(op, &[a.into(), b.into()])
    }

    pub fn multiply_add(&mut self, a: Value, b: impl Into<Value>, c: impl Into<Value>) -> Value {
        let product = self.binary(Op::Mul, a, b);
        self.binary(Op::Add, product, c)
    }

    /// A number below `bound` that depends on `key`, and on nothing that another call's does.
    pub fn hash(&mut self, key: Value, bound: u32) -> Value {
        let (factor, start) = (self.rng.u32(..) | 1, self.rng.u32(..));
        let mixed = self.multiply_add(key, factor, start);
        let high = self.binary(Op::Shr, mixed, 13u32);
        self.binary(Op::Rem, high, bound)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn any_type(&mut self) -> Type {
        let ty = pick(&mut self.rng, &Type::ALL);
        if self.allows(ty) { ty } else { self.any_type() }
    }

    pub fn allows(&self, ty: Type) -> bool {
        ty.bits() < 64 || self.width == Width::Wide
    }

    pub fn constant(&mut self, ty: Type) -> Value {
        let value = hard_value(&mut self.rng, ty);
        let tiny = if ty == Type::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        if ty.is_float() && value.float() != 0.0 && value.float().abs() < tiny {
            self.constant(ty)
        } else {
            value.into()
        }
    }

    /// A value of any origin: a constant, a scalar, a variable, an earlier result or a table.
    pub fn operand(&mut self, ty: Type) -> Value {
        let earlier: Vec<_> = self.scope.values.iter().copied().filter(|value| value.ty() == ty).collect();
        let variables: Vec<_> = self.scope.variables.iter().copied().filter(|variable| variable.ty == ty).collect();
        let (value, origin) = match self.rng.u8(..20) {
            0..3 => return self.constant(ty),
            3..11 if !earlier.is_empty() => return pick(&mut self.rng, &earlier),
            11..13 if !variables.is_empty() => (self.b.get(pick(&mut self.rng, &variables)), "a variable"),
            13 if ty != Type::Bool => {
                let offset = self.rng.u32(..self.scalar_bytes / (ty.bits() / 8)) * (ty.bits() / 8);
                let scalar = self.b.scalar(ty, offset);
                (self.flush(scalar), "a scalar")
            }
            _ => (self.table_value(ty), "a table"),
        };
        self.record(value, format_args!("reading {origin} of {ty}"), &[]);
        value
    }

    pub fn evidence(&self, value: Value) -> Evidence {
        match value {
            Value::Constant(constant) => Evidence::Constant(constant),
            Value::Register(_) => self.recorded.get(&value).map_or(Evidence::Unrecorded, |&at| Evidence::Region(at)),
        }
    }
}

fn hard_bytes(rng: &mut Rng, types: &[Type], length: u32) -> Vec<u8> {
    let values = std::iter::repeat_with(|| {
        let ty = pick(rng, types);
        hard_value(rng, ty).bits().to_le_bytes().into_iter().take(ty.bits() as usize / 8)
    });
    values.flatten().take(length as usize).collect()
}
