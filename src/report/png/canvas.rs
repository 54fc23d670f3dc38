//! An image in memory, with text. Every pair of numbers here is x, then y.

use std::convert::Infallible;
use std::path::Path;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::{FONT_9X18, FONT_9X18_BOLD};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Baseline, Text};

use crate::error::{Error, Result};
use crate::heatmap::Raster;
use crate::heatmap::palette::{BACKGROUND, Rgb};
use crate::store::write_atomically;
use crate::text::printable;

/// The width of a character, and the height of a line.
pub(super) const CHAR: usize = 9;
pub(super) const LINE: usize = 22;
pub(super) const BRIGHT: Rgb = [230, 232, 238];
pub(super) const DIM: Rgb = [150, 155, 168];
const BORDER: Rgb = [70, 74, 86];
/// The side of a square of colour in a legend, and the room between it and its text.
pub(super) const SWATCH: usize = 16;
const SWATCH_GAP: usize = 8;
/// What stands for the signs that the font lacks.
const SPELLED: [(char, &str); 7] =
    [('→', " to "), ('−', "-"), ('…', "..."), ('≈', "~"), ('≤', "<="), ('≥', ">="), ('π', "pi")];

pub(super) struct Canvas {
    width: usize,
    /// It grows downward as it is drawn on.
    pixels: Vec<Rgb>,
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        Size::new(self.width as u32, i32::MAX as u32)
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        for Pixel(at, colour) in pixels {
            let at = [at.x, at.y].map(|place| place.max(0) as usize);
            self.fill(at, [1, 1], [colour.r(), colour.g(), colour.b()]);
        }
        Ok(())
    }
}

impl Canvas {
    pub fn new(width: usize) -> Self {
        Self { width, pixels: Vec::new() }
    }

    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    pub fn grow_to(&mut self, height: usize) {
        self.pixels.resize(self.height().max(height) * self.width, BACKGROUND);
    }

    pub fn fill(&mut self, [x, y]: [usize; 2], [width, height]: [usize; 2], colour: Rgb) {
        self.grow_to(y + height);
        let columns = x.min(self.width)..self.width.min(x + width);
        for row in y..y + height {
            self.pixels[row * self.width..][columns.clone()].fill(colour);
        }
    }

    pub fn border(&mut self, [x, y]: [usize; 2], [width, height]: [usize; 2]) {
        self.fill([x - 1, y - 1], [width + 2, height + 2], BORDER);
        self.fill([x, y], [width, height], BACKGROUND);
    }

    pub fn raster(&mut self, [x, y]: [usize; 2], raster: &Raster) {
        for (nth, shade) in raster.dots.iter().map(|dot| dot.shade()).enumerate() {
            if let Some(colour) = shade.colour() {
                self.fill([x + nth % raster.width, y + nth / raster.width], [1, 1], colour);
            }
        }
    }

    /// Returns where the text ends. Text that is not dim is bold.
    pub fn text(&mut self, [x, y]: [usize; 2], text: &str, colour: Rgb) -> usize {
        let font = if colour == DIM { &FONT_9X18 } else { &FONT_9X18_BOLD };
        let style = MonoTextStyle::new(font, Rgb888::new(colour[0], colour[1], colour[2]));
        let text = SPELLED.iter().fold(printable(text), |text, (sign, word)| text.replace(*sign, word));
        let Ok(end) =
            Text::with_baseline(&text, Point::new(x as i32, y as i32), style, Baseline::Top).draw(self);
        end.x as usize
    }

    /// A swatch and its meaning. Returns where the next one goes.
    pub fn key(&mut self, [x, y]: [usize; 2], colour: Rgb, meaning: &str) -> usize {
        self.fill([x, y + 1], [SWATCH, SWATCH], DIM);
        self.fill([x + 1, y + 2], [SWATCH - 2, SWATCH - 2], colour);
        self.text([x + SWATCH + SWATCH_GAP, y], meaning, DIM) + 2 * CHAR
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        write_atomically(path, |out| {
            let mut encoder = png::Encoder::new(out, self.width as u32, self.height() as u32);
            encoder.set_color(png::ColorType::Rgb);
            let mut writer = encoder.write_header().map_err(Error::new)?;
            writer.write_image_data(self.pixels.as_flattened()).map_err(Error::new)?;
            writer.finish().map_err(Error::new)
        })
    }
}
