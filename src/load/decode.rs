//! From what a file holds to a typed tensor, where the file does not say it all.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::side::{ACTUAL, EXPECTED, opposite};
use crate::error::{Result, bail};
use crate::format::{Notation, Packing, Printed, Stored, raw};
use crate::tensor::{DType, Tensor};
use crate::text::bracketed;

const SIDE_DTYPE_FLAGS: [&str; 2] = ["--expected-dtype", "--actual-dtype"];

/// How to read the inputs.
#[derive(Clone, Default)]
pub(crate) struct Decoding {
    pub dtype: Option<DType>,
    /// For expected and for actual.
    pub side_dtypes: [Option<DType>; 2],
    pub shape: Option<Vec<usize>>,
    /// In elements, for the raw files that are larger than their shape.
    pub row_stride: Option<usize>,
    pub packed: Option<PackedMatrix>,
}

/// What every raw file holds, under `--packed`.
#[derive(Clone)]
pub(crate) struct PackedMatrix {
    pub packing: Packing,
    pub dtype: DType,
    pub shape: Vec<usize>,
}

/// The flags apply only to some tensors, but each must apply to one at least.
#[derive(Default)]
struct Used {
    dtype: AtomicBool,
    side_dtypes: [AtomicBool; 2],
    shape: AtomicBool,
    row_stride: AtomicBool,
}

fn require_used(flag: &str, dtype: Option<DType>, used: &AtomicBool) -> Result<()> {
    if dtype.is_some() && !used.load(Relaxed) {
        bail!("{flag} applies to raw files, to text and to integers of the same size, and there are none");
    }
    Ok(())
}

/// The dtype that a file gives its tensor. Text has none.
fn own_dtype(stored: &Stored) -> Option<DType> {
    match stored {
        Stored::Typed(tensor) => Some(tensor.dtype()),
        _ => None,
    }
}

/// How many tensors the flags are meant for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Each input holds one tensor.
    Lone,
    /// A flag may be meant for only some of them. A dtype flag spares the floats.
    Many,
}

pub(super) struct Decoder<'a> {
    flags: &'a Decoding,
    scope: Scope,
    used: Arc<Used>,
}

impl<'a> Decoder<'a> {
    pub fn new(flags: &'a Decoding, scope: Scope) -> Self {
        Self { flags, scope, used: Arc::default() }
    }

    fn dtype_for(&self, side: usize) -> Option<DType> {
        self.flags.side_dtypes[side].or(self.flags.dtype)
    }

    fn mark_dtype_used(&self, side: usize) {
        match self.flags.side_dtypes[side] {
            Some(_) => self.used.side_dtypes[side].store(true, Relaxed),
            None => self.used.dtype.store(true, Relaxed),
        }
    }

    /// Refuses a flag that made no difference to any tensor.
    pub fn finish(&self) -> Result<()> {
        for side in [EXPECTED, ACTUAL] {
            require_used(SIDE_DTYPE_FLAGS[side], self.flags.side_dtypes[side], &self.used.side_dtypes[side])?;
        }
        require_used("--dtype", self.flags.dtype, &self.used.dtype)?;
        if self.flags.shape.is_some() && !self.used.shape.load(Relaxed) {
            bail!("--shape applies to raw files and to text, and there are none; did you mean --reshape?");
        }
        if self.flags.row_stride.is_some() && !self.used.row_stride.load(Relaxed) {
            bail!(
                "--row-stride applies to raw files, and there are none; --slice cuts the padding off others"
            );
        }
        Ok(())
    }

