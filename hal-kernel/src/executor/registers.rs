//! Where a workgroup keeps its values.

use bytemuck::{Pod, Zeroable};

use super::mask::{Mask, Ones, WARP};
use crate::ir::{Constant, Type};

/// One warp of 32-bit lanes, or half a warp of 64-bit ones. A bool is a `u32` that is 0 or 1.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u32; WARP]);

/// The place of one value for every lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    first_line: u32,
    /// Whether its lanes have 64 bits.
    pub wide: bool,
}

impl Slot {
    /// A slot after the `lines` that are taken, which grow by its length.
    pub fn append(lines: &mut usize, ty: Type, warps: usize) -> Self {
        let slot = Self { first_line: *lines as u32, wide: ty.bits() == 64 };
        *lines += warps << usize::from(slot.wide);
        slot
    }
}

/// Finds a slot's warps. A uniform value is held once, in warp 0, which stands for all the others.
#[derive(Clone, Copy)]
pub struct Source {
    first_line: usize,
    /// 0 if uniform, else 1.
    step: usize,
}

impl Source {
    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.step == 0
    }
}

/// Every slot. Lanes outside the mask hold arbitrary bits, which is harmless as no operation can trap.
pub struct Registers {
    lines: Vec<Line>,
    /// Indexed by a slot's first line.
    varying: Vec<bool>,
}

impl Registers {
    pub fn new(lines: usize) -> Self {
        Self { lines: bytemuck::zeroed_vec(lines), varying: vec![false; lines] }
    }

    #[inline(always)]
    pub fn source(&self, slot: Slot) -> Source {
        let first_line = slot.first_line as usize;
        Source { first_line, step: self.varying[first_line].into() }
    }

    #[inline(always)]
    pub fn read<T: Pod>(&self, source: Source, warp: usize) -> &[T; WARP] {
        let length = size_of::<T>() / 4;
        let lines = &self.lines[source.first_line + warp * source.step * length..][..length];
        &bytemuck::cast_slice(lines)[0]
    }

    /// Writes one warp, and makes the slot varying.
    #[inline(always)]
    pub fn write<T: Pod>(&mut self, slot: Slot, warp: usize, lanes: [T; WARP]) {
        self.varying[slot.first_line as usize] = true;
        *self.warp_mut(slot, warp) = lanes;
    }

    #[inline(always)]
    pub fn write_uniform<T: Pod>(&mut self, slot: Slot, value: T) {
        self.varying[slot.first_line as usize] = false;
        *self.warp_mut(slot, 0) = [value; WARP];
    }

    pub fn write_constant(&mut self, slot: Slot, constant: Constant) {
        match slot.wide {
            true => self.write_uniform(slot, constant.bits()),
            false => self.write_uniform(slot, constant.bits() as u32),
        }
    }

    /// The lanes of a warp in which a bool is true.
    pub fn ballot(&self, condition: Source, warp: usize) -> u32 {
        let lanes = self.read::<u32>(condition, warp);
        lanes.iter().zip(&LANE_BITS).fold(0, |ballot, (lane, bit)| ballot | lane.wrapping_neg() & bit)
    }

    /// Copies whole warps.
    pub fn copy(&mut self, to: Slot, from: Slot, warps: Ones) {
        let (source, length) = (self.source(from), 1 + usize::from(from.wide));
        self.varying[to.first_line as usize] = !source.is_uniform();
        for warp in if source.is_uniform() { Ones(1) } else { warps } {
            for line in warp * length..(warp + 1) * length {
                self.lines[to.first_line as usize + line] = self.lines[source.first_line + line];
            }
        }
    }

    /// Copies the lanes of `mask`, and keeps the other lanes of `living`.
    pub fn blend<T: Pod>(&mut self, to: Slot, from: Slot, mask: &Mask, living: &Mask) {
        let (old, new) = (self.source(to), self.source(from));
        if old.is_uniform() {
            let lanes = *self.read::<T>(old, 0);
            living.warps().for_each(|warp| self.write(to, warp, lanes));
        }
        for warp in mask.warps() {
            let (Ones(chosen), new) = (mask.lanes(warp), *self.read::<T>(new, warp));
            let lanes = self.warp_mut(to, warp);
            if chosen == u32::MAX {
                *lanes = new;
                continue;
            }
            for lane in 0..WARP {
                lanes[lane] = std::hint::select_unpredictable(chosen & LANE_BITS[lane] != 0, new[lane], lanes[lane]);
            }
        }
    }

    #[inline(always)]
    fn warp_mut<T: Pod>(&mut self, slot: Slot, warp: usize) -> &mut [T; WARP] {
        let length = size_of::<T>() / 4;
        &mut bytemuck::cast_slice_mut(&mut self.lines[slot.first_line as usize + warp * length..][..length])[0]
    }
}

/// A table vectorises on processors that cannot shift each lane by its own count.
const LANE_BITS: [u32; WARP] = {
    let mut bits = [1; WARP];
    let mut lane = 1;
    while lane < WARP {
        bits[lane] = bits[lane - 1] << 1;
        lane += 1;
    }
    bits
};
