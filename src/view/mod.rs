//! Drawing, for the window and for files alike.
//!
//! Each view takes a [`Scene`], fills the rest of its `Ui`, and returns the [`Projection`] that it used.

pub mod annotations;
pub mod fonts;
pub mod labels;
pub mod ladder;
mod projection;
mod scene;
pub mod screen;
mod shot_marks;
mod solid;
pub mod theme;
pub mod timeline;
pub mod trials;
pub mod world;

pub use projection::Projection;
pub use scene::Scene;
