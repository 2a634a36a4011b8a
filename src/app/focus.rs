//! The cursor, the view and the selection that all panels share.

use super::command::{Step, Travel, Way};
use crate::analysis::JudgedShot;
use crate::netcode::{CaptureTime, Span};
use crate::recording::{Match, MatchId, PlayerId, Recording, Series, Timed};
use crate::session::Study;
use crate::view::timeline::{Hover, Seat, Stretch};

pub(super) const SPEEDS: [f32; 9] = [0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0];
/// How much is on screen at first: enough to see single updates.
const CLOSE_VIEW: Span = Span::from_secs(5);
/// A looping shot plays from this long before it until half as long after.
const RUN_UP: Span = Span::from_millis(800);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Focus {
    pub cursor: CaptureTime,
    /// What the timeline shows.
    pub stretch: Stretch,
    /// The range that limits the statistics.
    pub selection: Option<Stretch>,
    pub shot: Option<u64>,
    /// Whose view is shown.
    pub seat: Seat,
    /// The player being studied.
    pub subject: Option<PlayerId>,
    pub hover: Hover,
    pub(super) playing: bool,
    pub(super) speed: f32,
    pub(super) looping: bool,
    /// The cursor stays at the present of a live session.
    pub(super) following: bool,
    /// Whether the user chose the seat, or it is only the best so far.
    seat_chosen: bool,
}

impl Default for Focus {
    fn default() -> Self {
        let (cursor, selection, shot, seat, subject, hover) = Default::default();
        let stretch = Stretch::around(cursor, CLOSE_VIEW);
        let (playing, looping, following, seat_chosen) = Default::default();
        Self {
            cursor,
            stretch,
            selection,
            shot,
            seat,
            subject,
            hover,
            playing,
            speed: 0.25,
            looping,
            following,
            seat_chosen,
        }
    }
}

