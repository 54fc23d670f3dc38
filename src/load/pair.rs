//! Two tensors of one shape, ready to scan.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fearless_simd::Level;

use super::Quantisation;
use crate::error::{Result, bail};
use crate::rule::{Precision, ResolvedCriteria, Types};
use crate::spec::Criteria;
use crate::tensor::{Part, Pick, Tensor, Tile, Value, ravel};
use crate::text::bracketed;

#[derive(Clone)]
pub(crate) struct Pair<'a> {
    pub expected: Tensor<'a>,
    pub actual: Tensor<'a>,
    /// One pick per axis. Outside them, actual must be zero.
    pub region: Option<Vec<Pick>>,
    /// Whether N is the region's elements, as for KleidiAI's buffers with values for each row.
    pub ratio_of_region: bool,
    pub quantisation: Option<Arc<Quantisation<'a>>>,
    /// Booleans of the pair's shape. Where they are false, nothing is compared.
    pub mask: Option<Tensor<'a>>,
    /// Whether the mask was made to be added to attention scores, so that it keeps the wrong elements.
    pub has_additive_mask: bool,
    /// A more precise reference than expected, of the pair's shape.
    pub truth: Option<Tensor<'a>>,
    /// A run that is known to be good, of the pair's shape.
    pub baseline: Option<Tensor<'a>>,
    /// The axis along which the values are logits.
    pub logits: Option<usize>,
    /// A name for each axis.
    pub axes: Option<Arc<[String]>>,
    pub precision: Option<Precision>,
    /// The fewest significant digits that a side printed, where it is text.
    pub digits: Option<u32>,
    pub earlier: Earlier<'a>,
    /// The instruction set to scan with.
    pub level: Level,
}

/// A pair that later ones may have been computed from.
pub(crate) struct Layer<'a> {
    pub pair: Pair<'a>,
    /// Its RMS error over the size of its values, once the diagnosis has needed that.
    pub relative_error: OnceLock<f64>,
}

/// The layers that came before a pair in its run of a model.
#[derive(Clone, Default)]
pub(crate) struct Earlier<'a> {
    /// The pairs of a run share these.
    pub(super) of_run: Arc<[Layer<'a>]>,
    pub(super) count: usize,
}

impl<'a> Earlier<'a> {
    pub fn layers(&self) -> &[Layer<'a>] {
        &self.of_run[..self.count]
    }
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

    pub fn allowed(&self, criteria: &ResolvedCriteria) -> f64 {
        criteria.allowed_error(self.expected.to_f64(), self.actual.to_f64(), self.step)
    }
}

impl<'a> Pair<'a> {
    /// The shapes must be equal.
    pub fn new(expected: Tensor<'a>, actual: Tensor<'a>) -> Self {
        assert_eq!(expected.shape(), actual.shape());
        Self {
            expected,
            actual,
            region: None,
            ratio_of_region: false,
            quantisation: None,
            mask: None,
            has_additive_mask: false,
            truth: None,
            baseline: None,
            logits: None,
            axes: None,
            precision: None,
            digits: None,
            earlier: Earlier::default(),
            level: Level::new(),
        }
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

    /// Two other tensors of this shape, under this pair's mask and region.
    pub fn beside(&self, expected: Tensor<'a>, actual: Tensor<'a>) -> Self {
        Self {
            region: self.region.clone(),
            mask: self.mask.clone(),
            axes: self.axes.clone(),
            ..Self::new(expected, actual)
        }
    }

    /// One part of each side, under this pair's mask and region.
    pub fn part(&self, part: Part) -> Self {
        self.beside(self.expected.part(part), self.actual.part(part))
    }

    /// The user's name for an axis.
    pub fn axis_name(&self, axis: usize) -> Option<&str> {
        Some(&self.axes.as_ref()?[axis])
    }

    pub fn shape(&self) -> &[usize] {
        self.expected.shape()
    }

    pub fn len(&self) -> usize {
        self.expected.len()
    }

    /// Whether the rule may not apply to every element.
    pub fn leaves_some_out(&self) -> bool {
        self.mask.is_some() || self.region.is_some()
    }

    /// The elements that the mask leaves: the N of every budget and share.
    ///
    /// The first scan counts them. Before it, this reads the mask, and leaves it to the scan to report a
    /// mask that cannot be read.
    pub fn compared(&self) -> usize {
        let region = self.region.as_ref().filter(|_| self.ratio_of_region);
        let unmasked = self.mask.as_ref().and_then(|mask| match region {
            Some(picks) => mask.sliced(picks).count_true().ok(),
            None => mask.count_true().ok(),
        });
        unmasked
            .unwrap_or_else(|| region.map_or(self.len(), |picks| picks.iter().map(|pick| pick.len).product()))
    }

    pub fn types(&self) -> Types {
        Types { expected: self.expected.dtype(), actual: self.actual.dtype() }
    }

    /// The quantisation, if a side's values come from dequantising it.
    pub fn dequantised(&self) -> Option<&Quantisation<'a>> {
        self.quantisation.as_deref().filter(|quantisation| quantisation.dequantised)
    }

    pub fn resolve(&self, criteria: &Criteria) -> ResolvedCriteria {
        criteria.resolved(self.types(), self.dequantised().map(|quantisation| quantisation.step_range))
    }

    pub fn is_masked(&self, index: &[usize]) -> Result<bool> {
        let Some(mask) = &self.mask else { return Ok(false) };
        Ok(mask.get(index)?.0 == Value::Bool(false))
    }

    /// For each of `positions` of `tile`, whether it is unmasked and inside the region.
    pub fn read_compared(&self, tile: &Tile, positions: Range<usize>) -> Result<Vec<bool>> {
        let mut compared = match &self.mask {
            Some(mask) => mask.read_bool(tile, positions.clone())?,
            None => vec![true; positions.len()],
        };
        if self.region.is_some() {
            for (compared, position) in compared.iter_mut().zip(positions) {
                *compared &= self.is_inside(&tile.index_of(position));
            }
        }
        Ok(compared)
    }

    /// Whether `index` is inside the region. The mask has no part in this.
    pub fn is_inside(&self, index: &[usize]) -> bool {
        self.region.iter().flatten().zip(index).all(|(pick, &place)| pick.contains(place))
    }

    pub fn point(&self, index: &[usize]) -> Result<Point> {
        let step = self.dequantised().map(|quantisation| quantisation.steps().get(index)).transpose()?;
        Ok(Point {
            offset: ravel(index, self.shape()),
            expected: self.expected.get(index)?.0,
            actual: self.actual.get(index)?.0,
            step: step.map(|(step, _)| step.to_f64()),
        })
    }
}
