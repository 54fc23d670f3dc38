//! What to say of errors without a pattern: how many bits agree, and whether that is too few.

use super::bits::MANY_VALUES;
use super::errors::{GROSS, SizedPoint};
use super::evidence::Evidence;
use super::finding::Finding;
use super::kind::FindingKind;
use super::picture::Picture;
use crate::analysis::flips::Changes;
use crate::analysis::sample::share;
use crate::error::Result;
use crate::text::{as_percent, counted, figure, rounded};

/// Sides whose correlation is below this have nothing in common.
const UNRELATED: f64 = 0.2;
/// Sums that cancel blur a few percent of their values, and no more than this share.
const MOST_BLURRED: f64 = 0.125;

/// How many leading bits of a typical value agree.
pub(super) fn agreeing_bits(evidence: &Evidence) -> Option<f64> {
    let held = f64::from(evidence.judged.criteria.types.narrower().significand_bits());
    let relative = if evidence.rounding.is_fixed_point() {
        evidence.relative()
    } else {
        evidence.level * evidence.rounding.epsilon
    };
    let bits = (-relative.log2()).clamp(0.0, held);
    (evidence.has_scale && !evidence.is_boolean() && !bits.is_nan()).then_some((10.0 * bits).round() / 10.0)
}

/// `About 12 of f32's 24 bits agree.`
pub(super) fn bits_sentence(evidence: &Evidence) -> Option<String> {
    let dtype = evidence.judged.criteria.types.narrower();
    let held = dtype.significand_bits();
    let is_of_dtype = !evidence.rounding.is_fixed_point() && evidence.pair().digits.is_none();
    let clause = match agreeing_bits(evidence)?.round() as u32 {
        0 => "No bits agree".into(),
        1 => "About 1 bit agrees".into(),
        bits if is_of_dtype => format!("About {bits} of {dtype}'s {held} bits agree"),
        bits => format!("About {bits} bits agree"),
    };
    let is_partly_right = evidence.background <= evidence.rounding.reach && evidence.has_wrong_element();
    Some(clause + if is_partly_right { " in RMS, though the errors are uneven." } else { "." })
}

/// Whether the values may be the residue of terms that cancel: of ordinary terms, or of the tensor's own
/// massive values, as beside the peaks of a spectrum.
fn may_be_residue(evidence: &Evidence) -> bool {
    let stats = &evidence.judged.stats;
    let rounding = &evidence.rounding;
    let largest = stats.sums.max_expected + stats.max_error();
    let is_tiny = largest < rounding.shared_reach() * rounding.epsilon;
    let is_widespread = 2 * stats.sums.differing > stats.finite.count && !evidence.has_fill();
    let is_leak = is_widespread
        && stats.rms_error() <= rounding.shared_reach() * rounding.epsilon * stats.rms_expected();
    rounding.is_wide() && (is_tiny || is_leak)
}

/// Whether the errors have lost bits to speak of, once they are beyond rounding.
fn can_lose_bits(evidence: &Evidence) -> bool {
    evidence.has_scale && !evidence.is_boolean() && !may_be_residue(evidence)
}

fn is_gross(evidence: &Evidence) -> bool {
    if evidence.is_boolean() {
        // Decisions that differ this often were not all near ties.
        return evidence.level.powi(2) > 2.0 * GROSS && evidence.points.len() > MANY_VALUES;
    }
    can_lose_bits(evidence) && evidence.relative() > GROSS && evidence.level > 2.0 * evidence.noise_limit()
}

/// The range and the moments of one side. The sums are of multiples of the typical size.
#[derive(Clone, Copy)]
struct Values {
    lowest: f64,
    highest: f64,
    count: f64,
    sum: f64,
    squares: f64,
}

impl Default for Values {
    fn default() -> Self {
        Self { lowest: f64::INFINITY, highest: f64::NEG_INFINITY, count: 0.0, sum: 0.0, squares: 0.0 }
    }
}

impl Values {
    fn of(value: f64, centre: f64, size: f64) -> Self {
        let scaled = value / size - centre / size;
        Self { lowest: value, highest: value, count: 1.0, sum: scaled, squares: scaled * scaled }
    }

