//! The least atol that passes at each of several rtols, and the rtol to recommend.

use serde::Serialize;

use super::options::TuneOptions;
use super::search::{largest_need, least_atols};
use crate::analysis::round_values::RoundValues;
use crate::analysis::{Sample, diagnosis};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::{Form, ResolvedCriteria, Types};
use crate::spec::Criteria;
use crate::tensor::DType;
use crate::text::exact;

/// The rtols that people write.
const DECADES: [f64; 7] = [1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1];
/// An rtol this many times below the one that suits the dtype excuses next to nothing.
const NEGLIGIBLE: f64 = 20.0;
/// The lowest rtol worth trying on integers, where a lower one seldom reaches a whole step.
const LOWEST_FOR_INTEGERS: f64 = 1e-3;
/// A higher rtol than suits the dtype wins only if it leaves a typical element this many times less slack.
const LESS_SLACK: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct FrontierPoint {
    pub atol: f64,
    pub rtol: f64,
}

/// The rtol to suggest.
pub(super) struct ChosenRtol {
    pub value: f64,
    /// Whether the errors chose it, so that it needs headroom too.
    pub is_fitted: bool,
    pub reason: String,
}

pub(super) struct Frontier {
    pub points: Vec<FrontierPoint>,
    pub rtol: ChosenRtol,
    /// The atol that each run needs at that rtol, if any is enough.
    pub needs: Vec<Option<f64>>,
}

/// The rtol that rounding to `dtype` a few times stays within.
pub(super) fn suited_rtol(dtype: DType) -> f64 {
    match dtype.float() {
        // These have no default tolerance, so they get one step.
        Some(format) if dtype.is_small_float() => RoundValues::REAL.ceiling(format.epsilon()),
        _ => Criteria::new().resolved(Types { expected: dtype, actual: dtype }, None).rtol(),
    }
}

/// The rtols of the frontier, ascending. Block bounds at these make its search quick.
pub(crate) fn rtols_to_try(criteria: &ResolvedCriteria, options: TuneOptions) -> Vec<f64> {
    let suited = suited_rtol(criteria.types.narrower());
    let is_worth_trying = |&rtol: &f64| {
        if suited > 0.0 { rtol > suited / NEGLIGIBLE } else { rtol >= LOWEST_FOR_INTEGERS }
    };
    let mut rtols: Vec<_> = DECADES.into_iter().filter(is_worth_trying).collect();
    rtols.extend([0.0, suited]);
    rtols.extend(options.rtol);
    rtols.sort_by(f64::total_cmp);
    rtols.dedup();
    rtols
}

/// `suited`, unless a higher rtol fits the errors far better.
fn best_fit(points: &[FrontierPoint], suited: f64, sample: &Sample) -> f64 {
    let candidates: Vec<_> = points.iter().filter(|point| point.rtol >= suited).collect();
    let best_at = |size: f64| {
        let slack = |point: &FrontierPoint| {
            let handicap = if point.rtol == suited { 1.0 } else { LESS_SLACK };
            Form::Sum.bound(point.atol, point.rtol, size) * handicap
        };
        let best = candidates.iter().min_by(|left, right| slack(left).total_cmp(&slack(right)));
        best.map_or(suited, |point| point.rtol)
    };
    // A higher rtol does best on the smallest values. If it loses even there, the search for the median is spared.
    if best_at(0.0) == suited { suited } else { best_at(sample.typical_size()) }
}

impl Frontier {
    /// `sample` is that of the first run.
    pub fn of(
        runs: &[JudgedPair],
        sample: &Sample,
        options: TuneOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let first = &runs[0];
        let dtype = diagnosis::effective_dtype(first, sample);
        let suited = if first.pair.dequantised().is_some() { 0.0 } else { suited_rtol(dtype) };
        let rtols =
            rtols_to_try(&first.criteria, TuneOptions { rtol: options.rtol.or(Some(suited)), ..options });

        let mut needs = least_atols(runs, &rtols, Some(sample), progress)?;
        let point =
            |(&rtol, needs): (&f64, &Vec<_>)| Some(FrontierPoint { rtol, atol: largest_need(needs)? });
        let mut points: Vec<_> = rtols.iter().zip(&needs).filter_map(point).collect();

        let value = options.rtol.unwrap_or_else(|| best_fit(&points, suited, sample));
        let is_fitted = options.rtol.is_none() && value != suited;
        let reason = if options.rtol.is_some() {
            format!("rtol {} is the one you gave.", exact(value))
        } else if is_fitted {
            format!(
                "The errors grow with the values, so rtol is above the {} that suits {dtype}.",
                exact(suited)
            )
        } else if value == 0.0 {
            "rtol is 0, since a step is the same size everywhere.".into()
        } else {
            format!("rtol {} suits {dtype}'s precision.", exact(value))
        };
        // A higher rtol that saves no atol is of no interest.
        points.dedup_by(|later, earlier| later.atol >= earlier.atol && later.rtol != value);
        // A model may have 100,000 frontiers.
        points.shrink_to_fit();
        let needs = needs.swap_remove(rtols.partition_point(|&tried| tried < value));
        Ok(Self { points, rtol: ChosenRtol { value, is_fitted, reason }, needs })
    }
}
