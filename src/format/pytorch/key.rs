//! Names for a dict's keys. Tensors pair by name, so a key must get the same one wherever it stands.

use super::pickle::{Id, Node, Pickle};
use super::{numpy, python};
use crate::sort::Sort;
use crate::tensor::Value;

pub(super) const MAX_NAME_BYTES: usize = 1024;
/// More than any key that a person would write, and it ends a key that contains itself.
const MAX_KEY_NODES: usize = 256;

/// `None` for a key that has nothing but its identity to go by, such as a tensor.
pub(super) fn name(pickle: &Pickle, id: Id) -> Option<String> {
    Speller { pickle, nodes_left: MAX_KEY_NODES }.spell(id)
}

/// One character too many is enough for the name to be refused.
fn shortened(text: &str) -> String {
    text.chars().take(MAX_NAME_BYTES + 1).collect()
}

struct Speller<'a> {
    pickle: &'a Pickle<'a>,
    nodes_left: usize,
}

impl Speller<'_> {
    fn spell_all(&mut self, ids: &[Id]) -> Option<Vec<String>> {
        ids.iter().map(|&id| self.spell(id)).collect()
    }

    fn spell_set(&mut self, ids: &[Id]) -> Option<String> {
        let mut parts = self.spell_all(ids)?;
        parts.order_by(Ord::cmp);
        Some(format!("{{{}}}", parts.join(",")))
    }

    fn spell(&mut self, id: Id) -> Option<String> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let pickle = self.pickle;
        match python::number(pickle, id) {
            Some(Value::Bool(true)) => return Some("True".into()),
            Some(Value::Bool(false)) => return Some("False".into()),
            Some(Value::Int(int)) => return Some(int.to_string()),
            Some(Value::Float(float)) => return Some(format!("{float:?}")),
            Some(complex) => return Some(complex.to_string()),
            None => {}
        }
        Some(match &pickle.nodes[id] {
            Node::None => "None".into(),
            Node::Text(text) => shortened(text),
            Node::Bytes(bytes) => spell_bytes(bytes),
            Node::Global { module, name } => format!("{}.{}", shortened(module), shortened(name)),
            Node::Sequence(parts) if parts.is_empty() => "()".into(),
            Node::Sequence(parts) | Node::Dict(parts) => self.spell_all(parts)?.join("."),
            Node::Set(parts) => self.spell_set(parts)?,
            Node::Object(object) => match pickle.call(object) {
                (("_codecs", "encode"), _) => spell_bytes(&numpy::bytes(pickle, id)?),
                (("builtins", "frozenset"), &[parts]) => self.spell_set(pickle.sequence(parts))?,
                ((_, class), arguments) => {
                    let mut parts = self.spell_all(arguments)?;
                    parts.extend(self.spell_all(object.state.as_slice())?);
                    if parts.is_empty() {
                        return None;
                    }
                    format!("{}({})", shortened(class), parts.join(","))
                }
            },
            _ => return None,
        })
    }
}

fn spell_bytes(bytes: &[u8]) -> String {
    format!("b'{}'", bytes[..bytes.len().min(MAX_NAME_BYTES)].escape_ascii())
}
