//! Opens the inputs and pairs their tensors by name.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Status;
use super::align::Aligner;
use super::{Alignment, Comparison, Entry, Obstacle};
use crate::error::{Result, bail};
use crate::format::{self, Contents, Member, Spill, Stored};
use crate::spec::Criteria;
use crate::spec::{Pattern, Policy};

/// `--only` and `--ignore`.
#[derive(Clone, Default)]
pub(crate) struct Selection {
    pub only: Vec<Pattern>,
    pub ignore: Vec<Pattern>,
}

impl Selection {
    pub fn includes(&self, name: &str) -> bool {
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(name));
        (self.only.is_empty() || any(&self.only)) && !any(&self.ignore)
    }
}

/// An input that has been opened.
struct Input {
    label: String,
    contents: Result<Contents>,
    by_name: HashMap<String, usize>,
}

impl Input {
    fn open(path: &Path, spill: &Arc<Spill>) -> Self {
        let contents = format::open(path, spill);
        let members = contents.iter().flat_map(|contents| &contents.members);
        let by_name = members.enumerate().map(|(at, member)| (member.name.clone(), at)).collect();
        Self { label: path.display().to_string(), contents, by_name }
    }

    fn members(&self) -> &[Member] {
        self.contents.as_ref().map_or(&[], |contents| &contents.members)
    }

    fn is_ordered(&self) -> bool {
        self.contents.as_ref().is_ok_and(|contents| contents.ordered)
    }

    /// With `None`, the input's only tensor.
    fn find(&self, name: Option<&str>) -> Result<Option<(&Stored, String)>> {
        let members = &self.contents.as_ref().map_err(Clone::clone)?.members;
        let Some(&at) = name.map_or(Some(&0), |name| self.by_name.get(name)) else { return Ok(None) };
        let place = name.map_or_else(|| self.label.clone(), |name| format!("{}:{name}", self.label));
        Ok(Some((members[at].tensor.as_ref().map_err(Clone::clone)?, place)))
    }
}

/// Turns inputs into entries under one set of flags.
pub(crate) struct Loader<'a> {
    pub alignment: &'a Alignment,
    pub selection: &'a Selection,
    pub policy: &'a Policy,
    pub spill: Arc<Spill>,
}

/// A pair of files that comes with its own name and criteria.
pub(crate) struct Recorded {
    pub name: String,
    pub run: String,
    pub files: [PathBuf; 2],
    pub criteria: Criteria,
}

