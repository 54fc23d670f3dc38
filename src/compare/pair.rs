//! Two tensors of one shape, ready to scan.

use fearless_simd::Level;

use super::Quantisation;
use crate::error::{Result, bail};
use crate::rule::{Criteria, Terms, Types};
use crate::tensor::{Pick, Tensor, Value, ravel};
use crate::text::bracketed;

#[derive(Clone)]
pub(crate) struct Pair<'a> {
    pub expected: Tensor<'a>,
    pub actual: Tensor<'a>,
    /// One pick per axis. Outside them, actual must be zero.
    pub region: Option<Vec<Pick>>,
    pub quantisation: Option<Quantisation<'a>>,
    /// The instruction set to scan with.
    pub level: Level,
}

/// One position of a pair.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Point {
    /// The flat offset, in C order.
    pub offset: usize,
    pub expected: Value,
    pub actual: Value,
    /// The quantisation step here, where a side was dequantised.
    pub step: Option<f64>,
}

impl Point {
    pub fn abs(&self) -> Value {
        self.expected.distance(self.actual)
    }

    pub fn rel(&self) -> f64 {
        self.expected.relative_error(self.actual)
    }

    /// nnfw's relative difference: over the larger of the two values.
    pub fn symmetric_rel(&self) -> f64 {
        self.rel().min(self.actual.relative_error(self.expected))
    }

    pub fn allowed(&self, terms: &Terms) -> f64 {
        terms.allowed_error(self.expected.to_f64(), self.actual.to_f64(), self.step)
    }
}

impl<'a> Pair<'a> {
    /// The shapes must be equal.
    pub fn new(expected: Tensor<'a>, actual: Tensor<'a>) -> Self {
        assert_eq!(expected.shape(), actual.shape());
        Self { expected, actual, region: None, quantisation: None, level: Level::new() }
    }

    pub fn with_region(mut self, criteria: &Criteria) -> Result<Self> {
        if let Some(slices) = criteria.slices()? {
            let picks = slices.resolve(self.shape()).map_err(|error| error.about("--region"))?;
            if self.len() > 0 && picks.iter().any(|pick| pick.len == 0) {
                bail!("--region `{slices}` holds no element of the shape {}", bracketed(self.shape()));
            }
            self.region = Some(picks);
        }
        Ok(self)
    }

    /// The same pair with another actual of the same shape.
    pub fn with_actual(&self, actual: Tensor<'a>) -> Self {
        Self { actual, ..self.clone() }
    }

    pub fn shape(&self) -> &[usize] {
        self.expected.shape()
    }

    pub fn len(&self) -> usize {
        self.expected.len()
    }

    pub fn types(&self) -> Types {
        Types { expected: self.expected.dtype(), actual: self.actual.dtype() }
    }

    /// The quantisation, if a side's values come from dequantising it.
    pub fn dequantised(&self) -> Option<&Quantisation<'a>> {
        self.quantisation.as_ref().filter(|quantisation| quantisation.dequantised)
    }

    pub fn terms(&self, criteria: &Criteria) -> Terms {
        Terms::new(criteria, self.types(), self.dequantised().map(|quantisation| quantisation.step_range))
    }

    pub fn is_inside(&self, index: &[usize]) -> bool {
        self.region.iter().flatten().zip(index).all(|(pick, &place)| pick.contains(place))
    }

    pub fn point(&self, index: &[usize]) -> Result<Point> {
        let step = self.dequantised().map(|quantisation| quantisation.scale.get(index)).transpose()?;
        Ok(Point {
            offset: ravel(index, self.shape()),
            expected: self.expected.get(index)?.0,
            actual: self.actual.get(index)?.0,
            step: step.map(|(step, _)| step.to_f64()),
        })
    }
}
