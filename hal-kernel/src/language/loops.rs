//! `for`, `while` and `loop`. The host unrolls a loop whose condition it knows; any other is traced once.

use std::iter::{Chain, StepBy};
use std::marker::PhantomData;
use std::ops::Range;

use super::branch::Condition;
use super::compare::Order;
use super::jump::{Mark, Target, diverged};
use super::merge::{Merge, Variables};
use super::trace::{self, Handle, Tracer};
use super::value::{Bool, Integer, Val};
use crate::ir::{Builder, Value, Variable};

/// One loop, whose condition has type `C`.
pub struct Loop<C> {
    /// In a traced loop its merge also holds the variables between rounds.
    exit: Target,
    round: Option<Target>,
    /// Inside the traced loop's body.
    inside: Option<Mark>,
    condition: PhantomData<C>,
}

impl<C: Condition> Loop<C> {
    /// Starts the loop.
    pub fn new(variables: Variables) -> Self {
        let mut exit = Target::new(variables);
        let inside = C::TRACED.then(|| {
            // The body is yet to be seen, so every variable counts as changed.
            exit.merge = Merge::default();
            exit.merge.store(variables);
            let inside = trace::with(|Tracer { builder, flow, .. }| {
                builder.begin_loop();
                flow.enter_body();
                flow.mark()
            });
            exit.merge.load(variables);
            inside
        });
        Self { exit, round: None, inside, condition: PhantomData }
    }

    /// Whether to run the body.
    pub fn test(&mut self, condition: C, variables: Variables) -> bool {
        condition.on_host().unwrap_or_else(|| {
            self.exit.merge.store(variables);
            let done = !condition.into();
            trace::with(|Tracer { builder, .. }| {
                let done = done.handle.value(builder);
                break_if(done, builder);
            });
            true
        })
    }

    /// The item to run the body with.
    pub fn next<S: Sequence<Condition = C>>(&mut self, sequence: &mut S, variables: Variables) -> Option<S::Item> {
        let (item, condition) = sequence.advance()?;
        self.test(condition, variables).then_some(item)
    }

    /// Starts the body.
    pub fn begin_round(&mut self, variables: Variables) {
        self.round = Some(Target::new(variables));
    }

    /// `break`.
    pub fn leave(&mut self, variables: Variables) {
        self.exit.jump(variables);
    }

    /// `continue`.
    pub fn skip(&mut self, variables: Variables) {
        self.round.as_mut().expect("`continue` is inside the body").jump(variables);
    }

    /// Ends the body, and says whether the host goes round again.
    pub fn end_round(&mut self, variables: Variables) -> bool {
        self.round.take().expect("the round was begun").arrive(variables);
        !C::TRACED && !diverged()
    }

    /// Ends the loop.
    pub fn finish(mut self, variables: Variables) {
        let Some(inside) = self.inside else { return self.exit.arrive(variables) };
        if !diverged() {
            self.exit.merge.store(variables);
        }
        trace::with(|Tracer { builder, flow, .. }| {
            flow.close(inside, builder);
            if let Some(jumping) = flow.jumping(inside, builder) {
                break_if(jumping, builder);
            }
        });
        self.exit.retire();
        self.exit.rejoin(variables);
    }
}

fn break_if(condition: Value, builder: &mut Builder) {
    builder.begin_if(condition);
    builder.break_loop();
    builder.end();
}

/// What a `for` draws from.
pub trait Sequence {
    /// What the body gets.
    type Item;
    /// `bool` if the host unrolls the loop.
    type Condition: Condition;
    /// The next item and whether it exists, or `None` if the host knows that it does not.
    fn advance(&mut self) -> Option<(Self::Item, Self::Condition)>;
}

/// A host iterator.
pub struct Unrolled<I>(pub I);

impl<I: Iterator> Unrolled<I> {
    /// As [`Iterator::step_by`].
    pub fn step_by(self, step: usize) -> Unrolled<StepBy<I>> {
        Unrolled(self.0.step_by(step))
    }
}

impl<I: Iterator> Sequence for Unrolled<I> {
    type Item = I::Item;
    type Condition = bool;
    fn advance(&mut self) -> Option<(I::Item, bool)> {
        Some((self.0.next()?, true))
    }
}

/// A range with a traced end.
pub struct Counter<T> {
    current: Variable,
    /// Whether `current` is in the range, which comparing it with `end` cannot tell once it has wrapped.
    within: Variable,
    end: Val<T>,
    inclusive: bool,
    step: Option<Val<T>>,
}

impl<T: Integer> Counter<T> {
    fn new(start: Val<T>, end: Val<T>, inclusive: bool) -> Self {
        let within = if inclusive { start.at_most(&end) } else { start.less(&end) };
        let [current, within] = trace::with(|Tracer { builder, .. }| {
            [start.handle, within.handle].map(|handle| {
                let initial = handle.value(builder);
                builder.variable(initial)
            })
        });
        Self { current, within, end, inclusive, step: None }
    }

    /// Counts in steps of `step`, which must be positive.
    pub fn step_by(self, step: impl Into<Val<T>>) -> Self {
        Self { step: Some(step.into()), ..self }
    }
}

impl<T: Integer> Sequence for Counter<T> {
    type Item = Val<T>;
    type Condition = Bool;
    fn advance(&mut self) -> Option<(Val<T>, Bool)> {
        let variables = [self.current, self.within];
        let [current, within] =
            trace::with(|tracer| variables.map(|variable| Handle::Value(tracer.builder.get(variable))));
        let current = Val::<T>::of(current);
        let next = current + self.step.unwrap_or(Val::new(1u32).cast());
        let mut continues = if self.inclusive { next.at_most(&self.end) } else { next.less(&self.end) };
        if self.inclusive || self.step.is_some() {
            continues &= next.greater(&current);
        }
        trace::with(|Tracer { builder, .. }| {
            let values = trace::values(&[next.handle, continues.handle], builder);
            variables.into_iter().zip(values).for_each(|(variable, value)| builder.set(variable, value));
        });
        Some((current, Val::of(within)))
    }
}

/// The start of a range that ends at an `End`.
pub trait Bounds<End> {
    /// The range.
    type Sequence;
    /// `self..end` or `self..=end`.
    fn range(self, end: End, inclusive: bool) -> Self::Sequence;
}

impl<T: Copy + PartialOrd> Bounds<T> for T
where
    Range<T>: Iterator<Item = T>,
{
    type Sequence = Unrolled<Chain<Range<T>, std::option::IntoIter<T>>>;
    fn range(self, end: T, inclusive: bool) -> Self::Sequence {
        Unrolled((self..end).chain((inclusive && self <= end).then_some(end)))
    }
}

macro_rules! traced_bounds {
    ($($start:ty, $end:ty;)*) => {$(
        impl<T: Integer> Bounds<$end> for $start {
            type Sequence = Counter<T>;
            fn range(self, end: $end, inclusive: bool) -> Counter<T> {
                Counter::new(Val::<T>::from(self), Val::<T>::from(end), inclusive)
            }
        }
    )*};
}

traced_bounds! {
    Val<T>, Val<T>;
    Val<T>, T;
    T, Val<T>;
}
