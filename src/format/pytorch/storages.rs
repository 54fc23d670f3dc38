//! Tensors, as the pickle describes them over the archive's storages.

use std::collections::HashMap;
use std::sync::Arc;

use super::pickle::{Id, Node, Pickle};
use crate::error::{Error, Result, bail, error};
use crate::format::zip_item::{Item, ItemBytes};
use crate::tensor::{DType, Part, Tensor, checked_len};

/// Two 4-bit floats to a byte, along the last axis.
const FLOAT4_PAIRS: &str = "float4_e2m1fn_x2";

pub(super) struct Storages<'a> {
    items: &'a HashMap<&'a str, &'a Item>,
    folder: &'a str,
    is_big_endian: bool,
    /// Tensors that share a storage share its inflated bytes and its checksum too.
    opened: HashMap<&'a str, ItemBytes>,
}

/// Where a tensor's elements lie in their storage, counted in elements.
struct View {
    offset: usize,
    shape: Vec<usize>,
    strides: Vec<usize>,
}

/// What a view has yet to do to the values in its storage, as after `conj()`.
#[derive(Clone, Copy, Default)]
struct Lazy {
    conjugate: bool,
    negate: bool,
}

impl Lazy {
    fn of(pickle: &Pickle, flags: Id) -> Result<Self> {
        let mut lazy = Self::default();
        let Node::Dict(items) = &pickle.nodes[flags] else { return Ok(lazy) };
        for &[key, value] in items.as_chunks().0 {
            match (pickle.text(key), &pickle.nodes[value]) {
                (Some("conj"), &Node::Bool(is_set)) => lazy.conjugate = is_set,
                (Some("neg"), &Node::Bool(is_set)) => lazy.negate = is_set,
                _ => bail!("a view of a kind that closeup does not know; save its .clone()"),
            }
        }
        Ok(lazy)
    }

    fn applied_to(self, tensor: Tensor<'static>) -> Result<Tensor<'static>> {
        let negated_if = |is_negated: bool, tensor: Tensor<'static>| {
            let dtype = tensor.dtype();
            if is_negated { Tensor::combined([tensor], dtype, |[value]| -value) } else { tensor }
        };
        Ok(match tensor.dtype() {
            _ if !self.conjugate && !self.negate => tensor,
            DType::C64 | DType::C128 => Tensor::from_parts(
                negated_if(self.negate, tensor.part(Part::Real)),
                negated_if(self.negate != self.conjugate, tensor.part(Part::Imaginary)),
            ),
            DType::F32 | DType::F64 => negated_if(self.negate, tensor),
            dtype => bail!("a lazily negated view of {dtype}; save its .clone()"),
        })
    }
}

fn malformed() -> Error {
    error!("the tensor's description is damaged; save the file again")
}

/// The dtype for a storage class such as `FloatStorage`, or for a name such as `float8_e5m2`.
fn element_type(name: &str) -> Result<DType> {
    Ok(match name.trim_end_matches("Storage") {
        "Float" => DType::F32,
        "Long" => DType::I64,
        "Int" => DType::I32,
        "Short" => DType::I16,
        "Char" => DType::I8,
        "Byte" | "Untyped" | FLOAT4_PAIRS => DType::U8,
        "ComplexFloat" => DType::C64,
        "ComplexDouble" => DType::C128,
        name => match name.parse::<DType>() {
            // PyTorch reserves the names `int4` and `uint4`, but gives them no layout.
            Ok(dtype) if !dtype.is_nibble() => dtype,
            _ => bail!("the dtype {name:.40} is not supported; save it as float32 or complex64"),
        },
    })
}

impl<'a> Storages<'a> {
    pub fn new(items: &'a HashMap<&'a str, &'a Item>, folder: &'a str, is_big_endian: bool) -> Self {
        Self { items, folder, is_big_endian, opened: HashMap::new() }
    }

