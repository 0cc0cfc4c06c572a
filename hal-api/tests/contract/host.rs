//! The least that a host must do to call the toy plugin.

use std::cell::RefCell;
use std::ffi::c_char;
use std::ptr;

use umat_hal_api::abi::{SizedStruct, UMAT_HAL_OK, text_at, umat_hal_host, umat_hal_plugin, umat_hal_status};
use umat_hal_api::{Error, ErrorKind, Result};

use crate::plugin::umat_hal_plugin_entry;

thread_local! {
    static ERROR: RefCell<String> = RefCell::default();
    pub static LOG: RefCell<Vec<(u32, String)>> = RefCell::default();
}

unsafe extern "C" fn set_error(text: *const c_char) {
    // SAFETY: the plugin passes a C string.
    ERROR.set(unsafe { text_at(text) }.into_owned());
}

unsafe extern "C" fn log(level: u32, text: *const c_char) {
    // SAFETY: the plugin passes a C string.
    LOG.with_borrow_mut(|log| log.push((level, unsafe { text_at(text) }.into_owned())));
}

/// A status, with the text that came with it.
pub fn outcome(status: umat_hal_status) -> Result<()> {
    if status == UMAT_HAL_OK { Ok(()) } else { Err(Error::new(ErrorKind::from_abi(status), ERROR.take())) }
}

/// The plugin's answer to a host that speaks this version.
pub fn negotiate(abi_version: u32) -> Result<umat_hal_plugin> {
    let host = umat_hal_host { abi_version, log: Some(log), set_error: Some(set_error), ..SizedStruct::empty() };
    let mut table = ptr::null();
    // SAFETY: the services live for ever, and success gives a table.
    unsafe {
        outcome(umat_hal_plugin_entry(Box::leak(Box::new(host)), &mut table))?;
        Ok(SizedStruct::read(table))
    }
}

pub fn load() -> umat_hal_plugin {
    negotiate(1).unwrap()
}
