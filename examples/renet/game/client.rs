use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use lagscope::probe::{Body, Event, Fired, Frame, Input, Probe, Seconds, Update};
use renet::{ConnectionConfig, DefaultChannel, RenetClient};
use renet_netcode::{ClientAuthentication, NetcodeClientTransport};

use super::{
    BOT, Command, FRAME, Failure, History, INTERPOLATION_DELAY, Lag, PROTOCOL, RADIUS, SHOOTER, Shot,
    Snapshot, from_eye,
};

const FRAMES_A_SHOT: u32 = 37;

pub struct Client<'a> {
    probe: &'a Probe,
    net: RenetClient,
    transport: NetcodeClientTransport,
    lag: Lag,
    history: History,
    /// The server's clock less ours, by the quickest snapshot so far.
    lead: Option<Seconds>,
}

impl<'a> Client<'a> {
    pub fn new(probe: &'a Probe, server_addr: SocketAddr) -> Result<Self, Failure> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        let client_id = SHOOTER.into();
        let who =
            ClientAuthentication::Unsecure { protocol_id: PROTOCOL, client_id, server_addr, user_data: None };
        let transport = NetcodeClientTransport::new(Duration::ZERO, who, socket)?;
        let net = RenetClient::new(ConnectionConfig::default());
        Ok(Self { probe, net, transport, lag: Lag::default(), history: History::default(), lead: None })
    }

    pub fn frame(&mut self, t: Seconds, frame: u32) -> Result<(), Failure> {
        self.receive(t)?;
        if let Some(lead) = self.lead {
            let shown = t + lead - INTERPOLATION_DELAY;
            // The header gives the draw rule, so the render time is all that a frame needs to log.
            self.probe.emit(Frame { t, player: SHOOTER, time: Some(shown), ..Frame::default() });
            let pulls_trigger = frame.is_multiple_of(FRAMES_A_SHOT);
            let shot = pulls_trigger.then(|| self.fire(t, (frame / FRAMES_A_SHOT).into(), shown)).flatten();
            let message = serde_json::to_vec(&Command { seq: frame, shot })?;
            self.probe.emit(Event::InputSent(Input { t, player: SHOOTER, seq: frame, bytes: None }));
            self.net.send_message(DefaultChannel::Unreliable, message);
        }
        if self.net.is_connected() {
            self.transport.send_packets(&mut self.net)?;
        }
        Ok(())
    }

    fn receive(&mut self, t: Seconds) -> Result<(), Failure> {
        self.net.update(FRAME);
        self.transport.update(FRAME, &mut self.net)?;
        while let Some(message) = self.net.receive_message(DefaultChannel::Unreliable) {
            self.lag.add(t, &message);
        }
        while let Some(message) = self.lag.next(t) {
            let snapshot: Snapshot = serde_json::from_slice(&message)?;
            let (time, seq) = (snapshot.time, Some(snapshot.seq));
            self.probe.emit(Event::Received(Update { t, player: SHOOTER, time, seq, ..Update::default() }));
            self.history.add(snapshot);
            self.lead = Some(self.lead.map_or(time - t, |lead| lead.max(time - t)));
        }
        Ok(())
    }

    /// Aims at the bot as drawn, badly enough to miss now and then.
    fn fire(&self, t: Seconds, id: i64, shown: Seconds) -> Option<Shot> {
        let pos = self.history.bot_at(shown)?;
        let wobble = 1.2 * RADIUS * (id as f32 * 2.4).sin();
        let shot = Shot { id, direction: from_eye([pos[0] + wobble, pos[1], pos[2]]), shown };
        self.probe.emit(Fired {
            t,
            player: SHOOTER,
            shot: id,
            weapon: Some("rifle".into()),
            hit: Some(shot.hits(pos)),
            target: Some(BOT),
            ray: Some(shot.ray()),
            bodies: vec![Body { id: BOT, pos, ..Body::default() }],
            shown: Some(shown),
            ..Fired::default()
        });
        Some(shot)
    }
}
