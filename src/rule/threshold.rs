//! The numeric thresholds, under one name each for flags, files and the screen.

use std::fmt;
use std::ops::{Index, IndexMut};

use super::limits::with_limits;
use crate::error::{Result, bail};
use crate::text::exact;

/// Which side of its limit a figure must be on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    AtMost,
    AtLeast,
}

/// The values that a threshold takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Domain {
    NonNegative,
    Whole,
    /// From 0 to 1, also as a percentage.
    Share,
    /// From −1 to 1.
    Correlation,
    /// Any number.
    Decibels,
}

macro_rules! thresholds {
    ($($variant:ident => $file:ident, $name:literal, $limit:ident, $domain:ident;)*) => {
        /// The thresholds of the element test and of its budget, and then the limit of each check.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Threshold {
            Atol,
            Rtol,
            Ulps,
            Ratio,
            MaxMismatches,
            $($variant,)*
        }

        impl Threshold {
            pub const ALL: [Self; 5 + Self::LIMITS.len()] = [Atol, Rtol, Ulps, Ratio, MaxMismatches, $($variant),*];
            /// The limits of the checks, which are off unless they are given.
            pub const LIMITS: &[Self] = &[$($variant),*];

            /// Its flag, and its key in a tolerance file.
            pub fn name(self) -> &'static str {
                match self {
                    Atol => "atol",
                    Rtol => "rtol",
                    Ulps => "ulps",
                    Ratio => "ratio",
                    MaxMismatches => "max-mismatches",
                    $($variant => $name,)*
                }
            }

            pub fn domain(self) -> Domain {
                match self {
                    Atol | Rtol => Domain::NonNegative,
                    Ulps | MaxMismatches => Domain::Whole,
                    Ratio => Domain::Share,
                    $($variant => Domain::$domain,)*
                }
            }

            pub fn limit(self) -> Limit {
                match self {
                    Atol | Rtol | Ulps | Ratio | MaxMismatches => Limit::AtMost,
                    $($variant => Limit::$limit,)*
                }
            }
        }
    };
}

with_limits!(thresholds);

use Threshold::*;

impl Threshold {
    /// Whether it changes which elements mismatch. The other thresholds need no scan.
    pub fn judges_elements(self) -> bool {
        matches!(self, Atol | Rtol | Ulps)
    }

    /// Its name as a setter, a keyword argument and a key of JSON.
    pub fn identifier(self) -> String {
        self.name().replace('-', "_")
    }

    pub fn is_whole(self) -> bool {
        self.domain() == Domain::Whole
    }

    /// Whether it can be off, as opposed to 0.
    pub fn is_optional(self) -> bool {
        Self::LIMITS.contains(&self)
    }

    pub fn validate(self, value: f64) -> Result<f64> {
        let shown = exact(value);
        match self.domain() {
            Domain::Decibels if value.is_nan() => bail!("{self} must be a number of decibels, such as 40"),
            Domain::Decibels => {}
            Domain::Correlation if (-1.0..=1.0).contains(&value) => {}
            Domain::Correlation => bail!("{self} must be from -1 to 1, such as 0.99, not {shown}"),
            _ if value.is_nan() || value < 0.0 => bail!("{self} must be 0 or more, not {shown}"),
            Domain::Share if value > 1.0 => {
                bail!("{self} must be at most 1, not {shown}; for a percentage write {shown}%")
            }
            Domain::Whole if value.fract() != 0.0 => bail!("{self} must be a whole number, not {shown}"),
            _ => {}
        }
        // Adding 0 turns −0 into 0.
        Ok(value + 0.0)
    }

    fn takes_percentages(self) -> bool {
        self == Rtol || matches!(self.domain(), Domain::Share | Domain::Correlation)
    }

    /// Reads a typed value. A share may be a percentage, and decibels may carry their unit.
    pub fn parse(self, text: &str) -> Result<f64> {
        let text = text.trim().replace('−', "-");
        let lower_case = text.to_ascii_lowercase();
        let number = match (lower_case.strip_suffix('%'), lower_case.strip_suffix("db")) {
            (Some(percentage), _) if self.takes_percentages() => hundredth_of(percentage.trim()),
            (_, Some(decibels)) if self.domain() == Domain::Decibels => decibels.trim().parse().ok(),
            _ => text.parse().ok(),
        };
        let example = match self.domain() {
            Domain::Whole => "4",
            Domain::Correlation => "0.99",
            Domain::Decibels => "40",
            Domain::NonNegative | Domain::Share => "0.01 or 1e-2",
        };
        match number {
            Some(number) => self.validate(number),
            None => bail!("`{text}` is not a value for {self}; write a number such as {example}"),
        }
    }

    pub fn show(self, value: f64) -> String {
        if self.is_whole() { format!("{value}") } else { exact(value) }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Moving the decimal point in the text makes 29% exactly the number that 0.29 is.
fn hundredth_of(number: &str) -> Option<f64> {
    let (digits, exponent) = number.split_once('e').unwrap_or((number, "0"));
    let exponent = i64::from(exponent.parse::<i32>().ok()?);
    format!("{digits}e{}", exponent - 2).parse().ok()
}

/// A value, or none, for each threshold.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Thresholds([Option<f64>; Threshold::ALL.len()]);

impl Thresholds {
    pub fn tolerances(atol: f64, rtol: f64) -> Self {
        Self::default().with(Atol, atol).with(Rtol, rtol)
    }

    pub fn with(mut self, threshold: Threshold, value: f64) -> Self {
        self[threshold] = Some(value);
        self
    }

    /// These values, with `fallback`'s where there are none.
    pub fn or(self, fallback: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i].or(fallback.0[i])))
    }

    pub fn given(self) -> impl Iterator<Item = (Threshold, f64)> {
        Threshold::ALL.into_iter().filter_map(move |threshold| Some((threshold, self[threshold]?)))
    }
}

impl Index<Threshold> for Thresholds {
    type Output = Option<f64>;

    fn index(&self, threshold: Threshold) -> &Option<f64> {
        &self.0[threshold as usize]
    }
}

impl IndexMut<Threshold> for Thresholds {
    fn index_mut(&mut self, threshold: Threshold) -> &mut Option<f64> {
        &mut self.0[threshold as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_is_exactly_its_fraction() {
        assert_eq!(Ratio.parse("0.07 %"), Ok(0.0007));
        assert_eq!(Ratio.parse("1E-3%"), Ok(1e-5));
        for (threshold, text) in
            [(Ratio, "5"), (Atol, "1%"), (Atol, "nan"), (Rtol, "-1"), (Ulps, "1.5"), (Atol, "0,1")]
        {
            assert!(threshold.parse(text).is_err(), "{threshold} {text}");
        }
    }
}
