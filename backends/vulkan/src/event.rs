//! Events: the number of a submitted batch, and for a timed one a timestamp.

use std::sync::Mutex;

use ash::vk;
use umat_hal_api::{Error, Result};

use crate::device::Device;
use crate::error::During;
use crate::hazard::Use;
use crate::stream::Stream;

const QUERIES_PER_POOL: u32 = 64;

pub(crate) struct Event {
    device: &'static Device,
    pub batch: u64,
    timestamp: Option<Query>,
}

#[derive(Clone, Copy)]
struct Query {
    pool: vk::QueryPool,
    index: u32,
}

/// The timestamp queries that no event holds. One may still be pending: commands on a query run in the queue's order.
#[derive(Default)]
pub(crate) struct Clock(Mutex<Vec<Query>>);

impl Clock {
    fn take(&self, device: &Device) -> Result<Query> {
        if device.adapter.timestamp_bits == 0 {
            return Err(Error::unsupported("the device has no timestamps"));
        }
        let mut spare = self.0.lock().unwrap();
        if let Some(query) = spare.pop() {
            return Ok(query);
        }
        let request =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(QUERIES_PER_POOL);
        // SAFETY: the request is complete.
        let pool = unsafe { device.raw.create_query_pool(&request, None) }.during("vkCreateQueryPool")?;
        spare.extend((1..QUERIES_PER_POOL).map(|index| Query { pool, index }));
        Ok(Query { pool, index: 0 })
    }
}

impl Event {
    pub fn record(device: &'static Device, stream: &mut Stream, timed: bool) -> Result<Self> {
        let mut event = Self { device, batch: 0, timestamp: timed.then(|| device.clock.take(device)).transpose()? };
        if let Some(Query { pool, index }) = event.timestamp {
            stream.append(Use::ALL, |batch| {
                // SAFETY: the batch is recording, and the query is this event's alone.
                unsafe {
                    device.raw.cmd_reset_query_pool(batch.commands, pool, index, 1);
                    device.raw.cmd_write_timestamp(batch.commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, index);
                }
                Ok(())
            })?;
        }
        event.batch = stream.submit()?;
        Ok(event)
    }

    pub fn nanoseconds_since(&self, start: &Self) -> Result<i64> {
        let adapter = self.device.adapter;
        let ticks = ticks_between(start.ticks()?, self.ticks()?, adapter.timestamp_bits);
        Ok((ticks as f64 * f64::from(adapter.properties.limits.timestamp_period)).round() as i64)
    }

    fn ticks(&self) -> Result<u64> {
        let Query { pool, index } = self.timestamp.ok_or_else(|| Error::invalid("the event is not timed"))?;
        // Until its batch has run, the query holds an earlier event's time.
        self.device.queue.wait(self.batch)?;
        let mut ticks = [0u64];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the query has been written, and the result has the size that the flags name.
        unsafe { self.device.raw.get_query_pool_results(pool, index, &mut ticks, flags) }
            .during("vkGetQueryPoolResults")?;
        Ok(ticks[0])
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if let Some(query) = self.timestamp {
            self.device.clock.0.lock().unwrap().push(query);
        }
    }
}

/// The shorter way from one reading to another of a counter that wraps after `bits`.
fn ticks_between(start: u64, end: u64, bits: u32) -> i64 {
    let unused = u64::BITS - bits;
    (end.wrapping_sub(start) << unused).cast_signed() >> unused
}

#[cfg(test)]
mod tests {
    use super::ticks_between;

    #[test]
    fn a_counter_may_wrap_between_two_events() {
        for bits in [36, 64] {
            let last = u64::MAX >> (64 - bits);
            assert_eq!(ticks_between(last - 1, 3, bits), 5);
            assert_eq!(ticks_between(3, last - 1, bits), -5);
        }
    }
}
