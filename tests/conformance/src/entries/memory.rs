//! Allocation, mapping and copies.

use umat_hal_api::{Access, Features, MemoryKind, Result};

use super::bench::{Bench, Side, compare, on_threads, pattern};
use super::{Check, require};

pub(super) const CHECKS: &[Check] = &[
    Check::new("sizes", "buffers of many sizes keep their own contents", sizes),
    Check::new("staging", "staging memory is aligned, and can stay mapped while the device copies it", staging),
    Check::new("mapping", "device memory maps in place and aligned, and mappings for reading nest", mapping)
        .only_if(|bench| bench.has(Features::HOST_MEMORY)),
    Check::new("reuse", "memory that is freed can be allocated again", reuse),
    Check::new("rows_up", "a copy to the device writes its rows and nothing else", |bench| {
        rows(bench, [MemoryKind::Staging, MemoryKind::Device])
    }),
    Check::new("rows_down", "a copy from the device writes its rows and nothing else", |bench| {
        rows(bench, [MemoryKind::Device, MemoryKind::Staging])
    }),
    Check::new("rows_across", "a copy on the device writes its rows and nothing else", |bench| {
        rows(bench, [MemoryKind::Device; 2])
    }),
    Check::new("rows_within", "rows are copied within one buffer, even between each other", rows_within),
    Check::new("threads", "several threads allocate, copy and free at once", threads),
];

fn sizes(bench: &Bench) -> Result<()> {
    let (mut stream, sizes) = (bench.stream()?, [1, 16, 255, 256, 257, 4096, 4097, 65_537, 1, 256, 1 << 20]);
    let buffers = sizes.iter().enumerate().map(|(seed, &bytes)| stream.upload(&pattern(bytes, seed)));
    for (seed, memory) in buffers.collect::<Result<Vec<_>>>()?.iter().enumerate() {
        compare(format_args!("buffer {seed}"), &stream.download(memory)?, &pattern(memory.bytes, seed))?;
    }
    Ok(())
}

fn staging(bench: &Bench) -> Result<()> {
    let (mut stream, data) = (bench.stream()?, pattern(5000, 1));
    let (staging, resident) = (bench.allocate(10_000, MemoryKind::Staging)?, stream.upload(&[0; 5000])?);
    staging.mapped(Access::ReadWrite, |host| {
        require!(host.as_ptr().addr().is_multiple_of(16), "staging memory is at {:p}", host.as_ptr());
        host[..5000].copy_from_slice(&data);
        stream.copy_rows((&staging, (0, 5000)), (&resident, (0, 5000)), [1, 5000])?;
        stream.copy_rows((&resident, (0, 5000)), (&staging, (5000, 5000)), [1, 5000])?;
        stream.finish()?;
        compare("the bytes that came back", &std::hint::black_box(host)[5000..], &data)
    })?
}

fn mapping(bench: &Bench) -> Result<()> {
    let (mut stream, mut data) = (bench.stream()?, pattern(4096, 1));
    let (memory, alignment) = (stream.upload(&data)?, bench.info.base_alignment.max(16) as usize);
    memory.mapped(Access::Read, |host| {
        let address = host.as_ptr();
        require!(address.addr().is_multiple_of(alignment), "{address:p} is no multiple of base_alignment, {alignment}");
        memory.mapped(Access::Read, |host| compare("the inner mapping", host, &data))??;
        compare("a copy of mapped memory", &stream.download(&memory)?, &data)
    })??;
    memory.mapped(Access::Write, |host| host[77] = 0)?;
    data[77] = 0;
    compare("after one byte was written", &stream.download(&memory)?, &data)
}

fn reuse(bench: &Bench) -> Result<()> {
    // On a small device, this asks for twice its memory in all.
    let share = Some(bench.info.memory_bytes / 16).filter(|share| (1..=64 << 20).contains(share));
    let bytes = share.unwrap_or(1 << 20).min(bench.info.max_allocation_bytes / 2);
    (0..32).try_for_each(|_| bench.allocate(bytes as usize, MemoryKind::Device).map(drop))
}

fn copied(source: &[u8], from: Side, mut destination: Vec<u8>, to: Side, [rows, width]: [usize; 2]) -> Vec<u8> {
    for row in 0..rows {
        destination[to.0 + row * to.1..][..width].copy_from_slice(&source[from.0 + row * from.1..][..width]);
    }
    destination
}

fn rows(bench: &Bench, kinds: [MemoryKind; 2]) -> Result<()> {
    const BYTES: usize = 1 << 19;
    let copies = [
        ((3, 1000), (5, 1000), [1, 1000]),
        ((1, 33), (7, 33), [20, 33]),
        ((1001, 47), (3, 31), [19, 29]),
        // Rows that straddle multiples of their pitch, the last of which ends with the buffer.
        ((BYTES - 9 * 101 - 99, 101), (BYTES - 9 * 333 - 99, 333), [10, 99]),
        // More rows than a grid has.
        ((0, 3), (1, 5), [70_000, 2]),
    ];
    let (mut stream, data, blank) = (bench.stream()?, pattern(BYTES, 1), vec![0; BYTES]);
    let is_staged = kinds.map(|kind| kind == MemoryKind::Staging);
    let source = if is_staged[0] { bench.staged(&data) } else { stream.upload(&data) }?;
    for (from, to, size) in copies {
        let destination = if is_staged[1] { bench.staged(&blank) } else { stream.upload(&blank) }?;
        stream.copy_rows((&source, from), (&destination, to), size)?;
        stream.finish()?;
        let actual = if is_staged[1] { destination.read() } else { stream.download(&destination) }?;
        let what = format_args!("{} rows of {} bytes, from offset and pitch {from:?} to {to:?}", size[0], size[1]);
        compare(what, &actual, &copied(&data, from, blank.clone(), to, size))?;
    }
    Ok(())
}

fn rows_within(bench: &Bench) -> Result<()> {
    let (mut stream, data) = (bench.stream()?, pattern(4096, 1));
    for (from, to) in [((0, 100), (50, 100)), ((90, 100), (30, 100)), ((0, 41), (2000, 77))] {
        let memory = stream.upload(&data)?;
        stream.copy_rows((&memory, from), (&memory, to), [20, 39])?;
        let expected = copied(&data, from, data.clone(), to, [20, 39]);
        compare(format_args!("from offset and pitch {from:?} to {to:?}"), &stream.download(&memory)?, &expected)?;
    }
    Ok(())
}

fn threads(bench: &Bench) -> Result<()> {
    on_threads(|thread| {
        (1..12).try_for_each(|round| {
            let (mut stream, data) = (bench.stream()?, pattern(round * 999, thread));
            let memory = stream.upload(&data)?;
            compare(format_args!("thread {thread}"), &stream.download(&memory)?, &data)
        })
    })
}
