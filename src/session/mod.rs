//! The threads and channels that join a source to its results: what every front end opens.
//!
//! ```no_run
//! use lagscope::session::{self, Input, Options};
//!
//! let study = session::open(&[Input::path("client.pcap")], &Options::default())?;
//! for shot in study.findings.shots.iter().filter(|shot| shot.is_disputed()) {
//!     println!("{}", lagscope::analysis::explain(shot).sentence);
//! }
//! # Ok::<(), lagscope::recording::Error>(())
//! ```

pub mod live;
pub mod notes;
mod open;
pub mod probe;
mod study;
mod worker;

pub use crate::capture::Input;
pub use open::{check, open};
pub use study::Study;
pub use worker::{Keep, Options, Session, Status};
