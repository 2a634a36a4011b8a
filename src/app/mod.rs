//! The window.

mod attach;
mod share;
mod what_if;

use crate::recording::Error;

/// Opens the window on the files, or on the built-in sample if there are none.
pub fn run(_files: Vec<std::path::PathBuf>) -> Result<(), Error> {
    todo!()
}
