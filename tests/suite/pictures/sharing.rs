//! Annotating and exporting, as a user of the window does it.

use std::fs;
use std::path::Path;

use egui::accesskit::Role;
use egui::{Key, Modifiers, OutputCommand, Pos2, Shape, vec2};
use egui_kittest::kittest::Queryable;
use lagscope::app::{File, Travel, share};
use lagscope::netcode::Span;
use lagscope::view::timeline::Stretch;

use super::{STUDY, own_capture};
use crate::window::harness::User;

fn user_of(capture: &Path) -> User {
    let mut user = User::new();
    user.command(File::Open(vec![capture.to_owned()]));
    user
}

/// Where some words are painted, whether or not a widget holds them.
fn painted(user: &User, words: &str) -> Option<Pos2> {
    user.harness.output().shapes.iter().find_map(|clipped| match &clipped.shape {
        Shape::Text(text) if text.galley.text().starts_with(words) => {
            Some(text.visual_bounding_rect().center())
        }
        _ => None,
    })
}

fn save(user: &mut User, folder: &Path, ending: &str) -> Vec<u8> {
    user.click("Save");
    user.wait_until(|user| user.sees("Saved "));
    let mut files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    fs::read(files.find(|file| file.to_str().unwrap().ends_with(ending)).unwrap()).unwrap()
}

#[test]
fn an_arrow_is_drawn_moved_undone_and_there_after_a_restart() {
    let (_folder, capture) = own_capture();
    let mut user = user_of(&capture);
    let tail = painted(&user, "Drawn on screen").unwrap() + vec2(0.0, 60.0);
    user.click("Arrow");
    user.drag(Modifiers::NONE, tail, tail + vec2(50.0, 50.0));
    user.type_text("right there");
    user.press(Key::Enter);
    let first = painted(&user, "right there").unwrap();
    user.drag(Modifiers::NONE, first, first + vec2(0.0, 70.0));
    assert!(painted(&user, "right there").unwrap().y > first.y + 30.0);
    user.click("Undo");
    assert_eq!(painted(&user, "right there"), Some(first));
    assert_eq!(painted(&user_of(&capture), "right there"), Some(first));
    user.click("Undo");
    assert_eq!(painted(&user_of(&capture), "right there"), None);
}

#[test]
fn a_shots_note_reaches_its_picture_and_its_clip_opens() {
    let (folder, capture) = own_capture();
    let mut user = user_of(&capture);
    user.harness.get_by_role(Role::MultilineTextInput).focus();
    user.settle();
    user.type_text("on my screen it hit");
    user.click("Export picture");
    user.wait_until(|user| user.sees("Preview"));
    user.click("SVG");
    let svg = String::from_utf8(save(&mut user, folder.path(), ".svg")).unwrap();
    assert!(svg.contains("Note: on my screen it hit"));
    user.click("Clip");
    let clip = crate::support::study_of_bytes(save(&mut user, folder.path(), ".jsonl"));
    assert_eq!(super::worst(&clip).headline(), super::worst(&STUDY).headline());
}

#[test]
fn an_anonymous_picture_of_the_window_names_no_one() {
    let (folder, capture) = own_capture();
    let mut user = user_of(&capture);
    assert!(user.sees("Grunt"));
    ["Export picture", "The whole window", "SVG", "Call players by"]
        .into_iter()
        .for_each(|label| user.click(label));
    let svg = String::from_utf8(save(&mut user, folder.path(), "window.svg")).unwrap();
    assert!(svg.contains("player 1") && svg.contains("Drawn on screen") && !svg.contains("Grunt"));
    assert!(!svg.contains("Privacy"), "the dialog is in its own picture");
}

#[test]
fn a_named_range_comes_back_on_the_timeline() {
    let (_folder, capture) = own_capture();
    let mut user = user_of(&capture);
    let shot = super::worst(&STUDY).shot.at;
    user.command(Travel::SelectRange(Some(Stretch::around(shot, Span::from_secs(1)))));
    user.click("Go");
    user.click("Named ranges");
    user.click_at(painted(&user, "Name the selected range").unwrap());
    user.type_text("the outage");
    user.press(Key::Enter);
    assert!(painted(&user_of(&capture), "the outage").is_some());
}

#[test]
fn the_clipboard_gets_the_shots_picture() {
    let mut user = user_of(&own_capture().1);
    user.window().apply(share::Command::CopyPicture);
    user.wait_until(|user| {
        let mut commands = user.harness.output().platform_output.commands.iter();
        commands.any(|command| matches!(command, OutputCommand::CopyImage(image) if image.width() == 1800))
    });
}
