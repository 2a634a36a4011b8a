//! Mending a capture's clock where it was set back.

use crate::netcode::{CaptureTime, Span};

/// Time services slew a clock that is out by less than this, so a smaller step back is only disorder.
pub(super) const DISORDER: Span = Span::from_millis(128);

/// One interface's stamps. After a step back, all later ones are moved forward by as much.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamps {
    latest: Option<CaptureTime>,
    shift: Span,
    /// Before the latest step, in case it was only a few stray records.
    undo: Option<(Span, CaptureTime)>,
    pub steps: u64,
}

impl Stamps {
    pub fn mend(&mut self, stamp: CaptureTime) -> CaptureTime {
        let latest = self.latest.unwrap_or(stamp);
        if let Some((shift, stepped_at)) = self.undo {
            if latest - stepped_at > DISORDER {
                self.undo = None;
            } else if stamp + shift >= stepped_at && stamp + self.shift > latest + DISORDER {
                (self.shift, self.undo) = (shift, None);
            }
        }
        let back = latest - (stamp + self.shift);
        if back > DISORDER {
            self.undo = Some((self.shift, latest));
            self.shift += back;
            self.steps += 1;
        }
        self.latest = Some(latest.max(stamp + self.shift));
        stamp + self.shift
    }
}
