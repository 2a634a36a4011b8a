//! The seconds around a shot as a small telemetry file, for attaching to a bug report.

use std::io::{self, Write};

use crate::analysis::JudgedShot;
use crate::games::telemetry::excerpt;
use crate::probe;
use crate::recording::Match;
use crate::session::Study;

/// Writes a clip that opens with the same verdict, cause and certainty. It holds no address and no packet.
///
/// For one without names, give it [`Study::anonymised`].
pub fn write(study: &Study, shot: &JudgedShot, mut out: impl Write) -> io::Result<()> {
    // A live session keeps a disputed shot after it has let go of the match around it.
    let forgotten = Match {
        title: shot.setting.title.clone(),
        map: shot.setting.map.clone(),
        unit: shot.setting.unit.clone(),
        simulated: shot.setting.simulated,
        ..Match::default()
    };
    let events = excerpt(&study.recording, study.match_of(shot).unwrap_or(&forgotten), &shot.shot);
    events.iter().try_for_each(|event| probe::write(&mut out, event))
}
