//! The limits and the style of the window's own files.

use std::path::Path;

use ron::Options;
use ron::ser::PrettyConfig;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::recording::Error;
use crate::stored::ron as stored;

/// Far more than any layout or settings, and little enough to read at once.
const LARGEST: u64 = 256 * 1024;

pub fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Error>) -> Result<T, Error> {
    stored::read(path, LARGEST, parse)
}

pub fn parse<T: DeserializeOwned>(text: &str, newest: u32) -> Result<T, Error> {
    stored::parse(&Options::default(), text, newest)
}

pub fn write(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    stored::write(path, &Options::default(), PrettyConfig::new(), LARGEST, value)
}
