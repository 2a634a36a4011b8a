//! How a view maps the world, or time, to its rectangle and back.

use std::ops::Range;

use egui::{Pos2, Rect, vec2};

use crate::netcode::{CaptureTime, Span, Vec3};
use crate::session::notes::{Point, Surface};

/// A camera in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Lens {
    /// The point of the world that is seen at `centre`.
    pub target: Vec3,
    pub centre: Pos2,
    pub right: Vec3,
    pub up: Vec3,
    /// Points on screen to one unit, at the target's depth.
    pub scale: f32,
    /// From the eye to the target. Infinite for a plan, which has no perspective.
    pub distance: f32,
}

impl Lens {
    pub fn forward(&self) -> Vec3 {
        self.up.cross(self.right)
    }

    /// How much larger things at a point look than they would at the target; `None` behind the eye.
    pub fn magnification(&self, point: Vec3) -> Option<f32> {
        let depth = 1.0 + (point - self.target).dot(self.forward()) / self.distance;
        (depth > 0.05).then(|| depth.recip())
    }

    pub fn to_screen(self, point: Vec3) -> Option<Pos2> {
        let offset = (point - self.target) * self.scale * self.magnification(point)?;
        Some(self.centre + vec2(offset.dot(self.right), -offset.dot(self.up))).filter(|at| at.is_finite())
    }

    /// The point at the target's depth that is seen at `at`.
    pub fn to_world(self, at: Pos2) -> Vec3 {
        let offset = (at - self.centre) / self.scale;
        self.target + self.right * offset.x - self.up * offset.y
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mapping {
    Nothing,
    Space(Surface, Lens),
    Time(CaptureTime, Span),
}

/// What lets annotations stay on the thing that they point at, however the view is moved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projection {
    pub rect: Rect,
    mapping: Mapping,
}

impl Projection {
    /// Of a timeline that shows `range` across `rect`.
    pub fn time(rect: Rect, range: Range<CaptureTime>) -> Self {
        Self { rect, mapping: Mapping::Time(range.start, (range.end - range.start).max(Span(1))) }
    }

    pub(super) fn space(rect: Rect, surface: Surface, lens: Lens) -> Self {
        Self { rect, mapping: Mapping::Space(surface, lens) }
    }

    pub(super) fn nothing(rect: Rect) -> Self {
        Self { rect, mapping: Mapping::Nothing }
    }

    /// `None` if the view was empty.
    pub fn surface(&self) -> Option<Surface> {
        match self.mapping {
            Mapping::Nothing => None,
            Mapping::Space(surface, _) => Some(surface),
            Mapping::Time(..) => Some(Surface::Timeline),
        }
    }

    pub fn to_screen(&self, point: Point) -> Option<Pos2> {
        match (self.mapping, point) {
            (Mapping::Space(_, lens), Point::World(x, y, z)) => lens.to_screen(Vec3::new(x, y, z)),
            (Mapping::Time(start, span), Point::Time(at, down)) => {
                Some(self.rect.lerp_inside(vec2((at - start).fraction_of(span), down)))
            }
            _ => None,
        }
    }

    pub fn to_point(&self, at: Pos2) -> Option<Point> {
        match self.mapping {
            Mapping::Nothing => None,
            Mapping::Space(_, lens) => {
                Some(lens.to_world(at)).map(|world| Point::World(world.x, world.y, world.z))
            }
            Mapping::Time(start, span) => {
                let inside = (at - self.rect.min) / self.rect.size();
                Some(Point::Time(start + Span::from_secs_f64(span.secs() * f64::from(inside.x)), inside.y))
            }
        }
    }
}
