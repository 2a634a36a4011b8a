use glam::Vec3;

use super::{Body, CaptureTime, ServerTime, Shape};

/// One sample of where the authority had a player.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct State {
    /// When the capture first saw this sample.
    pub at: CaptureTime,
    /// When it held.
    pub time: ServerTime,
    pub position: Vec3,
    /// In units a second.
    pub velocity: Vec3,
    pub shape: Shape,
    /// Changes at each respawn or teleport. No path joins two samples that differ in it.
    pub life: u8,
    pub alive: bool,
    /// Whatever else the game's own [`Motion`](super::Motion) needs, such as the keys held.
    pub detail: [u32; 3],
}

impl State {
    pub fn body(&self) -> Body {
        Body { position: self.position, shape: self.shape }
    }

    /// The body at `time`, on the straight line to a later sample: what a rewinding server works out.
    #[inline(always)]
    pub fn rewound(&self, next: &Self, time: ServerTime) -> Body {
        if self.life != next.life {
            return self.body();
        }
        let fraction = (time - self.time).fraction_of(next.time - self.time).clamp(0.0, 1.0);
        Body {
            position: self.position.lerp(next.position, fraction),
            shape: self.shape.lerp(next.shape, fraction),
        }
    }
}
