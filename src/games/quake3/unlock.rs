//! Works out the key of a scrambled connection whose start the capture missed.

use super::wire::netchan;
use super::wire::server::ServerMessage;
use super::wire::snapshots::Snapshots;
use crate::transport::Way;

/// What a client most often said last. The scoreboard key sends the first.
const USUAL_COMMANDS: [&[u8]; 8] =
    [b"score", b"", b"vdr", b"donedl", b"kill", b"team s", b"team f", b"vote yes"];
/// The usual commands are tried on this many messages under each key, in case one is damaged.
const TRIES: u32 = 3;

#[derive(Debug, Default)]
pub struct Locksmith {
    /// The low byte of the challenge, which is all that scrambling uses.
    pub challenge: Option<u8>,
    /// The number of the client command that the server's messages are scrambled with.
    number: u32,
    text: Option<Vec<u8>>,
    tries: u32,
}

impl Locksmith {
    /// The challenge and the text that open a server message: those that were seen, or else worked out.
    pub fn key<'a>(
        &'a mut self,
        message: &[u8],
        sequence: u32,
        number: u32,
        challenge: Option<u8>,
        seen: Option<&'a [u8]>,
    ) -> Option<(u8, &'a [u8])> {
        let challenge = challenge.or(self.challenge);
        if let Some(key) = challenge.zip(seen) {
            return Some(key);
        }
        if std::mem::replace(&mut self.number, number) != number {
            (self.text, self.tries) = (None, 0);
        }
        if self.text.is_none() && self.tries < TRIES {
            self.tries += 1;
            let challenges = challenge.map_or(0..=u8::MAX, |known| known..=known);
            let mut keys =
                USUAL_COMMANDS.into_iter().flat_map(|text| challenges.clone().map(move |it| (it, text)));
            let mut trial = Trial::default();
            let (challenge, text) =
                keys.find(|&(challenge, text)| trial.opens(message, sequence, challenge, text))?;
            (self.challenge, self.text) = (Some(challenge), Some(text.to_vec()));
        }
        self.challenge.zip(self.text.as_deref())
    }
}

#[derive(Default)]
struct Trial {
    plain: Vec<u8>,
    message: ServerMessage,
    snapshots: Snapshots,
}

impl Trial {
    fn opens(&mut self, message: &[u8], sequence: u32, challenge: u8, text: &[u8]) -> bool {
        netchan::unscramble(message, Way::Down, challenge ^ sequence as u8, text, &mut self.plain);
        self.message.read(&self.plain, sequence, &mut self.snapshots).is_ok()
            && self.message.is_exact
            && self.message.has_snapshot
    }
}
