//! The figures of one run, and how they are stored.

use std::fmt::Display;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::bound::Bound;
use super::hull::Hull;
use crate::rule::Types;
use crate::tensor::DType;
use crate::text::rounded;

/// A smaller share of a tolerance is not worth its digits.
const SMALLEST_SHARE: f64 = 1e-3;
/// From here on, a factor reads better than a percentage.
const LARGEST_SHARE: f64 = 10.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Usage {
    /// The largest error over its bound. It is above 1 exactly when the values fail the criteria. Under a
    /// budget or a check, it is the largest share of a limit.
    #[serde(serialize_with = "as_number", deserialize_with = "parsed")]
    pub used: f64,
    /// See [`Bound::catches`].
    #[serde(serialize_with = "as_number", deserialize_with = "parsed")]
    pub catches: f64,
    #[serde(serialize_with = "as_text", deserialize_with = "parsed")]
    pub expected: DType,
    #[serde(serialize_with = "as_text", deserialize_with = "parsed")]
    pub actual: DType,
    /// Whether actual holds f32 values in a wider type, as a Python number from an f32 tensor does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_widened: bool,
    /// The smallest, the typical and the largest `|e|` that is finite and not 0, or 0 without any.
    #[serde(serialize_with = "as_number", deserialize_with = "parsed")]
    pub smallest: f64,
    #[serde(serialize_with = "as_number", deserialize_with = "parsed")]
    pub typical: f64,
    #[serde(serialize_with = "as_number", deserialize_with = "parsed")]
    pub largest: f64,
    #[serde(serialize_with = "as_text", deserialize_with = "parsed")]
    pub errors: Hull,
}

impl Usage {
    pub fn types(&self) -> Types {
        Types { expected: self.expected, actual: self.actual }
    }

    /// The float type whose rounding its values have. Integers and booleans have none.
    pub fn float_type(&self) -> Option<DType> {
        let actual = if self.is_widened { DType::F32 } else { self.actual };
        Types { expected: self.expected, actual }.narrower_float()
    }

    /// What `used` would be under another bound of the same form, apart from the rule's own rounding.
    pub fn used_under(&self, bound: Bound) -> f64 {
        self.errors.used(bound)
    }

    pub fn catches_under(&self, bound: Bound) -> f64 {
        bound.catches(self.largest, self.types())
    }
}

/// `71%`, `<0.1%` or `230×`.
pub(crate) fn describe_used(used: f64) -> String {
    match used {
        0.0 => "0%".into(),
        ..SMALLEST_SHARE => "<0.1%".into(),
        f64::INFINITY => "inf".into(),
        LARGEST_SHARE.. => format!("{}×", rounded(used, 2)),
        _ => match rounded(100.0 * used, 2) {
            text if text == "100" && used > 1.0 => ">100%".into(),
            text => format!("{text}%"),
        },
    }
}

fn as_text<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

/// As text too, since JSON has no infinity and TOML writes 1e-300 with all its zeros.
fn as_number<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{value:e}"))
}

fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(from: D) -> Result<T, D::Error> {
    String::deserialize(from)?.parse().map_err(de::Error::custom)
}
