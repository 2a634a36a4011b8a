//! Tells a stretch of a simulated match as telemetry events. Everyone shares one clock, from 0.

use std::ops::Range;

use super::Play;
use super::header::stated_shape;
use super::shot::{End, Fate, Played};
use crate::netcode::{Body, CaptureTime, Mode, ServerTime, Span, State};
use crate::probe::{self, Event, Seconds};
use crate::recording::{PlayerId, Starvation};
use crate::simulate::model::{Delivery, Paths, Report, Seat, newest};
use crate::simulate::scenario::{Authority, Rewinding};

/// Of IPv4 and UDP, which a link's limit counts and a packet's size in telemetry does not.
const HEADER_BYTES: f64 = 28.0;
/// A round trip is measured about this often.
const PING_EVERY: Span = Span::from_millis(500);

/// In whole microseconds, which print short.
pub(super) fn seconds(nanos: i64) -> Seconds {
    nanos.div_euclid(1000) as f64 / 1e6
}

fn stated_state(id: PlayerId, state: &State) -> probe::State {
    probe::State {
        id: id.0,
        pos: state.position.into(),
        vel: Some(state.velocity.into()),
        ..Default::default()
    }
}

fn stated_body(id: PlayerId, body: Body, mode: Option<Mode>) -> probe::Body {
    let mode = mode.map(|mode| match mode {
        Mode::Interpolated => probe::Mode::Interpolated,
        Mode::Extrapolated => probe::Mode::Extrapolated,
        Mode::Frozen => probe::Mode::Frozen,
    });
    probe::Body { id: id.0, pos: body.position.into(), shape: Some(stated_shape(body.shape)), mode }
}

fn stated_ray(End { ray, .. }: &End) -> Option<probe::Ray> {
    Some(probe::Ray { origin: ray.origin.into(), direction: ray.direction.into(), range: Some(ray.length) })
}

fn payload(bytes: f64) -> Option<u16> {
    Some((bytes - HEADER_BYTES).max(1.0) as u16)
}

impl Play {
    /// Everything but the shots that starts within a range, in no order. Some of it ends later.
    pub(super) fn emit(&self, range: &Range<ServerTime>, with_frames: bool, out: &mut Vec<Event>) {
        let relays = self.network.server.authority == Authority::Client;
        let lead_in = range.start - self.network.ticks.period * 2..range.end;
        let seats = || self.network.seats.values();
        let reports: Vec<_> =
            seats().filter(|_| relays).map(|owner| owner.reports(lead_in.clone())).collect();
        seats().for_each(|seat| self.emit_life(seat, range, out));
        if relays {
            seats().zip(&reports).for_each(|(owner, reports)| self.emit_reports(owner, reports, range, out));
        } else {
            self.emit_ticks(range, out);
        }
        for seat in seats() {
            self.emit_updates(seat, &reports, range, out);
            self.emit_inputs(seat, range, out);
            if with_frames {
                self.emit_frames(seat, range, out);
            }
        }
    }

    fn is_present(&self, seat: &Seat, time: ServerTime) -> bool {
        !self.cast.actor(seat.id).is_away(time)
    }

    fn emit_life(&self, seat: &Seat, range: &Range<ServerTime>, out: &mut Vec<Event>) {
        let (actor, player) = (self.cast.actor(seat.id), seat.id.0);
        let moment =
            |time: ServerTime| probe::Moment { t: seconds(time.0), player, time: Some(seconds(time.0)) };
        let join = |time: ServerTime| {
            let name = self.scenario.players[player as usize].name.clone().map(Into::into);
            let draw = Some(seat.client.stated_rule(self.network.ticks.period));
            Event::Join(probe::Join { t: seconds(time.0), player, name, draw, ..Default::default() })
        };
        out.extend(range.contains(&ServerTime(0)).then(|| join(ServerTime(0))));
        if let Some((leaves, away)) = actor.absences {
            let real = |range| leaves.within(&range).filter(|(number, _)| *number >= 0).map(|(_, time)| time);
            out.extend(real(range.clone()).map(|time| Event::Leave(moment(time))));
            out.extend(real(range.start - away..range.end - away).map(|time| join(time + away)));
        }
        let first = actor.deaths.partition_point(|death| death.time < range.start);
        for death in actor.deaths[first..].iter().take_while(|death| death.time < range.end) {
            let (t, weapon) = (seconds(death.time.0), Some(self.scenario.weapon.name.clone().into()));
            out.push(Event::Death(probe::Death {
                t,
                player,
                time: Some(t),
                attacker: Some(death.attacker.0),
                weapon,
            }));
            out.push(Event::Spawn(moment(death.time + actor.respawn)));
        }
        for pushed in actor.route.pushes(range.clone()).filter(|_| seat.client.predict) {
            let heard = pushed + seat.up.delay + seat.down.delay + self.network.ticks.period;
            let error = actor.route.misprediction(heard, pushed - Span(1), Span::ZERO);
            out.extend(self.cast.state(seat.id, heard).map(|State { position, .. }| {
                let (predicted, actual) = ((position + error).into(), position.into());
                Event::Correction(probe::Correction { t: seconds(heard.0), player, predicted, actual })
            }));
        }
    }

