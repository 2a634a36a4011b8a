//! Animated GIF, the one moving format that every chat app and issue tracker plays in place.

use std::ops::Range;

use egui::{Color32, ColorImage};
use rustc_hash::FxHashMap;

use crate::recording::Error;
use crate::view::theme::Palette;

/// The index of a pixel that is as it was in the frame before.
const UNCHANGED: u8 = 255;
const SHADES: u8 = 14;

pub(super) struct Animation {
    encoder: gif::Encoder<Vec<u8>>,
    colours: Vec<Color32>,
    nearest: FxHashMap<Color32, u8>,
    shown: Vec<Color32>,
}

impl Animation {
    /// One table of colours serves every frame, so that nothing flickers. `typical` helps to choose it.
    pub fn new(typical: &ColorImage, palette: &Palette) -> Result<Self, Error> {
        let [Ok(width), Ok(height)] = typical.size.map(u16::try_from) else {
            return Err(Error::new("the picture is too large for a GIF; choose a smaller scale"));
        };
        let colours = choose_colours(typical, palette);
        let mut table: Vec<_> =
            colours.iter().flat_map(|colour| [colour.r(), colour.g(), colour.b()]).collect();
        table.resize(3 * 256, 0);
        let mut encoder = gif::Encoder::new(Vec::new(), width, height, &table).map_err(Error::new)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(Error::new)?;
        let shown = vec![Color32::TRANSPARENT; typical.pixels.len()];
        Ok(Self { encoder, colours, nearest: FxHashMap::default(), shown })
    }

    /// Adds a frame of the same size, to be shown for some hundredths of a second.
    pub fn add(&mut self, image: &ColorImage, hundredths: u16) -> Result<(), Error> {
        let [columns, rows] = self.changed(image);
        let mut indices = Vec::with_capacity(columns.len() * rows.len());
        for row in rows.clone() {
            let within = row * image.width() + columns.start..row * image.width() + columns.end;
            let pixels = self.shown[within.clone()].iter_mut().zip(&image.pixels[within]);
            indices.extend(pixels.map(|(shown, &pixel)| match std::mem::replace(shown, pixel) == pixel {
                true => UNCHANGED,
                false => *self.nearest.entry(pixel).or_insert_with(|| nearest(&self.colours, pixel)),
            }));
        }
        let mut frame = gif::Frame::from_indexed_pixels(
            columns.len() as u16,
            rows.len() as u16,
            indices,
            Some(UNCHANGED),
        );
        (frame.left, frame.top) = (columns.start as u16, rows.start as u16);
        (frame.delay, frame.dispose) = (hundredths, gif::DisposalMethod::Keep);
        self.encoder.write_frame(&frame).map_err(Error::new)
    }

    /// The columns and the rows that hold every change, since compressing takes as long for those that hold none.
    fn changed(&self, image: &ColorImage) -> [Range<usize>; 2] {
        let rows = self.shown.chunks(image.width()).zip(image.pixels.chunks(image.width())).enumerate();
        let changes = rows.filter_map(|(row, (old, new))| {
            let differs = |(old, new): (&Color32, &Color32)| old != new;
            let pairs = || old.iter().zip(new);
            Some([pairs().position(differs)?..pairs().rposition(differs)? + 1, row..row + 1])
        });
        let join = |a: &Range<usize>, b: &Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        changes.reduce(|a, b| [join(&a[0], &b[0]), join(&a[1], &b[1])]).unwrap_or([0..1, 0..1])
    }

    pub fn finish(self) -> Result<Vec<u8>, Error> {
        self.encoder.into_inner().map_err(Error::new)
    }
}

/// Shades of each ink for smooth edges, and then the picture's commonest colours for exact fills.
fn choose_colours(typical: &ColorImage, palette: &Palette) -> Vec<Color32> {
    let shades =
        |ink| (1..=SHADES).map(move |n| palette.panel.lerp_to_gamma(ink, f32::from(n) / f32::from(SHADES)));
    let mut counts = FxHashMap::<Color32, usize>::default();
    for run in typical.pixels.chunk_by(|a, b| a == b) {
        *counts.entry(run[0]).or_default() += run.len();
    }
    let mut common: Vec<_> = counts.into_iter().collect();
    common.sort_unstable_by_key(|(colour, count)| (std::cmp::Reverse(*count), colour.to_array()));
    let common = common.into_iter().map(|(colour, _)| colour);
    palette.inks().into_iter().flat_map(shades).chain(common).take(UNCHANGED.into()).collect()
}

fn nearest(colours: &[Color32], wanted: Color32) -> u8 {
    let distance =
        |colour: &Color32| (0..3).map(|at| u32::from(colour[at].abs_diff(wanted[at])).pow(2)).sum::<u32>();
    (0..UNCHANGED).zip(colours).min_by_key(|(_, colour)| distance(colour)).map_or(0, |(index, _)| index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_holds_only_what_changed() {
        let mut image = ColorImage::filled([8, 6], Color32::BLACK);
        let mut animation = Animation::new(&image, Palette::of(&egui::Context::default())).unwrap();
        for changes in [&[][..], &[(2, 4), (5, 1)], &[]] {
            changes.iter().for_each(|&pixel| image[pixel] = Color32::WHITE);
            animation.add(&image, 4).unwrap();
        }
        let bytes = animation.finish().unwrap();
        let frames: Vec<_> = gif::Decoder::new(&bytes[..]).unwrap().into_iter().map(Result::unwrap).collect();
        let places: Vec<_> = frames.iter().map(|it| [it.left, it.top, it.width, it.height]).collect();
        assert_eq!(places, [[0, 0, 8, 6], [2, 1, 4, 4], [0, 0, 1, 1]]);
        let drawn = frames[1].buffer.iter().enumerate().filter(|(_, index)| **index != UNCHANGED);
        assert_eq!(Vec::from_iter(drawn.map(|(place, _)| place)), [3, 12]);
    }
}
