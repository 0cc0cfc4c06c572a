//! Runs of pixels move at every alignment, and touch no word beyond their view.
//!
//! Each window ends with its view's last word, so the executor reports a load past it, or one that is misaligned.

use fastrand::Rng;
use umat_hal_api::{DType, Layout, TensorDesc};
use umat_hal_kernel::access::{Accessor, Border, Bordered, Extent, Image, Sink, Span, Tensor};
use umat_hal_kernel::{Argument, I32, Operand, Shared, U32, barrier, executor, global_id, kernel, thread_id};

use crate::host::{launch, noise, run, vector};

const ROWS: u64 = 3;
const RUNS: u32 = 64;

#[derive(Argument)]
struct Mover {
    source: Bordered<Image>,
    sink: Image,
    pixels: usize,
    follows_lead: bool,
}

#[kernel]
fn copy(Mover { source, sink, pixels, follows_lead }: &Mover) {
    let (index, n) = (global_id()[0], I32::new(0));
    let (y, x) = ((index / RUNS).cast::<i32>(), (index % RUNS * *pixels as u32).cast::<i32>());
    let span = match sink.lead(n, y, *pixels).filter(|_| *follows_lead) {
        Some(lead) => Span { led: true, ..Span::new(n, y, x - lead, *pixels) },
        None => Span::aligned(n, y, x, *pixels),
    };
    if span.x < sink.width(n) {
        sink.write_clipped(span, source.read(span));
    }
}

#[test]
fn runs_move_between_any_alignments() {
    let rng = &mut Rng::with_seed(3);
    let formats = [DType::U8, DType::I16, DType::F32].into_iter().flat_map(|dtype| (1..=4).map(move |n| (dtype, n)));
    for (dtype, channels) in formats {
        let size = dtype.size() as u64;
        for offset in (0..=16).step_by(size as usize) {
            for (pixels, follows_lead) in [(2, false), (4, true), (16, false), (16, true)] {
                let (width, pixel) = (rng.u64(1..60), size * channels);
                let mut view = |offset: u64| {
                    let pitches = [width * pixel, (width * pixel).next_multiple_of(16), width * pixel + size];
                    let strides = [rng.choice(pitches).unwrap(), pixel, size].map(|stride| stride as i64);
                    TensorDesc::strided(dtype, Layout::HWC, &[ROWS, width, channels], &strides, offset).unwrap()
                };
                let (from, to) = (view(offset * 3 % 16), view(offset));
                let (input, mut output) = (noise(rng, from.span().end), noise(rng, to.span().end));
                let mut expected = output.clone();
                for row in 0..ROWS {
                    let bytes = |desc: &TensorDesc| {
                        let start = desc.offset() + row * desc.strides()[0] as u64;
                        start as usize..(start + width * pixel) as usize
                    };
                    expected[bytes(&to)].copy_from_slice(&input[bytes(&from)]);
                }

                let source = Bordered::new(Image::of(Operand::Input(0), &from).unwrap(), Border::Replicate);
                let sink = Image::of(Operand::Output(0), &to).unwrap();
                let launch =
                    launch(copy, Mover { source, sink, pixels, follows_lead }, (ROWS as usize + 1) * RUNS as usize);
                let case = format!("runs of {pixels} from {from:?} to {to:?}");
                executor::run_plan(&launch.into(), &[&input], &mut [&mut output]).expect(&case);
                assert!(output == expected, "{case}");
            }
        }
    }
}

#[test]
fn shared_words_are_read_from_any_byte() {
    #[kernel]
    fn shifted(([input, output], multiple): &([Tensor<i32>; 2], usize)) {
        let (words, thread) = (Shared::<u32>::new(160), thread_id()[0]);
        for index in (thread..160).step_by(32u32) {
            words[index] = input[index].cast::<u32>();
        }
        barrier();
        let read = words.words(U32::new(4), 4).read_after(thread * *multiple as u32, *multiple, 5);
        for (index, word) in read.into_iter().enumerate() {
            output[5 * thread + index as u32] = word.cast::<i32>();
        }
    }
    let bytes = noise(&mut Rng::with_seed(4), 640);
    for multiple in [1, 2, 4, 6, 8, 12, 16] {
        let tensors = [Operand::Input(0), Operand::Output(0)].map(|operand| vector(operand, DType::I32, 160));
        let expected: Vec<_> = (0..32).flat_map(|thread| &bytes[16 + thread * multiple..][..20]).copied().collect();
        assert_eq!(run::<u8, u8>(launch(shifted, (tensors, multiple), 32), &bytes, 640).unwrap(), expected);
    }
}
