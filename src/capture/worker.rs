//! A thread that makes batches ahead of their reader.

use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::{Batch, Feed};
use crate::recording::{Error, Progress};

const PATIENCE: Duration = Duration::from_millis(20);
const BATCHES_AHEAD: usize = 4;

pub(super) type Delivery = Result<(Batch, Progress), Error>;

/// The thread ends by itself at its next batch once this is dropped.
pub(super) struct Worker {
    batches: Receiver<Delivery>,
    progress: Progress,
}

impl Worker {
    /// Calls `next` until it fails or is done. `progress` stands until the first batch.
    pub fn spawn(
        progress: Progress,
        mut next: impl FnMut() -> Delivery + Send + 'static,
    ) -> Result<Self, Error> {
        let (sender, batches) = crossbeam_channel::bounded(BATCHES_AHEAD);
        let work = move || {
            loop {
                let delivery = next();
                let is_last = matches!(delivery, Err(_) | Ok((_, Progress::Done)));
                if sender.send(delivery).is_err() || is_last {
                    return;
                }
            }
        };
        std::thread::Builder::new().name("capture".into()).spawn(work).map_err(Error::new)?;
        Ok(Self { batches, progress })
    }
}

impl Feed for Worker {
    fn next_batch(&mut self) -> Delivery {
        match self.batches.recv_timeout(PATIENCE) {
            Ok(delivery) => delivery.inspect(|(_, progress)| self.progress = *progress),
            Err(RecvTimeoutError::Disconnected) if self.progress != Progress::Done => {
                Err(Error::new("reading the capture stopped unexpectedly"))
            }
            Err(_) => Ok((Batch::default(), self.progress)),
        }
    }
}
