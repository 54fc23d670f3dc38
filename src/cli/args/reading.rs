//! The flags that say how to read files.

use clap::Args;

use super::list::List;
use crate::load::Decoding;
use crate::tensor::DType;
use crate::text::joined;

#[derive(Args, Clone)]
pub(in crate::cli) struct Reading {
    #[arg(long, hide_short_help = true, help = format!("Element type of raw files: {}", joined(DType::all(), " ")))]
    pub dtype: Option<DType>,
    /// Element type of expected alone. It reinterprets bits, such as bf16 saved as u16
    #[arg(long, hide_short_help = true, value_name = "DTYPE")]
    pub expected_dtype: Option<DType>,
    /// Element type of actual alone
    #[arg(long, hide_short_help = true, value_name = "DTYPE")]
    pub actual_dtype: Option<DType>,
    /// Shape of raw files, as 2,3 or 2x3 [default: the other side's]
    #[arg(long, hide_short_help = true)]
    pub shape: Option<List>,
}

impl Reading {
    pub fn decoding(&self) -> Decoding {
        Decoding {
            dtype: self.dtype,
            side_dtypes: [self.expected_dtype, self.actual_dtype],
            shape: self.shape.clone().map(|list| list.0),
        }
    }
}
