//! From two stored tensors to a pair: dtypes, views, quantisation and what comes with it, in that order.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use super::companions::Companions;
use super::decode::{Decoder, Decoding, Scope};
use super::fit::Fits;
use super::mask::{self, Half};
use super::side::{ACTUAL, EXPECTED, opposite};
use super::views::Views;
use super::{
    Decision, Derivation, Operands, Pair, Parameters, Quantisation, Status, Uncompared, hint, resolve_axis,
};
use crate::error::{Result, bail, error};
use crate::format::{Spill, Stored};
use crate::spec::{AxisNames, Criteria, MaskSource};
use crate::tensor::{DType, Tensor};
use crate::text::{bracketed, counted, joined};

/// A row of logits is held whole. The largest vocabularies have a few hundred thousand entries.
const MAX_LOGITS_PER_ROW: usize = 1 << 24;

/// What is the same for every pair of a comparison.
#[derive(Clone, Default)]
pub(crate) struct Alignment {
    pub decoding: Decoding,
    pub quantisation: Option<Parameters>,
    pub operands: Option<Operands<'static>>,
    pub derivation: Option<Derivation>,
}

/// Everything about one name in one run.
pub(super) struct PairSpec<'s, 'a> {
    /// What expected and actual call the tensor.
    pub names: [&'s str; 2],
    /// What messages call it.
    pub place: &'s str,
    /// Expected and actual, decoded.
    pub sides: [Tensor<'a>; 2],
    pub criteria: Criteria,
}

pub(super) struct Aligned<'a> {
    pub pair: Pair<'a>,
    pub decision: Option<Decision<'a>>,
}

pub(super) struct Aligner<'f> {
    flags: &'f Alignment,
    pub decoder: Decoder<'f>,
    pub companions: Companions,
    scope: Scope,
    fits: Fits,
    has_found_codes: Cell<bool>,
}