    fn emit_ticks(&self, range: &Range<ServerTime>, out: &mut Vec<Event>) {
        out.extend(self.network.ticks.within(range).map(|(_, time)| {
            let state = |&id: &PlayerId| Some(stated_state(id, &self.cast.state(id, time)?));
            let players = self.network.seats.keys().filter_map(state).collect();
            Event::Tick(probe::Tick { t: seconds(time.0), players, time: None })
        }));
    }

    fn emit_reports(
        &self,
        owner: &Seat,
        reports: &[Report],
        range: &Range<ServerTime>,
        out: &mut Vec<Event>,
    ) {
        for report in reports.iter().filter(|report| report.arrived >= range.start) {
            let Some(state) = self.cast.state(owner.id, report.of) else { continue };
            let players = vec![stated_state(owner.id, &state)];
            out.push(Event::Tick(probe::Tick { t: seconds(report.arrived.0), players, time: None }));
        }
        let ages = self.network.peak_ages(owner, range.clone());
        out.extend(ages.into_iter().filter(|(tick, _)| self.is_present(owner, *tick)).map(
            |(tick, millis)| {
                Event::SendDelay(probe::Duration {
                    t: seconds(tick.0),
                    player: owner.id.0,
                    seconds: millis / 1000.0,
                })
            },
        ));
    }

    /// The id and the time of each state in an update; `None` where it is simply the whole tick.
    fn contents(
        &self,
        seat: &Seat,
        update: &Delivery,
        reports: &[Vec<Report>],
    ) -> Option<Vec<(u32, Seconds)>> {
        let others = self.network.seats.values().filter(|other| other.id != seat.id).enumerate();
        let before = self.network.ticks.time(update.number - 1);
        let carried = |(rank, other): (usize, &Seat)| {
            let own = reports.get(other.id.0 as usize);
            let time =
                own.map_or(Some(update.sent), |own| Some(newest(own, before, update.sent)?.arrived))?;
            let fits = seat.has_room(update, rank, self.network.seats.len() - 1);
            (fits && time >= ServerTime(0) && self.is_present(other, time))
                .then(|| (other.id.0, seconds(time.0)))
        };
        (seat.places.is_some() || !reports.is_empty()).then(|| {
            let mut states = Vec::with_capacity(self.network.seats.len());
            states.extend(others.filter_map(carried));
            states
        })
    }

    fn emit_updates(
        &self,
        seat: &Seat,
        reports: &[Vec<Report>],
        range: &Range<ServerTime>,
        out: &mut Vec<Event>,
    ) {
        let player = seat.id.0;
        for update in seat.down.deliveries(range.clone()).iter().filter(|it| self.is_present(seat, it.sent)) {
            let (time, arrives) = (seconds(update.sent.0), seconds(update.arrives.0));
            let missed = |why| Event::Missed(probe::Missed { t: arrives, player, time, why });
            let relayed = self.contents(seat, update, reports);
            if update.missed == Some(Starvation::Throttled) {
                out.push(missed(probe::Starvation::Throttled));
            } else if relayed.as_ref().is_some_and(Vec::is_empty) {
                out.push(missed(probe::Starvation::Beating));
            } else {
                // Ticks with nothing to relay send nothing, and would leave false gaps in a numbering.
                let seq = reports.is_empty().then(|| seat.down.sequence(update.number) as u32);
                let left_out = seat.places.map(|_| probe::Starvation::Throttled);
                let header = probe::Update { t: time, player, time, seq, ..Default::default() };
                out.push(Event::Sent(probe::Update { bytes: payload(seat.update_bytes), ..header.clone() }));
                if update.missed != Some(Starvation::Lost) {
                    let relayed = relayed.unwrap_or_default();
                    out.push(Event::Received(probe::Update { t: arrives, relayed, left_out, ..header }));
                }
            }
        }
    }

