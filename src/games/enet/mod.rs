use super::Game;

pub static GAME: Game = Game::new("enet", |_| None, |_| todo!());