impl Loader<'_> {
    fn entry(
        &self,
        aligner: &Aligner,
        blank: Entry<'static>,
        sides: [&Input; 2],
        key: Option<&str>,
        notes: &mut Vec<String>,
    ) -> Entry<'static> {
        let mut decision = None;
        let mut pair = || match [sides[0].find(key)?, sides[1].find(key)?] {
            [Some(expected), Some(actual)] => {
                let aligned = aligner.align([expected.0, actual.0], [&expected.1, &actual.1], notes)?;
                decision = aligned.decision;
                let criteria = self.policy.criteria(&blank.name, &blank.own);
                Ok(aligned.pair.with_region(&criteria).map_err(|error| error.about(&actual.1))?)
            }
            found => {
                let lacking = usize::from(found[0].is_some());
                let reason =
                    format!("missing from {} ({})", ["expected", "actual"][lacking], sides[lacking].label);
                let sides = found.map(|side| match side {
                    Some((Stored::Typed(tensor), _)) => Some(tensor.clone()),
                    _ => None,
                });
                Err(Box::new(Obstacle { status: Status::Missing, reason, sides }))
            }
        };
        Entry { pair: pair(), decision, ..blank }
    }

    fn finish(&self, aligner: &Aligner, mut comparison: Comparison<'static>) -> Result<Comparison<'static>> {
        if comparison.entries.is_empty() {
            bail!(
                "--only and --ignore leave no tensor to compare; a glob such as `layer1*` must match a whole name"
            );
        }
        let unused = self
            .selection
            .only
            .iter()
            .find(|only| !comparison.entries.iter().any(|entry| only.matches(&entry.name)));
        if let Some(unused) = unused {
            bail!(
                "--only `{}` selects no tensor; a glob such as `layer1*` must match a whole name",
                unused.text
            );
        }
        comparison.validate(self.policy)?;
        let unreadable =
            |entry: &Entry| entry.pair.as_ref().is_err_and(|obstacle| obstacle.status == Status::Unreadable);
        match &comparison.entries[..] {
            [only @ Entry { pair: Err(obstacle), .. }] if unreadable(only) => bail!("{}", obstacle.reason),
            entries if entries.iter().all(|entry| entry.pair.is_ok()) => aligner.finish()?,
            _ => {}
        }
        if self.selection.only.is_empty() && self.selection.ignore.is_empty() {
            let used: HashSet<_> = comparison
                .entries
                .iter()
                .flat_map(|entry| self.policy.overrides.matching(&entry.name))
                .map(|each| &each.pattern.text)
                .collect();
            let unused: Vec<_> = self
                .policy
                .overrides
                .iter()
                .map(|each| &each.pattern.text)
                .filter(|text| !used.contains(text))
                .collect();
            comparison.notes.extend(
                (!unused.is_empty())
                    .then(|| format!("these overrides match no tensor: {}", format::some_of(&unused))),
            );
        }
        let mut seen = HashSet::new();
        comparison.notes.retain(|note| seen.insert(note.clone()));
        Ok(comparison)
    }

    /// Compares one expected with each of `actuals`, as runs.
    pub fn load(&self, expected: &Path, actuals: &[PathBuf]) -> Result<Comparison<'static>> {
        let reference = Input::open(expected, &self.spill);
        let runs: Vec<_> = actuals.iter().map(|path| Input::open(path, &self.spill)).collect();
        let inputs = || std::iter::once(&reference).chain(&runs);
        // One bad run among several is reported in its place. Otherwise there is nothing to show.
        for input in inputs().take(if runs.iter().all(|run| run.contents.is_err()) { 2 } else { 1 }) {
            input.contents.as_ref().map_err(Clone::clone)?;
        }
        let lone = inputs().all(|input| input.members().len() <= 1);
        if let Some(bare) =
            inputs().find(|input| !lone && input.members().len() == 1 && input.by_name.contains_key(""))
        {
            let many = inputs().find(|input| input.members().len() > 1).unwrap_or(bare);
            let (label, first) = (&many.label, &many.members()[0].name);
            bail!("{} is one tensor, but {label} holds several; pick one, as in {label}:{first}", bare.label);
        }

        let leader = inputs()
            .find(|input| input.is_ordered() && input.members().len() >= reference.members().len() / 2);
        let members = leader.into_iter().chain(inputs()).flat_map(Input::members);
        let mut seen = HashSet::new();
        let mut names: Vec<_> =
            members.map(|member| member.name.clone()).filter(|name| seen.insert(name.clone())).collect();
        if lone {
            let stem = expected.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let named = inputs().flat_map(Input::members).find(|member| !member.name.is_empty());
            names = vec![named.map_or(stem, |member| member.name.clone())];
        }

        let aligner = Aligner::new(self.alignment, lone);
        let mut notes: Vec<_> =
            inputs().flat_map(|input| &input.contents).flat_map(|contents| contents.notes.clone()).collect();
        let mut entries = Vec::new();
        for name in names.iter().filter(|name| self.selection.includes(name)) {
            let on_some_side = |run: &&Input| {
                lone || [&reference, *run].iter().any(|input| input.by_name.contains_key(name))
            };
            for run in runs.iter().filter(on_some_side) {
                let blank = blank_entry(name, &run.label, Criteria::default());
                entries.push(self.entry(
                    &aligner,
                    blank,
                    [&reference, run],
                    (!lone).then_some(name),
                    &mut notes,
                ));
            }
        }
        let is_unnamed = inputs().flat_map(Input::members).all(|member| member.name.is_empty());
        self.finish(&aligner, Comparison { entries, notes, is_unnamed })
    }

    /// Compares pairs that each have their own expected. The runs of a name must be adjacent.
    pub fn load_recorded(&self, recorded: &[Recorded]) -> Result<Comparison<'static>> {
        let (aligner, mut comparison) = (Aligner::new(self.alignment, true), Comparison::default());
        for record in recorded.iter().filter(|record| self.selection.includes(&record.name)) {
            let sides = record.files.each_ref().map(|path| Input::open(path, &self.spill));
            let blank = blank_entry(&record.name, &record.run, record.criteria.clone());
            comparison.entries.push(self.entry(
                &aligner,
                blank,
                sides.each_ref(),
                None,
                &mut comparison.notes,
            ));
        }
        self.finish(&aligner, comparison)
    }
}

fn blank_entry(name: &str, run: &str, own: Criteria) -> Entry<'static> {
    let pair =
        Err(Box::new(Obstacle { status: Status::Missing, reason: String::new(), sides: [None, None] }));
    Entry { name: name.into(), run: run.into(), pair, own, decision: None }
}
