//! The frontier of passing tolerances, and the one point on it to recommend.

use serde::Serialize;

use super::edge::{Edge, main_knob};
use super::search::{both, least, least_ratio};
use crate::analysis::diagnosis;
use crate::analysis::round_values::RoundValues;
use crate::analysis::sample::Sample;
use crate::check::CheckKind;
use crate::check::JudgedPair;
use crate::check::fixed_checks;
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::{ResolvedCriteria, Threshold, Thresholds, Types};
use crate::spec::Criteria;
use crate::tensor::DType;
use crate::text::{counted, exact, rounded};

/// What the user has settled already.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TuneOptions {
    pub rtol: Option<f64>,
    /// The factor between what the runs need and what is suggested.
    pub margin: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct FrontierPoint {
    pub atol: f64,
    pub rtol: f64,
}

pub(crate) struct Suggestion {
    /// The first run, under the suggested thresholds.
    pub judged: JudgedPair,
    /// The thresholds that were chosen.
    pub thresholds: Thresholds,
    pub margin: f64,
    /// Why these, a sentence each.
    pub reasons: Vec<String>,
}

pub(crate) struct Tuning {
    pub frontier: Vec<FrontierPoint>,
    /// Or why no tolerance can pass.
    pub suggestion: Result<Suggestion, String>,
}

/// The rtol that rounding to `dtype` a few times stays within.
fn suited_rtol(dtype: DType) -> f64 {
    match dtype {
        DType::F8E4M3 => 0.13,
        DType::F8E5M2 => 0.25,
        _ => Criteria::resolved(&Criteria::new(), Types { expected: dtype, actual: dtype }, None).rtol(),
    }
}

/// The rtols of the frontier, ascending. Block bounds at these make its search quick.
pub(crate) fn rtols_to_try(criteria: &ResolvedCriteria, tune_options: TuneOptions) -> Vec<f64> {
    let suited = suited_rtol(criteria.types.narrower());
    let decades = [1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1].into_iter();
    let decades = decades.filter(|&rtol| rtol > suited / 20.0 && (suited > 0.0 || rtol >= 1e-3));
    let mut rtols: Vec<_> = decades.chain([0.0, suited]).chain(tune_options.rtol).collect();
    rtols.sort_by(f64::total_cmp);
    rtols.dedup();
    rtols
}

/// The factor to leave above the largest of `needs`. Runs that disagree more get more, and so do few runs.
pub(super) fn headroom(needs: &[f64], discrete: bool) -> f64 {
    let (low, high) =
        needs.iter().fold((f64::INFINITY, 0.0_f64), |(low, high), &need| (low.min(need), high.max(need)));
    let spread = if high == 0.0 { 1.0 } else { high / low };
    match needs.len() {
        _ if discrete && spread == 1.0 => 1.0,
        ..10 => RoundValues::REAL.ceiling((1.5 * spread.sqrt()).clamp(2.0, 4.0)),
        _ => RoundValues::REAL.ceiling((1.5 * spread.sqrt()).min(4.0)),
    }
}

/// What this many runs say about the next.
fn promise(runs: usize) -> String {
    match runs {
        1 => "One run cannot show how a flaky test varies. Give several, to measure the spread.".into(),
        _ => format!(
            "If runs are alike and independent, the next has a 1 in {} chance of needing more than all {runs} did. \
             Headroom makes a failure rarer, by an amount that {runs} runs cannot prove, and a rare race may not have shown yet.",
            runs + 1
        ),
    }
}

/// A failed check that no tolerance can mend.
fn obstacle(run: &JudgedPair) -> Option<String> {
    let checks = fixed_checks(run, &run.criteria).into_iter();
    let mut failed = checks.filter(|check| {
        !check.passed && !matches!(check.kind, CheckKind::Limited(Threshold::Bias | Threshold::Mse))
    });
    failed.next().map(|check| format!("the {} check fails under any tolerance ({})", check.name, check.text))
}

fn beyond_help(runs: &[JudgedPair]) -> String {
    let disagreements: u64 = runs.iter().map(|run| run.stats.non_finite()).max().unwrap_or(0);
    match disagreements {
        0 => format!(
            "the {} rule fails a NaN or an Inf even where both sides have it; for NaN, try --equal-nan",
            runs[0].criteria.rule
        ),
        _ => format!(
            "NaN or Inf disagrees in {}, which no tolerance covers",
            counted(disagreements, "element")
        ),
    }
}

