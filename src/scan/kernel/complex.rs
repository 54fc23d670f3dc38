//! Real stand-ins for complex pairs, so that the other kernels need no complex versions.
//!
//! A rule sees only `|e|` and `d = |a − e|`. The real pair `(|e|, |e| ± d)` has the same two, with the
//! minus where actual is the smaller. Rounding never shrinks the stand-in's error, and grows it by no more
//! than a few steps of `|e|`, which the envelopes allow for.

use crate::tensor::{Complex, SAFE_SQUARES};

/// Where a block's stand-ins go.
pub(crate) struct StandIn<'a> {
    pub expected: &'a mut [f64],
    pub actual: &'a mut [f64],
    /// Each `d`, before it was added to `|e|`.
    pub distances: &'a mut [f64],
}

/// Whether the square root of its squares is its modulus.
#[inline(always)]
fn is_safe(value: Complex) -> bool {
    let squares = value.squares();
    (squares >= *SAFE_SQUARES.start()) & (squares <= *SAFE_SQUARES.end())
        | (value.re == 0.0) & (value.im == 0.0)
}

/// `size + step`, rounded away from `size`.
#[inline(always)]
fn stepped(size: f64, step: f64) -> f64 {
    let nearest = size + step;
    let fell_short = (nearest - size).abs() < step.abs();
    if fell_short { nearest + (size * f64::EPSILON).copysign(step) } else { nearest }
}

/// The stand-in for actual where a value is huge, tiny or not finite. The stand-ins are finite, NaN or
/// equal infinities exactly where the complex numbers are.
fn careful_actual(e: Complex, a: Complex, size: f64, distance: f64) -> f64 {
    if a.is_nan() {
        f64::NAN
    } else if !a.is_finite() {
        if a == e { f64::INFINITY } else { f64::NEG_INFINITY }
    } else if !e.is_finite() {
        a.modulus().min(f64::MAX)
    } else {
        let step = if a.modulus() < size { -distance } else { distance };
        stepped(size, step).clamp(f64::MIN, f64::MAX)
    }
}

impl StandIn<'_> {
    #[inline(always)]
    pub fn fill(&mut self, expected: &[Complex], actual: &[Complex]) {
        let len = expected.len();
        let actual = &actual[..len];
        let sizes = &mut self.expected[..len];
        let stand_ins = &mut self.actual[..len];
        let distances = &mut self.distances[..len];

        let mut all_safe = true;
        for at in 0..len {
            let (e, a) = (expected[at], actual[at]);
            let size = e.squares().sqrt();
            let distance = (a - e).squares().sqrt();
            sizes[at] = size;
            distances[at] = distance;
            stand_ins[at] = stepped(size, if a.squares() < e.squares() { -distance } else { distance });
            all_safe &= is_safe(e) & is_safe(a - e);
        }
        if all_safe {
            return;
        }
        for at in 0..len {
            let (e, a) = (expected[at], actual[at]);
            if !is_safe(e) || !is_safe(a - e) {
                sizes[at] = if e.is_finite() { e.modulus().min(f64::MAX) } else { e.modulus() };
                distances[at] = (a - e).modulus();
                stand_ins[at] = careful_actual(e, a, sizes[at], distances[at]);
            }
        }
    }
}
