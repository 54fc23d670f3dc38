//! How the errors inside a zone compare with those outside, and whether that means anything.

use super::selection::Selection;
use super::shape::Zone;
use crate::analysis::diagnosis::axis::Span;
use crate::analysis::diagnosis::errors::{Errors, GROSS, MOST_TIMES_TYPICAL, SizedPoint};
use crate::analysis::diagnosis::kind::FindingKind;

/// A zone's level is this many times the rest's. Real channels and tokens differ by less.
const MIN_CONTRAST: f64 = 6.0;
/// From this contrast on, a zone of a kernel's own shape is not noise, though it may not be named.
const FAINT_CONTRAST: f64 = 3.0;
/// The rest counts as at least this level, though rounding the same way twice can leave none.
pub(super) const ONE_ROUNDING: f64 = 0.25;
/// A zone of more than this share leaves only an index or a few.
pub(super) const NEARLY_ALL: f64 = 0.9;
/// Indices in more ranges than this are scattered.
pub(super) const SCATTERED: usize = 8;
/// Sides whose cosine is below this have nothing in common.
const UNRELATED: f64 = 0.25;
/// From this contrast on, no zone is noise, whatever its shape.
const GLARING_CONTRAST: f64 = 4.0 * MIN_CONTRAST;
/// The sample's count of a zone is trusted from this many points on.
const MIN_SAMPLED: f64 = 1024.0;
/// Large errors outside a zone are another fault's if they are this many times sparser.
const FAR_SPARSER: f64 = 8.0;
/// Codes at this level are nearly all a step off, which rounding does not do.
const WRONG_CODES: f64 = 0.9;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strength {
    Clear,
    /// Too faint to report, and too plain to be noise.
    Faint,
    /// So little is right, or so scattered, that it says nothing about the cause.
    Aside,
}

/// Sums over a part of the tensor.
#[derive(Clone, Copy, Default)]
pub(crate) struct Part {
    /// How many live elements it has.
    pub count: f64,
    /// How many large errors it has.
    pub large: f64,
    squared_units: f64,
    /// These four are in squares of the typical size.
    squared_errors: f64,
    squared_values: f64,
    products: f64,
    squared_actuals: f64,
}

impl Part {
    fn add(&mut self, errors: &Errors, point: &SizedPoint, weight: f64) {
        self.count += weight;
        self.large += if errors.is_large(point) { weight } else { 0.0 };
        self.squared_units += weight * point.units().powi(2);
        self.squared_errors += weight * (point.error() / errors.typical).min(MOST_TIMES_TYPICAL).powi(2);
        let [e, a] = [point.e, point.a]
            .map(|value| (value / errors.typical).clamp(-MOST_TIMES_TYPICAL, MOST_TIMES_TYPICAL));
        self.squared_values += weight * e * e;
        self.products += weight * e * a;
        self.squared_actuals += weight * a * a;
    }

    pub fn level(&self) -> f64 {
        (self.squared_units / self.count).sqrt()
    }

    pub fn rms_error(&self, errors: &Errors) -> f64 {
        (self.squared_errors / self.count).sqrt() * errors.typical
    }

    /// The error over this part's own values.
    fn relative(&self) -> f64 {
        (self.squared_errors / self.squared_values).sqrt()
    }

    fn cosine(&self) -> f64 {
        self.products / (self.squared_values * self.squared_actuals).sqrt()
    }

    pub(super) fn density(&self) -> f64 {
        self.large / self.count
    }
}

pub(crate) struct Confinement {
    pub zone: Zone,
    pub inside: Part,
    pub outside: Part,
    /// The outside, less its large errors.
    pub(super) quiet: Part,
    pub strength: Strength,
}

