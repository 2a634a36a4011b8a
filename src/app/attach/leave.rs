//! Asking before a live capture that is kept nowhere is let go of.

use egui::{Id, Label, Modal, RichText, Sides, Ui};

use super::save::{self, Save};
use crate::app::widgets::{heading, main_button};
use crate::app::{Context, Opening};

/// What the user was about to do.
pub(crate) enum Next {
    Quit,
    Open(Box<Opening>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answer {
    Leave,
    Stay,
}

pub(crate) struct Leaving {
    pub next: Next,
    save: Option<Save>,
}

impl Leaving {
    pub fn new(next: Next) -> Self {
        Self { next, save: None }
    }

    pub fn show(&mut self, cx: &Context) -> Option<Answer> {
        if let Some(save) = &mut self.save {
            let closed = save.show(cx);
            let answer = save.has_written().then_some(Answer::Leave);
            self.save.take_if(|_| closed);
            return answer;
        }
        let modal =
            Modal::new(Id::unique("leave capture")).frame(egui::Frame::window(&cx.egui.global_style()));
        let shown = modal.show(cx.egui, |ui| self.question(ui, cx));
        shown.inner.or_else(|| shown.should_close().then_some(Answer::Stay))
    }

    fn question(&mut self, ui: &mut Ui, cx: &Context) -> Option<Answer> {
        save::set_width(ui);
        let (doing, discard) = match self.next {
            Next::Quit => ("Quitting", "Discard and quit"),
            Next::Open(_) => ("Opening something else", "Discard and open"),
        };
        let held = cx.document.held.as_ref();
        let loss = match held {
            Some(held) => format!("{doing} lets go of the last {}.", save::amount(held)),
            None => format!(
                "{doing} lets go of it. It can only be kept by recording from the start, \
                 but a shot can still be exported as a clip."
            ),
        };
        heading(ui, "This live capture is not saved");
        ui.add(Label::new(RichText::new(loss).weak()).wrap());
        ui.add_space(4.0);
        let keep = |ui: &mut Ui| {
            let save = held.map(|_| main_button(ui, "Save…"));
            let cancel = ui.button("Cancel");
            // Enter must never be what loses the capture.
            if ui.memory(|memory| memory.focused().is_none()) {
                save.as_ref().unwrap_or(&cancel).request_focus();
            }
            if save.is_some_and(|save| save.clicked()) {
                self.save = held.cloned().map(Save::new);
            }
            cancel.clicked().then_some(Answer::Stay)
        };
        let (leave, stay) = Sides::new().show(ui, |ui| ui.button(discard).clicked(), keep);
        leave.then_some(Answer::Leave).or(stay)
    }
}
