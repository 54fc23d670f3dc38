//! An axis of a chart: where values lie on it, and which to label.

use crate::text::{exact, rounded};

/// A linear axis leaves this share of its span free at each end, so that no mark sits on the border.
const MARGIN: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Axis {
    Linear {
        low: f64,
        high: f64,
    },
    /// Between two powers of ten.
    Decades {
        low: f64,
        high: f64,
    },
    /// Index `i` spans from `i` to `i + 1`.
    Indices {
        start: usize,
        end: usize,
    },
}

/// The least of 1, 2 and 5 times a power of ten that is at least `least`.
fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|&step| step >= least).unwrap_or(10.0 * power)
}

impl Axis {
    /// Covers the finite `values`.
    pub fn covering(values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let (low, high) =
            finite.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        if low > high {
            return Self::Linear { low: 0.0, high: 1.0 };
        }
        let margin = match MARGIN * high - MARGIN * low {
            0.0 if low == 0.0 => 1.0,
            0.0 => low.abs() / 2.0,
            margin => margin,
        };
        Self::Linear { low: (low - margin).max(f64::MIN), high: (high + margin).min(f64::MAX) }
    }

    /// From 0 to the highest of `values`.
    pub fn up_to(values: impl IntoIterator<Item = f64>) -> Self {
        let highest = values.into_iter().filter(|value| value.is_finite()).fold(0.0, f64::max);
        Self::Linear { low: 0.0, high: if highest > 0.0 { highest } else { 1.0 } }
    }

    /// Covers the positive, finite `values`, over at most `most` decades down from the highest.
    pub fn decades(values: impl IntoIterator<Item = f64>, most: f64) -> Self {
        let usable = values.into_iter().filter(|value| *value > 0.0 && value.is_finite());
        let (low, high) =
            usable.fold((f64::INFINITY, 0.0_f64), |(low, high), value| (low.min(value), high.max(value)));
        // The axis ends above its highest value, at a power of ten that an f64 can hold.
        let high = if high > 0.0 { (high.log10() + 0.01).ceil().min(f64::MAX_10_EXP.into()) } else { 0.0 };
        Self::Decades { low: low.log10().floor().clamp(high - most, high - 1.0), high }
    }

    /// From 0 to 1. What lies beyond the axis is put at its end.
    pub fn place(self, value: f64) -> f64 {
        let place = match self {
            // Halves cannot overflow.
            Self::Linear { low, high } => (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0),
            Self::Decades { low, high } => (value.log10() - low) / (high - low),
            Self::Indices { start, end } => (value - start as f64) / (end - start) as f64,
        };
        if place.is_nan() { 0.0 } else { place.clamp(0.0, 1.0) }
    }

    pub fn value(self, place: f64) -> f64 {
        match self {
            Self::Linear { low, high } => low * (1.0 - place) + high * place,
            Self::Decades { low, high } => 10_f64.powf(low + place * (high - low)),
            Self::Indices { start, end } => start as f64 + place * (end - start) as f64,
        }
    }

    /// Labels for about `most` round values, each with its place.
    pub fn ticks(self, most: usize) -> Vec<(f64, String)> {
        let most = most.max(1);
        match self {
            Self::Linear { low, high } => {
                let step = round_step(high / most as f64 - low / most as f64);
                let first = (low / step).ceil();
                // Adding 0 turns −0 into 0.
                let values = (0..=most).map(|nth| (first + nth as f64) * step + 0.0);
                let ticks: Vec<_> = values.filter(|&value| value <= high).collect();
                // One label gives no scale, so a short axis is labelled at its ends.
                let (ticks, digits) = if ticks.len() < 2 { (vec![low, high], 2) } else { (ticks, 9) };
                ticks.into_iter().map(|value| (self.place(value), rounded(value, digits))).collect()
            }
            Self::Decades { low, high } => {
                let powers = low.ceil() as i32..=high as i32;
                let every = powers.clone().count().div_ceil(most).max(1);
                let label = |power: i32| match power {
                    -2..4 => exact(10_f64.powi(power)),
                    _ => format!("1e{power}"),
                };
                powers
                    .rev()
                    .step_by(every)
                    .map(|power| ((f64::from(power) - low) / (high - low), label(power)))
                    .collect()
            }
            Self::Indices { start, end } => {
                let step = (end - start).div_ceil(most).next_power_of_two();
                let indices = (start.next_multiple_of(step)..end).step_by(step);
                indices.map(|index| (self.place(index as f64 + 0.5), index.to_string())).collect()
            }
        }
    }
}
