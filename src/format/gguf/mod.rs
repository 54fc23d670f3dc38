//! GGUF, llama.cpp's format: metadata, a table of tensors, and then their bytes, mostly quantised in blocks.

mod blocks;
mod header;
mod open;
mod quantised;
mod types;

pub(super) use open::FORMAT;
