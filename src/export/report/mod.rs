//! The report, for people and for programs.

mod json;
mod terminal;

pub use json::json;
pub use terminal::{shot_line, text};