impl<'f> Aligner<'f> {
    /// `layers` are all the criteria that may name a mask, a truth or a baseline.
    pub fn new<'c>(
        flags: &'f Alignment,
        layers: impl Iterator<Item = &'c Criteria>,
        scope: Scope,
        spill: &Arc<Spill>,
    ) -> Result<Self> {
        Ok(Self {
            flags,
            decoder: Decoder::new(&flags.decoding, scope),
            companions: Companions::open(layers, &flags.decoding, spill)?,
            scope,
            fits: Fits::default(),
            has_found_codes: Cell::new(false),
        })
    }

    /// Refuses a setting that fits no tensor. Returns the notes on those that fit only some.
    pub fn misfits(&self) -> Result<Vec<String>> {
        self.fits.finish()
    }

    /// Refuses a flag that made no difference to any tensor.
    pub fn require_flags_used(&self) -> Result<()> {
        self.decoder.finish()?;
        if self.flags.quantisation.is_some() && !self.has_found_codes.get() {
            bail!(
                "--scale applies to integer codes, or to fp8 or fp4 beside a wider float, and there are none"
            );
        }
        Ok(())
    }

    /// Both sides sliced, with their quantisation if they have any.
    fn sliced<'a>(
        &self,
        whole: &[Tensor<'a>; 2],
        views: &Views,
    ) -> Result<([Tensor<'a>; 2], Option<Quantisation<'a>>)> {
        if let Some(parameters) = &self.flags.quantisation
            && let Some((sides, quantisation)) = parameters.apply(whole, |tensor| views.sliced(tensor))?
        {
            self.has_found_codes.set(true);
            return Ok((sides, Some(quantisation)));
        }
        Ok(([views.sliced(&whole[EXPECTED])?, views.sliced(&whole[ACTUAL])?], None))
    }

    /// A mask may have the shape before slicing, or after it.
    fn mask(
        &self,
        source: &MaskSource,
        spec: &PairSpec,
        views: &Views,
        sliced: &[usize],
    ) -> Result<Option<Tensor<'static>>> {
        let whole = spec.sides[EXPECTED].shape();
        let triangle =
            |half| views.sliced(&mask::triangle(half, views.reshaped(&spec.sides[EXPECTED])?.shape())?);
        let fitted = match source {
            MaskSource::Tril => triangle(Half::Lower),
            MaskSource::Triu => triangle(Half::Upper),
            MaskSource::Input(path) => match self.companions.find(path, &spec.names) {
                Err(error) => Err(error),
                Ok(stored) => {
                    let Some(values) = stored.tensor() else {
                        bail!("{} does not give a dtype and a shape; save the mask as .npy", path.display());
                    };
                    if let Some(mask) = mask::spread(values, whole)? {
                        Ok(views.sliced(&mask)?)
                    } else {
                        mask::spread(values, sliced)?.ok_or_else(|| mask::misfit(values, whole))
                    }
                }
            },
        };
        let mask = self.fits.attempt("--mask", source, spec.place, fitted);
        if let Some(mask) = &mask {
            mask::require_something(mask)?;
        }
        Ok(mask)
    }

    /// Decodes a truth or a baseline with the flags of `side`, whose type and shape raw bytes may borrow.
    fn read_as_side(&self, path: &Path, side: usize, spec: &PairSpec) -> Result<Tensor<'static>> {
        let names = [spec.names[side], spec.names[opposite(side)]];
        if self.scope == Scope::Many && self.companions.lacks_all(path, &names) {
            bail!("{} has no tensor of that name", path.display());
        }
        match self.companions.find(path, &names)? {
            Stored::Typed(tensor) if !tensor.dtype().is_integer() => Ok(tensor),
            stored => {
                let like = &spec.sides[side];
                let lender = Stored::Typed(Tensor::zeros(like.dtype(), like.shape()));
                let mut sides = [&lender; 2];
                sides[side] = &stored;
                let place = path.display().to_string();
                Ok(self.decoder.read(sides, [&place; 2], &mut Vec::new())?[side].clone())
            }
        }
    }

    /// A truth, which is stored as expected is, or a baseline, which is stored as actual is. Either may
    /// also have the other side's name and layout.
    fn reference<'a>(
        &self,
        path: &Path,
        side: usize,
        spec: &PairSpec,
        views: &Views,
        pair: &Pair<'a>,
    ) -> Result<Tensor<'a>> {
        let mut tensor: Tensor<'a> = self.read_as_side(path, side, spec)?;
        let has_shape_of = |side: usize| tensor.shape() == spec.sides[side].shape();
        match [side, opposite(side)].into_iter().find(|&side| has_shape_of(side)) {
            Some(ACTUAL) => tensor = views.rearranged(&tensor)?,
            Some(_) => {}
            None => bail!(
                "its shape is {}, and expected's is {}",
                bracketed(tensor.shape()),
                bracketed(spec.sides[EXPECTED].shape())
            ),
        }
        let tensor = views.sliced(&tensor)?;
        match &pair.quantisation {
            Some(quantisation) => quantisation.in_units_of_pair(tensor),
            None => Ok(tensor),
        }
    }

    fn add_companions<'a>(&self, pair: &mut Pair<'a>, spec: &PairSpec, views: &Views) -> Result<()> {
        let setup = &spec.criteria.setup;
        if let Some(source) = &setup.mask {
            pair.mask =
                self.mask(source, spec, views, pair.shape()).map_err(|error| error.about("--mask"))?;
            if let (Some(_), MaskSource::Input(path)) = (&pair.mask, source) {
                let values = self.companions.find(path, &spec.names)?;
                pair.has_additive_mask = values.tensor().map_or(Ok(false), mask::is_additive)?;
            }
        }
        let reference = |flag, path: &Path, side| {
            self.fits.attempt(flag, path.display(), spec.place, self.reference(path, side, spec, views, pair))
        };
        let truth = setup.truth.as_ref().and_then(|path| reference("--truth", path, EXPECTED));
        let baseline = setup.baseline.as_ref().and_then(|path| reference("--baseline", path, ACTUAL));
        // Expected may stand in for one that was not given, but not for one that is missing.
        if truth.is_some() == setup.truth.is_some() && baseline.is_some() == setup.baseline.is_some() {
            pair.truth = truth;
            pair.baseline = baseline;
        }
        if let Some(axis) = setup.logits {
            pair.logits = self.fits.attempt("--logits", axis, spec.place, logits_axis(axis, pair));
        }
        if let Some(names) = &setup.axes {
            pair.axes =
                self.fits.attempt("--axes", joined(&names.0, ","), spec.place, axis_names(names, pair));
        }
        pair.precision = setup.precision;
        Ok(())
    }

    fn decision<'a>(&self, pair: &Pair<'a>, spec: &PairSpec, views: &Views) -> Result<Option<Decision<'a>>> {
        if let Some(derivation) = self.flags.derivation {
            let (flag, value) = derivation.as_flag();
            return Ok(self.fits.attempt(flag, value, spec.place, Decision::derive(pair, derivation)));
        }
        let Some(operands) = &self.flags.operands else { return Ok(None) };
        if !pair.types().are_boolean() {
            bail!(
                "--operands explains boolean outputs, and these are {}; try --dtype bool",
                pair.actual.dtype()
            );
        }
        let fit = |operand: &Tensor<'static>, side| {
            let whole = operand.broadcast(spec.sides[EXPECTED].shape());
            views.sliced(&whole.map_err(|cause| error!("--operands: {side}: {cause}, the output's"))?)
        };
        let left = fit(&operands.left, "LHS")?;
        let right = fit(&operands.right, "RHS")?;
        Ok(Some(Decision::Operands(Operands { left, right, operator: operands.operator })))
    }

    pub fn align<'a>(&self, spec: &PairSpec<'_, 'a>) -> Result<Aligned<'a>, Box<Uncompared<'a>>> {
        let here = |error: crate::Error| error.about(spec.place);
        let views =
            Views::fitting(&spec.criteria.setup, &spec.sides, spec.place, &self.fits).map_err(here)?;
        let expected = views.reshaped(&spec.sides[EXPECTED]).map_err(here)?;
        let whole = [expected, views.rearranged(&spec.sides[ACTUAL]).map_err(here)?];
        let (sides, quantisation) = self.sliced(&whole, &views).map_err(here)?;
        let mut pair = pair_of(sides)?.with_region(&spec.criteria).map_err(here)?;
        pair.quantisation = quantisation.map(Arc::new);
        self.add_companions(&mut pair, spec, &views).map_err(here)?;
        Ok(Aligned { decision: self.decision(&pair, spec, &views).map_err(here)?, pair })
    }
}

