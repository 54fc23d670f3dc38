//! Stand-ins for pairs that the lanes cannot hold, so that the other kernels need no further versions.
//!
//! A rule sees only `|e|` and `d = |a − e|`, and the real pair `(|e|, |e| ± d)` has the same two. Rounding
//! never shrinks a stand-in's error, and the envelopes allow for the little that it can add.

use crate::rule::INTEGER_SHRINK;
use crate::tensor::{Complex, SAFE_SQUARES, Value};

/// Where a block's stand-ins go.
pub(crate) struct StandIn<'a> {
    pub expected: &'a mut [f64],
    pub actual: &'a mut [f64],
    /// Each `d`, before it was added to `|e|`. For integers it has the sign of `a − e`.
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

impl<'a> StandIn<'a> {
    /// `buffer` has space for three times the block's lanes.
    pub fn new(buffer: &'a mut [f64]) -> Self {
        let len = buffer.len() / 3;
        let (expected, rest) = buffer.split_at_mut(len);
        let (actual, distances) = rest.split_at_mut(len);
        Self { expected, actual, distances }
    }

    /// For 64-bit integers, where `d` would be lost beside `|e|`. So `|e|` is shrunk first.
    /// `sizes` is expected as f64.
    #[inline(always)]
    pub fn fill_integers<T: Copy + Into<i128>>(&mut self, sizes: &[f64], expected: &[T], actual: &[T]) {
        for ((distance, &e), &a) in self.distances.iter_mut().zip(expected).zip(actual) {
            *distance = Value::Int(a.into() - e.into()).to_f64();
        }
        let stand_ins = self.expected.iter_mut().zip(&mut *self.actual);
        for (((e, a), size), distance) in stand_ins.zip(sizes).zip(&*self.distances) {
            *e = size.abs() * INTEGER_SHRINK;
            *a = stepped(*e, distance.abs());
        }
    }

    /// For complex numbers. The error is subtracted where actual is the smaller.
    #[inline(always)]
    pub fn fill_complex(&mut self, expected: &[Complex], actual: &[Complex]) {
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
