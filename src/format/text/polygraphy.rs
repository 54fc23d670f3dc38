//! What `polygraphy run --save-outputs` writes: runners, their iterations, and outputs in base64.

use std::io::{BufReader, Read, SeekFrom};
use std::sync::Arc;

use base64::engine::general_purpose::STANDARD;
use base64::read::DecoderReader;

use super::tree::Node;
use crate::error::{Error, Result, bail, error};
use crate::format::contents::{Contents, Member, Run, Stored};
use crate::format::definition::HEAD_BYTES;
use crate::format::spill::{Spill, Spool};
use crate::format::{archive, npy};
use crate::tensor::InputFile;

/// The key that marks an object as one that Polygraphy encoded.
pub(super) const CLASS: &str = "polygraphy_class";

fn damaged() -> Error {
    error!(
        "Polygraphy's results are damaged, or of a kind that holds no outputs; save them with --save-outputs"
    )
}

/// One iteration's tensors, by name.
struct Iteration<'a> {
    run: Run,
    tensors: &'a [(String, Node)],
}

fn elements(node: &Node) -> Result<&[Node]> {
    match node {
        Node::List(elements) => Ok(elements),
        // An empty list reads as an empty array.
        Node::Array(array) if array.printed.tensor.len() == 0 => Ok(&[]),
        _ => Err(damaged()),
    }
}

fn iterations_of<'a>(runner: &str, list: &'a [Node]) -> Result<Vec<Iteration<'a>>> {
    let mut iterations = Vec::new();
    for (iteration, node) in list.iter().enumerate() {
        // Saved outputs wrap each iteration's tensors, and saved inputs do not.
        let wrapped = node.get("outputs").filter(|_| node.get(CLASS).is_some());
        let Node::Object(tensors) = wrapped.unwrap_or(node) else { return Err(damaged()) };
        iterations.push(Iteration { run: Run { runner: runner.into(), iteration }, tensors });
    }
    Ok(iterations)
}

fn iterations(root: &Node) -> Result<Vec<Iteration<'_>>> {
    let Some(runners) = root.get("lst") else {
        return match root {
            Node::List(list) => iterations_of("", list),
            _ => iterations_of("", std::slice::from_ref(root)),
        };
    };
    let mut iterations = Vec::new();
    for runner in elements(runners)? {
        let [Node::String(name), list] = elements(runner)? else { return Err(damaged()) };
        iterations.extend(iterations_of(name, elements(list)?)?);
    }
    Ok(iterations)
}

/// Whether `root` is saved outputs, or saved inputs: a list of dicts of arrays.
pub(super) fn recognises(root: &Node) -> bool {
    let is_encoded = |node: &Node| node.get(CLASS).is_some();
    let holds_encoded = |node: &Node| match node {
        Node::Object(entries) => entries.iter().any(|(_, node)| is_encoded(node)),
        _ => false,
    };
    match root {
        Node::List(list) => list.first().is_some_and(|first| is_encoded(first) || holds_encoded(first)),
        _ => is_encoded(root) || holds_encoded(root),
    }
}

/// A tensor is a whole `.npy` or `.pt` file, in base64.
fn tensor(file: &InputFile, node: &Node, spill: &Arc<Spill>) -> Result<Stored> {
    let node = node.get("values").unwrap_or(node);
    let decode = |text: &mut dyn Read| {
        let decoded = Spool::of(DecoderReader::new(BufReader::new(text), &STANDARD), spill);
        decoded.map_err(|cause| error!("cannot decode its base64: {cause}"))?.into_file(file.path())
    };
    let inner = match node.get("array").or(node.get("tensor")) {
        Some(Node::String(text)) => decode(&mut text.as_bytes())?,
        Some(Node::LongString(range)) => file.with(|reader| {
            reader.seek(SeekFrom::Start(range.start))?;
            decode(&mut reader.take(range.end - range.start))
        })?,
        _ => return Err(damaged()),
    };
    let format = if archive::FORMAT.marks(&inner.head(HEAD_BYTES)?) { archive::FORMAT } else { npy::FORMAT };
    match &(format.read)(&inner, spill)?.members[..] {
        [member] => member.tensor.clone(),
        _ => bail!("it does not hold exactly one tensor"),
    }
}

pub(super) fn read(file: &InputFile, root: &Node, spill: &Arc<Spill>) -> Result<Contents> {
    let iterations = iterations(root)?;
    let mut contents = Contents::in_order();
    for Iteration { run, tensors } in &iterations {
        let run = (iterations.len() > 1).then_some(run);
        for (name, node) in tensors.iter().filter(|(name, _)| name != CLASS) {
            let member = Member::of(file, name, tensor(file, node, spill));
            contents.push(Member { run: run.cloned(), ..member })?;
        }
    }
    Ok(contents)
}
