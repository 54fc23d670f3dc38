//! How two tensors of logits differ as predictions: KL divergence, and agreement on the likeliest entries.

mod exp;
mod row;

use std::ops::Range;

use fearless_simd::Level;
pub(crate) use row::Position;

use crate::error::Result;
use crate::load::Pair;
use crate::parallel::Parallel;
use crate::progress::Progress;
use crate::sort::Sort;
use crate::tensor::{Buffer, DType, Tensor, Tile, decode, ravel};

/// Rows are decoded about this many elements at a time, which stays in the cache.
const BATCH_ELEMENTS: usize = 1 << 15;
/// Where a row runs across the file, a read takes a few bytes of many rows: this many, within a limit.
const RUN_BYTES: usize = 1 << 10;
const MAX_READ_BYTES: usize = 16 << 20;
/// The rows are cut into this many parts, which merge in order, so figures do not depend on the machine.
const PARTS: usize = 64;
/// The positions with the largest KL that are kept.
const WORST_KEPT: usize = 200;

/// A pair with its axis of logits last, so that each position is a row.
struct Rows<'a> {
    sides: [Tensor<'a>; 2],
    mask: Option<Tensor<'a>>,
    whole: Tile,
    row_len: usize,
    /// The rows that are read at once.
    rows_per_read: usize,
    level: Level,
}

/// How many rows of `tensor` to read at once, so that no read is short.
fn rows_per_read(tensor: &Tensor, row_len: usize) -> usize {
    let batch_rows = BATCH_ELEMENTS.div_ceil(row_len);
    let last_axis = tensor.shape().len() - 1;
    if tensor.axes_by_density().first().is_none_or(|&densest| densest == last_axis) {
        return batch_rows;
    }
    (RUN_BYTES.min(MAX_READ_BYTES / row_len) / tensor.dtype().size()).max(batch_rows)
}

/// Some rows of a tensor, as they are stored.
#[derive(Default)]
struct HeldRows {
    bytes: Buffer,
    decoded: Buffer,
}

impl HeldRows {
    fn read(&mut self, tensor: &Tensor, elements: Range<usize>) -> Result<()> {
        let bytes = self.bytes.slice_mut(elements.len() * tensor.dtype().size());
        tensor.read(&Tile::whole(tensor.shape()), elements, bytes)
    }

    /// `elements` count from the first that was read.
    fn decode(&mut self, dtype: DType, elements: Range<usize>) -> &mut [f64] {
        let bytes = &self.bytes.slice_mut(elements.end * dtype.size())[elements.start * dtype.size()..];
        let values = self.decoded.slice_mut(elements.len());
        decode::to_f64(Level::new(), dtype, bytes, values);
        values
    }
}

impl<'a> Rows<'a> {
    fn of(pair: &Pair<'a>, axis: usize) -> Result<Self> {
        let order: Vec<_> = (0..pair.shape().len()).filter(|&other| other != axis).chain([axis]).collect();
        let sides = [pair.expected.permuted(&order)?, pair.actual.permuted(&order)?];
        let mask = pair.mask.as_ref().map(|mask| mask.permuted(&order)).transpose()?;
        let row_len = pair.shape()[axis];
        Ok(Self {
            whole: Tile::whole(sides[0].shape()),
            rows_per_read: rows_per_read(&sides[0], row_len).max(rows_per_read(&sides[1], row_len)),
            sides,
            mask,
            row_len,
            level: pair.level,
        })
    }

    fn count(&self) -> usize {
        self.whole.len() / self.row_len
    }

