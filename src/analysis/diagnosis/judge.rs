//! The one judge of corrections: how many bits does it save in writing the errors down?
//!
//! An error costs about the log2 of its size in units. So a correction that is exact on most elements beats
//! one that halves them all, and three parameters for three values save nothing.

use super::bits::{BEYOND_CHANCE, MANY_VALUES, SEVERAL_VALUES, to_mark};
use super::correction::Correction;
use super::errors::{Errors, GROSS, SizedPoint, level_of};
use super::evidence::Evidence;
use super::focus::{Focus, weighty_count};
use super::kind::FindingKind;
use crate::analysis::sample::{mean, quantile, rms, share};

/// A correction must save this many bits of each error, which takes 30% off its size.
const LEAST_SAVED: f64 = 0.5;
/// A close fit saves this many, which leaves a quarter of each error.
const CLOSE_FIT: f64 = 2.0;
/// A more general correction must save this many times what a more specific one does.
const CLEARLY_MORE: f64 = 1.1;

/// What the judge found for one correction.
#[derive(Clone, Copy)]
pub(super) struct Ruling {
    /// The bits that it saves, less its own.
    saved: f64,
    /// The mean bits of the errors that it leaves.
    left: f64,
    parameters: usize,
    /// Whether it would spoil the elements outside the focus, and so applies only within its region.
    pub is_confined: bool,
    /// Whether it leaves only rounding in most of the focus.
    pub is_exact: bool,
    /// Whether correct code could leave an error of this form and size.
    pub is_doubtful: bool,
}

impl Ruling {
    /// `earlier` is that of a more specific correction.
    pub fn beats(&self, earlier: &Self) -> bool {
        // Of two that nearly fit, the one that is exact saves little more, and yet is the true one.
        let is_closer = self.parameters == earlier.parameters && self.left < earlier.left / 2.0;
        self.saved > earlier.saved * if is_closer { 1.0 } else { CLEARLY_MORE }
    }
}

/// One probe under a correction, in units.
struct Corrected {
    /// The error that remains.
    left: f64,
    /// How far the correction moves expected.
    moved: f64,
}

fn corrected(point: &SizedPoint, correction: &Correction, errors: &Errors) -> Corrected {
    let predicted = match (correction.predict)(point.sampled()) {
        value if !value.is_finite() => point.e,
        value if errors.rounding.is_whole => value.round(),
        value => value,
    };
    // A larger value has larger steps.
    let per_unit = point.per_unit.min(1.0 / errors.rounding.unit(predicted.abs().min(point.a.abs())));
    let left = SizedPoint { per_unit, ..*point }.in_units(point.a - predicted);
    Corrected { left, moved: point.in_units(predicted - point.e) }
}

/// Judges the corrections of one focus.
pub(super) struct Judge<'a> {
    errors: &'a Errors,
    focus: &'a Focus<'a>,
    is_whole: bool,
    /// The mean bits of an error in the focus, as it is.
    before: f64,
}

impl<'a> Judge<'a> {
    pub fn new(evidence: &'a Evidence, focus: &'a Focus<'a>) -> Self {
        let before = mean(focus.probes.iter().map(|point| evidence.bits(point.units())));
        Self { errors: evidence, focus, is_whole: evidence.is_whole(), before }
    }

    /// The mean bits of writing actual down with no help from expected.
    fn unaided(&self) -> f64 {
        let probes = &self.focus.probes;
        let middle = quantile(probes.iter().map(|point| point.a), 0.5);
        mean(probes.iter().map(|point| self.errors.bits(point.in_units(point.a - middle))))
    }

    /// The bits that the correction adds outside the focus, for each element within it.
    fn harm(&self, correction: &Correction) -> f64 {
        let errors = self.errors;
        let added = |point: &SizedPoint| {
            point.weight
                * (errors.bits(corrected(point, correction, errors).left) - errors.bits(point.units()))
        };
        let within: f64 = self.focus.probes.iter().map(|point| point.weight).sum();
        self.focus.others.iter().map(added).sum::<f64>() / within
    }

