//! A packet: a header, then a control message or chunks. Packets have no numbers; vital chunks do.
//!
//! ```text
//!         header                               chunk
//! 0.7     ..nzrcaa aaaaaaaa count token[4]     RVssssss qqssssss [qqqqqqqq] data
//! DDNet   zrnc..aa aaaaaaaa count              RVssssss qq..ssss [qqqqqqqq] data
//!
//! n connectionless, z compressed, r asks for resends, c control, a acknowledgement
//! R resent, V vital, s size, q sequence. DDNet's token follows the last chunk.
//! ```

use super::huffman;
use super::message::Message;

const LARGEST_PACKET: usize = 1400;
/// A request to connect is padded to this length in 0.7, so that its answer cannot amplify an attack.
const PADDED_REQUEST: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Seven,
    /// Teeworlds 0.6, which DDNet extends.
    Six,
}

impl Dialect {
    pub const ALL: [Self; 2] = [Self::Seven, Self::Six];
}

/// Room for a packet's decompressed chunks.
pub(super) struct Scratch([u8; LARGEST_PACKET]);

impl Default for Scratch {
    fn default() -> Self {
        Self([0; LARGEST_PACKET])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Control {
    KeepAlive,
    Connect,
    AcceptConnection,
    AckAcceptConnection,
    Disconnect,
    Token,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Chunk<'a> {
    /// Vital chunks have one, of 10 bits.
    pub sequence: Option<u32>,
    pub is_resend: bool,
    pub data: &'a [u8],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Packet<'a> {
    pub dialect: Dialect,
    /// The newest vital chunk that the sender has received in order.
    pub ack: u32,
    pub asks_for_resends: bool,
    pub control: Option<Control>,
    count: u8,
    body: &'a [u8],
}

impl<'a> Packet<'a> {
    /// `None` for a connectionless packet, and unless the chunks fill the packet exactly.
    pub fn parse(payload: &'a [u8], dialect: Dialect, scratch: &'a mut Scratch) -> Option<Self> {
        let (&[flags, ack, count], rest) = payload.split_first_chunk()?;
        let ([control, resend, compressed], body) = match dialect {
            Dialect::Seven => ([0x04, 0x08, 0x10], rest.get(4..)?),
            Dialect::Six => ([0x10, 0x40, 0x80], rest),
        };
        if flags & !(control | resend | compressed | 3) != 0 || payload.len() > LARGEST_PACKET {
            return None;
        }
        let ack = u32::from(flags & 3) << 8 | u32::from(ack);
        let mut packet =
            Self { dialect, ack, asks_for_resends: flags & resend != 0, control: None, count, body };
        if flags & control != 0 {
            packet.control =
                Some(Control::parse(body, dialect).filter(|_| count == 0 && flags & compressed == 0)?);
            return Some(packet);
        }
        // Even compressed, a chunk takes more than a byte. This spares most foreign traffic the decompressing.
        if usize::from(count) > body.len() {
            return None;
        }
        if flags & compressed != 0 {
            packet.body = huffman::decompress(body, &mut scratch.0)?;
        }
        let mut rest = packet.body;
        (0..count).try_for_each(|_| take_chunk(&mut rest, dialect).map(|_| ()))?;
        let is_exact = rest.is_empty() || (dialect == Dialect::Six && rest.len() == 4);
        (is_exact && (count > 0 || packet.asks_for_resends)).then_some(packet)
    }

    /// Such as a server list's query.
    pub fn is_connectionless(payload: &[u8]) -> bool {
        payload.first().is_some_and(|flags| flags & 0x20 != 0)
    }

    pub fn chunks(&self) -> impl Iterator<Item = Chunk<'a>> {
        let mut rest = self.body;
        (0..self.count).map_while(move |_| take_chunk(&mut rest, self.dialect))
    }

    pub fn messages(&self) -> impl Iterator<Item = Message<'a>> {
        self.chunks().map(|chunk| Message::parse(chunk.data, self.dialect))
    }
}

impl Control {
    fn parse(body: &[u8], dialect: Dialect) -> Option<Self> {
        Some(match (body.split_first()?, dialect) {
            ((0, []), _) | ((0, [_, _, _, _]), Dialect::Six) => Self::KeepAlive,
            ((1, padding), Dialect::Seven) if padding.len() >= PADDED_REQUEST => Self::Connect,
            ((1, [b'T', b'K', b'E', b'N', ..]), Dialect::Six) => Self::Connect,
            ((2, []), _) | ((2, [b'T', b'K', b'E', b'N', ..]), Dialect::Six) => Self::AcceptConnection,
            ((3, [] | [_, _, _, _]), Dialect::Six) => Self::AckAcceptConnection,
            ((4, _), _) => Self::Disconnect,
            ((5, [_, _, _, _, ..]), Dialect::Seven) => Self::Token,
            _ => return None,
        })
    }
}

fn take_chunk<'a>(rest: &mut &'a [u8], dialect: Dialect) -> Option<Chunk<'a>> {
    let (first, second) = (*rest.split_off_first()?, *rest.split_off_first()?);
    let low_bits = if dialect == Dialect::Seven { 6 } else { 4 };
    let size = usize::from(first & 0x3f) << low_bits | usize::from(second) & ((1 << low_bits) - 1);
    let is_vital = first & 0x40 != 0;
    let sequence = if is_vital {
        Some(u32::from(second & 0xc0) << 2 | u32::from(*rest.split_off_first()?))
    } else {
        None
    };
    let data = rest.split_off(..size).filter(|data| !data.is_empty())?;
    Some(Chunk { sequence, is_resend: first & 0x80 != 0, data })
}
