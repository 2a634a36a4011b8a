//! Tests through the public API and the binary. They are one program, so that they link once.
#![cfg(feature = "cli")]

mod architecture;
mod capture;
mod causes;
mod docs;
mod live;
mod pictures;
mod quake3;
mod robustness;
mod sauerbraten;
mod simulate;
#[allow(dead_code)]
mod support;
mod telemetry;
mod transports;
#[cfg(feature = "window")]
mod window;
