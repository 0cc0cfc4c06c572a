//! Each option reaches its attribute, mistakes are named, and options cost no allocation.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use umat::DType::{F32, I16, U8};
use umat::{
    Arithmetic, Attributes, Border, ColorCode, ConvertTo, Device, GaussianBlur, Interpolation, Resize, Result, UMat,
};

use crate::{assert_same, noise};

struct Counting;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

type Functions = (fn(&UMat) -> Result<UMat>, fn(&UMat, &UMat) -> Result<()>);

/// Calls that set every option, in text and through both functions.
fn calls() -> [(&'static str, Functions); 6] {
    const BLUR: GaussianBlur = GaussianBlur::new((3, 7)).sigma(0.8).sigma_y(2.0).border(Border::Constant);
    const SCALE: ConvertTo = ConvertTo::new(F32).alpha(0.5).beta(3.0);
    const PICK: Resize = Resize::by(2.0, 0.5).interpolation(Interpolation::Nearest);
    const SHIFT: [f64; 3] = [1.0, -20.0, 300.0];
    macro_rules! both {
        ($name:ident, $into:ident, $($operand:expr,)? ; $options:expr) => {
            (|src| umat::$name(src, $($operand,)? $options), |src, dst| umat::$into(src, $($operand,)? dst, $options))
        };
    }
    [
        (
            "gaussian_blur:ksize=3x7,sigma=0.8,sigma_y=2,border=constant",
            both!(gaussian_blur, gaussian_blur_into,; BLUR),
        ),
        ("convert_to:dtype=f32,alpha=0.5,beta=3", both!(convert_to, convert_to_into,; SCALE)),
        ("resize:fx=2,fy=0.5,interpolation=nearest", both!(resize, resize_into,; PICK)),
        ("resize:size=5x9", both!(resize, resize_into,; (5, 9))),
        ("cvt_color:code=rgb2gray", both!(cvt_color, cvt_color_into,; ColorCode::RgbToGray)),
        ("add:scalar=1/-20/300,dtype=i16", both!(add, add_into, SHIFT,; I16)),
    ]
}

#[test]
fn functions_give_what_the_same_call_by_name_gives() {
    let src = noise(&[12, 17, 3]);
    for (text, (function, into)) in calls() {
        let (name, settings) = text.split_once(':').unwrap();
        let mut attributes = Attributes::new(umat::operator(name).unwrap());
        for (name, value) in settings.split(',').map(|setting| setting.split_once('=').unwrap()) {
            attributes.parse(name, value).unwrap();
        }
        let expected = umat::run(&attributes, &[Some(&src)]).unwrap().remove(0);
        assert_same(&function(&src).unwrap(), &expected, text);
        let dst = Device::cpu().allocator().zeros(expected.dtype(), expected.shape()).unwrap();
        into(&src, &dst).unwrap();
        assert_same(&dst, &expected, text);
    }
}

/// With no images in the batch no backend runs, which leaves the options and their validation.
#[test]
fn options_take_nothing_from_the_heap() {
    let src = Device::cpu().allocator().zeros(U8, [0, 12, 17, 3]).unwrap();
    for (text, (function, into)) in calls() {
        let dst = function(&src).unwrap();
        into(&src, &dst).unwrap();
        let before = ALLOCATIONS.get();
        into(&src, &dst).unwrap();
        assert_eq!(ALLOCATIONS.get(), before, "{text}");
    }
}

#[test]
fn mistakes_are_named() {
    let src = noise(&[12, 17]);
    let mistakes = [
        (umat::gaussian_blur(&src, (10, 10)), "gaussian_blur: ksize must be odd, got 10x10"),
        (umat::gaussian_blur(&src, (0, 0)), "gaussian_blur: it needs a ksize or a positive sigma"),
        (umat::resize(&src, (usize::MAX, 1)), "resize: the output's size must be from 1 to"),
        (umat::resize(&src, Resize::by(f64::NAN, 1.0)), "resize: it needs a size such as 640x360, or finite"),
        (umat::cvt_color(&src, ColorCode::BgrToGray), "cvt_color: bgr2gray needs 3 or 4 channels, got 1"),
        (umat::add(1, 2.0, Arithmetic::new()), "add: it needs both src1 and src2, or one of them and a scalar"),
        (umat::add(&src, [1.0, 2.0], Arithmetic::new()), "add: scalar must be one number, or one for each"),
    ];
    for (result, start) in mistakes {
        let error = result.unwrap_err();
        assert!(error.message().starts_with(start), "{error}");
    }
}
