//! A rectangle of dots, to paint on.

use std::ops::Range;

use bytemuck::cast_slice;

use super::palette::{Dot, Shade};

/// Every pair of numbers here is rows, then columns.
#[derive(Clone)]
pub(crate) struct Raster {
    pub height: usize,
    pub width: usize,
    /// Row by row.
    pub dots: Vec<Dot>,
}

impl PartialEq for Raster {
    fn eq(&self, other: &Self) -> bool {
        self.width == other.width && cast_slice::<_, u8>(&self.dots) == cast_slice::<_, u8>(&other.dots)
    }
}

impl Raster {
    pub fn filled([height, width]: [usize; 2], shade: Shade) -> Self {
        Self { height, width, dots: vec![Dot::of(shade); height * width] }
    }

    pub fn at(&self, [row, column]: [usize; 2]) -> Shade {
        if row < self.height && column < self.width {
            self.dots[row * self.width + column].shade()
        } else {
            Shade::Blank
        }
    }

    /// What lies beyond the raster is left out.
    pub fn fill(&mut self, [rows, columns]: [Range<usize>; 2], shade: Shade) {
        let end = columns.end.min(self.width);
        for row in rows.start..rows.end.min(self.height) {
            self.dots[row * self.width..][columns.start.min(end)..end].fill(Dot::of(shade));
        }
    }

    /// A square of `side` dots around one.
    pub fn spot(&mut self, middle: [usize; 2], side: usize, shade: Shade) {
        self.fill(middle.map(|at| at.saturating_sub(side / 2)..at + side.div_ceil(2)), shade);
    }

    /// A border of `thickness` dots, just inside a box.
    pub fn border(&mut self, [rows, columns]: [Range<usize>; 2], thickness: usize, shade: Shade) {
        let ends = |own: &Range<usize>| {
            [own.start..own.start + thickness, own.end.saturating_sub(thickness)..own.end]
        };
        for edge in ends(&rows) {
            self.fill([edge, columns.clone()], shade);
        }
        for edge in ends(&columns) {
            self.fill([rows.clone(), edge], shade);
        }
    }

    pub fn line(&mut self, from: [usize; 2], to: [usize; 2], thickness: usize, shade: Shade) {
        let steps = from[0].abs_diff(to[0]).max(from[1].abs_diff(to[1])).max(1);
        for step in 0..=steps {
            let dot = [0, 1].map(|side| (from[side] * (steps - step) + to[side] * step + steps / 2) / steps);
            self.spot(dot, thickness, shade);
        }
    }

    /// Copies `other` in, from a column of the top row.
    pub fn paste(&mut self, column: usize, other: &Self) {
        let len = other.width.min(self.width.saturating_sub(column));
        for row in (0..other.height.min(self.height)).filter(|_| len > 0) {
            self.dots[row * self.width + column..][..len]
                .copy_from_slice(&other.dots[row * other.width..][..len]);
        }
    }

    /// What lies beyond the raster is blank.
    pub fn cropped(&self, [rows, columns]: [Range<usize>; 2]) -> Self {
        let mut part = Self::filled([rows.len(), columns.len()], Shade::Blank);
        let columns = columns.start.min(self.width)..columns.end.min(self.width);
        for (nth, row) in (rows.start..rows.end.min(self.height)).enumerate() {
            let own = &self.dots[row * self.width..][columns.clone()];
            part.dots[nth * part.width..][..own.len()].copy_from_slice(own);
        }
        part
    }
}