impl Confinement {
    pub(super) fn measure(zone: Zone, errors: &Errors, shape: &[usize]) -> Self {
        let [mut inside, mut outside, mut quiet] = [Part::default(); 3];
        errors.each_weighted(|point, weight| {
            if zone.holds(point.offset) {
                return inside.add(errors, point, weight);
            }
            outside.add(errors, point, weight);
            if !errors.is_large(point) {
                quiet.add(errors, point, weight);
            }
        });
        // A sample misses a small zone, so that only its large errors were counted.
        let size = zone.portion(shape) * errors.live;
        if errors.weight > 1.0 && size < MIN_SAMPLED * errors.weight {
            inside.count = size.max(inside.large);
        }
        Self { zone, inside, outside, quiet, strength: Strength::Faint }
    }

    /// The share of the summed squared error that lies inside.
    pub fn share(&self) -> f64 {
        self.inside.squared_errors / (self.inside.squared_errors + self.outside.squared_errors)
    }

    /// The share of the large errors that lie inside.
    pub(super) fn held(&self) -> f64 {
        self.inside.large / (self.inside.large + self.outside.large)
    }

    /// How many times the rest's level the zone's is.
    fn contrast(&self, errors: &Errors) -> f64 {
        let are_few = self.outside.density() < self.inside.density() / FAR_SPARSER;
        let rest = if are_few { &self.quiet } else { &self.outside };
        if errors.rounding.is_fixed_point() {
            return self.inside.level() / rest.level().max(ONE_ROUNDING / 2.0);
        }
        let contrast = self.inside.level() / rest.level().max(ONE_ROUNDING);
        // Where the rest has only small values, its errors are small too, and yet it may be just as wrong.
        let is_rest_right =
            rest.squared_errors == 0.0 || rest.relative() <= errors.rounding.reach * errors.rounding.epsilon;
        if is_rest_right { contrast } else { contrast.min(self.inside.relative() / rest.relative()) }
    }

    /// Whether the right part of a tensor that is mostly wrong may be right by luck.
    fn is_aside(&self, errors: &Errors, shape: &[usize]) -> bool {
        let portion = self.zone.portion(shape);
        let Some(stripe) = self.zone.main_stripe().filter(|_| portion > 0.5) else { return false };
        match (&stripe.selection, stripe.axis.span) {
            (Selection::Modulo { .. }, _) => errors.relative() < GROSS / 2.0 && portion > NEARLY_ALL,
            // Many scattered slices are those whose data happens to suit the fault.
            (Selection::Indices(_), _) if stripe.selection.ranges().len() > SCATTERED => true,
            (Selection::Indices(_), Span::UpTo(_)) if self.outside.level() > errors.rounding.reach / 2.0 => {
                true
            }
            // A formula with a wrong term still gets a trivial case, such as the first token under a causal
            // mask. A wrong stride leaves the rest unrelated.
            _ => portion > NEARLY_ALL && self.inside.cosine().abs() > UNRELATED,
        }
    }

    pub(super) fn strength(&self, errors: &Errors, shape: &[usize]) -> Option<Strength> {
        let rounding = &errors.rounding;
        let kind = self.zone.kind(shape);
        let contrast = self.contrast(errors);
        let most_by_rounding = if rounding.is_fixed_point() { WRONG_CODES } else { 2.0 * rounding.reach };
        let is_beyond_rounding = self.inside.level() > most_by_rounding;
        // Data can make some channels or tokens noisy, but it knows nothing of lanes and tiles.
        let is_kernels_own = matches!(kind, FindingKind::Tail | FindingKind::Periodic | FindingKind::Tile);
        if self.is_aside(errors, shape) {
            (contrast >= MIN_CONTRAST).then_some(Strength::Aside)
        } else if contrast >= MIN_CONTRAST && (is_beyond_rounding || is_kernels_own) {
            Some(Strength::Clear)
        } else if contrast >= FAINT_CONTRAST
            && (is_kernels_own || (is_beyond_rounding && !rounding.is_wide()))
        {
            Some(Strength::Faint)
        } else {
            (contrast >= GLARING_CONTRAST).then_some(Strength::Faint)
        }
    }
}
