//! The threads and channels that join a source to its results.

pub mod live;
pub mod notes;
