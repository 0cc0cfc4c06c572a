//! Values that cross the ABI arrive unchanged, or are refused.

use std::ptr::null_mut;

use umat_hal_api::abi::{umat_hal_attribute, umat_hal_dtype, umat_hal_tensor};
use umat_hal_api::spec::{AttributeSpec, Attributes, RawAttributes, Value};
use umat_hal_api::{DType, DeviceInfo, DeviceKind, ErrorKind, Features, KernelFormat, Layout, TensorDesc};

use crate::attributes::EVERY_KIND;

#[test]
fn tensors() {
    let desc = TensorDesc::strided(DType::F16, Layout::CHW, &[3, 4, 5], &[0, -10, 2], 1 << 40).unwrap();
    let raw = desc.to_abi(null_mut());
    assert_eq!(TensorDesc::from_abi(&raw), Ok(Some(desc)));
    assert_eq!(TensorDesc::from_abi(&umat_hal_tensor::default()), Ok(None));

    let kind = |raw| TensorDesc::from_abi(&raw).unwrap_err().kind();
    let bfloat = umat_hal_dtype { code: 4, bits: 16, lanes: 1 };
    assert_eq!(kind(umat_hal_tensor { dtype: bfloat, ..raw }), ErrorKind::Unsupported);
    assert_eq!(kind(umat_hal_tensor { layout: 99, ..raw }), ErrorKind::Unsupported);
    assert_eq!(kind(umat_hal_tensor { rank: 9, ..raw }), ErrorKind::Unsupported);
    assert_eq!(kind(umat_hal_tensor { offset: 0, ..raw }), ErrorKind::InvalidArgument);
}

#[test]
fn attributes_keep_their_bits() {
    let mut attributes = Attributes::new(&EVERY_KIND);
    attributes.set("int", i64::MIN).unwrap().set("floats", &[-0.0, f64::NAN, 1e-310, 4.0, 5.0][..]).unwrap();
    let raw = RawAttributes::new(&attributes);
    assert_eq!(raw.operator(), c"com.example.every");
    assert_eq!(raw.entries().iter().map(|entry| entry.kind).collect::<Vec<_>>(), [1, 2, 1, 3, 1, 1, 3, 4]);
    for (entry, original) in raw.entries().iter().zip(EVERY_KIND.attributes) {
        // SAFETY: `raw` made the entry, and is alive.
        let (value, spec) = unsafe { (Value::from_abi(entry).unwrap(), AttributeSpec::from_abi(entry).unwrap()) };
        assert_eq!(&value, attributes.get(original.name));
        assert_eq!((spec.name, spec.default()), (original.name, value));
    }
    let unknown = umat_hal_attribute { kind: 99, ..raw.entries()[0] };
    // SAFETY: as above.
    assert_eq!(unsafe { Value::from_abi(&unknown) }.unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn descriptions_of_devices() {
    let mut info = DeviceInfo::new("Grafikkarte Ω", DeviceKind::IntegratedGpu);
    (info.features, info.kernel_format) = (Features::F64 | Features::EXACT_FMA, KernelFormat::SpirV);
    (info.driver, info.max_grid, info.max_binding_bytes) = ("1.2".into(), [1, 2, 3], 1 << 33);
    assert_eq!(DeviceInfo::from_abi(&info.to_abi()), info);

    info.name = "Ω".repeat(200);
    assert_eq!(DeviceInfo::from_abi(&info.to_abi()).name, "Ω".repeat(127));
}

#[test]
fn statuses() {
    use ErrorKind::*;

    let kinds = [Unsupported, OutOfMemory, InvalidArgument, Unavailable, DeviceLost, Failed];
    assert_eq!(kinds.map(ErrorKind::to_abi), [1, 2, 3, 4, 5, 6]);
    assert_eq!([1, 2, 3, 4, 5, 6].map(ErrorKind::from_abi), kinds);
    // Only a known status may promise that nothing was queued.
    assert_eq!([-1, 7].map(ErrorKind::from_abi), [Failed; 2]);
}
