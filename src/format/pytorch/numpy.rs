//! NumPy's arrays and scalars, as they lie in a pickle.

use std::borrow::Cow;

use super::pickle::{Id, Node, Object, Pickle, damaged};
use crate::error::Result;
use crate::format::npy::Description;

/// An array or a scalar. Its data is bytes, or a list if it holds objects.
pub(super) struct Array {
    pub description: Description,
    pub data: Id,
}

/// The bytes that a node stands for. Protocol 2 has no opcode for them, and encodes text as Latin-1.
pub(super) fn bytes<'a>(pickle: &Pickle<'a>, id: Id) -> Option<Cow<'a, [u8]>> {
    match &pickle.nodes[id] {
        Node::Bytes(bytes) => Some(Cow::Borrowed(bytes)),
        Node::Text(text) => Some(Cow::Borrowed(text.as_bytes())),
        Node::Object(object) => match pickle.call(object) {
            (("_codecs", "encode"), &[text, _]) => pickle
                .text(text)?
                .chars()
                .map(|c| u8::try_from(c).ok())
                .collect::<Option<_>>()
                .map(Cow::Owned),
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
    let code = pickle.text(kind).unwrap_or(pickle.global(kind).1);
    Some(format!("{:.1}{code:.40}", pickle.text(byte_order)?))
}

/// `None` if `object` is not one of NumPy's.
pub(super) fn array(pickle: &Pickle, object: &Object) -> Option<Result<Array>> {
    let ((module, function), arguments) = pickle.call(object);
    if !module.starts_with("numpy.") {
        return None;
    }
    let state = object.state.map_or(&[][..], |state| pickle.sequence(state));
    let (shape, dtype, is_fortran, data) = match (function, arguments, state) {
        ("scalar", &[dtype, data], _) => (Ok(Vec::new()), dtype, false, data),
        ("_reconstruct", _, &[_version, shape, dtype, is_fortran, data]) => (
            pickle.sizes(shape),
            dtype,
            matches!(pickle.nodes[is_fortran], Node::Bool(true) | Node::Int(1)),
            data,
        ),
        ("_frombuffer", &[data, dtype, shape, order], _) => {
            (pickle.sizes(shape), dtype, pickle.text(order) == Some("F"), data)
        }
        _ => return None,
    };
    Some(shape.and_then(|shape| {
        let descriptor = descriptor(pickle, dtype).ok_or_else(damaged)?;
        Ok(Array { description: Description { descriptor, shape, is_fortran }, data })
    }))
}
