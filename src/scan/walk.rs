//! The one loop over a pair: read a tile, decode its blocks, hand each to a visitor, drop it.

use std::cell::Cell;
use std::ops::Range;

use super::block::{Decoder, RawBlock};
use super::kernel::GROUP;
use super::{BLOCK, Block, Tiling};
use crate::error::Result;
use crate::load::Pair;
use crate::parallel;
use crate::progress::Progress;
use crate::tensor::{Buffer, Tensor, Tile};

/// A scan is cut into at most this many parts, whatever the number of threads, and they are merged
/// in order. So figures do not depend on the machine.
const PARTS: usize = 64;
/// Fewer parts run at once where tiles are oversized, so that memory stays level on any number of cores.
const OVERSIZED_PARTS: usize = 4;
/// Smaller parts would cost more to hand to a thread than to scan.
const MIN_TILES_PER_PART: usize = 2;
/// Past this many separate reads in a tile, one long read is quicker.
const MAX_READS_PER_TILE: usize = 8;

/// A thread's buffers, kept from one scan to the next.
#[derive(Default)]
struct Buffers {
    expected: Buffer,
    actual: Buffer,
    mask: Buffer,
    steps: Buffer,
    decoder: Decoder,
}

thread_local! {
    static BUFFERS: Cell<Buffers> = Cell::default();
}

/// Which elements of a pair to visit.
pub(crate) struct Scan<'a> {
    pair: &'a Pair<'a>,
    progress: &'a Progress,
    tiling: Tiling,
    /// The elements in a span: a run of blocks within a tile, which is visited or skipped as a whole.
    span_len: usize,
    wanted: Option<&'a (dyn Fn(usize) -> bool + Sync)>,
}

impl<'a> Scan<'a> {
    pub fn new(pair: &'a Pair<'a>, progress: &'a Progress) -> Self {
        Self::window(pair, Tile::whole(pair.shape()), progress)
    }

    pub fn window(pair: &'a Pair<'a>, window: Tile, progress: &'a Progress) -> Self {
        Self { pair, progress, tiling: Tiling::new(pair, window), span_len: BLOCK, wanted: None }
    }

    /// `span_len` is a multiple of the block size.
    pub fn spans(self, span_len: usize) -> Self {
        Self { span_len, ..self }
    }

    /// Visits only the spans whose numbers pass `wanted`.
    pub fn only(self, wanted: &'a (dyn Fn(usize) -> bool + Sync)) -> Self {
        Self { wanted: Some(wanted), ..self }
    }

    fn spans_per_tile(&self) -> usize {
        self.tiling.largest_tile().div_ceil(self.span_len)
    }

    /// Every span's number is below this.
    pub fn span_count(&self) -> usize {
        self.tiling.count() * self.spans_per_tile()
    }

    pub fn tiling(&self) -> &Tiling {
        &self.tiling
    }

