//! The targets' bodies live with the tests, which replay what is found here.

#[path = "../../tests/suite/robustness/targets.rs"]
mod targets;

pub use targets::run;
