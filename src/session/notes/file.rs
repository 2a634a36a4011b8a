//! One notes file: versioned RON, replaced in a single step.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Note, NoteId};
use crate::recording::Error;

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

/// Read first and alone, since a newer file may hold anything else.
#[derive(Deserialize)]
#[serde(rename = "Stored")]
struct Versioned {
    version: u32,
}

fn ron() -> ron::Options {
    ron::Options::default().with_default_extension(ron::extensions::Extensions::UNWRAP_NEWTYPES)
}

/// A missing or blank file has no notes.
pub(super) fn read(path: &Path) -> Result<Contents, Error> {
    let mut text = String::new();
    let read = File::open(path).and_then(|file| {
        if file.metadata()?.len() > MAX_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
        }
        encoding_rs_io::DecodeReaderBytes::new(file.take(MAX_BYTES)).read_to_string(&mut text)
    });
    match read {
        Err(error) if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Err(Error::new(error))
        }
        _ if text.trim().is_empty() => Ok(Contents::default()),
        _ => parse(&text),
    }
    .map_err(|error| error.of(path.display()))
}

fn parse(text: &str) -> Result<Contents, Error> {
    let located = |error: ron::error::SpannedError| {
        let start = error.span.start;
        Error::new(format_args!("line {}, column {}: {}", start.line, start.col, error.code))
    };
    let Versioned { version } = ron().from_str(text).map_err(located)?;
    if version > VERSION {
        return Err(Error::new(format_args!(
            "it is of version {version}, and this lagscope reads version {VERSION}"
        )));
    }
    let stored: Stored = ron().from_str(text).map_err(located)?;
    let mut contents = Contents { removed: stored.removed, ..Contents::default() };
    stored.notes.into_iter().for_each(|(id, note)| _ = contents.add(id, note));
    Ok(contents)
}

pub(super) fn write(path: &Path, contents: &Contents) -> io::Result<()> {
    let notes = contents.notes.clone().into_iter().collect();
    let stored = Stored { version: VERSION, notes, removed: contents.removed.clone() };
    let text = ron()
        .to_string_pretty(&stored, ron::ser::PrettyConfig::new().depth_limit(2))
        .map_err(io::Error::other)?;
    if text.len() as u64 >= MAX_BYTES {
        return Err(io::Error::other(format!("the notes have outgrown {} MiB", MAX_BYTES >> 20)));
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    let open = |path: &Path| File::create_new(path);
    let mut draft = tempfile::Builder::new().prefix(".notes").make_in(folder, open)?;
    writeln!(draft, "{text}")?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).map_err(|failed| failed.error)
}

impl Contents {
    /// Adds a note beside, never over, any that has the id already. Returns the id that it got.
    pub fn add(&mut self, mut id: NoteId, note: Note) -> NoteId {
        if self.notes.contains_key(&id) {
            let last = self.notes.last_key_value().map_or(0, |(last, _)| last.0);
            let mut after = (last..=u64::MAX).chain(0..).map(NoteId);
            id = after.find(|id| !self.notes.contains_key(id)).unwrap_or(id);
        }
        self.notes.insert(id, note);
        id
    }
}
