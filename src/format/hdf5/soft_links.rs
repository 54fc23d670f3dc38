//! Gives the datasets behind each soft link the link's name too, as h5py shows them.

use std::collections::BTreeMap;
use std::ops::Bound;

use crate::error::{Result, bail};
use crate::format::contents::{Contents, MAX_TENSORS, Member};

/// HDF5's own limit on the links in one path.
const MAX_HOPS: usize = 16;

pub(super) fn child(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.into() } else { format!("{parent}/{name}") }
}

/// The items at `path` or below it, each with the rest of its path.
fn at_or_below<'a, T>(items: &'a BTreeMap<String, T>, path: &str) -> Vec<(&'a str, &'a T)> {
    let prefix = child(path, "");
    let later = items.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
    let below = later.take_while(|(name, _)| name.starts_with(&prefix));
    let all = items.get_key_value(path).into_iter().chain(below);
    all.map(|(name, item)| (&name[path.len()..], item)).collect()
}

/// Each soft link's path, with its target as the file spells it.
#[derive(Default)]
pub(super) struct SoftLinks(pub BTreeMap<String, String>);

impl SoftLinks {
    /// The path without links that `link` leads to. `hops` counts the links on the way.
    fn resolve(&self, link: &str, hops: &mut usize) -> Option<String> {
        let Some(target) = self.0.get(link) else { return Some(link.into()) };
        *hops += 1;
        if *hops > MAX_HOPS {
            return None;
        }
        let parent = link.rsplit_once('/').map_or("", |(parent, _)| parent);
        let mut path = if target.starts_with('/') { String::new() } else { parent.into() };
        for part in target.split('/').filter(|part| !matches!(*part, "" | ".")) {
            path = self.resolve(&child(&path, part), hops)?;
        }
        Some(path)
    }

    /// Adds a member for each dataset behind a link. Returns the links that lead to none.
    pub fn add_members(&self, contents: &mut Contents) -> Result<Vec<String>> {
        if self.0.is_empty() {
            return Ok(Vec::new());
        }
        let members: BTreeMap<_, _> =
            contents.members.iter().map(|member| (member.name.clone(), member.clone())).collect();
        let mut unused = Vec::new();
        let mut visits = 0;
        for first in self.0.keys() {
            let count_before = contents.members.len();
            // Each name, with the links that were followed to reach it.
            let mut pending = vec![(first.clone(), vec![first.as_str()])];
            while let Some((name, followed)) = pending.pop() {
                let Some(path) = self.resolve(followed[followed.len() - 1], &mut 0) else { continue };
                // A link to a group that holds it would lead in a circle.
                if followed.iter().any(|link| link.starts_with(&child(&path, ""))) {
                    continue;
                }
                for (rest, member) in at_or_below(&members, &path) {
                    contents.push(Member { name: format!("{name}{rest}"), ..member.clone() })?;
                }
                for (rest, _) in at_or_below(&self.0, &path) {
                    let link = self.0.get_key_value(&format!("{path}{rest}")).map(|(link, _)| link.as_str());
                    pending.push((format!("{name}{rest}"), followed.iter().copied().chain(link).collect()));
                    visits += followed.len();
                }
                if visits > MAX_TENSORS {
                    bail!("its soft links lead to more than 200,000 others, which is the limit");
                }
            }
            if contents.members.len() == count_before {
                unused.push(first.clone());
            }
        }
        Ok(unused)
    }
}
