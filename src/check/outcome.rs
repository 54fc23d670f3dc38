//! The typed report. `--json` prints these same types.

use serde::{Serialize, Serializer};

use super::{Signal, Warning};
use crate::load::Status;
use crate::rule::Threshold;
use crate::spec::{Origin, Recording};
use crate::tensor::{DType, Value};
use crate::text::printable;

pub(crate) const SCHEMA: u32 = 1;

/// Spells out NaN and Inf, which JSON lacks.
pub(crate) fn number<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    Value::Float(*value).serialize(serializer)
}

pub(crate) fn optional_number<S: Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    value.map(Value::Float).serialize(serializer)
}

/// The outcome of a comparison. `Display` gives the text of `closeup check`, and `Serialize` its JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// The version of the JSON's layout. Fields may be added without changing it.
    pub schema: u32,
    /// Whether every tensor passed.
    pub passed: bool,
    /// One entry for each name and run.
    pub tensors: Vec<TensorReport>,
    /// How the inputs were read: what was skipped, and what was assumed.
    pub notes: Vec<String>,
    /// A phrase for each numeric thing in the inputs that was not compared.
    pub left_out: Vec<String>,
    /// Where the error enters a model. There is none where it only accumulates, or without a running order.
    pub entry: Option<ErrorEntry>,
    /// Whether the one name is only that of a file.
    #[serde(skip)]
    pub(crate) is_unnamed: bool,
    /// What the tensors say together: where the error enters, that it accumulates, or that names differ.
    #[serde(skip)]
    pub(crate) lead: Option<String>,
    /// For capture folders.
    #[serde(skip)]
    pub(crate) recording: Option<Recording>,
}

impl Report {
    pub(crate) fn new(tensors: Vec<TensorReport>, notes: Vec<String>, is_unnamed: bool) -> Self {
        Self {
            schema: SCHEMA,
            passed: tensors.iter().all(|tensor| tensor.passed),
            tensors,
            notes,
            left_out: Vec::new(),
            entry: None,
            is_unnamed,
            lead: None,
            recording: None,
        }
    }

    pub(crate) fn name_count(&self) -> usize {
        self.tensors.chunk_by(|left, right| left.name == right.name).count()
    }

    /// What tells each entry from the others.
    pub(crate) fn labels(&self) -> Vec<String> {
        let names = self.name_count();
        let has_one_run = names == self.tensors.len();
        let label = |tensor: &TensorReport| {
            if let Some(origin) = &tensor.origin {
                printable(&origin.describe_run())
            } else if has_one_run && !self.is_unnamed {
                printable(&tensor.name)
            } else if self.is_unnamed || names == 1 {
                printable(&tensor.run)
            } else {
                printable(&format!("{} in {}", tensor.name, tensor.run))
            }
        };
        self.tensors.iter().map(label).collect()
    }

    /// The place of the tensor to look at first, of those that `can_show`: the entry, or else the first that
    /// fails, or else the first of all.
    pub(crate) fn first_to_show(&self, can_show: impl Fn(&TensorReport) -> bool) -> Option<usize> {
        let tensors = self.tensors.iter().enumerate().filter(|(_, tensor)| can_show(tensor));
        tensors.min_by_key(|(_, tensor)| (tensor.role != Role::Entry, tensor.passed)).map(|(place, _)| place)
    }
}

/// The tensor at which a model's error jumps. With a baseline, errors are measured against that.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ErrorEntry {
    /// The tensor's name.
    pub name: String,
    /// The input that actual came from.
    pub run: String,
    /// The lowest SQNR of any earlier tensor, which is infinite where they are all equal.
    #[serde(serialize_with = "number")]
    pub sqnr_before_db: f64,
    /// This tensor's SQNR, which is −∞ where a NaN or an Inf disagrees.
    #[serde(serialize_with = "number")]
    pub sqnr_db: f64,
    /// How many later tensors carry the error.
    pub inherited: u64,
}

/// A tensor's part in a model's error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    None,
    Entry,
    /// It inherits the entry's error.
    Inherits,
}

