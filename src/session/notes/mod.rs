//! The user's annotations, and their file.
