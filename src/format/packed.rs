//! KleidiAI's packed buffers: a matrix in blocks, with optional values for each row around them.
//!
//! Each group of block-height rows holds its zero points or biases, its data, and then its scales. The data
//! runs by block, then by sub-block, then by row and column. Height and width are padded to whole blocks.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::contents::{Contents, Member, Role, Stored};
use super::raw;
use crate::error::{Error, Result, bail, error};
use crate::tensor::{DType, InputFile, Pick, Storage, Tensor, checked_len};
use crate::text::{bracketed, grouped};

/// Far above any kernel's block, and low enough that no size can overflow.
const MAX_BLOCK_SIDE: usize = 1 << 20;

/// A height and a width. As in KleidiAI, 0 stands for the whole of what contains it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Size {
    height: usize,
    width: usize,
}

/// The values before each group's data: biases or zero points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Leading {
    name: &'static str,
    dtype: DType,
}

/// The layout of a packed buffer, as in `block=4x8,sub-block=2x2,zero-point=i32,scale=f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Packing {
    block: Size,
    sub_block: Size,
    leading: Option<Leading>,
    scale: Option<DType>,
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let side = |text: &str| text.trim().parse().ok().filter(|&len| len <= MAX_BLOCK_SIDE);
        let sides = text.split_once(['x', 'X']).and_then(|(height, width)| side(height).zip(side(width)));
        let (height, width) = sides.ok_or_else(|| error!("`{text}` is not a block's size, such as 4x8"))?;
        Ok(Self { height, width })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.height, self.width)
    }
}

fn per_row_dtype(text: &str) -> Result<DType> {
    let dtype: DType = text.parse()?;
    if dtype.is_nibble() {
        bail!("only the data may have 4 bits, not a bias, a zero point or a scale");
    }
    Ok(dtype)
}

impl FromStr for Packing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut packing = Self::default();
        let mut keys = Vec::new();
        for setting in text.split(',') {
            let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
            let key = key.trim().to_ascii_lowercase().replace(['-', '_'], "");
            match key.as_str() {
                _ if keys.contains(&key) => bail!("`{setting}` repeats a setting"),
                "bias" | "zeropoint" if packing.leading.is_some() => {
                    bail!("give a bias or a zero point, not both")
                }
                "block" => packing.block = value.parse()?,
                "subblock" => packing.sub_block = value.parse()?,
                "bias" => packing.leading = Some(Leading { name: "bias", dtype: per_row_dtype(value)? }),
                "zeropoint" => {
                    packing.leading = Some(Leading { name: "zero-point", dtype: per_row_dtype(value)? })
                }
                "scale" => packing.scale = Some(per_row_dtype(value)?),
                _ => bail!(
                    "`{setting}` is not one of block=HxW, sub-block=HxW, bias=T, zero-point=T and scale=T"
                ),
            }
            keys.push(key);
        }
        if !keys.iter().any(|key| key == "block") {
            bail!("the layout needs its block, as in block=4x8");
        }
        Ok(packing)
    }
}

impl fmt::Display for Packing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "block={}", self.block)?;
        if self.sub_block != Size::default() {
            write!(f, ",sub-block={}", self.sub_block)?;
        }
        if let Some(Leading { name, dtype }) = self.leading {
            write!(f, ",{name}={dtype}")?;
        }
        if let Some(dtype) = self.scale {
            write!(f, ",scale={dtype}")?;
        }
        Ok(())
    }
}

/// How one axis of the matrix is cut up.
#[derive(Clone, Copy)]
struct Cuts {
    len: usize,
    /// How many blocks there are.
    blocks: usize,
    /// The length of one block.
    block: usize,
    /// The length of one sub-block.
    sub_block: usize,
}

impl Cuts {
    fn new(len: usize, block: usize, sub_block: usize) -> Result<Self> {
        let block = if block == 0 { len.next_multiple_of(sub_block.max(1)) } else { block };
        let sub_block = if sub_block == 0 { block } else { sub_block };
        if !block.is_multiple_of(sub_block) {
            bail!("--packed: a block's side of {block} is not a whole number of sub-blocks of {sub_block}");
        }
        Ok(Self { len, blocks: len.div_ceil(block), block, sub_block })
    }

    fn sub_blocks(self) -> usize {
        self.block / self.sub_block
    }

    fn padded(self) -> usize {
        self.blocks * self.block
    }
}

/// A buffer as its groups of rows.
struct Groups<'a> {
    file: &'a InputFile,
    rows: Cuts,
    group_bytes: u64,
}

impl Groups<'_> {
    /// The `len` bytes from `offset` of every group, end to end.
    fn section(&self, offset: u64, len: u64) -> Arc<dyn Storage> {
        let shape = [self.rows.blocks, len as usize];
        let bytes = Tensor::stored(DType::U8, &shape, Arc::new(self.file.clone()), offset);
        Arc::new(bytes.with_strides(vec![self.group_bytes as isize, 1]))
    }

    fn per_row(&self, name: &str, dtype: DType, offset: u64) -> Member {
        let values = self.section(offset, raw::packed_len(dtype, self.rows.block));
        let tensor = Tensor::stored(dtype, &[self.rows.len], values, 0);
        Member { role: Role::PerRow, ..Member::new(name, Ok(Stored::Typed(tensor))) }
    }
}

