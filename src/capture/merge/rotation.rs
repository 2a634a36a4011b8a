//! Finding the files that are consecutive parts of one capture.

use super::survey::Survey;
use crate::capture::stamps::DISORDER;
use crate::netcode::Span;

/// A game sends many packets a second, so one file takes up where the other left off well within this.
const LONGEST_PAUSE: Span = Span::from_secs(5);

/// The files of each capture, in order of time. The capture that holds the first file comes first.
pub(super) fn captures(files: &[Survey]) -> Vec<Vec<usize>> {
    let mut joints = Vec::new();
    for (before, earlier) in files.iter().enumerate() {
        for (after, later) in files.iter().enumerate() {
            joints.extend(mismatch(earlier, later).map(|mismatch| (mismatch, before, after)));
        }
    }
    joints.sort_unstable();
    let (mut next, mut has_previous) = (vec![None; files.len()], vec![false; files.len()]);
    for (_, before, after) in joints {
        if next[before].is_none() && !has_previous[after] {
            (next[before], has_previous[after]) = (Some(after), true);
        }
    }
    let starts = (0..files.len()).filter(|file| !has_previous[*file]);
    let mut chains: Vec<Vec<usize>> =
        starts.map(|start| std::iter::successors(Some(start), |file| next[*file]).collect()).collect();
    chains.sort_by_key(|chain| chain.iter().min().copied());
    chains
}

/// How badly `later` fits as the next part, if it can be one: the flows that differ, then the pause.
fn mismatch(earlier: &Survey, later: &Survey) -> Option<(usize, Span)> {
    let pause = later.first - earlier.last;
    if later.first <= earlier.first || !(-DISORDER..=LONGEST_PAUSE).contains(&pause) {
        return None;
    }
    let common = later.places.keys().filter(|route| earlier.places.contains_key(route)).count();
    (common > 0).then(|| (earlier.flows.len() + later.flows.len() - 2 * common, pause.abs()))
}
