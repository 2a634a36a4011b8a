//! A packet: its id, then acknowledgements and bunches up to a stop bit. Nothing is aligned to bytes.
//!
//! ```text
//! ack    1 id
//! bunch  0 control [open close] reliable channel [sequence] [type] length data
//! ```

use smallvec::SmallVec;

/// The ranges of the header's fields, which licensees change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Limits {
    pub id: u32,
    pub channel: u32,
    pub sequence: u32,
    pub length: u32,
}

impl Limits {
    /// The engine's own, then the wider ones of Vanguard.
    pub const KNOWN: [Self; 2] = [
        Self { id: 16_384, channel: 1023, sequence: 1024, length: 4096 },
        Self { id: 32_768, channel: 1024, sequence: 4096, length: 4096 },
    ];

    /// How far the id `to` lies after `from`, going forward and round.
    pub fn ahead(&self, from: u32, to: u32) -> u32 {
        to.wrapping_sub(from) % self.id
    }
}

/// Reads from the lowest bit of each byte upward.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
    end: usize,
}

impl Bits<'_> {
    pub fn left(&self) -> usize {
        self.end - self.at
    }

    /// Up to 16 bits.
    pub fn take(&mut self, count: u32) -> Option<u32> {
        let start = self.split(count as usize)?.at;
        let word = self.bytes[start / 8..].iter().take(3).rfold(0, |word, &byte| word << 8 | u32::from(byte));
        Some(word >> (start % 8) & ((1 << count) - 1))
    }

    fn flag(&mut self) -> Option<bool> {
        Some(self.take(1)? == 1)
    }

    /// A value below `limit`. Its top bit is left out where setting it would pass the limit.
    fn ranged(&mut self, limit: u32) -> Option<u32> {
        let low = self.take(limit.ilog2())?;
        let top = 1 << limit.ilog2();
        Some(if low + top < limit && self.flag()? { low + top } else { low })
    }

    fn split(&mut self, count: usize) -> Option<Self> {
        let front = (count <= self.left()).then_some(Self { end: self.at + count, ..*self })?;
        self.at = front.end;
        Some(front)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bunch<'a> {
    pub opens: bool,
    pub closes: bool,
    pub channel: u32,
    /// Reliable bunches have one.
    pub sequence: Option<u32>,
    /// The channel's type: 1 control, 2 actor, 3 file, 4 voice.
    pub kind: Option<u32>,
    pub data: Bits<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Item<'a> {
    Ack(u32),
    Bunch(Bunch<'a>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Packet<'a> {
    pub id: u32,
    pub items: SmallVec<[Item<'a>; 32]>,
}

impl<'a> Packet<'a> {
    /// `None` unless the items end exactly on the stop bit.
    pub fn parse(payload: &'a [u8], limits: &Limits) -> Option<Self> {
        let stop = payload.last()?.checked_ilog2()? as usize;
        let mut bits = Bits { bytes: payload, at: 0, end: (payload.len() - 1) * 8 + stop };
        let mut packet = Self { id: bits.ranged(limits.id)?, items: SmallVec::new() };
        while let Some(is_ack) = bits.flag() {
            let item = if is_ack {
                Item::Ack(bits.ranged(limits.id)?)
            } else {
                Item::Bunch(bunch(&mut bits, limits)?)
            };
            packet.items.push(item);
        }
        Some(packet)
    }

    /// The id alone, which a payload that is cut short or does not parse still has.
    pub fn id_of(payload: &[u8], limits: &Limits) -> Option<u32> {
        Bits { bytes: payload, at: 0, end: payload.len() * 8 }.ranged(limits.id)
    }

    pub fn bunches(&self) -> impl Iterator<Item = &Bunch<'a>> {
        self.items.iter().filter_map(|item| if let Item::Bunch(bunch) = item { Some(bunch) } else { None })
    }

    pub fn acks(&self) -> impl Iterator<Item = u32> {
        self.items.iter().filter_map(|item| if let Item::Ack(id) = *item { Some(id) } else { None })
    }
}

fn bunch<'a>(bits: &mut Bits<'a>, limits: &Limits) -> Option<Bunch<'a>> {
    let (opens, closes) = if bits.flag()? { (bits.flag()?, bits.flag()?) } else { (false, false) };
    let is_reliable = bits.flag()?;
    let channel = bits.ranged(limits.channel)?;
    let sequence = if is_reliable { Some(bits.ranged(limits.sequence)?) } else { None };
    let kind = if is_reliable || opens { Some(bits.ranged(8)?) } else { None };
    let length = bits.ranged(limits.length)?;
    Some(Bunch { opens, closes, channel, sequence, kind, data: bits.split(length as usize)? })
}

#[cfg(test)]
mod tests {
    use super::super::control;
    use super::*;

    fn summary(payload: &[u8], limits: &Limits) -> Option<String> {
        let packet = Packet::parse(payload, limits)?;
        let items = packet.items.iter().map(|item| match item {
            Item::Ack(id) => format!("; ack {id}"),
            Item::Bunch(bunch) => {
                let header = (bunch.opens, bunch.closes, bunch.channel, bunch.sequence, bunch.kind);
                assert_eq!(header, (true, false, 0, Some(1), Some(1)));
                format!("; {} bits; {}", bunch.data.left(), control::lines(bunch).collect::<String>())
            }
        });
        Some(format!("id {}{}", packet.id, items.collect::<String>()))
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn published_datagrams_decode_as_listed() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/recordings/unreal/datagrams.tsv");
        let payloads: Vec<Vec<u8>> = (std::fs::read_to_string(path).unwrap().lines().skip(1))
            .map(|row| row.rsplit('\t').next().unwrap())
            .map(|hex| {
                (0..hex.len() / 2).map(|at| u8::from_str_radix(&hex[2 * at..][..2], 16).unwrap()).collect()
            })
            .collect();
        let [standard, wide] = &Limits::KNOWN;
        let decoded: Vec<_> = payloads.iter().map(|payload| summary(payload, standard)).collect();
        assert_eq!(
            Vec::from_iter(decoded.iter().map(Option::as_deref)),
            [
                Some("id 0; 272 bits; HELLO REV=101 MINVER=432 VER=469"),
                Some("id 0; 528 bits; HELLO REVISION=0 MINVER=3180 VER=3339 STEAMID=00000000000000000"),
                Some("id 1"),
                Some("id 1; ack 0"),
                None,
            ]
        );
        assert_eq!(
            summary(&payloads[4], wide).unwrap(),
            "id 0; 312 bits; HELLO REVISION=0 MINVER=3151 VER=3186"
        );
    }

    #[test]
    fn a_ranged_value_drops_its_top_bit_only_where_that_would_pass_the_limit() {
        for (bytes, value, left) in [([0xff, 0xff], 511, 7), ([0xfe, 0xff], 1022, 6), ([0x05, 0x00], 5, 6)] {
            let mut bits = Bits { bytes: &bytes, at: 0, end: 16 };
            assert_eq!((bits.ranged(1023), bits.left()), (Some(value), left));
        }
    }
}
