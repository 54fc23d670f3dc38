//! The unit of all work: up to 1,024 elements of both sides, decoded and in the cache.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use fearless_simd::Level;

use super::kernel::{self, GROUP, Lanes, StandIn, on_lanes};
use super::{BlockBits, mask, region};
use crate::load::{Pair, Point};
use crate::rule::Envelope;
use crate::simd::dispatch;
use crate::tensor::{Buffer, Complex, DType, FloatFormat, Tile, Value, decode};

/// Below this, f32 lanes are too coarse to settle an element, and their products are slow subnormals.
pub(super) const TINY: f32 = 1e-30;
/// One value in this many is looked at to guess which lanes suit a block. A wrong guess only costs time.
const SAMPLING: usize = 67;
/// A limit that is lowered to this share stays below the true one, however the lanes round.
const ROUNDING_MARGIN: f64 = 0.999;

#[derive(Clone, Copy)]
struct StandIns<'a> {
    sides: [&'a [f64]; 2],
    distances: &'a [f64],
}

pub(crate) struct Block<'a> {
    pub pair: &'a Pair<'a>,
    pub tile: &'a Tile,
    /// The block's place among the tile's elements.
    pub positions: Range<usize>,
    /// The number of the span, for [`Bounds`](super::Bounds), that the block is part of.
    pub span: usize,
    /// The elements that the rule does not apply to: the masked, and those outside the region.
    pub outside: BlockBits,
    pub masked: BlockBits,
    /// The unmasked elements outside the region where actual was not zero.
    pub strays: BlockBits,
    pub level: Level,
    /// Each element's quantisation step, where those vary.
    pub steps: Option<&'a [f64]>,
    /// The flat offset of the tile's first element, if the rest follow it without a gap.
    tile_start: Option<usize>,
    bytes: [&'a [u8]; 2],
    is_narrow: OnceCell<bool>,
    lanes: Decoded<'a, Lanes<'a>>,
    wide: Decoded<'a, [&'a [f64]; 2]>,
    parts: Decoded<'a, [&'a [Complex]; 2]>,
    stand_ins: Decoded<'a, StandIns<'a>>,
}

/// One form of a block's values, decoded when it is first needed.
struct Decoded<'a, T> {
    buffer: Cell<Option<&'a mut Buffer>>,
    value: OnceCell<T>,
}

impl<'a, T: Copy> Decoded<'a, T> {
    fn new(buffer: &'a mut Buffer) -> Self {
        Self { buffer: Cell::new(Some(buffer)), value: OnceCell::new() }
    }

    fn get(&self, decode: impl FnOnce(&'a mut Buffer) -> T) -> T {
        *self.value.get_or_init(|| decode(self.buffer.take().expect("each form is decoded once")))
    }
}

/// A block as it was read. Each slice starts at the block, and reaches to the end of its padding or further.
pub(super) struct RawBlock<'a> {
    pub tile: &'a Tile,
    pub positions: Range<usize>,
    pub span: usize,
    pub tile_start: Option<usize>,
    pub bytes: [&'a mut [u8]; 2],
    pub mask: Option<&'a [u8]>,
    pub steps: Option<&'a [f64]>,
}

/// Buffers to decode blocks into.
#[derive(Default)]
pub(super) struct Decoder {
    narrow: Buffer,
    wide: Buffer,
    parts: Buffer,
    stand_ins: Buffer,
}

impl Decoder {
    pub fn block<'a>(&'a mut self, pair: &'a Pair<'a>, raw: RawBlock<'a>) -> Block<'a> {
        let RawBlock { tile, positions, span, tile_start, bytes: [expected, actual], mask, steps } = raw;
        let types = pair.types();
        let padded = positions.len().next_multiple_of(GROUP);
        let mut bytes =
            [&mut expected[..padded * types.expected.size()], &mut actual[..padded * types.actual.size()]];
        let masked =
            mask.map_or(BlockBits::EMPTY, |mask| mask::blank(pair.level, &mask[..padded], &mut bytes));
        let (outside, strays) = region::blank_outside(pair, tile, positions.clone(), &mut bytes);
        Block {
            pair,
            tile,
            positions,
            span,
            outside: outside | masked,
            masked,
            strays,
            level: pair.level,
            steps,
            tile_start,
            bytes: bytes.map(|side| &*side),
            is_narrow: OnceCell::new(),
            lanes: Decoded::new(&mut self.narrow),
            wide: Decoded::new(&mut self.wide),
            parts: Decoded::new(&mut self.parts),
            stand_ins: Decoded::new(&mut self.stand_ins),
        }
    }
}

impl<'a> Block<'a> {
    fn padded_len(&self) -> usize {
        self.len().next_multiple_of(GROUP)
    }

