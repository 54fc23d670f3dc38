//! What a reader finds in an input and cannot make a tensor of. Readers only report it; `load/skipped.rs`
//! decides what it means for the verdict.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::sync::Arc;

use crate::error::Result;
use crate::tensor::InputFile;

const DIGEST_PIECE_BYTES: u64 = 1 << 20;

/// What a skipped part of an input is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SkippedKind {
    /// An array, or a file of them.
    Data,
    /// Numbers in a list that may be data or only describe it, such as `(3, 4)` in a title.
    PossibleData,
    /// An attribute, a single number, or other text with numbers in it.
    Accompanying,
    /// A file without numbers.
    Prose,
}

#[derive(Clone)]
pub(crate) struct Skipped {
    pub kind: SkippedKind,
    /// What `--only` and `--ignore` call it, and what it is called on the other side.
    pub name: String,
    /// The name of the tensor that it goes with: that of its file in a folder, or an attribute's dataset.
    pub stem: Option<String>,
    /// Where it is, for a message.
    pub place: String,
    pub why: String,
    /// Computed on demand, since it is needed only where both sides have the part.
    digest: Option<Arc<dyn Fn() -> Result<u64> + Send + Sync>>,
}

pub(super) fn digest_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub(super) fn digest_of_stream(reader: &mut dyn Read) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    let mut piece = Vec::new();
    while reader.take(DIGEST_PIECE_BYTES).read_to_end(&mut piece)? > 0 {
        hasher.write(&piece);
        piece.clear();
    }
    Ok(hasher.finish())
}

impl Skipped {
    pub(super) fn new(kind: SkippedKind, name: &str, place: impl Display, why: impl Display) -> Self {
        Self {
            kind,
            name: name.into(),
            stem: None,
            place: place.to_string(),
            why: why.to_string(),
            digest: None,
        }
    }

    /// Without a digest, a part counts as different from any other.
    pub(super) fn with_digest(self, digest: impl Fn() -> Result<u64> + Send + Sync + 'static) -> Self {
        Self { digest: Some(Arc::new(digest)), ..self }
    }

    /// The part is the same on both sides if the whole of `file` is.
    pub(super) fn with_bytes_of(self, file: &InputFile) -> Self {
        let file = file.clone();
        self.with_digest(move || file.with(|reader| digest_of_stream(reader)))
    }

    /// A hash of its content, if that can be read.
    pub fn digest(&self) -> Option<u64> {
        self.digest.as_ref()?().ok()
    }

    /// Every name that a glob may match it by.
    pub fn names(&self) -> Vec<&str> {
        [&self.name].into_iter().chain(&self.stem).map(String::as_str).collect()
    }

    pub fn phrase(&self) -> String {
        format!("{} ({})", self.place, self.why)
    }
}
