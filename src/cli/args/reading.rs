//! The flags that say how to read files.

use clap::Args;

use super::list::List;
use crate::format::Packing;
use crate::load::{Decoding, PackedMatrix};
use crate::tensor::DType;
use crate::text::joined;

#[derive(Args, Clone)]
pub(in crate::cli) struct Reading {
    #[arg(long, help = format!("Element type of raw files and of text: {}", joined(DType::all(), " ")))]
    pub dtype: Option<DType>,
    /// Element type of expected alone. It reinterprets bits, such as bf16 saved as u16
    #[arg(long, value_name = "DTYPE")]
    pub expected_dtype: Option<DType>,
    /// Element type of actual alone
    #[arg(long, value_name = "DTYPE")]
    pub actual_dtype: Option<DType>,
    /// Shape of raw files and of text, as 2,3 or 2x3 [default: the other side's]
    #[arg(long)]
    pub shape: Option<List>,
    /// Elements from the start of one row to the next, in raw files whose rows are padded
    #[arg(long, value_name = "ELEMENTS", conflicts_with = "packed")]
    pub row_stride: Option<usize>,
    /// Raw files are KleidiAI's packed buffers, as in block=4x8,sub-block=2x2,zero-point=i32,scale=f32, or
    /// with bias=f32
    #[arg(long, value_name = "LAYOUT", requires_all = ["dtype", "shape"])]
    #[arg(conflicts_with_all = ["expected_dtype", "actual_dtype"])]
    pub packed: Option<Packing>,
}

impl Reading {
    pub fn decoding(&self) -> Decoding {
        let shape = self.shape.clone().map(|list| list.0);
        match (self.packed, self.dtype, shape) {
            // The dtype and the shape are the matrix's, and must not touch the values around it.
            (Some(packing), Some(dtype), Some(shape)) => {
                Decoding { packed: Some(PackedMatrix { packing, dtype, shape }), ..Decoding::default() }
            }
            (_, dtype, shape) => Decoding {
                dtype,
                side_dtypes: [self.expected_dtype, self.actual_dtype],
                shape,
                row_stride: self.row_stride,
                packed: None,
            },
        }
    }
}
