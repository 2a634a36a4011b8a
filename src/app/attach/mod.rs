//! The Attach dialog.
