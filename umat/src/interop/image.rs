use std::ops::Deref;

use image::{ImageBuffer, Pixel};

use crate::{Element, Error, Layout, Result, UMat};

/// The order of a [`UMat`]'s colour channels. The `image` crate's is always RGB, and OpenCV's is usually BGR, so each
/// conversion states it. Gray images have no order, and alpha stays last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChannelOrder {
    /// Red first.
    Rgb,
    /// Blue first.
    Bgr,
}

fn reorder<T>(elements: &mut [T], channels: usize, order: ChannelOrder) {
    if order == ChannelOrder::Bgr && channels >= 3 {
        elements.chunks_exact_mut(channels).for_each(|pixel| pixel.swap(0, 2));
    }
}

impl UMat {
    /// A copy on the CPU, with its channels in `order`: HW for one channel, and otherwise HWC.
    pub fn from_image<P, C>(image: &ImageBuffer<P, C>, order: ChannelOrder) -> Result<Self>
    where
        P: Pixel<Subpixel: Element>,
        C: Deref<Target = [P::Subpixel]>,
    {
        let shape = [image.height() as usize, image.width() as usize, P::CHANNEL_COUNT.into()];
        // The container may be longer than the image.
        let mut elements = image.as_raw()[..shape.iter().product()].to_vec();
        reorder(&mut elements, shape[2], order);
        Self::from_vec(elements, &shape[..if shape[2] == 1 { 2 } else { 3 }])
    }

    /// Waits, and gives a copy of one image, whose channels are in `order`.
    pub fn to_image<P: Pixel<Subpixel: Element>>(
        &self,
        order: ChannelOrder,
    ) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
        let axes = self.0.desc().image()?;
        let unfit = || Error::invalid(format!("an image of {} pixels cannot hold {self:?}", P::COLOR_MODEL));
        if axes.batch.size != 1 || axes.channels.size != u64::from(P::CHANNEL_COUNT) {
            return Err(unfit());
        }
        let mut elements = match self.layout() {
            Layout::CHW => self.permute([1, 2, 0])?.to_vec(),
            Layout::NCHW => self.permute([0, 2, 3, 1])?.to_vec(),
            _ => self.to_vec(),
        }?;
        reorder(&mut elements, P::CHANNEL_COUNT.into(), order);
        let sides = u32::try_from(axes.columns.size).ok().zip(u32::try_from(axes.rows.size).ok());
        sides.and_then(|(width, height)| ImageBuffer::from_raw(width, height, elements)).ok_or_else(unfit)
    }
}
