//! Attaching to a running server: the dialog, the live status, and saving what has been captured.

use egui::Ui;

use super::{Context, Opening};
use crate::recording::Error;
use crate::session::live::Target;

/// Opens the window on a live capture.
pub fn run(target: Target) -> Result<(), Error> {
    super::native::launch(|window| {
        window.open(Opening::source(target.title(), target.options(), move || target.open(None)));
    })
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    ShowDialog,
}

#[derive(Default)]
pub(crate) struct Attach {}

impl Attach {
    pub(super) fn apply(&mut self, _command: Command, _cx: &Context) {}

    /// The entries of the Attach menu.
    pub(super) fn menu(&mut self, ui: &mut Ui, cx: &Context) {
        super::widgets::menu_item(ui, cx, "Attach to a server…", Command::ShowDialog);
    }

    /// A few words in the top bar, after the title.
    pub(super) fn status(&mut self, _ui: &mut Ui, _cx: &Context) {}

    /// Called once a frame, after the panels.
    pub(super) fn dialogs(&mut self, _cx: &Context) {}
}
