//! One client's connection: its link, and the way from its datagrams to its view and its shots.

mod link;
mod status;

use std::net::SocketAddr;

use status::{Status, limits, take_userinfo};

use super::arena::Arenas;
use super::channel::{Belonging, Channel};
use super::decoder::TIMEOUT;
use super::follower::Follower;
use super::scout::Reader;
use super::screen::{BlindScreen, Offer, PATIENCE, Report, Screen};
use super::settings::Wishes;
use super::shots::{Scene, Shooter};
use super::transit::{Passage, Transit};
use super::wire::messages::Message;
use super::wire::netchan::{self, Header};
use super::wire::snapshots::Snapshots;
use super::wire::text::Info;
use super::{NAME, describe, server_time};
use crate::capture::Datagram;
use crate::netcode::{CaptureTime, Interpolate, Span};
use crate::recording::{Link, LinkId, MatchId, Recording, Starvation};
use crate::transport::{Order, Way};

/// After a goodbye, the server's last messages still come for about this long.
const FAREWELL: Span = Span::from_secs(3);

/// What the handshake told.
#[derive(Debug, Default)]
pub struct Greeting {
    pub challenge: Option<u32>,
    pub userinfo: Option<Vec<u8>>,
}

#[derive(Debug)]
pub struct Connection {
    link: LinkId,
    heard: CaptureTime,
    qport: Option<u16>,
    has_played: bool,
    has_quit: bool,
    channel: Channel,
    snapshots: Snapshots,
    transit: Transit,
    follower: Follower,
    wishes: Wishes,
    /// Both start afresh with each seat.
    screen: Screen,
    shooter: Shooter,
    /// The server id in the client's last packet, and whether that is still the last map's.
    server_id: (u32, bool),
    status: Status,
    /// Only while the server's messages cannot be read.
    blind: Option<Box<BlindScreen>>,
}

impl Connection {
    pub fn open(
        client: SocketAddr,
        server: SocketAddr,
        at: CaptureTime,
        greeting: Greeting,
        recording: &mut Recording,
    ) -> Self {
        let link =
            Link { client: Some(client), server: Some(server), game: NAME, opened: at, ..Link::default() };
        let mut connection = Self {
            link: recording.add_link(link),
            heard: at,
            qport: None,
            has_played: false,
            has_quit: false,
            channel: Channel::default(),
            snapshots: Snapshots::default(),
            transit: Transit::default(),
            follower: Follower::default(),
            wishes: Wishes::default(),
            screen: Screen::default(),
            shooter: Shooter::default(),
            server_id: (0, false),
            status: Status::default(),
            blind: None,
        };
        connection.start_afresh(greeting, recording);
        connection
    }

    pub fn start_afresh(&mut self, greeting: Greeting, recording: &mut Recording) {
        (self.channel, self.follower) = (Channel::with_challenge(greeting.challenge), Follower::default());
        self.snapshots = Snapshots::default();
        self.transit.start_afresh();
        if let Some((userinfo, link)) = greeting.userinfo.zip(recording.link_mut(self.link)) {
            self.wishes = take_userinfo(Info(&userinfo), link);
        }
    }

    pub fn has_played(&self) -> bool {
        self.has_played
    }

    pub fn is_in(&self, game: MatchId) -> bool {
        self.follower.seat.is_some_and(|seat| seat.game == game)
    }

    pub fn is_alive(&self, now: CaptureTime) -> bool {
        now - self.heard < if self.has_quit || self.follower.is_dismissed { FAREWELL } else { TIMEOUT }
    }

    /// Whether a datagram under another port goes on from this connection's.
    pub fn is_continued_by(&self, header: &Header) -> bool {
        header.qport.map_or_else(|| self.channel.is_signed(header), |qport| self.qport == Some(qport))
            && self.channel.is_next(header.way(), header.sequence)
    }

