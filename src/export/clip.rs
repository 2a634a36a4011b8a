//! The seconds around a shot, as telemetry.
