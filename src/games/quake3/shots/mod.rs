//! One client's shots: which commands fired, what each side made of them, and how sure that is.
//!
//! The work goes from one player state to the next, a little behind the packets.

mod client_side;
mod evidence;
mod firing;
mod input_key;
mod log;
mod rewind;
mod server_side;
mod stance;
mod weapon;

use std::collections::VecDeque;
use std::sync::Arc;

use client_side::Sight;
use evidence::Case;
use firing::Firing;
use log::Log;
use rewind::{Ballot, Rule};
use server_side::{Round, Trace};
use smallvec::SmallVec;
use weapon::Kind;

use super::follower::Seat;
use super::own::player_id;
use super::settings::{Family, Settings, Wishes};
use super::transit::Arrival;
use crate::netcode::{CaptureTime, Span};
use crate::recording::{Basis, Fact, Fault, Match, PlayerId, Shot};

/// How long after a player state its shots are judged, so that the packets around it are in.
const DELAY: Span = Span::from_millis(400);
/// The same, while the key of the user commands is still being worked out.
const SEALED_DELAY: Span = Span::from_secs(4);
/// With no player state for this long, the rounds fired since the last will get no answer.
const LONGEST_SILENCE: Span = Span::from_secs(10);
/// How far back the client's knowledge can lag the state being judged.
const HISTORY: Span = Span::from_secs(2);
/// How long shots wait for the shooter's number or the server's rewind rule to come out.
const LONGEST_HOLD: Span = Span::from_secs(20);
/// In milliseconds: how much later the server can fire the same round, and how long a projectile can fly.
const LONGEST_RETIMING: i32 = 400;
const LONGEST_FLIGHT: i32 = 3000;

/// What is known of the game around a shooter.
pub struct Scene<'a> {
    pub seat: Seat,
    pub settings: &'a Settings,
    pub wishes: Wishes,
}

impl Scene<'_> {
    fn is_known(&self) -> bool {
        self.settings.family != Family::Unknown
    }

    fn is_other(&self, id: PlayerId) -> bool {
        id != self.seat.player && player_id(id.0).is_some()
    }

    /// What a round's spread follows from, where the client can predict it.
    fn seed(&self, firing: &Firing) -> Option<i32> {
        self.settings.extrapolates().then_some(firing.command.input.time)
    }
}

/// A shot under the one rewind rule that applies, or under each of [`Rule::ALL`].
type Readings = SmallVec<[Shot; 1]>;

#[derive(Debug, Default)]
pub struct Shooter {
    pub log: Log,
    /// The place in the log of the state that the next stretch starts from.
    judged: usize,
    /// Rounds that the client fired and the server has not, so far, with the reason if it never does.
    unanswered: VecDeque<(Sight, Fault)>,
    held: VecDeque<Readings>,
    ballot: Ballot,
    last_projectile: Option<i32>,
}

impl Shooter {
    /// For the same client's next match.
    pub fn successor(&self) -> Self {
        Self { ballot: self.ballot, ..Self::default() }
    }

    /// Adds the shots that are due, or all at the end of time. Gives the moment of the oldest that is not.
    pub fn advance(&mut self, now: CaptureTime, scene: &Scene, game: &mut Match) -> Option<CaptureTime> {
        self.log.unseal(now);
        let is_sealed = self.log.commands.last().is_some_and(|newest| newest.seal.is_some());
        let due = now - if is_sealed { SEALED_DELAY } else { DELAY };
        let has_shots = scene.settings.family != Family::Conversion;
        while self.log.states.get(self.judged + 1).is_some_and(|next| next.passage.seen < due) {
            self.judged += 1;
            let start = self.log.states[self.judged - 1].state.command_time();
            if has_shots && (self.log.may_fire_after(start) || !self.unanswered.is_empty()) {
                self.judge_stretch(scene, game);
            }
        }
        let last =
            self.log.states.get(self.judged).map(|last| (last.passage.seen, last.state.command_time()));
        match last {
            Some((seen, _)) if now - seen < LONGEST_SILENCE => {
                self.judged -= self.log.forget_before(seen - HISTORY)
            }
            _ => {
                last.filter(|_| has_shots).into_iter().for_each(|(_, time)| self.give_up(time, scene, game));
                self.log.forget_all();
                self.judged = 0;
            }
        }
        self.release(now, scene, game);
        let answered = last.map(|(_, time)| time).filter(|&time| self.log.may_fire_after(time));
        let unjudged = answered.and_then(|time| self.log.between(time, i32::MAX).next()).map(|it| it.made);
        let unanswered = self.unanswered.front().map(|(sight, _)| sight.firing.command.made);
        [unjudged, unanswered, self.held.iter().map(|held| held[0].at).min()].into_iter().flatten().min()
    }

