//! Opens the inputs, and turns their tensors into entries.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::align::{Aligned, Aligner, PairSpec, pair_of};
use super::decode::Scope;
use super::input::Input;
use super::pairing::{self, Counterpart};
use super::side::{ACTUAL, EXPECTED};
use super::{
    Alignment, Collection, Comparison, Entry, Selection, Status, Uncompared, columns, review, skipped,
};
use crate::error::{Result, bail};
use crate::format::{Member, Role, SkippedKind, Spill, some_of};
use crate::parallel::Parallel;
use crate::sort::Sort;
use crate::spec::{Criteria, PairBy, Policy};
use crate::tensor::Tensor;
use crate::text::counted;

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

/// One actual, with the expected that it is held to.
struct Run<'a> {
    sides: [&'a Input; 2],
    counterparts: HashMap<String, Counterpart>,
}

/// One name in one run, before its tensors are read.
struct Request<'a> {
    name: &'a str,
    sides: [&'a Input; 2],
    members: [Option<&'a Member>; 2],
    own: Criteria,
    /// Whether an input's label is enough to say which tensor is meant.
    is_lone: bool,
}

fn missing(request: &Request, wanted: Option<&str>) -> Box<Uncompared<'static>> {
    let (side, name) =
        if request.members[EXPECTED].is_none() { (EXPECTED, "expected") } else { (ACTUAL, "actual") };
    let mut reason = format!("missing from {name} ({})", request.sides[side].label);
    if let Some(wanted) = wanted {
        reason += &format!(", which has no `{wanted}`");
    }
    let mut status = Status::Missing;
    if let Some(part) = request.sides[side].skipped_as(wanted.unwrap_or(request.name)) {
        reason += &format!("; {}: {}", part.place, part.why);
        if part.kind == SkippedKind::Data {
            status = Status::Unreadable;
        }
    }
    let sides = request.members.map(|member| member?.tensor.as_ref().ok()?.tensor().cloned());
    Box::new(Uncompared { status, reason, sides })
}

impl<'a> Entry<'a> {
    fn aligned(name: &str, run: &str, aligned: Result<Aligned<'a>, Box<Uncompared<'a>>>) -> Self {
        match aligned {
            Ok(Aligned { pair, decision }) => Self { decision, ..Self::new(name, run, Ok(pair)) },
            Err(uncompared) => Self::new(name, run, Err(uncompared)),
        }
    }
}

/// Pairs a packed buffer's values for each row. Of the matrix's region, the rows apply to them.
fn per_row(
    sides: [Tensor<'static>; 2],
    criteria: &Criteria,
    matrix: &[usize],
) -> Result<Aligned<'static>, Box<Uncompared<'static>>> {
    let mut pair = pair_of(sides)?;
    if let Some(slices) = criteria.slices()? {
        let picks = slices.resolve(matrix).map_err(|error| error.about("--region"))?;
        pair.region = Some(picks[..1].to_vec());
    }
    Ok(Aligned { pair, decision: None })
}

/// Whether some input holds several tensors. One that is unnamed cannot stand beside several.
fn scope_of(inputs: &[&Input]) -> Result<Scope> {
    let Some(many) = inputs.iter().find(|input| input.tensor_count() > 1) else {
        // One side's tensor may be an empty list or a single number on the other, and must then meet that.
        let is_aside_in =
            |input: &Input, name| input.member(name).is_some_and(|member| input.is_aside(member));
        let mut names = inputs.iter().flat_map(|input| input.tensors()).map(|member| member.name.as_str());
        let is_contested = names.any(|name| inputs.iter().any(|input| is_aside_in(input, name)));
        return Ok(if is_contested { Scope::Many } else { Scope::Lone });
    };
    if let Some(bare) = inputs.iter().find(|input| input.members().len() == 1 && input.member("").is_some()) {
        let label = &many.label;
        let first = many.tensors().next().map_or("NAME", |member| &member.name);
        bail!("{} is one tensor, but {label} holds several; pick one, as in {label}:{first}", bare.label);
    }
    Ok(Scope::Many)
}

/// Every name, in the order of the first input that keeps one. The first input is expected.
fn names_in_order<'a>(inputs: &[&'a Input]) -> Vec<&'a str> {
    // An input with under half of expected's tensors would leave most of them out of order.
    let is_leader =
        |input: &&&Input| input.is_ordered() && input.members().len() >= inputs[0].members().len() / 2;
    let members = inputs.iter().find(is_leader).into_iter().chain(inputs).flat_map(|input| input.members());
    let mut seen = HashSet::new();
    members.map(|member| member.name.as_str()).filter(|&name| seen.insert(name)).collect()
}