/// How two tensors of logits differ as predictions.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Logits {
    /// The mean over the positions of `KL(softmax e ‖ softmax a)`, in nats.
    #[serde(serialize_with = "number")]
    pub kl_mean: f64,
    /// The largest KL of any position.
    #[serde(serialize_with = "number")]
    pub kl_max: f64,
    /// The share of positions with the same first argmax.
    #[serde(serialize_with = "number")]
    pub top1: f64,
    /// The mean overlap of the five largest logits, from 0 to 1.
    #[serde(serialize_with = "number")]
    pub top5: f64,
    /// The positions that were compared.
    pub positions: u64,
    pub(crate) worst: Vec<WorstPosition>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct WorstPosition {
    /// Without the axis of logits.
    pub index: Vec<usize>,
    #[serde(serialize_with = "number")]
    pub kl: f64,
    pub expected_top: usize,
    pub actual_top: usize,
}

/// The outcome for one tensor in one run. Unless its status is `Compared`, it fails and its counts are 0.
///
/// Errors are measured over the pairs of finite values, and never depend on the rule.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TensorReport {
    /// The tensor's name, or its file's.
    pub name: String,
    /// The input that actual came from.
    pub run: String,
    /// The assertion that it was captured from.
    #[serde(flatten)]
    pub(crate) origin: Option<Box<Origin>>,
    /// What actual calls the tensor, if it has it.
    pub actual_name: Option<String>,
    /// Whether `actual_name` is only a guess from its neighbours. Such a tensor is missing, and is not compared.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pairing_is_guess: bool,
    /// `columns` or `rows`, where pairing by values found expected's values with these in another order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reordered: Option<&'static str>,
    /// Whether the elements were compared.
    pub status: Status,
    /// Whether every check passed.
    pub passed: bool,
    /// Why the elements were not compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The expected side, if it could be read.
    pub expected: Option<Side>,
    /// The actual side, if it could be read.
    pub actual: Option<Side>,
    /// The rule and thresholds in force, with defaults filled in.
    pub criteria: Option<Applied>,
    /// The number of elements, without those that are masked.
    pub elements: u64,
    /// The elements that a mask leaves out.
    pub masked: u64,
    /// The elements that fail the rule's test.
    pub mismatches: u64,
    /// The mismatches that the budget allows.
    pub allowed_mismatches: u64,
    /// Failures that no budget excuses: strays outside a region, differences in an exact tensor, and a
    /// custom rule's own.
    pub hard_failures: u64,
    /// The largest `|a − e|`.
    pub max_abs: Peak,
    /// The largest `|a − e| / |e|`, which is infinite where only `e` is 0.
    pub max_rel: Peak,
    /// The largest error in quantisation steps, for a quantised pair.
    #[serde(serialize_with = "optional_number", skip_serializing_if = "Option::is_none")]
    pub max_steps: Option<f64>,
    /// The mean of `a − e`.
    #[serde(serialize_with = "number")]
    pub mean_error: f64,
    /// The root mean square of `a − e`.
    #[serde(serialize_with = "number")]
    pub rms_error: f64,
    /// The ratio of signal to error, in decibels.
    #[serde(serialize_with = "number")]
    pub sqnr_db: f64,
    /// The cosine similarity of the two sides.
    #[serde(serialize_with = "number")]
    pub cosine: f64,
    /// Pearson's correlation of the two sides.
    #[serde(serialize_with = "number")]
    pub pcc: f64,
    /// The sum of squared errors over the sum of squared expected values.
    #[serde(serialize_with = "number")]
    pub nmse: f64,
    /// The pairs with a NaN on one side only.
    pub nan_disagreements: u64,
    /// The pairs with an Inf that the other side does not have.
    pub inf_disagreements: u64,
    /// The flips, for a boolean pair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flips: Option<Flips>,
    /// The errors as ratios to the first run's, where there are several runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versus_first_run: Option<Ratios>,
    /// The errors against the truth, as ratios to the baseline's, where one of the two was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versus_baseline: Option<Ratios>,
    /// The predictions, where an axis holds logits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logits: Option<Logits>,
    /// Each condition of the verdict.
    pub checks: Vec<Check>,
    /// Reasons to doubt the verdict. They never change it.
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    pub(crate) role: Role,
    #[serde(skip)]
    pub(crate) signal: Option<Signal>,
    /// The views that pairing found for actual, in words.
    #[serde(skip)]
    pub(crate) paired_views: Option<String>,
}

