//! `copy_make_border`: a crop that reaches into a border.

use umat_hal_api::ops::copy_make_border::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Border, Bordered, Cropped, Image};
use umat_hal_kernel::{Plan, per_pixel};

use crate::bits;
use crate::reorient::{narrowed, views};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let Params { widths: [top, _, left, _], border, value, .. } = Params::new(request)?;
    let [source, target] = if value.axis.is_some() { views(request)? } else { narrowed(views(request)?) };
    let (image, sink, size) = (Image::new(&source)?, Image::new(&target)?, target.size());
    let bordered = match border {
        Border::Constant => {
            Bordered::constant(image, value.values.map(|value| bits::of(value, request.outputs[0].dtype())))
        }
        _ => Bordered::new(image, border),
    };
    let padded = Cropped::new(bordered, [-(left as i32), -(top as i32)], [size[0] as i32, size[1] as i32]);
    Ok(per_pixel::launch(padded, sink, size, per_pixel::run_length([source.format()].into_iter()), device)?.into())
}
