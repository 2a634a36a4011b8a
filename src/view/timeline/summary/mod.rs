//! Min/max summaries of what the lanes show, so that a frame's cost depends on its pixels alone.
//!
//! Time is cut into blocks. A frame draws from the blocks that are ready and says which it wanted;
//! a thread of its own makes the missing ones, nearest the cursor first.

mod levels;
mod sample;
mod topic;
mod worker;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

pub use levels::Run;
use levels::{Levels, Merger};
pub use sample::Inked;
use sample::{LONGEST_SAMPLE, sample};
pub use topic::{Ink, Topic, Track};
use worker::{Job, Worker};

use super::{Seat, Stretch};
use crate::netcode::{CaptureTime, Span};
use crate::session::Study;

/// Blocks are 2^35 ns long, about 34 s.
const BLOCK_BITS: u32 = 35;
/// A view with a grain of this or more is served by blocks that have let go of their finer levels.
const COARSE: Span = Span(1 << 28);

/// A volume is 2^5 blocks as one, for views so wide that visiting each block would be most of a frame's cost.
const VOLUME_BITS: u32 = 5;
const VOLUME_GRAIN: Span = Span(1 << 30);

fn block_of(at: CaptureTime) -> i64 {
    at.0 >> BLOCK_BITS
}

fn stretch_of(block: i64) -> Stretch {
    let start = CaptureTime(block << BLOCK_BITS);
    Stretch { start, end: start + Span(1 << BLOCK_BITS) }
}

impl Run {
    /// Whether it ends where its block does, and so may go on in the next.
    pub fn is_cut(&self) -> bool {
        [self.start, self.end].into_iter().any(|at| stretch_of(block_of(at)).start == at)
    }
}

type Inks = Vec<(Ink, Levels)>;

#[derive(Debug)]
struct Block {
    inks: Inks,
    /// Samples before this moment were settled when they were read.
    final_until: CaptureTime,
    /// Which of the study's snapshots it was made from.
    revision: u64,
    coarse: bool,
}

/// All that has been made of one topic.
#[derive(Debug, Default)]
struct Stack {
    blocks: BTreeMap<i64, Block>,
    volumes: BTreeMap<i64, Inks>,
}

type Stacks = FxHashMap<(Seat, Topic), Stack>;

#[derive(Clone, Debug, Default)]
struct Shelf(Arc<Mutex<Stacks>>);

impl Shelf {
    fn lock(&self) -> MutexGuard<'_, Stacks> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Want {
    key: (Seat, Topic),
    first_block: i64,
    last_block: i64,
    coarse: bool,
}

pub type Wanted = fn(Ink) -> bool;

/// Gives a lane about one run of each wanted ink for each `grain` of a stretch.
pub trait Supply {
    fn runs(&mut self, seat: Seat, topic: &Topic, stretch: Stretch, grain: Span, wanted: Wanted) -> Inked;
}

/// Reads the recording there and then: for pictures, which get one pass.
impl Supply for &Study {
    fn runs(&mut self, seat: Seat, topic: &Topic, stretch: Stretch, grain: Span, wanted: Wanted) -> Inked {
        let stretch = Stretch { start: stretch.start - LONGEST_SAMPLE, ..stretch };
        let mut inked = sample(self, seat, topic, stretch, Inked::new());
        inked.retain(|ink, _| wanted(*ink));
        for runs in inked.values_mut() {
            let mut merger = Merger::new(grain);
            merger.extend(runs);
            *runs = merger.runs;
        }
        inked
    }
}

#[derive(Debug, Default)]
pub struct Summaries {
    shelf: Shelf,
    wanted: Vec<Want>,
    asked: Option<Job>,
    worker: Option<Worker>,
}

impl Supply for Summaries {
    fn runs(&mut self, seat: Seat, topic: &Topic, stretch: Stretch, grain: Span, wanted: Wanted) -> Inked {
        let (first_block, last_block) = (block_of(stretch.start - LONGEST_SAMPLE), block_of(stretch.end));
        let want = Want { key: (seat, topic.clone()), first_block, last_block, coarse: grain >= COARSE };
        let mut mergers = BTreeMap::new();
        let mut gather = |inks: &Inks| {
            for (ink, levels) in inks.iter().filter(|(ink, _)| wanted(*ink)) {
                let merger = mergers.entry(*ink).or_insert_with(|| Merger::with_room(grain, stretch));
                merger.extend(levels.runs(stretch, grain));
            }
        };
        match self.shelf.lock().get(&want.key) {
            Some(stack) if grain >= VOLUME_GRAIN => {
                let volumes = stack.volumes.range(first_block >> VOLUME_BITS..=last_block >> VOLUME_BITS);
                volumes.for_each(|(_, inks)| gather(inks));
            }
            Some(stack) => {
                stack.blocks.range(first_block..=last_block).for_each(|(_, block)| gather(&block.inks))
            }
            None => {}
        }
        if !self.wanted.contains(&want) {
            self.wanted.push(want);
        }
        mergers
            .into_iter()
            .map(|(ink, merger)| (ink, merger.runs))
            .filter(|(_, runs)| !runs.is_empty())
            .collect()
    }
}

impl Summaries {
    /// Has what this frame wanted made, and the window woken when some of it is there.
    pub fn end_frame(&mut self, context: &egui::Context, study: &Arc<Study>, cursor: CaptureTime) {
        let wants = std::mem::take(&mut self.wanted);
        let same_study = self.asked.as_ref().is_some_and(|asked| Arc::ptr_eq(&asked.study, study));
        if same_study && self.asked.as_ref().is_some_and(|asked| asked.wants == wants) {
            return;
        }
        let revision = self.asked.as_ref().map_or(0, |asked| asked.revision + u64::from(!same_study));
        let job = Job { study: study.clone(), revision, wants, cursor };
        self.worker
            .get_or_insert_with(|| Worker::start(self.shelf.clone(), context.clone()))
            .ask(job.clone());
        self.asked = Some(job);
    }

    /// Whether blocks have been missing for long enough to be taken for a gap.
    pub fn is_filling(&self) -> bool {
        self.worker.as_ref().is_some_and(Worker::is_filling)
    }

    /// Whether something that was wanted is still being made.
    pub fn is_busy(&self) -> bool {
        self.worker.as_ref().is_some_and(Worker::is_busy)
    }
}
