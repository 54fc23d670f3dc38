//! The overrides of a tolerance file. A tuned file has one for each tensor, so they are indexed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use super::{Criteria, Pattern};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Override {
    pub pattern: Pattern,
    pub criteria: Criteria,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    list: Vec<Override>,
    index: OnceLock<Index>,
}

/// The places of the overrides, by the text that a name must hold to match.
#[derive(Clone, Debug, Default)]
struct Index {
    places: HashMap<String, Vec<usize>>,
    /// The lengths of the globs' texts. A plain name is looked up whole.
    lens: BTreeSet<usize>,
}

impl Index {
    fn of(list: &[Override]) -> Self {
        let mut index = Self::default();
        for (place, Override { pattern, .. }) in list.iter().enumerate() {
            let text = pattern.required_text();
            index.places.entry(text.into()).or_default().push(place);
            if pattern.is_glob() {
                index.lens.insert(text.len());
            }
        }
        index
    }

    fn candidates(&self, name: &str) -> Vec<usize> {
        let mut pieces = HashSet::from([name]);
        for &len in self.lens.range(..=name.len()) {
            pieces.extend((0..=name.len() - len).filter_map(|start| name.get(start..start + len)));
        }
        pieces.into_iter().filter_map(|piece| self.places.get(piece)).flatten().copied().collect()
    }
}

impl Overrides {
    /// Those that match `name`, in order.
    pub fn matching(&self, name: &str) -> impl Iterator<Item = &Override> + use<'_> {
        self.matching_any(&[name])
    }

    /// Those that match any of `names`, in order.
    pub fn matching_any(&self, names: &[&str]) -> impl Iterator<Item = &Override> + use<'_> {
        let index = self.index.get_or_init(|| Index::of(&self.list));
        let mut places = BTreeSet::new();
        for name in names {
            let candidates = index.candidates(name).into_iter();
            places.extend(candidates.filter(|&place| self.list[place].pattern.matches(name)));
        }
        places.into_iter().map(|place| &self.list[place])
    }
}

impl FromIterator<Override> for Overrides {
    fn from_iter<I: IntoIterator<Item = Override>>(overrides: I) -> Self {
        Self { list: overrides.into_iter().collect(), index: OnceLock::new() }
    }
}

impl PartialEq for Overrides {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl Deref for Overrides {
    type Target = Vec<Override>;

    fn deref(&self) -> &Vec<Override> {
        &self.list
    }
}

impl DerefMut for Overrides {
    fn deref_mut(&mut self) -> &mut Vec<Override> {
        self.index.take();
        &mut self.list
    }
}