    fn emit_inputs(&self, seat: &Seat, range: &Range<ServerTime>, out: &mut Vec<Event>) {
        let (player, pings_apart) = (seat.id.0, (PING_EVERY.0 / seat.up.beat.period.0).max(1));
        let sent =
            |it: &&Delivery| it.missed != Some(Starvation::Throttled) && self.is_present(seat, it.sent);
        for packet in seat.up.deliveries(range.clone()).iter().filter(sent) {
            let (t, seq) = (seconds(packet.sent.0), seat.up.sequence(packet.number) as u32);
            out.push(Event::InputSent(probe::Input {
                t,
                player,
                seq,
                bytes: payload(seat.client.packet_bytes),
            }));
            if packet.missed == Some(Starvation::Lost) {
                continue;
            }
            out.push(Event::InputReceived(probe::Input {
                t: seconds(packet.arrives.0),
                player,
                seq,
                bytes: None,
            }));
            if packet.number % pings_apart == 0 {
                out.extend(self.ping(seat, packet));
            }
        }
    }

    /// A packet's time up, plus that of the next update down.
    fn ping(&self, seat: &Seat, packet: &Delivery) -> Option<Event> {
        let tick = self.network.ticks.time(self.network.ticks.next(ServerTime(packet.arrives.0)));
        let answer = *seat.down.deliveries(tick..tick + Span(1)).first().filter(|it| it.missed.is_none())?;
        let transit = |it: &Delivery| it.arrives.0 - it.sent.0;
        let took = seconds(transit(packet) + transit(&answer));
        Some(Event::Ping(probe::Duration { t: seconds(answer.arrives.0), player: seat.id.0, seconds: took }))
    }

    fn emit_frames(&self, seat: &Seat, range: &Range<ServerTime>, out: &mut Vec<Event>) {
        let drawing = seat.frames.within(range).filter(|(_, time)| self.is_present(seat, *time));
        let moments: Vec<_> = drawing.map(|(_, time)| CaptureTime(time.0)).collect();
        out.extend(seat.frames_at(&moments).iter().map(|frame| {
            let time = Some(seconds(frame.render.0));
            Event::Frame(probe::Frame {
                t: seconds(frame.at.0),
                player: seat.id.0,
                time,
                ..Default::default()
            })
        }));
    }

    pub(super) fn emit_shot(&self, played: &Played, out: &mut Vec<Event>) {
        let Played { pull, seen, .. } = played;
        let (player, shot) = (pull.shooter.0, pull.number + 1);
        let target = |end: &End| Some(end.struck.or(seen.struck).unwrap_or(played.aimed_at).0);
        out.push(Event::Fired(Box::new(probe::Fired {
            t: seconds(pull.fired.0),
            player,
            shot,
            weapon: Some(self.scenario.weapon.name.clone().into()),
            hit: Some(seen.struck.is_some()),
            target: target(seen),
            ray: stated_ray(seen),
            bodies: played
                .drawn
                .iter()
                .map(|(id, drawn)| stated_body(*id, drawn.body, Some(drawn.mode)))
                .collect(),
            blocked_at: seen.blocked_at,
            shown: Some(seconds(played.frame.render.0)),
            trigger: Some(seconds(pull.fired.0)),
        })));
        let trigger = pull.trip.map(|trip| seconds((pull.fired + trip.retimed).0));
        let mut judged = probe::Judged {
            t: seconds(pull.due().0),
            player,
            shot,
            hit: Some(false),
            trigger,
            ..Default::default()
        };
        match &played.fate {
            Fate::Lost => return,
            Fate::ShooterGone if self.is_present(&self.network.seats[&pull.shooter], pull.due()) => {}
            Fate::ShooterGone => judged.refused = Some("the shooter had left".into()),
            Fate::TooOld => judged.refused = Some("it was older than the server allows".into()),
            Fate::Tested(tested) => {
                (judged.hit, judged.target) = (Some(tested.end.struck.is_some()), target(&tested.end));
                judged.now = Some(seconds(tested.now.0));
                if self.network.server.rewind != Rewinding::Client {
                    (judged.ray, judged.blocked_at) = (stated_ray(&tested.end), tested.end.blocked_at);
                    (judged.asked, judged.used) =
                        (Some(seconds(tested.asked.0)), Some(seconds(tested.used.0)));
                    judged.bodies =
                        tested.bodies.iter().map(|(id, body)| stated_body(*id, *body, None)).collect();
                }
            }
        }
        out.push(Event::Judged(Box::new(judged)));
    }
}
