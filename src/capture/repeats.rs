//! Telling a packet that the capture saw twice from one that the network duplicated.
//!
//! Both kinds of copy have the same IP id and bytes. A capture's copy was either seen at another
//! point (interface, direction, link addresses or hop count), or is one of a fixed number that *every*
//! packet of its flow comes in. A network duplicates only now and then, and at the same point.

use std::hash::BuildHasher;
use std::net::IpAddr;

use rustc_hash::{FxBuildHasher, FxHashMap};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::frame::IpPacket;
use super::limits::MAX_WATCHED_FLOWS;
use crate::netcode::{CaptureTime, Span};

/// The longest that a packet takes from one point of a machine to another.
const BETWEEN_POINTS: Span = Span::from_millis(50);
/// The longest between copies that nothing else tells apart.
const AT_ONE_POINT: Span = Span::from_millis(2);
const REMEMBERED: usize = 16;
/// Left out of the comparison, since its checksum may be finished between two points.
const UDP_HEADER: usize = 8;

#[derive(Default)]
pub(super) struct Repeats {
    flows: FxHashMap<(IpAddr, IpAddr, [u8; 4]), Box<Flow>>,
}

#[derive(Default)]
struct Flow {
    contents: [u64; REMEMBERED],
    seen: [Seen; REMEMBERED],
    count: usize,
}

#[derive(Clone, Copy, Default)]
struct Seen {
    at: CaptureTime,
    point: u64,
    /// At that same point, the first included.
    copies: u32,
}

impl Repeats {
    /// Whether the capture has already given this very packet.
    pub fn is_repeat(&mut self, at: CaptureTime, interface: u32, packet: &IpPacket) -> bool {
        let offset = packet.fragment.map_or(0, |fragment| fragment.offset);
        let (ports, body) = match packet.payload.split_first_chunk::<4>() {
            Some((ports, _)) if offset == 0 => (*ports, packet.payload.get(UDP_HEADER..).unwrap_or_default()),
            _ => ([0; 4], packet.payload),
        };
        let seed = u64::from(packet.id) << 32 | (offset as u64) << 16 | packet.length as u64;
        let point = FxBuildHasher.hash_one((interface, packet.hops_left, packet.link_header));
        if self.flows.len() >= MAX_WATCHED_FLOWS {
            self.flows.clear();
        }
        let flow = self.flows.entry((packet.source, packet.destination, ports)).or_default();
        flow.is_repeat(xxh3_64_with_seed(body, seed), Seen { at, point, copies: 1 })
    }
}

impl Flow {
    fn is_repeat(&mut self, content: u64, now: Seen) -> bool {
        for slot in (0..REMEMBERED).filter(|slot| self.contents[*slot] == content) {
            let first = self.seen[slot];
            let apart = (now.at - first.at).abs();
            if first.point != now.point && apart <= BETWEEN_POINTS {
                return true;
            }
            if apart <= AT_ONE_POINT {
                self.seen[slot].copies = first.copies.saturating_add(1);
                return self.usual_copies(now.at).is_none_or(|usual| !first.copies.is_multiple_of(usual));
            }
        }
        let slot = self.count % REMEMBERED;
        (self.contents[slot], self.seen[slot]) = (content, now);
        self.count += 1;
        false
    }

    /// The commonest number of copies among earlier packets, all of whose copies must have come.
    fn usual_copies(&self, now: CaptureTime) -> Option<u32> {
        let earlier = || {
            let seen = self.seen.iter().filter(|seen| seen.copies > 0 && now - seen.at > AT_ONE_POINT);
            seen.map(|seen| seen.copies)
        };
        earlier().max_by_key(|copies| (earlier().filter(|other| other == copies).count(), u32::MAX - copies))
    }
}
