//! Thresholds as a line to paste into a test, in the syntax of the rule's own harness.
//!
//! Where a harness cannot say the thresholds, the line is for closeup's own library.

mod cpp;
mod line;
mod own;
mod python;
#[cfg(test)]
mod tests;

use line::Line;
use python::Library;

use crate::check::JudgedPair;
use crate::load::Pair;
use crate::rule::{ResolvedCriteria, Rule};
use crate::spec::{Criteria, Language};

/// The line that holds a pair to `criteria`. `captured` are the criteria that a captured test had, with its
/// own spelling of the assertion.
pub(crate) fn line_to_paste(criteria: &ResolvedCriteria, judged: &JudgedPair, captured: &Criteria) -> String {
    line_for_pair(criteria, &judged.pair, judged.is_all_finite(), captured)
}

/// The same, once the pair's figures are gone.
pub(super) fn line_for_pair(
    criteria: &ResolvedCriteria,
    pair: &Pair,
    is_all_finite: bool,
    captured: &Criteria,
) -> String {
    let line = Line::new(criteria, pair, is_all_finite, captured);
    let native = match criteria.rule {
        Rule::Standard | Rule::None => None,
        _ if line.language() == Some(Language::Rust) => None,
        Rule::Numpy | Rule::Torch | Rule::Polygraphy if line.language() == Some(Language::Cpp) => None,
        Rule::Numpy => Some(python::line(&line, Library::NumPy)),
        Rule::Torch => Some(python::line(&line, Library::PyTorch)),
        // The other harnesses have no complex numbers.
        _ if criteria.types.are_complex() => None,
        Rule::Polygraphy => Some(python::line(&line, Library::Polygraphy)),
        Rule::Nnapi => cpp::nnapi(&line),
        Rule::Kleidiai => Some(cpp::kleidiai(&line)),
        Rule::Nnfw => Some(cpp::nnfw(&line)),
        Rule::Ulp => cpp::ulp(&line),
    };
    line.as_captured().or(native).unwrap_or_else(|| own::line(&line))
}