    fn merge(&mut self, other: Self) {
        self.lowest = self.lowest.min(other.lowest);
        self.highest = self.highest.max(other.highest);
        self.count += other.count;
        self.sum += other.sum;
        self.squares += other.squares;
    }

    fn describe(&self, size: f64) -> String {
        let variance = (self.squares / self.count - (self.sum / self.count).powi(2)).max(0.0);
        let [lowest, highest, spread] = [self.lowest, self.highest, variance.sqrt() * size].map(figure);
        format!("from {lowest} to {highest} with a spread of {spread}")
    }
}

/// How the two sides differ in range, spread and correlation.
fn compare_sides(evidence: &Evidence) -> Result<String> {
    let stats = &evidence.judged.stats;
    let correlation = match stats.pcc() {
        pcc if pcc.is_nan() => "One side is constant.".into(),
        pcc => format!("Their correlation is {}.", rounded(pcc, 3)),
    };
    if stats.is_complex || evidence.is_boolean() {
        return Ok(correlation);
    }
    // Sums about a value of each side keep their digits under a large mean, and stay finite.
    let centres = evidence.points.first().map_or([0.0; 2], |point| [point.e, point.a]);
    let sizes = [stats.sums.max_expected, stats.sums.max_expected.max(stats.max_error())];
    let [expected, actual]: [Values; 2] = evidence.fold(
        |sides: &mut [Values; 2], point, _| {
            if point.is_finite() {
                sides[0].merge(Values::of(point.e, centres[0], sizes[0]));
                sides[1].merge(Values::of(point.a, centres[1], sizes[1]));
            }
        },
        |sides, later| sides.iter_mut().zip(later).for_each(|(side, later)| side.merge(later)),
    )?;
    let (expected, actual) = (expected.describe(sizes[0]), actual.describe(sizes[1]));
    Ok(format!("Expected runs {expected}, and actual {actual}. {correlation}"))
}

fn gross(evidence: &Evidence) -> Result<Finding> {
    let size = match evidence.relative() {
        _ if evidence.is_boolean() => {
            let flipped = evidence.judged.stats.sums.differing as f64 / evidence.pair().compared() as f64;
            format!("{} of the values are flipped", as_percent(flipped))
        }
        // Errors in units are cut off far above this.
        1e12.. => "The errors are over 1e12 times the signal".into(),
        relative @ 2.0.. => format!("The errors are about {} times the signal", rounded(relative, 2)),
        relative => format!("The errors are about {}% of the signal", rounded(100.0 * relative, 2)),
    };
    let next = if evidence.judged.stats.pcc().abs() < UNRELATED {
        "The sides are unrelated. Check that both had the same inputs, seed and weights, and then the layout."
    } else {
        "The sides are related, so one term is wrong. Check the scales, the masks and which operand is which, \
         and then compare the step before."
    };
    Ok(Finding {
        text: format!("{size}, which is far too much for rounding or quantisation."),
        evidence: compare_sides(evidence)?,
        next: next.into(),
        cause: "grossly wrong".into(),
        index: evidence.worst_index(),
        picture: Picture::ActualAgainstExpected,
        ..Finding::of(FindingKind::Gross)
    })
}

/// The narrower arithmetic that leaves about as many bits.
fn likeness(evidence: &Evidence) -> Option<&'static str> {
    if evidence.rounding.is_fixed_point() || evidence.pair().precision.is_some() {
        return None;
    }
    let held = f64::from(evidence.rounding.dtype.significand_bits());
    match agreeing_bits(evidence)? {
        // A few lost bits are the dtype's own arithmetic.
        bits if bits > held - 3.0 => None,
        19.0..25.0 => Some("f32 arithmetic leaves as many."),
        10.0..13.0 => Some("TF32 or f16 arithmetic leaves as many: if that is meant, give --precision tf32."),
        7.0..10.0 if held > 11.0 => {
            Some("bf16 arithmetic leaves as many: if that is meant, give --precision bf16.")
        }
        3.0..7.0 => Some("8-bit arithmetic leaves as many: if that is meant, give --precision fp8 or int8."),
        _ => None,
    }
}

