//! PyTorch's `.pt`: a pickle that describes the tensors, and a zip member for each storage.

use std::collections::HashMap;
use std::sync::Arc;

use super::archive::Item;
use super::pickle::{self, Id, Node, Object};
use super::{Contents, Format, Stored};
use crate::error::{Error, Result, bail, error};
use crate::tensor::{DType, InputFile, Storage, Tensor, checked_len};
use crate::text::joined;

const MAX_PICKLE_BYTES: u64 = 64 << 20;
const MAX_NESTING: usize = 64;
/// Shared references can make a small pickle describe a vast tree.
const MAX_VISITS: usize = 4_000_000;
const MAX_NAME_BYTES: usize = 1024;

pub(super) const LEGACY_FORMAT: Format = Format {
    name: "an old PyTorch file",
    endings: &[],
    marked: Some(|head| {
        head.starts_with(&[0x80]) && head.windows(6).any(|bytes| bytes == b"\x8a\x0a\x6c\xfc\x9c\x46")
    }),
    read: |_, _| {
        bail!(
            "PyTorch's old non-zip format is not supported; re-save it: torch.save(torch.load(PATH), NEW_PATH)"
        )
    },
};

struct Reader<'a> {
    file: &'a InputFile,
    nodes: &'a [Node<'a>],
    items: HashMap<&'a str, &'a Item>,
    /// Tensors that share a storage share its inflated bytes too.
    storages: HashMap<&'a str, (Arc<dyn Storage>, u64)>,
    big_endian: bool,
    visits: usize,
    ancestors: Vec<Id>,
    path: Vec<String>,
    skipped: Vec<String>,
    contents: Contents,
}

pub(super) fn read(file: &InputFile, items: &[Item], root: &str) -> Result<Contents> {
    let items: HashMap<_, _> = items
        .iter()
        .filter_map(|item| Some((item.name.strip_prefix(root)?.strip_prefix('/')?, item)))
        .collect();
    let bytes = items["data.pkl"].bytes(MAX_PICKLE_BYTES)?;
    let pickle = pickle::parse(&bytes)?;
    let byte_order = items.get("byteorder").map(|item| item.bytes(64)).transpose()?;
    let mut reader = Reader {
        file,
        nodes: &pickle.nodes,
        items,
        storages: HashMap::new(),
        big_endian: byte_order.is_some_and(|order| order == b"big"),
        visits: 0,
        ancestors: Vec::new(),
        path: Vec::new(),
        skipped: Vec::new(),
        contents: Contents { ordered: true, ..Contents::default() },
    };
    reader.visit(pickle.root)?;
    reader.contents.note_skipped(file.path(), "entries that are not tensors", &reader.skipped);
    Ok(reader.contents)
}

fn malformed() -> Error {
    error!("the tensor's description is damaged; save the file again")
}

