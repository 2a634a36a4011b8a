//! The first line of a simulation's telemetry.

use crate::netcode::{Form, Shape};
use crate::probe::{self, Header};
use crate::recording::RewindRule;
use crate::simulate::scenario::Scenario;

pub(super) fn stated_shape(shape: Shape) -> probe::Shape {
    let (radius, height, lift) = (shape.half.x, shape.half.z * 2.0, shape.lift);
    match shape.form {
        Form::Box => probe::Shape::Box { half: shape.half.into(), lift },
        Form::Cylinder => probe::Shape::Cylinder { radius, height, lift },
        Form::Capsule => probe::Shape::Capsule { radius, height, lift },
    }
}

pub(super) fn header(scenario: &Scenario) -> Header {
    let tick = scenario.server.tick();
    let profile = scenario.profile.map(|name| ("Profile".into(), name.into()));
    let assumption = |fact: &String| (format!("Assumed: {fact}").into(), "".into());
    Header {
        unit: Some(scenario.world.unit.clone().into()),
        tick: Some(tick.secs()),
        shape: Some(stated_shape(scenario.world.shape())),
        draw: scenario.players.first().map(|player| player.connection.client.stated_rule(tick)),
        rewind: Some(match scenario.server.rule() {
            RewindRule::ClientDecides => probe::Rewind::ClientDecides,
            RewindRule::Off => probe::Rewind::Off,
            RewindRule::Within(history) => probe::Rewind::Within(history.secs()),
        }),
        simulated: true,
        settings: profile.into_iter().chain([("Seed".into(), scenario.seed.to_string().into())]).collect(),
        limits: scenario.assumed.iter().map(assumption).collect(),
        scenario: scenario.text.as_deref().map(|text| text.to_owned().into()),
        ..Header::new(scenario.title.clone())
    }
}
