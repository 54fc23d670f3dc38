//! What a candidate proposes: a way to predict actual, and what to say if it wins.

use std::sync::Arc;

use super::finding::{Finding, WhatIf};
use super::focus::Focus;
use super::kind::FindingKind;
use super::picture::Picture;
use crate::analysis::sample::{SampledPoint, share};

/// The value that actual should have at an element, or NaN where the correction does not say.
pub(super) type Predict = Arc<dyn Fn(SampledPoint) -> f64 + Send + Sync>;

pub(super) struct Correction {
    pub predict: Predict,
    /// How many numbers were fitted. Each costs as much as an error does.
    pub parameters: usize,
    /// The bits of its other choices, such as which shift.
    pub choice_bits: f64,
    /// Whether it picks out the elements that it fits and leaves the others, so that they are counted.
    pub is_selective: bool,
    /// Whether it can only be right on average, as a guess at what lies between two values is.
    pub is_approximate: bool,
    /// The pair with the fault undone, where views give that more quickly than `predict` would.
    pub view: Option<WhatIf>,
    /// What actual is, such as `1.001 × expected`.
    pub claim: String,
    /// Its kind, cause, advice and picture, and any detail as its evidence.
    pub finding: Finding,
}

impl Correction {
    pub fn new(
        kind: FindingKind,
        claim: impl Into<String>,
        next: impl Into<String>,
        predict: impl Fn(SampledPoint) -> f64 + Send + Sync + 'static,
    ) -> Self {
        let claim = claim.into();
        Self {
            predict: Arc::new(predict),
            parameters: 0,
            choice_bits: 0.0,
            is_selective: false,
            is_approximate: false,
            view: None,
            finding: Finding { cause: claim.clone(), next: next.into(), ..Finding::of(kind) },
            claim,
        }
    }

    pub fn fitting(self, parameters: usize) -> Self {
        Self { parameters, ..self }
    }

    pub fn choosing(self, choice_bits: f64) -> Self {
        Self { choice_bits, ..self }
    }

    pub fn selective(self) -> Self {
        Self { is_selective: true, ..self }
    }

    /// For a correction that predicts only the elements that it fits. Those must be most of the wrong ones.
    pub fn if_it_fits_most(self, focus: &Focus) -> Option<Self> {
        let fitted = share(&focus.wrong, |point| (self.predict)(point.sampled()).is_finite());
        (fitted > 0.5).then(|| self.selective().shown_by(Picture::ActualAgainstExpected, None))
    }

    pub fn with_detail(mut self, sentence: String) -> Self {
        self.finding.evidence = sentence;
        self
    }

    pub fn shown_by(mut self, picture: Picture, axis: Option<usize>) -> Self {
        self.finding.picture = picture;
        self.finding.axis = axis;
        self
    }
}