    /// Both sides as `T`. A side whose dtype is `native` already is, and needs no copy.
    fn decode<T: Pod>(
        &self,
        buffer: &'a mut Buffer,
        native: DType,
        convert: fn(Level, DType, &[u8], &mut [T]),
    ) -> [&'a [T]; 2] {
        let side = |dtype: DType, bytes: &'a [u8], out: &'a mut [T]| -> &'a [T] {
            if dtype == native {
                return cast_slice(bytes);
            }
            convert(self.level, dtype, bytes, out);
            // This type alone has no zero, so its blanked bytes do not decode to one.
            if dtype == DType::E8M0 {
                for at in self.outside.iter().chain(self.len()..out.len()) {
                    out[at] = T::zeroed();
                }
            }
            out
        };
        let types = self.pair.types();
        let (left, right) = buffer.slice_mut(2 * self.padded_len()).split_at_mut(self.padded_len());
        [side(types.expected, self.bytes[0], left), side(types.actual, self.bytes[1], right)]
    }

    fn looks_tiny(&self) -> bool {
        let dtype = self.pair.expected.dtype();
        let places = (0..self.len()).step_by(SAMPLING);
        let mut sizes = places.map(|at| Value::read(dtype, self.bytes[0], at).to_f64().abs());
        sizes.clone().all(|size| size < TINY.into()) && sizes.any(|size| size != 0.0)
    }

    /// Whether its [lanes](Self::lanes) are f32. That is known without decoding them.
    pub(super) fn is_narrow(&self) -> bool {
        *self
            .is_narrow
            .get_or_init(|| self.pair.types().lane_format() == FloatFormat::F32 && !self.looks_tiny())
    }

    fn decode_lanes(&self, buffer: &'a mut Buffer) -> Lanes<'a> {
        if self.is_narrow() {
            let [expected, actual] = self.decode(buffer, DType::F32, decode::to_f32);
            return Lanes::Narrow(expected, actual);
        }
        let [expected, actual] = self.wide();
        Lanes::Wide(expected, actual)
    }

    fn wide(&self) -> [&'a [f64]; 2] {
        if self.pair.types().are_complex() {
            return self.stand_ins().sides;
        }
        self.wide.get(|buffer| self.decode(buffer, DType::F64, decode::to_f64))
    }

    fn parts(&self) -> [&'a [Complex]; 2] {
        self.parts.get(|buffer| self.decode(buffer, DType::C128, decode::to_complex))
    }

    fn stand_ins(&self) -> StandIns<'a> {
        self.stand_ins.get(|buffer| {
            let mut stand_in = StandIn::new(buffer.slice_mut(3 * self.padded_len()));
            let types = self.pair.types();
            if types.are_complex() {
                let [expected, actual] = self.parts();
                dispatch!(self.level, _ => stand_in.fill_complex(expected, actual));
            } else {
                let [sizes, _] = self.wide();
                let [e, a] = self.bytes;
                dispatch!(self.level, _ => match types.expected {
                    DType::I64 => stand_in.fill_integers::<i64>(sizes, cast_slice(e), cast_slice(a)),
                    _ => stand_in.fill_integers::<u64>(sizes, cast_slice(e), cast_slice(a)),
                });
            }
            StandIns { sides: [stand_in.expected, stand_in.actual], distances: stand_in.distances }
        })
    }

