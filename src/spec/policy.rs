//! Which criteria apply to which tensor: flags, a tolerance file's defaults, and its overrides by name.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use globset::{Glob, GlobMatcher};

use super::Criteria;
use crate::error::{Result, error};

/// A glob over tensor names. `*` crosses `/` and `.`, and a name always matches itself.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub text: String,
    /// `None` for a plain name, which spares thousands of overrides a compiled matcher each.
    matcher: Option<GlobMatcher>,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        if !text.contains(['*', '?', '[', '{', '\\']) {
            return Ok(Self::literal(text));
        }
        if text.len() > 1024 {
            return Err(error!("a glob may have at most 1,024 bytes"));
        }
        let glob = Glob::new(text).map_err(|cause| error!("`{text}` is not a glob: {}", cause.kind()))?;
        // Unlike a lone matcher, a set reports a pattern that is too complex instead of panicking.
        globset::GlobSet::new([&glob]).map_err(|_| error!("the glob `{text}` is too complex"))?;
        Ok(Self { text: text.into(), matcher: Some(glob.compile_matcher()) })
    }

    pub fn literal(name: &str) -> Self {
        Self { text: name.into(), matcher: None }
    }

    pub fn is_glob(&self) -> bool {
        self.matcher.is_some()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.text == name || self.matcher.as_ref().is_some_and(|matcher| matcher.is_match(name))
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.is_glob() == other.is_glob()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Override {
    pub pattern: Pattern,
    pub criteria: Criteria,
}

/// A list of overrides. A tuned file has one for each tensor, so they are looked up by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    list: Vec<Override>,
    /// The places of the plain names, and under `None` of the globs.
    places: OnceLock<HashMap<Option<String>, Vec<usize>>>,
}

impl Overrides {
    /// In order.
    pub fn matching(&self, name: &str) -> impl Iterator<Item = &Override> {
        let places = self.places.get_or_init(|| {
            let mut places: HashMap<_, Vec<_>> = HashMap::new();
            for (place, Override { pattern, .. }) in self.list.iter().enumerate() {
                places.entry((!pattern.is_glob()).then(|| pattern.text.clone())).or_default().push(place);
            }
            places
        });
        let mut found: Vec<_> =
            [None, Some(name.into())].iter().filter_map(|key| places.get(key)).flatten().copied().collect();
        found.sort_unstable();
        found.into_iter().map(|place| &self.list[place]).filter(move |each| each.pattern.matches(name))
    }
}

impl FromIterator<Override> for Overrides {
    fn from_iter<I: IntoIterator<Item = Override>>(overrides: I) -> Self {
        Self { list: overrides.into_iter().collect(), places: OnceLock::new() }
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
        self.places.take();
        &mut self.list
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Policy {
    pub defaults: Criteria,
    /// These beat the defaults.
    pub flags: Criteria,
    /// These beat the flags, and a later one beats an earlier one.
    pub overrides: Overrides,
    /// The names from `--exact`.
    pub exact: Vec<Pattern>,
}

impl Policy {
    /// `own` is what the tensor was captured with. Everything else beats it.
    pub fn criteria(&self, name: &str, own: &Criteria) -> Criteria {
        let matching = self.overrides.matching(name);
        let criteria =
            matching.fold(self.flags.over(&self.defaults.over(own)), |base, rule| rule.criteria.over(&base));
        if self.exact.iter().any(|pattern| pattern.matches(name)) { criteria.exact(true) } else { criteria }
    }
}