/// What each run needs of the main threshold, and the rtol that goes with it.
struct Choice {
    needs: Vec<Option<f64>>,
    rtol: Option<f64>,
    /// Whether the errors chose the rtol, so that it needs headroom too.
    rtol_is_fitted: bool,
    reason: Option<String>,
}

/// The frontier, and the rtol to suggest.
fn choose_rtol(
    runs: &[JudgedPair],
    tune_options: TuneOptions,
    progress: &Progress,
) -> Result<(Vec<FrontierPoint>, Choice)> {
    let (first, sample) = (&runs[0], Sample::of(&runs[0].pair, progress)?);
    let dtype = diagnosis::effective_dtype(first, &sample);
    let suited = if first.pair.dequantised().is_some() { 0.0 } else { suited_rtol(dtype) };
    let rtols = rtols_to_try(
        &first.criteria,
        TuneOptions { rtol: tune_options.rtol.or(Some(suited)), ..tune_options },
    );
    let mut needs = vec![Vec::new(); rtols.len()];
    for run in runs {
        let queries: Vec<_> =
            rtols.iter().map(|&rtol| (run.criteria.with(Threshold::Rtol, rtol), Threshold::Atol)).collect();
        needs.iter_mut().zip(least(run, &queries, progress)?).for_each(|(needs, need)| needs.push(need));
    }
    let point = |(&rtol, needs): (&f64, &Vec<_>)| {
        Some(FrontierPoint { rtol, atol: needs.iter().copied().fold(Some(0.0), both)? })
    };
    let mut frontier: Vec<_> = rtols.iter().zip(&needs).filter_map(point).collect();

    // A higher rtol wins only where it leaves a typical element far less slack.
    let (size, wanted) = (sample.typical_size(), tune_options.rtol.unwrap_or(suited));
    let slack = |point: &FrontierPoint| {
        (point.atol + point.rtol * size) * if point.rtol == wanted { 1.0 } else { 4.0 }
    };
    let candidates = frontier
        .iter()
        .filter(|point| point.rtol == wanted || point.rtol > wanted && tune_options.rtol.is_none());
    let rtol = candidates
        .min_by(|left, right| slack(left).total_cmp(&slack(right)))
        .map_or(wanted, |point| point.rtol);
    let reason = match tune_options.rtol {
        Some(_) => format!("rtol {} is the one you gave.", exact(rtol)),
        None if rtol != wanted => format!(
            "The errors grow with the values, so rtol is above the {} that suits {dtype}.",
            exact(suited)
        ),
        None if rtol == 0.0 => "rtol is 0, since a step is the same size everywhere.".into(),
        None => format!("rtol {} suits {dtype}'s precision.", exact(rtol)),
    };
    frontier.dedup_by(|later, earlier| later.atol >= earlier.atol && later.rtol != rtol);
    let needs = needs.swap_remove(rtols.partition_point(|&tried| tried < rtol));
    Ok((frontier, Choice { needs, rtol: Some(rtol), rtol_is_fitted: rtol != wanted, reason: Some(reason) }))
}

fn describe_needs(threshold: Threshold, needs: &[f64], margin: f64, tune_options: TuneOptions) -> String {
    let [low, high] =
        [f64::min, f64::max].map(|pick| threshold.show(needs.iter().copied().reduce(pick).unwrap_or(0.0)));
    let needed = match needs.len() {
        1 => format!("This run needs {threshold} {high}"),
        runs if low == high => format!("All {runs} runs need {threshold} {high}"),
        runs => format!("The {runs} runs need {threshold} from {low} to {high}"),
    };
    match tune_options.margin {
        _ if high == "0" => format!("{needed}."),
        Some(_) => format!("{needed}; the headroom is {}×, as you asked.", rounded(margin, 3)),
        None if margin == 1.0 => format!("{needed}; whole steps get no headroom unless you give --margin."),
        None if needs.len() == 1 => format!("{needed}; the headroom is {margin}× (--margin sets it)."),
        None => format!("{needed}; that spread gives a headroom of {margin}× (--margin sets it)."),
    }
}

