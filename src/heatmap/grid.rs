//! Which elements lie under which pixel.

use crate::tensor::Tile;

/// A window of a tensor, cut into pixels. The axes that are not shown are pooled.
///
/// Pixels are numbered facet by facet, and in each facet row by row.
#[derive(Clone, PartialEq)]
pub(crate) struct Grid {
    pub window: Tile,
    /// The axes of the rows and of the columns.
    pub axes: [Option<usize>; 2],
    /// Along each, a pixel spans 2 to the power of this many elements.
    pub shifts: [u32; 2],
    /// All tiles of this size are laid on one.
    pub fold: Option<[usize; 2]>,
    pub facets: Option<Facets>,
}

/// A small map for each index of a third axis, or for each run of 2 to the power of `shift` indices.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Facets {
    pub axis: usize,
    pub shift: u32,
}

/// How one axis is cut into pixels.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub axis: usize,
    pub origin: usize,
    pub shift: u32,
    /// After this many indices the pixels start over.
    pub period: usize,
    /// From one pixel's number to the next one's.
    pub stride: usize,
}

impl Cut {
    fn places(self) -> usize {
        self.period.div_ceil(1 << self.shift)
    }

    #[inline(always)]
    pub fn place_of(self, index: usize) -> usize {
        let along = index - self.origin;
        // Dividing is slow, and only a fold needs it.
        (if along < self.period { along } else { along % self.period }) >> self.shift
    }
}

impl Grid {
    /// One row of at most `most` pixels along `axis`.
    pub fn along(window: Tile, axis: usize, most: usize) -> Self {
        let shift = window.extent[axis].div_ceil(most).next_power_of_two().ilog2();
        Self { window, axes: [None, Some(axis)], shifts: [0, shift], fold: None, facets: None }
    }

    /// The indices that are laid out along a side.
    pub fn period(&self, side: usize) -> usize {
        let extent = self.axes[side].map_or(1, |axis| self.window.extent[axis]);
        self.fold.map_or(extent, |fold| fold[side].min(extent))
    }

    /// The rows and columns of one facet.
    pub fn size(&self) -> [usize; 2] {
        [0, 1].map(|side| self.period(side).div_ceil(1 << self.shifts[side]))
    }

    pub fn facet_len(&self) -> usize {
        self.size().iter().product()
    }

    pub fn facet_count(&self) -> usize {
        self.facets.map_or(1, |facets| self.window.extent[facets.axis].div_ceil(1 << facets.shift))
    }

    pub fn len(&self) -> usize {
        self.facet_count() * self.facet_len()
    }

    /// The cuts of the rows, the columns and the facets.
    pub(super) fn cuts(&self) -> [Option<Cut>; 3] {
        let cut = |axis: usize, shift, period, stride| Cut {
            axis,
            origin: self.window.origin[axis],
            shift,
            period,
            stride,
        };
        [
            self.axes[0].map(|axis| cut(axis, self.shifts[0], self.period(0), self.size()[1])),
            self.axes[1].map(|axis| cut(axis, self.shifts[1], self.period(1), 1)),
            self.facets
                .map(|Facets { axis, shift }| cut(axis, shift, self.window.extent[axis], self.facet_len())),
        ]
    }

    /// The elements under a pixel. In a fold, those of the first tile.
    pub fn tile_of(&self, pixel: usize) -> Tile {
        let mut tile = self.window.clone();
        for cut in self.cuts().into_iter().flatten() {
            let start = (pixel / cut.stride % cut.places()) << cut.shift;
            tile.origin[cut.axis] += start;
            tile.extent[cut.axis] = (1 << cut.shift).min(cut.period - start);
        }
        tile
    }

    /// The elements that share a pixel with one, if the window has it. In a fold, those of its own tile.
    pub fn tile_around(&self, index: &[usize]) -> Option<Tile> {
        let mut tile = self.tile_of(self.pixel_of(index)?);
        for Cut { axis, origin, period, .. } in self.cuts().into_iter().flatten() {
            tile.origin[axis] += (index[axis] - origin) / period * period;
            tile.extent[axis] = tile.extent[axis].min(self.window.range(axis).end - tile.origin[axis]);
        }
        Some(tile)
    }

    /// The pixel over an element, if the window has it.
    pub fn pixel_of(&self, index: &[usize]) -> Option<usize> {
        let is_inside = index.len() == self.window.origin.len() && self.window.overlaps(&Tile::point(index));
        let cuts = self.cuts().into_iter().flatten();
        is_inside.then(|| cuts.map(|cut| cut.place_of(index[cut.axis]) * cut.stride).sum())
    }

    /// The indices along a side that lie under each of its rows or columns.
    pub fn indices_under(&self, side: usize) -> Vec<usize> {
        let extent = self.axes[side].map_or(1, |axis| self.window.extent[axis]);
        let period = self.period(side);
        let span = 1 << self.shifts[side];
        let within = |len: usize, place: usize| len.saturating_sub(place * span).min(span);
        let under = |place| extent / period * within(period, place) + within(extent % period, place);
        (0..self.size()[side]).map(under).collect()
    }

    /// The elements of the window under each pixel.
    pub fn elements_under(&self) -> Vec<u64> {
        let is_shown = |axis: &usize| self.cuts().into_iter().flatten().any(|cut| cut.axis == *axis);
        let hidden = (0..self.window.extent.len()).filter(|axis| !is_shown(axis));
        let pooled: usize = hidden.map(|axis| self.window.extent[axis]).product();
        let [rows, columns] = [0, 1].map(|side| self.indices_under(side));
        let mut counts = Vec::with_capacity(self.len());
        for first in (0..self.len()).step_by(self.facet_len().max(1)) {
            let depth = self.facets.map_or(1, |facets| self.tile_of(first).extent[facets.axis]);
            for row in &rows {
                counts.extend(columns.iter().map(|column| (pooled * depth * row * column) as u64));
            }
        }
        counts
    }

    /// The same grid with its sides swapped, if the rows' axis is the later. Pooling into this one is
    /// quicker, since neighbours in a block then share a row of pixels.
    pub fn turned(&self) -> Option<Self> {
        let swapped = |[rows, columns]: [usize; 2]| [columns, rows];
        let [rows, columns] = self.axes;
        (columns.is_some() && rows > columns).then(|| Self {
            axes: [columns, rows],
            shifts: [self.shifts[1], self.shifts[0]],
            fold: self.fold.map(swapped),
            ..self.clone()
        })
    }

    /// From a value for each pixel of the [turned](Self::turned) grid, to one for each of this.
    pub fn turn_back<T: Copy>(&self, values: &[T]) -> Vec<T> {
        let [height, _] = self.size();
        let mut turned = Vec::with_capacity(values.len());
        for facet in values.chunks(self.facet_len()) {
            for row in 0..height {
                turned.extend(facet[row..].iter().step_by(height));
            }
        }
        turned
    }
}
