//! The numbers that one harness judges by.

use super::Types;
use crate::tensor::FloatFormat;

/// A threshold that the rule does not have is 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tolerances {
    pub types: Types,
    pub atol: f64,
    pub rtol: f64,
    pub ulps: f64,
    pub ratio: f64,
    /// The format of the lanes that an envelope has to hold for. It never changes a judgement.
    pub lanes: FloatFormat,
}