    /// A tensor with a dtype of its own. `--dtype` reinterprets its integers only if the other side has a
    /// dtype too: otherwise the flag is meant for that side.
    fn typed(&self, side: usize, tensor: &Tensor<'static>, are_both_typed: bool) -> Result<Tensor<'static>> {
        let Some(wanted) = self.dtype_for(side) else { return Ok(tensor.clone()) };
        let holds_bits = tensor.dtype().is_integer() && tensor.dtype().size() == wanted.size();
        let applies = match self.flags.side_dtypes[side] {
            Some(_) => self.scope == Scope::Lone || holds_bits,
            None => are_both_typed && holds_bits,
        };
        if !applies && tensor.dtype() != wanted {
            return Ok(tensor.clone());
        }
        self.mark_dtype_used(side);
        tensor.reinterpreted(wanted)
    }

    fn untyped(&self, side: usize, tensor: &Tensor<'static>) -> Result<Tensor<'static>> {
        let Some(wanted) = self.dtype_for(side) else {
            let flag = SIDE_DTYPE_FLAGS[side];
            bail!(
                "the dtype `V1` stands for several types of 8 bits or fewer; say which, as in {flag} f8e4m3"
            );
        };
        self.mark_dtype_used(side);
        tensor.reinterpreted(wanted)
    }

    /// Among many tensors, the flags may be meant for others, so text that they do not fit is kept as it is.
    fn text(
        &self,
        side: usize,
        printed: &Printed,
        other: &Stored,
        place: &str,
        notes: &mut Vec<String>,
    ) -> Result<Tensor<'static>> {
        let mut tensor = printed.tensor.clone();
        if let Some(dtype) = self.dtype_for(side) {
            match printed.converted(dtype) {
                Ok(converted) => {
                    tensor = converted;
                    self.mark_dtype_used(side);
                    if printed.notation == Notation::Hexadecimal && dtype.is_float() {
                        notes.push(format!("{place} is hexadecimal, and was read as the bits of {dtype}"));
                    }
                }
                Err(error) if self.scope == Scope::Lone => return Err(error),
                Err(_) => {
                    notes.push(format!("{place} does not fit {dtype}, and was read as {}", tensor.dtype()))
                }
            }
        } else if let Some(dtype) = printed.signed_type(own_dtype(other))
            && let Ok(converted) = printed.converted(dtype)
        {
            tensor = converted;
            notes.push(format!("{place} is hexadecimal, and was read as the bits of {dtype}"));
        }
        if let Some(shape) = &self.flags.shape {
            match tensor.reshaped(shape) {
                Ok(reshaped) => {
                    tensor = reshaped;
                    self.used.shape.store(true, Relaxed);
                }
                Err(error) if self.scope == Scope::Lone => return Err(error.about("--shape")),
                Err(_) => {}
            }
        }
        Ok(tensor)
    }

    /// Gives flat text the other side's shape, if it has as many elements.
    fn lend_shapes(
        &self,
        sides: &mut [Tensor<'static>; 2],
        stored: [&Stored; 2],
        places: [&str; 2],
        notes: &mut Vec<String>,
    ) -> Result<()> {
        for side in [ACTUAL, EXPECTED] {
            let is_flat_text = matches!(stored[side], Stored::Text(_)) && sides[side].shape().len() <= 1;
            let shape = sides[opposite(side)].shape().to_vec();
            if is_flat_text && sides[EXPECTED].len() == sides[ACTUAL].len() && sides[side].shape() != shape {
                sides[side] = sides[side].reshaped(&shape)?;
                notes.push(format!(
                    "{} was read as {}, borrowing the other side's shape",
                    places[side],
                    bracketed(&shape)
                ));
            }
        }
        Ok(())
    }

    /// Raw bytes may borrow from the other side, so a raw side that knows its dtype goes first.
    fn order_for_raw(&self, expected: &Stored) -> [usize; 2] {
        let is_named = matches!(expected, Stored::Raw(file) if raw::named_dtype(file).is_some());
        if self.dtype_for(EXPECTED).is_some() || is_named { [EXPECTED, ACTUAL] } else { [ACTUAL, EXPECTED] }
    }

    /// `places` say where each side came from.
    pub fn read(
        &self,
        stored: [&Stored; 2],
        places: [&str; 2],
        notes: &mut Vec<String>,
    ) -> Result<[Tensor<'static>; 2]> {
        let are_both_typed = stored.iter().all(|stored| matches!(stored, Stored::Typed(_)));
        let mut sides = [None, None];
        for side in [EXPECTED, ACTUAL] {
            let tensor = match stored[side] {
                Stored::Typed(tensor) => self.typed(side, tensor, are_both_typed),
                Stored::Untyped(tensor) => self.untyped(side, tensor),
                Stored::Text(printed) => {
                    self.text(side, printed, stored[opposite(side)], places[side], notes)
                }
                Stored::Raw(_) => continue,
            };
            sides[side] = Some(tensor.map_err(|error| error.about(places[side]))?);
        }
        for side in self.order_for_raw(stored[EXPECTED]) {
            if let Stored::Raw(file) = stored[side] {
                self.mark_dtype_used(side);
                self.used.shape.store(true, Relaxed);
                self.used.row_stride.store(true, Relaxed);
                let other = sides[opposite(side)].as_ref();
                let given = raw::Given {
                    dtype: self.dtype_for(side),
                    shape: self.flags.shape.as_deref(),
                    row_stride: self.flags.row_stride,
                };
                sides[side] = Some(raw::read(file, given, other, notes)?);
            }
        }
        let mut sides = sides.map(|side| side.expect("each side is raw or not"));
        self.lend_shapes(&mut sides, stored, places, notes)?;
        Ok(sides)
    }

    /// As [`Self::read`], for values that only accompany the tensors. No flag reinterprets a Python integer.
    pub fn read_asides(
        &self,
        stored: [&Stored; 2],
        places: [&str; 2],
        notes: &mut Vec<String>,
    ) -> Result<[Tensor<'static>; 2]> {
        match stored {
            [Stored::Typed(expected), Stored::Typed(actual)] => Ok([expected.clone(), actual.clone()]),
            _ => {
                let lenient = Self { flags: self.flags, scope: Scope::Many, used: self.used.clone() };
                lenient.read(stored, places, notes)
            }
        }
    }

    /// One side's tensor without its counterpart, if it can be read so. Raw bytes come out flat.
    pub fn alone(&self, side: usize, stored: &Stored) -> Option<Tensor<'static>> {
        let sides = self.read([stored; 2], [""; 2], &mut Vec::new()).ok()?;
        sides.into_iter().nth(side)
    }
}
