//! Uploads, downloads, copies and fills, for any view and between any devices.

use fastrand::Rng;
use umat::{DType, Device, ErrorKind, Layout, UMat};
use umat_runtime_tests::{Entry, Late, Model, cpu, on_every_device, real_devices};

use crate::calls::*;
use crate::child;
use crate::views::random_view;

/// Writes through a random view in each way, and checks that exactly its elements changed.
fn check_views(device: Device, cases: u64) {
    let mut rng = Rng::with_seed(7);
    for case in 0..cases {
        let shape = [&[9, 70, 3][..], &[2, 5, 6, 4], &[40, 33]][case as usize % 3];
        let mut expected: Vec<u16> = (0..shape.iter().product::<usize>() as u16).collect();
        let base = device.allocator().upload(&expected, shape).unwrap();
        let (view, model) = random_view(&mut rng, &base);
        assert_eq!(
            view.to_vec::<u16>().unwrap(),
            model.iter().map(|&index| expected[index]).collect::<Vec<_>>(),
            "{view:?}"
        );

        let mut values: Vec<u16> = (0..view.len()).map(|_| rng.u16(..)).collect();
        match case % 4 {
            0 => view.upload_into(&values, None),
            1 => device.allocator().upload(&values, view.shape()).unwrap().copy_to(&view),
            2 => UMat::from_slice(&values, view.shape()).unwrap().copy_to(&view),
            _ => {
                values.fill(0xabcd);
                view.fill(&[0xabcd_u16])
            }
        }
        .unwrap();
        model.iter().zip(values).for_each(|(&index, value)| expected[index] = value);
        assert_eq!(base.to_vec::<u16>().unwrap(), expected, "case {case}: {view:?} with strides {:?}", view.strides());
    }
}

#[test]
fn any_view_can_be_read_and_written() {
    on_every_device(|device| check_views(device, if ["late", "cpu"].contains(&device.backend()) { 300 } else { 24 }));
}

fn check_large(device: Device) {
    // More than one slab of staging memory, in rows that end in the middle of its pieces.
    let shape = [3500, 3331, 3];
    let data = noise(1, shape.iter().product());
    let whole = device.allocator().upload(&data, shape).unwrap();
    assert!(bytes(&whole) == data);
    let rows = data.chunks(3331 * 3).skip(1).take(3498).flat_map(|row| &row[3..3 * 3330]);
    assert!(whole.roi(1, 1, 3329, 3498).unwrap().get_mat::<u8>().unwrap().rows().flatten().eq(rows));
}

#[test]
fn a_large_frame_goes_up_and_comes_back() {
    check_large(Late::new(Model::FixedFunction).device());
}

#[test]
fn real_devices_work_through_staging_memory_too() {
    match child::role() {
        None => drop(child::output(child::command("staged").env("UMAT_FORCE_STAGING", "1"))),
        Some(_) => real_devices().into_iter().for_each(|device| {
            check_views(device, 24);
            check_large(device);
            check_pinned(device);
        }),
    }
}

#[test]
fn any_device_copies_to_any_other() {
    let lates = [Model::Discrete, Model::Discrete, Model::FixedFunction, Model::Shared].map(Late::new);
    let devices: Vec<_> = lates.iter().map(Late::device).chain([cpu()]).chain(real_devices()).collect();
    let expected = bytes(&incremented(&noise_on(cpu(), 1, &[20, 64, 3])).roi(1, 2, 40, 9).unwrap());
    for (from, to) in devices.iter().flat_map(|from| devices.iter().map(move |to| (*from, *to))) {
        let source = incremented(&noise_on(from, 1, &[20, 64, 3]));
        let copy = source.roi(1, 2, 40, 9).unwrap().upload(&to).unwrap();
        source.upload_into(&[0u8; 20 * 64 * 3], None).unwrap();
        source.wait().unwrap();
        assert_eq!((copy.device(), bytes(&copy)), (to, expected.clone()), "from {from}");
    }
}

#[test]
fn peers_copy_directly() {
    let [from, to] = [Model::Discrete; 2].map(Late::new);
    let source = flat(from.device(), 5);
    let copies = from.calls(Entry::Copy);
    let copy = source.upload(&to.device()).unwrap();
    assert_eq!((from.calls(Entry::Copy) - copies, to.calls(Entry::Copy), to.live(Entry::Allocate)), (0, 1, 1));
    assert_eq!(bytes(&copy), [5; 64]);
}

#[test]
fn an_upload_shares_nothing_with_its_source() {
    on_every_device(|device| {
        for len in [1, 100, 5000, 3 << 20] {
            let (mut data, host) = (vec![7u8; len], UMat::from_vec(vec![7u8; len], [len]).unwrap());
            let uploads = [device.allocator().upload(&data, [len]).unwrap(), host.upload(&device).unwrap()];
            data.fill(0);
            host.fill(&[0u8]).unwrap();
            assert!(uploads.iter().all(|upload| bytes(upload) == vec![7; len]));
        }
    });
}

