//! The what-if panel.
