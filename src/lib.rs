//! x
mod compare;
mod error;
mod format;
mod rule;
mod tensor;
mod text;
pub use compare::{Applied, Check, Flips, Peak, Ratios, Report, Side, Status, TensorReport, Warning};
pub use error::Error;
pub use rule::{Criteria, CustomRule, Judgement, Preset, Rule, Totals};
pub use tensor::{DType, Element, Value};