    pub fn handle(
        &mut self,
        header: &Header,
        datagram: &Datagram,
        reader: &mut Reader,
        arenas: &mut Arenas,
        recording: &mut Recording,
        description: Option<&mut String>,
    ) {
        let way = header.way();
        match self.channel.admit(header, datagram.is_whole()) {
            Belonging::Ours => self.heard = datagram.at,
            Belonging::Stray => return description.into_iter().for_each(describe::stray),
            Belonging::Successor => {
                self.leave_seat(arenas, recording);
                self.start_afresh(Greeting::default(), recording);
                return;
            }
        }
        self.qport = header.qport.or(self.qport);
        let Some(link) = recording.link_mut(self.link) else { return };
        let offset =
            header.is_fragment.then(|| netchan::fragment(header.body(self.channel.variant())?)).flatten();
        let number = offset.is_none_or(|(offset, _)| offset == 0).then_some(header.sequence);
        let order = self.transit.count(way, datagram, number, link);
        if datagram.is_second_sighting() || order == Some(Order::Duplicate) {
            return description.into_iter().for_each(|text| describe::copy(header, text));
        }
        let read =
            self.channel.read(header, datagram.is_whole(), |plain| reader.read(datagram.at, way, plain));
        let passage = Passage::of(datagram, way, link.vantage);
        self.status.note(way, read.err());
        self.time_answers(header, read, passage.seen, link);
        if let (Way::Up, Ok(message)) = (way, read) {
            self.take_commands(message, link);
        }
        if self.status.unread_run(Way::Down) == 0 {
            self.blind = None;
        } else {
            self.go_by_headers(header, passage, link);
        }
        let is_late = order == Some(Order::Late);
        match (way, read) {
            (Way::Down, Ok(message)) => {
                self.take_down(message, header.sequence, is_late, passage, arenas, recording)
            }
            (Way::Up, _) if !is_late => {
                let follows_gap = order != Some(Order::Next { skipped: 0 });
                self.take_up(read.ok(), follows_gap, passage, arenas, recording);
            }
            _ => {}
        }
        if let Some(text) = description {
            describe::netchan(header, read, &self.channel, &self.snapshots, text);
        }
    }

    fn take_down(
        &mut self,
        message: Message,
        sequence: u32,
        is_late: bool,
        passage: Passage,
        arenas: &mut Arenas,
        recording: &mut Recording,
    ) {
        if let Some(gamestate) = message.gamestate() {
            if is_late {
                return;
            }
            (self.channel.feed, self.server_id.1) = (Some(gamestate.checksum_feed), true);
            self.leave_seat(arenas, recording);
        }
        let (log, snapshots) = (&mut self.channel.logs[Way::Down as usize], &mut self.snapshots);
        let Some(snapshot) = self.follower.take_message(message, sequence, log, snapshots) else {
            return;
        };
        let is_seated = self.follower.stays_seated(snapshot, passage.seen, arenas);
        match (is_late, is_seated) {
            (true, true) => self.take_latecomer(sequence, passage.seen, recording),
            (true, false) => {}
            (false, _) => {
                if !is_seated {
                    self.leave_seat(arenas, recording);
                }
                self.take_snapshot(sequence, is_seated, passage, arenas, recording);
            }
        }
    }

    fn take_snapshot(
        &mut self,
        sequence: u32,
        is_seated: bool,
        passage: Passage,
        arenas: &mut Arenas,
        recording: &mut Recording,
    ) -> Option<()> {
        let (snapshots, follower) = (&self.snapshots, &mut self.follower);
        let (snapshot, at) = (snapshots.get(sequence)?, passage.seen);
        let seat =
            if is_seated { follower.seat? } else { follower.take_seat(snapshot, at, arenas, recording) };
        self.has_played = true;
        let game = recording.match_mut(seat.game)?;
        if !is_seated {
            Screen::prepare(game.viewers.entry(seat.player).or_default(), self.link);
        }
        follower.take_snapshot(snapshot, snapshots, at, arenas, game).then_some(())?;
        let offer = Offer {
            sequence,
            time: server_time(snapshot.time),
            players: follower.in_view.clone(),
            follows_throttling: snapshot.follows_throttling(),
            gaps_are_loss: !passage.is_from_start,
        };
        self.screen.offer(offer, passage, snapshot.player.command_time());
        self.shooter.log.add_state(snapshot, passage, &follower.happenings.new, follower.in_view.len());
        let (link, command_time) = (recording.link_mut(self.link)?, snapshot.player.command_time());
        self.transit.answered(Way::Up, command_time as u32, at, link);
        if snapshot.lacks_base {
            self.transit.sequences[Way::Down as usize]
                .acknowledged(netchan::earlier(sequence, snapshot.distance.into()), link);
            self.status.lacks_snapshots |= snapshot.is_complete;
        }
        let has_run_unseen =
            self.status.unread_run(Way::Up) == 0 && !self.shooter.log.has_passed(command_time);
        if let Some(newest) = self.channel.newest[Way::Up as usize].filter(|_| has_run_unseen) {
            self.transit.sequences[Way::Up as usize].acknowledged(newest.wrapping_add(1), link);
        }
        Some(())
    }

