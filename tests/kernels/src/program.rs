//! A random kernel with its arguments, and the comparison of its results.

use std::fmt::{self, Write};

use umat_hal_api::{DeviceInfo, Features};
use umat_hal_kernel::executor::{self, Buffer};
use umat_hal_kernel::ir::{Cell, Constant, Kernel, eval};

use crate::generator::Generator;

/// The widest numbers that a program uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// 32 bits, which every device has.
    Narrow,
    /// 64 bits.
    Wide,
}

/// A launch whose buffers are `input` and then the two `outputs`.
#[allow(missing_docs)]
pub struct Program {
    pub seed: u64,
    /// Narrow for even seeds.
    pub width: Width,
    pub kernel: Kernel,
    pub grid: [u32; 3],
    pub scalars: Vec<u8>,
    pub input: Vec<u8>,
    /// What they hold before the launch.
    pub outputs: [Vec<u8>; 2],
    pub(crate) regions: Vec<Region>,
}

/// The part of an output that one statement writes, usually a cell for each thread.
pub(crate) struct Region {
    pub output: usize,
    pub bytes: std::ops::Range<usize>,
    pub cell: Cell,
    pub origin: String,
    pub operands: Vec<Evidence>,
}

/// Where to find the value of an operand when explaining a difference.
#[derive(Clone, Copy)]
pub(crate) enum Evidence {
    Constant(Constant),
    Region(usize),
    Unrecorded,
}

impl Program {
    /// The program of this seed. Consecutive seeds take turns through the operations and cells.
    pub fn new(seed: u64) -> Self {
        Generator::program(seed)
    }

    /// The device with the 64-bit types added, if this program needs them.
    pub fn fit(&self, mut device: DeviceInfo) -> DeviceInfo {
        if self.width == Width::Wide {
            device.features = device.features | Features::F64 | Features::I64;
        }
        device
    }

    /// The outputs that the host executor gives for `kernel`, which is this program's or a rewriting of it.
    pub fn execute(&self, kernel: &Kernel) -> umat_hal_api::Result<[Vec<u8>; 2]> {
        let [mut log, mut cells] = self.outputs.clone();
        let mut buffers = vec![Buffer::ReadOnly(&self.input), Buffer::Writable(&mut log), Buffer::Writable(&mut cells)];
        if kernel.buffer_count > self.kernel.buffer_count {
            buffers.push(Buffer::ReadOnly(&self.scalars));
        }
        executor::Program::new(kernel)?.run(self.grid, &mut buffers, &self.scalars)?;
        Ok([log, cells])
    }

    /// Describes the first few statements whose values differ by more than the bits of a NaN.
    pub fn compare(&self, expected: &[Vec<u8>; 2], actual: &[Vec<u8>; 2]) -> Result<(), String> {
        let differs = |region: &Region, index| !same_value(region.value(expected, index), region.value(actual, index));
        let mut differences = Vec::new();
        for region in &self.regions {
            if expected[region.output][region.bytes.clone()] == actual[region.output][region.bytes.clone()] {
                continue;
            }
            let Some(index) = (0..region.parts()).find(|&index| differs(region, index)) else { continue };
            let (wanted, got) = (Shown(region.value(expected, index)), Shown(region.value(actual, index)));
            let thread = index / region.cell.registers();
            let (mut text, mut follows) =
                (format!("{} in thread {thread} gave {got}, not {wanted}", region.origin), false);
            for &operand in &region.operands {
                let _ = match operand {
                    Evidence::Constant(constant) => write!(text, "; constant {}", Shown(constant)),
                    Evidence::Region(at) if thread < self.regions[at].parts() => {
                        follows |= differs(&self.regions[at], thread);
                        write!(text, "; operand {}", Shown(self.regions[at].value(expected, thread)))
                    }
                    _ => write!(text, "; operand not recorded"),
                };
            }
            // A wrong operand is explanation enough.
            if differences.is_empty() || !follows && differences.len() < 5 {
                differences.push(text);
            }
        }
        if differences.is_empty() { Ok(()) } else { Err(differences.join("\n        ")) }
    }
}

impl Region {
    fn part_bytes(&self) -> usize {
        self.cell.bytes() as usize / self.cell.registers()
    }

    fn parts(&self) -> usize {
        self.bytes.len() / self.part_bytes()
    }

    fn value(&self, outputs: &[Vec<u8>; 2], index: usize) -> Constant {
        let bytes = &outputs[self.output][self.bytes.start + index * self.part_bytes()..][..self.part_bytes()];
        eval::from_cell(self.cell, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }
}

/// Whether two values have the same bits, or are both NaN.
pub fn same_value(a: Constant, b: Constant) -> bool {
    a == b || a.ty().is_float() && a.float().is_nan() && b.float().is_nan()
}

struct Shown(Constant);

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.ty().is_float() {
            true => write!(f, "{:e} ({:#x})", self.0.float(), self.0.bits()),
            false => write!(f, "{} ({:#x})", self.0.integer(), self.0.bits()),
        }
    }
}
