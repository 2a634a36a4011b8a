mod profiles;

use super::Game;

pub static GAME: Game = Game { profiles: profiles::PROFILES, ..Game::new("unreal", |_| None, |_| todo!()) };
