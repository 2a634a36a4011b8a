//! The wire format, from a datagram's bytes to messages. Nothing here knows the rules of play.

mod bits;
pub mod client;
pub mod connectionless;
mod delta;
pub mod fields;
mod huffman;
pub mod messages;
pub mod netchan;
pub mod outline;
mod pool;
pub mod scrambling;
pub mod server;
pub mod snapshots;
pub mod text;

pub use bits::Bits;

/// The bytes are not a message: they are damaged, cut short, foreign or unscrambled with the wrong key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

/// Entity numbers below this are players.
pub const MAX_PLAYERS: usize = 64;