    /// Stand-ins for a block of 64-bit integers that seem too large for its lanes.
    pub(super) fn large_integers(&self) -> Option<Lanes<'a>> {
        let types = self.pair.types();
        if !types.are_long_integers() {
            return None;
        }
        let [expected, _] = self.wide();
        let is_large =
            expected.iter().step_by(SAMPLING).any(|value| value.abs() > Envelope::lane_reach(types));
        is_large.then(|| {
            let [expected, actual] = self.stand_ins().sides;
            Lanes::Wide(expected, actual)
        })
    }

    /// Both sides for the kernels. Elements that are not [inside](Self::inside) are zero on both sides
    /// here, as is the padding. A complex pair gives its real [stand-ins](StandIn).
    pub fn lanes(&self) -> Lanes<'a> {
        self.lanes.get(|buffer| self.decode_lanes(buffer))
    }

    /// Whether an error may be above both `absolute`, and `relative` of its `|e|`. It errs toward yes.
    pub fn may_have_error_above(&self, absolute: f64, relative: f64) -> bool {
        let [absolute, relative] = [absolute, relative].map(|limit| limit * ROUNDING_MARGIN);
        on_lanes!(self, |simd, e, a| kernel::any_error_reaches(simd, e, a, absolute, relative))
    }

    /// Runs `work` on the lanes as f64, padding included.
    pub fn with_f64<T>(&self, work: impl FnOnce(&[f64], &[f64]) -> T) -> T {
        let [expected, actual] = self.wide();
        work(expected, actual)
    }

    /// Runs `work` on both parts of both sides, padding included.
    pub fn with_parts<T>(&self, work: impl FnOnce(&[Complex], &[Complex]) -> T) -> T {
        let [expected, actual] = self.parts();
        work(expected, actual)
    }

    /// For a complex pair each `|a − e|`, and for [long integers](crate::rule::Types::are_long_integers)
    /// each `a − e`, without the rounding that it has in the lanes.
    pub fn distances(&self) -> &'a [f64] {
        self.stand_ins().distances
    }

    /// The lanes without decoding, where both sides are one-byte integers of one type.
    pub fn plain_bytes(&self) -> Option<(DType, [&[u8]; 2])> {
        let types = self.pair.types();
        let is_plain =
            types.expected == types.actual && matches!(types.actual, DType::I8 | DType::U8 | DType::Bool);
        is_plain.then_some((types.actual, self.bytes))
    }

    /// The bits of both sides, where they are 16-bit floats of one type and the lanes would be f32.
    pub(super) fn halves(&self) -> Option<(DType, [&[u16]; 2])> {
        let types = self.pair.types();
        let are_halves = types.expected == types.actual && matches!(types.actual, DType::F16 | DType::Bf16);
        (are_halves && self.is_narrow()).then(|| (types.actual, self.bytes.map(cast_slice)))
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// The elements that the rule applies to: unmasked, and inside the region.
    pub fn inside(&self) -> BlockBits {
        BlockBits::of(0..self.len()) - self.outside
    }

    /// The exact values of element `at`.
    pub fn values(&self, at: usize) -> (Value, Value) {
        let types = self.pair.types();
        (Value::read(types.expected, self.bytes[0], at), Value::read(types.actual, self.bytes[1], at))
    }

    /// The flat offset of element `at` in the pair.
    pub fn offset(&self, at: usize) -> usize {
        let position = self.positions.start + at;
        match self.tile_start {
            Some(start) => start + position,
            None => self.tile.offset_of(position, self.pair.shape()),
        }
    }

    /// Calls `visit` with the place and the flat offset of each of `elements`.
    pub fn each_offset(&self, elements: BlockBits, mut visit: impl FnMut(usize, usize)) {
        if elements.is_empty() {
            return;
        }
        let first = self.offset(0);
        let is_unbroken = self.offset(self.len() - 1) - first == self.len() - 1;
        for at in elements.iter() {
            visit(at, if is_unbroken { first + at } else { self.offset(at) });
        }
    }

    /// The flat offset of the first of `elements`.
    pub fn first(&self, elements: BlockBits) -> Option<usize> {
        elements.iter().next().map(|at| self.offset(at))
    }

    /// The quantisation step of element `at`, where a side was dequantised.
    pub fn step(&self, at: usize) -> Option<f64> {
        let quantisation = self.pair.dequantised()?;
        Some(self.steps.map_or(quantisation.step_range.0, |steps| steps[at]))
    }

    pub fn point(&self, at: usize) -> Point {
        let (expected, actual) = self.values(at);
        Point { offset: self.offset(at), expected, actual, step: self.step(at) }
    }
}
