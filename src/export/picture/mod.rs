//! Pictures, drawn by the window's own code with no display and no GPU.

mod canvas;
mod gif;
mod raster;
mod svg;

pub use canvas::{Canvas, Drawing, Format, render};
