//! What an event costs the game's thread, and how fast telemetry is read.

use std::hint::black_box;
use std::time::{Duration, Instant};

use lagscope::probe::{Body, Event, Fired, Header, Probe, Ray, State, Tick, Update};
use lagscope::session::{self, Input, Keep, Options};

/// Events come in bursts, as from one frame of a busy server, with time between for the writer.
const BURST: u32 = 200;
const BURSTS: usize = 500;

fn update(t: f64, player: u32, seq: u32) -> Update {
    Update { t, player, time: f64::from(seq) / 20.0, seq: Some(seq), bytes: Some(300), ..Update::default() }
}

fn tick(seq: u32, players: u32) -> Event {
    let state = |id| State { id, pos: [id as f32 * 7.3, seq as f32 * 0.37, 24.125], ..State::default() };
    Tick { t: f64::from(seq) / 20.0, players: (0..players).map(state).collect(), time: None }.into()
}

fn shot(seq: u32) -> Event {
    let (ray, bodies) = (Some(Ray::default()), vec![Body::default()]);
    Fired { shot: seq.into(), weapon: Some("rifle".into()), ray, bodies, ..Fired::default() }.into()
}

/// Building the event is part of the cost.
fn emitting(name: &str, event: impl Fn(u32) -> Event) {
    let file = tempfile::NamedTempFile::new().expect("a scratch file");
    let probe = Probe::file(file.path(), Header::new("benchmark")).expect("a probe");
    let burst = |_| {
        std::thread::sleep(Duration::from_millis(2));
        let start = Instant::now();
        (0..BURST).for_each(|seq| probe.emit(event(black_box(seq))));
        (start.elapsed() / BURST).as_nanos()
    };
    let mut costs = Vec::from_iter((0..BURSTS).map(burst));
    costs.sort_unstable();
    let (median, high) = (costs[BURSTS / 2], costs[BURSTS * 9 / 10]);
    println!("emit {name:22} median {median:4} ns, p90 {high:4} ns, {} dropped", probe.dropped());
}

fn reading(players: u32, minutes: u32) {
    let (mut text, mut events) = (Vec::new(), 0);
    for seq in 0..minutes * 60 * 20 {
        let t = f64::from(seq) / 20.0;
        let sent = (0..players).map(|player| Event::Sent(update(t, player, seq)));
        let received = (0..players).map(|player| Event::Received(update(t + 0.031_25, player, seq)));
        for event in [tick(seq, players)].into_iter().chain(sent).chain(received) {
            lagscope::probe::write(&mut text, &event).expect("memory");
            events += 1;
        }
    }
    let megabytes = text.len() as f64 / 1e6;
    let (inputs, start) = ([Input::bytes("telemetry", text)], Instant::now());
    session::open(&inputs, &Options { keep: Keep::Summary, ..Options::default() }).expect("it opens");
    let seconds = start.elapsed().as_secs_f64();
    println!(
        "read {players} players, {minutes} min: {megabytes:.0} MB, {events} events in {seconds:.2} s, {:.0} MB/s",
        megabytes / seconds
    );
}

pub fn run() {
    emitting("an update", |seq| Event::Sent(update(1.0, 0, seq)));
    emitting("a shot", shot);
    emitting("a tick of 16 players", |seq| tick(seq, 16));
    reading(16, 60);
    reading(64, 15);
}
