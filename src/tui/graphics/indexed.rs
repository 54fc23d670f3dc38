//! A raster as a palette and an index for each dot, which is what all three protocols want.

use std::io;

use crate::heatmap::Raster;
use crate::heatmap::palette::{BACKGROUND, Dot, Rgb};

const DOT_CODES: usize = 256;

pub(super) struct Indexed {
    pub width: usize,
    pub height: usize,
    /// A picture has two ramps at most, so it needs under a hundred colours.
    pub palette: Vec<Rgb>,
    pub dots: Vec<u8>,
}

impl Indexed {
    /// The index of the dots that are left as they are.
    pub const CLEAR: u8 = 0;

    pub fn of(raster: &Raster) -> Self {
        let mut is_used = [false; DOT_CODES];
        for dot in &raster.dots {
            is_used[usize::from(dot.0)] = true;
        }
        let mut palette = vec![BACKGROUND];
        let mut indices = [Self::CLEAR; DOT_CODES];
        for dot in (0..=u8::MAX).map(Dot).filter(|&dot| is_used[usize::from(dot.0)] && dot != Dot::BLANK) {
            indices[usize::from(dot.0)] = palette.len() as u8;
            palette.push(dot.shade().colour().unwrap_or(BACKGROUND));
        }
        let dots = raster.dots.iter().map(|dot| indices[usize::from(dot.0)]).collect();
        Self { width: raster.width, height: raster.height, palette, dots }
    }

    pub fn to_png(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(self.palette.as_flattened());
        encoder.set_trns([0].as_slice());
        // Indices are not quantities, so the filters that subtract neighbours only add noise.
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.dots)?;
        writer.finish()?;
        Ok(bytes)
    }
}
