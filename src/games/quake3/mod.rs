mod profiles;

use super::Game;

pub static GAME: Game = Game { profiles: profiles::PROFILES, ..Game::new("quake3", |_| None, |_| todo!()) };
