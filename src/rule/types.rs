//! The dtypes of a pair.

use crate::tensor::{DType, FloatFormat};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Types {
    pub expected: DType,
    pub actual: DType,
}

impl Types {
    pub fn both(self, test: impl Fn(DType) -> bool) -> bool {
        test(self.expected) && test(self.actual)
    }

    pub fn either(self, test: impl Fn(DType) -> bool) -> bool {
        test(self.expected) || test(self.actual)
    }

    pub fn are_boolean(self) -> bool {
        self.both(|dtype| dtype == DType::Bool)
    }

    /// Whether either side is complex. The other is then taken as complex too.
    pub fn are_complex(self) -> bool {
        self.either(DType::is_complex)
    }

    /// Whether every difference is a whole number.
    pub fn are_whole(self) -> bool {
        !self.either(DType::is_float)
    }

    /// Whether both sides are i64, or both u64.
    pub fn are_long_integers(self) -> bool {
        self.expected == self.actual && matches!(self.actual, DType::I64 | DType::U64)
    }

    /// The format in which the scan holds both sides.
    pub fn lane_format(self) -> FloatFormat {
        if self.both(DType::fits_f32) && !self.are_complex() { FloatFormat::F32 } else { FloatFormat::F64 }
    }

    /// The float type with fewer significand bits, or that of its parts. Integers and booleans have none.
    pub fn narrower_float(self) -> Option<DType> {
        let floats = [self.expected.part(), self.actual.part()].into_iter().filter(|dtype| dtype.is_float());
        floats.min_by_key(|dtype| dtype.significand_bits())
    }

    /// The type with fewer significand bits.
    pub fn narrower(self) -> DType {
        std::cmp::min_by_key(self.expected, self.actual, |dtype| (dtype.significand_bits(), dtype.is_float()))
    }
}
