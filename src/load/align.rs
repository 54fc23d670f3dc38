//! From two stored tensors to a pair: dtypes, raw bytes, views and quantisation, in that order.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Status;
use super::{Decision, Derivation, Obstacle, Operands, Pair, Parameters, Quantisation, hint};
use crate::error::{Result, bail, error};
use crate::format::{Stored, raw};
use crate::tensor::{DType, Slices, Tensor};
use crate::text::bracketed;

/// How to read and line up every pair of a comparison.
#[derive(Clone, Default)]
pub(crate) struct Alignment {
    pub dtype: Option<DType>,
    /// For expected and for actual.
    pub side_dtypes: [Option<DType>; 2],
    pub shape: Option<Vec<usize>>,
    /// One length may be -1.
    pub reshape: Option<Vec<isize>>,
    pub permute: Option<Vec<usize>>,
    pub slice: Option<Slices>,
    pub quantisation: Option<Parameters>,
    pub operands: Option<Operands<'static>>,
    pub derivation: Option<Derivation>,
}

/// The flags that apply only to some tensors, each of which must apply to one at least.
#[derive(Clone, Copy)]
enum Optional {
    ExpectedDtype,
    ActualDtype,
    Dtype,
    Shape,
    Scale,
}

pub(super) struct Aligned {
    pub pair: Pair<'static>,
    pub decision: Option<Decision<'static>>,
}

pub(super) struct Aligner<'a> {
    flags: &'a Alignment,
    /// Whether the inputs hold one tensor each. In a container, a dtype flag spares the floats.
    lone: bool,
    used: [AtomicBool; 5],
}

impl<'a> Aligner<'a> {
    pub fn new(flags: &'a Alignment, lone: bool) -> Self {
        Self { flags, lone, used: Default::default() }
    }

    fn mark(&self, flag: Optional) {
        self.used[flag as usize].store(true, Relaxed);
    }

    /// Refuses a flag that made no difference to any tensor.
    pub fn finish(&self) -> Result<()> {
        let (flags, dtype) =
            (self.flags, "applies to raw files and to integers of the same size, and there are none");
        let advice = [
            (flags.side_dtypes[0].is_some(), "--expected-dtype", dtype),
            (flags.side_dtypes[1].is_some(), "--actual-dtype", dtype),
            (flags.dtype.is_some(), "--dtype", dtype),
            (
                flags.shape.is_some(),
                "--shape",
                "applies to raw files, and there are none; did you mean --reshape?",
            ),
            (flags.quantisation.is_some(), "--scale", "applies to integer codes, and there are none"),
        ];
        match advice.iter().zip(&self.used).find(|((given, ..), used)| *given && !used.load(Relaxed)) {
            Some(((_, flag, advice), _)) => bail!("{flag} {advice}"),
            None => Ok(()),
        }
    }

