//! A small shooter on renet, instrumented with `lagscope::probe`.
//!
//! A server and a client talk over loopback. The client shoots at a strafing bot, and the server rewinds
//! to judge each shot. Look for `probe.emit` in `game/server.rs` and `game/client.rs`.

mod game;

use std::process::ExitCode;

use game::{Failure, Pace, header};
use lagscope::probe::Probe;

const USAGE: &str = "usage: renet [--rewind-bug MS] [--seconds N] [--udp ADDRESS]

Writes server.jsonl and client.jsonl here, as fast as it can.
  --rewind-bug MS  the server tests each shot this much later than it should
  --seconds N      how long to play; 30 if left out
  --udp ADDRESS    play in real time, and send to `lagscope attach --probe` instead";

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Failure> {
    let (mut bug_ms, mut seconds, mut udp) = (0.0, 30.0, None);
    let mut words = std::env::args().skip(1);
    while let Some(option) = words.next() {
        match (option.as_str(), words.next()) {
            ("--rewind-bug", Some(value)) => bug_ms = value.parse().or(Err(USAGE))?,
            ("--seconds", Some(value)) => seconds = value.parse().or(Err(USAGE))?,
            ("--udp", Some(address)) => udp = Some(address),
            _ => return Err(USAGE.into()),
        }
    }
    let probe = |file| match &udp {
        Some(address) => Probe::udp(address, header()),
        None => Probe::file(file, header()),
    };
    let pace = if udp.is_some() { Pace::RealTime } else { Pace::Stepped };
    game::play(&probe("server.jsonl")?, &probe("client.jsonl")?, seconds, bug_ms / 1e3, pace)
}
