//! Replays under other settings, and the built-in scenarios.

use egui::Ui;

use super::{Arrange, Context, Panel};
use crate::analysis::JudgedShot;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Show,
}

/// It is made afresh for each recording that is opened.
#[derive(Default)]
pub(super) struct WhatIf {}

impl WhatIf {
    pub(super) fn apply(&mut self, command: Command, cx: &Context) {
        match command {
            Command::Show => cx.send(Arrange::Reveal(Panel::WhatIf)),
        }
    }

    /// The dockable panel.
    pub(super) fn panel(&mut self, _ui: &mut Ui, _cx: &Context) {}

    /// The entries of File > Open a scenario.
    pub(super) fn scenario_menu(&mut self, _ui: &mut Ui, _cx: &Context) {}

    /// In the inspector, under "What would help".
    pub(super) fn help(&mut self, _ui: &mut Ui, _cx: &Context, _shot: &JudgedShot) {}
}
