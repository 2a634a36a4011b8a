//! From a file, a pipe or an interface to UDP datagrams with nanosecond stamps.

mod datagram;

pub use datagram::{Batch, Datagram, FarEnd, Feed, Sighting};
