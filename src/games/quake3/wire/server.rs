//! Messages from the server.

use rustc_hash::FxHashMap;

use super::delta::Entity;
use super::snapshots::Snapshots;
use super::text::Commands;
use super::{Bits, Malformed};

const NOTHING: u32 = 1;
const GAMESTATE: u32 = 2;
const CONFIGSTRING: u32 = 3;
const BASELINE: u32 = 4;
pub(super) const COMMAND: u32 = 5;
const DOWNLOAD: u32 = 6;
pub(super) const SNAPSHOT: u32 = 7;
pub(super) const END: u32 = 8;
const VOICE: [u32; 2] = [9, 10];

const MAX_CONFIGSTRINGS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Gamestate {
    pub configstrings: Vec<(usize, Vec<u8>)>,
    pub baselines: FxHashMap<u16, Entity>,
    pub client: u32,
    /// Part of the key of user commands. It is drawn afresh for each map.
    pub checksum_feed: u32,
}

/// The latest message read. One is reused for all of a connection's messages.
#[derive(Clone, Debug, Default)]
pub struct ServerMessage {
    pub commands: Commands,
    pub gamestate: Option<Gamestate>,
    pub has_snapshot: bool,
    pub downloaded_bytes: u32,
    pub voice_bytes: u32,
    /// It ended in its last byte, which a wrong key hardly ever brings about.
    pub is_exact: bool,
}

/// The number of the last client command that the server has. It is never scrambled.
pub fn acknowledged_command(payload: &[u8]) -> u32 {
    Bits::new(payload).read(32)
}

/// Whether the bytes that are never scrambled are those of a server in the middle of a game.
pub fn starts_plausibly(payload: &[u8]) -> bool {
    let mut bits = Bits::new(payload);
    bits.read(32) < 1 << 16 && matches!(bits.read(8), SNAPSHOT | COMMAND)
}

pub fn starts_with_gamestate(payload: &[u8]) -> bool {
    let mut message = ServerMessage::default();
    message.read(payload, 0, &mut Snapshots::default()).is_ok() && message.gamestate.is_some()
}

impl ServerMessage {
    /// A snapshot in it waits in `snapshots` to be kept.
    pub fn read(
        &mut self,
        payload: &[u8],
        sequence: u32,
        snapshots: &mut Snapshots,
    ) -> Result<(), Malformed> {
        self.commands.clear();
        (self.gamestate, self.has_snapshot, self.downloaded_bytes, self.voice_bytes) = (None, false, 0, 0);
        let bits = &mut Bits::new(payload);
        bits.read(32);
        loop {
            let operation = bits.read(8);
            bits.check()?;
            match operation {
                END => break,
                SNAPSHOT if !self.has_snapshot && self.gamestate.is_none() => {
                    snapshots.read(bits, sequence)?;
                    self.has_snapshot = true;
                }
                COMMAND => self.commands.read(bits)?,
                GAMESTATE if !self.has_snapshot => self.gamestate = Some(read_gamestate(bits)?),
                DOWNLOAD => self.downloaded_bytes += skip_download(bits)?,
                NOTHING => {}
                _ if VOICE.contains(&operation) => self.voice_bytes += skip_voice(bits)?,
                _ => return Err(Malformed),
            }
        }
        self.is_exact = bits.is_at_end();
        Ok(())
    }
}

fn read_gamestate(bits: &mut Bits) -> Result<Gamestate, Malformed> {
    let (_command_number, mut gamestate) = (bits.read(32), Gamestate::default());
    loop {
        bits.check()?;
        match bits.read(8) {
            CONFIGSTRING => {
                let index = Some(bits.read(16) as usize).filter(|&index| index < MAX_CONFIGSTRINGS);
                let mut text = Vec::new();
                bits.string(&mut text)?;
                gamestate.configstrings.push((index.ok_or(Malformed)?, text));
            }
            BASELINE => {
                let (number, mut baseline) = (bits.read(10) as u16, Entity::ZERO);
                if !bits.flag() && bits.flag() {
                    baseline.read_delta(bits)?;
                }
                gamestate.baselines.insert(number, baseline);
            }
            END => return Ok(Gamestate { client: bits.read(32), checksum_feed: bits.read(32), ..gamestate }),
            _ => return Err(Malformed),
        }
    }
}

fn skip_download(bits: &mut Bits) -> Result<u32, Malformed> {
    let is_refusal = bits.read(16) == 0 && (bits.read(32) as i32) < 0;
    if is_refusal {
        return bits.string(&mut Vec::new()).map(|()| 0);
    }
    let length = bits.read(16);
    bits.skip_bytes(length).map(|()| length)
}

fn skip_voice(bits: &mut Bits) -> Result<u32, Malformed> {
    const SENDER_GENERATION_SEQUENCE_FRAMES: u32 = 8;
    bits.skip_bytes(SENDER_GENERATION_SEQUENCE_FRAMES)?;
    let (length, _flags) = (bits.read(16), bits.read(2));
    bits.skip_bytes(length).map(|()| length)
}