    /// A side's tensor, unless it is raw and has to wait for the other side.
    fn typed(
        &self,
        side: usize,
        stored: &Stored,
        all_typed: bool,
        place: &str,
    ) -> Result<Option<Tensor<'static>>> {
        let own = self.flags.side_dtypes[side];
        let flag = if own.is_none() {
            Optional::Dtype
        } else {
            [Optional::ExpectedDtype, Optional::ActualDtype][side]
        };
        let wanted = own.or(self.flags.dtype);
        let tensor = match (stored, wanted) {
            (Stored::Raw(_), wanted) => {
                wanted.into_iter().for_each(|_| self.mark(flag));
                return Ok(None);
            }
            (Stored::Untyped(_), None) => {
                let flag = ["--expected-dtype", "--actual-dtype"][side];
                bail!(
                    "{place}: the dtype `V1` stands for several 8-bit types; say which, as in {flag} f8e4m3"
                )
            }
            (Stored::Typed(tensor), None) => return Ok(Some(tensor.clone())),
            (Stored::Untyped(tensor), _) => tensor,
            (Stored::Typed(tensor), Some(wanted)) => {
                let holds_bits = tensor.dtype().is_integer() && tensor.dtype().size() == wanted.size();
                let applies = if own.is_some() { self.lone || holds_bits } else { all_typed && holds_bits };
                if !applies && tensor.dtype() != wanted {
                    return Ok(Some(tensor.clone()));
                }
                tensor
            }
        };
        self.mark(flag);
        wanted.map(|dtype| tensor.reinterpreted(dtype).map_err(|error| error.about(place))).transpose()
    }

    fn read(
        &self,
        stored: [&Stored; 2],
        places: [&str; 2],
        notes: &mut Vec<String>,
    ) -> Result<[Tensor<'static>; 2]> {
        let all_typed = stored.iter().all(|stored| matches!(stored, Stored::Typed(_)));
        let mut sides = [
            self.typed(0, stored[0], all_typed, places[0])?,
            self.typed(1, stored[1], all_typed, places[1])?,
        ];
        let dtypes = self.flags.side_dtypes.map(|dtype| dtype.or(self.flags.dtype));
        for side in if dtypes[0].is_some() { [0, 1] } else { [1, 0] } {
            if let Stored::Raw(file) = stored[side] {
                self.mark(Optional::Shape);
                let (tensor, note) =
                    raw::read(file, dtypes[side], self.flags.shape.as_deref(), sides[1 - side].as_ref())?;
                sides[side] = Some(tensor);
                notes.extend(note);
            }
        }
        Ok(sides.map(|side| side.expect("each side is typed or raw")))
    }

    fn rearranged(&self, mut actual: Tensor<'static>) -> Result<Tensor<'static>> {
        if let Some(lens) = &self.flags.reshape {
            let known = lens
                .iter()
                .filter(|&&len| len >= 0)
                .fold(1_usize, |all, &len| all.saturating_mul(len as usize));
            let shape: Vec<_> =
                lens.iter().map(|&len| len.try_into().unwrap_or(actual.len() / known.max(1))).collect();
            actual = actual.reshaped(&shape).map_err(|error| error.about("--reshape"))?;
        }
        match &self.flags.permute {
            Some(order) => actual.permuted(order).map_err(|error| error.about("--permute")),
            None => Ok(actual),
        }
    }

    fn sliced(&self, tensor: &Tensor<'static>) -> Result<Tensor<'static>> {
        let Some(slices) = &self.flags.slice else { return Ok(tensor.clone()) };
        let sliced = tensor.sliced(&slices.resolve(tensor.shape()).map_err(|error| error.about("--slice"))?);
        if sliced.len() == 0 && tensor.len() > 0 {
            bail!("--slice `{slices}` selects no element of the shape {}", bracketed(tensor.shape()));
        }
        Ok(sliced)
    }

    /// Slices both sides, and dequantises one of them if it alone holds codes.
    fn quantised(
        &self,
        whole: &[Tensor<'static>; 2],
    ) -> Result<([Tensor<'static>; 2], Option<Quantisation<'static>>)> {
        let mut sides = [self.sliced(&whole[0])?, self.sliced(&whole[1])?];
        let coded = whole.iter().rposition(|side| side.dtype().is_integer());
        let Some((parameters, coded)) = self.flags.quantisation.as_ref().zip(coded) else {
            return Ok((sides, None));
        };
        self.mark(Optional::Scale);
        let unsliced = parameters.for_shape(whole[coded].shape())?;
        let other = sides[1 - coded].dtype();
        let quantisation = Quantisation {
            scale: self.sliced(&unsliced.scale)?,
            zero_point: self.sliced(&unsliced.zero_point)?,
            dequantised: other.is_float(),
            codes: sides.each_ref().map(|side| side.dtype().is_integer().then(|| side.clone())),
            ..unsliced
        };
        if quantisation.dequantised {
            let dtype =
                if other.fits_f32() && sides[coded].dtype().fits_f32() { DType::F32 } else { DType::F64 };
            sides[coded] = quantisation.dequantise(&sides[coded], dtype);
        }
        Ok((sides, Some(quantisation)))
    }

    fn decision(&self, pair: &Pair<'static>, unsliced: &[usize]) -> Result<Option<Decision<'static>>> {
        let Some(operands) = &self.flags.operands else {
            return self.flags.derivation.map(|derivation| Decision::derive(pair, derivation)).transpose();
        };
        if !pair.types().are_boolean() {
            bail!(
                "--operands explains boolean outputs, and these are {}; try --dtype bool",
                pair.actual.dtype()
            );
        }
        let fit = |operand: &Tensor<'static>, side| {
            self.sliced(
                &operand
                    .broadcast(unsliced)
                    .map_err(|cause| error!("--operands: {side}: {cause}, the output's"))?,
            )
        };
        let (left, right) = (fit(&operands.left, "LHS")?, fit(&operands.right, "RHS")?);
        Ok(Some(Decision::Operands(Operands { left, right, operator: operands.operator })))
    }

    /// `places` say where each side came from.
    pub fn align(
        &self,
        stored: [&Stored; 2],
        places: [&str; 2],
        notes: &mut Vec<String>,
    ) -> Result<Aligned, Box<Obstacle<'static>>> {
        let [expected, actual] = self.read(stored, places, notes)?;
        let about_actual = |error: crate::Error| error.about(places[1]);
        let whole = [expected, self.rearranged(actual).map_err(about_actual)?];
        let (sides, quantisation) = self.quantised(&whole).map_err(about_actual)?;
        let mut pair = pair_of(sides)?;
        pair.quantisation = quantisation;
        Ok(Aligned { decision: self.decision(&pair, whole[0].shape()).map_err(about_actual)?, pair })
    }
}

/// Pairs two tensors, which are never broadcast.
pub(crate) fn pair_of<'a>(mut sides: [Tensor<'a>; 2]) -> Result<Pair<'a>, Box<Obstacle<'a>>> {
    let [expected, actual] = sides.each_ref().map(Tensor::shape);
    if expected != actual {
        let (shapes, hint) = ([expected, actual].map(bracketed), hint::for_shapes(expected, actual));
        let reason = format!("the shapes differ: expected {}, actual {}{hint}", shapes[0], shapes[1]);
        return Err(Box::new(Obstacle { status: Status::ShapeMismatch, reason, sides: sides.map(Some) }));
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
