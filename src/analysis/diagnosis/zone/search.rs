//! Chooses among the zones that hold the large errors.

use super::border::Border;
use super::confinement::{Confinement, NEARLY_ALL, ONE_ROUNDING, SCATTERED};
use super::shape::Zone;
use super::stripe::{MOST, Stripe};
use super::tallies::Coverage;
use super::tiles::Tiles;
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::errors::{Errors, SizedPoint, thinned};
use crate::analysis::sample::share;

/// The costlier searches look at this many of the errors.
const FEW: usize = 2048;
/// This share of a zone must be wrong, or it is only where some outliers fell.
const MIN_DENSITY: f64 = 0.15;
/// A zone that chance could have given is still a true description if this share of it is wrong.
const SOLID: f64 = 0.9;
/// A less simple zone is chosen if it is smaller than this share of the simpler one.
const CLEARLY_SMALLER: f64 = 0.67;
/// The end of memory is a zone only if this share of it is wrong.
const FLAT_TAIL_DENSITY: f64 = 0.5;
/// Fewer errors outline no border and no tiles.
const MIN_ERRORS_FOR_OUTLINE: usize = 8;
/// What a stripe leaves out must hold this share of the live elements that its size would give it.
const MIN_LIVE_OUTSIDE: f64 = 0.4;
/// The probes can show that if more than this many of them should lie there.
const MIN_PROBES_OUTSIDE: f64 = 32.0;
/// Beside another fault, slices count as wrong throughout if this share of their elements is wrong.
const THROUGHOUT_DENSITY: f64 = 0.7;
/// They must hold this share of the large errors.
const THROUGHOUT_HELD: f64 = 0.25;
/// And less than this share of the other elements may be wrong.
const MOST_DENSITY_BESIDE: f64 = 0.08;

/// Whether a stripe leaves out elements that could have been wrong, and not just zeros or padding.
fn excludes_live_elements(stripe: &Stripe, errors: &Errors) -> bool {
    let excluded = 1.0 - stripe.portion();
    let are_probes_enough = excluded * errors.probes.len() as f64 > MIN_PROBES_OUTSIDE;
    let points = if are_probes_enough { &errors.probes } else { &errors.points };
    share(points.iter().filter(|point| point.is_live()), |point| !stripe.holds(point.offset))
        >= MIN_LIVE_OUTSIDE * excluded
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
            stripes.retain(|stripe| stripe.portion() <= NEARLY_ALL);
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
        let coverage = if is_thinned { Coverage::Thinned } else { Coverage::All };
        Stripe::of(axis, points, coverage).filter(|stripe| excludes_live_elements(stripe, errors))
    };
    let axes = Axis::long(shape);
    let flat = stripe(Axis::flat(shape), &few).filter(|_| axes.len() > 1);
    let is_flat_tail =
        |stripe: &Stripe| stripe.remainder_of().is_some() && stripe.selection.len() < Axis::row_len(shape);

    let mut found = Vec::new();
    if let Some(tail) = flat.clone().filter(is_flat_tail) {
        found.push(Candidate { zone: Zone::Crossing(vec![tail]), min_density: FLAT_TAIL_DENSITY });
    }
    found.extend(Candidate::crossings(axes.iter().filter_map(|&axis| stripe(axis, all)).collect(), errors));
    // Slices such as one head of one batch, where the crossing of all wrong heads and batches holds more.
    for last in axes.iter().take(axes.len().saturating_sub(1)).skip(1).filter_map(|axis| axis.number()) {
        found.extend(Candidate::crossings(
            stripe(Axis::up_to(shape, last), all).into_iter().collect(),
            errors,
        ));
    }
    if all.len() >= MIN_ERRORS_FOR_OUTLINE {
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
        let has_right_prefix =
            |best: &Confinement| best.zone.only_stripe().and_then(Stripe::suffix_start).is_some();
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
        found.inside.density() >= THROUGHOUT_DENSITY
            && found.held() >= THROUGHOUT_HELD
            && found.outside.density() < MOST_DENSITY_BESIDE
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