    /// Visits each of `rows` that has something to compare.
    fn visit(&self, rows: Range<usize>, progress: &Progress, mut visit: impl FnMut(Position)) -> Result<()> {
        let batch_len = BATCH_ELEMENTS.div_ceil(self.row_len) * self.row_len;
        let [mut held_expected, mut held_actual] = [HeldRows::default(), HeldRows::default()];
        let mut kept = Vec::new();
        for first in rows.clone().step_by(self.rows_per_read) {
            progress.check()?;
            let elements = first * self.row_len..rows.end.min(first + self.rows_per_read) * self.row_len;
            held_expected.read(&self.sides[0], elements.clone())?;
            held_actual.read(&self.sides[1], elements.clone())?;
            if let Some(mask) = &self.mask {
                kept.resize(elements.len(), 0);
                mask.read(&self.whole, elements.clone(), &mut kept)?;
            }
            for start in (0..elements.len()).step_by(batch_len) {
                let batch = start..elements.len().min(start + batch_len);
                let expected = held_expected.decode(self.sides[0].dtype(), batch.clone());
                let actual = held_actual.decode(self.sides[1].dtype(), batch.clone());
                let kept = kept.get(batch).unwrap_or_default();
                for at in (0..kept.len()).filter(|&at| kept[at] == 0) {
                    expected[at] = f64::NEG_INFINITY;
                    actual[at] = f64::NEG_INFINITY;
                }
                let pairs = expected.chunks_mut(self.row_len).zip(actual.chunks_mut(self.row_len));
                for (offset, (expected, actual)) in (first + start / self.row_len..).zip(pairs) {
                    if let Some(position) = row::compare(self.level, offset, expected, actual) {
                        visit(position);
                    }
                }
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LogitStats {
    /// The positions that have something to compare.
    pub positions: u64,
    /// Those whose likeliest entry is the same on both sides.
    pub same_top1: u64,
    kl_sum: f64,
    top5_sum: f64,
    squared_error: f64,
    squared_shift: f64,
    /// The largest KL first.
    pub worst: Vec<Position>,
}

impl LogitStats {
    pub fn measure(pair: &Pair, axis: usize, progress: &Progress) -> Result<Self> {
        let rows = Rows::of(pair, axis)?;
        let part_len = rows.count().div_ceil(PARTS).max(rows.rows_per_read);
        let measure_part = |first: usize| {
            let mut stats = Self::default();
            rows.visit(first..rows.count().min(first + part_len), progress, |position| stats.add(position))?;
            Ok(stats)
        };
        let parts = (0..rows.count()).step_by(part_len).try_parallel_map(measure_part)?;
        let mut total = Self::default();
        for part in parts {
            total.merge(part);
        }
        Ok(total)
    }

    fn add(&mut self, position: Position) {
        self.positions += 1;
        self.same_top1 += u64::from(position.expected_top == position.actual_top);
        self.kl_sum += position.kl;
        self.top5_sum += position.top5;
        self.squared_error += position.squared_error;
        self.squared_shift += position.squared_shift;
        // The list is sorted and cut whenever it has doubled. Before the first cut it has no order, and
        // after it, its last kept entry is the one to beat.
        let is_unsorted = self.positions <= 2 * WORST_KEPT as u64;
        if is_unsorted || self.worst.get(WORST_KEPT - 1).is_none_or(|least| position.kl > least.kl) {
            self.worst.push(position);
        }
        if self.worst.len() == 2 * WORST_KEPT {
            self.cut_worst();
        }
    }

    fn cut_worst(&mut self) {
        self.worst.order_by(|left, right| right.kl.total_cmp(&left.kl).then(left.offset.cmp(&right.offset)));
        self.worst.truncate(WORST_KEPT);
    }

    fn merge(&mut self, later: Self) {
        self.positions += later.positions;
        self.same_top1 += later.same_top1;
        self.kl_sum += later.kl_sum;
        self.top5_sum += later.top5_sum;
        self.squared_error += later.squared_error;
        self.squared_shift += later.squared_shift;
        self.worst.extend(later.worst);
        self.cut_worst();
    }

    /// Like the other means, it is NaN without a position.
    pub fn kl_mean(&self) -> f64 {
        self.kl_sum / self.positions as f64
    }

    pub fn kl_max(&self) -> f64 {
        self.worst.first().map_or(f64::NAN, |position| position.kl)
    }

    pub fn top1(&self) -> f64 {
        self.same_top1 as f64 / self.positions as f64
    }

    pub fn top5(&self) -> f64 {
        self.top5_sum / self.positions as f64
    }

    /// The share of the squared error that is one shift for each position.
    pub fn shift_share(&self) -> f64 {
        self.squared_shift / self.squared_error
    }
}

/// The shape of the positions: the pair's, without the axis of logits.
pub(crate) fn positions_shape(pair: &Pair, axis: usize) -> Vec<usize> {
    let mut shape = pair.shape().to_vec();
    shape.remove(axis);
    shape
}

/// The KL at each position, computed as it is read. It is NaN where there is nothing to compare.
pub(crate) fn kl_by_position<'a>(pair: &Pair<'a>, axis: usize) -> Result<Tensor<'a>> {
    let rows = Rows::of(pair, axis)?;
    let shape = positions_shape(pair, axis);
    Ok(Tensor::generated(&shape.clone(), move |tile| {
        let mut values = vec![f32::NAN; tile.len()];
        let line_len = tile.extent.last().copied().unwrap_or(1);
        for (nth, line) in values.chunks_mut(line_len).enumerate() {
            let first = ravel(&tile.index_of(nth * line_len), &shape);
            rows.visit(first..first + line_len, &Progress::default(), |position| {
                line[position.offset - first] = position.kl as f32;
            })?;
        }
        Ok(values)
    }))
}
