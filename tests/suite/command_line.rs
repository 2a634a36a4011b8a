//! `report` and `export`, as scripts use them.

use std::fs;

use serde_json::Value;

use crate::support::{refusal, rows, run, stdout};

const CLIENT: &str = "captures/sauerbraten/lossy/client.pcap.zst";
const SERVER: &str = "captures/sauerbraten/lossy/server.pcap.zst";

fn report(args: &[&str]) -> Value {
    serde_json::from_str(&stdout([&["report", "--json"], args].concat())).unwrap()
}

#[test]
fn a_missing_empty_or_foreign_file_gets_one_line() {
    let scratch = tempfile::tempdir().unwrap();
    let path = |name| scratch.path().join(name).display().to_string();
    fs::write(path("empty"), "").unwrap();
    fs::write(path("letter"), "Dear admin, my shots do not count.\n").unwrap();
    for (name, cause) in [("absent", "no such file"), ("empty", "empty"), ("letter", "not a capture")] {
        let message = refusal(["report", &path(name)]);
        let (file, said) = message.split_once(&format!("{name}: ")).unwrap();
        assert!(file.starts_with("lagscope: ") && said.to_lowercase().contains(cause), "{message}");
    }
}

#[test]
fn the_json_report_agrees_with_the_shots_table() {
    let (report, shots) = (report(&[SERVER]), rows(stdout(["export", "shots", SERVER]).as_bytes()));
    let duds = shots.iter().filter(|shot| shot["outcome"] == "dud").count();
    assert_eq!(
        (report["shots"]["total"].as_u64(), report["shots"]["disputed"].as_u64()),
        (Some(131), Some(34))
    );
    assert_eq!((shots.len(), duds), (131, 34));
    assert!(shots.iter().enumerate().all(|(index, shot)| shot["shot"] == (index + 1).to_string()));
    assert_eq!((&report["packets"], &report["datagrams"]), (&15710.into(), &15710.into()));
    assert_eq!(report["diagnosis"]["trouble"], "links");
    assert_eq!(report["links"].as_array().unwrap().last().unwrap()["name"], "bravo");
}

#[test]
fn one_link_alone_does_not_clear_or_blame_the_server() {
    assert_eq!(report(&[CLIENT])["diagnosis"]["trouble"], "unknown");
}

#[test]
fn the_limit_on_disputed_shots_sets_the_exit_status() {
    let status = |limit| run(["report", SERVER, "--max-disputed", limit]).status.code();
    assert_eq!([status("25"), status("27%"), status("-1")], [Some(1), Some(0), Some(2)]);
    let no_shots = run(["report", "captures/teeworlds/0.7/client.pcap.zst", "--max-disputed", "5"]);
    assert_eq!(no_shots.status.code(), Some(2));
}

#[test]
fn every_table_has_the_promised_columns() {
    let promised = [
        ("positions", "unix_us,game_ms,entity,x,y,z,server,match"),
        ("frames", "unix_us,game_ms,viewer,entity,x,y,z,mode,true_x,interp_y,extrap_z,server,match"),
        (
            "shots",
            "shot,unix_us,game_ms,shooter,weapon,client_target,server_target,outcome,cause,certain,\
             client_margin,server_margin,server,match",
        ),
        ("deaths", "unix_us,game_ms,attacker,target,weapon,server,match"),
        ("packets", "unix_us,source,destination,bytes"),
    ];
    for (table, columns) in promised {
        let rows = rows(stdout(["export", table, CLIENT, "--every-ms", "500"]).as_bytes());
        assert!(columns.split(',').all(|column| rows[0].contains_key(column)), "{table}");
        assert!(rows.is_sorted_by_key(|row| row["unix_us"].parse::<i64>().unwrap()), "{table}");
    }
}

#[test]
fn an_absent_viewer_or_match_is_refused_with_those_that_exist() {
    assert!(refusal(["export", "frames", CLIENT, "--viewer", "9"]).contains("its viewers are: 0"));
    assert!(refusal(["report", CLIENT, "--match", "2"]).contains("this input has 1"));
}

#[test]
fn an_input_is_never_overwritten() {
    let scratch = tempfile::tempdir().unwrap();
    let copy = scratch.path().join("match.pcap.zst").display().to_string();
    let size = fs::copy(crate::support::root().join(CLIENT), &copy).unwrap();
    let same_file = format!("{}/./match.pcap.zst", scratch.path().display());
    assert!(refusal(["export", "shots", &copy, "-o", &same_file]).contains("will not be overwritten"));
    assert_eq!(fs::metadata(&copy).unwrap().len(), size);
}

#[test]
fn anonymised_output_has_no_names() {
    for command in [&["report"][..], &["report", "--json"], &["export", "shots"]] {
        assert!(stdout([command, &[SERVER]].concat()).contains("alpha"));
        assert!(!stdout([command, &[SERVER, "--anonymise"]].concat()).contains("alpha"), "{command:?}");
    }
}

#[test]
fn every_subcommand_has_examples_and_completions() {
    let completions = stdout(["completions", "bash"]);
    for name in ["report", "export", "attach", "picture", "clip", "simulate", "what-if", "completions"] {
        assert!(stdout([name, "--help"]).contains(&format!("  lagscope {name}")), "{name}");
        assert!(completions.contains(name));
    }
}

#[test]
fn a_tick_that_was_never_logged_is_not_reported() {
    let scratch = tempfile::tempdir().unwrap();
    let log = scratch.path().join("log").display().to_string();
    let sample =
        fs::read_to_string(crate::support::root().join("tests/suite/telemetry/version-1.jsonl")).unwrap();
    let shots = sample.lines().filter(|line| line.contains(r#""fired""#) || line.contains(r#""judged""#));
    fs::write(&log, shots.collect::<Vec<_>>().join("\n")).unwrap();
    let report = report(&[&log]);
    assert!(
        report["shots"]["judged"].as_u64() > Some(0) && report["matches"][0]["tick_hz"].is_null(),
        "{report}"
    );
}
