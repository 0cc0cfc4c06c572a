//! `calc_hist`: a histogram, and a launch that turns its counts into floats.

use umat_hal_api::ops::calc_hist::{Binning, Params};
use umat_hal_api::ops::reduction::{Grouping, Walk};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, DeviceInfo, Result};
use umat_hal_kernel::access::{Run, Tensor};
use umat_hal_kernel::{Argument, F64, Grid, Launch, Plan, U32, global_id, kernel};

use crate::reduction::histogram::{self, NO_BIN, Sort};
use crate::reduction::{Shares, THREADS, output};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let (params, walk, mut plan) =
        (Params::new(request)?, Walk::new(request.inputs, 1, Grouping::Pixels)?, Plan::default());
    let axes = params
        .axes()
        .iter()
        .map(|binning| Axis::new(binning, walk.sources[0].dtype, &mut plan))
        .collect::<Result<_>>()?;
    let shares = Shares::of(&walk, histogram::threads(device), device)?;
    let counts = histogram::count(&mut plan, shares, Axes(axes), params.bins(), device)?;
    let grid = Grid::covering([request.outputs[0].elements(), 1, 1], [THREADS, 1, 1]);
    plan.launches.push(Launch::new(to_floats, (counts, output(request, 0)?), grid, device)?);
    Ok(plan)
}

#[derive(Argument)]
struct Axis {
    channel: usize,
    bins: U32,
    rule: Rule,
}

#[derive(Argument)]
enum Rule {
    /// Each level is a bin.
    Level,
    /// The bin of each byte.
    Table(Tensor<u32>),
    Formula {
        low: F64,
        high: F64,
        scale: F64,
    },
}

impl Axis {
    fn new(binning: &Binning, dtype: DType, plan: &mut Plan) -> Result<Self> {
        let &Binning { channel, bins, low, high, scale, .. } = binning;
        let rule = match dtype {
            DType::U8 | DType::U16 if (low, high, scale) == (0.0, f64::from(1 << (8 * dtype.size())), 1.0) => {
                Rule::Level
            }
            DType::U8 => {
                plan.tables
                    .push((0..256).flat_map(|byte| binning.bin(byte.into()).unwrap_or(NO_BIN).to_le_bytes()).collect());
                Rule::Table(Tensor::table(plan.tables.len() - 1, DType::I32, 256)?)
            }
            _ => Rule::Formula { low: low.into(), high: high.into(), scale: scale.into() },
        };
        Ok(Self { channel, bins: bins.into(), rule })
    }
}

#[kernel]
impl Axis {
    fn sort(&self, pixels: &Run) -> Vec<U32> {
        let run = pixels.select_channels(&[self.channel]);
        match &self.rule {
            Rule::Level => run.values(),
            Rule::Table(table) => run.values::<u32>().into_iter().map(|byte| table[byte]).collect(),
            &Rule::Formula { low, high, scale } => {
                let bin = |x: F64| (x * scale - scale * low).cast::<u32>().min(self.bins - 1);
                run.values::<f64>().into_iter().map(|x| ((low <= x) & (x < high)).select(bin(x), NO_BIN)).collect()
            }
        }
    }
}

#[derive(Argument)]
struct Axes(Vec<Axis>);

#[kernel]
impl Sort for Axes {
    fn bins(&self, run: &Run) -> Vec<U32> {
        self.0[1..].iter().fold(self.0[0].sort(run), |outer, axis| {
            let nest = |(outer, bin): (U32, U32)| (outer.max(bin) == NO_BIN).select(NO_BIN, outer * axis.bins + bin);
            outer.into_iter().zip(axis.sort(run)).map(nest).collect()
        })
    }
}

fn to_floats((counts, hist): &(Tensor<u32>, Tensor<f32>)) {
    let (index, bins) = (global_id()[0], counts.size(1));
    hist.store_nth(index, counts[[index / bins, index % bins]].cast::<f32>());
}
