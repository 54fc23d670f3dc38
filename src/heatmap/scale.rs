//! From a map's values to the levels of a ramp.

use super::palette::level_at;
use crate::analysis::{Metric, quantile};
use crate::text::rounded;

/// A scale is fitted to about this many of the pixels.
const FITTED_PIXELS: usize = 20_000;
/// A few tiny errors must not spend the colours that the rest need, so this share is cut off.
const IGNORED_SHARE: f64 = 0.02;
/// A logarithmic scale spans at least and at most these factors.
const LOG_SPAN: [f64; 2] = [10.0, 1e9];
/// Ratios run wild where expected is near zero, so their scale covers only this share of the pixels.
const COVERED_RATIOS: f64 = 0.9;
/// It reaches this much further, so that the usual ratio is not at its very end.
const RATIO_HEADROOM: f64 = 1.5;
/// On a signed scale, even the smallest error lies this far from the middle, so that its sign shows.
const SIGN_GAP: f64 = 0.1;

#[derive(Clone, Copy)]
pub(super) enum Scale {
    Log {
        low: f64,
        high: f64,
    },
    /// Logarithmic on both sides of zero.
    Signed {
        low: f64,
        high: f64,
    },
    Linear {
        low: f64,
        high: f64,
    },
    /// Ratios less 1, with 0 in the middle and a reach of its own on each side.
    AroundOne {
        below: f64,
        above: f64,
    },
}

/// The words under a scale.
pub(crate) struct Labels {
    pub low: String,
    pub kind: &'static str,
    pub high: String,
}

fn along(from: f64, to: f64, value: f64) -> f64 {
    if to > from { ((value - from) / (to - from)).clamp(0.0, 1.0) } else { 0.5 }
}

impl Scale {
    /// For one of two `layers`. Expected and actual share a scale, so that they can be compared.
    pub fn of(metric: Metric, layers: &[Vec<f64>; 2], layer: usize) -> Self {
        let sizes =
            || layers[layer].iter().map(|value| value.abs()).filter(|size| size.is_finite() && *size > 0.0);
        // An odd stride does not fall in step with the rows.
        let fitted = || sizes().step_by((sizes().count() / FITTED_PIXELS) | 1);
        match metric {
            Metric::FailRate => Self::Linear { low: 0.0, high: 1.0 },
            Metric::Ratio => {
                let above = RATIO_HEADROOM * quantile(fitted(), COVERED_RATIOS);
                // The scale stops at a ratio of 0, or of −1 where more than a few signs are flipped.
                let flipped = layers[layer].iter().filter(|&&value| value < -1.0).count();
                let has_flips = flipped as f64 > IGNORED_SHARE * layers[layer].len() as f64;
                Self::AroundOne { below: above.min(if has_flips { 2.0 } else { 1.0 }), above }
            }
            Metric::Expected | Metric::Actual => {
                let both = || layers.iter().flatten().copied().filter(|value| value.is_finite());
                let low = both().reduce(f64::min).unwrap_or(0.0);
                Self::Linear { low, high: both().reduce(f64::max).unwrap_or(0.0) }
            }
            _ => {
                let high = sizes().reduce(f64::max).unwrap_or(1.0);
                let low = (quantile(fitted(), IGNORED_SHARE)).clamp(high / LOG_SPAN[1], high / LOG_SPAN[0]);
                // The division may have underflowed to 0, which has no logarithm.
                let low = low.max(0.0_f64.next_up());
                if metric.is_signed() { Self::Signed { low, high } } else { Self::Log { low, high } }
            }
        }
    }

    /// From 0 to 1. Inlined, so that a loop takes the logarithms of the ends only once.
    #[inline(always)]
    fn place(self, value: f64) -> f64 {
        match self {
            Self::Log { low, high } => along(low.ln(), high.ln(), value.ln()),
            Self::Signed { low, high } => {
                let size = along(low.ln(), high.ln(), value.abs().ln());
                0.5 + (SIGN_GAP + (0.5 - SIGN_GAP) * size).copysign(value)
            }
            // Halves cannot overflow.
            Self::Linear { low, high } => along(low / 2.0, high / 2.0, value / 2.0),
            Self::AroundOne { below, .. } if value < 0.0 => along(-below, below, value),
            Self::AroundOne { above, .. } => along(-above, above, value),
        }
    }

    pub fn levels(self, values: &[f64]) -> Vec<u8> {
        values.iter().map(|&value| level_at(self.place(value) as f32)).collect()
    }

    pub fn labels(self) -> Labels {
        let (low, kind, high) = match self {
            Self::Log { low, high } => (low, "log", high),
            Self::Signed { high, .. } => (-high, "± log", high),
            Self::Linear { low, high } => (low, "linear", high),
            Self::AroundOne { below, above } => {
                let digits = 2 + (-above.log10()).clamp(0.0, 8.0).ceil() as usize;
                let [low, high] = [-below, above].map(|end| rounded(1.0 + end, digits));
                return Labels { low, kind: "1-centred", high };
            }
        };
        Labels { low: rounded(low, 2), kind, high: rounded(high, 2) }
    }
}
