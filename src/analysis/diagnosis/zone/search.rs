//! Chooses among the zones that hold the large errors, and tests whether the choice means anything.

use super::border::Border;
use super::selection::{MOST, Selection, Stripe};
use super::shape::Zone;
use super::tiles::Tiles;
use crate::analysis::diagnosis::axis::{Axis, Span};
use crate::analysis::diagnosis::errors::{Errors, GROSS, SizedPoint, thinned};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::share;

/// The costlier searches look at this many of the errors.
const FEW: usize = 2048;
/// This share of a zone must be wrong, or it is only where some outliers fell.
const MIN_DENSITY: f64 = 0.15;
/// A zone that chance could have given is still a true description if this share of it is wrong.
const SOLID: f64 = 0.9;
/// A less simple zone is chosen if it is smaller than this share of the simpler one.
const CLEARLY_SMALLER: f64 = 0.67;
/// A zone's level is this many times the rest's. Real channels and tokens differ by less.
const MIN_CONTRAST: f64 = 6.0;
/// From this contrast on, a zone of a kernel's own shape is not noise, though it may not be named.
const FAINT_CONTRAST: f64 = 3.0;
/// The rest counts as at least this level, though rounding the same way twice can leave none.
const ONE_ROUNDING: f64 = 0.25;

/// A zone of more than this share leaves only an index or a few.
const NEARLY_ALL: f64 = 0.9;
/// Indices in more ranges than this are scattered.
const SCATTERED: usize = 8;
/// Sides whose cosine is below this have nothing in common.
const UNRELATED: f64 = 0.25;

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
    /// Of live elements.
    pub count: f64,
    /// Of large errors.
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
        self.squared_errors += weight * (point.error() / errors.typical).min(1e100).powi(2);
        let [e, a] = [point.e, point.a].map(|value| (value / errors.typical).clamp(-1e100, 1e100));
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

    fn density(&self) -> f64 {
        self.large / self.count
    }
}

pub(crate) struct Confinement {
    pub zone: Zone,
    pub inside: Part,
    pub outside: Part,
    /// The outside, less its large errors.
    quiet: Part,
    pub strength: Strength,
}

impl Confinement {
    fn measure(zone: Zone, errors: &Errors, shape: &[usize]) -> Self {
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
        if errors.weight > 1.0 && size < 1024.0 * errors.weight {
            inside.count = size.max(inside.large);
        }
        Self { zone, inside, outside, quiet, strength: Strength::Faint }
    }

    /// The share of the summed squared error that lies inside.
    pub fn share(&self) -> f64 {
        self.inside.squared_errors / (self.inside.squared_errors + self.outside.squared_errors)
    }

    fn held(&self) -> f64 {
        self.inside.large / (self.inside.large + self.outside.large)
    }

    /// How many times the rest's level the zone's is. A few large errors outside are another fault's.
    fn contrast(&self, errors: &Errors) -> f64 {
        let are_few = self.outside.density() < self.inside.density() / 8.0;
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

    fn strength(&self, errors: &Errors, shape: &[usize]) -> Option<Strength> {
        let rounding = &errors.rounding;
        let kind = self.zone.kind(shape);
        let (level, contrast) = (self.inside.level(), self.contrast(errors));
        let is_beyond_rounding = level > if rounding.is_fixed_point() { 0.9 } else { 2.0 * rounding.reach };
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
            (contrast >= 4.0 * MIN_CONTRAST).then_some(Strength::Faint)
        }
    }
}

/// Whether a stripe leaves out elements that could have been wrong, and not just zeros or padding.
fn excludes_live_elements(stripe: &Stripe, errors: &Errors) -> bool {
    let excluded = 1.0 - stripe.portion();
    let are_probes_enough = excluded * errors.probes.len() as f64 > 32.0;
    let points = if are_probes_enough { &errors.probes } else { &errors.points };
    share(points.iter().filter(|point| point.is_live()), |point| !stripe.holds(point.offset))
        >= 0.4 * excluded
}

/// A zone to try, and the density of errors that it needs.
struct Candidate {
    zone: Zone,
    min_density: f64,
}

impl Candidate {
    /// The crossing of the surprising stripes, and then of all, if that is another zone.
    fn crossings(mut stripes: Vec<Stripe>, errors: &Errors) -> Vec<Self> {
        // Beside a narrow stripe, one that holds nearly everything adds only words.
        if stripes.iter().any(|stripe| stripe.portion() <= 0.5) {
            stripes.retain(|stripe| stripe.portion() <= 0.9);
        }
        let surprising: Vec<_> = stripes.iter().filter(|stripe| stripe.is_surprising).cloned().collect();
        // Two or three errors that touch fill the box around them, whatever put them there.
        let is_telling = errors.large.points.len() >= if stripes.len() == 1 { 2 } else { 4 };
        let has_others = surprising.len() < stripes.len();
        let mut found = Vec::new();
        if !surprising.is_empty() {
            found.push(Self { zone: Zone::Crossing(surprising), min_density: MIN_DENSITY });
        }
        if has_others && is_telling {
            found.push(Self { zone: Zone::Crossing(stripes), min_density: SOLID });
        }
        found
    }
}

