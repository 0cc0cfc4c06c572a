//! Checked loads, stores and atomics.

use std::array::from_fn;

use bytemuck::Pod;
use smallvec::SmallVec;

use super::mask::{Mask, Ones, WARP};
use super::memory::{Readable, Writable};
use super::registers::{Registers, Slot};
use crate::ir::{Atomic, Cell, Constant, Memory, eval};

/// The direction of an access.
#[derive(Clone, Copy)]
pub enum Transfer {
    Load,
    Store,
    /// With the slot of the old value.
    Atomic(Atomic, Slot),
}

/// A statement that touches memory.
pub struct Access {
    pub transfer: Transfer,
    pub cell: Cell,
    pub memory: Memory,
    pub offset: Slot,
    pub displacement: u32,
    /// What a load writes, or the others read.
    pub slots: SmallVec<[Slot; 4]>,
}

/// What one lane did wrong.
pub struct Fault {
    pub lane: usize,
    pub deed: String,
}

type Outcome<T = ()> = Result<T, Box<Fault>>;

impl Access {
    pub fn run<M: Writable + ?Sized>(&self, memory: &mut M, registers: &mut Registers, mask: &Mask) -> Outcome {
        match self.transfer {
            Transfer::Load => self.load(memory, registers, mask),
            Transfer::Store => self.store(memory, registers, mask),
            Transfer::Atomic(atomic, result) => self.atomic(atomic, result, memory, registers, mask),
        }
    }

    pub fn load<M: Readable + ?Sized>(&self, memory: &M, registers: &mut Registers, mask: &Mask) -> Outcome {
        let length = memory.length();
        let (byte, half, word) = (|at| memory.load::<1>(at), |at| memory.load::<2>(at), |at| memory.load::<4>(at));
        match self.cell {
            Cell::U8 => self.gather(length, registers, mask, byte),
            Cell::I8 => self.gather(length, registers, mask, |at| i32::from(byte(at) as i8)),
            Cell::U16 => self.gather(length, registers, mask, half),
            Cell::I16 => self.gather(length, registers, mask, |at| i32::from(half(at) as i16)),
            Cell::F16 => self.gather(length, registers, mask, |at| half::f16::from_bits(half(at) as u16).to_f32()),
            Cell::I64 | Cell::U64 | Cell::F64 => {
                self.gather(length, registers, mask, |at| u64::from(word(at)) | u64::from(word(at + 4)) << 32)
            }
            Cell::I32 | Cell::U32 | Cell::F32 | Cell::U32x2 | Cell::U32x4 => self.gather(length, registers, mask, word),
        }
    }

    fn store<M: Writable + ?Sized>(&self, memory: &mut M, registers: &Registers, mask: &Mask) -> Outcome {
        let length = memory.length();
        match self.cell {
            Cell::U8 | Cell::I8 => self.scatter(length, registers, mask, |at, bits| memory.store::<1>(at, bits)),
            Cell::U16 | Cell::I16 => self.scatter(length, registers, mask, |at, bits| memory.store::<2>(at, bits)),
            Cell::F16 => self.scatter(length, registers, mask, |at, value| {
                memory.store::<2>(at, half::f16::from_f32(value).to_bits().into());
            }),
            Cell::I64 | Cell::U64 | Cell::F64 => self.scatter(length, registers, mask, |at, bits: u64| {
                memory.store::<4>(at, bits as u32);
                memory.store::<4>(at + 4, (bits >> 32) as u32);
            }),
            Cell::I32 | Cell::U32 | Cell::F32 | Cell::U32x2 | Cell::U32x4 => {
                self.scatter(length, registers, mask, |at, bits| memory.store::<4>(at, bits))
            }
        }
    }

    fn atomic<M: Writable + ?Sized>(
        &self,
        atomic: Atomic,
        result: Slot,
        memory: &mut M,
        registers: &mut Registers,
        mask: &Mask,
    ) -> Outcome {
        let typed = |bits: u32| Constant::from_bits(self.cell.ty(), bits.into());
        let sources = [0, self.slots.len() - 1].map(|index| registers.source(self.slots[index]));
        for warp in mask.warps() {
            let offsets = self.offsets(memory.length(), registers, mask, warp)?;
            let mut old = [0; WARP];
            for lane in mask.lanes(warp) {
                let operands = sources.map(|source| typed(registers.read(source, warp)[lane]));
                old[lane] = memory.update(offsets[lane], |old| eval::atomic(atomic, typed(old), &operands).bits() as _);
            }
            registers.write(result, warp, old);
        }
        Ok(())
    }

