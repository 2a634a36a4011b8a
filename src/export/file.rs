//! Writes a file so that a failure leaves what was there before.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::recording::Error;

/// Replaces `path` in one step, once all is written. It refuses to replace one of `inputs`.
pub fn write(
    path: &Path,
    inputs: &[PathBuf],
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == real)) {
        return Err(Error::new("this is an input, and will not be overwritten; choose another name")
            .of(path.display()));
    }
    replace(&real, contents).map_err(|error| {
        // The library's own message would name the temporary file.
        let cause = if error.get_ref().is_some() { error.kind().to_string() } else { error.to_string() };
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "its folder does not exist".into(),
            io::ErrorKind::Other | io::ErrorKind::InvalidData => error.to_string(),
            _ => cause,
        };
        Error::new(format!("cannot write {}: {cause}", path.display()))
    })
}

fn replace(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        contents(&mut out).and_then(|()| out.flush())
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(&File::options().write(true).open(path)?);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    fill(draft.as_file())?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
