//! What one layer says about a model's error.

use crate::load::Pair;
use crate::scan::Stats;

/// Each bit halves the error: 20·log10(2).
const DB_PER_BIT: f64 = 6.02;
/// What a correct layer may lose: wide floats to their accumulation, and codes to their unused range.
const UNUSED_BITS: u32 = 4;
/// That of f32. Narrower floats accumulate in a wider type, and so lose nothing to it.
const NARROWEST_ACCUMULATOR_BITS: u32 = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Signal {
    pub sqnr_db: f64,
    /// The SQNR that the layer's own rounding may leave.
    pub rounding_db: f64,
    /// Whether the SQNR is against a baseline.
    pub has_baseline: bool,
    /// Whether closeup chose actual's tensor, which may then be the wrong one.
    pub was_paired: bool,
}

fn rounding_db(pair: &Pair) -> f64 {
    let codes =
        pair.quantisation.as_ref().and_then(|quantisation| quantisation.codes.iter().flatten().next());
    let dtype = codes.map_or(pair.types().narrower(), |codes| codes.dtype());
    let intended_bits = pair.precision.map_or(u32::MAX, |precision| precision.significand_bits());
    let bits = dtype.significand_bits().min(intended_bits);
    let unused = if dtype.is_integer() || bits >= NARROWEST_ACCUMULATOR_BITS { UNUSED_BITS } else { 0 };
    DB_PER_BIT * f64::from(bits.saturating_sub(unused))
}

impl Signal {
    /// `stats` measure `pair`'s actual. Masks and indices that agree say nothing, and give `None`.
    pub fn of(pair: &Pair, stats: &Stats) -> Option<Self> {
        let is_index = pair.types().are_whole() && pair.quantisation.is_none();
        let sqnr_db = if stats.non_finite() > 0 { f64::NEG_INFINITY } else { stats.sqnr_db() };
        let is_agreeing_index = is_index && stats.sums.differing == 0;
        if pair.len() == 0 || sqnr_db.is_nan() || is_agreeing_index {
            return None;
        }
        Some(Self { sqnr_db, rounding_db: rounding_db(pair), has_baseline: false, was_paired: false })
    }
}