/// The names of the values that only accompany the tensors, in every input that has them.
fn aside_names<'a>(inputs: &[&'a Input]) -> Vec<&'a str> {
    let is_aside_in = |input: &Input, name| input.member(name).is_none_or(|member| input.is_aside(member));
    let mut names = names_in_order(inputs);
    names.retain(|&name| inputs.iter().all(|input| is_aside_in(input, name)));
    names
}

/// One bad run among several is reported in its place. Without expected or any good run, there is nothing
/// to show.
fn require_readable(references: &[Input], files: &[Vec<Input>]) -> Result<()> {
    let has_good_run = files.iter().flatten().any(|run| run.contents.is_ok());
    let first_bad_run = files.iter().flatten().next().filter(|_| !has_good_run);
    for input in references.iter().chain(first_bad_run) {
        input.contents.as_ref().map_err(Clone::clone)?;
    }
    Ok(())
}

/// Where expected holds several runs, each meets one run of actual.
fn require_as_many_runs(expected: &Path, references: &[Input], actual: &Path, runs: &[Input]) -> Result<()> {
    if references.len() > 1 && runs.len() != references.len() && runs[0].contents.is_ok() {
        bail!(
            "{} holds {}, and {} holds {}; save as many of each, or pick a runner with FILE:RUNNER",
            expected.display(),
            counted(references.len(), "run"),
            actual.display(),
            counted(runs.len(), "run")
        );
    }
    Ok(())
}