    /// The class and the zip member of the storage that `id` refers to.
    fn find(&self, pickle: &Pickle, id: Id) -> Result<(Id, &'a Item)> {
        let Node::Persistent(reference) = pickle.nodes[id] else { return Err(malformed()) };
        let &[_, class, key, ..] = pickle.sequence(reference) else { return Err(malformed()) };
        let name = format!("{}/{:.1024}", self.folder, pickle.text(key).ok_or_else(malformed)?);
        Ok((class, self.items.get(name.as_str()).ok_or_else(malformed)?))
    }

    /// A storage that was saved on its own, as a flat tensor.
    pub fn whole(&mut self, pickle: &Pickle, id: Id) -> Result<Tensor<'static>> {
        let (class, item) = self.find(pickle, id)?;
        let dtype = element_type(pickle.global_name(class))?;
        let view = View { offset: 0, shape: vec![item.len as usize / dtype.size()], strides: vec![1] };
        self.viewed(item, dtype, view)
    }

    /// What one of `torch._utils`' rebuilding functions would return.
    pub fn tensor(&mut self, pickle: &Pickle, function: &str, arguments: &[Id]) -> Result<Tensor<'static>> {
        // The storage, offset, shape, strides, `requires_grad` and hooks come first in every version.
        const COMMON_ARGUMENTS: usize = 6;
        let extra = arguments.get(COMMON_ARGUMENTS..).unwrap_or_default();
        let (dtype, flags) = match function {
            "_rebuild_tensor" | "_rebuild_tensor_v2" => (None, extra.first()),
            "_rebuild_tensor_v3" => (extra.first(), extra.get(1)),
            "_rebuild_qtensor" => bail!("a quantised tensor; save its .int_repr() or its .dequantize()"),
            _ => bail!(
                "a sparse, nested or device tensor; save it dense and on the CPU, as t.to_dense().cpu()"
            ),
        };
        let flags = flags.map_or(Ok(Lazy::default()), |&id| Lazy::of(pickle, id))?;
        let &[storage, offset, shape, strides, ..] = arguments else { return Err(malformed()) };
        let (class, item) = self.find(pickle, storage)?;
        let type_name = pickle.global_name(*dtype.unwrap_or(&class));
        let view = View {
            offset: pickle.size(offset)?,
            shape: pickle.sizes(shape)?,
            strides: pickle.sizes(strides)?,
        };
        let tensor = flags.applied_to(self.viewed(item, element_type(type_name)?, view)?)?;
        if type_name == FLOAT4_PAIRS { tensor.unpacked_nibbles(DType::F4E2M1) } else { Ok(tensor) }
    }

    fn viewed(&mut self, item: &'a Item, dtype: DType, view: View) -> Result<Tensor<'static>> {
        let View { offset, shape, strides } = view;
        if checked_len(&shape)? == 0 {
            return Ok(Tensor::stored(dtype, &shape, Arc::new(Vec::new()), 0));
        }
        let axes = || shape.iter().copied().zip(strides.iter().copied());
        let last =
            axes().try_fold(offset, |last, (len, stride)| last.checked_add(stride.checked_mul(len - 1)?));
        let capacity = item.len as usize / dtype.size();
        let Some(last) = last.filter(|&last| last < capacity && shape.len() == strides.len()) else {
            bail!("the tensor reaches past the end of its storage; the file is damaged");
        };
        // An expanded tensor repeats elements, which a scan need not read again.
        let unrepeated: usize = axes().filter(|&(_, stride)| stride != 0).map(|(len, _)| len).product();
        let scanned_bytes = unrepeated.min(last + 1 - offset) * dtype.size();

        let bytes = self.opened.entry(&item.name).or_insert(item.bytes(0)?);
        let (storage, start) = bytes.storage(scanned_bytes as u64);
        let strides = axes().map(|(len, stride)| if len > 1 { stride as isize } else { 0 }).collect();
        let tensor = Tensor::stored(dtype, &shape, storage, start + (offset * dtype.size()) as u64);
        let tensor = tensor.with_strides(strides);
        Ok(if self.is_big_endian { tensor.byte_swapped() } else { tensor })
    }
}
