//! Which elements lie under which pixel.

use std::ops::Range;

use crate::scan::{BLOCK, Block, BlockBits};
use crate::simd::dispatch;
use crate::tensor::Tile;

/// From this many elements to a pixel, counting their bits at once beats adding them one by one.
const LONG_RUN: usize = 8;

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

/// Adds the `bits` in each `span` of `places` to a count, `stride` counts apart.
#[inline(always)]
fn count_runs(bits: &BlockBits, mut places: Range<usize>, span: usize, counts: &mut [u64], stride: usize) {
    let mut pixel = 0;
    // On a screen of real pixels, a run is often one byte of the bits.
    if (span, stride) == (8, 1) && places.start.is_multiple_of(8) {
        let bytes = bits.0.map(u64::to_le_bytes);
        let whole = &bytes.as_flattened()[places.start / 8..places.end / 8];
        for (count, byte) in counts.iter_mut().zip(whole) {
            *count += u64::from(byte.count_ones());
        }
        pixel = whole.len();
        places.start += 8 * whole.len();
    }
    for start in places.clone().step_by(span) {
        counts[pixel] += bits.count_within(start..places.end.min(start + span));
        pixel += stride;
    }
}

/// 1 for each element in `bits`, and 0 for the others.
#[inline(always)]
fn flags_of(bits: &BlockBits) -> [u32; BLOCK] {
    let mut flags = [0; BLOCK];
    let halves: [u32; BLOCK / 32] = std::array::from_fn(|nth| (bits.0[nth / 2] >> (nth % 2 * 32)) as u32);
    for (flags, half) in flags.as_chunks_mut::<32>().0.iter_mut().zip(halves) {
        for (bit, flag) in flags.iter_mut().enumerate() {
            *flag = (half >> bit) & 1;
        }
    }
    flags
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

    /// Adds the elements in `bits` to the `counts` of their pixels.
    pub fn count(&self, block: &Block, bits: BlockBits, counts: &mut [u64]) {
        if bits.is_empty() {
            return;
        }
        let add = |count: u64, run: &[u32]| count + u64::from(run.iter().sum::<u32>());
        if self.span_in(block) < LONG_RUN {
            let flags = dispatch!(block.level, _ => flags_of(&bits));
            return self.pool(block, &flags[..block.len()], counts, add);
        }
        dispatch!(block.level, _ => self.stretches(
            block,
            #[inline(always)]
            |pixel, stride, span, places| {
                count_runs(&bits, places, span, &mut counts[pixel..], stride);
            },
        ));
    }

    /// How many neighbours in a block share a pixel, at most.
    fn span_in(&self, block: &Block) -> usize {
        let inner = self.cuts().into_iter().flatten().max_by_key(|cut| cut.axis);
        inner.map_or(BLOCK, |inner| {
            block.tile.extent[inner.axis + 1..].iter().product::<usize>() << inner.shift
        })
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
