//! The open telemetry format, and an emitter for Rust engines.
