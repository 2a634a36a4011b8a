//! Telemetry from any engine.