impl Loader<'_> {
    fn align(
        &self,
        aligner: &Aligner,
        request: &Request,
        notes: &mut Vec<String>,
    ) -> Result<Aligned<'static>, Box<Uncompared<'static>>> {
        for (input, member) in request.sides.iter().zip(request.members) {
            input.contents.as_ref().map_err(Clone::clone)?;
            if let Some(Member { tensor: Err(error), .. }) = member {
                return Err(error.clone().into());
            }
        }
        let criteria = self.policy.criteria(request.name, &request.own);
        let [Some(expected), Some(actual)] = request.members else {
            return Err(missing(request, criteria.setup.actual.as_deref()));
        };
        let place = |input: &Input, member: &Member| {
            if request.is_lone { input.label.clone() } else { format!("{}:{}", input.label, member.name) }
        };
        let places = [place(request.sides[EXPECTED], expected), place(request.sides[ACTUAL], actual)];
        let places = places.each_ref().map(String::as_str);
        let mut stored = [expected.tensor.clone()?, actual.tensor.clone()?];
        if self.policy.pair_by != PairBy::Order
            && let Some(reordered) = columns::in_expected_order(stored.each_ref())?
        {
            stored[ACTUAL] = reordered;
            notes.push(format!(
                "the columns of {} were put in expected's order, by their names",
                places[ACTUAL]
            ));
        }
        let stored = stored.each_ref();
        if request.sides[EXPECTED].is_aside(expected) && request.sides[ACTUAL].is_aside(actual) {
            // Views, masks and scales are meant for the tensors.
            let sides = aligner.decoder.read_asides(stored, places, notes)?;
            return Ok(Aligned { pair: pair_of(sides)?, decision: None });
        }
        let sides = aligner.decoder.read(stored, places, notes)?;
        let has_role = |role| expected.role == role || actual.role == role;
        if let Some(matrix) = self.alignment.decoding.packed.as_ref().filter(|_| has_role(Role::PerRow)) {
            return per_row(sides, &criteria, &matrix.shape);
        }
        let mut aligned = aligner.align(&PairSpec {
            names: [&expected.name, &actual.name],
            place: if request.is_lone { places[ACTUAL] } else { request.name },
            sides,
            criteria,
        })?;
        aligned.pair.ratio_of_region = has_role(Role::BesidePerRow);
        let quantised = [expected, actual].into_iter().filter_map(|member| member.role.precision());
        let narrowest = quantised.min_by_key(|precision| precision.significand_bits());
        aligned.pair.precision = aligned.pair.precision.or(narrowest);
        Ok(aligned)
    }

    fn entry(&self, aligner: &Aligner, request: Request, notes: &mut Vec<String>) -> Entry<'static> {
        let mut aligned = self.align(aligner, &request, notes);
        if let Ok(Aligned { pair, .. }) = &mut aligned {
            pair.digits = request.members.iter().filter_map(|member| member.as_ref()?.digits).min();
        }
        let actual_name = request.members[ACTUAL]
            .map(|member| if member.name.is_empty() { request.name } else { &member.name });
        Entry {
            actual_name: actual_name.map(Into::into),
            ..Entry::aligned(request.name, &request.sides[ACTUAL].label, aligned).with_own(request.own)
        }
    }

    /// Adds the entries of inputs that hold one tensor each, whatever their names.
    fn add_lone(&self, aligner: &Aligner, runs: &[Run], stem: &str, comparison: &mut Comparison<'static>) {
        let members = runs.iter().flat_map(|run| run.sides).flat_map(Input::tensors);
        let named = members.map(|member| member.name.as_str()).find(|name| !name.is_empty());
        comparison.is_unnamed = named.is_none();
        let name = named.unwrap_or(stem);
        for Run { sides, .. } in runs {
            let own = Criteria {
                shown_as: named.is_none().then(|| sides[ACTUAL].label.clone()),
                ..Criteria::new()
            };
            if self.selection.includes_any(&own.names_with(name)) {
                let members = sides.map(|input| input.tensors().next());
                let request = Request { name, sides: *sides, members, own, is_lone: true };
                comparison.entries.push(self.entry(aligner, request, &mut comparison.notes));
            }
        }
    }

    fn request<'r>(&self, run: &Run<'r>, name: &'r str) -> Request<'r> {
        let [expected, actual] = run.sides;
        let mut own = expected.criteria_for(name).over(&actual.criteria_for(name));
        if let Some(counterpart) = run.counterparts.get(name) {
            own.setup = counterpart.setup.clone();
        }
        let own_member = expected.member(name);
        let goes_by_name =
            self.policy.pair_by == PairBy::Names || own_member.is_some_and(|member| member.optional);
        let counterpart = match self.policy.criteria(name, &own).setup.actual {
            Some(other_name) => actual.member(&other_name),
            None => actual.member(name).filter(|_| goes_by_name),
        };
        Request { name, sides: run.sides, members: [own_member, counterpart], own, is_lone: false }
    }

    /// Adds an entry for each of `names` in each run that has it on some side.
    fn add_named(
        &self,
        aligner: &Aligner,
        runs: &[Run],
        names: &[&str],
        comparison: &mut Comparison<'static>,
    ) {
        let mut one_sided = Vec::new();
        comparison.entries.reserve(names.len());
        for &name in names.iter().filter(|name| self.selection.includes(name)) {
            for run in runs {
                let request = self.request(run, name);
                match request.members {
                    [None, None] => {}
                    [Some(member), None] if run.sides[EXPECTED].is_aside(member) => one_sided.push(name),
                    [None, Some(member)] if run.sides[ACTUAL].is_aside(member) => one_sided.push(name),
                    _ => {
                        let mut entry = self.entry(aligner, request, &mut comparison.notes);
                        if let Some(counterpart) = run.counterparts.get(name) {
                            counterpart.qualify(&mut entry);
                        }
                        comparison.entries.push(entry);
                    }
                }
            }
        }
        one_sided.dedup();
        if !one_sided.is_empty() {
            comparison.left_out.push(format!(
                "{} that only one side has: {}",
                counted(one_sided.len(), "value"),
                some_of(&one_sided)
            ));
        }
    }

    /// Adds expected's tensors under a pairing that is not by name. Actual's other tensors are left out.
    fn add_paired(&self, aligner: &Aligner, runs: &[Run], comparison: &mut Comparison<'static>) {
        let mut names = names_in_order(&runs.iter().map(|run| run.sides[EXPECTED]).collect::<Vec<_>>());
        let [expected, actual] = runs[0].sides;
        if !pairing::has_running_order(expected) {
            names.order_by_key(|name| {
                let counterpart = self.request(&runs[0], name).members[ACTUAL];
                counterpart.and_then(|member| actual.position(&member.name)).unwrap_or(usize::MAX)
            });
        }
        self.add_named(aligner, runs, &names, comparison);
        for run in runs {
            let counterparts = names.iter().filter_map(|name| self.request(run, name).members[ACTUAL]);
            let paired: HashSet<_> = counterparts.map(|member| &member.name).collect();
            let all = run.sides[ACTUAL].members().iter().map(|member| &member.name);
            let extra: Vec<_> =
                all.filter(|name| !paired.contains(name) && self.selection.includes(name)).collect();
            if !extra.is_empty() {
                let count = counted(extra.len(), "extra tensor");
                comparison.left_out.push(format!(
                    "{count} in {}: {}",
                    run.sides[ACTUAL].label,
                    some_of(&extra)
                ));
            }
        }
    }

    /// Adds the entries of inputs that hold several tensors.
    fn add_many(
        &self,
        aligner: &Aligner,
        runs: &[Run],
        inputs: &[&Input],
        comparison: &mut Comparison<'static>,
    ) {
        let renames = self.policy.layers().any(|criteria| criteria.setup.actual.is_some());
        if renames || self.policy.pair_by != PairBy::Names {
            self.add_paired(aligner, runs, comparison);
        } else {
            self.add_named(aligner, runs, &names_in_order(inputs), comparison);
            review::note_unmatched_names(runs[0].sides, self.selection, comparison);
        }
    }

    /// Records whether any input has a running order, and notes those without one if the pairing needs it.
    fn note_order(&self, inputs: &[&Input], comparison: &mut Comparison) {
        let unordered: Vec<_> = inputs.iter().filter(|input| !pairing::has_running_order(input)).collect();
        if inputs.iter().any(|input| input.holds_weights()) {
            comparison.collection = Collection::Weights;
        } else if unordered.len() == inputs.len() {
            comparison.collection = Collection::Unordered;
        }
        if self.policy.pair_by == PairBy::Order {
            for Input { label, .. } in unordered.into_iter().filter(|input| !input.is_ordered()) {
                comparison.notes.push(format!("{label} keeps no order, so its tensors are sorted by name"));
            }
        }
    }

    fn open(&self, path: &Path) -> Vec<Input> {
        Input::open(path, &self.alignment.decoding, &self.spill)
    }

    fn open_all(&self, paths: &[&Path]) -> Vec<Vec<Input>> {
        // One writer may fill several pipes in turn, so those are read in order.
        if paths.iter().all(|path| path.is_file() || path.is_dir()) {
            paths.iter().parallel_map(|path| self.open(path))
        } else {
            paths.iter().map(|path| self.open(path)).collect()
        }
    }

    /// Compares one expected with each of `actuals`, as runs.
    pub fn load(&self, expected: &Path, actuals: &[PathBuf]) -> Result<Comparison<'static>> {
        let paths: Vec<_> = [expected].into_iter().chain(actuals.iter().map(PathBuf::as_path)).collect();
        let mut files = self.open_all(&paths);
        let references = files.remove(0);
        let inputs: Vec<_> = references.iter().chain(files.iter().flatten()).collect();
        require_readable(&references, &files)?;
        let mut members = inputs.iter().flat_map(|input| input.members());
        let is_unpacked = |member: &Member| matches!(member.role, Role::Ordinary | Role::Weight(_));
        if self.alignment.decoding.packed.is_some() && members.all(is_unpacked) {
            bail!("--packed applies to raw files, and there are none");
        }
        let scope = scope_of(&inputs)?;
        let mut aligner = Aligner::new(self.alignment, self.policy.layers(), scope, &self.spill)?;
        aligner.companions.find_owners(&inputs);
        let mut runs = Vec::new();
        for (path, file) in actuals.iter().zip(&files) {
            require_as_many_runs(expected, &references, path, file)?;
            for (reference, actual) in references.iter().cycle().zip(file) {
                let counterparts = pairing::counterparts(reference, actual, self.policy, &aligner.decoder);
                runs.push(Run { sides: [reference, actual], counterparts });
            }
        }

        let mut comparison = Comparison::default();
        for contents in inputs.iter().flat_map(|input| &input.contents) {
            comparison.notes.extend_from_slice(&contents.notes);
        }
        match scope {
            Scope::Lone => {
                let stem = expected.file_stem().unwrap_or_default().to_string_lossy();
                self.add_lone(&aligner, &runs, &stem, &mut comparison);
                self.add_named(&aligner, &runs, &aside_names(&inputs), &mut comparison);
                comparison.collection = Collection::Unordered;
            }
            Scope::Many => {
                self.add_many(&aligner, &runs, &inputs, &mut comparison);
                self.note_order(&inputs, &mut comparison);
                comparison.link_layers();
            }
        }
        let sides: Vec<_> = runs.iter().map(|run| run.sides).collect();
        skipped::settle(&sides, self.selection, &mut comparison);
        comparison.is_unnamed &= comparison.names().len() == 1;
        review::finish(comparison, &aligner, self.selection, self.policy)
    }

    /// Compares pairs that each have their own expected. The runs of a name must be adjacent.
    pub fn load_recorded(&self, recorded: &[Recorded]) -> Result<Comparison<'static>> {
        let selected = recorded.iter().filter(|record| self.selection.includes(&record.name));
        let layers = self.policy.layers().chain(selected.clone().map(|record| &record.criteria));
        let aligner = Aligner::new(self.alignment, layers, Scope::Lone, &self.spill)?;
        let mut comparison = Comparison { collection: Collection::Captures, ..Comparison::default() };
        for record in selected {
            let inputs = record.files.each_ref().map(|path| self.open(path).swap_remove(0));
            let sides = inputs.each_ref();
            let members = sides.map(|input| input.members().first());
            let request =
                Request { name: &record.name, sides, members, own: record.criteria.clone(), is_lone: true };
            let entry = self.entry(&aligner, request, &mut comparison.notes);
            comparison.entries.push(Entry { run: record.run.clone(), ..entry });
        }
        review::finish(comparison, &aligner, self.selection, self.policy)
    }

    /// Gives `load` a loader that selects every tensor, and has no flag for reading them.
    pub fn with_defaults<T>(policy: &Policy, load: impl FnOnce(&Loader) -> T) -> T {
        load(&Loader {
            alignment: &Alignment::default(),
            selection: &Selection::default(),
            policy,
            spill: Default::default(),
        })
    }

    /// Compares two tensors that are in memory.
    pub fn load_tensors<'t>(&self, name: &str, sides: [Tensor<'t>; 2]) -> Result<Comparison<'t>> {
        let aligner = Aligner::new(self.alignment, self.policy.layers(), Scope::Lone, &self.spill)?;
        let criteria = self.policy.criteria(name, &Criteria::new());
        let aligned = aligner.align(&PairSpec { names: [name; 2], place: name, sides, criteria });
        let entry = Entry { actual_name: Some(name.into()), ..Entry::aligned(name, "actual", aligned) };
        let comparison = Comparison { entries: vec![entry], ..Comparison::default() };
        review::finish(comparison, &aligner, self.selection, self.policy)
    }
}
