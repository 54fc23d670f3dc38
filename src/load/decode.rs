//! From what a file holds to a typed tensor, where the file does not say it all.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Result, bail};
use crate::format::{Stored, raw};
use crate::tensor::{DType, Tensor};

/// How to read the inputs.
#[derive(Clone, Default)]
pub(crate) struct Decoding {
    pub dtype: Option<DType>,
    /// For expected and for actual.
    pub side_dtypes: [Option<DType>; 2],
    pub shape: Option<Vec<usize>>,
}

/// The flags that apply only to some tensors, each of which must apply to one at least.
#[derive(Clone, Copy)]
enum Optional {
    ExpectedDtype,
    ActualDtype,
    Dtype,
    Shape,
}

pub(super) struct Decoder<'a> {
    flags: &'a Decoding,
    /// Whether the inputs hold one tensor each. In a container, a dtype flag spares the floats.
    lone: bool,
    used: [AtomicBool; 4],
}

impl<'a> Decoder<'a> {
    pub fn new(flags: &'a Decoding, lone: bool) -> Self {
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

    /// `places` say where each side came from.
    pub fn read(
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

    /// One side's tensor without its counterpart, if it can be read so. Raw bytes come out flat.
    pub fn alone(&self, side: usize, stored: &Stored) -> Option<Tensor<'static>> {
        let sides = self.read([stored; 2], [""; 2], &mut Vec::new()).ok()?;
        sides.into_iter().nth(side)
    }
}
