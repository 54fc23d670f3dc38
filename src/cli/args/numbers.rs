//! The flags that say what numbers stand for: quantised codes, and decisions.

use std::path::PathBuf;

use clap::Args;

use crate::choice::finite;
use crate::error::{Result, bail};
use crate::load::Operator;
use crate::text::joined;

/// An operand's code stands for `(code − zero) · scale`.
#[derive(Clone, Copy)]
pub(in crate::cli) struct ScaleAndZero {
    pub scale: f64,
    pub zero: f64,
}

fn scale_and_zero(text: &str) -> Result<ScaleAndZero> {
    match text.split(',').map(finite).collect::<Result<Vec<_>>>()?[..] {
        [scale, zero] if scale > 0.0 => Ok(ScaleAndZero { scale, zero }),
        _ => bail!("give a scale above 0 and a zero point, such as 0.05,128"),
    }
}

#[derive(Args, Clone)]
pub(in crate::cli) struct QuantisationFlags {
    /// Scale of codes: a number, or an input with one for each index of --quant-axis, each block or each element
    #[arg(long, value_name = "X|INPUT", allow_hyphen_values = true)]
    pub scale: Option<PathBuf>,
    /// Their zero point: a number, or a tensor input [default: 0]
    #[arg(long, value_name = "X|INPUT", requires = "scale", allow_hyphen_values = true)]
    pub zero_point: Option<PathBuf>,
    /// The axis that has one scale for each index
    #[arg(long, value_name = "AXIS", requires = "scale", allow_hyphen_values = true)]
    pub quant_axis: Option<isize>,
}

#[derive(Args, Clone)]
pub(in crate::cli) struct DecisionFlags {
    /// The reference operands of a boolean output, which give each flip a margin
    #[arg(long, num_args = 2, value_names = ["LHS", "RHS"], requires = "op", action = clap::ArgAction::Set)]
    pub operands: Vec<PathBuf>,
    #[arg(long, requires = "operands", help = format!("Their operator: {}", joined(Operator::ALL, ", ")))]
    pub op: Option<Operator>,
    /// Dequantise LHS
    #[arg(long, value_name = "SCALE,ZERO", requires = "operands", value_parser = scale_and_zero)]
    pub lhs_quant: Option<ScaleAndZero>,
    /// Dequantise RHS
    #[arg(long, value_name = "SCALE,ZERO", requires = "operands", value_parser = scale_and_zero)]
    pub rhs_quant: Option<ScaleAndZero>,
    /// Also report which elements crossed this threshold
    #[arg(long, value_name = "X", value_parser = finite, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["operands", "argmax"])]
    pub threshold: Option<f64>,
    /// Also report where the argmax over this axis changed
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true, conflicts_with = "operands")]
    pub argmax: Option<isize>,
}