    /// The bits that the correction takes off the RMS error. It is 0 if a few errors make up the RMS, since
    /// a few parameters can follow those.
    fn saved_on_average(&self, correction: &Correction) -> f64 {
        let points = self.focus.probes_for_squares();
        if weighty_count(&points) < (SEVERAL_VALUES * correction.parameters) as f64 {
            return 0.0;
        }
        let level = level_of(points.iter());
        (level / rms(points.iter().map(|point| corrected(point, correction, self.errors).left))).log2()
    }

    /// A rounded mean, scale or argument moves many values together, and correct code can amplify that.
    fn could_be_rounding(&self, correction: &Correction, size: f64, is_close: bool) -> bool {
        let rounding = &self.errors.rounding;
        if self.errors.level < 1.5 * rounding.shared_reach()
            && size < rounding.peak_reach()
            && !rounding.is_whole
        {
            return true;
        }
        if !is_close {
            return size < rounding.amplified_reach().max(GROSS.powi(2) * self.errors.signal);
        }
        let is_slice_offset = correction.finding.kind == FindingKind::Offset && correction.parameters > 1;
        let has_few_values = self.focus.points.len() < MANY_VALUES;
        size < rounding.amplified_reach() && (has_few_values || (is_slice_offset && rounding.is_wide()))
    }

    /// There is no ruling for a correction that does not pay.
    pub fn rule(&self, correction: &Correction) -> Option<Ruling> {
        let Self { errors, focus, before, .. } = *self;
        let probes: Vec<_> = focus.probes.iter().map(|point| corrected(point, correction, errors)).collect();
        let after = mean(probes.iter().map(|probe| errors.bits(probe.left)));
        let count = focus.points.len() as f64;
        let own_bits = correction.parameters as f64 * (before + 1.0) + correction.choice_bits;
        let mut each = before - after;
        let mut least = LEAST_SAVED.min(before / 4.0);
        // It spoils the small errors while it mends the large ones, so only the RMS shows what it does.
        if correction.is_approximate && each < least {
            each = self.saved_on_average(correction).min(least);
            least = least.min(LEAST_SAVED / 4.0);
        }
        each -= own_bits / count;

        // Small errors have few bits to save, so a share of them will do.
        let is_close = before - after >= CLOSE_FIT.min(before * 2.0 / 3.0);
        let size = rms(probes.iter().map(|probe| probe.moved));
        let is_rounding = size <= errors.rounding.shared_reach();
        let is_exact = is_close && share(&probes, |probe| probe.left <= errors.rounding.peak_reach()) > 0.5;
        let is_simple = correction.parameters * SEVERAL_VALUES <= focus.points.len().max(SEVERAL_VALUES);
        // Where the errors lie may say more than a rough fit to them does.
        let region_bits =
            focus.located.map_or(0.0, |located| to_mark(located.portion, 1.0) / located.portion);
        let says_less_than_region = each < region_bits && !(is_exact && is_simple);
        // A number for every few values follows anything roughly, such as the three colours of each pixel.
        let is_well_founded =
            is_close || correction.parameters * MANY_VALUES <= focus.points.len().max(MANY_VALUES);
        if !(is_exact || (is_simple && is_well_founded)) {
            return None;
        }
        if each < least || is_rounding || says_less_than_region {
            return None;
        }
        // Predicting the mean of an unrelated tensor saves bits too, and explains nothing.
        let needs_expected = is_exact || self.unaided() - after >= CLOSE_FIT - LEAST_SAVED;
        if !needs_expected {
            return None;
        }
        let harm = self.harm(correction);
        let is_confined = focus.located.is_some() && harm > (CLEARLY_MORE - 1.0) * each;
        if !is_confined {
            each -= harm;
        }
        // Only views can move the elements of a large pair, and they move all of them.
        let can_be_applied = !is_confined || correction.view.is_none() || self.is_whole;
        (each * count > BEYOND_CHANCE && can_be_applied).then(|| Ruling {
            saved: each * count,
            left: after,
            parameters: correction.parameters,
            is_confined,
            is_exact,
            is_doubtful: self.could_be_rounding(correction, size, is_close),
        })
    }
}