/// The type and shape of one side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Side {
    /// The type of its elements.
    pub dtype: DType,
    /// The length of each axis.
    pub shape: Vec<usize>,
}

/// The rule and thresholds that a tensor was judged by.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Applied {
    /// The rule's name.
    pub rule: String,
    /// The preset's name, under `nnapi`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preset: Option<String>,
    /// The absolute tolerance, if the rule has one. Where it is each channel's own step, the largest.
    #[serde(serialize_with = "optional_number", skip_serializing_if = "Option::is_none")]
    pub atol: Option<f64>,
    /// The relative tolerance, if the rule has one.
    #[serde(serialize_with = "optional_number", skip_serializing_if = "Option::is_none")]
    pub rtol: Option<f64>,
    /// The allowed steps, under `ulp`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ulps: Option<u64>,
    /// The share of elements that may mismatch.
    pub ratio: f64,
    /// The rule and all its thresholds, in words.
    pub text: String,
}

/// A largest error, and where it first occurs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Peak {
    /// The error, or 0 where there is no pair of finite values. An absolute error of integers is exact.
    pub value: Value,
    /// Its index.
    pub index: Option<Vec<usize>>,
    /// The expected value there.
    pub expected: Option<Value>,
    /// The actual value there.
    pub actual: Option<Value>,
}

impl Default for Peak {
    fn default() -> Self {
        Self { value: Value::Float(0.0), index: None, expected: None, actual: None }
    }
}

/// The flips of a boolean pair, by direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Flips {
    /// Expected is true, and actual is false.
    pub true_to_false: u64,
    /// Expected is false, and actual is true.
    pub false_to_true: u64,
}

/// A run's errors, divided by those of another: the first run, or the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ratios {
    /// The ratio of RMS errors.
    #[serde(serialize_with = "number")]
    pub rms_error: f64,
    /// The ratio of largest absolute errors.
    #[serde(serialize_with = "number")]
    pub max_abs: f64,
}

/// One condition of a verdict.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// `mismatches`, a limit's flag such as `max-error`, `region`, `exact`, a capture's `assertion`, a custom
    /// rule's name, or `unchecked` where no rule or limit applies.
    pub name: String,
    /// What was measured. Bias is signed, and its size is what counts.
    #[serde(serialize_with = "number")]
    pub value: f64,
    /// The most that passes, or the least if the name starts with `min-`.
    #[serde(serialize_with = "number")]
    pub limit: f64,
    /// Whether this check passed.
    pub passed: bool,
    /// The value and the limit, in words.
    pub text: String,
    #[serde(skip)]
    pub(crate) kind: CheckKind,
}

/// What a [`Check`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CheckKind {
    /// The mismatches against their budget, or a custom rule's own verdict.
    Budget,
    Limited(Threshold),
    Region,
    Exact,
    /// A captured assertion failed for a reason that the values do not show.
    Assertion,
    /// Neither a rule nor a limit applies to the tensor.
    Unchecked,
}

impl TensorReport {
    /// Which run is the worst: one that was not compared, then by verdict, mismatches and largest error.
    pub(crate) fn worst_of(runs: &[Self]) -> usize {
        // The bits of a float that is not negative have the order of its value.
        let badness = |run: &Self| {
            (run.reason.is_some(), !run.passed, run.mismatches, run.max_abs.value.to_f64().to_bits())
        };
        // Reversed, so that the first of equally bad runs wins.
        (0..runs.len()).rev().max_by_key(|&run| badness(&runs[run])).unwrap_or(0)
    }

    /// The failed checks, apart from the budget of mismatches.
    pub(crate) fn other_failures(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| !check.passed && check.kind != CheckKind::Budget)
    }
}