    /// Folds the blocks into values from `start`, on all cores. `merge` gets the earlier part first.
    pub fn fold<T: Send>(
        &self,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &Block) + Sync,
        merge: impl Fn(&mut T, T) + Sync,
    ) -> Result<T> {
        self.fold_tiles(0..self.tiling.count(), &start, &visit, &merge)
    }

    pub fn fold_tiles<T: Send>(
        &self,
        tiles: Range<usize>,
        start: &(dyn Fn() -> T + Sync),
        visit: &(dyn Fn(&mut T, &Block) + Sync),
        merge: &(dyn Fn(&mut T, T) + Sync),
    ) -> Result<T> {
        let parts = if self.tiling.oversized { OVERSIZED_PARTS } else { PARTS };
        if tiles.len() > self.tiling.count().div_ceil(parts).max(MIN_TILES_PER_PART) {
            let middle = tiles.start.midpoint(tiles.end);
            let half = |tiles| self.fold_tiles(tiles, start, visit, merge);
            let (earlier, later) = parallel::join(|| half(tiles.start..middle), || half(middle..tiles.end));
            let mut earlier = earlier?;
            merge(&mut earlier, later?);
            return Ok(earlier);
        }
        let mut buffers = BUFFERS.take();
        let mut value = start();
        let result = tiles
            .into_iter()
            .try_for_each(|tile| self.visit_tile(tile, &mut buffers, &mut |block| visit(&mut value, block)));
        if !self.tiling.oversized {
            BUFFERS.set(buffers);
        }
        result.map(|()| value)
    }

    /// The wanted positions of a tile, in as few ranges as possible.
    fn wanted_ranges(&self, first_span: usize, tile_len: usize) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (span, start) in (first_span..).zip((0..tile_len).step_by(self.span_len)) {
            if self.wanted.is_some_and(|wanted| !wanted(span)) {
                continue;
            }
            let end = tile_len.min(start + self.span_len);
            match ranges.last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => ranges.push(start..end),
            }
        }
        ranges
    }

    fn visit_tile(&self, number: usize, buffers: &mut Buffers, visit: &mut dyn FnMut(&Block)) -> Result<()> {
        self.progress.check()?;
        let tile = self.tiling.tile(number);
        let first_span = number * self.spans_per_tile();
        let ranges = self.wanted_ranges(first_span, tile.len());
        if self.tiling.plain && ranges.len() <= MAX_READS_PER_TILE {
            for range in ranges {
                self.visit_ranges(&tile, first_span, &[range], buffers, visit)?;
            }
        } else if !ranges.is_empty() {
            self.visit_ranges(&tile, first_span, &ranges, buffers, visit)?;
        }
        self.progress.advance(tile.len());
        Ok(())
    }

    /// Reads from the first of `ranges` to the last, and visits the blocks within them.
    fn visit_ranges(
        &self,
        tile: &Tile,
        first_span: usize,
        ranges: &[Range<usize>],
        buffers: &mut Buffers,
        visit: &mut dyn FnMut(&Block),
    ) -> Result<()> {
        let pair = self.pair;
        let read = ranges[0].start..ranges[ranges.len() - 1].end;
        let expected = read_padded(&pair.expected, tile, read.clone(), 0, &mut buffers.expected)?;
        let actual = read_padded(&pair.actual, tile, read.clone(), 0, &mut buffers.actual)?;
        let mask = match &pair.mask {
            Some(mask) => Some(&*read_padded(mask, tile, read.clone(), 1, &mut buffers.mask)?),
            None => None,
        };
        let steps = match pair.dequantised().filter(|quantisation| !quantisation.is_uniform()) {
            Some(quantisation) => {
                let steps = buffers.steps.slice_mut(read.len());
                quantisation.steps().read_f64_into(tile, read.clone(), steps)?;
                Some(&*steps)
            }
            None => None,
        };
        let types = pair.types();
        let [first, last] = [0, tile.len() - 1].map(|position| tile.offset_of(position, pair.shape()));
        let tile_start = (last - first == tile.len() - 1).then_some(first);
        for start in ranges.iter().flat_map(|range| range.clone().step_by(BLOCK)) {
            let skip = start - read.start;
            let raw = RawBlock {
                tile,
                positions: start..read.end.min(start + BLOCK),
                span: first_span + start / self.span_len,
                tile_start,
                bytes: [
                    &mut expected[skip * types.expected.size()..],
                    &mut actual[skip * types.actual.size()..],
                ],
                mask: mask.map(|mask| &mask[skip..]),
                steps: steps.map(|steps| &steps[skip..]),
            };
            visit(&buffers.decoder.block(pair, raw));
        }
        Ok(())
    }
}

/// The bytes of some elements, followed by enough of `padding` for the kernels.
fn read_padded<'a>(
    tensor: &Tensor,
    tile: &Tile,
    positions: Range<usize>,
    padding: u8,
    buffer: &'a mut Buffer,
) -> Result<&'a mut [u8]> {
    let size = tensor.dtype().size();
    let bytes = buffer.slice_mut(positions.len().next_multiple_of(GROUP) * size);
    let (elements, rest) = bytes.split_at_mut(positions.len() * size);
    tensor.read(tile, positions, elements)?;
    rest.fill(padding);
    Ok(bytes)
}
