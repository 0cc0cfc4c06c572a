//! Tests of the contract, through its public interface.

mod attributes;
mod crossing;
mod growth;
mod host;
#[cfg(target_pointer_width = "64")]
mod layout;
mod plugin;
mod sdk;
mod tensors;
