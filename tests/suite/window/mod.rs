//! The window, driven through its widgets and its keys.

pub mod harness;
mod layouts;
mod made_up;
mod timeline;
