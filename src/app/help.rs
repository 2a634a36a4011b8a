//! The overlay that lists the controls and says what the marks mean.

use egui::{Align, Id, Key, Layout, Modal, RichText, ScrollArea, Ui};

use super::keys::{self, Binding, GROUPS};
use super::widgets::{Icon, heading, icon_button};
use super::{Command, Context};
use crate::view::theme::{self, Palette};

const POINTER: [(&str, &str); 6] = [
    ("Move the cursor", "Drag"),
    ("Zoom about the pointer", "Wheel"),
    ("Pan", "Right-drag"),
    ("Select a range", "Shift+drag"),
    ("Fit the whole recording", "Double-click"),
    ("Scroll the rows", "Wheel on the names"),
];

pub(super) fn show(cx: &Context) {
    let room = cx.egui.content_rect().size() - egui::vec2(60.0, 40.0);
    let modal = Modal::new(Id::unique("help")).frame(egui::Frame::window(&cx.egui.global_style())).show(
        cx.egui,
        |ui| {
            ui.set_width(room.x.min(1020.0));
            egui::Sides::new().show(
                ui,
                |ui| ui.heading("Controls"),
                |ui| icon_button(ui, cx, Icon::Close, "Close the help", Command::ToggleHelp),
            );
            ScrollArea::vertical()
                .max_height(room.y - 50.0)
                .min_scrolled_height(room.y - 50.0)
                .show(ui, contents);
        },
    );
    let toggled = cx.egui.input(|input| input.key_pressed(Key::Questionmark) || input.key_pressed(Key::F1));
    if modal.should_close() || (toggled && modal.is_top_modal) {
        cx.send(Command::ToggleHelp);
    }
}

fn contents(ui: &mut Ui) {
    ui.spacing_mut().item_spacing = egui::vec2(28.0, 1.0);
    let [shots, table, time, timeline, world, pictures, window] = &*GROUPS;
    ui.columns_const(|[first, second, third]| {
        [shots, table, time].into_iter().for_each(|bindings| group(first, bindings));
        group(second, timeline);
        title(second, "Pointer on the timeline");
        POINTER.into_iter().for_each(|(what, how)| line(second, what, &[how.to_owned()]));
        group(second, world);
        [pictures, window].into_iter().for_each(|bindings| group(third, bindings));
    });
    ui.reset_style();
    title(ui, "Colours and marks");
    theme::legend(ui);
    ui.weak(
        "A shot is disputed when the shooter's screen and the server disagree about it. \
         Point at anything for what it means. Drag a panel's title to dock it elsewhere.",
    );
}

fn title(ui: &mut Ui, text: &str) {
    ui.add_space(12.0);
    heading(ui, text);
    ui.add_space(4.0);
}

fn group(ui: &mut Ui, (name, bindings): &(&str, Vec<Binding>)) {
    title(ui, name);
    for binding in bindings {
        let names: Vec<_> = binding.keys.iter().map(|(key, _)| keys::name(ui.ctx(), key)).collect();
        match &names[..] {
            [first, _, .., last] => line(ui, binding.what, &[format!("{first} to {last}")]),
            names => line(ui, binding.what, names),
        }
    }
}

fn line(ui: &mut Ui, what: &str, keys: &[String]) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.weak(what);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            for key in keys.iter().rev() {
                let cap = egui::Frame::new().fill(Palette::of(ui.ctx()).raised).corner_radius(4.0);
                cap.inner_margin(egui::Margin::symmetric(6, 1))
                    .show(ui, |ui| ui.label(RichText::new(key).small()));
            }
        });
    });
}
