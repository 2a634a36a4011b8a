//! The timeline: shots, the game's lagometer, losses and each player, against time.
//!
//! [`Timeline`] is the panel. It changes nothing outside itself, and answers input with [`Request`]s.
//! [`excerpt`] draws the same rows into a picture.

mod axis;
mod canvas;
mod lanes;
mod overview;
mod panel;
mod plot;
mod pointer;
mod rows;
mod seat;
mod summary;
mod tooltip;

use std::ops::Range;

use egui::{Rangef, Rect, Ui};

pub use axis::{Stretch, TimeAxis};
use canvas::{Canvas, RULER};
pub use panel::{Shown, Timeline};
pub use rows::Fold;
pub use seat::Seat;
use summary::Supply;

use super::Projection;
use crate::analysis::JudgedShot;
use crate::netcode::{CaptureTime, Span};
use crate::recording::{Match, MatchId, PlayerId};
use crate::session::Study;

/// What to draw.
#[derive(Clone, Copy, Debug)]
pub struct Sight<'a> {
    pub study: &'a Study,
    pub seat: Seat,
    /// The match at the cursor, whose players get the rows.
    pub game: Option<&'a Match>,
    pub stretch: Stretch,
    pub cursor: CaptureTime,
    pub selection: Option<Stretch>,
    pub shot: Option<&'a JudgedShot>,
    /// The player being studied.
    pub subject: Option<PlayerId>,
    pub hover: Hover,
}

/// What the pointer is over, in whichever panel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hover {
    pub at: Option<CaptureTime>,
    pub shot: Option<u64>,
    pub player: Option<PlayerId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    Seek(CaptureTime),
    Show(Stretch),
    ShowAll,
    SelectRange(Stretch),
    SelectShot(u64),
    Toggle(Fold),
    NextCoordinate,
}

/// The part of the timeline that a picture shows.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub game_match: MatchId,
    pub viewer: PlayerId,
    pub subject: Option<PlayerId>,
    pub range: Range<CaptureTime>,
    pub cursor: CaptureTime,
    /// The players whose rows have been drawn on, and so must be there.
    pub marked: Vec<PlayerId>,
}

/// Draws the rows that say most into `rect`, in one pass and with no input.
pub fn excerpt(ui: &mut Ui, rect: Rect, study: &Study, what: &Excerpt) -> Projection {
    let game = study.recording.matches.get(&what.game_match).map(|game| &**game);
    let at_cursor = study.findings.shots.range(what.cursor..what.cursor + Span(1));
    let sight = Sight {
        study,
        seat: game.map(|game| Seat::of_player(game, what.viewer)).unwrap_or_default(),
        game,
        stretch: what.range.clone().into(),
        cursor: what.cursor,
        selection: None,
        shot: at_cursor.into_iter().find(|judged| judged.shot.shooter == what.viewer),
        subject: what.subject,
        hover: Hover::default(),
    };
    essentials(ui, rect, &sight, &what.marked, &mut { study })
}

fn essentials(
    ui: &mut Ui,
    rect: Rect,
    sight: &Sight,
    marked: &[PlayerId],
    supply: &mut dyn Supply,
) -> Projection {
    let canvas = Canvas::new(ui, sight, rect);
    let (rows, room) = (sight.essential_rows(marked), Rangef::new(rect.top() + RULER, rect.bottom()));
    let painter = ui.painter_at(rect);
    canvas.ruler(&painter, Rangef::new(rect.top(), room.min), room);
    let places = canvas::stack(&rows, room, true);
    for (row, &y_range) in rows.iter().zip(&places) {
        canvas.name(&painter, &rows::Row { fold: None, ..row.clone() }, y_range, false);
        canvas.row(ui, row, y_range, &canvas.runs(supply, row));
    }
    canvas.cursor(&painter, room);
    if rows.first().is_some_and(|row| row.kind == rows::Kind::Shots) {
        canvas.selected_shot(&painter, places[0].center());
    }
    let lanes = Rect::from_x_y_ranges(canvas.axis.x_range, rect.y_range());
    Projection::time(lanes, sight.stretch.range(), rows::anchors(&rows, &places))
}
