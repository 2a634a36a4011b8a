//! Scenarios and what-if, on the same netcode rules as the analysis.
//!
//! A [`Scenario`] runs as a [`Simulation`], which tells of itself in telemetry as a real game would.

mod model;
mod play;
mod scenario;
mod statistics;

pub use model::Missing;
pub use play::{Simulation, open};
pub use scenario::{Builtin, Drawing, Rewinding, SCENARIOS, Scenario, WhenDry, is_scenario, profiles};
pub use statistics::{Share, Spread};
