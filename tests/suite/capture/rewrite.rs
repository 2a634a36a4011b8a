//! Writing the sample matches out again, in other containers and link layers.

use std::net::{Ipv4Addr, Ipv6Addr};

use crate::support::{bytes_of, sample};

pub const ETHERNET: u32 = 1;
pub const SECOND: i64 = 1_000_000_000;
pub const MILLI: i64 = 1_000_000;
/// In the samples' frames, which are Ethernet and IPv4 without options.
pub const IP: usize = 14;
pub const UDP: usize = 34;

#[derive(Clone, PartialEq)]
pub struct Packet {
    pub nanos: i64,
    pub frame: Vec<u8>,
}

pub fn packets(name: &str) -> Vec<Packet> {
    let bytes = bytes_of(&sample(&format!("{name}.pcap.zst")));
    let word = |at: usize| i64::from(u32::from_le_bytes(*bytes[at..].first_chunk().unwrap()));
    let (mut packets, mut at) = (Vec::new(), 24);
    while at < bytes.len() {
        let end = at + 16 + word(at + 8) as usize;
        packets.push(Packet {
            nanos: word(at) * SECOND + word(at + 4) * 1000,
            frame: bytes[at + 16..end].to_vec(),
        });
        at = end;
    }
    packets
}

/// The packets from this many seconds after the first, to that many.
pub fn during(packets: &[Packet], seconds: std::ops::Range<i64>) -> Vec<Packet> {
    let is_within = |packet: &&Packet| seconds.contains(&((packet.nanos - packets[0].nanos) / SECOND));
    packets.iter().filter(is_within).cloned().collect()
}

pub fn reframed(packets: &[Packet], reframe: impl Fn(&[u8]) -> Vec<u8>) -> Vec<Packet> {
    packets.iter().map(|packet| Packet { frame: reframe(&packet.frame), ..*packet }).collect()
}

/// A copy of `packet` that carries another payload.
pub fn carrying(packet: &Packet, payload: &[u8]) -> Packet {
    let mut frame = [&packet.frame[..UDP + 8], payload].concat();
    for (field, start) in [(IP + 2, IP), (UDP + 4, UDP)] {
        let length = (frame.len() - start) as u16;
        frame[field..field + 2].copy_from_slice(&length.to_be_bytes());
    }
    Packet { frame, ..*packet }
}

/// As a clock with this offset and drift would have stamped them.
pub fn retimed(packets: &[Packet], offset: i64, drift_ppm: i64) -> Vec<Packet> {
    let stamp = |nanos: i64| nanos + offset + (nanos - packets[0].nanos) * drift_ppm / 1_000_000;
    packets.iter().map(|packet| Packet { nanos: stamp(packet.nanos), ..packet.clone() }).collect()
}

/// Writes numbers in one byte order.
#[derive(Clone, Copy)]
pub enum Order {
    Little,
    Big,
}

impl Order {
    fn number(self, value: u64, bytes: usize) -> Vec<u8> {
        match self {
            Self::Little => value.to_le_bytes()[..bytes].to_vec(),
            Self::Big => value.to_be_bytes()[8 - bytes..].to_vec(),
        }
    }

