//! The host executor against the same arithmetic in plain Rust, both spread over the thread pool.

use std::hint::black_box;
use std::sync::Mutex;
use std::time::Instant;

use umat_hal_kernel::executor::{Buffer, Program};
use umat_hal_kernel::ir::{Builder, Builtin, Cell, Op, Type, Value};

const WORKGROUP: u32 = 256;
const COUNT: u32 = 1 << 20;
const SIDE: u32 = 1 << 10;

fn main() {
    println!("{:<12} {:>10} {:>10} {:>6}", "kernel", "executor", "Rust", "ratio");
    compare("polynomial", polynomial_kernel, polynomial);
    compare("hash", hash_kernel, hash);
    compare("mandelbrot", mandelbrot_kernel, mandelbrot);
}

fn compare(name: &str, traced: fn(&mut Builder, Value) -> Value, native: impl Fn(u32) -> u32 + Sync) {
    let mut b = Builder::new(name, [WORKGROUP, 1, 1]);
    let (group, thread) = (b.builtin(Builtin::WorkgroupId, 0), b.builtin(Builtin::ThreadId, 0));
    let first = binary(&mut b, Op::Mul, group, WORKGROUP);
    let index = binary(&mut b, Op::Add, first, thread);
    let (result, offset, buffer) = (traced(&mut b, index), binary(&mut b, Op::Mul, index, 4u32), b.buffer());
    b.store(Cell::U32, buffer.at(offset), &[result]);
    let program = Program::new(&b.finish().unwrap()).unwrap();

    let [mut executed, mut expected] = [0, 1].map(|fill| vec![fill; COUNT as usize]);
    let executor = median_milliseconds(|| {
        let buffers = &mut [Buffer::Writable(bytemuck::cast_slice_mut(&mut executed))];
        program.run([COUNT / WORKGROUP, 1, 1], buffers, &[]).unwrap();
    });
    let rust = median_milliseconds(|| {
        let rows: Vec<_> = expected.chunks_mut(SIDE as usize).map(Mutex::new).collect();
        umat_threads::for_each(rows.len(), &|row| {
            for (column, result) in rows[row].lock().unwrap().iter_mut().enumerate() {
                *result = native(row as u32 * SIDE + column as u32);
            }
        });
        black_box(rows);
    });
    assert!(executed == expected, "{name}: the results differ");
    println!("{name:<12} {executor:>7.2} ms {rust:>7.2} ms {:>6.2}", executor / rust);
}

fn median_milliseconds(mut run: impl FnMut()) -> f64 {
    let mut times = [(); 21].map(|()| {
        let start = Instant::now();
        run();
        start.elapsed()
    });
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

fn binary(b: &mut Builder, op: Op, first: impl Into<Value>, second: impl Into<Value>) -> Value {
    b.op(op, &[first.into(), second.into()])
}

fn scaled(b: &mut Builder, integer: Value, scale: f32, shift: f32) -> Value {
    let float = b.op(Op::Convert(Type::F32), &[integer]);
    let product = binary(b, Op::Mul, float, scale);
    binary(b, Op::Add, product, shift)
}

/// Straight-line floats, which the Rust compiler vectorises too.
fn polynomial(index: u32) -> u32 {
    let x = index as f32 * 1e-6 - 0.5;
    (1..32).fold(1.0, |sum, term| sum * x + term as f32).to_bits()
}

fn polynomial_kernel(b: &mut Builder, index: Value) -> Value {
    let x = scaled(b, index, 1e-6, -0.5);
    let sum = (1..32).fold(1f32.into(), |sum: Value, term| {
        let product = binary(b, Op::Mul, sum, x);
        binary(b, Op::Add, product, term as f32)
    });
    b.op(Op::Bitcast(Type::U32), &[sum])
}

/// Straight-line integers.
fn hash(index: u32) -> u32 {
    (0..16).fold(index, |state, round| (state ^ state >> 15).wrapping_mul(0x2c1b_3c6d).wrapping_add(round))
}

fn hash_kernel(b: &mut Builder, index: Value) -> Value {
    (0..16u32).fold(index, |state, round| {
        let high = binary(b, Op::Shr, state, 15u32);
        let mixed = binary(b, Op::Xor, state, high);
        let product = binary(b, Op::Mul, mixed, 0x2c1b_3c6du32);
        binary(b, Op::Add, product, round)
    })
}

/// A loop that threads leave at different times.
fn mandelbrot(index: u32) -> u32 {
    let (real, imaginary) = ((index % SIDE) as f32 * 0.003 - 2.0, (index / SIDE) as f32 * 0.003 - 1.5);
    let (mut x, mut y, mut rounds) = (0f32, 0f32, 0);
    while rounds < 100 && x * x + y * y <= 4.0 {
        (x, y, rounds) = (x * x - y * y + real, (x + x) * y + imaginary, rounds + 1);
    }
    rounds
}

fn mandelbrot_kernel(b: &mut Builder, index: Value) -> Value {
    let (column, row) = (binary(b, Op::And, index, SIDE - 1), binary(b, Op::Shr, index, SIDE.ilog2()));
    let (real, imaginary) = (scaled(b, column, 0.003, -2.0), scaled(b, row, 0.003, -1.5));
    let variables = [0f32.into(), 0f32.into(), 0u32.into()].map(|initial| b.variable(initial));
    b.begin_loop();
    let [x, y, rounds] = variables.map(|variable| b.get(variable));
    let (xx, yy) = (binary(b, Op::Mul, x, x), binary(b, Op::Mul, y, y));
    let norm = binary(b, Op::Add, xx, yy);
    let (escaped, tired) = (binary(b, Op::Gt, norm, 4f32), binary(b, Op::Ge, rounds, 100u32));
    let done = binary(b, Op::Or, escaped, tired);
    b.begin_if(done);
    b.break_loop();
    b.end();
    let (difference, doubled) = (binary(b, Op::Sub, xx, yy), binary(b, Op::Add, x, x));
    let product = binary(b, Op::Mul, doubled, y);
    let next = [(difference, real), (product, imaginary), (rounds, 1u32.into())].map(|(a, c)| binary(b, Op::Add, a, c));
    variables.into_iter().zip(next).for_each(|(variable, value)| b.set(variable, value));
    b.end();
    b.get(variables[2])
}
