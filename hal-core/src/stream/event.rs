use std::time::{Duration, Instant};

use umat_hal_api::{Error, Features, Result};

use super::Stream;
use crate::Device;
use crate::driver::Fence;

/// A point in a stream, with the time at which the device passed it.
pub struct Event {
    device: Device,
    clock: Clock,
}

enum Clock {
    /// A synchronous device passes the point as it is recorded.
    Host(Instant),
    Device(Fence),
}

impl Stream {
    /// An event after all that the stream holds so far.
    pub fn record(&self) -> Result<Event> {
        self.device().driver()?;
        let mut clock = Clock::Host(Instant::now());
        self.timeline().submit(&[], |queue| {
            if !self.device().has(Features::SYNCHRONOUS) {
                clock = Clock::Device(queue.record(true)?);
            }
            Ok(())
        })?;
        Ok(Event { device: self.device(), clock })
    }

    /// Orders the stream's later work after an event. The thread waits only if that is another device's.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.device().driver()?;
        match &event.clock {
            Clock::Device(fence) if event.device() == self.device() => {
                self.timeline().submit(&[], |queue| queue.order_after(fence)).map(drop)
            }
            _ => event.synchronize(),
        }
    }
}

impl Event {
    /// The device that recorded it.
    pub fn device(&self) -> Device {
        self.device
    }

    /// Whether the device has passed the event. It does not wait.
    pub fn is_ready(&self) -> Result<bool> {
        match &self.clock {
            Clock::Host(_) => Ok(true),
            Clock::Device(fence) => fence.is_complete(),
        }
    }

    /// Waits until the device has passed the event.
    pub fn synchronize(&self) -> Result<()> {
        match &self.clock {
            Clock::Host(_) => Ok(()),
            Clock::Device(fence) => fence.wait(),
        }
    }

    /// Waits for both events, and gives the device's time from `start` to this one; zero if `start` came later.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        match (&start.clock, &self.clock) {
            (Clock::Host(from), Clock::Host(to)) if start.device() == self.device() => Ok(to.duration_since(*from)),
            (Clock::Device(from), Clock::Device(to)) if start.device() == self.device() => {
                from.wait()?;
                to.wait()?;
                Ok(Duration::from_nanos(to.since(from)?.try_into().unwrap_or(0)))
            }
            _ => {
                Err(Error::invalid(format!("events on {} and {} have no common clock", start.device(), self.device())))
            }
        }
    }
}
