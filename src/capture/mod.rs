//! From a file, a pipe or an interface to UDP datagrams with nanosecond stamps.
//!
//! An [`Input`] gives bytes, and [`open`] turns captures into a [`Feed`] of [`Batch`]es. What was wrong
//! with a capture is mended where it can be, and told in the batch's warnings.

mod container;
mod datagram;
mod fragments;
mod frame;
mod input;
pub mod limits;
mod reading;
mod repeats;
mod slicer;
mod stamps;
mod worker;

pub use container::is_capture;
pub use datagram::{Batch, Datagram, FarEnd, Feed, Sighting};
pub use input::{Input, Reader};

use crate::recording::{Error, Progress};
use reading::Reading;
use worker::Worker;

/// Starts reading captures of one match, on a thread of their own.
pub fn open(inputs: &[Input]) -> Result<Box<dyn Feed>, Error> {
    for input in inputs {
        if !is_capture(&input.head()?) {
            return Err(Error::new("it is not a pcap or pcapng capture").of(input.name()));
        }
    }
    let progress = if inputs.iter().any(Input::is_stream) { Progress::Live } else { Progress::Reading(0.0) };
    let mut reading = Reading::new(inputs);
    Ok(Box::new(Worker::spawn(progress, move || reading.next_batch())?))
}
