//! Rounding errors add up along a model, so a layer may have more of them than one operation leaves.

use super::measured::Errors;
use super::rounding::Rounding;
use crate::analysis::sample::Sample;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Layer;
use crate::progress::Progress;
use crate::spec::Criteria;

/// A layer carries on the errors before it if its own are up to this many times the largest of them.
const GROWTH_PER_LAYER: f64 = 2.0;
/// A model's norms hold its errors to this many times the reach of one operation.
const MOST_GROWTH: f64 = 4.0;

/// The layer's RMS error, relative to the size of its values.
fn relative_error(layer: &Layer<'static>, progress: &Progress) -> Result<f64> {
    if let Some(&known) = layer.relative_error.get() {
        return Ok(known);
    }
    let criteria = layer.pair.resolve(&Criteria::new());
    let judged = JudgedPair::first_scan(layer.pair.clone(), criteria, None, progress)?;
    let sample = Sample::quick(&judged.pair, progress)?;
    let errors = Errors::of(&judged, &sample, Rounding::of(&judged, &sample), progress)?;
    let measured = errors.level * errors.rounding.epsilon;
    Ok(*layer.relative_error.get_or_init(|| measured))
}

/// Raises the reach as far as the errors of the earlier layers have grown without a jump.
pub(crate) fn allow_for_depth(errors: &mut Errors, judged: &JudgedPair, progress: &Progress) -> Result<()> {
    let rounding = &errors.rounding;
    let most = MOST_GROWTH * rounding.reach;
    let matters = (rounding.shared_reach()..=most).contains(&errors.level);
    if rounding.is_wide() || rounding.is_fixed_point() || !matters {
        return Ok(());
    }
    let mut reach = rounding.reach;
    for layer in judged.pair.earlier.layers() {
        let level = relative_error(layer, progress)? / rounding.epsilon;
        if level <= reach {
            reach = reach.max(GROWTH_PER_LAYER * level);
        }
        if reach >= most {
            break;
        }
    }
    errors.rounding = rounding.with_reach(reach.min(most));
    Ok(())
}
