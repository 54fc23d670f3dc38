//! The region that holds a pair's large errors, and the finding that names it.

use super::region::Region;
use crate::analysis::diagnosis::errors::{Errors, STANDS_OUT};
use crate::analysis::diagnosis::evidence::{Counted, Evidence};
use crate::analysis::diagnosis::finding::{Finding, RERUN_ADVICE};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::SampledPoint;
use crate::error::Result;
use crate::text::{counted, figure, grouped};

/// A region holds the errors if it has this share of the marked ones, or of the mismatches.
pub(super) const HOLDS_MOST: f64 = 0.8;

/// Beyond this share of the tensor, a region leaves out no more than a first or a last row.
const ALL_BUT_A_SLIVER: f64 = 0.98;

pub(crate) struct Located {
    pub region: Region,
    pub kind: FindingKind,
    /// Its share of the elements.
    pub portion: f64,
    /// The levels of the errors in it, and in the rest.
    pub(super) level: f64,
    pub(super) other_level: f64,
    /// The error that most of the rest stays below, in units. A stray does not raise it.
    pub(super) other_bulk: f64,
    /// Whether the rest has an error that is more than rounding, and stands out.
    pub(super) has_other_fault: bool,
}

/// Exact figures for a region and for the rest.
pub(crate) struct Counts {
    inside: Counted,
    outside: Counted,
}

impl Counts {
    pub(super) fn of(evidence: &Evidence, holds: impl Fn(SampledPoint) -> bool + Sync) -> Result<Self> {
        let [outside, inside, ..] = evidence.count_parts(|point| usize::from(holds(point)))?;
        Ok(Self { inside, outside })
    }

    /// Where the errors lie. It counts the mismatches, unless the tolerance passes the fault or fails the noise.
    pub fn sentence(&self, place: &str) -> String {
        let (count, total) = (self.inside.mismatches, self.inside.mismatches + self.outside.mismatches);
        match count {
            _ if count == 0 || (count as f64) < HOLDS_MOST * total as f64 => {
                format!("The errors are largest {place}.")
            }
            1 => format!("The one mismatch lies {place}."),
            _ if count == total => format!("All {} mismatches lie {place}.", grouped(count)),
            _ => format!("{} of {} mismatches lie {place}.", grouped(count), grouped(total)),
        }
    }

    pub(super) fn finding(&self, kind: FindingKind, place: &str) -> Finding {
        let evidence = format!(
            "The RMS error is {} in those {}, and {} in the other {}.",
            figure(self.inside.rms_error),
            counted(self.inside.elements, "element"),
            figure(self.outside.rms_error),
            grouped(self.outside.elements)
        );
        let cause = format!("wrong {place}");
        Finding { text: self.sentence(place), evidence, cause, share: self.inside.share, ..Finding::of(kind) }
    }
}

impl Located {
    /// Whether a sentence can name it, and it leaves a good part of the tensor out.
    pub fn is_plain(&self) -> bool {
        self.region.is_short() && self.portion < 1.0 - (1.0 - HOLDS_MOST) / 2.0
    }

    /// Whether the rest is right, or is so much better that the data alone would not make it so.
    pub fn is_abrupt(&self, errors: &Errors) -> bool {
        self.is_clean(errors) || self.level > STANDS_OUT.powi(2) * self.other_bulk
    }

    /// Whether it has an edge that a steady trend would not give it.
    pub fn has_edge(&self, evidence: &Evidence) -> bool {
        let spares_a_part = self.kind == FindingKind::Intact && self.is_plain() && self.is_abrupt(evidence);
        spares_a_part || self.is_periodic() || self.kind == FindingKind::Triangle
    }

    pub(super) fn is_periodic(&self) -> bool {
        self.region.period().is_some()
    }

    /// Whether only rounding lies outside it.
    pub fn is_clean(&self, errors: &Errors) -> bool {
        self.other_level <= errors.noise_limit()
    }

    pub fn may_leave_a_fault(&self, evidence: &Evidence) -> bool {
        // A wrong mask also changes what its rows are divided by, which is no second fault.
        let spoils_the_rest = matches!(self.kind, FindingKind::Intact | FindingKind::Triangle);
        !spoils_the_rest && (self.has_other_fault || !self.is_clean(evidence))
    }

    pub fn count(&self, evidence: &Evidence) -> Result<Counts> {
        Counts::of(evidence, |point| self.region.holds(point.offset))
    }

    fn advice(&self) -> String {
        match (self.kind, self.region.period()) {
            (FindingKind::Intact, Some(period)) => {
                format!("Check what differs within each group of {period}, such as the mask inside a tile.")
            }
            (FindingKind::Intact, None) => "Check what first matters beyond the part that is spared: a stride, a \
                window's edge, or the state that one chunk hands to the next."
                .into(),
            (_, Some(period)) => format!("Check what comes in groups of {period} there: vector lanes, packing or unrolling."),
            (FindingKind::Tail, _) if self.region.remainder_of().is_some() => "Check the remainder loop.".into(),
            (FindingKind::Tail, _) => "Check the padding, and how each side treats the edges.".into(),
            (FindingKind::Triangle, _) => "Check the mask or the loop bound along the diagonal. If that half is \
                not defined, give --mask tril or triu."
                .into(),
            (FindingKind::Tile, _) => {
                format!("Check the indices of that part, and how the threads that compute it wait for each other.{RERUN_ADVICE}")
            }
            _ => "Check what that slice alone uses: its inputs, stride, weights or scale. If it is padding, give --mask.".into(),
        }
    }

    /// There is none where the data alone could have put rounding errors of this size there.
    pub fn finding(&self, evidence: &Evidence) -> Result<Option<Finding>> {
        let rounding = &evidence.rounding;
        // Channels and positions differ in their inputs, but tiles, lanes and edges only in their code.
        let follows_data =
            matches!(self.kind, FindingKind::Slice | FindingKind::Intact) || !self.region.is_short();
        let beyond_rounding = if evidence.is_boolean() { 0.0 } else { 2.0 * rounding.reach };
        if follows_data && self.level <= beyond_rounding {
            return Ok(None);
        }
        // Flat or quiet parts of the data have smaller errors, whatever the fault.
        if (self.kind == FindingKind::Intact || !self.region.is_short()) && !self.is_abrupt(evidence) {
            return Ok(None);
        }
        // In related sides, a sliver that is right is where the wrong term happens to vanish.
        if self.portion > ALL_BUT_A_SLIVER && evidence.judged.stats.pcc() > 0.5 && !self.is_periodic() {
            return Ok(None);
        }
        let may_be_amplified = (follows_data || rounding.is_wide()) && !rounding.is_fixed_point();
        let certain_from = if may_be_amplified { rounding.amplified_reach() } else { beyond_rounding };
        let pair = evidence.pair();
        let first = evidence.standing_out().find(|point| self.region.holds(point.offset));
        Ok(Some(Finding {
            next: self.advice(),
            index: first.map(|point| evidence.index(point.offset)).or_else(|| evidence.worst_index()),
            axis: self.region.main_axis(),
            picture: self.region.picture(pair.shape()),
            is_doubtful: self.level <= certain_from,
            ..self.count(evidence)?.finding(self.kind, &self.region.name(pair))
        }))
    }
}
