//! Khronos's loader splits `OCL_ICD_FILENAMES` in place, by writing zeros over its separators. Child processes would
//! then find only the first driver.

use std::ffi::{CStr, c_char};

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *mut c_char;
}

/// Runs what starts the loader, and mends the variable if that was cut.
pub(crate) fn keeping_driver_list<T>(start: impl FnOnce() -> T) -> T {
    // SAFETY: the value is null or a C string. Whoever changes the environment has promised that no thread reads it.
    unsafe { keeping(getenv(c"OCL_ICD_FILENAMES".as_ptr()), start) }
}

/// # Safety
/// `text` is null, or a C string that outlives the call.
unsafe fn keeping<T>(text: *mut c_char, start: impl FnOnce() -> T) -> T {
    // SAFETY: the caller's promise.
    let before = if text.is_null() { Vec::new() } else { unsafe { CStr::from_ptr(text) }.to_bytes().to_vec() };
    let started = start();
    for (index, byte) in before.into_iter().enumerate() {
        // SAFETY: the byte is in the string, and can be written if the loader has written it.
        unsafe {
            if *text.add(index) == 0 {
                *text.add(index) = byte as c_char;
            }
        }
    }
    started
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_list_that_was_split_is_joined_again() {
        let mut list = *b"first.so:second.so\0";
        let text = list.as_mut_ptr();
        // SAFETY: the array is a C string, and has that byte.
        unsafe { super::keeping(text.cast(), || *text.add(8) = 0) };
        assert_eq!(&list, b"first.so:second.so\0");
    }
}
