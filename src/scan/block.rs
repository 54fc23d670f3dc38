//! The unit of all work: up to 1,024 elements of both sides, decoded and in the cache.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::BlockBits;
use super::kernel::{GROUP, Lanes};
use crate::load::{Pair, Point};
use crate::tensor::{Buffer, DType, Tile, Value, decode};

pub(crate) const BLOCK: usize = 1024;

pub(crate) struct Block<'a> {
    pub pair: &'a Pair<'a>,
    pub tile: &'a Tile,
    /// The block's place among the tile's elements.
    pub positions: Range<usize>,
    /// The number of the span, for [`Bounds`](super::Bounds), that the block is part of.
    pub span: usize,
    pub outside: BlockBits,
    /// The elements outside the region where actual was not zero.
    pub strays: BlockBits,
    pub level: Level,
    /// Each element's quantisation step, where those vary.
    pub steps: Option<&'a [f64]>,
    bytes: [&'a [u8]; 2],
    lanes: OnceCell<Lanes<'a>>,
    room: Cell<Option<&'a mut Buffer>>,
    wide: &'a RefCell<(bool, Buffer)>,
}

/// Room to decode blocks into.
#[derive(Default)]
pub(super) struct Decoder {
    lanes: Buffer,
    /// The lanes again as f64, and whether they are those of the current block.
    wide: RefCell<(bool, Buffer)>,
}

impl Decoder {
    /// `bytes` start at the block on both sides, and reach at least to the end of its padding.
    pub fn block<'a>(
        &'a mut self,
        pair: &'a Pair<'a>,
        (tile, positions, span): (&'a Tile, Range<usize>, usize),
        mut bytes: [&'a mut [u8]; 2],
        steps: Option<&'a [f64]>,
    ) -> Block<'a> {
        let (outside, strays) = super::region::blank_outside(pair, tile, positions.clone(), &mut bytes);
        let (types, padded) = (pair.types(), positions.len().next_multiple_of(GROUP));
        let [expected, actual] = bytes;
        let bytes = [&expected[..padded * types.expected.size()], &actual[..padded * types.actual.size()]];
        self.wide.get_mut().0 = false;
        Block {
            pair,
            tile,
            positions,
            span,
            lanes: OnceCell::new(),
            room: Cell::new(Some(&mut self.lanes)),
            outside,
            strays,
            level: pair.level,
            steps,
            bytes,
            wide: &self.wide,
        }
    }
}

impl<'a> Block<'a> {
    fn decode(&self) -> Lanes<'a> {
        let (types, bytes, room) =
            (self.pair.types(), self.bytes, self.room.take().expect("a block is decoded once"));
        let padded = self.len().next_multiple_of(GROUP);
        macro_rules! lanes {
            ($variant:ident, $dtype:ident, $decode:ident) => {{
                let (left, right) = room.slice_mut(2 * padded).split_at_mut(padded);
                let [expected, actual] = [(types.expected, bytes[0], left), (types.actual, bytes[1], right)].map(
                    |(dtype, bytes, out)| match dtype {
                        DType::$dtype => bytemuck::cast_slice(bytes),
                        _ => {
                            dispatch!(self.level, _ => decode::$decode(dtype, bytes, out));
                            &*out
                        }
                    },
                );
                Lanes::$variant(expected, actual)
            }};
        }
        if types.both(DType::fits_f32) { lanes!(Narrow, F32, to_f32) } else { lanes!(Wide, F64, to_f64) }
    }

    /// Elements outside the region are zero on both sides here, as is the padding.
    pub fn lanes(&self) -> Lanes<'a> {
        *self.lanes.get_or_init(|| self.decode())
    }

    /// The same without decoding, where both sides are one-byte integers of one type.
    pub fn plain_bytes(&self) -> Option<(DType, [&[u8]; 2])> {
        let types = self.pair.types();
        (types.expected == types.actual && types.actual.bits() == 8 && types.are_whole())
            .then_some((types.actual, self.bytes))
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// The elements that the rule applies to.
    pub fn inside(&self) -> BlockBits {
        BlockBits::of(0..self.len()) - self.outside
    }

    /// The exact values of element `at`.
    pub fn values(&self, at: usize) -> (Value, Value) {
        let types = self.pair.types();
        (Value::read(types.expected, self.bytes[0], at), Value::read(types.actual, self.bytes[1], at))
    }

    pub fn offset(&self, at: usize) -> usize {
        self.tile.offset_of(self.positions.start + at, self.pair.shape())
    }

    /// Calls `visit` with the place and the flat offset of each element in `mask`.
    pub fn each_offset(&self, mask: BlockBits, mut visit: impl FnMut(usize, usize)) {
        if mask.is_empty() {
            return;
        }
        let first = self.offset(0);
        let unbroken = self.offset(self.len() - 1) - first == self.len() - 1;
        mask.iter().for_each(|at| visit(at, if unbroken { first + at } else { self.offset(at) }));
    }

    /// The flat offset of the first element in `mask`.
    pub fn first(&self, mask: BlockBits) -> Option<usize> {
        mask.iter().next().map(|at| self.offset(at))
    }

    pub fn step(&self, at: usize) -> Option<f64> {
        self.pair
            .dequantised()
            .map(|quantisation| self.steps.map_or(quantisation.step_range.0, |steps| steps[at]))
    }

    pub fn point(&self, at: usize) -> Point {
        let (expected, actual) = self.values(at);
        Point { offset: self.offset(at), expected, actual, step: self.step(at) }
    }

    /// Runs `work` on the lanes as f64, padding included. It must not call this again.
    pub fn with_f64<T>(&self, work: impl FnOnce(&[f64], &[f64]) -> T) -> T {
        let (narrow_expected, narrow_actual) = match self.lanes() {
            Lanes::Wide(expected, actual) => return work(expected, actual),
            Lanes::Narrow(expected, actual) => (expected, actual),
        };
        let (mut current, mut buffer) =
            RefMut::map_split(self.wide.borrow_mut(), |(current, buffer)| (current, buffer));
        let (expected, actual) =
            buffer.slice_mut(2 * narrow_expected.len()).split_at_mut(narrow_expected.len());
        if !std::mem::replace(&mut *current, true) {
            dispatch!(self.level, _ => {
                decode::to_f64(DType::F32, bytemuck::cast_slice(narrow_expected), expected);
                decode::to_f64(DType::F32, bytemuck::cast_slice(narrow_actual), actual);
            });
        }
        work(expected, actual)
    }
}
