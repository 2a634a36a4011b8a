use std::io::{Cursor, Read};

use lagscope::capture::Input;

use super::forms::{MATCH, PLAIN};
use super::rewrite::pcap;
use super::try_feed;

fn refusal(input: Input) -> String {
    try_feed(&[input]).unwrap_err().to_string()
}

/// Gives a few bytes at a time, as a slow pipe does.
struct Trickle(Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.1 = self.1 % 300 + 1;
        let most = buffer.len().min(self.1);
        self.0.read(&mut buffer[..most])
    }
}

#[test]
fn what_cannot_be_read_is_refused_in_one_line() {
    assert_eq!(refusal(Input::path("absent.pcap")), "absent.pcap: no such file");
    assert_eq!(refusal(Input::path(".")), ".: it is a folder; name the files in it");
    assert_eq!(refusal(Input::bytes("a", vec![])), "a: it is empty");
    assert_eq!(refusal(Input::bytes("a\n", &b"hello"[..])), "a\u{fffd}: it is not a pcap or pcapng capture");
}

#[test]
fn a_slow_pipe_gives_what_the_file_does_but_only_once() {
    let plain = pcap(&MATCH);
    for bytes in [zstd::encode_all(&plain[..], 1).unwrap(), plain] {
        let input = Input::stream("pipe", Trickle(Cursor::new(bytes), 0));
        assert_eq!(input.head().unwrap()[..4], pcap(&[])[..4]);
        assert_eq!(try_feed(std::slice::from_ref(&input)).unwrap().datagrams, PLAIN.datagrams);
        assert!(refusal(input).contains("only once"));
    }
}

#[test]
fn a_compression_bomb_is_refused() {
    let frame = zstd::encode_all(&vec![0; 8 << 20][..], 1).unwrap();
    let mut reader = Input::bytes("bomb", frame.repeat(1000)).open().unwrap();
    let error = std::io::copy(&mut reader, &mut std::io::sink()).unwrap_err();
    assert!(error.to_string().contains("200 times its size"), "{error}");
}
