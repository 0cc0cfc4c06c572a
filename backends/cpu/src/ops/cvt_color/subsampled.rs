//! From and to 4:2:0 and 4:2:2, a row at a time.

use umat_hal_api::Result;
use umat_hal_api::ops::cvt_color::{Decoding, Encoding, Packing, Subsampled};
use umat_hal_api::spec::Request;

use super::{Planes, cut, deal};
use crate::cast::Saturate;
use crate::families::Kernel;
use crate::families::rows::{Row, Rows};
use crate::planes::interleave;
use crate::simd::{Level, vectorised};

pub(super) fn decode(planes: Planes, request: &Request<'_>, format: Subsampled, decoding: Decoding) -> Result<Kernel> {
    let (level, image) = (planes.level, request.outputs[0].image()?);
    let (height, half_width) = (image.rows.size as usize, image.columns.size as usize / 2);
    Ok(Rows::new(request)?.kernel(
        move |Row { y, mut sources, output, scratch: [channels, chromas, colors], .. }| {
            // The halves of a row hold the two planes' rows that are even and odd.
            let halves = [y / 2, (height + y) / 2];
            let chroma_rows = match format.packing {
                Packing::SemiPlanar => [(0, height + y / 2); 2],
                Packing::TwoPlanes => [(1, y / 2); 2],
                Packing::Planar => halves.map(|half| (0, height + half / 2)),
                Packing::Packed { .. } => [(0, y); 2],
            };
            let [mut luma, mut first, second] = sources.read([(0, y), chroma_rows[0], chroma_rows[1]]);
            if let Packing::Packed { luma: channel } = format.packing {
                let both = deal(level, 1, luma, 2, channels);
                (luma, first) = (both[channel], both[1 - channel]);
            }
            if planes.params.dst_channels == 1 {
                return output.copy_from_slice(luma);
            }
            let chroma = match format.packing {
                Packing::Planar => {
                    [0, 1].map(|plane| &[first, second][plane][halves[plane] % 2 * half_width..][..half_width])
                }
                _ => deal(level, 1, first, 2, chromas)[..].try_into().expect("there are two planes"),
            };
            let (u, v) = (chroma[usize::from(format.is_v_first)], chroma[usize::from(!format.is_v_first)]);
            planes.join::<u8>(output, colors, |colors| to_colors(level, decoding, [luma, u, v], colors));
        },
    ))
}

/// Each two neighbours are taken as the halves of one lane, which needs no shuffle.
fn to_colors(level: Level, decoding: Decoding, [luma, u, v]: [&[u8]; 3], colors: [&mut [u8]; 3]) {
    let [blue, green, red] = colors.map(|plane| plane.as_chunks_mut::<2>().0);
    vectorised!(level, _ => {
        let Decoding { black, luma: gain, chroma: k, .. } = decoding;
        let sources = luma.as_chunks::<2>().0.iter().zip(u).zip(v);
        for (((blue, green), red), ((&pair, &u), &v)) in blue.iter_mut().zip(green).zip(red).zip(sources) {
            let (pair, u, v) = (i32::from(u16::from_le_bytes(pair)), i32::from(u) - 128, i32::from(v) - 128);
            let scaled = |luma: i32| (luma - black).max(0) * gain + (1 << (Decoding::SHIFT - 1));
            let (left, right) = (scaled(pair & 0xff), scaled(pair >> 8));
            let byte = |sum: i32| (sum >> Decoding::SHIFT).clamp(0, 255);
            let both = |chroma: i32| ((byte(left + chroma) | byte(right + chroma) << 8) as u16).to_le_bytes();
            (*blue, *green, *red) = (both(u * k[0]), both(u * k[1] + v * k[2]), both(v * k[3]));
        }
    })
}

pub(super) fn encode(planes: Planes, request: &Request<'_>, format: Subsampled, encoding: Encoding) -> Result<Kernel> {
    let (level, Encoding { weights, shift, .. }) = (planes.level, encoding);
    let height = request.input(0)?.image()?.rows.size as usize;
    let chroma_weights = if format.is_v_first { [weights[2], weights[1]] } else { [weights[1], weights[2]] };
    Ok(Rows::new(request)?.kernel(
        move |Row { y, mut sources, output, scratch: [colors, chromas, channels], .. }| {
            if y >= height {
                for (half, target) in (2 * (y - height)..).zip(output.chunks_mut(output.len() / 2)) {
                    let colors = planes.split(sources.read([(0, 2 * half % height)])[0], colors);
                    to_chroma(level, colors, false, chroma_weights[2 * half / height], shift, target);
                }
                return;
            }
            let colors = planes.split(sources.read([(0, y)])[0], colors);
            let Packing::Packed { luma } = format.packing else {
                return to_luma(level, colors, weights[0], shift, output);
            };
            let (mut chromas, mut channels) = (cut(chromas, 2, output.len() / 4), cut(channels, 2, output.len() / 2));
            for (target, weights) in chromas.iter_mut().zip(chroma_weights) {
                to_chroma(level, colors, true, weights, shift, target);
            }
            to_luma(level, colors, weights[0], shift, channels[luma]);
            interleave(level, 1, &[chromas[0], chromas[1]], channels[1 - luma]);
            interleave(level, 1, &[channels[0], channels[1]], output);
        },
    ))
}

#[inline(always)]
fn weigh([blue, green, red]: [i32; 3], k: [i32; 4], shift: u32) -> u8 {
    ((blue * k[0] + green * k[1] + red * k[2] + k[3]) >> shift).saturate()
}

fn to_luma(level: Level, [blue, green, red]: [&[u8]; 3], weights: [i32; 4], shift: u32, target: &mut [u8]) {
    vectorised!(level, _ => {
        let (weights, shift) = (weights, shift);
        for (target, ((&blue, &green), &red)) in target.iter_mut().zip(blue.iter().zip(green).zip(red)) {
            *target = weigh([blue.into(), green.into(), red.into()], weights, shift);
        }
    })
}

/// One value for each two pixels, from their sums or from the first alone.
fn to_chroma(level: Level, colors: [&[u8]; 3], sums: bool, weights: [i32; 4], shift: u32, target: &mut [u8]) {
    let [blue, green, red] = colors.map(|plane| plane.as_chunks::<2>().0);
    vectorised!(level, _ => {
        let (weights, shift, second) = (weights, shift, if sums { 0xff } else { 0 });
        let sample = |pair: [u8; 2]| i32::from((u16::from_le_bytes(pair) & 0xff) + (u16::from_le_bytes(pair) >> 8 & second));
        for (target, ((&blue, &green), &red)) in target.iter_mut().zip(blue.iter().zip(green).zip(red)) {
            *target = weigh([sample(blue), sample(green), sample(red)], weights, shift);
        }
    })
}
