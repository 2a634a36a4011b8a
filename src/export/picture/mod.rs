//! Pictures, with no display.
