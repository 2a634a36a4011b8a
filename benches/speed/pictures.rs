//! One picture: drawn alone, and as a whole command that also reads its capture.

use std::path::Path;
use std::time::Instant;

use egui::Theme;
use lagscope::export::picture::{Canvas, Format, Sheet};
use lagscope::netcode::CaptureTime;
use lagscope::session::notes::Notes;
use lagscope::session::{self, Input, Options};

use crate::inputs::in_checkout;
use crate::process::cost;

pub fn run(binary: &Path) {
    for name in ["quake3/lossy-20hz/client", "sauerbraten/lossy/server"] {
        let capture = in_checkout(&format!("captures/{name}.pcap.zst"));
        let study = session::open(&[Input::path(&capture)], &Options::default()).expect("a recording");
        let (shots, notes) = (study.findings.worst(CaptureTime::MIN..CaptureTime::MAX, 10), Notes::default());
        println!("{name:30}{:>12}{:>12}{:>12}{:>22}", "median", "slowest", "size", "whole command");
        for format in [Format::Png, Format::Svg, Format::Gif] {
            // A fresh canvas for each, so that the cost of fonts is counted.
            let draw = |shot: &&_| {
                let (start, sheet) =
                    (Instant::now(), Sheet::of_shot(&study, shot, &notes, "").expect("its match"));
                let bytes = sheet.encode(&mut Canvas::new(Theme::Dark, format.usual_scale()), format);
                (start.elapsed(), bytes.expect("a picture").len())
            };
            let mut runs: Vec<_> = shots.iter().map(draw).collect();
            runs.sort();
            let [median, slowest] = [runs.len() / 2, runs.len() - 1].map(|at| runs[at].0.as_secs_f64() * 1e3);
            let (number, format) = (shots[0].number.to_string(), format.to_string());
            let whole = cost(
                &[&binary, &"picture", &capture, &"--shot", &number, &"--format", &format, &"-o", &"-"],
                3,
            );
            println!(
                "  {format:28}{median:9.1} ms{slowest:9.1} ms{:9} kB{whole}",
                runs[runs.len() / 2].1 / 1000
            );
        }
    }
}
