//! Frames go in; batches of datagrams come out, in order of time, with what was wrong with the capture.

use std::net::SocketAddr;

use etherparse::UdpHeaderSlice;

use super::fragments::Reassembler;
use super::frame::{Frame, IpPacket, Skipped};
use super::limits::{MAX_HELD_BYTES, MAX_HELD_DATAGRAMS};
use super::repeats::Repeats;
use super::stamps::Stamps;
use super::{Batch, Datagram, Sighting};
use crate::netcode::{CaptureTime, Span};
use crate::recording::Notice;

const BATCH_DATAGRAMS: usize = 4096;
const UDP_HEADER_BYTES: usize = 8;

/// Something wrong with a capture. Each kind is told once, when first met.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flaw {
    CutShort,
    Repeats,
    ClockStep,
    UnknownLink(i32),
    Headers,
    Fragments,
    Drops,
    EndsMidPacket,
    Damaged,
}

#[derive(Default)]
pub(super) struct Slicer {
    /// What to call the capture in warnings.
    name: String,
    pending: Batch,
    stamps: Vec<Stamps>,
    repeats: Repeats,
    fragments: Reassembler,
    /// Nothing may be given out with an earlier stamp.
    given_until: Option<CaptureTime>,
    told: Vec<Flaw>,
}

impl Slicer {
    pub fn new(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn frame(&mut self, frame: &Frame) {
        self.pending.packets += 1;
        let packet = match frame.udp() {
            Ok(packet) => packet,
            Err(Skipped::NotUdp) => return,
            Err(Skipped::UnknownLink) => return self.tell(Flaw::UnknownLink(frame.link.0)),
            Err(Skipped::Unreadable) => return self.tell(Flaw::Headers),
        };
        let at = self.mended_stamp(frame);
        if self.repeats.is_repeat(at, frame.interface, &packet) {
            return self.tell(Flaw::Repeats);
        }
        match packet.fragment {
            None => self.datagram(at, &packet),
            Some(fragment) => {
                if let Some(whole) = self.fragments.add(at, &packet, fragment) {
                    self.datagram(at, &IpPacket { payload: &whole, length: usize::MAX, ..packet });
                }
            }
        }
    }

    fn mended_stamp(&mut self, frame: &Frame) -> CaptureTime {
        let interface = frame.interface as usize;
        if interface >= self.stamps.len() {
            self.stamps.resize(interface + 1, Stamps::default());
        }
        let at = self.stamps[interface].mend(frame.at);
        if self.stamps[interface].steps > 0 {
            self.tell(Flaw::ClockStep);
        }
        at
    }

    fn datagram(&mut self, at: CaptureTime, packet: &IpPacket) {
        let Ok(udp) = UdpHeaderSlice::from_slice(packet.payload) else { return self.tell(Flaw::Headers) };
        let stated = if udp.length() == 0 { packet.payload.len() } else { udp.length().into() };
        let Some(length) = stated.min(packet.length).checked_sub(UDP_HEADER_BYTES) else {
            return self.tell(Flaw::Headers);
        };
        let payload = &packet.payload[UDP_HEADER_BYTES..];
        if payload.len() < length {
            self.tell(Flaw::CutShort);
        }
        self.pending.push(Datagram {
            at: self.given_until.map_or(at, |floor| at.max(floor)),
            source: SocketAddr::new(packet.source, udp.source_port()),
            destination: SocketAddr::new(packet.destination, udp.destination_port()),
            payload: &payload[..length.min(payload.len())],
            length: length as u32,
            sighting: Sighting::Unplaced,
        });
    }

    pub fn drops(&mut self, count: u64) {
        if count > 0 {
            self.pending.drops = self.pending.drops.saturating_add(count);
            self.tell(Flaw::Drops);
        }
    }

    pub fn tell(&mut self, flaw: Flaw) {
        if !self.told.iter().any(|told| std::mem::discriminant(told) == std::mem::discriminant(&flaw)) {
            self.told.push(flaw);
            self.warn(flaw.notice(&self.name));
        }
    }

    pub fn warn(&mut self, notice: Notice) {
        self.pending.warnings.push(notice);
    }

    /// A batch, if enough has gathered. The newest `hold` stays, for later records to be sorted into.
    pub fn take_settled(&mut self, hold: Span) -> Option<Batch> {
        if self.pending.len() >= MAX_HELD_DATAGRAMS || self.pending.payload_bytes() >= MAX_HELD_BYTES {
            return Some(self.take_all());
        }
        if self.pending.len() < BATCH_DATAGRAMS {
            return None;
        }
        // Waiting until most of it is settled keeps the copying of the rest linear.
        let newest = self.pending.iter().next_back()?.at;
        if newest - self.pending.get(self.pending.len() / 2)?.at <= hold {
            return None;
        }
        self.pending.sort();
        let held = self.pending.split_off(newest - hold);
        Some(self.give(held))
    }

    pub fn take_all(&mut self) -> Batch {
        self.pending.sort();
        self.give(Batch::default())
    }

    /// All that is left, once no more is coming.
    pub fn finish(&mut self) -> Batch {
        if self.fragments.incomplete() > 0 {
            self.tell(Flaw::Fragments);
        }
        self.take_all()
    }

    fn give(&mut self, held: Batch) -> Batch {
        let batch = std::mem::replace(&mut self.pending, held);
        self.given_until = batch.iter().next_back().map(|last| last.at).or(self.given_until);
        batch
    }
}

impl Flaw {
    fn notice(self, name: &str) -> Notice {
        let (problem, remedy) = match self {
            Self::CutShort => (
                "has packets cut short by its snap length, so their contents cannot be read.".into(),
                "Capture whole packets (tcpdump -s 0).",
            ),
            Self::Repeats => (
                "saw packets more than once; the repeats were dropped and are not counted against the network."
                    .into(),
                "Capture on one interface, not on `any` or a bridge (with pktmon, pass --comp nics).",
            ),
            Self::ClockStep => (
                "has stamps that step backwards; later stamps were moved forward to close the step.".into(),
                "Keep the clock from being set while capturing, and do not append captures out of order.",
            ),
            Self::UnknownLink(link) => (
                format!("has packets of link type {link}, which cannot be read and were skipped."),
                "Capture on the ordinary network interface, not in monitor mode.",
            ),
            Self::Headers => (
                "has packets whose headers are cut short or damaged, which were skipped.".into(),
                "Capture whole packets (tcpdump -s 0).",
            ),
            Self::Fragments => (
                "lacks parts of some fragmented datagrams, which were skipped.".into(),
                "A port filter drops later fragments: filter on the host, or on `udp` alone.",
            ),
            Self::Drops => (
                "dropped packets itself, so some that seem lost may have arrived.".into(),
                "Capture with a narrower filter or a larger buffer (tcpdump -B 65536).",
            ),
            Self::EndsMidPacket => (
                "ends in the middle of a packet; everything before it was read.".into(),
                "If it is still being written or copied, open it again when that is done.",
            ),
            Self::Damaged => (
                "is damaged part of the way through; everything before the damage was read.".into(),
                "Copy it again in binary mode, or repair it with pcapfix.",
            ),
        };
        Notice::new(format_args!("The capture {name} {problem}"), remedy)
    }
}
