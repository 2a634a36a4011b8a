//! Long inputs, made from the reference recordings that lie beside the checkout.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub struct Inputs {
    scratch: TempDir,
}

pub fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn recording(name: &str) -> PathBuf {
    in_checkout("../shared/recordings").join(name)
}

impl Inputs {
    pub fn new() -> Self {
        Self { scratch: tempfile::tempdir().expect("a scratch folder") }
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// A recording played `times` times in a row.
    pub fn repeated(&self, name: &str, times: u32) -> PathBuf {
        let path = self.scratch(&format!("{times}x-{}", name.replace('/', "-")));
        if !path.exists() {
            let mut retime = Command::new(in_checkout("../shared/tools/retime"));
            retime.arg(recording(name)).arg(&path).arg(format!("--repeat={times}"));
            assert!(retime.status().is_ok_and(|status| status.success()), "cannot repeat {name}");
            // Or else writing it out takes a core while it is being timed.
            File::open(&path).and_then(|file| file.sync_all()).expect("it was just made");
        }
        path
    }
}
