//! The reshape, the order of axes and the slices that apply to one pair.

use super::fit::Fits;
use crate::error::{Result, bail};
use crate::spec::Setup;
use crate::tensor::{Slices, Tensor, without_ones};
use crate::text::{bracketed, joined};

/// The views that fit the pair. Tensors that come with the pair get the same.
#[derive(Default)]
pub(super) struct Views {
    reshape: Option<Vec<usize>>,
    permute: Option<Vec<usize>>,
    /// Actual's shape after those, where expected takes it too.
    common: Option<Vec<usize>>,
    slice: Option<Slices>,
}

fn sliced<'a>(tensor: &Tensor<'a>, slices: &Slices) -> Result<Tensor<'a>> {
    let sliced = tensor.sliced(&slices.resolve(tensor.shape())?);
    if sliced.len() == 0 && tensor.len() > 0 {
        bail!("`{slices}` selects no element of the shape {}", bracketed(tensor.shape()));
    }
    Ok(sliced)
}

impl Views {
    pub fn fitting(setup: &Setup, [expected, actual]: &[Tensor; 2], name: &str, fits: &Fits) -> Result<Self> {
        let mut views = Self::default();
        if let Some(lens) = &setup.reshape {
            let shape = lens.filled(actual.len());
            views.reshape =
                fits.attempt("--reshape", joined(&lens.0, ","), name, actual.reshaped(&shape)).map(|_| shape);
        }
        if let Some(order) = &setup.permute {
            let permuted = views.rearranged(actual)?.permuted(order);
            views.permute =
                fits.attempt("--permute", joined(order, ","), name, permuted).map(|_| order.clone());
        }
        // Any other expected has a layout of its own, which a reshape would scramble.
        let is_flat = without_ones(expected.shape()).len() <= 1;
        let is_laid_out_alike =
            without_ones(expected.shape()) == without_ones(actual.shape()) && views.permute.is_none();
        if views.reshape.is_some() && expected.len() == actual.len() && (is_flat || is_laid_out_alike) {
            views.common = Some(views.rearranged(actual)?.shape().to_vec());
        }
        if let Some(slices) = &setup.slice {
            let both =
                sliced(&views.reshaped(expected)?, slices).and(sliced(&views.rearranged(actual)?, slices));
            views.slice = fits.attempt("--slice", slices, name, both).map(|_| slices.clone());
        }
        Ok(views)
    }

    /// Actual, or a tensor of its shape, in expected's layout.
    pub fn rearranged<'a>(&self, tensor: &Tensor<'a>) -> Result<Tensor<'a>> {
        let mut tensor = tensor.clone();
        if let Some(shape) = &self.reshape {
            tensor = tensor.reshaped(shape)?;
        }
        if let Some(order) = &self.permute {
            tensor = tensor.permuted(order)?;
        }
        Ok(tensor)
    }

    /// Expected, or a tensor of its shape, in the shape that both sides get.
    pub fn reshaped<'a>(&self, tensor: &Tensor<'a>) -> Result<Tensor<'a>> {
        tensor.reshaped(self.common.as_deref().unwrap_or(tensor.shape()))
    }

    /// What is compared of a tensor in expected's layout.
    pub fn sliced<'a>(&self, tensor: &Tensor<'a>) -> Result<Tensor<'a>> {
        let tensor = self.reshaped(tensor)?;
        match &self.slice {
            Some(slices) => sliced(&tensor, slices).map_err(|error| error.about("--slice")),
            None => Ok(tensor),
        }
    }
}
