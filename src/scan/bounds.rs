//! Block bounds: what each span of a pair needs to pass, so that a recount can skip most of them.
//!
//! A wrong skip would be a false PASS. So a span is skipped only when all of it lies under the inner
//! line of the rule's own envelope, and a rule without an envelope skips nothing.

use super::kernel::{self, on_lanes};
use super::{BLOCK, Block, Judge};
use crate::rule::{Envelope, Form, ResolvedCriteria};
use crate::tensor::{Buffer, power_of_two};

/// The bounds of a whole comparison cover at most this many spans, at about 100 bytes each.
const MAX_SPANS: usize = 1 << 18;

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
        let usable = rtols.into_iter().filter(|rtol| (1e-30..1e9).contains(rtol) && form != Form::Steps);
        let mut slopes: Vec<_> = usable.map(|rtol| rtol * (1.0 - power_of_two(-16))).chain([0.0]).collect();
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

    /// A row holds the span's reach, then its need at each slope.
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
        let (row, types) = (&mut self.rows[start..], block.pair.types());
        let reach = match judge.envelope.filter(|envelope| envelope.form == Form::Steps) {
            Some(envelope) => {
                let (screened, most) = on_lanes!(block, |simd, e, a| kernel::steps(
                    simd,
                    e,
                    a,
                    types.narrower().float(),
                    &envelope
                ));
                row[1] = row[1].max(if most < 1 << 24 { most as f32 } else { (most as f32).next_up() });
                if screened.unsure.is_empty() { 0.0 } else { f32::INFINITY }
            }
            None => on_lanes!(block, |simd, e, a| {
                let (reach, scratch) = (Envelope::lane_reach(types), self.scratch.slice_mut(2 * BLOCK));
                kernel::required_atol(simd, (e, a), plan.form, reach, &plan.slopes, &mut row[1..], scratch)
            }),
        };
        row[0] = row[0].max(reach);
    }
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
                values[first_span..].iter_mut().zip(rows).for_each(|(value, row)| *value = row[column]);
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
    pub fn suspects(&self, judge: &Judge) -> Option<Vec<bool>> {
        let envelope = judge.envelope.filter(|envelope| envelope.form == self.plan.form)?;
        let line = envelope.inner;
        let enough = match envelope.form {
            _ if line.slope < 0.0 => return None,
            Form::Sum => line.base,
            _ => line.floor,
        };
        let spans = self.needs(line.slope).zip(self.column(0));
        Some(spans.map(|(need, &reach)| need > enough || f64::from(reach) > envelope.reach).collect())
    }
}
