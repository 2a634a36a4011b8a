//! Cube 2: Sauerbraten, protocol 260.
//!
//! Each client decides its own position and its own hits, and extrapolates everyone else. The server
//! relays positions and never tests a shot's geometry, so verdicts differ only over timing and state.
//!
//! `server` takes ENet's packets; `up` and `down` read them into the `world` that the server had and each
//! client's `screen`. A shot waits in the `ledger` for its `ruling`, and leaves with its `evidence`.

mod broadcasts;
mod cadence;
mod demo;
mod down;
mod evidence;
mod layouts;
mod ledger;
mod messages;
mod news;
mod physics;
mod position;
mod profiles;
mod reader;
mod roster;
mod rules;
mod ruling;
mod screen;
mod server;
mod track;
mod up;
mod world;

use std::net::SocketAddr;

use layouts::number;
use messages::Messages;
use reader::Reader;
use server::Server;

use super::Game;
use crate::capture::Datagram;
use crate::transport::Way;
use crate::transport::enet::{Envelope, Host};

const NAME: &str = "sauerbraten";

pub static GAME: Game = Game {
    profiles: profiles::PROFILES,
    demos: Some(demo::DEMOS),
    ..Game::new(NAME, recognise, |server| Box::new(Host::new(server, NAME, Server::new(Some(server)))))
};

/// The protocols of the game's editions, with room for later ones.
const PROTOCOLS: std::ops::Range<i32> = 250..300;
/// Short packets of another game could pass for one of this game's by chance, but not for this many.
const FEWEST_MATCHING: usize = 4;

/// By the server's greeting; or mid-game, by packets that all parse, of which a ping shows who is who.
fn recognise(datagrams: &[Datagram]) -> Option<SocketAddr> {
    let (mut server, mut matching, mut foreign) = (None, 0, 0);
    for datagram in datagrams {
        let envelope = Envelope::open(datagram);
        foreign += usize::from(envelope.is_none());
        for command in envelope.iter().flat_map(Envelope::commands).filter(|command| command.channel < 2) {
            let Some(packet) = command.whole_packet().filter(|packet| !packet.is_empty()) else { continue };
            let [first, _, protocol] = Reader::new(packet).ints();
            let parses = |way| {
                let mut messages = Messages::new(packet, way, None);
                messages.by_ref().last().filter(|_| !messages.broke).map(|last| last.number)
            };
            let (up, down) = (parses(Way::Up), parses(Way::Down));
            if command.channel == 1
                && first == number::SERVINFO
                && PROTOCOLS.contains(&protocol)
                && down.is_some()
            {
                return Some(datagram.source);
            }
            match (command.channel, up, down) {
                (0, Some(number::POS), _) => matching += 1,
                (1, Some(number::PING), None) => {
                    (server, matching) = (Some(datagram.destination), matching + 1)
                }
                (1, None, Some(number::PONG)) => (server, matching) = (Some(datagram.source), matching + 1),
                (_, None, None) => foreign += 1,
                _ => {}
            }
        }
        (foreign <= 1 + matching / 8).then_some(())?;
    }
    server.filter(|_| matching >= FEWEST_MATCHING)
}
