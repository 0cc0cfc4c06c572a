//! A `UMat`'s elements in the host's hands.

use umat::foreign::HOST_POINTER;
use umat::{Access, ErrorKind, UMat};
use umat_runtime_tests::{Entry, Fault, Late, Model, cpu, on_every_device};

use crate::calls::*;

#[test]
fn a_mapping_outlives_its_owner() {
    on_every_device(|device| {
        let mat = incremented(&flat(device, 4)).get_mat::<u8>().unwrap();
        let _reuse = [flat(device, 0), flat(device, 0), flat(cpu(), 0)];
        device.allocator().trim().unwrap();
        assert_eq!(mat.to_vec(), [5; 64]);
    });
}

#[test]
fn writes_reach_the_view_and_nothing_else() {
    on_every_device(|device| {
        let image = flat(device, 1);
        let mut rows = image.slice(0, ..2).unwrap().get_mat_mut::<u8>().unwrap();
        rows[[1, 7]] += 1;
        rows.row_mut(0)[0] = 3;
        drop(rows);
        let mut column = image.slice(0, 6..).unwrap().select(1, 2).unwrap().get_mat_for_overwrite::<u8>().unwrap();
        column.rows_mut().for_each(|row| row[1] = 9);
        column.finish().unwrap();

        let mut expected = [1; 64];
        (expected[0], expected[15], expected[50], expected[58]) = (3, 2, 0, 9);
        assert_eq!(bytes(&image), expected);
    });
}

#[test]
fn shared_memory_is_mapped_with_no_copy() {
    let late = Late::new(Model::Shared);
    let elements = vec![1u8; 64];
    let address = elements.as_ptr();
    assert_eq!(UMat::from_vec(elements, [8, 8]).unwrap().get_mat::<u8>().unwrap().row(0).as_ptr(), address);

    let image = incremented(&flat(late.device(), 1));
    let mat = image.get_mat::<u8>().unwrap();
    assert_eq!(mat.row(0).as_ptr().addr() as u64, image.lend("late.pointer", Access::Read).unwrap().handle());
    assert_eq!(late.calls(Entry::Copy), 0);
}

#[test]
fn a_use_that_conflicts_with_a_mapping_is_an_error() {
    on_every_device(|device| {
        let (image, other) = (flat(device, 1), flat(device, 2));
        let (top, bottom) = (image.slice(0, ..4).unwrap(), image.slice(0, 4..).unwrap());
        let refused = |outcome| assert_error(outcome, ErrorKind::InvalidArgument, &["mapped"]);
        let check_writes = || {
            refused(call_into(INCREMENT, &[&other], &image));
            refused(bottom.fill(&[0u8]));
            refused(bottom.upload_into(&[0u8; 32], None));
            refused(other.copy_to(&image));
            refused(bottom.get_mat_mut::<u8>().map(drop));
            refused(bottom.lend(HOST_POINTER, Access::Write).map(drop));
        };

        let readers = [top.get_mat::<u8>().unwrap(), image.get_mat::<u8>().unwrap()];
        check_writes();
        assert_eq!(bytes(&incremented(&image)), [2; 64]);
        drop(readers);

        let writer = top.get_mat_mut::<u8>().unwrap();
        check_writes();
        refused(call(INCREMENT, &[&bottom]).map(drop));
        refused(bottom.get_mat::<u8>().map(drop));
        refused(bottom.download().map(drop));
        refused(bottom.to_vec::<u8>().map(drop));
        drop(writer);
        assert_eq!(bytes(&image), [1; 64]);
    });
}

#[test]
fn a_failed_write_back_is_never_read_as_good() {
    let late = Late::new(Model::Discrete);
    let image = flat(late.device(), 1);
    let mat = image.get_mat_mut::<u8>().unwrap();
    late.fail(Entry::Copy, 0, Fault::Error(ErrorKind::Failed));
    assert_error(mat.finish(), ErrorKind::Failed, &["injected"]);
    assert_error(image.to_vec::<u8>(), ErrorKind::Failed, &["contents were lost"]);
    drop(image);
    assert_eq!(bytes(&flat(late.device(), 2)), [2; 64]);
}
