//! ggml's types of tensor, by their codes.

use super::blocks;
use crate::error::{Result, bail};
use crate::rule::Precision::{self, Int4, Int8};
use crate::tensor::DType;

/// A type whose elements share scales, and so are decoded a block at a time.
#[derive(Clone, Copy)]
pub(super) struct BlockType {
    pub name: &'static str,
    pub elements: usize,
    pub bytes: usize,
    pub decode: fn(&[u8], &mut [f32]),
    /// The nearest arithmetic that loses as much.
    pub precision: Precision,
}

pub(super) enum TensorType {
    Plain(DType),
    Blocks(BlockType),
}

/// The types that closeup can name, but not decode.
const OTHERS: &[(u32, &str)] = &[
    (9, "Q8_1"),
    (15, "Q8_K"),
    (16, "IQ2_XXS"),
    (17, "IQ2_XS"),
    (18, "IQ3_XXS"),
    (19, "IQ1_S"),
    (21, "IQ3_S"),
    (22, "IQ2_S"),
    (29, "IQ1_M"),
    (34, "TQ1_0"),
    (35, "TQ2_0"),
    (40, "NVFP4"),
    (41, "Q1_0"),
];

impl TensorType {
    pub fn of(code: u32) -> Result<Self> {
        let in_blocks = |name, elements, bytes, decode: fn(&[u8], &mut [f32]), precision| {
            Self::Blocks(BlockType { name, elements, bytes, decode, precision })
        };
        Ok(match code {
            0 => Self::Plain(DType::F32),
            1 => Self::Plain(DType::F16),
            2 => in_blocks("Q4_0", 32, 18, blocks::q4_0, Int4),
            3 => in_blocks("Q4_1", 32, 20, blocks::q4_1, Int4),
            6 => in_blocks("Q5_0", 32, 22, blocks::q5_0, Int4),
            7 => in_blocks("Q5_1", 32, 24, blocks::q5_1, Int4),
            8 => in_blocks("Q8_0", 32, 34, blocks::q8_0, Int8),
            10 => in_blocks("Q2_K", 256, 84, blocks::q2_k, Int4),
            11 => in_blocks("Q3_K", 256, 110, blocks::q3_k, Int4),
            12 => in_blocks("Q4_K", 256, 144, blocks::q4_k, Int4),
            13 => in_blocks("Q5_K", 256, 176, blocks::q5_k, Int4),
            14 => in_blocks("Q6_K", 256, 210, blocks::q6_k, Int8),
            20 => in_blocks("IQ4_NL", 32, 18, blocks::iq4_nl, Int4),
            23 => in_blocks("IQ4_XS", 256, 136, blocks::iq4_xs, Int4),
            24 => Self::Plain(DType::I8),
            25 => Self::Plain(DType::I16),
            26 => Self::Plain(DType::I32),
            27 => Self::Plain(DType::I64),
            28 => Self::Plain(DType::F64),
            30 => Self::Plain(DType::Bf16),
            39 => in_blocks("MXFP4", 32, 17, blocks::mxfp4, Int4),
            _ => {
                let other = OTHERS.iter().find(|(own, _)| *own == code);
                let name = other.map_or(format!("number {code}"), |(_, name)| name.to_string());
                bail!(
                    "closeup cannot decode the type {name}; convert the model with \
                     `llama-quantize --allow-requantize IN OUT F32`"
                )
            }
        })
    }

    /// The bytes that `len` elements take.
    pub fn bytes_for(&self, len: usize) -> u64 {
        match self {
            Self::Plain(dtype) => len as u64 * dtype.size() as u64,
            Self::Blocks(block) => len.div_ceil(block.elements) as u64 * block.bytes as u64,
        }
    }

    pub fn precision(&self) -> Option<Precision> {
        match self {
            Self::Plain(_) => None,
            Self::Blocks(block) => Some(block.precision),
        }
    }
}
