//! Demos: a client's messages from the server, unscrambled, with no times and no user commands.

use super::arena::Arenas;
use super::follower::{Follower, Seat};
use super::screen::{Offer, UpdateLog};
use super::wire::netchan::{LONGEST_MESSAGE, SEQUENCE_BITS};
use super::wire::server::{self, ServerMessage};
use super::wire::snapshots::Snapshots;
use super::wire::text::CommandLog;
use super::{NAME, server_time};
use crate::capture::{Datagram, Sighting};
use crate::netcode::{CaptureTime, ServerTime, Span};
use crate::recording::{Error, Lane, Link, LinkId, Match, Notice, Progress, Recording, Source, Vantage};
use crate::transport::{Sequence, Way};

const RECORDS_A_BATCH: usize = 2048;
/// A demo has no clock but the server's, so a new map is put this long after the last.
const BETWEEN_MAPS: Span = Span::from_secs(1);

pub fn recognise(head: &[u8]) -> bool {
    matches!(record(head), Record::Message(_, message) if server::starts_with_gamestate(message))
}

pub fn open(bytes: Vec<u8>) -> Box<dyn Source> {
    Box::new(Demo { bytes, offset: 0, player: Player::default() })
}

enum Record<'a> {
    Message(u32, &'a [u8]),
    End,
    Broken,
}

fn record(bytes: &[u8]) -> Record<'_> {
    let Some((sequence, rest)) = bytes.split_first_chunk() else {
        return if bytes.is_empty() { Record::End } else { Record::Broken };
    };
    let Some((length, rest)) = rest.split_first_chunk() else { return Record::Broken };
    match (u32::from_le_bytes(*length), rest) {
        (u32::MAX, _) => Record::End,
        (length, rest) if length as usize <= LONGEST_MESSAGE.min(rest.len()) => {
            Record::Message(u32::from_le_bytes(*sequence), &rest[..length as usize])
        }
        _ => Record::Broken,
    }
}

struct Demo {
    bytes: Vec<u8>,
    offset: usize,
    player: Player,
}

impl Source for Demo {
    fn pump(&mut self, recording: &mut Recording) -> Result<Progress, Error> {
        for _ in 0..RECORDS_A_BATCH {
            match record(&self.bytes[self.offset..]) {
                Record::Message(sequence, message) => {
                    self.offset += 8 + message.len();
                    self.player.play(sequence, message, recording);
                    continue;
                }
                Record::Broken => recording.warn(Notice::new(
                    format_args!(
                        "The demo is cut short or damaged at byte {}, so it ends there.",
                        self.offset
                    ),
                    "If it was still being recorded, open it again after stoprecord.",
                )),
                Record::End => {}
            }
            self.stop(recording);
            return Ok(Progress::Done);
        }
        recording.settled = Some(self.player.now);
        Ok(Progress::Reading(self.offset as f32 / self.bytes.len() as f32))
    }

    fn stop(&mut self, recording: &mut Recording) {
        self.player.finish(recording);
    }
}

struct Player {
    message: ServerMessage,
    snapshots: Snapshots,
    commands: CommandLog,
    follower: Follower,
    arenas: Arenas,
    updates: UpdateLog,
    sequence: Sequence,
    link: Option<LinkId>,
    /// The latest snapshot's moment, and its time.
    now: CaptureTime,
    time: ServerTime,
    malformed: u64,
}

impl Default for Player {
    fn default() -> Self {
        let (message, snapshots, commands, follower, updates, link, now, time, malformed) =
            Default::default();
        let (arenas, sequence) = (Arenas::on(None), Sequence::new(Way::Down, SEQUENCE_BITS));
        Self { message, snapshots, commands, follower, arenas, updates, sequence, link, now, time, malformed }
    }
}