    fn words(self, words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| self.number((*word).into(), 4)).collect()
    }

    /// `tick` is 1000 for microsecond stamps, or 1.
    pub fn pcap(self, link: u32, tick: i64, packets: &[Packet]) -> Vec<u8> {
        let magic = if tick == 1 { 0xa1b2_3c4d } else { 0xa1b2_c3d4 };
        let mut file = [self.words(&[magic]), self.number(2, 2), self.number(4, 2)].concat();
        file.extend(self.words(&[0, 0, 262_144, link]));
        for Packet { nanos, frame } in packets {
            let length = frame.len() as u32;
            file.extend(self.words(&[
                (nanos / SECOND) as u32,
                (nanos % SECOND / tick) as u32,
                length,
                length,
            ]));
            file.extend(frame);
        }
        file
    }

    pub fn block(self, kind: u32, body: &[u8]) -> Vec<u8> {
        let padded = body.len().next_multiple_of(4);
        let length = padded as u32 + 12;
        [&self.words(&[kind, length]), body, &vec![0; padded - body.len()], &self.words(&[length])].concat()
    }

    fn option(self, code: u64, value: &[u8]) -> Vec<u8> {
        let padding = vec![0; value.len().next_multiple_of(4) - value.len()];
        [&self.number(code, 2), &self.number(value.len() as u64, 2), value, &padding].concat()
    }

    pub fn section(self) -> Vec<u8> {
        let body = [self.words(&[0x1a2b_3c4d]), self.number(1, 2), self.number(0, 2), vec![0xff; 8]];
        self.block(0x0a0d_0d0a, &body.concat())
    }

    pub fn interface(self, link: u32, resolution: u8, offset_seconds: i64) -> Vec<u8> {
        let options =
            [self.option(9, &[resolution]), self.option(14, &self.number(offset_seconds as u64, 8))];
        self.block(1, &[self.number(link.into(), 2), vec![0; 6], options.concat(), vec![0; 4]].concat())
    }

    pub fn packet(self, interface: u32, ticks: i64, frame: &[u8]) -> Vec<u8> {
        let length = frame.len() as u32;
        self.block(
            6,
            &[&self.words(&[interface, (ticks >> 32) as u32, ticks as u32, length, length]), frame].concat(),
        )
    }

    pub fn drops_so_far(self, count: u64) -> Vec<u8> {
        self.block(5, &[vec![0; 12], self.option(5, &self.number(count, 8)), vec![0; 4]].concat())
    }
}

pub fn pcap(packets: &[Packet]) -> Vec<u8> {
    Order::Little.pcap(ETHERNET, 1, packets)
}

/// Linux cooked capture version 2, as seen on one interface.
pub fn cooked(frame: &[u8], interface: u8) -> Vec<u8> {
    [&frame[12..14], &[0, 0, 0, 0, 0, interface, 0, 1, 0, 6], &frame[6..12], &[0, 0], &frame[IP..]].concat()
}

pub fn in_ipv6(address: Ipv4Addr) -> Ipv6Addr {
    Ipv6Addr::from_bits(0x2001_0db8 << 96 | u128::from(address.to_bits()))
}

/// The same hosts over IPv6, with `payload` after a header of the type `next`.
pub fn ipv6(frame: &[u8], next: u8, payload: &[u8]) -> Vec<u8> {
    let address = |at: usize| in_ipv6(Ipv4Addr::from(*frame[at..].first_chunk::<4>().unwrap())).octets();
    let length = (payload.len() as u16).to_be_bytes();
    let header = [0x86, 0xdd, 0x60, 0, 0, 0, length[0], length[1], next, 64];
    [&frame[..12], &header, &address(IP + 12), &address(IP + 16), payload].concat()
}

/// Each datagram in parts of 64 bytes, last part first. `part` gets the offset and whether more follow.
pub fn fragmented(packets: &[Packet], part: impl Fn(&[u8], u16, u16, bool, &[u8]) -> Vec<u8>) -> Vec<Packet> {
    let mut parts = Vec::new();
    for (id, Packet { nanos, frame }) in (0..).zip(packets) {
        for (index, bytes) in frame[UDP..].chunks(64).enumerate().rev() {
            let more = UDP + index * 64 + bytes.len() < frame.len();
            parts.push(Packet { nanos: *nanos, frame: part(frame, id, index as u16 * 64, more, bytes) });
        }
    }
    parts
}

pub fn ipv4_part(frame: &[u8], id: u16, offset: u16, more: bool, bytes: &[u8]) -> Vec<u8> {
    let fields = [20 + bytes.len() as u16, id, u16::from(more) << 13 | (offset / 8)].map(u16::to_be_bytes);
    [&frame[..IP + 2], fields.as_flattened(), &frame[IP + 8..UDP], bytes].concat()
}

/// With one address and port replaced wherever they stand, as NAT does.
pub fn translated(frame: &[u8], from: std::net::SocketAddr, to: ([u8; 4], u16)) -> Vec<u8> {
    let mut frame = frame.to_vec();
    for (address, port) in [(IP + 12, UDP), (IP + 16, UDP + 2)] {
        let seen = (
            *frame[address..].first_chunk::<4>().unwrap(),
            u16::from_be_bytes([frame[port], frame[port + 1]]),
        );
        if from == seen.into() {
            frame[address..address + 4].copy_from_slice(&to.0);
            frame[port..port + 2].copy_from_slice(&to.1.to_be_bytes());
        }
    }
    frame
}
