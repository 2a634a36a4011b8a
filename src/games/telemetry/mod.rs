//! Telemetry from any engine, in the format of [`probe`](crate::probe).

mod assemble;
mod convert;
mod evidence;

pub use assemble::Assembler;

pub use crate::probe::write;

/// As in [`Link::game`](crate::recording::Link::game).
const NAME: &str = "telemetry";
