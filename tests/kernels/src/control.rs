//! Blocks, branches, loops and variables.

use umat_hal_kernel::ir::{Builder, Op, Type, Value};

use crate::generator::{Generator, TURNS};
use crate::hard_values::pick;

const MAX_DEPTH: u32 = 3;

/// What a block may contain.
#[derive(Clone, Copy)]
struct Context {
    depth: u32,
    /// Whether the whole workgroup runs the block together and must go on doing so, for the sake of barriers.
    together: bool,
    /// Whether there is a loop that the threads here may break out of or continue.
    may_jump: bool,
    may_return: bool,
}

impl Generator {
    /// A half with barriers, then a half in which threads return as they please.
    pub fn body(&mut self) {
        for _ in 0..TURNS {
            self.declare();
            for statement in [Self::load, Self::store, Self::atomics, Self::exchange, Self::shared_atomics] {
                statement(self);
            }
        }
        let together = Context { depth: 0, together: true, may_jump: false, may_return: true };
        for (context, left) in [(together, self.hand.len() / 2), (Context { together: false, ..together }, 0)] {
            while self.hand.len() > left {
                self.statement(context);
            }
            self.record_variables(0);
        }
        self.store();
    }

    fn statement(&mut self, context: Context) {
        let nests = context.depth < MAX_DEPTH;
        match self.rng.u8(..46) {
            0..3 if nests => self.branch(context),
            3..5 if nests => self.repeat(context),
            5..9 if context.may_jump => {
                let jump = pick(&mut self.rng, &[Builder::break_loop, Builder::continue_loop]);
                self.leave(context, jump);
            }
            9 if context.may_return && (context.depth > 0 || !context.together) => {
                self.leave(context, Builder::return_early);
            }
            10..12 if context.together => self.exchange(),
            12 if context.together => self.shared_atomics(),
            13 => self.load(),
            14 => self.store(),
            15..18 => self.move_bytes(),
            18 => self.atomics(),
            19..21 => self.chain(),
            21 => self.declare(),
            22..25 => self.assign(),
            _ => self.operation(),
        }
    }

    fn block(&mut self, context: Context) {
        let outer = self.scope.clone();
        for _ in 0..self.rng.u8(..6) {
            self.statement(context);
        }
        self.assign();
        self.record_variables(outer.variables.len());
        self.scope = outer;
    }

    /// The context inside a construct. Threads that part ways there cannot skip a barrier outside it.
    fn inside(&mut self, outer: Context) -> Context {
        let (together, depth) = (outer.together && self.rng.bool(), outer.depth + 1);
        let may_leave = together == outer.together;
        Context { depth, together, may_jump: outer.may_jump && may_leave, may_return: outer.may_return && may_leave }
    }

    /// A number below `bound` that is the same for all threads that must stay together.
    fn choice(&mut self, context: Context, bound: u32) -> Value {
        let mut key = pick(&mut self.rng, &self.scope.uniforms);
        let other = if context.together || self.one_in(4) { self.scope.uniforms[0] } else { self.global };
        key = self.multiply_add(key, 31u32, other);
        self.hash(key, bound)
    }

    fn branch(&mut self, outer: Context) {
        let context = self.inside(outer);
        let condition = if context.together || self.rng.bool() {
            let choice = self.choice(context, 3);
            self.binary(Op::Ne, choice, 0u32)
        } else {
            self.operand(Type::Bool)
        };
        self.b.begin_if(condition);
        self.block(context);
        if self.rng.bool() {
            self.b.begin_else();
            self.block(context);
        }
        self.b.end();
    }

    fn repeat(&mut self, outer: Context) {
        let context = Context { may_jump: true, ..self.inside(outer) };
        let rounds = if self.one_in(3) { self.rng.u32(1..4).into() } else { self.choice(context, 5) };
        let (counter, scope) = (self.b.variable(0u32.into()), self.scope.clone());
        self.b.begin_loop();
        let round = self.b.get(counter);
        let done = self.binary(Op::Ge, round, rounds);
        self.b.begin_if(done);
        self.b.break_loop();
        self.b.end();
        let next = self.binary(Op::Add, round, 1u32);
        self.b.set(counter, next);
        self.scope.values.push(round);
        if context.together {
            self.scope.uniforms.push(round);
        }
        self.block(context);
        self.b.end();
        self.scope = scope;
        let round = self.b.get(counter);
        self.record(round, "a loop's counter", &[rounds]);
    }

    /// Sends some of the threads away, from either arm of an `if`.
    fn leave(&mut self, context: Context, jump: fn(&mut Builder)) {
        let (choice, first_arm) = (self.choice(context, 5), self.rng.bool());
        let condition = self.binary(if first_arm { Op::Eq } else { Op::Ne }, choice, 0u32);
        let scope = self.scope.clone();
        self.b.begin_if(condition);
        if !first_arm {
            self.b.begin_else();
        }
        if self.rng.bool() {
            self.assign();
        }
        jump(&mut self.b);
        self.b.end();
        self.scope = scope;
    }

    fn declare(&mut self) {
        let ty = self.any_type();
        let initial = self.operand(ty);
        self.scope.variables.push(self.b.variable(initial));
    }

    /// Integers depend on what they held, so that every round of a loop shows.
    fn assign(&mut self) {
        let variable = pick(&mut self.rng, &self.scope.variables);
        let (old, mut new) = (self.b.get(variable), self.operand(variable.ty));
        if variable.ty.is_integer() && !self.one_in(3) {
            new = self.multiply_add(old, Value::from_bits(variable.ty, 3), new);
        }
        self.b.set(variable, new);
        self.scope.values.push(old);
    }

    fn record_variables(&mut self, first: usize) {
        for variable in self.scope.variables.clone().into_iter().skip(first) {
            let value = self.b.get(variable);
            self.record(value, format_args!("variable {} of {}", variable.index, variable.ty), &[]);
        }
    }
}