    /// The client throws away a snapshot that was overtaken, but it still shows where the players were.
    fn take_latecomer(&mut self, sequence: u32, at: CaptureTime, recording: &mut Recording) {
        let snapshots = &self.snapshots;
        let Some((snapshot, seat)) = snapshots.get(sequence).zip(self.follower.seat) else { return };
        let Some(game) = recording.match_mut(seat.game) else { return };
        let time = server_time(snapshot.time);
        self.follower.place_players(snapshot, snapshots, at, game);
        let viewer = game.viewers.get_mut(&seat.player);
        let update = viewer
            .and_then(|viewer| viewer.updates.recent_mut(32, |it| it.time == time && it.missed.is_some()));
        update.into_iter().for_each(|update| update.missed = Some(Starvation::Late));
    }

    fn take_up(
        &mut self,
        message: Option<Message>,
        follows_gap: bool,
        passage: Passage,
        arenas: &Arenas,
        recording: &mut Recording,
    ) -> Option<()> {
        let lead = self.channel.lead?;
        let is_outdated = self.server_id == (lead.server_id, true)
            && self.follower.settings.server_id != Some(lead.server_id);
        self.server_id = (lead.server_id, is_outdated);
        let seat = self.follower.seat.filter(|_| !is_outdated)?;
        let (arena, game) = (arenas.get(seat.game)?, recording.match_mut(seat.game)?);
        let (tick, viewer) = (game.tick, game.viewers.get_mut(&seat.player)?);
        let all = message.map_or(&[][..], Message::inputs);
        let is_timely = all.first().zip(all.last()).is_some_and(|(first, last)| {
            all.is_sorted_by_key(|input| input.time)
                && [first, last]
                    .iter()
                    .all(|input| arena.keeps_time_with(server_time(input.time), passage.seen))
        });
        let all = if is_timely { all } else { &[] };
        let new = &all[all.partition_point(|input| self.shooter.log.has_passed(input.time))..];
        let report =
            Report { passage, acknowledged: lead.acknowledged, inputs: message.map(|_| new), follows_gap };
        self.screen.report(&report, self.transit.to_client(), tick, viewer);
        self.shooter.log.note_taken(&self.screen.taken);
        let key = self.channel.input_key(lead);
        self.shooter.log.add_inputs(all, &self.screen.moments, passage, key, follows_gap);
        Some(())
    }

    /// Gives the moment before which this connection will add nothing more.
    pub fn advance(&mut self, now: CaptureTime, arenas: &Arenas, recording: &mut Recording) -> CaptureTime {
        let held = self.settle(now, arenas, recording);
        self.update_link(recording);
        held.unwrap_or(now).min(now - PATIENCE * 2)
    }

    pub fn close(&mut self, arenas: &Arenas, recording: &mut Recording) {
        self.leave_seat(arenas, recording);
        self.update_link(recording);
        if let Some(link) = recording.link_mut(self.link) {
            link.closed = Some(self.heard);
        }
        self.status.warnings().for_each(|warning| recording.warn(warning));
    }

    fn leave_seat(&mut self, arenas: &Arenas, recording: &mut Recording) {
        self.settle(CaptureTime::MAX, arenas, recording);
        (self.screen, self.shooter) = (Screen::default(), self.shooter.successor());
    }

    /// Writes what is due, and gives the time of the oldest shot that is still held back.
    fn settle(
        &mut self,
        now: CaptureTime,
        arenas: &Arenas,
        recording: &mut Recording,
    ) -> Option<CaptureTime> {
        let seat = self.follower.seat.filter(|seat| arenas.get(seat.game).is_some())?;
        let game = recording.match_mut(seat.game)?;
        let (tick, viewer) = (game.tick, game.viewers.get_mut(&seat.player)?);
        let extrapolate_for = if self.follower.settings.extrapolates() { tick } else { Span::ZERO };
        self.screen.draw_by(Interpolate { extrapolate_for }, viewer);
        self.screen.give_up_before(now - PATIENCE, self.transit.to_client(), tick, viewer);
        self.shooter.log.note_taken(&self.screen.taken);
        if now == CaptureTime::MAX || self.screen.is_modelled() {
            for limit in limits(seat, self.screen.is_modelled()) {
                if !game.limits.contains(&limit) {
                    game.limits.push(limit);
                }
            }
        }
        self.shooter.advance(
            now,
            &Scene { seat, settings: &self.follower.settings, wishes: self.wishes },
            game,
        )
    }
}
