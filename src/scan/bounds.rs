//! Block bounds: what each span of a pair needs to pass, so that a recount can skip most of them.
//!
//! A wrong skip would be a false PASS. So a span is skipped only when all of it lies under the inner
//! line of the rule's own envelope, and a rule without an envelope skips nothing.

use super::block::TINY;
use super::kernel::{self, Lanes, on_lanes};
use super::{BLOCK, Block, Judge};
use crate::rule::{Envelope, Form, INTEGER_SHRINK, ResolvedCriteria};
use crate::tensor::{Buffer, power_of_two};

/// The bounds of a whole comparison cover at most this many spans, at about 100 bytes each.
const MAX_SPANS: usize = 1 << 18;

/// The reach of a span that holds large 64-bit integers.
const LARGE_INTEGERS: f32 = u64::MAX as f32;
/// Other rtols are too small or too large to be slopes in f32 lanes.
const USABLE_RTOLS: std::ops::Range<f64> = 1e-30..1e9;
/// A plan's slopes are this share of its rtols, which is below any envelope's inner slope in f32.
const SLOPE_SHARE: f64 = 1.0 - power_of_two(-16);

/// Which bounds to record.
#[derive(Clone, Debug)]
pub(crate) struct BoundsPlan {
    form: Form,
    /// Just under the rtols that were asked for, since an envelope's inner slope is too.
    slopes: Vec<f64>,
    pub span_len: usize,
}

impl BoundsPlan {
    /// `total_elements` counts every pair whose bounds will be in memory together.
    pub fn new(form: Form, rtols: impl IntoIterator<Item = f64>, total_elements: usize) -> Self {
        let usable = rtols.into_iter().filter(|rtol| USABLE_RTOLS.contains(rtol) && form != Form::Steps);
        let mut slopes: Vec<_> = usable.map(|rtol| rtol * SLOPE_SHARE).chain([0.0]).collect();
        slopes.sort_by(f64::total_cmp);
        slopes.dedup();
        Self { form, slopes, span_len: total_elements.div_ceil(MAX_SPANS).next_power_of_two().max(BLOCK) }
    }

    /// For live thresholds: the current rtol, and each one that the keys stop at.
    pub fn live(criteria: &ResolvedCriteria, total_elements: usize) -> Self {
        let stops = (-7..0).flat_map(|exponent| [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(exponent)));
        let rtols = stops.chain([1.0, criteria.rtol()]).filter(|_| criteria.has_tolerances());
        Self::new(criteria.form(), rtols, total_elements)
    }

    /// A row holds the span's reach, which is its largest `|e|` or `d`, and then its need at each slope.
    fn row_len(&self) -> usize {
        self.slopes.len() + 1
    }
}

/// Collects the rows of consecutive spans.
#[derive(Default)]
pub(super) struct Recorder {
    first_span: usize,
    rows: Vec<f32>,
    scratch: Buffer,
}

impl Recorder {
    pub fn add_block(&mut self, plan: &BoundsPlan, judge: &Judge, block: &Block) {
        if self.rows.is_empty() {
            self.first_span = block.span;
        }
        let start = (block.span - self.first_span) * plan.row_len();
        self.rows.resize(start + plan.row_len(), kernel::NO_NEED);
        let (reach, needs) = self.rows[start..].split_first_mut().expect("a row starts with its reach");
        let block_reach = match judge.envelope.filter(|envelope| envelope.form == Form::Steps) {
            Some(envelope) => record_steps(block, &envelope, &mut needs[0]),
            None => record_atols(block, plan, needs, &mut self.scratch),
        };
        *reach = reach.max(block_reach);
    }
}

/// Raises `need` to the block's largest count of steps, and returns its reach.
fn record_steps(block: &Block, envelope: &Envelope, need: &mut f32) -> f32 {
    let format = block.pair.types().narrower().float();
    let (prefiltered, most) = on_lanes!(block, |simd, e, a| kernel::steps(simd, e, a, format, envelope));
    *need = need.max(kernel::ceiling(most as f64));
    if prefiltered.unsure.is_empty() { TINY } else { f32::INFINITY }
}

