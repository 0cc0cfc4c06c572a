//! `lut`, a member of the [`elementwise`](crate::elementwise) family.

use umat_hal_api::ops::lut::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Extent, Format, Image, PixelOp, Run, Span, View};
use umat_hal_kernel::{Argument, I32, Operand, Plan};

use crate::bits;
use crate::elementwise::Walk;

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let Params { operands, entries, tables, .. } = Params::new(request)?;
    let view = View { axes: vec![tables, entries], ..bits::view(View::elements(Operand::Input(1), request.input(1)?)) };
    let op = Lut { tables: Image::new(&view)?, count: tables.size as usize };
    Walk::bits(request, &operands).by_channel(tables.size > 1).plan(op, device)
}

/// Looks unsigned elements up. The tables are small enough to be read through the cache.
#[derive(Argument, Clone, Debug)]
pub struct Lut {
    /// A row for each channel, or one for all.
    tables: Image,
    count: usize,
}

impl PixelOp for Lut {
    fn format(&self, inputs: &[Format]) -> Format {
        Format { dtype: self.tables.format().dtype, ..inputs[0] }
    }

    fn apply(&self, inputs: &[Run]) -> Run {
        let entry = |(index, x): (usize, I32)| {
            self.tables.read(Span::new(0.into(), I32::new((index % self.count) as i32), x, 1))
        };
        let entries: Vec<_> = inputs[0].values().into_iter().enumerate().map(entry).collect();
        Run::concat(&entries.chunks(inputs[0].format().channels).map(Run::merge_channels).collect::<Vec<_>>())
    }
}
