//! Allocation, mapping and copies.

use umat_hal_api::{Access, ErrorKind, Features, MemoryKind};

use crate::{on_each, pattern, refusal};

/// An offset and a pitch.
type Side = (usize, usize);

fn copied(source: &[u8], from: Side, mut destination: Vec<u8>, to: Side, [rows, width]: [usize; 2]) -> Vec<u8> {
    for row in 0..rows {
        destination[to.0 + row * to.1..][..width].copy_from_slice(&source[from.0 + row * from.1..][..width]);
    }
    destination
}

#[test]
fn rows_are_copied_in_every_direction_and_nothing_else_is() {
    const BYTES: usize = 1 << 19;
    let cases = [
        ((3, 1000), (5, 1000), [1, 1000]),
        ((1, 33), (7, 33), [20, 33]),
        ((1001, 47), (3, 31), [19, 29]),
        // Rows that straddle multiples of their pitch, the last of which ends with the buffer.
        ((BYTES - 9 * 101 - 99, 101), (BYTES - 9 * 333 - 99, 333), [10, 99]),
        // More rows than a grid has.
        ((0, 3), (1, 5), [100_000, 2]),
    ];
    on_each(|device, stream| {
        let (data, blank) = (pattern(BYTES), vec![255; BYTES]);
        let (resident, staging) = (stream.upload(&data)?, device.allocate(BYTES, MemoryKind::Staging)?);
        for (from, to, size) in cases {
            let expected = copied(&data, from, blank.clone(), to, size);
            staging.mapped(Access::Write, BYTES, |host| host.copy_from_slice(&data))?;
            for (direction, source) in [("within", &resident), ("up", &staging)] {
                let destination = stream.upload(&blank)?;
                stream.copy(source.rows(from.0, from.1), destination.rows(to.0, to.1), size)?;
                assert!(stream.download(&destination, BYTES)? == expected, "{direction} {from:?} {to:?}");
            }
            staging.mapped(Access::Write, BYTES, |host| host.copy_from_slice(&blank))?;
            stream.copy(resident.rows(from.0, from.1), staging.rows(to.0, to.1), size)?;
            stream.finish()?;
            assert!(staging.mapped(Access::Read, BYTES, |host| host == expected)?, "down {from:?} {to:?}");
        }
        Ok(())
    });
}

#[test]
fn rows_are_copied_within_one_buffer() {
    on_each(|_, stream| {
        let data = pattern(4096);
        for (from, to) in [((0, 100), (50, 100)), ((90, 100), (30, 100)), ((0, 41), (2000, 77))] {
            let buffer = stream.upload(&data)?;
            stream.copy(buffer.rows(from.0, from.1), buffer.rows(to.0, to.1), [20, 39])?;
            assert!(stream.download(&buffer, 4096)? == copied(&data, from, data.clone(), to, [20, 39]), "{from:?}");
        }
        Ok(())
    });
}

#[test]
fn device_memory_maps_only_where_the_device_says() {
    on_each(|device, stream| {
        let (mut data, buffer) = (pattern(4096), stream.upload(&pattern(4096))?);
        if !device.info.features.contains(Features::HOST_MEMORY) {
            assert_eq!(refusal(buffer.mapped(Access::Read, 0, |_| ())), Some(ErrorKind::Unsupported));
            return Ok(());
        }
        assert!(buffer.mapped(Access::Read, 0, |_| buffer.mapped(Access::Read, 4096, |host| host == data))??);
        buffer.mapped(Access::Write, 4096, |host| host[77] = 0)?;
        data[77] = 0;
        assert!(stream.download(&buffer, 4096)? == data);
        Ok(())
    });
}

#[test]
fn too_much_memory_is_refused_and_the_device_carries_on() {
    on_each(|device, stream| {
        assert_eq!(refusal(device.allocate(1 << 42, MemoryKind::Device)), Some(ErrorKind::OutOfMemory));
        assert_eq!(stream.download(&stream.upload(&[1, 2, 3])?, 3)?, [1, 2, 3]);
        Ok(())
    });
}