#[test]
fn a_copy_onto_itself_is_as_if_separate() {
    on_every_device(|device| {
        let image = noise_on(device, 1, &[113, 113, 3]);
        let mirror = bytes(&noise_on(cpu(), 1, &[113, 113, 3]).step_by(1, -1).unwrap());
        image.step_by(1, -1).unwrap().copy_to(&image).unwrap();
        assert_eq!(bytes(&image), mirror);
    });
}

#[test]
fn pitched_slices_keep_their_gaps() {
    on_every_device(|device| {
        let image = device.allocator().zeros(DType::I16, [2, 2, 2]).unwrap();
        image.upload_into(&[1i16, 2, 3, 4, -1, 5, 6, 7, 8], Some(5)).unwrap();
        let mut out = [-1i16; 12];
        image.download_into(&mut out, Some(6)).unwrap();
        assert_eq!(out, [1, 2, 3, 4, -1, -1, 5, 6, 7, 8, -1, -1]);

        let invalid = |outcome, part| assert_error(outcome, ErrorKind::InvalidArgument, &[part]);
        invalid(image.upload_into(&out, Some(3)), "at least a row's 4 elements");
        invalid(image.upload_into(&out, Some(9)), "needs 26 bytes, got 24");
        invalid(image.upload_into(&out, Some(usize::MAX)), "too large");
        invalid(image.download_into(&mut out, None), "8 elements, got 12");
        invalid(image.upload_into(&[0u8; 8], None), "holds i16, not u8");
        invalid(image.copy_to(&flat(device, 0)), "2x2x2 i16 but the destination is 8x8 u8");
    });
}

#[test]
fn a_fill_takes_one_value_or_one_for_each_channel() {
    on_every_device(|device| {
        let allocator = device.allocator();
        assert_eq!(allocator.filled(&[1u8, 2, 3], [5, 7, 3]).unwrap().to_vec::<u8>().unwrap(), [1, 2, 3].repeat(35));
        assert_eq!(allocator.filled(&[-0.1f64], [3, 3]).unwrap().to_vec::<f64>().unwrap(), [-0.1; 9]);
        assert_eq!(
            allocator.filled(&[1u8, 2, 3, 4, 5], [1, 2, 5]).unwrap().to_vec::<u8>().unwrap(),
            [1, 2, 3, 4, 5].repeat(2)
        );
        let planes = allocator.zeros(DType::U8, [2, 1, 3]).unwrap().with_layout(Layout::CHW).unwrap();
        planes.fill(&[8u8, 9]).unwrap();
        assert_eq!(bytes(&planes), [8, 8, 8, 9, 9, 9]);
        assert_error(planes.fill(&[1u8, 2, 3]), ErrorKind::InvalidArgument, &["each of its 2 channels, got 3"]);
        assert_error(planes.fill::<u8>(&[]), ErrorKind::InvalidArgument, &["got 0"]);
    });
}

#[test]
fn zeros_are_zeros_in_reused_memory() {
    on_every_device(|device| {
        drop(flat(device, 9));
        assert_eq!(bytes(&device.allocator().zeros(DType::U8, [8, 8]).unwrap()), [0; 64]);
    });
}

#[test]
fn empty_and_single_elements_work() {
    on_every_device(|device| {
        let empty = flat(device, 1).slice(0, 8..).unwrap();
        assert_eq!(incremented(&empty.copy().unwrap()).download().unwrap().shape(), [0, 8]);
        assert_eq!(empty.get_mat::<u8>().unwrap().as_slice(), Some(&[][..]));
        assert_eq!(device.allocator().upload(&[2.5f32], []).unwrap().get_mat::<f32>().unwrap()[[]], 2.5);
    });
}

fn check_pinned(device: Device) {
    let pinned = device.allocator().pinned(DType::U8, [100, 100]).unwrap();
    assert_eq!((pinned.device(), bytes(&pinned)), (cpu(), vec![0; 10_000]));
    pinned.get_mat_mut::<u8>().unwrap().as_mut_slice().unwrap().fill(4);
    let on_device = pinned.roi(1, 1, 90, 90).unwrap().upload(&device).unwrap();
    pinned.fill(&[0u8]).unwrap();
    incremented(&on_device).copy_to(&pinned.roi(10, 10, 90, 90).unwrap()).unwrap();
    assert_eq!(bytes(&incremented(&pinned)).iter().map(|&byte| usize::from(byte)).sum::<usize>(), 10_000 + 5 * 8100);
}

#[test]
fn pinned_memory_is_ordered_like_any_other() {
    on_every_device(check_pinned);
}

#[test]
fn copies_with_pinned_memory_do_not_wait_or_stage() {
    let late = Late::new(Model::Discrete);
    let pinned = late.device().allocator().pinned(DType::U8, [100, 100]).unwrap();
    pinned.upload(&late.device()).unwrap().copy_to(&pinned).unwrap();
    assert_eq!((late.calls(Entry::Wait), late.calls(Entry::Allocate), pinned.is_ready().unwrap()), (0, 2, false));
}
