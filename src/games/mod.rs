//! From datagrams, demos or telemetry to a recording. One folder a game: its wire format and its rules.

mod connections;
mod drops;
pub mod enet;
mod game;
pub mod quake3;
mod router;
pub mod sauerbraten;
mod scouting;
mod teeworlds;
pub mod telemetry;
mod udp;
pub mod unreal;
mod waiting;

pub use game::{Decoder, Demos, Game, Profile, Scout};
pub use router::{Router, Tap};

/// Every game and transport that is understood, the most particular first.
pub static GAMES: &[&Game] =
    &[&quake3::GAME, &sauerbraten::GAME, &unreal::GAME, &teeworlds::GAME, &enet::GAME];
