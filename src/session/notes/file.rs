//! One notes file: versioned RON, replaced in a single step.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Note, NoteId};
use crate::recording::Error;
use crate::stored;

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Contents {
    pub notes: BTreeMap<NoteId, Note>,
    /// Notes of another file, which could not be changed, that no longer count.
    pub removed: Vec<NoteId>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    notes: Vec<(NoteId, Note)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    removed: Vec<NoteId>,
}

fn options() -> ron::Options {
    ron::Options::default().with_default_extension(ron::extensions::Extensions::UNWRAP_NEWTYPES)
}

/// A missing or blank file has no notes.
pub(super) fn read(path: &Path) -> Result<Contents, Error> {
    if path.symlink_metadata().is_err() {
        return Ok(Contents::default());
    }
    stored::ron::read(path, MAX_BYTES, |text| {
        let mut contents = Contents::default();
        if !text.trim().is_empty() {
            let stored: Stored = stored::ron::parse(&options(), text, VERSION)?;
            contents.removed = stored.removed;
            stored.notes.into_iter().for_each(|(id, note)| contents.add(id, note));
        }
        Ok(contents)
    })
}

pub(super) fn write(path: &Path, contents: &Contents) -> Result<(), Error> {
    let notes = contents.notes.clone().into_iter().collect();
    let stored = Stored { version: VERSION, notes, removed: contents.removed.clone() };
    stored::ron::write(path, &options(), ron::ser::PrettyConfig::new().depth_limit(2), MAX_BYTES, &stored)
}

impl Contents {
    /// Adds a note beside, never over, any that has the id already.
    pub fn add(&mut self, mut id: NoteId, note: Note) {
        if self.notes.contains_key(&id) {
            let last = self.notes.last_key_value().map_or(0, |(last, _)| last.0);
            let mut after = (last..=u64::MAX).chain(0..).map(NoteId);
            id = after.find(|id| !self.notes.contains_key(id)).unwrap_or(id);
        }
        self.notes.insert(id, note);
    }
}
