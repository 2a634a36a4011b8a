use std::net::UdpSocket;

use egui::{Key, Modifiers};

use crate::window::harness::User;

fn in_the_dialog() -> User {
    let mut user = User::new();
    user.press_with(Modifiers::COMMAND, Key::L);
    user
}

#[test]
fn the_dialog_says_what_is_still_wanted() {
    let mut user = in_the_dialog();
    user.assert_sees("sends nothing to the game");
    user.click("Through ssh");
    user.assert_sees("Name the host.");
    user.click("Host");
    user.type_text("a b");
    user.click("Ports");
    user.type_text("27960, 70000");
    user.assert_sees("Ports are numbers");
    user.press(Key::Backspace);
    user.click("Attach");
    user.wait_until(|user| user.sees("`a b` is not a host"));
}

#[test]
fn it_listens_for_telemetry_until_stopped() {
    let port = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut user = in_the_dialog();
    user.click("Telemetry");
    user.click("Listen at");
    user.type_text(&port.to_string());
    user.press(Key::Enter);
    user.wait_until(|user| user.sees("Live"));
    user.assert_sees(&format!("telemetry at {port}"));
    user.click("Live");
    user.click("Stop listening");
    user.wait_until(|user| !user.sees("Live"));
}
