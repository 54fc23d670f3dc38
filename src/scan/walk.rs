//! The one loop over a pair: read a tile, decode its blocks, hand each to a visitor, drop it.

use std::cell::Cell;
use std::ops::Range;

use super::block::Decoder;
use super::kernel::GROUP;
use super::{BLOCK, Block, Tiling};
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::tensor::{Buffer, Tile};

/// A scan is cut into at most this many parts, whatever the number of threads, and they are merged
/// in order. So figures do not depend on the machine.
const PARTS: usize = 64;
const MIN_TILES_PER_PART: usize = 2;
/// Past this many separate reads in a tile, one long read is quicker.
const MAX_READS_PER_TILE: usize = 8;

#[derive(Default)]
struct Room {
    bytes: [Buffer; 2],
    decoder: Decoder,
}

thread_local! {
    static ROOM: Cell<Room> = Cell::default();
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
        if tiles.len() > self.tiling.count().div_ceil(PARTS).max(MIN_TILES_PER_PART) {
            let middle = tiles.start.midpoint(tiles.end);
            let half = |tiles| self.fold_tiles(tiles, start, visit, merge);
            let (earlier, later) = rayon::join(|| half(tiles.start..middle), || half(middle..tiles.end));
            let mut earlier = earlier?;
            merge(&mut earlier, later?);
            return Ok(earlier);
        }
        let (mut room, mut value) = (ROOM.take(), start());
        let result = tiles
            .into_iter()
            .try_for_each(|tile| self.visit_tile(tile, &mut room, &mut |block| visit(&mut value, block)));
        ROOM.set(room);
        result.map(|()| value)
    }

    /// The wanted positions of a tile, in as few ranges as possible.
    fn wanted_ranges(&self, first_span: usize, tile_len: usize) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (span, start) in (first_span..).zip((0..tile_len).step_by(self.span_len)) {
            let end = tile_len.min(start + self.span_len);
            match ranges.last_mut() {
                _ if self.wanted.is_some_and(|wanted| !wanted(span)) => {}
                Some(last) if last.end == start => last.end = end,
                _ => ranges.push(start..end),
            }
        }
        ranges
    }

    fn visit_tile(&self, number: usize, room: &mut Room, visit: &mut dyn FnMut(&Block)) -> Result<()> {
        self.progress.check()?;
        let (tile, first_span) = (self.tiling.tile(number), number * self.spans_per_tile());
        let ranges = self.wanted_ranges(first_span, tile.len());
        let per_read =
            if self.tiling.plain && ranges.len() <= MAX_READS_PER_TILE { 1 } else { ranges.len().max(1) };
        for ranges in ranges.chunks(per_read) {
            let read = ranges[0].start..ranges[ranges.len() - 1].end;
            let sides = [&self.pair.expected, &self.pair.actual];
            let sizes = sides.map(|tensor| tensor.dtype().size());
            let [expected, actual] = &mut room.bytes;
            let mut bytes = [(expected, sizes[0]), (actual, sizes[1])]
                .map(|(buffer, size)| buffer.slice_mut::<u8>(read.len().next_multiple_of(GROUP) * size));
            for (tensor, bytes) in sides.iter().zip(&mut bytes) {
                let (data, padding) = bytes.split_at_mut(read.len() * tensor.dtype().size());
                tensor.read(&tile, read.clone(), data)?;
                padding.fill(0);
            }
            let varying = self.pair.dequantised().filter(|quantisation| !quantisation.is_uniform());
            let steps =
                varying.map(|quantisation| quantisation.scale.read_f64(&tile, read.clone())).transpose()?;
            for start in ranges.iter().flat_map(|range| range.clone().step_by(BLOCK)) {
                let (skip, [expected, actual]) = (start - read.start, &mut bytes);
                let place = (&tile, start..read.end.min(start + BLOCK), first_span + start / self.span_len);
                let bytes = [&mut expected[skip * sizes[0]..], &mut actual[skip * sizes[1]..]];
                visit(&room.decoder.block(
                    self.pair,
                    place,
                    bytes,
                    steps.as_ref().map(|steps| &steps[skip..]),
                ));
            }
        }
        self.progress.advance(tile.len());
        Ok(())
    }
}
