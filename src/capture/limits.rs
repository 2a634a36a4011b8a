//! What bounds time and memory on hostile input. Each lies well above real use.

/// How many times its own size a compressed input may unpack to. Real captures reach about 5.
pub const MAX_EXPANSION: u64 = 200;
/// Up to this size, any expansion is allowed.
pub const FREE_EXPANSION_BYTES: u64 = 64 << 20;
/// The largest record or block in a capture. Longer ones are taken as damage.
pub const MAX_RECORD_BYTES: usize = 16 << 20;
/// Interfaces in one section of a pcapng file.
pub const MAX_INTERFACES: usize = 65_536;
/// Fragmented datagrams awaiting their other parts. Beyond it, the oldest is given up.
pub const MAX_REASSEMBLIES: usize = 256;
/// Fragments of one datagram.
pub const MAX_FRAGMENTS: usize = 256;
/// Flows watched at once for packets that were captured twice.
pub const MAX_WATCHED_FLOWS: usize = 32_768;
/// Datagrams held back to be put in order of time.
pub const MAX_HELD_DATAGRAMS: usize = 262_144;
/// The payload bytes of those.
pub const MAX_HELD_BYTES: usize = 32 << 20;
/// Files opened together, rotated ones included.
pub const MAX_FILES: usize = 1024;
/// Directed flows in a capture that is merged with another.
pub const MAX_MERGED_FLOWS: usize = 1_000_000;
/// A pipe that is merged with other captures is read twice, so it is held in memory.
pub const MAX_MERGED_PIPE_BYTES: u64 = 1 << 30;
