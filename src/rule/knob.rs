//! The numeric thresholds, under one name each for flags, files and the screen.

use std::fmt;
use std::ops::{Index, IndexMut};

use crate::error::{Result, bail};
use crate::text::exact;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Knob {
    Atol,
    Rtol,
    Ulps,
    Ratio,
    MaxMismatches,
    MaxError,
    Bias,
    Mse,
}

use Knob::*;

impl Knob {
    pub const ALL: [Self; 8] = [Atol, Rtol, Ulps, Ratio, MaxMismatches, MaxError, Bias, Mse];

    /// Whether it changes which elements mismatch. The other knobs need no scan.
    pub fn judges_elements(self) -> bool {
        matches!(self, Atol | Rtol | Ulps)
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Ulps | MaxMismatches)
    }

    /// Whether it can be off, as opposed to 0.
    pub fn is_optional(self) -> bool {
        matches!(self, MaxError | Bias | Mse)
    }

    pub fn validate(self, value: f64) -> Result<f64> {
        let shown = exact(value);
        match self {
            _ if value.is_nan() || value < 0.0 => bail!("{self} must be 0 or more, not {shown}"),
            Ratio if value > 1.0 => {
                bail!("ratio must be at most 1, not {shown}; for a percentage write {shown}%")
            }
            _ if self.is_whole() && value.fract() != 0.0 => {
                bail!("{self} must be a whole number, not {shown}")
            }
            _ => Ok(value.abs()),
        }
    }

    /// Reads a typed value. A ratio may be a percentage.
    pub fn parse(self, text: &str) -> Result<f64> {
        let text = text.trim().replace('−', "-");
        let number = match text.strip_suffix('%').map(str::trim).filter(|_| matches!(self, Ratio | Rtol)) {
            // Moving the decimal point in the text makes 29% exactly the number that 0.29 is.
            Some(percentage) => {
                let (digits, exponent) = percentage.split_once(['e', 'E']).unwrap_or((percentage, "0"));
                exponent
                    .parse::<i32>()
                    .ok()
                    .and_then(|e| format!("{digits}e{}", i64::from(e) - 2).parse().ok())
            }
            None => text.parse().ok(),
        };
        let example = if self.is_whole() { "4" } else { "0.01 or 1e-2" };
        match number {
            Some(number) => self.validate(number),
            None => bail!("`{text}` is not a value for {self}; write a number such as {example}"),
        }
    }

    pub fn show(self, value: f64) -> String {
        if self.is_whole() { format!("{value}") } else { exact(value) }
    }
}

impl fmt::Display for Knob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["atol", "rtol", "ulps", "ratio", "max-mismatches", "max-error", "bias", "mse"][*self as usize])
    }
}

/// A value, or none, for each knob.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Knobs([Option<f64>; Knob::ALL.len()]);

impl Knobs {
    pub fn tolerances(atol: f64, rtol: f64) -> Self {
        Self::default().with(Atol, atol).with(Rtol, rtol)
    }

    pub fn with(mut self, knob: Knob, value: f64) -> Self {
        self[knob] = Some(value);
        self
    }

    /// These values, with `fallback`'s where there are none.
    pub fn or(self, fallback: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i].or(fallback.0[i])))
    }

    pub fn given(self) -> impl Iterator<Item = (Knob, f64)> {
        Knob::ALL.into_iter().filter_map(move |knob| Some((knob, self[knob]?)))
    }
}

impl Index<Knob> for Knobs {
    type Output = Option<f64>;

    fn index(&self, knob: Knob) -> &Option<f64> {
        &self.0[knob as usize]
    }
}

impl IndexMut<Knob> for Knobs {
    fn index_mut(&mut self, knob: Knob) -> &mut Option<f64> {
        &mut self.0[knob as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_is_exactly_its_fraction() {
        assert_eq!(Ratio.parse("0.07 %"), Ok(0.0007));
        assert_eq!(Ratio.parse("1E-3%"), Ok(1e-5));
        for (knob, text) in
            [(Ratio, "5"), (Atol, "1%"), (Atol, "nan"), (Rtol, "-1"), (Ulps, "1.5"), (Atol, "0,1")]
        {
            assert!(knob.parse(text).is_err(), "{knob} {text}");
        }
    }
}
