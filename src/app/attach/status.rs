//! The live capture in a few words, and the servers that it sees behind them.

use egui::{ScrollArea, Sides, Ui};

use super::Command;
use crate::app::widgets::{bind, drop_down, heading, notice, small};
use crate::app::{Context, File};
use crate::session::live::{ServerSeen, servers};
use crate::view::theme::Palette;

/// Other programs' flows can be many; games come first.
const MOST_SERVERS: usize = 12;

pub(super) fn show(ui: &mut Ui, cx: &Context) {
    let is_live = cx.document.is_live();
    let servers = if is_live { servers(&cx.study.recording) } else { Vec::new() };
    let games = servers.iter().filter(|server| server.is_game).count();
    let locked: usize = servers.iter().map(|server| server.locked.len()).sum();
    let label = match (is_live, games, locked) {
        (false, ..) => "Stopped".to_owned(),
        (_, 0, _) => "Live, no game yet".to_owned(),
        (_, 1, 0) => "Live, 1 server".to_owned(),
        (_, _, 0) => format!("Live, {games} servers"),
        _ => format!("Live, {locked} locked"),
    };
    let palette = Palette::of(ui.ctx());
    ui.scope(|ui| {
        ui.visuals_mut().override_text_color =
            is_live.then_some(if locked > 0 { palette.warning } else { palette.good });
        drop_down(ui, &label, false, |ui| details(ui, cx, &servers));
    });
}

fn details(ui: &mut Ui, cx: &Context, servers: &[ServerSeen]) {
    ui.set_width(420.0);
    ui.spacing_mut().item_spacing.y = 6.0;
    ScrollArea::vertical().id_salt("servers").max_height(320.0).show(ui, |ui| {
        servers.iter().take(MOST_SERVERS).for_each(|server| server_rows(ui, server));
    });
    if servers.is_empty() && cx.document.is_live() {
        heading(ui, "No server is being heard");
        ui.weak("Connect to one in the game. If you have, attach again on another interface.");
    }
    let recording = &cx.study.recording;
    let held = cx.document.held.as_ref().map(|held| format!(" Holding {}.", super::save::amount(held)));
    let counts = format!(
        "{} packets seen, {} dropped by the capture itself.",
        recording.packets, recording.capture_drops
    );
    if let Some(held) = held {
        ui.separator();
        ui.label(small(counts + &held));
    }
    ui.horizontal(|ui| {
        if cx.document.held.is_some() {
            bind(ui.button("Save the packets…"), cx, "Write what is held to a file", Command::ShowSave);
        }
        if cx.document.is_live() {
            bind(ui.button("Stop listening"), cx, "Stop, and keep what has come", File::Stop);
        }
    });
}

fn server_rows(ui: &mut Ui, server: &ServerSeen) {
    let name = |ui: &mut Ui| (heading(ui, &server.address.to_string()), ui.weak(server.game));
    Sides::new().show(ui, name, |ui| ui.weak(server.counts()));
    let mut locked: Vec<_> = server.locked.iter().collect();
    locked.sort_by_key(|(_, lock)| &lock.problem);
    for alike in locked.chunk_by(|a, b| a.1 == b.1) {
        let clients: Vec<String> = alike.iter().map(|(client, _)| client.to_string()).collect();
        let words = egui::RichText::new(format!("Locked: {}", clients.join(", ")));
        ui.add(egui::Label::new(words.color(Palette::of(ui.ctx()).warning)).wrap());
        notice(ui, &alike[0].1);
    }
}