impl<'a> Reader<'a> {
    fn sequence(&self, id: Id) -> &'a [Id] {
        match &self.nodes[id] {
            Node::Sequence(ids) => ids,
            _ => &[],
        }
    }

    fn global(&self, id: Id) -> (&'a str, &'a str) {
        match self.nodes[id] {
            Node::Global { module, name } => (module, name),
            _ => ("", ""),
        }
    }

    fn size(&self, id: Id) -> Result<usize> {
        match self.nodes[id] {
            Node::Int(value) => value.try_into().map_err(|_| malformed()),
            _ => Err(malformed()),
        }
    }

    fn key(&self, id: Id) -> Option<String> {
        match &self.nodes[id] {
            Node::Text(text) => Some(text.chars().take(MAX_NAME_BYTES + 1).collect()),
            Node::Int(value) => Some(value.to_string()),
            Node::Float(value) => Some(format!("{value:?}")),
            Node::Bool(value) => Some(if *value { "True" } else { "False" }.into()),
            _ => None,
        }
    }

    fn name(&self) -> String {
        // A whole module keeps its tensors under these; without them, its names match its state dict's.
        let parts =
            self.path.iter().filter(|part| !["_modules", "_parameters", "_buffers"].contains(&part.as_str()));
        joined(parts, ".")
    }

    fn visit(&mut self, id: Id) -> Result<()> {
        self.visits += 1;
        let name_len: usize = self.path.iter().map(String::len).sum();
        if self.ancestors.len() > MAX_NESTING || self.visits > MAX_VISITS || name_len > MAX_NAME_BYTES {
            bail!("past the limit of {MAX_NESTING} levels, 4,000,000 entries or 1,024 bytes in a name");
        }
        if self.ancestors.contains(&id) {
            return Ok(());
        }
        let (tensors, skipped) = (self.contents.members.len(), self.skipped.len());
        self.ancestors.push(id);
        match &self.nodes[id] {
            Node::Sequence(elements) => self.visit_elements(elements)?,
            Node::Dict(items) => self.visit_items(items)?,
            Node::Object(object) => self.visit_object(object)?,
            _ => {}
        }
        self.ancestors.pop();
        // A branch without tensors is reported once, by its own name.
        if self.contents.members.len() == tensors {
            self.skipped.truncate(skipped);
            self.skipped.extend(Some(self.name()).filter(|name| !name.is_empty() && skipped < 10_000));
        }
        Ok(())
    }

    fn visit_as(&mut self, part: String, id: Id) -> Result<()> {
        self.path.push(part);
        self.visit(id)?;
        self.path.pop();
        Ok(())
    }

    fn visit_elements(&mut self, elements: &[Id]) -> Result<()> {
        elements.iter().enumerate().try_for_each(|(place, &id)| self.visit_as(place.to_string(), id))
    }

    fn visit_items(&mut self, items: &[Id]) -> Result<()> {
        for (place, &[key, value]) in items.as_chunks().0.iter().enumerate() {
            let parts: Option<Vec<_>> =
                self.sequence(key).iter().take(8).map(|&part| self.key(part)).collect();
            let tuple = parts.filter(|parts| !parts.is_empty()).map(|parts| parts.join("."));
            self.visit_as(self.key(key).or(tuple).unwrap_or_else(|| place.to_string()), value)?;
        }
        Ok(())
    }

    fn visit_object(&mut self, object: &'a Object) -> Result<()> {
        let (mut callee, mut arguments) = (self.global(object.callee), self.sequence(object.arguments));
        if let (("torch._tensor", "_rebuild_from_type_v2"), &[inner, _, inner_arguments, _]) =
            (callee, arguments)
        {
            (callee, arguments) = (self.global(inner), self.sequence(inner_arguments));
        }
        match (callee, arguments) {
            (("torch._utils", "_rebuild_parameter" | "_rebuild_parameter_with_state"), &[data, ..]) => {
                self.visit(data)
            }
            (("torch._utils", function), _) if function.starts_with("_rebuild") => {
                let tensor = self.tensor(function, arguments).map(Stored::Typed);
                self.contents.push(self.file, &self.name(), tensor)
            }
            // A dict subclass repeats its items in its state, or keeps only metadata there.
            _ if !object.items.is_empty() => self.visit_items(&object.items),
            _ if !object.elements.is_empty() => self.visit_elements(&object.elements),
            // PyTorch's named results, such as `topk`'s, take their fields as one tuple.
            (("torch.return_types", _), &[fields, ..]) => self.visit(fields),
            _ => self
                .visit_elements(arguments)
                .and_then(|()| object.state.map_or(Ok(()), |state| self.visit(state))),
        }
    }

    fn tensor(&mut self, function: &str, arguments: &[Id]) -> Result<Tensor<'static>> {
        let (dtype, flags) = match function {
            "_rebuild_tensor" | "_rebuild_tensor_v2" => (None, arguments.get(6)),
            "_rebuild_tensor_v3" => (arguments.get(6), arguments.get(7)),
            "_rebuild_qtensor" => bail!("a quantised tensor; save its .int_repr() or its .dequantize()"),
            _ => bail!(
                "a sparse, nested or device tensor; save it dense and on the CPU, as t.to_dense().cpu()"
            ),
        };
        if flags.is_some_and(|&flags| matches!(&self.nodes[flags], Node::Dict(flags) if !flags.is_empty())) {
            bail!("a lazily negated or conjugated view; save its .clone()");
        }
        let &[storage, offset, shape, strides, ..] = arguments else { return Err(malformed()) };
        let Node::Persistent(storage) = self.nodes[storage] else { return Err(malformed()) };
        let &[_, class, key, ..] = self.sequence(storage) else { return Err(malformed()) };
        let Node::Text(key) = self.nodes[key] else { return Err(malformed()) };
        let dtype = element_type(self.global(*dtype.unwrap_or(&class)).1)?;

        let sizes =
            |id| self.sequence(id).iter().take(128).map(|&id| self.size(id)).collect::<Result<Vec<_>>>();
        let (offset, shape, strides) = (self.size(offset)?, sizes(shape)?, sizes(strides)?);
        let item = self.items.get(format!("data/{key}").as_str()).ok_or_else(malformed)?;
        if checked_len(&shape)? == 0 {
            return Ok(Tensor::stored(dtype, &shape, Arc::new(Vec::new()), 0));
        }
        let last = shape
            .iter()
            .zip(&strides)
            .try_fold(offset, |last, (len, stride)| last.checked_add(stride.checked_mul(len - 1)?));
        if shape.len() != strides.len()
            || last.is_none_or(|last| last as u64 >= item.len / dtype.size() as u64)
        {
            bail!("the tensor reaches past the end of its storage; the file is damaged");
        }
        let (storage, start) = self.storages.entry(key).or_insert(item.storage()?).clone();
        let strides =
            shape.iter().zip(strides).map(|(&len, stride)| if len > 1 { stride as isize } else { 0 });
        let tensor = Tensor::stored(dtype, &shape, storage, start + (offset * dtype.size()) as u64);
        let tensor = tensor.with_strides(strides.collect());
        Ok(if self.big_endian { tensor.byte_swapped() } else { tensor })
    }
}

/// The dtype for a storage class such as `FloatStorage`, or for a name such as `float8_e5m2`.
fn element_type(name: &str) -> Result<DType> {
    let name = name.trim_end_matches("Storage");
    Ok(match name {
        "Float" => DType::F32,
        "Long" => DType::I64,
        "Int" => DType::I32,
        "Short" => DType::I16,
        "Char" => DType::I8,
        "Byte" => DType::U8,
        _ => name.parse().map_err(|_| error!("the dtype {name:.40} is not supported; save it as float32"))?,
    })
}
