//! The reshape, the order of axes and the slices that apply to one pair.

use super::fit::Fits;
use crate::error::{Result, bail};
use crate::spec::Setup;
use crate::tensor::{Slices, Tensor};
use crate::text::{bracketed, joined};

/// The views that fit the pair. Tensors that come with the pair get the same.
#[derive(Default)]
pub(super) struct Views {
    reshape: Option<Vec<usize>>,
    permute: Option<Vec<usize>>,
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
        if let Some(slices) = &setup.slice {
            let both = sliced(expected, slices).and(sliced(&views.rearranged(actual)?, slices));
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

    pub fn sliced<'a>(&self, tensor: &Tensor<'a>) -> Result<Tensor<'a>> {
        match &self.slice {
            Some(slices) => sliced(tensor, slices).map_err(|error| error.about("--slice")),
            None => Ok(tensor.clone()),
        }
    }
}
