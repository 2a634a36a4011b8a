//! The first datagrams of flows that nothing has claimed yet.

use std::collections::VecDeque;
use std::net::SocketAddr;

use rustc_hash::FxHashMap;

use crate::capture::{Batch, Datagram};
use crate::netcode::{CaptureTime, Span};
use crate::transport::Flow;

/// How long a flow is held. One that is still unclaimed then starts afresh with its next datagram.
const PATIENCE: Span = Span::from_secs(4);
/// Of one flow. The rest of its datagrams are passed over until its time is up.
const MOST_DATAGRAMS: usize = 256;
/// Past either of these the oldest flow's time is up at once.
const MOST_FLOWS: usize = 16_384;
const MOST_BYTES: usize = 32 << 20;
/// About what a [`Batch`] keeps of a datagram beside its payload.
const HEADER_BYTES: usize = 144;

/// What to do about a flow that has just been given one more datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Wait,
    Ask,
    AskLastTime,
    /// The datagram was not kept.
    PassOver,
}

#[derive(Debug)]
struct Held {
    /// `None` once it has been taken.
    datagrams: Option<Batch>,
    since: CaptureTime,
}

#[derive(Debug, Default)]
pub struct Waiting {
    flows: FxHashMap<Flow, Held>,
    /// Each key of `flows`, oldest first.
    queue: VecDeque<Flow>,
    bytes: usize,
}

impl Waiting {
    pub fn hold(&mut self, flow: Flow, datagram: &Datagram) -> Next {
        let held = self.flows.entry(flow).or_insert_with(|| {
            self.queue.push_back(flow);
            Held { datagrams: Some(Batch::default()), since: datagram.at }
        });
        let Some(datagrams) = &mut held.datagrams else { return Next::PassOver };
        datagrams.push(*datagram);
        self.bytes += HEADER_BYTES + datagram.payload.len();
        // Asking ever more rarely (8, 12, 16, 24, 32...) keeps the work in proportion to what is held.
        match datagrams.len() {
            MOST_DATAGRAMS => Next::AskLastTime,
            count if count < 8 || count >> count.trailing_zeros() <= 3 => Next::Ask,
            _ => Next::Wait,
        }
    }

    pub fn held(&self, flow: Flow) -> Vec<Datagram<'_>> {
        self.flows
            .get(&flow)
            .and_then(|held| held.datagrams.as_ref())
            .map_or(Vec::new(), |all| all.iter().collect())
    }

    /// Hands over what is held of a flow, and holds no more of it until its time is up.
    pub fn take(&mut self, flow: Flow) -> Batch {
        let datagrams = self.flows.get_mut(&flow).and_then(|held| held.datagrams.take()).unwrap_or_default();
        self.bytes -= HEADER_BYTES * datagrams.len() + datagrams.payload_bytes();
        datagrams
    }

    /// Takes every flow to or from `address`, oldest first.
    pub fn take_all_of(&mut self, address: SocketAddr) -> Vec<Batch> {
        let flows: Vec<Flow> = self.queue.iter().copied().filter(|flow| flow.has(address)).collect();
        flows.into_iter().map(|flow| self.take(flow)).collect()
    }

    /// When the oldest flow began.
    pub fn since(&self) -> Option<CaptureTime> {
        Some(self.flows.get(self.queue.front()?)?.since)
    }

    /// The oldest flow, if its time is up at `now`.
    pub fn overdue(&self, now: CaptureTime) -> Option<Flow> {
        self.queue.front().copied().filter(|_| self.since().is_some_and(|since| since + PATIENCE <= now))
    }

    /// The oldest flow, if room must be made.
    pub fn surplus(&self) -> Option<Flow> {
        self.queue.front().copied().filter(|_| self.queue.len() > MOST_FLOWS || self.bytes > MOST_BYTES)
    }

    pub fn forget_oldest(&mut self) {
        if let Some(flow) = self.queue.pop_front() {
            self.take(flow);
            self.flows.remove(&flow);
        }
    }
}
