//! What one comparison in a test leaves: a line of JSON, and then the bytes of each member's two arrays.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::native;
use crate::error::{Error, Result, bail};
use crate::format::Stored;
use crate::format::npy_header::Description;
use crate::spec::{Call, Criteria};
use crate::store::capture::Manifest;
use crate::store::tolerances;
use crate::tensor::{DType, Storage, Tensor, checked_len};

/// Arrays up to this size are read at once, and larger ones piece by piece.
const MOST_BYTES_IN_MEMORY: u64 = 1 << 20;

#[derive(Clone, Deserialize)]
struct Side {
    /// NumPy's code or name for the type.
    dtype: String,
    /// Whether `dtype` is closeup's name instead. The two disagree on `i8` and `f16`.
    #[serde(default)]
    is_named: bool,
    shape: Vec<usize>,
}

/// One pair of tensors in a record.
#[derive(Clone, Deserialize)]
pub(super) struct Member {
    /// Its place in a sequence or a mapping.
    pub member: Option<String>,
    /// `None` where only the whole assertion's verdict is known.
    pub failed: Option<bool>,
    pub objection: Option<String>,
    /// The keys of a tolerance file.
    criteria: toml::Table,
    #[serde(default)]
    pub call: Call,
    /// Expected, then actual.
    sides: [Side; 2],
}

impl Member {
    pub fn criteria(&self) -> Result<Criteria> {
        let policy = tolerances::parse(&format!("version = 1\n{}", self.criteria))?;
        Ok(policy.criteria("", &Criteria::new()))
    }
}

/// One call in one run.
#[derive(Clone, Deserialize)]
pub(super) struct Record {
    #[serde(flatten)]
    pub origin: Manifest,
    /// How many comparisons the test had made at this line before.
    pub occurrence: u32,
    pub run: usize,
    /// Where that is not its trial's.
    pub seed: Option<u64>,
    /// How many arrays had been shaken.
    #[serde(default)]
    pub shaken: u64,
    /// One step at 1 of the narrowest float type among the test's inputs, where that is known.
    pub input_step: Option<f64>,
    pub failed: bool,
    pub members: Vec<Member>,
    /// Why its arrays were not written.
    pub problem: Option<String>,
    #[serde(default)]
    pub is_of_googletest: bool,
}

/// Expected and actual of each member.
pub(super) type Tensors = Vec<[Tensor<'static>; 2]>;

impl Record {
    /// A record with a `problem` has no tensors.
    pub fn read(path: &Path) -> Result<(Self, Tensors)> {
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        let mut reader = BufReader::new(file);
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line)?;
        let record = match line.starts_with(native::MARK) {
            true => serde_json::from_value(native::translate(&line)?),
            false => serde_json::from_slice(&line),
        };
        let record: Self = record.map_err(Error::new)?;
        if record.problem.is_some() {
            return Ok((record, Vec::new()));
        }
        let tensors = if len <= MOST_BYTES_IN_MEMORY {
            let mut bytes = Vec::with_capacity(len as usize);
            let end = reader.read_to_end(&mut bytes)? as u64;
            record.tensors(Arc::new(bytes), 0, end)?
        } else {
            record.tensors(Arc::new(reader.into_inner()), line.len() as u64, len)?
        };
        Ok((record, tensors))
    }

    fn tensors(&self, storage: Arc<dyn Storage>, mut start: u64, end: u64) -> Result<Tensors> {
        let mut next = |side: &Side| {
            if side.is_named {
                let dtype: DType = side.dtype.parse()?;
                let first = start;
                start += (checked_len(&side.shape)? * dtype.size()) as u64;
                if start > end {
                    bail!("it is truncated");
                }
                return Ok(Tensor::stored(dtype, &side.shape, storage.clone(), first));
            }
            let array =
                Description { descriptor: side.dtype.clone(), shape: side.shape.clone(), is_fortran: false };
            let len = array.data_len()?.min(end - start);
            let stored = array.tensor(storage.clone(), start, len)?;
            start += len;
            match stored {
                Stored::Typed(tensor) => Ok(tensor),
                _ => bail!("its type `{}` is not known; convert it to float32", side.dtype),
            }
        };
        self.members.iter().map(|member| Ok([next(&member.sides[0])?, next(&member.sides[1])?])).collect()
    }

    /// Each member's criteria, as text.
    pub fn criteria_texts(&self) -> Vec<String> {
        self.members.iter().map(|member| member.criteria.to_string()).collect()
    }

    pub fn member_names(&self) -> Vec<Option<String>> {
        self.members.iter().map(|member| member.member.clone()).collect()
    }

    pub fn dtypes(&self) -> Vec<String> {
        self.members.iter().flat_map(|member| &member.sides).map(|side| side.dtype.clone()).collect()
    }
}