impl Player {
    fn play(&mut self, sequence: u32, bytes: &[u8], recording: &mut Recording) {
        recording.packets += 1;
        if self.message.read(bytes, sequence, &mut self.snapshots).is_err() {
            self.malformed += 1;
        } else {
            self.follower.take_message(&mut self.message, &mut self.commands, &mut self.snapshots);
            if self.message.gamestate.is_some() {
                // The client composes it, and leaves out whatever came before the next full snapshot.
                return self.sequence.restart();
            }
            self.take_snapshot(sequence, recording);
        }
        if let Some(link) =
            self.link.filter(|_| self.follower.seat.is_some()).and_then(|link| recording.link_mut(link))
        {
            let (nowhere, length) = (([0; 4], 0).into(), bytes.len() as u32);
            let datagram = Datagram {
                at: self.now,
                source: nowhere,
                destination: nowhere,
                payload: bytes,
                length,
                sighting: Sighting::Unplaced,
            };
            self.sequence.numbered(&datagram, sequence, link);
        }
    }

    fn take_snapshot(&mut self, sequence: u32, recording: &mut Recording) -> Option<()> {
        let snapshot =
            self.snapshots.get(sequence).filter(|it| self.message.has_snapshot && it.is_active())?;
        let time = server_time(snapshot.time);
        let step = time - std::mem::replace(&mut self.time, time);
        let is_seated = self.follower.seat.is_some() && step >= Span::ZERO;
        self.now += if is_seated || self.link.is_none() { step.max(Span::ZERO) } else { BETWEEN_MAPS };
        recording.cover(self.now);
        let seat = match self.follower.seat {
            Some(seat) if is_seated => seat,
            _ => {
                let seat = self.follower.take_seat(snapshot, self.now, &mut self.arenas, recording);
                self.arenas.end_idle(self.now, |_| false, recording);
                let link =
                    *self.link.get_or_insert_with(|| open_link(seat, self.now, &self.follower, recording));
                prepare(seat, link, recording.match_mut(seat.game)?);
                self.updates = UpdateLog::default();
                seat
            }
        };
        let game = recording.match_mut(seat.game)?;
        self.follower
            .take_snapshot(snapshot, &self.snapshots, self.now, &mut self.arenas, game)
            .then_some(())?;
        let (players, follows_throttling) = (self.follower.in_view.clone(), snapshot.follows_throttling());
        let offer = Offer { sequence, time, players, follows_throttling, gaps_are_loss: true };
        let (height, viewer) =
            (if is_seated { step } else { Span::ZERO }, game.viewers.get_mut(&self.follower.seat?.player)?);
        self.updates.add(offer, self.now, None, height, game.tick, viewer);
        Some(())
    }

    fn finish(&mut self, recording: &mut Recording) {
        self.arenas.end_idle(CaptureTime::MAX, |_| false, recording);
        recording.settled = Some(self.now);
        if let Some(link) = self.link.and_then(|link| recording.link_mut(link)) {
            link.closed = Some(self.now);
        }
        if self.malformed > 0 {
            recording.warn(Notice::new(
                format_args!(
                    "{} of the demo's messages could not be read, and are left out.",
                    self.malformed
                ),
                "Check that it is undamaged, and of protocol 66 to 71.",
            ));
        }
    }
}

fn open_link(seat: Seat, opened: CaptureTime, follower: &Follower, recording: &mut Recording) -> LinkId {
    let name = follower.settings.slots.get(&seat.player).and_then(|slot| Some(slot.as_ref()?.name.clone()));
    recording.add_link(Link {
        game: NAME,
        player: Some(seat.player),
        name,
        vantage: Vantage::Client,
        opened,
        ..Link::default()
    })
}

fn prepare(seat: Seat, link: LinkId, game: &mut Match) {
    let viewer = game.viewers.entry(seat.player).or_default();
    if viewer.link.replace(link).is_none() {
        let help = "The server time between snapshots. Lost ones stand at full height, and those after a rate limit are marked.";
        viewer.lanes.push(Lane { title: "Snapshots".into(), help, scale: (0.0, 200.0), ..Lane::default() });
        game.limits.push(Notice::new(
            "A demo holds no arrival times and no user commands, so it cannot tell jitter, round trips, what was drawn or whether a shot was disputed.",
            "Capture the packets while playing.",
        ));
    }
}
