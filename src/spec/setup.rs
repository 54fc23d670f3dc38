//! How one tensor is lined up with its counterpart, and what comes with it.
//!
//! Each setting is a flag and a key of the tolerance file, under one name.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::error::{Error, Result, bail, error};
use crate::rule::Precision;
use crate::tensor::{Slices, parse_list};
use crate::text::joined;

/// Which elements to compare.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum MaskSource {
    /// The lower half of the last two axes, with the diagonal.
    Tril,
    /// The upper half, with the diagonal.
    Triu,
    Input(PathBuf),
}

impl From<PathBuf> for MaskSource {
    fn from(input: PathBuf) -> Self {
        match input.to_string_lossy().to_ascii_lowercase().as_str() {
            "tril" => Self::Tril,
            "triu" => Self::Triu,
            _ => Self::Input(input),
        }
    }
}

impl fmt::Display for MaskSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tril => f.write_str("tril"),
            Self::Triu => f.write_str("triu"),
            Self::Input(input) => input.display().fmt(f),
        }
    }
}

/// A shape in which one length may be -1.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NewShape(pub Vec<isize>);

impl NewShape {
    /// The shape for a tensor of `elements`.
    pub fn filled(&self, elements: usize) -> Vec<usize> {
        let known_lens = self.0.iter().filter_map(|&len| usize::try_from(len).ok());
        let known = known_lens.fold(1, usize::saturating_mul);
        self.0.iter().map(|&len| len.try_into().unwrap_or(elements / known.max(1))).collect()
    }
}

impl FromStr for NewShape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lens: Vec<isize> = parse_list(text)?;
        match lens.iter().filter(|&&len| len < 0).collect::<Vec<_>>()[..] {
            [] | [-1] => Ok(Self(lens)),
            _ => bail!("one length at most may be -1, and none lower"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AxisNames(pub Vec<String>);

/// Names stand in rulers and table headers.
const MAX_AXIS_NAME_CHARS: usize = 24;

impl FromStr for AxisNames {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let words = text.split(|c: char| c.is_whitespace() || ",;()[]'\"".contains(c));
        let names: Vec<String> = words.filter(|word| !word.is_empty()).map(Into::into).collect();
        let is_plain = |name: &String| {
            name.chars().count() <= MAX_AXIS_NAME_CHARS
                && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
        };
        if names.is_empty() || !names.iter().all(is_plain) {
            bail!("`{text}` is not a list of short names, such as batch,head,token,dim");
        }
        Ok(Self(names))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Setup {
    /// The name of actual's tensor, where it is not expected's.
    pub actual: Option<String>,
    pub reshape: Option<NewShape>,
    pub permute: Option<Vec<usize>>,
    pub slice: Option<Slices>,
    pub mask: Option<MaskSource>,
    pub truth: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub logits: Option<isize>,
    pub axes: Option<AxisNames>,
    pub precision: Option<Precision>,
}

impl Setup {
    pub const KEYS: &[&str] = &[
        "actual",
        "reshape",
        "permute",
        "slice",
        "mask",
        "truth",
        "baseline",
        "logits",
        "axes",
        "precision",
    ];

    /// Reads the value of one of [`Self::KEYS`].
    pub fn set(&mut self, key: &str, text: &str) -> Result<()> {
        match key {
            "actual" => self.actual = Some(text.into()),
            "reshape" => self.reshape = Some(text.parse()?),
            "permute" => self.permute = Some(parse_list(text)?),
            "slice" => self.slice = Some(text.parse()?),
            "mask" => self.mask = Some(PathBuf::from(text).into()),
            "truth" => self.truth = Some(text.into()),
            "baseline" => self.baseline = Some(text.into()),
            "logits" => {
                let axis = text.trim().replace('−', "-").parse();
                self.logits = Some(axis.map_err(|_| error!("`{text}` is not an axis, such as -1"))?);
            }
            "axes" => self.axes = Some(text.parse()?),
            "precision" => self.precision = Some(text.parse()?),
            _ => bail!("unknown key `{key}`"),
        }
        Ok(())
    }

    /// Each key that is set, with a value that [`Self::set`] reads back.
    pub fn given(&self) -> Vec<(&'static str, String)> {
        let path = |path: &PathBuf| path.display().to_string();
        let values = [
            self.actual.clone(),
            self.reshape.as_ref().map(|shape| joined(&shape.0, ",")),
            self.permute.as_ref().map(|order| joined(order, ",")),
            self.slice.as_ref().map(Slices::to_string),
            self.mask.as_ref().map(MaskSource::to_string),
            self.truth.as_ref().map(path),
            self.baseline.as_ref().map(path),
            self.logits.map(|axis| axis.to_string()),
            self.axes.as_ref().map(|names| joined(&names.0, ",")),
            self.precision.map(|precision| precision.to_string()),
        ];
        Self::KEYS.iter().zip(values).filter_map(|(&key, value)| Some((key, value?))).collect()
    }

    /// These settings, with `base` wherever they are silent.
    pub fn over(&self, base: &Self) -> Self {
        let base = base.clone();
        let own = self.clone();
        Self {
            actual: own.actual.or(base.actual),
            reshape: own.reshape.or(base.reshape),
            permute: own.permute.or(base.permute),
            slice: own.slice.or(base.slice),
            mask: own.mask.or(base.mask),
            truth: own.truth.or(base.truth),
            baseline: own.baseline.or(base.baseline),
            logits: own.logits.or(base.logits),
            axes: own.axes.or(base.axes),
            precision: own.precision.or(base.precision),
        }
    }

    pub fn without_views(self) -> Self {
        Self { reshape: None, permute: None, slice: None, ..self }
    }

    /// The further inputs that it names.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let mask = match &self.mask {
            Some(MaskSource::Input(input)) => Some(input),
            _ => None,
        };
        mask.into_iter().chain(&self.truth).chain(&self.baseline)
    }

    /// Rewrites the path of each further input.
    pub fn move_inputs(&mut self, moved: impl Fn(&Path) -> PathBuf) {
        if let Some(MaskSource::Input(input)) = &mut self.mask {
            *input = moved(input);
        }
        self.truth = self.truth.as_deref().map(&moved);
        self.baseline = self.baseline.as_deref().map(&moved);
    }
}
