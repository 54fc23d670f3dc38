//! Some elements of one run, as numbers.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Expected,
    Actual,
}

impl Side {
    pub fn other(self) -> Self {
        match self {
            Self::Expected => Self::Actual,
            Self::Actual => Self::Expected,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Expected => "expected",
            Self::Actual => "actual",
        }
    }
}

/// The sampled elements of one run. A complex number is two.
#[derive(Clone, Debug, Default)]
pub(super) struct Values {
    pub expected: Vec<f64>,
    pub actual: Vec<f64>,
}

/// Equal values differ by 0, even where they are not finite.
pub(super) fn difference(from: f64, to: f64) -> f64 {
    if from == to || (from.is_nan() && to.is_nan()) { 0.0 } else { to - from }
}

pub(super) fn differences(from: &[f64], to: &[f64]) -> Vec<f64> {
    from.iter().zip(to).map(|(&from, &to)| difference(from, to)).collect()
}

impl Values {
    pub fn side(&self, side: Side) -> &[f64] {
        match side {
            Side::Expected => &self.expected,
            Side::Actual => &self.actual,
        }
    }

    pub fn errors(&self) -> Vec<f64> {
        differences(&self.expected, &self.actual)
    }
}