fn suggest(
    runs: &[JudgedPair],
    choice: Choice,
    tune_options: TuneOptions,
    progress: &Progress,
) -> Result<Result<Suggestion, String>> {
    let (first, threshold) = (&runs[0], main_knob(&runs[0].criteria));
    let Some(needs) = choice.needs.iter().copied().collect::<Option<Vec<_>>>() else {
        return Ok(Err(beyond_help(runs)));
    };
    let whole = threshold.is_whole()
        || threshold == Threshold::Atol && first.criteria.types.are_whole() && choice.rtol == Some(0.0);
    let margin =
        tune_options.margin.unwrap_or_else(|| headroom(&needs, whole && threshold == Threshold::Atol));
    let above = |values: &mut dyn Iterator<Item = f64>| values.fold(0.0, f64::max) * margin;
    let mut thresholds = Thresholds::default()
        .with(threshold, RoundValues { whole }.ceiling(above(&mut needs.iter().copied())));
    thresholds[Threshold::Rtol] = choice
        .rtol
        .map(|rtol| if choice.rtol_is_fitted { RoundValues::REAL.ceiling(rtol * margin) } else { rtol });
    if threshold == Threshold::Ratio {
        let enough = runs.iter().map(|run| least_ratio(&run.criteria, run.mismatches(), run.pair.len()));
        thresholds[threshold] =
            enough.chain(thresholds[threshold]).reduce(f64::max).map(|ratio| ratio.min(1.0));
    }
    for limit in [Threshold::Bias, Threshold::Mse]
        .into_iter()
        .filter(|&limit| first.criteria.thresholds[limit].is_some())
    {
        let mut values = runs.iter().filter_map(|run| run.stats.residuals).map(|residuals| match limit {
            // A mean near 0 is luck. Another input moves it by about its standard error.
            Threshold::Bias => {
                residuals.bias().abs().max((residuals.mse() / residuals.kept.max(1) as f64).sqrt())
            }
            _ => residuals.mse(),
        });
        // The harness may round the limit down to an f32.
        thresholds[limit] = Some(RoundValues::REAL.ceiling(above(&mut values) * 1.0001));
    }
    let tuned = |run: &JudgedPair| run.under(run.criteria.with_all(thresholds), progress);
    let mut verified = runs.iter().map(tuned).collect::<Result<Vec<_>>>()?;
    if let Some(check) = verified.iter().flat_map(|run| run.report().checks).find(|check| !check.passed) {
        return Ok(Err(format!(
            "the {} check still fails under tuned thresholds ({})",
            check.name, check.text
        )));
    }
    let reasons = choice
        .reason
        .into_iter()
        .chain([describe_needs(threshold, &needs, margin, tune_options), promise(runs.len())]);
    let codes = first
        .pair
        .dequantised()
        .map(|_| "These are real values: dequantise the codes before the line below.".into());
    let reasons = reasons.chain(codes);
    Ok(Ok(Suggestion { judged: verified.swap_remove(0), thresholds, margin, reasons: reasons.collect() }))
}

impl Tuning {
    pub fn impossible(reason: String) -> Self {
        Self { frontier: Vec::new(), suggestion: Err(reason) }
    }

    /// Thresholds that every one of `runs` passes. There must be a run.
    pub fn of(runs: &[JudgedPair], tune_options: TuneOptions, progress: &Progress) -> Result<Self> {
        if let Some(reason) = runs.iter().find_map(obstacle) {
            return Ok(Self::impossible(reason));
        }
        if runs.iter().any(|run| main_knob(&run.criteria) != main_knob(&runs[0].criteria)) {
            return Ok(Self::impossible(
                "some runs hold booleans and others numbers; tune them apart".into(),
            ));
        }
        let (frontier, choice) = match runs[0].criteria.has_tolerances() {
            true => choose_rtol(runs, tune_options, progress)?,
            false => (
                Vec::new(),
                Choice {
                    needs: Edge::of(runs, progress)?.needs,
                    rtol: None,
                    rtol_is_fitted: false,
                    reason: None,
                },
            ),
        };
        Ok(Self { frontier, suggestion: suggest(runs, choice, tune_options, progress)? })
    }
}
