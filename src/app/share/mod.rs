//! Annotating and exporting.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use egui::{Rect, Ui};

use crate::netcode::CaptureTime;
use crate::session::Study;
use crate::view::{Projection, Scene};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Export,
}

#[derive(Default)]
pub(super) struct Share {}

impl Share {
    pub fn open(&mut self, _files: &[PathBuf]) {}

    pub fn shown(&mut self, study: &Arc<Study>) -> Arc<Study> {
        study.clone()
    }

    pub fn apply(&mut self, _command: Command) {}

    /// In the top bar, which is laid out from right to left.
    pub fn toolbar(&mut self, _ui: &mut Ui) {}

    pub fn annotate(&mut self, _ui: &mut Ui, _scene: &Scene, _projection: Projection) {}

    pub fn shot_note(&mut self, _ui: &mut Ui, _scene: &Scene) {}

    pub fn ranges(
        &mut self,
        _ui: &mut Ui,
        _scene: &Scene,
        _selected: Option<Range<CaptureTime>>,
    ) -> Option<Range<CaptureTime>> {
        None
    }

    pub fn finish(&mut self, _context: &egui::Context, _scene: &Scene, _panels: &[(&str, Rect)]) {}
}
