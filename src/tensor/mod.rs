//! A tensor is a dtype, a shape and a source of tiles. Nothing here holds a whole tensor in memory.

mod argmax;
mod array;
mod buffer;
mod complex;
pub(crate) mod decode;
mod derived;
mod dtype;
mod float;
mod lazy;
mod limits;
mod mask;
mod nibbles;
mod parts;
mod rearrange;
mod slices;
mod source;
mod storage;
mod strided;
mod tile;
mod value;
mod view;

pub use array::Element;
pub(crate) use buffer::Buffer;
pub(crate) use complex::{Complex, SAFE_SQUARES};
pub use dtype::DType;
pub(crate) use float::{FloatFormat, power_of_two};
pub(crate) use lazy::Tensor;
pub(crate) use limits::{MAX_RANK, checked_len};
pub(crate) use parts::Part;
pub(crate) use slices::{Pick, Slices, parse_list};
pub(crate) use source::Source;
pub(crate) use storage::{InputFile, Stamp, Storage, is_recording_reads, record_reads, was_read};
pub(crate) use tile::{Tile, advance, c_strides, ravel, unravel, without_ones};
pub use value::Value;
