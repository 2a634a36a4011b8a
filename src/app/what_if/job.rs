//! Work that is done off the window's thread.

use crossbeam_channel::{Receiver, TryRecvError};

/// The answer to the latest question. The last answer stays on screen while the next is worked out.
pub(super) struct Job<Question, Answer> {
    asked: Option<Question>,
    coming: Option<Receiver<Answer>>,
    answer: Option<Answer>,
}

impl<Question, Answer> Default for Job<Question, Answer> {
    fn default() -> Self {
        Self { asked: None, coming: None, answer: None }
    }
}

impl<Question: PartialEq, Answer: Send + 'static> Job<Question, Answer> {
    /// One question is worked on at a time, so those asked meanwhile are skipped for the newest.
    pub fn ask<Work: FnOnce() -> Answer + Send + 'static>(
        &mut self,
        context: &egui::Context,
        question: Question,
        prepare: impl FnOnce() -> Work,
    ) -> Option<&Answer> {
        match self.coming.as_ref().map(Receiver::try_recv) {
            Some(Ok(answer)) => (self.coming, self.answer) = (None, Some(answer)),
            Some(Err(TryRecvError::Disconnected)) => (self.coming, self.answer) = (None, None),
            Some(Err(TryRecvError::Empty)) | None => {}
        }
        if self.coming.is_none() && self.asked.as_ref() != Some(&question) {
            let ((sender, coming), context, work) =
                (crossbeam_channel::bounded(1), context.clone(), prepare());
            (self.asked, self.coming) = (Some(question), Some(coming));
            std::thread::spawn(move || {
                sender.send(work()).ok();
                context.request_repaint();
            });
        }
        self.answer.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.coming.as_ref().is_some_and(Receiver::is_empty)
    }
}