/// Narrow arithmetic leaves no pattern, so it is offered as the cause only where `is_patternless`.
fn lost_bits(evidence: &Evidence, is_patternless: bool) -> Finding {
    let rounding = &evidence.rounding;
    let mut next =
        "Look for a narrow accumulator or cast, a sum that cancels, or a small bug upstream.".to_owned();
    if evidence.judged.references.is_none() {
        next += " A --truth and a --baseline would settle it.";
    }
    if let Some(likeness) = likeness(evidence).filter(|_| is_patternless) {
        next = format!("{likeness} {next}");
    }
    let subject = if is_patternless { "The errors show" } else { "Most of the errors show" };
    Finding {
        text: format!(
            "{subject} no pattern, but their RMS is about {} steps of {}, where rounding explains up to {}.",
            rounded(evidence.level, 2),
            if rounding.is_fixed_point() { "the codes" } else { &rounding.name },
            rounded(rounding.reach, 3)
        ),
        evidence: format!(
            "The RMS error is {}, and a typical value is {}. No shift, move, factor, offset, curve, zone or \
             trend accounts for them.",
            figure(evidence.judged.stats.rms_error()),
            figure(evidence.typical)
        ),
        next,
        cause: format!("bits lost in {}", rounding.name),
        index: evidence.worst_index(),
        picture: Picture::ErrorAgainstExpected,
        is_doubtful: true,
        ..Finding::of(FindingKind::LostBits)
    }
}

/// The finding for errors that no pattern accounts for, if they are more than rounding.
pub(super) fn finding(evidence: &Evidence, is_patternless: bool) -> Result<Option<Finding>> {
    if is_gross(evidence) {
        return gross(evidence).map(Some);
    }
    let has_lost_bits = !evidence.is_within_rounding() && can_lose_bits(evidence);
    Ok(has_lost_bits.then(|| lost_bits(evidence, is_patternless)))
}

/// For errors that only a baseline shows to be too large.
pub(super) fn worse_than_baseline(evidence: &Evidence) -> Finding {
    Finding { text: "Actual has lost bits that a good run keeps.".into(), ..lost_bits(evidence, true) }
}

/// Whether many values are so small that the errors take over half of their digits, and yet not all. Sums that
/// cancel leave few such values, and values that should be zero keep no digits.
fn has_blurred_small_values(evidence: &Evidence) -> bool {
    let half_lost = evidence.rounding.epsilon.sqrt();
    let is_blurred = |point: &SizedPoint| (half_lost..GROSS).contains(&(point.error() / point.e.abs()));
    let blurred = share(&evidence.probes, is_blurred);
    evidence.rounding.is_wide() && evidence.probes.len() >= MANY_VALUES && blurred > MOST_BLURRED
}

/// Why errors without a finding may still not be noise, and what to try. It follows "but".
pub(super) fn doubt(evidence: &Evidence, changes: Option<&Changes>) -> Option<String> {
    let stats = &evidence.judged.stats;
    Some(if stats.strays.count > 0 {
        format!("{} outside the region should be zero", counted(stats.strays.count, "element"))
    } else if evidence.is_boolean() {
        match changes.filter(|changes| changes.has_margins) {
            Some(changes) if changes.has_stated_error => "some flips are not near ties".into(),
            Some(_) => "it is not known what error the operands may have; give --precision or --atol".into(),
            None => "flips alone cannot show whether they were near ties; give --operands".into(),
        }
    } else if stats.max_error() > 0.0 && !can_lose_bits(evidence) && !evidence.is_within_rounding() {
        let values = if evidence.has_scale { "the values are near zero" } else { "expected is all zeros" };
        format!(
            "{values}, so there is no scale to judge an error of {} by; compare it with the inputs' size",
            figure(stats.max_error())
        )
    } else if evidence.rounding.is_fixed_point() && evidence.has_wrong_element() {
        let error = figure(stats.max_error());
        format!("an error of {error} is more than rounding leaves in a code; look at the inputs there")
    } else if has_blurred_small_values(evidence) {
        "many small values have lost over half of their own digits; if they must keep them, look for a \
         difference that cancels, such as exp(x) − 1"
            .into()
    } else {
        return None;
    })
}
