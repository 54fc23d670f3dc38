//! A few errors far above the rest, in no region.

use super::located::HOLDS_MOST;
use crate::analysis::diagnosis::errors::{STANDS_OUT, SizedPoint, level_of};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Finding, RERUN_ADVICE};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::{MOST_DRAWN, Picture};
use crate::analysis::sample::quantile;
use crate::error::Result;
use crate::tensor::Tile;
use crate::text::{exact, figure, grouped, to_digits};

/// The most outliers for each other element. More are no exception.
const MOST_OUTLIERS: f64 = 1.0 / 3.0;
/// The same among huge values. Where many values are huge, their errors stand out for that reason alone.
const MOST_AT_POLES: f64 = 0.125;

pub(crate) fn detect(evidence: &Evidence) -> Result<Option<Finding>> {
    let rounding = &evidence.rounding;
    let wrong_from = evidence.stand_out.max(rounding.peak_reach());
    // Real noise has a long tail, so an outlier stands out even from what stands out.
    if evidence.worst <= wrong_from.max(STANDS_OUT.powi(2) * evidence.quiet_level) {
        return Ok(None);
    }
    let quiet = level_of(evidence.points.iter().filter(|point| point.units() <= wrong_from));
    let threshold = wrong_from.max(STANDS_OUT.powi(2) * quiet);
    let is_outlier = |point: &&SizedPoint| point.units() > threshold;
    let outliers: Vec<_> = evidence.points.iter().filter(is_outlier).collect();
    let Some(worst) = outliers.iter().max_by(|left, right| left.units().total_cmp(&right.units())) else {
        return Ok(None);
    };
    let others = || evidence.points.iter().filter(|point| !is_outlier(point));
    // Near a pole, the values are huge, and rounding the argument changes them by a large share.
    let usual_size =
        |points: &mut dyn Iterator<Item = &SizedPoint>| quantile(points.map(|point| point.e.abs()), 0.5);
    let is_at_poles = outliers.len() > 1
        && usual_size(&mut outliers.iter().copied())
            > 2.0 * STANDS_OUT * usual_size(&mut evidence.probes.iter());
    let most = if is_at_poles { MOST_AT_POLES } else { MOST_OUTLIERS };
    let are_few = outliers.iter().map(|point| point.weight).sum::<f64>()
        <= most * others().map(|point| point.weight).sum::<f64>();
    let other_level = level_of(others());
    // Above errors that are too large themselves, the outliers must be nearly the whole fault.
    let is_tail_of_the_rest =
        other_level > evidence.noise_limit() && other_level > (1.0 - HOLDS_MOST) * evidence.level;
    if !are_few || is_tail_of_the_rest {
        return Ok(None);
    }

    let smallest = outliers.iter().map(|point| point.error()).fold(f64::INFINITY, f64::min);
    let decade = 10_f64.powf(smallest.log10().floor());
    let from = to_digits((smallest / decade).floor() * decade, 1).min(smallest);
    let [large, rest, ..] = evidence.count_parts(|point| usize::from(point.error() < from))?;
    let subject = match large.elements {
        1 => "One element is".into(),
        count => format!("{} scattered elements are", grouped(count)),
    };
    // Few bits leave little room between rounding and half of the digits.
    let certain_from = if rounding.is_wide() {
        rounding.amplified_reach()
    } else {
        rounding.amplified_reach().min(STANDS_OUT * rounding.peak_reach())
    };
    let zones = outliers.iter().take(MOST_DRAWN).map(|point| Tile::point(&evidence.index(point.offset)));
    Ok(Some(Finding {
        text: format!("{subject} off by {} or more, far above the rest.", exact(from)),
        evidence: format!(
            "{} The RMS error of the other {} is {}.",
            evidence.example(worst),
            grouped(rest.elements),
            figure(rest.rms_error)
        ),
        next: format!(
            "Look at the inputs there: a special case, a singularity or a tie. Then look for memory that is \
             shared or out of bounds.{RERUN_ADVICE}"
        ),
        cause: "a few large errors".into(),
        index: Some(evidence.index(worst.offset)),
        share: large.share,
        picture: Picture::Zones(zones.collect()),
        is_doubtful: worst.units() <= certain_from || is_at_poles,
        ..Finding::of(FindingKind::Outliers)
    }))
}
