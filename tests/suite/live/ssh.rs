//! A stand-in ssh hands its command to a local shell, as sshd would, and a stand-in tcpdump plays a match.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use super::{Attached, ending_on_a_dud, report_of};
use crate::capture::forms::MATCH;
use crate::capture::rewrite::pcap;
use crate::support::command;

struct Remote(TempDir);

impl Remote {
    fn new(tcpdump: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("match.pcap"), pcap(&MATCH)).unwrap();
        for (name, script) in [("ssh", "for last; do :; done; exec sh -c \"$last\""), ("tcpdump", tcpdump)] {
            let path = folder.path().join(name);
            fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(0o700)).unwrap();
        }
        Self(folder)
    }

    fn attach(&self, args: &[&str]) -> Attached {
        let mut command = command();
        command.current_dir(self.0.path()).env("PATH", format!("{}:/usr/bin:/bin", self.0.path().display()));
        Attached::start(command, &[args, &["--json"]].concat())
    }
}

#[test]
fn an_interfaces_name_reaches_tcpdump_as_typed_and_no_shell_runs_it() {
    let remote = Remote::new("printf '%s\\n' \"$@\" > arguments; cat match.pcap");
    let name = "eth0'; touch ran; '$(touch ran) `touch ran` \"*\\";
    remote.attach(&["--ssh", "host.invalid", "-i", name, "--port", "27960"]).end().report();
    let arguments = fs::read_to_string(remote.0.path().join("arguments")).unwrap();
    assert!(
        arguments.contains(&format!("\n-i\n{name}\n")) && arguments.contains("port 27960"),
        "{arguments}"
    );
    assert!(!remote.0.path().join("ran").exists());
}

#[test]
fn a_host_that_could_be_an_option_or_a_command_is_refused() {
    for host in ["--ssh=-oProxyCommand=true", "--ssh=a`true`", "--ssh=a b", "--ssh="] {
        let ended = Remote::new("cat match.pcap").attach(&[host]).end();
        assert!(ended.code == Some(2) && ended.said.contains("is not a host"), "{}", ended.said);
    }
}

#[test]
fn a_broken_connection_keeps_what_arrived_and_says_why() {
    let remote = Remote::new("cat match.pcap; echo 'Connection reset by peer' >&2; exit 255");
    let ended = remote.attach(&["--ssh", "host.invalid"]).end();
    assert!(
        ended.said.contains("The connection to host.invalid broke (Connection reset by peer)"),
        "{}",
        ended.said
    );
    assert_eq!(ended.report()["shots"], report_of(pcap(&MATCH))["shots"]);
}

#[test]
fn without_permission_there_the_message_gives_the_fix() {
    let remote = Remote::new("echo \"tcpdump: any: You don't have permission to capture\" >&2; exit 1");
    let ended = remote.attach(&["--ssh", "host.invalid"]).end();
    assert!(ended.code == Some(2) && ended.said.contains("add --sudo"), "{}", ended.said);
}

#[test]
fn stopping_ends_tcpdump_on_a_quiet_link_and_counts_its_drops() {
    let remote = Remote::new(
        "trap 'echo 7 packets dropped by kernel >&2; exit' TERM; cat match.pcap; while :; do sleep 0.02; done",
    );
    let ended = remote.attach(&["--ssh", "host.invalid"]).until_it_says("Listening").signal("INT");
    assert_eq!(ended.report()["capture_drops"], 7);
    assert!(!ended.said.contains("broke"), "{}", ended.said);
}

#[test]
fn the_last_shot_settles_on_a_link_that_falls_silent() {
    let (remote, (capture, line)) = (Remote::new("cat match.pcap; exec sleep 60"), ending_on_a_dud());
    fs::write(remote.0.path().join("match.pcap"), &capture).unwrap();
    let attached = remote.attach(&["--ssh", "host.invalid", "--record", "a b.pcapng"]);
    let ended = attached.until_it_says(&line).signal("INT");
    assert_eq!(ended.report()["shots"], report_of(capture)["shots"]);
    assert!(ended.said.contains("lagscope report 'a b.pcapng' --html"), "{}", ended.said);
}

#[test]
fn a_port_after_the_host_is_shown_its_place() {
    let remote = Remote::new("echo 'ssh: Could not resolve hostname host.invalid:22: unknown' >&2; exit 255");
    assert!(remote.attach(&["--ssh", "host.invalid:22"]).end().said.contains("ssh://user@host:port"));
}
