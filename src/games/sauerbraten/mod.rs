mod profiles;

use super::Game;

pub static GAME: Game =
    Game { profiles: profiles::PROFILES, ..Game::new("sauerbraten", |_| None, |_| todo!()) };
