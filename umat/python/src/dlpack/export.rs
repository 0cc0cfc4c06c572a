use std::ptr;

use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use umat::foreign::{CUDA_POINTER, CUDA_STREAM, HOST_POINTER};
use umat::{Device, Stream, UMat};

use super::abi::{self, Description, Legacy, Managed, Owned, Versioned};
use crate::error::compute;
use crate::tensor::Tensor;

/// The consumer orders its work by itself.
const NO_ORDERING: i64 = -1;
/// CUDA's per-thread default stream, which cannot be adopted.
const PER_THREAD: i64 = 2;

/// What a description points into.
struct Context {
    _mat: UMat,
    shape: Vec<i64>,
    strides: Vec<i64>,
}

/// A capsule of a tensor on the CPU or on CUDA. Later work on the CUDA stream `stream` follows umat's so far.
#[pyfunction]
pub fn to_capsule<'py>(
    py: Python<'py>,
    tensor: &Tensor,
    stream: i64,
    is_versioned: bool,
    is_copy: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let mat = tensor.mat();
    let is_writable = mat.core().is_writable();
    if !is_writable && !is_versioned {
        return Err(PyBufferError::new_err("the UMat is read-only, which DLPack before 1.0 cannot say"));
    }
    let is_cpu = mat.device() == Device::cpu();
    let address = compute(py, || if is_cpu { address_on_host(mat) } else { address_on_cuda(mat, stream) })?;
    let context = Box::new(Context {
        _mat: mat.clone(),
        shape: mat.shape().iter().map(|&size| size as i64).collect(),
        strides: mat.strides().iter().map(|&stride| stride as i64 / mat.dtype().size() as i64).collect(),
    });
    let description = Description {
        data: ptr::with_exposed_provenance_mut(address as usize),
        device_type: if is_cpu { abi::CPU } else { abi::CUDA },
        device_id: mat.device().index() as i32,
        ndim: context.shape.len() as i32,
        dtype: mat.dtype().to_abi(),
        shape: context.shape.as_ptr(),
        strides: context.strides.as_ptr(),
        byte_offset: 0,
    };
    let flags = if is_writable { 0 } else { abi::READ_ONLY } | if is_copy { abi::IS_COPIED } else { 0 };
    let capsule = if is_versioned { capsule::<Versioned> } else { capsule::<Legacy> };
    capsule(py, description, flags, context)
}

fn address_on_host(mat: &UMat) -> umat::Result<u64> {
    Ok(mat.core().export(HOST_POINTER, None)?.handle)
}

fn address_on_cuda(mat: &UMat, stream: i64) -> umat::Result<u64> {
    let stream = match stream {
        NO_ORDERING => Some(Stream::current(&mat.device())?),
        PER_THREAD => None,
        // SAFETY: the protocol has the consumer pass a live stream of this device, and it is let go before we return.
        handle => Some(unsafe { Stream::adopt(&mat.device(), CUDA_STREAM, handle as u64) }?),
    };
    Ok(mat.core().export(CUDA_POINTER, stream.as_ref().map(Stream::core))?.handle)
}

fn capsule<M: Managed>(
    py: Python<'_>,
    description: Description,
    flags: u64,
    context: Box<Context>,
) -> PyResult<Bound<'_, PyAny>> {
    let managed = Box::new(M::new(description, flags, Box::into_raw(context).cast(), delete::<M>));
    let owned = Owned(Box::into_raw(managed));
    // SAFETY: the name is static, and the destructor is the one for this kind of pointer.
    let capsule = unsafe {
        Bound::from_owned_ptr_or_err(py, ffi::PyCapsule_New(owned.0.cast(), M::NAME.as_ptr(), Some(destroy::<M>)))?
    };
    std::mem::forget(owned);
    Ok(capsule)
}

/// Touches no Python object, so any thread may call it, even after the interpreter has ended.
unsafe extern "C" fn delete<M: Managed>(managed: *mut M) {
    // SAFETY: `capsule` boxed both, and a deleter is called once.
    drop(unsafe { Box::from_raw(Box::from_raw(managed).context().cast::<Context>()) });
}

unsafe extern "C" fn destroy<M: Managed>(capsule: *mut ffi::PyObject) {
    // SAFETY: a capsule that still has its first name was not consumed, and owns what `capsule` put in it.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, M::NAME.as_ptr()) == 1 {
            drop(Owned::<M>(ffi::PyCapsule_GetPointer(capsule, M::NAME.as_ptr()).cast()));
        }
    }
}
