//! Scales and zero points, and the real values that they give to codes.

use crate::error::{Result, bail};
use crate::tensor::{DType, Tensor, Tile};
use crate::text::{bracketed, exact};

/// A scale and a zero point as the user gave them: one each, one per index of an axis, or any shape
/// that broadcasts.
#[derive(Clone)]
pub(crate) struct Parameters {
    pub scale: Tensor<'static>,
    pub zero_point: Tensor<'static>,
    pub axis: Option<isize>,
}

/// The parameters of one pair, broadcast to its shape.
#[derive(Clone)]
pub(crate) struct Quantisation<'a> {
    pub scale: Tensor<'a>,
    pub zero_point: Tensor<'a>,
    /// The smallest and the largest scale.
    pub step_range: (f64, f64),
    /// Whether one side was turned into real values. Otherwise codes are compared with codes.
    pub dequantised: bool,
    /// The codes of expected and of actual, for a side that has them.
    pub codes: [Option<Tensor<'a>>; 2],
}

/// The index of an axis that may be counted from the end.
pub(crate) fn resolve_axis(axis: isize, shape: &[usize]) -> Result<usize> {
    match if axis < 0 { axis + shape.len() as isize } else { axis } {
        place if (0..shape.len() as isize).contains(&place) => Ok(place as usize),
        _ => bail!("the shape {} has no axis {axis}", bracketed(shape)),
    }
}

impl Parameters {
    fn spread(&self, values: &Tensor<'static>, shape: &[usize]) -> Result<Tensor<'static>> {
        if values.len() == 1 {
            return values.reshaped(&[])?.broadcast(shape);
        }
        let axis = match self.axis {
            Some(axis) => resolve_axis(axis, shape)?,
            None if values.shape().len() == shape.len() => return values.broadcast(shape),
            None => bail!(
                "there are {} values for the shape {}; give --quant-axis",
                values.len(),
                bracketed(shape)
            ),
        };
        if values.len() != shape[axis] {
            bail!(
                "there are {} values, but axis {axis} of {} has {}",
                values.len(),
                bracketed(shape),
                shape[axis]
            );
        }
        let mut along_axis = vec![1; shape.len()];
        along_axis[axis] = values.len();
        values.reshaped(&along_axis)?.broadcast(shape)
    }

    fn step_range(&self) -> Result<(f64, f64)> {
        let scales = self.scale.read_f64(&Tile::whole(self.scale.shape()), 0..self.scale.len())?;
        if let Some(&scale) = scales.iter().find(|&&scale| !(scale > 0.0 && scale.is_finite())) {
            bail!("a scale must be above 0 and finite, not {}", exact(scale));
        }
        Ok(scales.iter().fold((f64::INFINITY, 0.0), |(low, high), &scale| (low.min(scale), high.max(scale))))
    }

    /// The parameters for codes of `shape`.
    pub fn for_shape(&self, shape: &[usize]) -> Result<Quantisation<'static>> {
        Ok(Quantisation {
            scale: self.spread(&self.scale, shape).map_err(|error| error.about("--scale"))?,
            zero_point: self.spread(&self.zero_point, shape).map_err(|error| error.about("--zero-point"))?,
            step_range: self.step_range().map_err(|error| error.about("--scale"))?,
            dequantised: false,
            codes: [None, None],
        })
    }
}

impl<'a> Quantisation<'a> {
    /// `(code − zero point) · scale`, as f32 or f64.
    pub fn dequantise(&self, codes: &Tensor<'a>, dtype: DType) -> Tensor<'a> {
        let inputs = [codes.clone(), self.zero_point.clone(), self.scale.clone()];
        Tensor::combined(inputs, dtype, |[code, zero_point, scale]| (code - zero_point) * scale)
    }

    pub fn is_uniform(&self) -> bool {
        self.step_range.0 == self.step_range.1
    }
}