impl Focus {
    /// The match at the cursor, or the last before it, or else the first.
    pub fn game<'a>(&self, recording: &'a Recording) -> Option<(MatchId, &'a Match)> {
        Self::game_of(self.seat, self.cursor, recording)
    }

    pub(super) fn game_of(seat: Seat, at: CaptureTime, recording: &Recording) -> Option<(MatchId, &Match)> {
        let mut here = recording.matches.iter().filter(|(_, game)| game.server == seat.server);
        let found = here.clone().rfind(|(_, game)| game.start <= at).or_else(|| here.next());
        found.map(|(id, game)| (*id, &**game))
    }

    /// Every view that can be taken: each viewer of each server's match at the cursor, then the other links.
    pub(super) fn seats(&self, recording: &Recording) -> Vec<Seat> {
        let servers: std::collections::BTreeSet<_> =
            recording.matches.values().map(|game| game.server).collect();
        let mut seats = Vec::new();
        for server in servers {
            let unseated = Seat { server, ..Seat::default() };
            let Some((_, game)) = Self::game_of(unseated, self.cursor, recording) else { continue };
            seats.extend(game.viewers.keys().map(|viewer| Seat::of_player(game, *viewer)));
            seats.extend(game.viewers.is_empty().then_some(unseated).filter(|_| !game.players.is_empty()));
        }
        let viewers = recording.matches.values().flat_map(|game| game.viewers.values());
        let taken: rustc_hash::FxHashSet<_> = viewers.filter_map(|viewer| viewer.link).collect();
        let mut links: Vec<_> = recording.links.iter().filter(|(id, _)| !taken.contains(id)).collect();
        links.sort_by_cached_key(|(_, link)| {
            std::cmp::Reverse(link.down.packets.len() + link.up.packets.len())
        });
        seats.extend(links.into_iter().map(|(id, link)| Seat::of_link(*id, link)));
        seats
    }

    /// Keeps up with a recording that has grown. `untouched` until the user has gone anywhere in it.
    pub(super) fn keep_up(&mut self, study: &Study, untouched: bool) {
        let recording = &study.recording;
        if self.following {
            self.cursor = recording.end();
            self.stretch = Stretch::ending(self.cursor, self.stretch.length());
        } else if untouched && self.shot.is_none() {
            let whole = Stretch::of(recording);
            self.stretch = Stretch::ending(whole.start + CLOSE_VIEW * 10, CLOSE_VIEW * 10).within(whole);
            self.cursor = self.stretch.start + self.stretch.length() / 2;
        }
        // A client that was first seen mid-game can change its number.
        let seated = self.seat.matches(recording).any(|game| self.seat.viewer_in(game).is_some());
        if !seated && (!self.seat_chosen || self.seat.viewer.is_some()) {
            self.seat = self.seats(recording).first().copied().unwrap_or_default();
        }
        if self.following {
            let recent = study.findings.shots.iter().rev().take(256);
            let newest = recent
                .filter(|judged| judged.is_disputed())
                .find(|judged| judged.setting.server == self.seat.server);
            self.shot = newest.map(|judged| judged.number).or(self.shot);
        }
    }

    /// Moves the cursor on by `seconds` of the wall clock.
    pub(super) fn play(&mut self, study: &Study, seconds: f32, live: bool) {
        let next = self.cursor + Span::from_secs_f64(f64::from(seconds * self.speed));
        match self.looped(study).filter(|_| self.looping) {
            Some(looped) if !looped.contains(next) => self.seek(&study.recording, looped.start),
            None if next >= study.recording.end() => self.travel(Travel::ToEnd, study, live),
            _ => self.seek(&study.recording, next),
        }
    }

    pub(super) fn travel(&mut self, travel: Travel, study: &Study, live: bool) {
        let recording = &study.recording;
        let was_following = self.following;
        self.following &= travel.keeps_following();
        match travel {
            Travel::Seek(at) => self.pause_at(recording, at),
            Travel::Step(step, way) => self.step(step, way, study),
            Travel::ToStart => self.pause_at(recording, recording.forgotten.unwrap_or(recording.start())),
            Travel::ToEnd => {
                self.pause_at(recording, recording.end());
                self.following = live;
            }
            Travel::PlayOrPause => {
                self.playing = !self.playing && !was_following;
                if self.playing && !live && self.cursor >= recording.end() {
                    self.seek(recording, recording.start());
                }
            }
            Travel::Speed(speed) => self.speed = speed.clamp(SPEEDS[0], SPEEDS[SPEEDS.len() - 1]),
            Travel::StepSpeed(way) => {
                let faster = SPEEDS.into_iter().find(|speed| *speed > self.speed);
                let slower = SPEEDS.into_iter().rfind(|speed| *speed < self.speed);
                self.speed = if way == Way::Forward { faster } else { slower }.unwrap_or(self.speed);
            }
            Travel::ToggleLoop => {
                self.looping = !self.looping && self.looped(study).is_some();
                self.playing = self.looping;
            }
            Travel::Show(stretch) => {
                // Zooming a live view keeps it at the present; moving it lets go.
                self.following = was_following && stretch.length() != self.stretch.length();
                self.show(recording, stretch);
            }
            Travel::ShowAll => self.show(recording, Stretch::of(recording)),
            Travel::Fit => {
                let fitted = self.looped(study).unwrap_or(Stretch::of(recording));
                self.show(recording, fitted.zoomed(0.8, fitted.start + fitted.length() / 2));
            }
            Travel::Zoom(way) => {
                let about = self.cursor.clamp(self.stretch.start, self.stretch.end);
                self.show(recording, self.stretch.zoomed(1.6f64.powi(way.sign() as i32), about));
            }
            Travel::Pan(way) => {
                self.show(recording, self.stretch.shifted(self.stretch.length() / 5 * way.sign()))
            }
            Travel::SelectShot(number) => self.select(study, study.findings.shot(number)),
            Travel::SelectWorst => self.select_worst(study),
            Travel::SelectRange(range) => self.selection = range.filter(|range| range.length() > Span::ZERO),
            Travel::MarkRange(way) => {
                let old = self.selection.unwrap_or(Stretch::of(recording));
                let other = if way == Way::Back { old.end } else { old.start };
                self.travel(Travel::SelectRange(Some(Stretch::between(self.cursor, other))), study, live);
            }
            Travel::SeenBy(seat) => self.sit(seat),
            Travel::StepViewer(way) => {
                self.sit(way.cycle(&self.seats(recording), Some(self.seat)).unwrap_or(self.seat))
            }
            Travel::Study(player) => self.subject = Some(player),
            Travel::StepSubject(way) => {
                let players =
                    self.game(recording).into_iter().flat_map(|(_, game)| game.players.keys().copied());
                let others: Vec<_> = players.filter(|player| Some(*player) != self.seat.viewer).collect();
                self.subject = way.cycle(&others, self.subject);
            }
        }
    }

    fn looped(&self, study: &Study) -> Option<Stretch> {
        let at = self.shot.and_then(|number| study.findings.shot(number)).map(|judged| judged.shot.at);
        let around =
            at.map(|at| Stretch::between(at - RUN_UP, at + RUN_UP / 2).within(Stretch::of(&study.recording)));
        self.selection.or(around)
    }

    fn show(&mut self, recording: &Recording, stretch: Stretch) {
        self.stretch = match self.following {
            true => Stretch::ending(
                recording.end(),
                stretch.length().min(Stretch::of(recording).length().max(CLOSE_VIEW)),
            ),
            false => stretch.within(Stretch::of(recording)),
        };
    }

    fn seek(&mut self, recording: &Recording, at: CaptureTime) {
        self.cursor = at.clamp(recording.start(), recording.end());
        if !self.stretch.contains(self.cursor) {
            self.show(recording, Stretch::around(self.cursor, self.stretch.length()));
        }
    }

    fn pause_at(&mut self, recording: &Recording, at: CaptureTime) {
        (self.playing, self.looping) = (false, false);
        self.seek(recording, at);
    }

    fn sit(&mut self, seat: Seat) {
        if seat.viewer.is_some() && seat.viewer == self.subject {
            self.subject = self.seat.viewer;
        }
        (self.seat, self.seat_chosen) = (seat, true);
    }

    fn select_worst(&mut self, study: &Study) {
        let range = self.selection.map_or(CaptureTime::MIN..CaptureTime::MAX, Stretch::range);
        if let Some(worst) = study.findings.worst(range, 1).first() {
            self.stretch = Stretch::around(worst.shot.at, CLOSE_VIEW);
            self.select(study, Some(worst));
        }
    }

    fn select(&mut self, study: &Study, judged: Option<&JudgedShot>) {
        let Some(judged) = judged else { return };
        let (shot, length) = (&judged.shot, self.stretch.length());
        let shooter = Seat { server: judged.setting.server, viewer: Some(shot.shooter), link: None };
        if study.match_of(judged).is_some_and(|game| shooter.viewer_in(game).is_some()) {
            self.sit(shooter);
        } else if self.seat.server != shooter.server || self.seat.link.is_some() {
            self.sit(Seat { viewer: None, ..shooter });
        }
        (self.shot, self.subject) = (Some(judged.number), shot.subject.or(self.subject));
        (self.playing, self.cursor) = (self.looping, shot.at);
        let comfortable = Stretch::between(self.stretch.start + length / 10, self.stretch.end - length / 10);
        let stretch =
            if comfortable.contains(shot.at) { self.stretch } else { Stretch::around(shot.at, length) };
        self.show(&study.recording, stretch);
    }

    fn step(&mut self, step: Step, way: Way, study: &Study) {
        let recording = &study.recording;
        let game = self.game(recording).map(|(_, game)| game);
        let viewer = game.and_then(|game| self.seat.viewer_in(game));
        let link = self.seat.link_in(game).and_then(|link| recording.links.get(&link));
        let (found, usual) = match step {
            Step::Shot | Step::DisputedShot => {
                return self.select(study, self.neighbour_shot(step, way, study));
            }
            Step::Frame => {
                (viewer.and_then(|viewer| neighbour(&viewer.frames, self.cursor, way)), Span::from_millis(8))
            }
            Step::Update => {
                let update = viewer.and_then(|viewer| neighbour(&viewer.updates, self.cursor, way));
                let packet = || neighbour(&link?.down.packets, self.cursor, way);
                (update.or_else(packet), game.map_or(Span::ZERO, |game| game.tick).max(Span::from_millis(8)))
            }
        };
        self.pause_at(recording, found.unwrap_or(self.cursor + usual * way.sign()));
    }

    /// From the selected shot while the cursor is on it, so that shots of one moment are each reached.
    fn neighbour_shot<'a>(&self, step: Step, way: Way, study: &'a Study) -> Option<&'a JudgedShot> {
        let selected = self.shot.and_then(|number| study.findings.shot(number));
        let selected = selected.filter(|judged| self.looping || judged.shot.at == self.cursor);
        let (earlier, mut later) = study.findings.shots.split(|judged| match selected {
            Some(selected) => judged.number < selected.number,
            None => judged.shot.at < self.cursor,
        });
        let wanted = |judged: &&JudgedShot| {
            selected.is_none_or(|selected| selected.number != judged.number)
                && (step == Step::Shot || judged.is_disputed())
        };
        if way == Way::Forward { later.find(wanted) } else { earlier.rev().find(wanted) }
    }
}

impl Travel {
    fn keeps_following(self) -> bool {
        matches!(
            self,
            Self::Speed(_)
                | Self::StepSpeed(_)
                | Self::ShowAll
                | Self::Zoom(_)
                | Self::SelectRange(None)
                | Self::SeenBy(_)
                | Self::StepViewer(_)
                | Self::Study(_)
                | Self::StepSubject(_)
        )
    }
}

fn neighbour<T: Timed>(series: &Series<T>, at: CaptureTime, way: Way) -> Option<CaptureTime> {
    if way == Way::Forward { series.next(at) } else { series.latest(at - Span(1)) }.map(T::at)
}
