//! Demos: a client's messages from the server, unscrambled, with no times and no user commands.

use super::arena::Arenas;
use super::demo_file::Batches;
use super::follower::{Follower, Seat};
use super::screen::{Offer, UpdateLog};
use super::wire::Malformed;
use super::wire::messages::Message;
use super::wire::netchan::SEQUENCE_BITS;
use super::wire::snapshots::Snapshots;
use super::wire::text::CommandLog;
use super::{NAME, server_time};
use crate::capture::{Datagram, Input, Sighting};
use crate::netcode::{CaptureTime, ServerTime, Span};
use crate::recording::{Error, Lane, Link, LinkId, Match, Notice, Progress, Recording, Source, Vantage};
use crate::transport::{Sequence, Way};

/// A demo has no clock but the server's, so a new map is put this long after the last.
const BETWEEN_MAPS: Span = Span::from_secs(1);

pub fn open(input: &Input) -> Result<Box<dyn Source>, Error> {
    Ok(Box::new(Demo { batches: Batches::open(input)?, player: Player::default() }))
}

struct Demo {
    batches: Batches,
    player: Player,
}

impl Source for Demo {
    fn pump(&mut self, recording: &mut Recording) -> Result<Progress, Error> {
        let batch = self.batches.next()?;
        for (index, &(sequence, length)) in batch.records.iter().enumerate() {
            self.player.play(sequence, length, batch.messages.get(index), recording);
        }
        if let Some(offset) = batch.broken_at {
            recording.warn(Notice::new(
                format_args!("The demo is cut short or damaged at byte {offset}, so it ends there."),
                "If it was still being recorded, open it again after stoprecord.",
            ));
        }
        let Some(share) = batch.share else {
            self.stop(recording);
            return Ok(Progress::Done);
        };
        self.batches.give_back(batch);
        recording.settled = Some(self.player.now);
        Ok(Progress::Reading(share))
    }

    fn stop(&mut self, recording: &mut Recording) {
        self.player.finish(recording);
    }
}

struct Player {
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
        let (snapshots, commands, follower, updates, link, now, time, malformed) = Default::default();
        let (arenas, sequence) = (Arenas::on(None), Sequence::new(Way::Down, SEQUENCE_BITS));
        Self { snapshots, commands, follower, arenas, updates, sequence, link, now, time, malformed }
    }
}

impl Player {
    fn play(
        &mut self,
        sequence: u32,
        length: u32,
        read: Result<Message, Malformed>,
        recording: &mut Recording,
    ) {
        recording.packets += 1;
        if let Ok(message) = read {
            if self
                .follower
                .take_message(message, sequence, &mut self.commands, &mut self.snapshots)
                .is_some()
            {
                self.take_snapshot(sequence, recording);
            } else if message.gamestate().is_some() {
                // The client composes it, and leaves out whatever came before the next full snapshot.
                return self.sequence.restart();
            }
        } else {
            self.malformed += 1;
        }
        if let Some(link) =
            self.link.filter(|_| self.follower.seat.is_some()).and_then(|link| recording.link_mut(link))
        {
            let nowhere = ([0; 4], 0).into();
            let datagram = Datagram {
                at: self.now,
                source: nowhere,
                destination: nowhere,
                payload: &[],
                length,
                sighting: Sighting::Unplaced,
            };
            self.sequence.numbered(&datagram, sequence, link);
        }
    }

    fn take_snapshot(&mut self, sequence: u32, recording: &mut Recording) -> Option<()> {
        let snapshot = self.snapshots.get(sequence)?;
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