/// The simplest first.
fn candidates(errors: &Errors, shape: &[usize]) -> Vec<Candidate> {
    let all = &errors.large.points;
    let few = thinned(all, FEW);
    let stripe = |axis: Axis, points: &[SizedPoint]| {
        let is_thinned = errors.large.weight > 1.0 || points.len() < all.len();
        Stripe::of(axis, points, is_thinned).filter(|stripe| excludes_live_elements(stripe, errors))
    };
    let axes = Axis::long(shape);
    let flat = stripe(Axis::flat(shape), &few).filter(|_| axes.len() > 1);
    let is_flat_tail =
        |stripe: &Stripe| stripe.remainder_of().is_some() && stripe.selection.len() < Axis::row_len(shape);

    let mut found = Vec::new();
    if let Some(tail) = flat.clone().filter(is_flat_tail) {
        found.push(Candidate { zone: Zone::Crossing(vec![tail]), min_density: 0.5 });
    }
    found.extend(Candidate::crossings(axes.iter().filter_map(|&axis| stripe(axis, all)).collect(), errors));
    // Slices such as one head of one batch, where the crossing of all wrong heads and batches holds more.
    for last in axes.iter().take(axes.len().saturating_sub(1)).skip(1).filter_map(|axis| axis.number()) {
        found.extend(Candidate::crossings(
            stripe(Axis::up_to(shape, last), all).into_iter().collect(),
            errors,
        ));
    }
    if all.len() >= 8 {
        let others =
            [Border::around(&few, shape).map(Zone::Border), Tiles::around(&few, shape).map(Zone::Tiles)];
        let others = others.into_iter().flatten().filter(|zone| zone.portion(shape) <= 0.5);
        found.extend(others.map(|zone| Candidate { zone, min_density: 2.0 * MIN_DENSITY }));
    }
    found.extend(Candidate::crossings(
        flat.filter(|stripe| stripe.is_surprising).into_iter().collect(),
        errors,
    ));
    found
}

/// The zone that holds most of the large errors.
fn holding_most(errors: &Errors, shape: &[usize]) -> Option<Confinement> {
    let mut best: Option<Confinement> = None;
    for Candidate { zone, min_density } in candidates(errors, shape) {
        let portion = zone.portion(shape);
        let is_too_sparse = errors.large.points.len() as f64 * errors.large.weight
            < min_density / 4.0 * portion * errors.live;
        if is_too_sparse
            || best.as_ref().is_some_and(|best| portion > CLEARLY_SMALLER * best.zone.portion(shape))
        {
            continue;
        }
        // Where errors begin at one index, which slices after it are spared depends on the data.
        let has_right_prefix = |best: &Confinement| matches!(&best.zone, Zone::Crossing(stripes) if stripes.len() == 1 && stripes[0].suffix_start().is_some());
        let is_scattered =
            zone.main_stripe().is_some_and(|stripe| stripe.selection.ranges().len() > SCATTERED);
        if is_scattered && best.as_ref().is_some_and(has_right_prefix) {
            continue;
        }
        let found = Confinement::measure(zone, errors, shape);
        // A tighter zone must not leave out the lesser errors of the same fault.
        let is_as_quiet = best
            .as_ref()
            .is_none_or(|best| found.outside.level() <= 2.0 * best.outside.level().max(ONE_ROUNDING));
        if found.held() >= MOST
            && found.inside.density() >= min_density
            && found.quiet.count > 0.0
            && is_as_quiet
        {
            best = Some(found);
        }
    }
    best
}

/// With two faults at once no zone holds most errors, but a few slices may be wrong throughout.
fn wrong_throughout(errors: &Errors, shape: &[usize]) -> Option<Confinement> {
    let stripes =
        Axis::long(shape).into_iter().filter_map(|axis| Stripe::strongest(axis, &errors.large.points));
    let found = stripes.map(|stripe| Confinement::measure(Zone::Crossing(vec![stripe]), errors, shape));
    let solid = found.filter(|found| {
        found.inside.density() >= 0.7
            && found.held() >= 0.25
            && found.outside.density() < 0.08
            && found.quiet.level() <= errors.rounding.reach
            && found.inside.level() > 4.0 * errors.rounding.peak_reach()
    });
    solid.max_by(|left, right| left.share().total_cmp(&right.share()))
}

pub(crate) fn search(errors: &Errors, shape: &[usize]) -> Option<Confinement> {
    if errors.large.points.is_empty() {
        return None;
    }
    let found = holding_most(errors, shape).or_else(|| wrong_throughout(errors, shape))?;
    Some(Confinement { strength: found.strength(errors, shape)?, ..found })
}
