//! Every border, however far out and however it is read.

use fastrand::Rng;
use umat_hal_api::{DType, Layout, TensorDesc};
use umat_hal_kernel::access::{Accessor, Border, Bordered, Image, MAX_SIDE, Span, Tensor};
use umat_hal_kernel::{Argument, Operand, global_id, kernel};

use crate::host::{assemble, launch, noise, run, vector};

pub const BORDERS: [Border; 5] =
    [Border::Constant, Border::Replicate, Border::Reflect, Border::Reflect101, Border::Wrap];
const CONSTANT: [u8; 3] = [9, 255, 0];

/// Spells out one period of the border, and looks the position up in it.
pub fn locate(border: Border, position: i64, len: usize) -> Option<usize> {
    let period: Vec<_> = match border {
        Border::Constant => return usize::try_from(position).ok().filter(|&index| index < len),
        Border::Replicate => return Some(position.clamp(0, len as i64 - 1) as usize),
        Border::Reflect => (0..len).chain((0..len).rev()).collect(),
        Border::Reflect101 => (0..len).chain((1..len - 1).rev()).collect(),
        _ => (0..len).collect(),
    };
    Some(period[position.rem_euclid(period.len() as i64) as usize])
}

#[derive(Argument)]
struct Probe {
    image: Bordered<Image>,
    /// The row and column of each block.
    corners: Tensor<i32>,
    output: Tensor<u32>,
    block: [usize; 2],
}

#[kernel]
fn probe(Probe { image, corners, output, block: [rows, pixels] }: &Probe) {
    let [index, _, _] = global_id();
    let span = Span::new((index % 2).cast(), corners[2 * index], corners[2 * index + 1], *pixels);
    let runs = if *rows == 1 { vec![image.read(span)] } else { image.read_rows(span, *rows) };
    for (place, value) in runs.iter().flat_map(|run| run.values::<u32>()).enumerate() {
        output[index * (rows * pixels * 3) as u32 + place as u32] = value;
    }
}

#[test]
fn blocks_anywhere_follow_the_border() {
    let rng = &mut Rng::with_seed(1);
    for (border, [height, width]) in
        BORDERS.into_iter().flat_map(|b| [[1, 1], [2, 3], [5, 16], [7, 13]].map(|s| (b, s)))
    {
        let desc = TensorDesc::dense(DType::U8, Layout::NHWC, &[2, height as u64, width as u64, 3]).unwrap();
        let far = MAX_SIDE as i32;
        let mut corners: Vec<_> = (-16..16).flat_map(|y| (-35..35).map(move |x| [y, x])).collect();
        corners.extend([[far, -far], [-far, far], [1, far], [-far, 1]]);
        let pixels = noise(rng, desc.dense_bytes());

        for block @ [rows, columns] in [[1, 1], [1, 4], [3, 4], [2, 1]] {
            let image = Image::of(Operand::Input(0), &desc).unwrap();
            let image = match border {
                Border::Constant => Bordered::constant(image, [8.6, 300.0, -4.0, 0.0]),
                _ => Bordered::new(image, border),
            };
            let len = corners.len() * rows * columns * 3;
            let table = Tensor::table(0, DType::I32, 2 * corners.len()).unwrap();
            let output = vector(Operand::Output(0), DType::U8, len);
            let launch = launch(probe, Probe { image, corners: table, output, block }, corners.len());
            if (width, rows) == (13, 3) {
                assemble(&launch);
            }
            let plan = umat_hal_kernel::Plan { tables: vec![bytemuck::cast_slice(&corners).into()], ..launch.into() };

            let actual = run::<u8, u8>(plan, &pixels, len).unwrap();
            for (place, actual) in actual.chunks(3).enumerate() {
                let (index, row, column) = (place / columns / rows, place / columns % rows, place % columns);
                let y = locate(border, i64::from(corners[index][0]) + row as i64, height);
                let x = locate(border, i64::from(corners[index][1]) + column as i64, width);
                let inside = |(y, x)| &pixels[((index % 2 * height + y) * width + x) * 3..][..3];
                let expected = y.zip(x).map_or(&CONSTANT[..], inside);
                assert_eq!(actual, expected, "{border:?} of {desc}: {block:?} at {:?}", corners[index]);
            }
        }
    }
}
