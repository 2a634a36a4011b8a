//! Reliable commands, info strings and names.

use std::ops::Range;

use super::{Bits, Malformed};

/// The numbered commands in one message.
#[derive(Clone, Debug, Default)]
pub struct Commands {
    numbered: Vec<(u32, Range<usize>)>,
    text: Vec<u8>,
}

impl Commands {
    pub fn iter(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.numbered.iter().map(|(number, text)| (*number, &self.text[text.clone()]))
    }

    pub(super) fn clear(&mut self) {
        self.numbered.clear();
        self.text.clear();
    }

    pub(super) fn read(&mut self, bits: &mut Bits) -> Result<(), Malformed> {
        let (number, start) = (bits.read(32), self.text.len());
        bits.string(&mut self.text)?;
        self.numbered.push((number, start..self.text.len()));
        Ok(())
    }
}

/// The last commands that one side sent. The other direction's keys are made of them.
#[derive(Clone, Debug, Default)]
pub struct CommandLog {
    /// By number, modulo its length.
    texts: Vec<(u32, Vec<u8>)>,
    newest: u32,
}

impl CommandLog {
    const KEPT: usize = 64;

    pub fn text(&self, number: u32) -> Option<&[u8]> {
        let kept = self.texts.get(number as usize % Self::KEPT).filter(|kept| kept.0 == number);
        kept.map(|kept| &kept.1[..]).or((number == 0).then_some(&[]))
    }

    /// Keeps a command, and says whether it is a new one to act on.
    pub fn add(&mut self, number: u32, text: &[u8]) -> bool {
        self.texts.resize(Self::KEPT, Default::default());
        let kept = &mut self.texts[number as usize % Self::KEPT];
        kept.0 = number;
        text.clone_into(&mut kept.1);
        let is_new = number > self.newest;
        self.newest = self.newest.max(number);
        is_new
    }
}

/// A command's first word, and the rest.
pub fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii();
    let (word, rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

pub fn unquoted(text: &[u8]) -> &[u8] {
    let text = text.strip_prefix(b"\"").unwrap_or(text);
    text.split(|&character| character == b'"').next().unwrap_or(text)
}

pub fn number(text: &[u8]) -> Option<i32> {
    str::from_utf8(text).ok()?.trim().parse().ok()
}

/// Pairs in the form `\key\value\key\value`.
#[derive(Clone, Copy)]
pub struct Info<'a>(pub &'a [u8]);

impl<'a> Info<'a> {
    pub fn get(self, key: &str) -> Option<&'a [u8]> {
        let mut parts = self.0.strip_prefix(b"\\").unwrap_or(self.0).split(|&character| character == b'\\');
        std::iter::from_fn(|| parts.next().zip(parts.next()))
            .find_map(|(name, value)| name.eq_ignore_ascii_case(key.as_bytes()).then_some(value))
    }

    pub fn number(self, key: &str) -> Option<i32> {
        number(self.get(key)?)
    }

    pub fn text(self, key: &str) -> Option<String> {
        self.get(key).map(readable).filter(|text| !text.is_empty())
    }
}

/// Text without its colour codes, safe to show.
pub fn readable(text: &[u8]) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    loop {
        rest = match rest {
            [b'^', colour, rest @ ..] if *colour != b'^' => rest,
            [character, rest @ ..] => {
                plain.push(char::from(*character));
                rest
            }
            [] => return crate::recording::printable(plain.trim()),
        }
    }
}
