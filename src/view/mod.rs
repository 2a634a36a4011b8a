//! Drawing, for the window and for files alike.

pub mod timeline;
