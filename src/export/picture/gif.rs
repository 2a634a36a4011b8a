//! Animated GIF, the one moving format that every chat app and issue tracker plays in place.

use egui::{Color32, ColorImage};
use rustc_hash::FxHashMap;

use crate::recording::Error;
use crate::view::theme::Palette;

/// The index of a pixel that is as it was in the frame before.
const UNCHANGED: u8 = 255;
const SHADES: u8 = 14;

pub(super) struct Animation {
    encoder: gif::Encoder<Vec<u8>>,
    size: [u16; 2],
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
        Ok(Self { encoder, size: [width, height], colours, nearest: FxHashMap::default(), shown })
    }

    /// Adds a frame of the same size, to be shown for some hundredths of a second.
    pub fn add(&mut self, image: &ColorImage, hundredths: u16) -> Result<(), Error> {
        let mut indices = vec![UNCHANGED; self.shown.len()];
        for ((shown, pixel), index) in self.shown.iter_mut().zip(&image.pixels).zip(&mut indices) {
            if shown != pixel {
                *shown = *pixel;
                *index = *self.nearest.entry(*pixel).or_insert_with(|| nearest(&self.colours, *pixel));
            }
        }
        let mut frame = gif::Frame::from_indexed_pixels(self.size[0], self.size[1], indices, Some(UNCHANGED));
        (frame.delay, frame.dispose) = (hundredths, gif::DisposalMethod::Keep);
        self.encoder.write_frame(&frame).map_err(Error::new)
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
