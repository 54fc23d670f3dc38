//! Which elements lie under which pixel.

use std::ops::Range;

use fearless_simd::dispatch;

use crate::scan::Block;
use crate::tensor::Tile;

/// A window of a tensor, cut into pixels. The axes that are not shown are pooled.
///
/// Pixels are numbered facet by facet, and in each facet row by row.
#[derive(Clone, Debug, PartialEq)]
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
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Facets {
    pub axis: usize,
    pub shift: u32,
}

/// How one axis is cut into pixels.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    origin: usize,
    shift: u32,
    /// After this many indices the pixels start over.
    period: usize,
    /// From one pixel's number to the next one's.
    stride: usize,
}

impl Cut {
    fn places(self) -> usize {
        self.period.div_ceil(1 << self.shift)
    }

    #[inline(always)]
    fn place_of(self, index: usize) -> usize {
        let along = index - self.origin;
        // Dividing is slow, and only a fold needs it.
        (if along < self.period { along } else { along % self.period }) >> self.shift
    }
}

/// Adds each `SPAN` values to the next total, and returns how many totals that was.
#[inline(always)]
fn add_short_runs<const SPAN: usize, T: Copy, V>(
    values: &[V],
    totals: &mut [T],
    add: &impl Fn(T, &[V]) -> T,
) -> usize {
    let (runs, _) = values.as_chunks::<SPAN>();
    for (total, run) in totals.iter_mut().zip(runs) {
        *total = add(*total, run);
    }
    runs.len()
}

/// Adds each `span` values to a total, `stride` totals apart.
#[inline(always)]
fn add_runs<T: Copy, V>(
    values: &[V],
    span: usize,
    totals: &mut [T],
    stride: usize,
    add: &impl Fn(T, &[V]) -> T,
) {
    // A short run is quick only where the compiler knows its length.
    let done = match (span, stride) {
        (1, 1) => add_short_runs::<1, T, V>(values, totals, add),
        (2, 1) => add_short_runs::<2, T, V>(values, totals, add),
        (4, 1) => add_short_runs::<4, T, V>(values, totals, add),
        (8, 1) => add_short_runs::<8, T, V>(values, totals, add),
        (16, 1) => add_short_runs::<16, T, V>(values, totals, add),
        _ => 0,
    };
    let mut pixel = done * stride;
    for run in values[done * span..].chunks(span) {
        totals[pixel] = add(totals[pixel], run);
        pixel += stride;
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
    fn cuts(&self) -> [Option<Cut>; 3] {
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

    /// Calls `visit` for each stretch of a block that moves along one axis only. It gets the first pixel,
    /// the stride to the next, the places that a whole pixel spans, and the stretch's places.
    #[inline(always)]
    fn stretches(&self, block: &Block, mut visit: impl FnMut(usize, usize, usize, Range<usize>)) {
        let cuts = self.cuts();
        let Some(inner) = cuts.into_iter().flatten().max_by_key(|cut| cut.axis) else {
            return visit(0, 1, block.len(), 0..block.len());
        };
        let tile = block.tile;
        let unit: usize = tile.extent[inner.axis + 1..].iter().product();
        let span = unit << inner.shift;
        let period = unit * inner.period;
        let skipped = unit * (tile.origin[inner.axis] - inner.origin);
        tile.rows(
            inner.axis,
            block.positions.clone(),
            #[inline(always)]
            |outer, within, row| {
                let others = cuts.iter().flatten().filter(|cut| cut.axis < inner.axis);
                let base: usize = others.map(|cut| cut.place_of(outer[cut.axis]) * cut.stride).sum();
                let end = row.end - block.positions.start;
                let mut at = row.start - block.positions.start;
                let mut phase = skipped + within;
                if phase >= period {
                    phase %= period;
                }
                while at < end {
                    let (place, into) = if phase == 0 { (0, 0) } else { (phase / span, phase % span) };
                    // A pixel that is entered in its middle is a stretch of its own.
                    let reach = if into == 0 { period - phase } else { (span - into).min(period - phase) };
                    let len = reach.min(end - at);
                    visit(base + place * inner.stride, inner.stride, span, at..at + len);
                    at += len;
                    phase = if phase + len == period { 0 } else { phase + len };
                }
            },
        );
    }

    /// Adds a block's `values` to the `totals` of their pixels.
    #[inline(always)]
    pub fn pool<T: Copy, V>(
        &self,
        block: &Block,
        values: &[V],
        totals: &mut [T],
        add: impl Fn(T, &[V]) -> T,
    ) {
        dispatch!(block.level, _ => self.stretches(
            block,
            #[inline(always)]
            |pixel, stride, span, places| add_runs(&values[places], span, &mut totals[pixel..], stride, &add),
        ));
    }

    /// Calls `visit` with the pixel and the place of each element of a block.
    pub fn each_element(&self, block: &Block, mut visit: impl FnMut(usize, usize)) {
        self.stretches(block, |pixel, stride, span, places| {
            for (nth, at) in places.enumerate() {
                visit(pixel + nth / span * stride, at);
            }
        });
    }
}