/// The matrix in `data`, in unpacked order and without its padding.
fn unpacked(data: Arc<dyn Storage>, dtype: DType, rows: Cuts, columns: Cuts) -> Result<Tensor<'static>> {
    let packed_shape = [
        rows.blocks,
        columns.blocks,
        rows.sub_blocks(),
        columns.sub_blocks(),
        rows.sub_block,
        columns.sub_block,
    ];
    let rows_then_columns = raw::tensor(dtype, &packed_shape, data, 0).permuted(&[0, 2, 4, 1, 3, 5])?;
    let padded = rows_then_columns.reshaped(&[rows.padded(), columns.padded()])?;
    Ok(padded.sliced(&[Pick::range(0..rows.len), Pick::range(0..columns.len)]))
}

impl Packing {
    /// Opens `file` as `data`, followed by its `zero-point` or `bias` and its `scale`.
    pub fn unpack(&self, file: &InputFile, dtype: DType, shape: &[usize]) -> Result<Contents> {
        let &[height @ (1..), width @ (1..)] = shape else {
            bail!(
                "--packed needs the matrix's height and width, as in --shape 8x16, not {}",
                bracketed(shape)
            );
        };
        checked_len(shape)?;
        let rows = Cuts::new(height, self.block.height, self.sub_block.height)?;
        let columns = Cuts::new(width, self.block.width, self.sub_block.width)?;
        checked_len(&[rows.padded(), columns.padded()])?;
        let group_len = rows.block * columns.padded();
        if dtype.is_nibble() && group_len % 2 == 1 {
            bail!("--packed: a group of {group_len} {dtype} elements does not fill whole bytes");
        }

        let per_row_bytes = |dtype| raw::packed_len(dtype, rows.block);
        let data_start = self.leading.map_or(0, |leading| per_row_bytes(leading.dtype));
        let data_bytes = raw::packed_len(dtype, group_len);
        let group_bytes = data_start + data_bytes + self.scale.map_or(0, per_row_bytes);
        let needed = group_bytes * rows.blocks as u64;
        if needed != file.len() {
            let matrix = format!("{dtype} {} packed as {self}", bracketed(shape));
            let sizes =
                format!("it has {} bytes, but {matrix} takes {}", grouped(file.len()), grouped(needed));
            bail!("{}: {sizes}; check --dtype, --shape and --packed", file.path().display());
        }

        let groups = Groups { file, rows, group_bytes };
        let data = unpacked(groups.section(data_start, data_bytes), dtype, rows, columns)?;
        let has_per_row = self.leading.is_some() || self.scale.is_some();
        let role = if has_per_row { Role::BesidePerRow } else { Role::Packed };
        let mut contents = Contents::in_order();
        contents.push(Member { role, ..Member::new("data", Ok(Stored::Typed(data))) })?;
        if let Some(Leading { name, dtype }) = self.leading {
            contents.push(groups.per_row(name, dtype, 0))?;
        }
        if let Some(dtype) = self.scale {
            contents.push(groups.per_row("scale", dtype, data_start + data_bytes))?;
        }
        if [rows.padded(), columns.padded()] != [height, width] {
            contents.leave_out(file, "", "its padding to whole blocks");
        }
        Ok(contents)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::tensor::Tile;

    fn values(member: &Member) -> Vec<f64> {
        let tensor = member.tensor.as_ref().unwrap().tensor().unwrap();
        tensor.read_f64(&Tile::whole(tensor.shape()), 0..tensor.len()).unwrap()
    }

    /// Where an element lies in its group's data.
    fn place_in_group(row: usize, column: usize, block: Size, sub: Size) -> usize {
        let block_number = column / block.width;
        let row = row % block.height;
        let column = column % block.width;
        let sub_number = row / sub.height * (block.width / sub.width) + column / sub.width;
        let within = row % sub.height * sub.width + column % sub.width;
        block_number * block.height * block.width + sub_number * sub.height * sub.width + within
    }

    #[test]
    fn padded_and_4_bit_buffers_are_unpacked() {
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let sub = Size { height: random.usize(1..4), width: 2 * random.usize(1..3) };
            let block =
                Size { height: sub.height * random.usize(1..3), width: sub.width * random.usize(1..4) };
            let (height, width) = (random.usize(1..12), random.usize(1..30));
            let dtype = [DType::U4, DType::U8][random.usize(..2)];
            let bits = dtype.bits() as usize;
            let data_bytes = block.height * width.next_multiple_of(block.width) * bits / 8;
            let group_bytes = 2 * block.height + data_bytes + block.height;

            let mut bytes = vec![0; height.div_ceil(block.height) * group_bytes];
            let mut matrix = Vec::new();
            for row in 0..height {
                let group = &mut bytes[row / block.height * group_bytes..];
                group[2 * (row % block.height)] = row as u8;
                group[2 * block.height + data_bytes + row % block.height] = 100 + row as u8;
                for column in 0..width {
                    let value = random.u8(..16);
                    let bit = bits * place_in_group(row, column, block, sub);
                    group[2 * block.height + bit / 8] |= value << (bit % 8);
                    matrix.push(f64::from(value));
                }
            }

            let text = format!("block={block},sub-block={sub},zero-point=i16,scale=u8");
            let packing: Packing = text.parse().unwrap();
            assert_eq!(packing.to_string(), text);
            let len = bytes.len() as u64;
            let file = InputFile::copied(Path::new("x"), Arc::new(bytes), len);
            let contents = packing.unpack(&file, dtype, &[height, width]).unwrap();
            assert_eq!(values(&contents.members[0]), matrix, "seed {seed}");
            assert!(values(&contents.members[1]).into_iter().eq((0..height).map(|row| row as f64)));
            assert!(values(&contents.members[2]).into_iter().eq((100..100 + height).map(|row| row as f64)));
            assert_eq!(contents.skipped.is_empty(), height % block.height == 0 && width % block.width == 0);
        }
    }
}
