//! A tolerance file on disk. Its paths start from its own folder, so that it works from anywhere.

use std::path::{Path, PathBuf};

use super::parse::parse;
use super::text::to_text;
use crate::error::{Error, Result};
use crate::spec::Policy;
use crate::store::{read_text, write_text};

fn with_inputs_moved(mut policy: Policy, moved: &dyn Fn(&Path) -> PathBuf) -> Policy {
    policy.flags.setup.move_inputs(moved);
    policy.defaults.setup.move_inputs(moved);
    for each in policy.overrides.iter_mut() {
        each.criteria.setup.move_inputs(moved);
    }
    policy
}

pub(crate) fn read(path: &Path) -> Result<Policy> {
    let policy = read_text(path).and_then(|text| parse(&text)).map_err(|error| Error::io(path, error))?;
    let folder = path.parent().unwrap_or(Path::new(""));
    Ok(Policy { file: path.canonicalize().ok(), ..with_inputs_moved(policy, &|input| folder.join(input)) })
}

/// `policy`, with its paths as the file at `path` would spell them.
pub(super) fn relative_to(path: &Path, policy: &Policy) -> Policy {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.into());
    let mut folder = absolute(path);
    folder.pop();
    with_inputs_moved(policy.clone(), &|input| {
        let input = absolute(input);
        input.strip_prefix(&folder).unwrap_or(&input).into()
    })
}

/// Saves a new file that judges as `policy` does.
pub(crate) fn write(path: &Path, policy: &Policy) -> Result<()> {
    write_text(path, &to_text(&relative_to(path, policy)))
}
