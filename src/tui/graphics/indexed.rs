//! A raster as a palette and an index for each dot, which is what all three protocols want.

use std::collections::HashMap;
use std::io;

use crate::heatmap::Raster;
use crate::heatmap::palette::{BACKGROUND, Rgb, Shade};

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
        let mut palette = vec![BACKGROUND];
        let mut indices = HashMap::from([(Shade::Blank, Self::CLEAR)]);
        let mut dots = Vec::with_capacity(raster.shades.len());
        for run in raster.shades.chunk_by(PartialEq::eq) {
            let index = *indices.entry(run[0]).or_insert_with(|| {
                palette.push(run[0].colour().unwrap_or(BACKGROUND));
                (palette.len() - 1) as u8
            });
            dots.resize(dots.len() + run.len(), index);
        }
        Self { width: raster.width, height: raster.height, palette, dots }
    }

    pub fn to_png(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(self.palette.as_flattened());
        encoder.set_trns([0].as_slice());
        // Indices are not quantities, so the filters that subtract neighbours only add noise.
        encoder.set_deflate_compression(png::DeflateCompression::Level(3));
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.dots)?;
        writer.finish()?;
        Ok(bytes)
    }
}
