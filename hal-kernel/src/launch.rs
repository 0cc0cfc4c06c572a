//! Turns a kernel function, its arguments and a grid into a [`Launch`].

use std::any::{TypeId, type_name};
use std::sync::Arc;

use umat_hal_api::{DeviceInfo, Error, Result};

use crate::argument::Binder;
use crate::ir::{Builder, Builtin};
use crate::language::thread::builtin;
use crate::language::trace;
use crate::{Argument, KernelKey, Launch, Recipe, U32, kernel};

/// How many threads run a kernel. It may exceed the device's `max_grid`: the launch folds it, unseen by the kernel.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    groups: [u64; 3],
    workgroup: [u32; 3],
}

impl Grid {
    /// This many workgroups along x, y and z, each of `workgroup` threads.
    pub fn groups(groups: [u64; 3], workgroup: [u32; 3]) -> Self {
        Self { groups, workgroup }
    }

    /// The fewest workgroups that hold this many threads along x, y and z.
    pub fn covering(threads: [u64; 3], workgroup: [u32; 3]) -> Self {
        Self::groups([0, 1, 2].map(|axis| threads[axis].div_ceil(workgroup[axis].max(1).into())), workgroup)
    }

    /// The grid to give the device, and the wanted one if that differs.
    fn fit(&self, device: &DeviceInfo) -> Result<([u32; 3], Option<[U32; 3]>)> {
        let limits = device.max_grid.map(|limit| u64::from(limit.max(1)));
        if self.groups.iter().zip(limits).all(|(&groups, limit)| (1..=limit).contains(&groups)) {
            return Ok((self.groups.map(|groups| groups as u32), None));
        }
        let total = self.groups.iter().fold(1u64, |total, &groups| total.saturating_mul(groups));
        let mut rest = total.max(1);
        let folded = limits.map(|limit| {
            let layers = rest.div_ceil(limit);
            std::mem::replace(&mut rest, layers).div_ceil(layers) as u32
        });
        if rest > 1 || total > 1 << 31 {
            return Err(Error::unsupported(format!(
                "{:?} workgroups are more than the device can launch",
                self.groups
            )));
        }
        let wanted = if total == 0 { [1, 1, 0] } else { self.groups };
        Ok((folded, Some(wanted.map(|groups| U32::new(groups as u32)))))
    }
}

impl Launch {
    /// Plans a run of `kernel`, without tracing it. The kernel is a function, or a closure that captures nothing.
    pub fn new<A: Argument, K>(kernel: K, arguments: A, grid: Grid, device: &DeviceInfo) -> Result<Self>
    where
        K: Fn(&A) + Send + Sync + 'static,
    {
        const { assert!(size_of::<K>() == 0, "a kernel takes everything through its arguments, and captures nothing") };
        let name =
            type_name::<K>().split('<').next().and_then(|path| path.rsplit("::").find(|part| !part.starts_with('{')));
        let name = name.filter(|name| !name.is_empty()).unwrap_or("kernel");
        let (groups, wanted) = grid.fit(device)?;
        let workgroup = grid.workgroup;

        let mut binder = Binder { types: vec![TypeId::of::<K>()], ..Binder::default() };
        let mut bound = (arguments, wanted);
        binder.structure(&workgroup);
        bound.bind(&mut binder);
        let Binder { types, structure, buffers, scalars } = binder;

        let (buffer_count, scalar_bytes) = (buffers.len(), scalars.len() as u32);
        let trace = Arc::new(move || {
            let mut builder = Builder::new(name, workgroup);
            for _ in 0..buffer_count {
                builder.buffer();
            }
            builder.reserve_scalars(scalar_bytes);
            trace::record(builder, workgroup, || match bound.1 {
                Some(wanted) => unfold(wanted, || kernel(&bound.0)),
                None => kernel(&bound.0),
            })
        });
        Ok(Self { recipe: Recipe { key: KernelKey { name, types, structure }, trace }, grid: groups, buffers, scalars })
    }
}

/// Runs `body` in the workgroups of the `wanted` grid, and nothing in those that folding added.
#[kernel]
fn unfold(wanted: [U32; 3], body: impl FnOnce()) {
    let ([x, y, z], [width, height, _]) = (builtin(Builtin::WorkgroupId), builtin(Builtin::GridSize));
    let index = (z * height + y) * width + x;
    let row = index / wanted[0];
    let layer = row / wanted[1];
    let group = [index - row * wanted[0], row - layer * wanted[1], layer];
    trace::with(|tracer| tracer.unfolded_group = Some(group));
    if layer < wanted[2] {
        body();
    }
}
