//! Annotating and exporting.
