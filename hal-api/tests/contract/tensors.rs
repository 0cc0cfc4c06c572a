use umat_hal_api::abi::umat_hal_dtype;
use umat_hal_api::{Axis, DType, ErrorKind, Layout, MAX_RANK, Result, TensorDesc};

fn plain(dtype: DType, shape: &[u64]) -> Result<TensorDesc> {
    TensorDesc::dense(dtype, Layout::Plain, shape)
}

fn view(shape: &[u64], strides: &[i64], offset: u64) -> Result<TensorDesc> {
    TensorDesc::strided(DType::U16, Layout::Plain, shape, strides, offset)
}

#[track_caller]
fn refusal(result: Result<TensorDesc>) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    error.to_string()
}

#[test]
fn types_have_opencvs_depths_and_dlpacks_codes() {
    let (int, uint, float) = (0, 1, 2);
    let facts = [
        ("u8", uint),
        ("i8", int),
        ("u16", uint),
        ("i16", int),
        ("i32", int),
        ("f32", float),
        ("f64", float),
        ("f16", float),
    ];
    assert_eq!(DType::ALL.len(), facts.len());
    for (depth, (name, code)) in (0..).zip(facts) {
        let (dtype, bits) = (name.to_uppercase().parse::<DType>().unwrap(), name[1..].parse().unwrap());
        assert_eq!((dtype.name(), dtype.depth(), dtype.size() * 8), (name, depth, usize::from(bits)));
        assert_eq!(dtype.is_float(), code == float);
        assert_eq!(DType::from_depth(depth), Some(dtype));
        assert_eq!(DType::from_abi(umat_hal_dtype { code, bits, lanes: 1 }), Some(dtype));
    }
}

#[test]
fn unknown_types_are_refused() {
    assert_eq!([-1, 8, i64::MAX].map(DType::from_depth), [None; 3]);
    assert_eq!(DType::from_abi(umat_hal_dtype { code: 0, bits: 64, lanes: 1 }), None);
    assert_eq!(DType::from_abi(umat_hal_dtype { code: 1, bits: 8, lanes: 3 }), None);
    let error = "float".parse::<DType>().unwrap_err();
    assert_eq!(error.message(), "\"float\" is not a type; the types are u8, i8, u16, i16, i32, f32, f64, f16");
}

#[test]
fn a_dense_tensor_is_row_major() {
    let desc = TensorDesc::dense(DType::F32, Layout::HWC, &[4, 5, 3]).unwrap();
    assert_eq!((desc.strides(), desc.elements(), desc.dense_bytes()), (&[60, 12, 4][..], 60, 240));
    assert_eq!((desc.span(), desc.is_dense(), desc.to_string().as_str()), (0..240, true, "4x5x3 f32"));

    let scalar = plain(DType::F64, &[]).unwrap();
    assert_eq!((scalar.elements(), scalar.span(), scalar.is_empty()), (1, 0..8, false));
    let empty = plain(DType::U8, &[3, 0, 2]).unwrap();
    assert_eq!((empty.elements(), empty.span(), empty.is_empty(), empty.is_dense()), (0, 0..0, true, true));
}

#[test]
fn the_rank_is_limited_and_must_suit_the_layout() {
    assert_eq!(plain(DType::U8, &[2; MAX_RANK]).unwrap().elements(), 256);
    assert_eq!(refusal(plain(DType::U8, &[1; MAX_RANK + 1])), "a tensor has at most 8 dimensions, got 9");
    assert!(refusal(view(&[1; 9], &[2; 9], 0)).contains("at most 8"));
    assert_eq!(
        refusal(TensorDesc::dense(DType::U8, Layout::HWC, &[2, 2])),
        "layout HWC has 3 dimensions, got shape [2, 2]"
    );
    assert_eq!(refusal(view(&[2, 2], &[2], 0)), "shape [2, 2] needs 2 strides, got [2]");
}

#[test]
fn sizes_never_overflow() {
    let largest = plain(DType::F64, &[1 << 30, 1 << 29]).unwrap();
    assert_eq!((largest.dense_bytes(), largest.span(), largest.is_dense()), (1 << 62, 0..1 << 62, true));
    // Wrapping products would be 0, or small.
    let too_large: [&[u64]; 5] = [&[(1 << 59) + 1], &[1 << 32, 1 << 32], &[u64::MAX; 2], &[256; 8], &[0, u64::MAX]];
    for shape in too_large {
        assert!(refusal(plain(DType::F64, shape)).ends_with("is larger than 2^62 bytes"), "{shape:?}");
    }
}

#[test]
fn a_view_stays_inside_its_buffer() {
    let flipped = view(&[3, 4], &[-16, 2], 40).unwrap();
    assert_eq!((flipped.span(), flipped.is_dense()), (8..48, false));
    assert_eq!(flipped.relative_to(8).span(), 0..40);
    assert_eq!(view(&[1000, 4], &[0, 2], 0).unwrap().span(), 0..8);
    assert_eq!(view(&[1], &[2], (1 << 62) - 2).unwrap().span().end, 1 << 62);
    // The stride of an axis of one element means nothing.
    let row = view(&[1, 4], &[i64::MIN, 2], 0).unwrap();
    assert_eq!((row.span(), row.is_dense()), (0..8, true));

    for outside in [
        view(&[3, 4], &[-16, 2], 30),
        view(&[1], &[2], 1 << 62),
        view(&[2], &[2], u64::MAX - 1),
        view(&[5], &[1 << 62], 0),
        view(&[3, 3], &[i64::MIN, i64::MAX - 1], 0),
    ] {
        assert!(refusal(outside).ends_with("reaches outside its buffer"));
    }
    for unaligned in [view(&[2], &[2], 1), view(&[2], &[3], 0), view(&[2], &[-3], 8)] {
        assert!(refusal(unaligned).contains("multiples of 2 bytes"));
    }
}

#[test]
fn an_images_axes_follow_its_layout() {
    let sizes = |layout, shape: &[u64]| {
        let image = TensorDesc::dense(DType::U16, layout, shape).unwrap().image().unwrap();
        [image.batch, image.rows, image.columns, image.channels].map(|Axis { size, stride }| (size, stride))
    };
    assert_eq!(sizes(Layout::HW, &[4, 5]), [(1, 2), (4, 10), (5, 2), (1, 2)]);
    assert_eq!(sizes(Layout::HWC, &[4, 5, 3]), [(1, 2), (4, 30), (5, 6), (3, 2)]);
    assert_eq!(sizes(Layout::CHW, &[3, 4, 5]), [(1, 2), (4, 10), (5, 2), (3, 40)]);
    assert_eq!(sizes(Layout::NHWC, &[2, 4, 5, 3]), [(2, 120), (4, 30), (5, 6), (3, 2)]);
    assert_eq!(sizes(Layout::NCHW, &[2, 3, 4, 5]), [(2, 120), (4, 10), (5, 2), (3, 40)]);
    assert!(plain(DType::U8, &[4, 5]).unwrap().image().unwrap_err().message().starts_with("expected an image"));
}