/// Raises `needs` to the atols that the block needs, and returns its reach.
fn record_atols(block: &Block, plan: &BoundsPlan, needs: &mut [f32], scratch: &mut Buffer) -> f32 {
    let mut record = |lanes: Lanes, reach: f64, slopes: &[f64]| {
        on_lanes!(block, lanes, |simd, e, a| {
            kernel::required_atol(simd, (e, a), plan.form, reach, slopes, needs, scratch.slice_mut(2 * BLOCK))
        })
    };
    if let Some(stand_ins) = block.large_integers().filter(|_| plan.form != Form::Symmetric) {
        let slopes: Vec<_> = plan.slopes.iter().map(|slope| slope / INTEGER_SHRINK).collect();
        record(stand_ins, f64::MAX, &slopes);
        return LARGE_INTEGERS;
    }
    let reach = record(block.lanes(), Envelope::lane_reach(block.pair.types()), &plan.slopes);
    if block.is_narrow() { reach.max(TINY) } else { reach }
}

#[derive(Debug)]
pub(crate) struct Bounds {
    plan: BoundsPlan,
    /// By column: every span's reach, then every span's need at the first slope, and so on.
    table: Vec<f32>,
    spans: usize,
}

impl Bounds {
    pub(super) fn new(plan: BoundsPlan, spans: usize, parts: Vec<Recorder>) -> Self {
        let mut table = vec![0.0; spans * plan.row_len()];
        for Recorder { first_span, rows, .. } in parts {
            for (column, values) in table.chunks_exact_mut(spans.max(1)).enumerate() {
                let rows = rows.chunks_exact(plan.row_len());
                for (value, row) in values[first_span..].iter_mut().zip(rows) {
                    *value = row[column];
                }
            }
        }
        Self { plan, table, spans }
    }

    pub fn form(&self) -> Form {
        self.plan.form
    }

    pub fn span_len(&self) -> usize {
        self.plan.span_len
    }

    fn column(&self, column: usize) -> &[f32] {
        &self.table[column * self.spans..][..self.spans]
    }

    /// For each span, an atol that is enough at `slope`, or for [`Form::Steps`] a count that is.
    pub fn needs(&self, slope: f64) -> impl Iterator<Item = f64> {
        let slopes = &self.plan.slopes;
        let below = slopes.partition_point(|&known| known <= slope).max(1) - 1;
        // A sum's need is convex in the slope, so the chord is above it. The others only never rise.
        let above = if self.plan.form == Form::Sum { (below + 1).min(slopes.len() - 1) } else { below };
        let along =
            if above > below { (slope - slopes[below]) / (slopes[above] - slopes[below]) } else { 0.0 };
        let ends = self.column(below + 1).iter().zip(self.column(above + 1));
        ends.map(move |(&low, &high)| f64::from(low) * (1.0 - along) + f64::from(high) * along)
    }

    /// For each span, whether it may hold anything but plain matches. `None` means that any may.
    pub fn spans_to_judge(&self, judge: &Judge) -> Option<Vec<bool>> {
        let usual = judge.envelope.filter(|envelope| envelope.form == self.plan.form)?;
        if usual.inner.slope < 0.0 {
            return None;
        }
        let enough_under = |envelope: Envelope| match envelope.form {
            Form::Sum => envelope.inner.base,
            _ => envelope.inner.floor,
        };
        let enough = enough_under(usual);
        // Only spans that were measured in f64 lanes have a tiny reach. Those lanes' inner line is the higher.
        let enough_if_tiny =
            judge.wide_envelope.filter(|_| usual.form == Form::Sum).map_or(enough, enough_under);
        let limit = if judge.integer_envelope.is_some() { LARGE_INTEGERS.into() } else { usual.reach };
        let is_suspect = |(need, &reach): (f64, &f32)| {
            need > if reach < TINY { enough_if_tiny } else { enough } || f64::from(reach) > limit
        };
        Some(self.needs(usual.inner.slope).zip(self.column(0)).map(is_suspect).collect())
    }
}
