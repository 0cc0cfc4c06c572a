//! Traced control flow means what the same text means in Rust.

use umat_hal_api::{DType, ErrorKind};
use umat_hal_kernel::access::Tensor;
use umat_hal_kernel::{I32, Operand, Shared, Traced, barrier, global_id, kernel, passes, thread_id};

use crate::host::{assemble, launch, run, vector};

type Ends = (Tensor<i32>, Tensor<i32>);

fn ends(len: usize) -> Ends {
    (vector(Operand::Input(0), DType::I32, len), vector(Operand::Output(0), DType::I32, len))
}

/// Compiles each body twice, with `Int` as `i32` and as `I32`, and compares the two on a range of inputs.
macro_rules! same_as_rust {
    ($(fn $name:ident($x:ident) $body:tt)*) => {$(
        #[test]
        fn $name() {
            mod plain {
                type Int = i32;
                pub fn function($x: Int) -> Int $body
            }
            mod traced {
                type Int = super::I32;
                #[super::kernel]
                pub fn function($x: Int) -> Int $body
            }
            let inputs: Vec<i32> = (-20..60).collect();
            let kernel = |(input, output): &Ends| output.store(global_id()[0], traced::function(input[global_id()[0]]));
            let launch = launch(kernel, ends(inputs.len()), inputs.len());
            assemble(&launch);
            let expected: Vec<_> = inputs.iter().copied().map(plain::function).collect();
            assert_eq!(run::<_, i32>(launch, &inputs, inputs.len()).unwrap(), expected);
        }
    )*};
}

same_as_rust! {
    fn chained_ifs_give_values(x) {
        let mut bonus = 0;
        let base: Int = if x < 0 { -x } else if x % 2 == 0 { bonus = 7; x / 2 } else { x * 3 + 1 };
        base + bonus
    }

    fn logic_skips_its_right_side(x) {
        let mut calls = 0;
        let count = |calls: &mut Int, limit: i32| { *calls += 1; x < limit };
        let chosen = x > 3 && count(&mut calls, 30) || count(&mut calls, -5);
        if chosen { calls + 100 } else { calls }
    }

    fn returns_leave_nested_loops(x) {
        if x < 2 {
            return -1;
        }
        for a in 2..x {
            for b in a..=x {
                if a * b == x {
                    return a * 100 + b;
                }
            }
        }
        x
    }

    fn labels_choose_the_loop(x) {
        let mut sum = 0;
        'rows: for row in 0..x {
            for column in 0..row {
                if column == 5 {
                    continue 'rows;
                }
                if sum > 300 + x {
                    break 'rows;
                }
                if (row + column) % 3 == 0 {
                    continue;
                }
                sum += row;
            }
            sum += 1;
        }
        sum
    }

    fn unrolled_loops_take_traced_jumps(x) {
        let mut sum = 0;
        for step in 1..9 {
            if x % step == 1 {
                continue;
            }
            if step == 3 {
                continue;
            }
            sum += x * step;
            if sum > 200 {
                break;
            }
            if step == 7 {
                break;
            }
            sum += 1;
        }
        sum
    }

    fn while_and_loop(x) {
        let (mut value, mut steps) = (x.abs() + 1, 0);
        while value != 1 && steps < 40 {
            value = if value % 2 == 0 { value / 2 } else { 3 * value + 1 };
            steps += 1;
        }
        loop {
            if steps % 7 == 0 {
                break;
            }
            steps += 3;
        }
        steps
    }

    fn variables_swap_across_rounds(x) {
        let (mut a, mut b) = (x, x * x);
        for _ in 0..x % 9 {
            (a, b) = (b, a + b);
        }
        a - b
    }

    fn ranges_step_and_reach_the_limit(x) {
        let mut count = 0;
        for _ in i32::MAX - x.abs()..=i32::MAX {
            count += 1;
        }
        for value in (i32::MAX - x.abs()..i32::MAX).step_by(7) {
            count += value % 5;
        }
        count
    }

    fn arrays_and_references_are_carried(x) {
        fn bump(target: &mut Int, by: Int) {
            if by > 10 {
                *target -= 1;
                return;
            }
            *target += by;
        }
        let mut cells = [0; 3];
        for round in 0..x {
            if round % 2 == 0 {
                cells[0] += round;
            } else {
                bump(&mut cells[1], round);
            }
            cells[2] = cells[0] - cells[1];
        }
        cells[0] + 3 * cells[1] + 5 * cells[2]
    }

    fn shadowing_hides_nothing_from_a_jump(x) {
        let mut total = 0;
        for round in 0..x {
            total += round;
            let total = total * 2;
            if total > 90 {
                break;
            }
        }
        total
    }
}

#[test]
fn structs_are_carried() {
    #[derive(Traced)]
    struct Extremes {
        low: I32,
        high: I32,
    }
    #[kernel]
    fn spread((input, output): &Ends) {
        let last = global_id()[0];
        let mut seen = Extremes { low: input[0], high: input[0] };
        for index in 1..=last {
            if input[index] < seen.low {
                seen.low = input[index];
            }
            seen.high = seen.high.max(input[index]);
        }
        output[last] = seen.high - seen.low;
    }
    assert_eq!(run::<_, i32>(launch(spread, ends(5), 5), &[4, 6, 1, 5, 9], 5).unwrap(), [0, 2, 5, 5, 8]);
}

#[test]
fn workgroups_share_memory_across_a_barrier() {
    #[kernel]
    fn reverse((input, output): &Ends) {
        let (cells, thread, index) = (Shared::<i32>::new(32), thread_id()[0], global_id()[0]);
        cells[thread] = input[index];
        barrier();
        output[index] = cells[31 - thread] + cells[thread + 32];
    }
    let (launch, inputs) = (launch(reverse, ends(64), 64), Vec::from_iter(0..64));
    assemble(&launch);
    assert_eq!(run::<i32, i32>(launch, &inputs, 64).unwrap(), Vec::from_iter((0..32).rev().chain((32..64).rev())));
}

fn mistake(kernel: impl Fn(&Ends) + Send + Sync + 'static) -> String {
    let error = launch(kernel, ends(1), 1).recipe.trace().and_then(|kernel| passes::optimize(&kernel)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    error.to_string()
}

#[test]
fn a_barrier_after_a_divergent_return_is_refused() {
    #[kernel]
    fn early(_: &Ends) {
        if thread_id()[0] > 3 {
            return;
        }
        barrier();
    }
    assert!(mistake(early).contains("barrier is under divergent control flow"));
}

#[test]
fn a_host_variable_cannot_change_under_a_traced_condition() {
    #[kernel]
    fn counts((input, output): &Ends) {
        let mut count = 0usize;
        if input[0] > 0 {
            count += 1;
        }
        output[0] = count as i32;
    }
    assert!(mistake(counts).contains("`count` is a host value"));
}
