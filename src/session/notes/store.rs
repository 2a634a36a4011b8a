//! Where a capture's notes are kept: beside it, or else in a spare file in the user's own folder.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::file::{self, Contents};
use crate::recording::{Error, Notice};

#[derive(Clone, Debug)]
pub(super) struct Store {
    /// `None` for a recording that has no file.
    beside: Option<PathBuf>,
    spare: PathBuf,
}

/// The notes on disk at one moment.
pub(super) struct Loaded {
    pub all: Contents,
    /// What lies beside the capture. A file that cannot be read is never written either.
    beside: Result<Contents, Error>,
    spare_damage: Option<Error>,
}

impl Store {
    pub fn new(capture: Option<&Path>, spare_folder: &Path) -> Self {
        let capture = capture.map(|path| path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        let key = capture
            .as_ref()
            .map_or(0, |path| xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes()));
        Self {
            beside: capture.map(|path| path.with_added_extension("notes.ron")),
            spare: spare_folder.join(format!("{key:016x}.notes.ron")),
        }
    }

    /// Keeps other windows from saving until it is dropped.
    pub fn lock(&self) -> io::Result<File> {
        let lock = self.spare.with_file_name("lock");
        lock.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create(lock).and_then(|file| file.lock().map(|()| file))
    }

    pub fn load(&self) -> Loaded {
        let beside = self.beside.as_deref().map_or_else(|| Ok(Contents::default()), file::read);
        let spare = file::read(&self.spare);
        let spare_damage = spare.as_ref().err().cloned();
        let mut all = spare.unwrap_or_default();
        for (id, note) in
            beside.iter().flat_map(|beside| &beside.notes).filter(|(id, _)| !all.removed.contains(id))
        {
            all.notes.entry(*id).or_insert_with(|| note.clone());
        }
        Loaded { all, beside, spare_damage }
    }

    /// Returns a notice if the notes are safe, but not where they belong.
    pub fn save(&self, loaded: &Loaded) -> Result<Option<Notice>, Error> {
        if loaded.spare_damage.is_some() {
            let aside = format!("{}.damaged", jiff::Timestamp::now().as_millisecond());
            fs::rename(&self.spare, self.spare.with_added_extension(aside)).map_err(Error::new)?;
        }
        let mut contents = Contents { notes: loaded.all.notes.clone(), removed: Vec::new() };
        let mut notice = loaded.notice();
        match (&self.beside, &loaded.beside) {
            (Some(path), Ok(beside)) => match file::write(path, &contents) {
                Ok(()) if self.spare.exists() => {
                    return fs::remove_file(&self.spare).map(|()| notice).map_err(Error::new);
                }
                Ok(()) => return Ok(notice),
                Err(error) => {
                    contents.removed =
                        beside.notes.keys().filter(|id| !contents.notes.contains_key(id)).copied().collect();
                    contents.notes.retain(|id, note| beside.notes.get(id) != Some(note));
                    notice = Some(Notice::new(
                        format_args!("Notes cannot be kept beside the capture: {error}."),
                        format_args!("They are kept in {}, and come back with it.", self.spare.display()),
                    ));
                }
            },
            _ => contents.removed.clone_from(&loaded.all.removed),
        }
        file::write(&self.spare, &contents).map(|()| notice)
    }
}

impl Loaded {
    pub fn notice(&self) -> Option<Notice> {
        let error = self.beside.as_ref().err().or(self.spare_damage.as_ref())?;
        let remedy = "That file is kept as it is, and new notes are saved apart until it can be read.";
        Some(Notice::new(format_args!("Cannot read {error}."), remedy))
    }
}
