//! The window's own files: versioned RON, replaced whole or not at all.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::recording::Error;

/// Far more than any layout or settings, and little enough to read at once.
const LARGEST: u64 = 256 * 1024;

/// Reads what `parse` makes of a file's text. Errors name the file.
pub fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Error>) -> Result<T, Error> {
    text(path).and_then(|text| parse(&text)).map_err(|error| error.of(path.display()))
}

fn text(path: &Path) -> Result<String, Error> {
    let file = File::open(path).map_err(Error::new)?;
    if file.metadata().map_err(Error::new)?.len() > LARGEST {
        return Err(Error::new(format_args!("it is larger than {} KiB", LARGEST / 1024)));
    }
    let mut decoded =
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file.take(LARGEST));
    let mut text = String::new();
    decoded.read_to_string(&mut text).map_err(Error::new)?;
    Ok(text)
}

/// A newer version is refused by its number, before any field that it added can be called a mistake.
pub fn parse<T: DeserializeOwned>(text: &str, newest: u32) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    match ron::from_str(text) {
        Ok(Header { version }) if version > newest => Err(Error::new(format_args!(
            "it is in version {version} of the format, and this lagscope reads up to version {newest}"
        ))),
        _ => ron::from_str(text).map_err(|error| {
            let place = error.span.start;
            Error::new(format_args!("line {}, column {}: {}", place.line, place.col, error.code))
        }),
    }
}

pub fn write(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let text = ron::ser::to_string_pretty(value, ron::ser::PrettyConfig::new()).map_err(Error::new)?;
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|error| Error::new(error).of(folder.display()))?;
    }
    crate::stored::file::write(path, &[], |out| writeln!(out, "{text}"))
}
