use std::slice;

use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use umat::foreign::{CUDA_POINTER, HOST_POINTER, Memory};
use umat::{DType, UMat};
use umat_hal_api::MAX_RANK;

use super::abi::{self, Description, Legacy, Managed, Owned, Versioned};
use crate::error::compute;
use crate::runtime;
use crate::tensor::Tensor;

/// Takes over a capsule's tensor, which is ready for work on this thread's stream.
#[pyfunction]
pub fn from_capsule(capsule: &Bound<'_, PyCapsule>) -> PyResult<Tensor> {
    if capsule.is_valid_checked(Some(Versioned::NAME)) {
        consume::<Versioned>(capsule)
    } else if capsule.is_valid_checked(Some(Legacy::NAME)) {
        consume::<Legacy>(capsule)
    } else {
        Err(PyBufferError::new_err("the capsule holds no DLPack tensor, or has been used before"))
    }
}

fn consume<M: Managed>(capsule: &Bound<'_, PyCapsule>) -> PyResult<Tensor> {
    let py = capsule.py();
    let managed = capsule.pointer_checked(Some(M::NAME))?.cast::<M>();
    // SAFETY: renaming makes the tensor ours, and the name is static.
    if unsafe { ffi::PyCapsule_SetName(capsule.as_ptr(), M::USED.as_ptr()) } != 0 {
        return Err(PyErr::fetch(py));
    }
    let owned = Owned(managed.as_ptr());
    // SAFETY: the capsule's name says what it holds.
    let contents = unsafe { managed.as_ref() }.contents();
    let (description, flags) = contents.ok_or_else(|| PyBufferError::new_err("umat reads DLPack up to version 1"))?;
    let (device, kind) = match description.device_type {
        abi::CPU | abi::CUDA_HOST => ("cpu".into(), HOST_POINTER),
        abi::CUDA | abi::CUDA_MANAGED => (format!("cuda:{}", description.device_id), CUDA_POINTER),
        other => {
            return Err(PyBufferError::new_err(format!("umat cannot share memory with DLPack device type {other}")));
        }
    };
    let device = runtime::device(py, device)?;
    // SAFETY: the description is the producer's, and `owned` keeps it alive.
    let mut memory = unsafe { memory(&description, kind) }?.on_release(move || drop(owned));
    if flags & abi::READ_ONLY != 0 {
        memory = memory.read_only();
    }
    // SAFETY: the producer keeps the elements until its deleter runs, and has ordered its work before our stream's.
    compute(py, || unsafe { UMat::from_foreign(&device, memory) }).map(Tensor::from)
}

/// # Safety
/// The description's shape and strides are valid as DLPack demands.
unsafe fn memory(description: &Description, kind: &'static str) -> PyResult<Memory> {
    let Description { data, ndim, dtype, shape, strides, byte_offset, .. } = *description;
    let Some(known) = DType::from_abi(dtype).or((dtype == abi::BOOL).then_some(DType::U8)) else {
        let kind = ["int", "uint", "float", "handle", "bfloat", "complex"].get(usize::from(dtype.code));
        let (kind, bits) = (kind.unwrap_or(&"a type of "), dtype.bits);
        return Err(PyBufferError::new_err(format!("umat has no {kind}{bits}; convert the tensor first")));
    };
    let Some(rank) = usize::try_from(ndim).ok().filter(|&rank| rank <= MAX_RANK) else {
        return Err(PyBufferError::new_err(format!("a UMat has at most {MAX_RANK} dimensions, got {ndim}")));
    };
    // SAFETY: the caller's promise. With no dimensions either pointer may be null.
    let list =
        |first: *const i64| (rank > 0 && !first.is_null()).then(|| unsafe { slice::from_raw_parts(first, rank) });
    let shape: &[usize] = bytemuck::cast_slice(list(shape).unwrap_or_default());
    let memory = Memory::new(kind, data.expose_provenance() as u64, known, shape).offset(byte_offset);
    let in_bytes = |&stride: &i64| (stride as isize).saturating_mul(known.size() as isize);
    Ok(match list(strides) {
        Some(strides) => memory.strides(strides.iter().map(in_bytes).collect::<Vec<_>>()),
        None => memory,
    })
}
