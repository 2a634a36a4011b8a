//! Round trips, from a capture point that may be anywhere on the link.
//!
//! ```text
//! client <------ half, down ------ capture ------ half, up ------> server
//! ```
//!
//! A packet passes the capture, reaches one end, and its answer passes back: that is half a round trip.
//! The two halves add up to a whole, and the end with next to no half is where the capture was taken.

use std::collections::VecDeque;

use super::Way;
use crate::capture::{Datagram, FarEnd, Sighting};
use crate::netcode::{CaptureTime, Span};
use crate::recording::{Link, Measure, Vantage};

/// An answer later than this is a stall or a number that has come round again.
const LONGEST_HALF: Span = Span::from_secs(5);
/// The least half is taken over one to two periods of this length, so that it follows a change of route.
const PERIOD: Span = Span::from_secs(5);
/// The least of fewer samples may still hold much of an end's waiting.
const SAMPLES_TO_PLACE: u32 = 4;
/// Halves that differ by less, as on one machine, do not say where the capture was taken.
const CLEAR_DIFFERENCE: Span = Span::from_millis(2);
/// Merged captures could give a round trip for each packet, which is more than anyone reads.
const MERGED_STEP: Span = Span::from_millis(50);

/// Numbered packets that have passed the capture and are not answered yet.
#[derive(Clone, Debug, Default)]
pub struct Awaited(VecDeque<(u32, Option<CaptureTime>)>);

impl Awaited {
    const MOST: usize = 256;

    /// A number sent again straight away gives no sample, since either copy may be the one answered.
    pub fn sent(&mut self, number: u32, at: CaptureTime) {
        if self.0.back().is_some_and(|last| last.0 == number) {
            return self.resent(number);
        }
        if self.0.len() == Self::MOST {
            self.0.pop_front();
        }
        self.0.push_back((number, Some(at)));
    }

    /// Takes no sample from `number`.
    pub fn resent(&mut self, number: u32) {
        self.0.iter_mut().filter(|sent| sent.0 == number).for_each(|sent| sent.1 = None);
    }

    /// How long the first answer to `number` took. Everything sent before it is forgotten.
    pub fn answered(&mut self, number: u32, at: CaptureTime) -> Option<Span> {
        let place = self.0.iter().position(|sent| sent.0 == number)?;
        let (_, sent) = self.0.drain(..=place).next_back()?;
        Some(at - sent?)
    }
}

#[derive(Clone, Copy, Debug)]
struct Half {
    samples: u32,
    least_ever: Span,
    /// In the period before this one, and in this one.
    least: [Span; 2],
    period_ends: CaptureTime,
}

impl Default for Half {
    fn default() -> Self {
        Self {
            samples: 0,
            least_ever: Span::FOREVER,
            least: [Span::FOREVER; 2],
            period_ends: CaptureTime::MIN,
        }
    }
}

impl Half {
    fn add(&mut self, at: CaptureTime, took: Span) {
        if at >= self.period_ends {
            (self.least, self.period_ends) = ([self.least[1], took], at + PERIOD);
        }
        self.least[1] = self.least[1].min(took);
        self.least_ever = self.least_ever.min(took);
        self.samples = self.samples.saturating_add(1);
    }

    fn recent_least(&self) -> Span {
        self.least[0].min(self.least[1])
    }
}

/// Writes a link's [`Link::round_trips`] and [`Link::vantage`].
#[derive(Clone, Debug, Default)]
pub struct RoundTrips {
    halves: [Half; 2],
    /// The latest packet each way that both captures hold: when it left, and how long it took.
    transits: [Option<(CaptureTime, Span)>; 2],
}

impl RoundTrips {
    /// The shortest round trip that the halves add up to, which has the least waiting in it.
    pub fn least(&self) -> Option<Span> {
        Some(self.halves[0].least_ever + self.halves[1].least_ever).filter(|&least| least < Span::FOREVER)
    }

    /// Takes every datagram. Merged captures give round trips with no waiting in them, and need no halves.
    pub fn sighted(&mut self, way: Way, datagram: &Datagram, link: &mut Link) {
        let Sighting::Leaving(FarEnd::At(arrived)) = datagram.sighting else { return };
        let (at, transit) = (datagram.at, arrived - datagram.at);
        link.vantage = Vantage::Both;
        self.transits[way as usize] = Some((at, transit));
        if let Some((back_at, back)) = self.transits[way.back() as usize]
            && at - back_at < LONGEST_HALF
            && link.round_trips.last().is_none_or(|last| at - last.at >= MERGED_STEP)
        {
            link.round_trips.insert(Measure { at, millis: (transit + back).max(Span::ZERO).millis() as f32 });
        }
    }

    /// A packet going `way` was answered at `at`, `took` after it passed (less any waiting that is known).
    ///
    /// It is ignored once merged captures cover the link.
    pub fn half(&mut self, way: Way, at: CaptureTime, took: Span, link: &mut Link) {
        if link.vantage == Vantage::Both || took < Span::ZERO || took > LONGEST_HALF {
            return;
        }
        self.halves[way as usize].add(at, took);
        let (this, other) = (&self.halves[way as usize], &self.halves[way.back() as usize]);
        if this.samples.min(other.samples) >= SAMPLES_TO_PLACE {
            let is_near = |near: &Half, far: &Half| near.least_ever * 2 + CLEAR_DIFFERENCE < far.least_ever;
            if is_near(other, this) {
                link.vantage = way.sender();
            } else if is_near(this, other) {
                link.vantage = way.back().sender();
            }
        }
        // The longer half carries the variation. Of the shorter, all but its least is an end's waiting.
        if other.samples > 0 && this.least_ever >= other.least_ever {
            let near = if link.vantage == way.sender() { Span::ZERO } else { other.recent_least() };
            link.round_trips.insert(Measure { at, millis: (took + near).millis() as f32 });
        }
    }
}
