//! Python's numbers, and lists of them.

use std::sync::Arc;

use super::numpy;
use super::pickle::{Id, Node, Object, Pickle};
use crate::format::contents::Stored;
use crate::tensor::{MAX_RANK, Value};

/// A bool, an int, a float or a complex, or one of NumPy's scalars.
pub(super) fn number(pickle: &Pickle, id: Id) -> Option<Value> {
    match &pickle.nodes[id] {
        Node::Bool(value) => Some(Value::Bool(*value)),
        Node::Int(value) => Some(Value::Int(*value)),
        Node::Float(value) => Some(Value::Float(*value)),
        Node::Object(object) => match pickle.call(object) {
            (("builtins", "complex"), &[re, im]) => match (&pickle.nodes[re], &pickle.nodes[im]) {
                (&Node::Float(re), &Node::Float(im)) => Some(Value::Complex { re, im }),
                _ => None,
            },
            ((_, "scalar"), _) => numpy_scalar(pickle, object),
            _ => None,
        },
        _ => None,
    }
}

fn numpy_scalar(pickle: &Pickle, object: &Object) -> Option<Value> {
    let scalar = numpy::array(pickle, object)?.ok()?;
    let len = scalar.description.data_len().ok()?;
    let bytes = numpy::bytes(pickle, scalar.data).filter(|bytes| bytes.len() as u64 == len)?;
    match scalar.description.tensor(Arc::new(bytes.into_owned()), 0, len).ok()? {
        Stored::Typed(tensor) => Some(tensor.get(&[]).ok()?.0),
        _ => None,
    }
}

/// Finds the numbers of nested lists that make an array.
pub(super) struct Lists<'a> {
    pub pickle: &'a Pickle<'a>,
    /// Shared references can make a small pickle describe vast lists.
    pub visits_left: usize,
}

impl Lists<'_> {
    /// The shape that the first number suggests, if there is a number where the first would be.
    pub fn shape(&self, mut id: Id) -> Option<Vec<usize>> {
        let mut shape = Vec::new();
        while let elements @ [first, ..] = self.pickle.sequence(id)
            && shape.len() < MAX_RANK
        {
            shape.push(elements.len());
            id = *first;
        }
        number(self.pickle, id).map(|_| shape)
    }

    /// Visits the numbers in C order, for as long as they fit `shape` and `visit` returns true.
    pub fn all(&mut self, id: Id, shape: &[usize], visit: &mut impl FnMut(Value) -> bool) -> bool {
        if self.visits_left == 0 {
            return false;
        }
        self.visits_left -= 1;
        let Some((&len, inner)) = shape.split_first() else {
            return number(self.pickle, id).is_some_and(visit);
        };
        let elements = self.pickle.sequence(id);
        elements.len() == len && elements.iter().all(|&element| self.all(element, inner, visit))
    }
}
