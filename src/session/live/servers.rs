//! The servers that a live capture sees now.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use crate::games::GAMES;
use crate::recording::{Notice, Recording};

#[derive(Clone, Debug, PartialEq)]
pub struct ServerSeen {
    pub address: SocketAddr,
    pub game: &'static str,
    /// Whether its protocol was recognised. Any other flow may be a call or a download.
    pub is_game: bool,
    pub connections: usize,
    /// The clients whose contents cannot be read yet, with what unlocks each.
    pub locked: Vec<(SocketAddr, Notice)>,
}

/// Those with an open connection: games first, and then the busiest.
pub fn servers(recording: &Recording) -> Vec<ServerSeen> {
    let mut servers = BTreeMap::new();
    for link in recording.links.values().filter(|link| link.closed.is_none()) {
        let (Some(address), Some(client)) = (link.server, link.client) else { continue };
        let server = servers.entry(address).or_insert_with(|| ServerSeen {
            address,
            game: link.game,
            is_game: GAMES.iter().any(|game| game.name == link.game),
            connections: 0,
            locked: Vec::new(),
        });
        server.connections += 1;
        server.locked.extend(link.lock.clone().map(|lock| (client, lock)));
    }
    let mut servers: Vec<ServerSeen> = servers.into_values().collect();
    servers.sort_by_key(|server| (!server.is_game, usize::MAX - server.connections));
    servers
}

impl ServerSeen {
    /// Such as `3 connections, 1 locked`.
    pub fn counts(&self) -> String {
        let plural = if self.connections == 1 { "" } else { "s" };
        let locked =
            if self.locked.is_empty() { String::new() } else { format!(", {} locked", self.locked.len()) };
        format!("{} connection{plural}{locked}", self.connections)
    }
}