    fn judge_stretch(&mut self, scene: &Scene, game: &Match) {
        let (log, index) = (&self.log, self.judged);
        let snapshots @ [before, after] = [&log.states[index - 1], &log.states[index]];
        let end = after.state.command_time();
        let rounds = server_side::rounds(log, snapshots, scene);
        for firing in log.fired_on_client(before.state.command_time(), end) {
            let round =
                rounds.iter().find(|round| round.firing.command.input.time == firing.command.input.time);
            let fault = match firing.command.arrival {
                _ if log.was_lost(&firing.command) => Fault::ShotLost,
                _ if !before.state.is_alive() || !after.state.is_alive() => Fault::ShooterDead,
                Arrival::At(_) => Fault::ShotRefused("the weapon was not ready on the server"),
                Arrival::Lost | Arrival::Unseen => Fault::ShotLost,
            };
            self.unanswered.push_back((Sight::of(log, firing, index, round, scene, game), fault));
        }
        if rounds.iter().any(|round| round.firing.weapon.kind == Kind::Projectile) {
            self.last_projectile = Some(end);
        }
        let has_projectiles =
            self.last_projectile.is_some_and(|fired| end.saturating_sub(fired) < LONGEST_FLIGHT);
        let known = rounds.first().map(|round| Rule::of(scene, &round.firing));
        let rules = Rule::ALL
            .into_iter()
            .filter(|&rule| known.is_some_and(|known| known.is_none_or(|known| known == rule)));
        let traces: Vec<_> = rules
            .map(|rule| server_side::traces(&rounds, rule, snapshots, has_projectiles, scene, game))
            .collect();
        for (place, round) in rounds.iter().enumerate() {
            self.answer(round, traces.iter().map(|traces| &traces[place]), scene, game);
        }
        let is_overdue = |(sight, _): &mut (Sight, Fault)| {
            end.saturating_sub(sight.firing.command.input.time) > LONGEST_RETIMING
        };
        while let Some((sight, fault)) = self.unanswered.pop_front_if(is_overdue) {
            self.hold_unfired(&sight, Some(fault), scene, game);
        }
    }

    /// Pairs a round with the latest that the client fired by then.
    fn answer<'a>(
        &mut self,
        round: &Round,
        traces: impl ExactSizeIterator<Item = &'a Trace> + Clone,
        scene: &Scene,
        game: &Match,
    ) {
        let Firing { command, weapon } = round.firing;
        let is_it = |(sight, fault): &(Sight, Fault)| {
            let time = sight.firing.command.input.time;
            sight.firing.weapon == weapon
                && (time == command.input.time || time < command.input.time && *fault != Fault::ShooterDead)
        };
        let fired = self.unanswered.iter().rposition(is_it).and_then(|place| self.unanswered.remove(place));
        let client_fired = fired.is_some();
        let sight = fired.map_or_else(
            || Sight::of(&self.log, round.firing, self.judged, Some(round), scene, game),
            |fired| fired.0,
        );
        if traces.len() > 1 {
            self.ballot.count(traces.clone().map(|trace| round.is_at_odds(trace)));
        }
        let reading =
            |trace| Case { sight: &sight, client_fired, server: Ok((round, trace)), scene, game }.shot();
        self.held.push_back(traces.map(reading).collect());
    }

    fn hold_unfired(&mut self, sight: &Sight, fault: Option<Fault>, scene: &Scene, game: &Match) {
        self.held
            .push_back([Case { sight, client_fired: true, server: Err(fault), scene, game }.shot()].into());
    }

    /// No more states will come: what the client fired after `answered` has no verdict.
    fn give_up(&mut self, answered: i32, scene: &Scene, game: &Match) {
        while let Some((sight, fault)) = self.unanswered.pop_front() {
            self.hold_unfired(&sight, Some(fault), scene, game);
        }
        let fired = self.log.fired_on_client(answered, i32::MAX);
        let sights: Vec<_> =
            fired.map(|firing| Sight::of(&self.log, firing, self.judged + 1, None, scene, game)).collect();
        sights.iter().for_each(|sight| self.hold_unfired(sight, None, scene, game));
    }

    fn release(&mut self, now: CaptureTime, scene: &Scene, game: &mut Match) {
        let winner = self.ballot.winner();
        let is_ready = |held: &mut Readings| {
            now - held[0].at > LONGEST_HOLD
                || scene.seat.is_identified() && (held.len() == 1 || winner.is_some())
        };
        while let Some(mut readings) = self.held.pop_front_if(is_ready) {
            let is_estimated = readings.len() > 1;
            let mut shot =
                readings.swap_remove(if is_estimated { self.ballot.favourite() as usize } else { 0 });
            shot.shooter = scene.seat.player;
            match winner.filter(|_| is_estimated) {
                Some(rule) if game.rewind.is_none() => {
                    game.rewind = Some(rule.in_general(game.tick));
                    Fact::new("Rewind rule", "estimated from hits", Basis::Modelled).set_in(&mut game.facts);
                }
                None if is_estimated => (shot.rewind, shot.server.body) = (None, None),
                _ => {}
            }
            game.shots.insert(Arc::new(shot));
        }
    }
}
