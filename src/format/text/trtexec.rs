//! What `trtexec --exportOutput` writes: a list of outputs, each with a name, dimensions and flat values.

use super::tree::Node;
use crate::error::{Result, bail, error};
use crate::format::contents::{Contents, Member, Stored};
use crate::format::numbers::LOST_DIGITS;
use crate::format::printed::Printed;
use crate::tensor::InputFile;

struct Output<'a> {
    name: &'a str,
    dimensions: &'a str,
    values: &'a Node,
}

impl<'a> Output<'a> {
    fn of(node: &'a Node) -> Option<Self> {
        let Node::Object(entries) = node else { return None };
        let output = Self {
            name: node.get("name")?.string()?,
            dimensions: node.get("dimensions")?.string()?,
            values: node.get("values")?,
        };
        // Anything more would be dropped, so such a file is read as plain JSON.
        (entries.len() == 3).then_some(output)
    }

    fn shape(&self) -> Result<Vec<usize>> {
        if ["", "scalar"].contains(&self.dimensions) {
            return Ok(Vec::new());
        }
        let lens = self.dimensions.split('x').map(|len| len.trim().parse().ok()).collect::<Option<_>>();
        lens.ok_or_else(|| error!("the dimensions `{}` are not a shape, such as 1x1000", self.dimensions))
    }

    fn tensor(&self) -> Result<Stored> {
        let Node::Array(array) = self.values else { bail!("the values are not numbers") };
        let tensor = array.printed.tensor.reshaped(&self.shape()?)?;
        Ok(Stored::Text(Printed { tensor, ..array.printed.clone() }))
    }
}

/// `None` if `root` is something else.
pub(super) fn read(file: &InputFile, root: &Node) -> Result<Option<Contents>> {
    let Node::List(list) = root else { return Ok(None) };
    let Some(outputs) = list.iter().map(Output::of).collect::<Option<Vec<_>>>() else { return Ok(None) };
    let mut contents = Contents::default();
    for output in outputs {
        contents.push(Member::of(file, output.name, output.tensor()))?;
        if matches!(output.values, Node::Array(array) if array.lost_digits) {
            contents.leave_out(file, output.name, LOST_DIGITS);
        }
    }
    Ok(Some(contents))
}
