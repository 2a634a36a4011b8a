//! Times whole commands, start-up included, and threads.

use std::ffi::OsStr;
use std::fmt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:9.1} ms {:6.0} MB", self.seconds * 1e3, self.megabytes)
    }
}

pub type Words<'a> = &'a [&'a dyn AsRef<OsStr>];

pub fn cost(words: Words, runs: usize) -> Cost {
    side_by_side(&[words], runs)[0]
}

/// The median time of at least `runs` runs (more for quick commands), and the peak memory.
///
/// The commands take turns, so that a slow spell of the machine's falls on all of them.
pub fn side_by_side(commands: &[Words], runs: usize) -> Vec<Cost> {
    let commands: Vec<Vec<&OsStr>> =
        commands.iter().map(|words| words.iter().map(|word| word.as_ref()).collect()).collect();
    let megabytes: Vec<f64> = commands.iter().map(|words| peak_megabytes(words)).collect();
    let (began, mut times) = (Instant::now(), vec![Vec::new(); commands.len()]);
    while times[0].len() < runs || began.elapsed() < Duration::from_secs(commands.len() as u64) {
        commands.iter().zip(&mut times).for_each(|(words, times)| times.push(time(words)));
    }
    let cost = |(mut times, megabytes): (Vec<Duration>, f64)| {
        times.sort();
        Cost { seconds: times[times.len() / 2].as_secs_f64(), megabytes }
    };
    times.into_iter().zip(megabytes).map(cost).collect()
}

fn peak_megabytes(words: &[&OsStr]) -> f64 {
    // This run also warms the file cache.
    let measured = Command::new("time").args(["-f", "%M"]).args(words).stdout(Stdio::null()).output();
    let measured = measured.expect("GNU time is installed");
    let said = String::from_utf8_lossy(&measured.stderr);
    assert!(measured.status.success(), "{words:?} failed: {said}");
    let kilobytes: f64 = said.lines().last().and_then(|line| line.parse().ok()).expect("a size");
    kilobytes * 1024.0 / 1e6
}

fn time(words: &[&OsStr]) -> Duration {
    let start = Instant::now();
    Command::new(words[0])
        .args(&words[1..])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .expect("it ran");
    start.elapsed()
}

/// The CPU time that this thread has used.
#[cfg(unix)]
pub fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Time on the wall stands in, which can only be more.
#[cfg(not(unix))]
pub fn thread_time() -> Duration {
    std::time::UNIX_EPOCH.elapsed().expect("it is after 1970")
}
