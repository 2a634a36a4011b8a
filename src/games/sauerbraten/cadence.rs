use crate::netcode::Span;

const WINDOW: usize = 64;
/// The first estimate is made early, so that a fast rate is not taken for the stock one for long.
const FIRST_WINDOW: usize = 12;

/// The interval that a sender keeps to, from gaps that jitter bends and skipped turns double.
#[derive(Clone, Debug, Default)]
pub(super) struct Cadence {
    gaps: Vec<Span>,
    interval: Option<Span>,
    estimates: i64,
}

impl Cadence {
    pub fn interval(&self) -> Option<Span> {
        self.interval
    }

    /// Takes the gap between two packets with none missing between them.
    pub fn add(&mut self, gap: Span) {
        self.gaps.push(gap);
        if self.gaps.len() < if self.interval.is_some() { WINDOW } else { FIRST_WINDOW } {
            return;
        }
        let middle = self.gaps.len() / 2;
        let median = *self.gaps.select_nth_unstable(middle).1;
        self.gaps.retain(|&gap| (gap - median).abs() <= median * 2 / 3);
        let mean = self.gaps.iter().fold(Span::ZERO, |sum, &gap| sum + gap) / self.gaps.len() as i64;
        self.estimates = (self.estimates + 1).min(8);
        let old = self.interval.unwrap_or(mean);
        self.interval = Some(old + (mean - old) / self.estimates).filter(|&interval| interval > Span::ZERO);
        self.gaps.clear();
    }
}
