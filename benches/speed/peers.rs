//! `report` against the fastest other tools that read the same files.

use std::path::Path;
use std::process::Command;

use crate::inputs::{Inputs, recording};
use crate::process::cost;

const LONG_CAPTURES: [(&str, u32); 2] =
    [("sauerbraten/lossy/server.pcap", 60), ("quake3/lossy-20hz/server.pcap", 100)];
/// The last two are never used for tuning.
const OTHER_CAPTURES: [(&str, u32); 3] = [
    ("quake3/ffa/server.pcap", 100),
    ("quake3/legacy/server.pcap", 100),
    ("sauerbraten/fast-both/server.pcap", 40),
];
const DEMOS: [&str; 2] = ["public/q3_cpma_duel_vq3_2008.dm_68", "public/q3_osp_duel_1.dm_68"];
/// UberDemoTools' program, which no package holds. It is timed if it is on the path.
const DEMO_PARSER: &str = "UDT_json";

pub fn run(binary: &Path, inputs: &Inputs) {
    for (name, times) in LONG_CAPTURES.into_iter().chain(OTHER_CAPTURES) {
        let file = inputs.repeated(name, times);
        let ours = cost(&[&binary, &"report", &file], 9);
        let peer = cost(&[&"tshark", &"-n", &"-q", &"-r", &file, &"-z", &"io,stat,0"], 3);
        let (faster, memory) = (peer.seconds / ours.seconds, ours.megabytes / peer.megabytes);
        println!(
            "{name} x{times}\n  report {ours}\n  tshark {peer}\n  {faster:.1}x faster, in {memory:.2} of the memory"
        );
    }
    for name in DEMOS {
        let file = recording(name);
        let (ours, peer) = (cost(&[&binary, &"report", &file], 5), cost(&[&"gzip", &"-1", &"-c", &file], 5));
        println!(
            "{name}\n  report {ours}\n  gzip   {peer}\n  {:.2} of gzip's time",
            ours.seconds / peer.seconds
        );
        if Command::new(DEMO_PARSER).output().is_ok() {
            let peer = cost(&[&DEMO_PARSER, &"-q", &"-c", &"-a=d", &file], 5);
            println!("  {DEMO_PARSER} {peer}\n  {:.1}x faster", peer.seconds / ours.seconds);
        }
    }
}

pub fn scaling(binary: &Path, inputs: &Inputs) {
    for (name, times) in LONG_CAPTURES {
        let files = [times, 10 * times].map(|times| inputs.repeated(name, times));
        let [long, longer] = files.each_ref().map(|file| cost(&[&binary, &"report", file], 3));
        std::fs::remove_file(&files[1]).expect("it was just made");
        let (time, memory) = (longer.seconds / long.seconds, longer.megabytes / long.megabytes);
        println!(
            "{name}\n  x{times:<5}{long}\n  x{:<5}{longer}\n  {time:.1}x the time, {memory:.1}x the memory",
            10 * times
        );
    }
}
