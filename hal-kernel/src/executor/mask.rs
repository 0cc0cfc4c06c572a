//! Sets of lanes.

use super::MAX_WORKGROUP_SIZE;

/// The lanes of a warp, the unit in which lanes are stored, computed and skipped.
pub const WARP: usize = 32;

/// The positions of a word's one bits, in rising order.
#[derive(Clone, Copy)]
pub struct Ones(pub u32);

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let position = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(position)
    }
}

/// Some of a workgroup's lanes.
#[derive(Clone, Default)]
pub struct Mask {
    lanes: [u32; MAX_WORKGROUP_SIZE as usize / WARP],
    /// The warps that have a lane in the set.
    warps: u32,
}

impl Mask {
    pub fn first(count: usize) -> Self {
        let mut mask = Self::default();
        for warp in 0..count.div_ceil(WARP) {
            mask.set(warp, u32::MAX >> ((warp + 1) * WARP).saturating_sub(count));
        }
        mask
    }

    pub fn is_empty(&self) -> bool {
        self.warps == 0
    }

    pub fn count(&self) -> u32 {
        self.lanes.iter().map(|lanes| lanes.count_ones()).sum()
    }

    pub fn warps(&self) -> Ones {
        Ones(self.warps)
    }

    pub fn lanes(&self, warp: usize) -> Ones {
        Ones(self.lanes[warp])
    }

    pub fn contains(&self, other: &Mask) -> bool {
        other.warps().all(|warp| other.lanes[warp] & !self.lanes[warp] == 0)
    }

    /// Moves all of `other`'s lanes here.
    pub fn absorb(&mut self, other: &mut Mask) {
        for warp in other.warps() {
            self.lanes[warp] |= std::mem::take(&mut other.lanes[warp]);
        }
        self.warps |= std::mem::take(&mut other.warps);
    }

    /// Takes out the lanes that `chosen` gives for each warp.
    pub fn split_off(&mut self, chosen: impl Fn(usize) -> u32) -> Mask {
        let mut taken = Mask::default();
        for warp in self.warps() {
            let (lanes, chosen) = (self.lanes[warp], chosen(warp));
            taken.set(warp, lanes & chosen);
            self.set(warp, lanes & !chosen);
        }
        taken
    }

    fn set(&mut self, warp: usize, lanes: u32) {
        self.lanes[warp] = lanes;
        self.warps = self.warps & !(1 << warp) | u32::from(lanes != 0) << warp;
    }
}
