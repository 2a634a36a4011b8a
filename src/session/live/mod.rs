//! Attaching to a running game.