    fn gather<T: Pod>(
        &self,
        length: usize,
        registers: &mut Registers,
        mask: &Mask,
        load: impl Fn(usize) -> T,
    ) -> Outcome {
        let uniform = registers.source(self.offset).is_uniform();
        for warp in mask.warps().take(if uniform { 1 } else { usize::MAX }) {
            let offsets = self.offsets(length, registers, mask, warp)?;
            for (word, &slot) in self.slots.iter().enumerate() {
                match uniform {
                    true => registers.write_uniform(slot, load(offsets[0] + 4 * word)),
                    false => registers.write(slot, warp, from_fn(|lane| load(offsets[lane] + 4 * word))),
                }
            }
        }
        Ok(())
    }

    fn scatter<T: Pod>(
        &self,
        length: usize,
        registers: &Registers,
        mask: &Mask,
        mut store: impl FnMut(usize, T),
    ) -> Outcome {
        for warp in mask.warps() {
            let offsets = self.offsets(length, registers, mask, warp)?;
            for (word, &slot) in self.slots.iter().enumerate() {
                let values = registers.read::<T>(registers.source(slot), warp);
                mask.lanes(warp).for_each(|lane| store(offsets[lane % WARP] + 4 * word, values[lane % WARP]));
            }
        }
        Ok(())
    }

    /// A valid offset for each lane of a warp: those outside the mask get that of one inside.
    #[inline]
    fn offsets(&self, length: usize, registers: &Registers, mask: &Mask, warp: usize) -> Outcome<[usize; WARP]> {
        let source = registers.source(self.offset);
        let (size, Ones(active)) = (u64::from(self.cell.bytes()), mask.lanes(warp));
        let (mut offsets, widest): ([u64; WARP], _) = match self.offset.wide {
            true => (*registers.read(source, warp), u64::MAX),
            false => (registers.read::<u32>(source, warp).map(u64::from), u32::MAX.into()),
        };
        Ones(!active).for_each(|lane| offsets[lane] = offsets[active.trailing_zeros() as usize]);

        // No slice reaches 2^63, so the top bit of an offset or of the room after it shows a fault.
        let last = (length as i64 - size as i64).min(widest.min(i64::MAX as u64) as i64) - i64::from(self.displacement);
        let last = last.cast_unsigned();
        let faults = |offset: u64| (offset | last | last.wrapping_sub(offset)) & 1 << 63 | offset & (size - 1);
        if offsets.iter().fold(0, |all, &offset| all | faults(offset)) != 0
            && let Some(lane) = Ones(active).find(|&lane| faults(offsets[lane]) != 0)
        {
            return Err(self.fault(warp * WARP + lane, offsets[lane], length));
        }
        Ok(offsets.map(|offset| offset as usize + self.displacement as usize))
    }

    #[cold]
    fn fault(&self, lane: usize, offset: u64, length: usize) -> Box<Fault> {
        let (size, at) = (u128::from(self.cell.bytes()), u128::from(offset) + u128::from(self.displacement));
        let verb = match self.transfer {
            Transfer::Load => "reads",
            Transfer::Store => "writes",
            Transfer::Atomic(..) => "updates",
        };
        let memory = match self.memory {
            Memory::Buffer(index) => format!("buffer {index}"),
            Memory::Shared(index) => format!("shared array {index}"),
        };
        let why = if at + size > length as u128 {
            format!("out of bounds: it has {length} bytes")
        } else if !at.is_multiple_of(size) {
            format!("misaligned: the offset must be a multiple of {size}")
        } else {
            "out of a u32 offset's reach".into()
        };
        Box::new(Fault { lane, deed: format!("{verb} {size} bytes at offset {at} of {memory}, which is {why}") })
    }
}
