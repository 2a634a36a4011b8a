//! The foot of a picture: the legend, and the words that a first-time reader will not know.

use egui::{Align, Layout, RichText, Ui};

use crate::view::{Scene, theme};

pub(super) fn show(ui: &mut Ui, scene: &Scene) {
    ui.horizontal(|ui| {
        ui.scope(theme::legend);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(RichText::new("lagscope").small())
        });
    });
    let (update, unit) = (scene.game.update_word, &scene.game.unit);
    let words = format!(
        "A client draws other players between two {update}s from the server (interpolated), guesses ahead of \
         the newest one (extrapolated), or holds them still (frozen). A server may move them back in time to \
         judge a shot (rewound). Observed: read from the recording. Modelled: worked out by the game's rules. \
         Lengths are in the game's own unit ({unit})."
    );
    ui.label(RichText::new(words).small().weak());
}
