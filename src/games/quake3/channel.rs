//! One connection's netchan: which variant it is, its keys, and the messages that they open.

use super::unlock::{Locked, Locksmith};
use super::wire::client::{Lead, key_of_command};
use super::wire::messages::Message;
use super::wire::netchan::{Fragments, Header, Variant, ahead};
use super::wire::scrambling::{Unscrambler, clear_bytes};
use super::wire::text::CommandLog;
use super::wire::{Malformed, server};
use crate::transport::Way;

/// Sequences further than this from the newest are strays, until one follows another.
const NEAR: std::ops::Range<i32> = -128..1024;
/// A key that was worked out, and then fails this many messages in a row, was wrong.
const FAILURES_TO_DOUBT: u32 = 4;

/// Why a datagram gave no message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    /// A fragment that does not complete its message.
    Partial,
    Locked,
    Cut,
    Malformed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Belonging {
    Ours,
    Stray,
    /// The client has connected again, and the capture missed the handshake.
    Successor,
}

/// The part of the key of user commands that is not known. It stays the same while this does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seal {
    Feed,
    /// The text of the server command with this number, and perhaps the checksum feed as well.
    Command(u32),
}

#[derive(Debug, Default)]
pub struct Channel {
    /// Of the latest datagram from the client, if that was no fragment or completed its message.
    pub lead: Option<Lead>,
    /// By the way that they were sent.
    pub logs: [CommandLog; 2],
    pub feed: Option<u32>,
    /// The highest sequence each way.
    pub newest: [Option<u32>; 2],
    is_ioq3: bool,
    challenge: Option<u32>,
    /// What the last checksum that did not fit would make of the challenge.
    implied_challenge: Option<u32>,

    stray: [Option<u32>; 2],
    fragments: [Fragments; 2],
    unscramblers: [Unscrambler; 2],
    locksmiths: [Locksmith; 2],
    /// The low byte of the challenge, where that has been worked out.
    found_challenge: Option<u8>,
    failures: [u32; 2],
}

impl Channel {
    pub fn with_challenge(challenge: Option<u32>) -> Self {
        Self { challenge, ..Self::default() }
    }

    pub fn variant(&self) -> Variant {
        if self.is_ioq3 { Variant::Ioq3 } else { Variant::Legacy }
    }

    pub fn is_next(&self, way: Way, sequence: u32) -> bool {
        self.newest[way as usize].is_some_and(|newest| NEAR.contains(&ahead(sequence, newest)))
    }

    pub fn is_signed(&self, header: &Header) -> bool {
        self.challenge.is_some_and(|challenge| header.has_checksum_of(challenge))
    }

    /// Whether a datagram is this connection's. It settles the variant too.
    pub fn admit(&mut self, header: &Header, is_whole: bool) -> Belonging {
        let way = header.way();
        if self.is_signed(header) {
            self.is_ioq3 = true;
        } else if self.implied_challenge.is_some_and(|challenge| header.has_checksum_of(challenge))
            && self.newest[way as usize] != Some(header.sequence)
            && self.stray[way as usize] != Some(header.sequence)
        {
            if self.is_ioq3 {
                return Belonging::Successor;
            }
            (self.is_ioq3, self.challenge) = (true, self.implied_challenge);
        } else if self.is_ioq3 && (is_whole || header.body(Variant::Ioq3).is_some()) {
            self.implied_challenge = header.implied_challenge().or(self.implied_challenge);
            self.stray[way as usize] = Some(header.sequence);
            return Belonging::Stray;
        } else if self.challenge.is_none() && self.found_challenge.is_none() {
            self.implied_challenge = header.implied_challenge().or(self.implied_challenge);
        }
        self.admit_sequence(way, header.sequence)
    }

    fn admit_sequence(&mut self, way: Way, sequence: u32) -> Belonging {
        let newest = self.newest[way as usize].get_or_insert(sequence);
        let step = ahead(sequence, *newest);
        if !NEAR.contains(&step) {
            let stray = self.stray[way as usize].replace(sequence);
            if stray.is_none_or(|stray| !(1..16).contains(&ahead(sequence, stray))) {
                return Belonging::Stray;
            } else if step < 0 {
                return Belonging::Successor;
            }
        }
        if step > 0 {
            *newest = sequence;
        }
        Belonging::Ours
    }

    /// Gets at the plain bytes of the message that a datagram holds or completes, and has `read` read them.
    #[inline]
    pub fn read<'a>(
        &mut self,
        header: &Header,
        is_whole: bool,
        read: impl FnOnce(&[u8]) -> Result<Message<'a>, Malformed>,
    ) -> Result<Message<'a>, Unread> {
        let way = header.way();
        self.lead = None;
        let body = header.body(self.variant()).ok_or(Unread::Cut)?;
        if !is_whole {
            let has_lead = way == Way::Up && !header.is_fragment && body.len() >= clear_bytes(way);
            self.lead = has_lead.then(|| Lead::of(body));
            return Err(Unread::Cut);
        }
        let joined;
        let bytes = if header.is_fragment {
            joined = self.fragments[way as usize].add(header.sequence, body).ok_or(Unread::Partial)?;
            &joined
        } else {
            body
        };
        self.lead = (way == Way::Up).then(|| Lead::of(bytes));
        let plain = if self.is_ioq3 {
            bytes
        } else {
            self.unscramble(way, header.sequence, bytes).ok_or(Unread::Locked)?
        };
        let message = read(plain).ok().filter(|message| message.is_exact());
        let failures = &mut self.failures[way as usize];
        *failures = if message.is_some() { 0 } else { failures.saturating_add(1) };
        if *failures == FAILURES_TO_DOUBT {
            self.locksmiths[way as usize].forget_key();
            self.found_challenge = None;
        }
        message.ok_or(Unread::Malformed)
    }

    /// As much as is known of the rest of the key of a message's user commands, and what is not.
    pub fn input_key(&self, lead: Lead) -> (u16, Option<Seal>) {
        let text = self.logs[Way::Down as usize].text(lead.server_command);
        let seal = match (text, self.feed) {
            (None, _) => Some(Seal::Command(lead.server_command)),
            (_, None) => Some(Seal::Feed),
            _ => None,
        };
        ((self.feed.unwrap_or(0) ^ text.map_or(0, key_of_command)) as u16, seal)
    }

    /// A legacy message, if its key has been seen or can be worked out.
    fn unscramble(&mut self, way: Way, sequence: u32, message: &[u8]) -> Option<&[u8]> {
        let (salt, command) = match self.lead {
            Some(lead) => ((lead.server_id ^ lead.acknowledged) as u8, lead.server_command),
            None => (sequence as u8, server::acknowledged_command(message)),
        };
        let challenge = self.challenge.map(|challenge| challenge as u8).or(self.found_challenge);
        let seen = challenge.zip(self.logs[way.back() as usize].text(command));
        let (challenge, text) = match seen {
            Some(seen) => seen,
            None => {
                let key = self.locksmiths[way as usize].key(Locked { way, message, salt, command })?;
                // Only a client's commands are known well enough to tell the first letter from the challenge.
                if way == Way::Down {
                    self.found_challenge = Some(key.challenge);
                }
                (key.challenge, &key.text[..])
            }
        };
        Some(self.unscramblers[way as usize].unscramble(message, way, challenge ^ salt, text))
    }
}
