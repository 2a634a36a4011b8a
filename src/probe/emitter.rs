//! The game's side of telemetry: a queue, and a thread that empties it.

use std::fs::File;
use std::io::{self, Write};
use std::net::ToSocketAddrs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError};

use super::outlet::{Datagrams, Lines, Outlet};
use super::{Dropped, Event, Header, Seconds};

/// How many events may wait to be written.
const QUEUED: usize = 1 << 16;
/// The writer polls, because waking it would cost the game's thread a system call.
const POLL: Duration = Duration::from_millis(2);
/// Closing gives up on a writer that takes no event for this long.
const STALL: Duration = Duration::from_secs(2);

/// Writes events from a thread of its own. Share it between threads by reference, or in an `Arc`.
///
/// Dropping it waits for the queued events to be written, unless writing stalls for two seconds.
///
/// ```no_run
/// use lagscope::probe::{Header, Probe, State, Tick};
///
/// let probe = Probe::file("server.jsonl", Header::new("My game"))?;
/// let players = vec![State { id: 0, pos: [1.0, 2.0, 0.0], ..State::default() }];
/// probe.emit(Tick { t: 0.05, players, ..Tick::default() });
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Probe {
    /// Taken only when it closes.
    queue: Option<Sender<Event>>,
    /// Only to see how many events are waiting.
    waiting: Receiver<Event>,
    dropped: Arc<AtomicU64>,
    /// Disconnects when the writer ends.
    writing: Receiver<()>,
}

impl Probe {
    /// Writes to a file, in place of any that is there.
    pub fn file(path: impl AsRef<Path>, header: Header) -> io::Result<Self> {
        Self::writer(File::create(path)?, header)
    }

    /// Sends to `lagscope attach --probe`, which may start and stop at any time.
    pub fn udp(address: impl ToSocketAddrs, header: Header) -> io::Result<Self> {
        Self::start(Datagrams::to(address)?, header)
    }

    /// Writes whole lines to anything.
    pub fn writer(out: impl Write + Send + 'static, header: Header) -> io::Result<Self> {
        Self::start(Lines::to(out), header)
    }

    fn start(outlet: impl Outlet + Send + 'static, header: Header) -> io::Result<Self> {
        let (queue, events) = crossbeam_channel::bounded(QUEUED);
        let waiting = events.clone();
        let (done, writing) = crossbeam_channel::bounded(0);
        let dropped = Arc::new(AtomicU64::new(0));
        let mut writer = Writer { outlet, dropped: dropped.clone(), told: 0, newest: None };
        std::thread::Builder::new().name("lagscope probe".into()).spawn(move || {
            writer.put(&header.into());
            writer.run(&events);
            drop(done);
        })?;
        Ok(Self { queue: Some(queue), waiting, dropped, writing })
    }

    /// Queues an event, or counts it as dropped if the queue is full. It never blocks or panics.
    #[inline]
    pub fn emit(&self, event: impl Into<Event>) {
        if self.queue.as_ref().is_none_or(|queue| queue.try_send(event.into()).is_err()) {
            self.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// How many events were lost so far, to a full queue or a failed write. The log says so too.
    pub fn dropped(&self) -> u64 {
        self.dropped.load(Ordering::Relaxed)
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        self.queue = None;
        let mut left = self.waiting.len();
        while self.writing.recv_timeout(STALL).is_err_and(|error| error.is_timeout())
            && self.waiting.len() < left
        {
            left = self.waiting.len();
        }
    }
}

struct Writer<O> {
    outlet: O,
    dropped: Arc<AtomicU64>,
    /// How many of the drops the log has been told of.
    told: u64,
    newest: Option<Seconds>,
}

impl<O: Outlet> Writer<O> {
    fn run(mut self, events: &Receiver<Event>) {
        // Events are lost from the back of the queue, so the hole lies after all that it then held.
        let mut hole_ends = None;
        for written in 0u64.. {
            let next = events.try_recv();
            if let Ok(event) = &next {
                self.put(event);
            }
            if hole_ends.is_none() && self.dropped.load(Ordering::Relaxed) > self.told {
                hole_ends = Some(written + events.len() as u64);
            }
            if hole_ends.take_if(|end| written >= *end || next.is_err()).is_some() {
                self.tell_of_drops();
            }
            if let Err(pause) = next {
                self.count(|outlet| outlet.flush());
                if pause == TryRecvError::Disconnected {
                    return;
                }
                std::thread::sleep(POLL);
            }
        }
    }

    fn put(&mut self, event: &Event) {
        self.newest = event.t().filter(|t| t.is_finite()).or(self.newest);
        self.count(|outlet| outlet.put(event));
    }

    fn tell_of_drops(&mut self) {
        if let Some(t) = self.newest {
            let dropped = self.dropped.load(Ordering::Relaxed);
            let count = dropped - std::mem::replace(&mut self.told, dropped);
            self.put(&Dropped { t, count }.into());
        }
    }

    fn count(&mut self, write: impl FnOnce(&mut O) -> u64) {
        if let lost @ 1.. = write(&mut self.outlet) {
            self.dropped.fetch_add(lost, Ordering::Relaxed);
        }
    }
}
