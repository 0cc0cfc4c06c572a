//! One call of an operator on noise, checked and then timed.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use umat::{Attributes, DType, Device, UMat};

use crate::timing::{self, SETS, Timing};

/// A call of an operator with one input and one output.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// For the report, and for choosing workloads.
    pub name: &'static str,
    /// The operator's name.
    pub operator: &'static str,
    /// Its attributes, spelled as on the command line.
    pub attributes: &'static [(&'static str, &'static str)],
    /// The input's type.
    pub dtype: DType,
    /// The input's rows, columns and channels.
    pub shape: [usize; 3],
    /// The input and the output are views that start this many columns into wider images.
    pub inset: usize,
}

/// What a workload took on one device.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// The first call, which compiles its kernels or loads them from the cache.
    pub first: Duration,
    /// Later calls.
    pub timing: Timing,
    /// The size of the input and the output together.
    pub bytes: usize,
}

impl Workload {
    /// Fails if the call leaves the device, or if any bit of its result differs from the CPU backend's.
    pub fn run(&self, device: &Device) -> Result<Outcome> {
        let _strict = umat::strict(true);
        let mut attributes = Attributes::new(umat::operator(self.operator)?);
        for (name, text) in self.attributes {
            attributes.parse(name, text)?;
        }
        let input = self.noise()?;
        let expected = umat::run(&attributes, &[Some(&input)])?.remove(0);
        let set = |_| {
            let (source, destination) = (self.like(&input, device)?, self.like(&expected, device)?);
            input.copy_to(&source)?;
            Ok((source, destination))
        };
        let sets = (0..SETS).map(set).collect::<umat::Result<Vec<_>>>()?;
        let call = |set: usize| umat::run_into(&attributes, &[Some(&sets[set].0)], &[&sets[set].1]);

        device.synchronize()?;
        let start = Instant::now();
        call(0)?;
        device.synchronize()?;
        let first = start.elapsed();
        let (actual, wanted) = (sets[0].1.to_bytes()?, expected.to_bytes()?);
        let wrong = || (0..wanted.len()).filter(|&index| actual[index] != wanted[index]);
        ensure!(actual == wanted, "{} bytes differ from the CPU's, the first at {:?}", wrong().count(), wrong().next());

        let bytes = input.len() * self.dtype.size() + wanted.len();
        Ok(Outcome { first, timing: timing::measure(device, call)?, bytes })
    }

    /// Uniform over an integer type's range, or from 0 to 1.
    fn noise(&self) -> umat::Result<UMat> {
        let (mut rng, len) = (fastrand::Rng::with_seed(1), self.shape.iter().product());
        if self.dtype == DType::F32 {
            return UMat::from_vec((0..len).map(|_| rng.f32()).collect(), self.shape);
        }
        let mut bytes = vec![0; len * self.dtype.size()];
        rng.fill(&mut bytes);
        UMat::from_bytes(&bytes, self.dtype, self.shape)
    }

    fn like(&self, image: &UMat, device: &Device) -> umat::Result<UMat> {
        let mut shape = image.shape().to_vec();
        shape[1] += self.inset;
        device.allocator().zeros(image.dtype(), shape)?.slice(1, self.inset..)
    }
}