fn logits_axis(axis: isize, pair: &Pair) -> Result<usize> {
    let axis = resolve_axis(axis, pair.shape())?;
    if pair.types().either(|dtype| dtype == DType::Bool || dtype.is_complex()) {
        bail!("logits are real numbers, and these are {}", pair.actual.dtype());
    }
    if pair.region.is_some() {
        bail!("logits cannot be measured in a region; use --slice or --mask");
    }
    if !(1..=MAX_LOGITS_PER_ROW).contains(&pair.shape()[axis]) {
        bail!("axis {axis} of {} must hold from 1 to 2^24 logits", bracketed(pair.shape()));
    }
    Ok(axis)
}

fn axis_names(names: &AxisNames, pair: &Pair) -> Result<Arc<[String]>> {
    if names.0.len() != pair.shape().len() {
        bail!(
            "{} for the shape {}; name each axis once",
            counted(names.0.len(), "name"),
            bracketed(pair.shape())
        );
    }
    Ok(names.0.as_slice().into())
}

/// Pairs two tensors, which are never broadcast.
pub(crate) fn pair_of<'a>(mut sides: [Tensor<'a>; 2]) -> Result<Pair<'a>, Box<Uncompared<'a>>> {
    let [expected, actual] = sides.each_ref().map(Tensor::shape);
    if expected != actual {
        let shapes = format!("expected {}, actual {}", bracketed(expected), bracketed(actual));
        let reason = format!("the shapes differ: {shapes}{}", hint::for_shapes(expected, actual));
        return Err(Box::new(Uncompared { status: Status::ShapeMismatch, reason, sides: sides.map(Some) }));
    }
    // Devices write booleans as bytes, with 1 or 255 for true.
    if sides.iter().any(|side| side.dtype() == DType::Bool) {
        for side in sides.iter_mut().filter(|side| matches!(side.dtype(), DType::U8 | DType::I8)) {
            *side = side.reinterpreted(DType::Bool)?;
        }
    }
    let [expected, actual] = sides;
    Ok(Pair::new(expected, actual))
}
