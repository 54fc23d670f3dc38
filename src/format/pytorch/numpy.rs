//! NumPy's arrays and scalars, as they lie in a pickle.

use std::borrow::Cow;

use super::pickle::{Id, Node, Object, Pickle, damaged};
use crate::error::Result;
use crate::format::npy_header::Description;

/// An array or a scalar. Its data is bytes, or a list if it holds objects.
pub(super) struct Array {
    pub description: Description,
    pub data: Id,
}

fn latin_1(text: &str) -> Option<Vec<u8>> {
    text.chars().map(|character| u8::try_from(character).ok()).collect()
}

/// The bytes that a node stands for. Protocol 2 has no opcode for them, and encodes text as Latin-1.
pub(super) fn bytes<'a>(pickle: &Pickle<'a>, id: Id) -> Option<Cow<'a, [u8]>> {
    match &pickle.nodes[id] {
        Node::Bytes(bytes) => Some(Cow::Borrowed(bytes)),
        Node::Text(text) => Some(Cow::Borrowed(text.as_bytes())),
        Node::Object(object) => match pickle.call(object) {
            (("_codecs", "encode"), &[text, _]) => latin_1(pickle.text(text)?).map(Cow::Owned),
            (("builtins", "bytes"), []) => Some(Cow::Borrowed(&[])),
            _ => None,
        },
        _ => None,
    }
}

/// A `numpy.dtype` as a `.npy` header would give it. ml_dtypes' types go by their names.
fn descriptor(pickle: &Pickle, id: Id) -> Option<String> {
    let dtype = pickle.object(id)?;
    let &kind = pickle.sequence(dtype.arguments).first()?;
    let &[_version, byte_order, ..] = pickle.sequence(dtype.state?) else { return None };
    let code = pickle.text(kind).unwrap_or(pickle.global_name(kind));
    Some(format!("{:.1}{code:.40}", pickle.text(byte_order)?))
}

/// `None` if `object` is not one of NumPy's.
pub(super) fn array(pickle: &Pickle, object: &Object) -> Option<Result<Array>> {
    let ((module, function), arguments) = pickle.call(object);
    if !module.starts_with("numpy.") {
        return None;
    }
    let state = object.state.map_or(&[][..], |state| pickle.sequence(state));
    let array = |shape: Result<Vec<usize>>, dtype, is_fortran, data| {
        let shape = shape?;
        let descriptor = descriptor(pickle, dtype).ok_or_else(damaged)?;
        Ok(Array { description: Description { descriptor, shape, is_fortran }, data })
    };
    match (function, arguments, state) {
        ("scalar", &[dtype, data], _) => {
            let is_fortran = false;
            Some(array(Ok(Vec::new()), dtype, is_fortran, data))
        }
        ("_reconstruct", _, &[_version, shape, dtype, is_fortran, data]) => {
            let is_fortran = matches!(pickle.nodes[is_fortran], Node::Bool(true) | Node::Int(1));
            Some(array(pickle.sizes(shape), dtype, is_fortran, data))
        }
        ("_frombuffer", &[data, dtype, shape, order], _) => {
            let is_fortran = pickle.text(order) == Some("F");
            Some(array(pickle.sizes(shape), dtype, is_fortran, data))
        }
        _ => None,
    }
}
