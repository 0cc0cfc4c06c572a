//! Moving elements within a device, between devices, and to and from the host.
//!
//! Callers have claimed the tensors, or are their only users. The two sides have one type and shape, and do not overlap.

mod engine;
mod fill;
mod host;
mod staged;
mod walk;

pub(crate) use fill::{clear, fill, fill_in_parts};
pub(crate) use host::HostView;
use umat_hal_api::{Access, Error, ErrorKind, Features, KernelFormat, Layout, Result};
use umat_hal_kernel::strided;
use walk::{Walk, arrange};

use crate::dispatch::Key;
use crate::{Device, Tensor};

/// From this size on, a kernel copies within a Vulkan device's own memory faster than its engine.
const LARGE_COPY: u64 = 1 << 20;

pub(crate) fn upload(source: &HostView, destination: &Tensor) -> Result<()> {
    if destination.desc().is_empty() {
        Ok(())
    } else if destination.device().has(Features::HOST_MEMORY) {
        on_host(destination, Access::Write, |destination| host::copy(source, destination))
    } else if let Some(dense) = dense_stand_in(destination)? {
        staged::upload(source, &dense)?;
        or_else(copy_by_kernel(&dense, destination), || staged::upload(source, destination))
    } else {
        staged::upload(source, destination)
    }
}

pub(crate) fn download(source: &Tensor, destination: &HostView) -> Result<()> {
    if source.desc().is_empty() {
        Ok(())
    } else if source.device().has(Features::HOST_MEMORY) {
        on_host(source, Access::Read, |source| host::copy(source, destination))
    } else if let Some(dense) = dense_stand_in(source)? {
        let gathered = copy_by_kernel(source, &dense).and_then(|()| staged::download(&dense, destination));
        or_else(gathered, || staged::download(source, destination))
    } else {
        staged::download(source, destination)
    }
}

pub(crate) fn copy(source: &Tensor, destination: &Tensor) -> Result<()> {
    if source.desc().is_empty() {
        return Ok(());
    }
    let (from, to) = (source.device(), destination.device());
    let by_host = || {
        if from.has(Features::HOST_MEMORY) && from != to || from == Device::cpu() {
            on_host(source, Access::Read, |source| upload(source, destination))
        } else if to.has(Features::HOST_MEMORY) && from != to {
            on_host(destination, Access::Write, |destination| download(source, destination))
        } else {
            let between = Tensor::allocate(Device::cpu(), source.desc())?;
            copy(source, &between).and_then(|()| copy(&between, destination))
        }
    };
    if from == Device::cpu() && from == to {
        return by_host();
    }
    let prefers_kernel = to.info().kernel_format == KernelFormat::SpirV
        && !to.has(Features::HOST_MEMORY)
        && source.desc().dense_bytes() >= LARGE_COPY;
    let [first, second] =
        if prefers_kernel { [copy_by_kernel, copy_by_engine] } else { [copy_by_engine, copy_by_kernel] };
    or_else(or_else(first(source, destination), || second(source, destination)), by_host)
}

/// Tries another way if the first is unsupported.
fn or_else(first: Result<()>, second: impl FnOnce() -> Result<()>) -> Result<()> {
    match first {
        Err(error) if error.kind() == ErrorKind::Unsupported => second(),
        outcome => outcome,
    }
}

fn no_way() -> Result<()> {
    Err(Error::unsupported(""))
}

/// Waits, and runs `work` on a tensor whose memory is the host's.
fn on_host(tensor: &Tensor, access: Access, work: impl FnOnce(&HostView) -> Result<()>) -> Result<()> {
    // SAFETY: the tensor is claimed and idle, mapped memory is initialised, and destinations are checked.
    tensor.block().with_address(access, |base| work(&unsafe { HostView::new(base, *tensor.desc()) }))
}

/// A temporary through which a kernel can gather or scatter a view that the copy engine would crawl over.
fn dense_stand_in(tensor: &Tensor) -> Result<Option<Tensor>> {
    let is_needed = tensor.device().info().kernel_format != KernelFormat::None && !staged::suits(tensor)?;
    is_needed.then(|| Tensor::allocate(tensor.device(), tensor.with_layout(Layout::Plain)?.desc())).transpose()
}

fn copy_by_engine(source: &Tensor, destination: &Tensor) -> Result<()> {
    let (from, to) = (source.device(), destination.device());
    let are_peers = std::ptr::eq(from.plugin(), to.plugin()) && to.has(Features::PEER_COPY);
    let [ordered_destination, ordered_source] = arrange(destination.desc(), source.desc())?;
    let walk = Walk::new(&ordered_source, &ordered_destination);
    let (device, walk, blocks) = match (source.block().pinned(), destination.block().pinned()) {
        _ if from == to || are_peers => (to, walk, [source.block(), destination.block()]),
        (Some((staging, skew)), _) if staging.device == to => {
            (to, walk.rebased(0, skew), [staging, destination.block()])
        }
        (_, Some((staging, skew))) if staging.device == from => {
            (from, walk.rebased(1, skew), [source.block(), staging])
        }
        _ => return no_way(),
    };
    if !walk.suits_copy_engine() {
        return no_way();
    }
    // SAFETY: the walk covers the two claimed tensors, in their own blocks or in the staging blocks under them.
    unsafe { engine::submit(device.timeline()?, &walk, 0..walk.bytes(), blocks) }.map(drop)
}

fn copy_by_kernel(source: &Tensor, destination: &Tensor) -> Result<()> {
    let device = source.device();
    if device != destination.device() {
        return no_way();
    }
    let plan = || strided::copy(&source.window(), &destination.window(), device.info());
    let program = device.program(Key::copy(source, destination), plan)?;
    // SAFETY: the program was planned for these windows, and the tensors are claimed.
    unsafe { program.run(&[Some(source)], std::slice::from_ref(destination)) }
}
