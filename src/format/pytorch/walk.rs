//! Walks a pickle's objects, and makes a member of everything numeric or says that it was left out.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::key::{self, MAX_NAME_BYTES};
use super::numpy::{self, Array};
use super::pickle::{Id, Node, Object, Pickle, damaged};
use super::python::Lists;
use super::storages::Storages;
use crate::error::{Result, bail};
use crate::format::contents::{Contents, MAX_BARE_NUMBERS, Member, Stored, place};
use crate::format::numbers::{LOST_DIGITS, NumberList};
use crate::format::skipped::{Skipped, SkippedKind};
use crate::format::spill::{Spill, Spool};
use crate::tensor::InputFile;
use crate::text::joined;

const MAX_NESTING: usize = 64;
/// Shared references can make a small pickle describe a vast tree.
const MAX_VISITS: usize = 4_000_000;
/// The numbers in lists have a limit of their own, since they cost less than other entries.
const MAX_LIST_VISITS: usize = 16_000_000;
const MAX_SKIPPED_NAMES: usize = 10_000;
/// A whole module keeps its tensors under these; without them, its names match its state dict's.
const MODULE_FIELDS: [&str; 3] = ["_modules", "_parameters", "_buffers"];

/// Which of an archive's pickles is walked.
#[derive(Clone, Copy)]
pub(super) enum PickleKind {
    Data,
    /// The tensors that TorchScript's code refers to.
    Constants,
}

pub(super) struct Walker<'a> {
    file: &'a InputFile,
    pickle: &'a Pickle<'a>,
    storages: Storages<'a>,
    spill: &'a Arc<Spill>,
    contents: &'a mut Contents,
    lists: Lists<'a>,
    /// The data of NumPy's arrays, each copied once however often it is referred to.
    array_data: HashMap<Id, InputFile>,
    visits: usize,
    ancestors: Vec<Id>,
    path: Vec<String>,
    /// Whether the walk is among things that a state dict would not have, such as a tensor's attributes.
    is_among_extras: bool,
    python_numbers: usize,
    skipped: Vec<String>,
}

impl<'a> Walker<'a> {
    pub fn new(
        file: &'a InputFile,
        pickle: &'a Pickle<'a>,
        storages: Storages<'a>,
        spill: &'a Arc<Spill>,
        contents: &'a mut Contents,
    ) -> Self {
        Self {
            file,
            pickle,
            storages,
            spill,
            contents,
            lists: Lists { pickle, visits_left: MAX_LIST_VISITS },
            array_data: HashMap::new(),
            visits: 0,
            ancestors: Vec::new(),
            path: Vec::new(),
            is_among_extras: false,
            python_numbers: 0,
            skipped: Vec::new(),
        }
    }

    pub fn walk(mut self, kind: PickleKind) -> Result<()> {
        match kind {
            PickleKind::Data => self.visit(self.pickle.root)?,
            PickleKind::Constants => {
                self.is_among_extras = true;
                for (place, &id) in self.pickle.sequence(self.pickle.root).iter().enumerate() {
                    self.visit_as(format!("CONSTANTS.c{place}"), id)?;
                }
            }
        }
        self.contents.skip_extra_numbers(self.file, self.python_numbers);
        self.contents.note_skipped(self.file.path(), "entries that hold no numbers", &self.skipped);
        Ok(())
    }

    fn name(&self) -> String {
        joined(self.path.iter().filter(|part| !MODULE_FIELDS.contains(&part.as_str())), ".")
    }

    fn add(&mut self, tensor: Result<Stored>) -> Result<()> {
        let member = Member::of(self.file, &self.name(), tensor);
        self.contents.push(Member { optional: self.is_among_extras, ..member })
    }

    /// Adds a value that is compared only where both sides have it.
    fn add_optional(&mut self, tensor: Result<Stored>) -> Result<()> {
        self.visit_extras(|walker| walker.add(tensor))
    }

    fn leave_out(&mut self, why: &str) {
        self.contents.leave_out(self.file, &self.name(), why);
    }

    /// Grows whenever something numeric is met.
    fn found_so_far(&self) -> usize {
        self.contents.members.len() + self.contents.skipped.len() + self.python_numbers
    }

    fn visit(&mut self, id: Id) -> Result<()> {
        self.visits += 1;
        let name_len: usize = self.path.iter().map(String::len).sum();
        if self.ancestors.len() > MAX_NESTING || self.visits > MAX_VISITS || name_len > MAX_NAME_BYTES {
            bail!("past the limit of {MAX_NESTING} levels, 4,000,000 entries or 1,024 bytes in a name");
        }
        if self.ancestors.contains(&id) {
            return Ok(());
        }
        let found_before = self.found_so_far();
        let skipped_before = self.skipped.len();
        self.ancestors.push(id);
        self.visit_node(id)?;
        self.ancestors.pop();
        // A branch without numbers is reported once, by its own name.
        if self.found_so_far() == found_before && skipped_before < MAX_SKIPPED_NAMES {
            self.skipped.truncate(skipped_before);
            let name = self.name();
            if !name.is_empty() {
                self.skipped.push(name);
            }
        }
        Ok(())
    }

    fn visit_node(&mut self, id: Id) -> Result<()> {
        if let Some(array) = self.pickle.object(id).and_then(|object| numpy::array(self.pickle, object)) {
            return self.visit_array(array);
        }
        if self.visit_numbers(id)? {
            return Ok(());
        }
        match &self.pickle.nodes[id] {
            Node::Sequence(elements) => self.visit_elements(elements)?,
            Node::Dict(items) => self.visit_items(items)?,
            Node::Set(elements) => self.visit_set(elements),
            Node::Object(object) => self.visit_object(object)?,
            Node::Persistent(_) => {
                let tensor = self.storages.whole(self.pickle, id);
                self.add_optional(tensor.map(Stored::Typed))?;
            }
            Node::Bytes([_, ..]) => self.leave_out("bytes"),
            Node::HugeInt => self.leave_out("an integer of more than 128 bits"),
            // `visit_numbers` takes every number until it runs out of visits.
            Node::Bool(_) | Node::Int(_) | Node::Float(_) => {
                bail!("its lists are past the limit of 16,000,000 numbers")
            }
            Node::None | Node::Text(_) | Node::Bytes([]) | Node::Global { .. } => {}
        }
        Ok(())
    }

    /// Adds a Python number, or nested lists of them that make an array. Returns whether it was either.
    fn visit_numbers(&mut self, id: Id) -> Result<bool> {
        let Some(shape) = self.lists.shape(id) else { return Ok(false) };
        if !self.lists.all(id, &shape, &mut |_| true) {
            return Ok(false);
        }
        self.python_numbers += 1;
        if self.python_numbers > MAX_BARE_NUMBERS {
            return Ok(true);
        }
        let mut numbers = NumberList::new(self.spill);
        let mut outcome = Ok(());
        // The check above has already counted these visits against the limit.
        Lists { pickle: self.pickle, visits_left: usize::MAX }.all(id, &shape, &mut |value| {
            outcome = numbers.push(value);
            outcome.is_ok()
        });
        outcome?;
        if numbers.lost_digits {
            self.leave_out(LOST_DIGITS);
        }
        // A list is an array like any other, unless it is an attribute, such as a layer's kernel size.
        let is_attribute = self.ancestors.iter().any(|&ancestor| self.is_instance(ancestor));
        let is_array = !shape.is_empty() && numbers.len() > 0 && !is_attribute;
        let tensor = numbers.finish(&shape).map(Stored::Typed);
        if is_array {
            self.add(tensor)?
        } else {
            self.add_optional(tensor)?
        }
        Ok(true)
    }

    /// Whether `id` is an object that is no kind of dict or list.
    fn is_instance(&self, id: Id) -> bool {
        self.pickle.object(id).is_some_and(|object| object.items.is_empty() && object.elements.is_empty())
    }

    fn visit_array(&mut self, array: Result<Array>) -> Result<()> {
        let array = match array {
            Ok(array) => array,
            Err(error) => return self.add(Err(error)),
        };
        let description = &array.description;
        if description.holds_strings() {
            return Ok(());
        }
        if description.holds_objects() {
            return self.visit_extras(|walker| walker.visit(array.data));
        }
        if description.data_len().is_err() {
            let data = self.array_data(array.data);
            let why = "a NumPy array of records, dates or another type that closeup cannot read";
            let part = Skipped::new(SkippedKind::Data, &self.name(), place(self.file, &self.name()), why);
            self.contents.skipped.push(part.with_bytes_of(data.as_ref().unwrap_or(self.file)));
            return Ok(());
        }
        let data = self.array_data(array.data);
        let tensor = data.and_then(|data| description.tensor(Arc::new(data.clone()), 0, data.len()));
        if description.shape.is_empty() { self.add_optional(tensor) } else { self.add(tensor) }
    }

    fn array_data(&mut self, id: Id) -> Result<InputFile> {
        if !self.array_data.contains_key(&id) {
            let bytes = numpy::bytes(self.pickle, id).ok_or_else(damaged)?;
            self.array_data.insert(id, Spool::of(&bytes[..], self.spill)?.into_file(self.file.path())?);
        }
        Ok(self.array_data[&id].clone())
    }

    /// A set has no order by which its elements could pair.
    fn visit_set(&mut self, elements: &[Id]) {
        self.visits += elements.len();
        if elements.iter().any(|&id| self.pickle.text(id).is_none()) {
            self.leave_out("a set");
        }
    }

    fn visit_as(&mut self, part: String, id: Id) -> Result<()> {
        self.path.push(part);
        self.visit(id)?;
        self.path.pop();
        Ok(())
    }

    fn visit_extras(&mut self, visit: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let was_among_extras = std::mem::replace(&mut self.is_among_extras, true);
        visit(self)?;
        self.is_among_extras = was_among_extras;
        Ok(())
    }

    fn visit_elements(&mut self, elements: &[Id]) -> Result<()> {
        for (place, &id) in elements.iter().enumerate() {
            self.visit_as(place.to_string(), id)?;
        }
        Ok(())
    }

    fn visit_items(&mut self, items: &[Id]) -> Result<()> {
        let mut has_nameless_key = false;
        for (place, &[key, value]) in items.as_chunks().0.iter().enumerate() {
            let name = key::name(self.pickle, key);
            has_nameless_key |= name.is_none();
            self.visit_as(name.unwrap_or_else(|| place.to_string()), value)?;
        }
        if has_nameless_key {
            self.leave_out("keys that are tensors or bare objects; their values pair by position");
        }
        Ok(())
    }

    /// Visits the attributes in an object's `state`, but not those that repeat one of its `items`.
    fn visit_attributes(&mut self, state: Id, items: &[Id]) -> Result<()> {
        let Node::Dict(attributes) = &self.pickle.nodes[state] else {
            return self.visit_extras(|walker| walker.visit(state));
        };
        self.visits += items.len() + attributes.len();
        let mut repeats: HashSet<_> =
            items.iter().step_by(2).filter_map(|&key| self.pickle.text(key)).collect();
        // A state dict's record of its modules' versions.
        repeats.insert("_metadata");
        let is_new = |[key, _]: &&[Id; 2]| self.pickle.text(*key).is_none_or(|key| !repeats.contains(key));
        let fresh: Vec<_> = attributes.as_chunks().0.iter().filter(is_new).flatten().copied().collect();
        self.visit_extras(|walker| walker.visit_items(&fresh))
    }

    fn visit_object(&mut self, object: &'a Object) -> Result<()> {
        let (callee, arguments) = self.pickle.call(object);
        match (callee, arguments) {
            (("torch._tensor", "_rebuild_from_type_v2"), &[function, _class, arguments, state]) => {
                self.visit_tensor(self.pickle.global_name(function), self.pickle.sequence(arguments))?;
                self.visit_attributes(state, &[])
            }
            (("torch._utils", function), _) if function.starts_with("_rebuild") => {
                self.visit_tensor(function, arguments)
            }
            // These wrap their first argument: named results, such as `topk`'s, and TorchScript's typed containers.
            (("torch.return_types" | "torch.jit._pickle", _) | ("torch", "Size"), &[inner, ..]) => {
                self.visit(inner)
            }
            (("builtins", "set" | "frozenset"), &[elements]) => {
                self.visit_set(self.pickle.sequence(elements));
                Ok(())
            }
            (("_codecs", "encode"), _) => {
                self.leave_out("bytes");
                Ok(())
            }
            (("decimal" | "fractions", _), _) => {
                self.leave_out("a Decimal or a Fraction");
                Ok(())
            }
            (("torch", "device") | ("numpy", "dtype"), _) => Ok(()),
            _ => self.visit_instance(object, arguments),
        }
    }

    /// Visits an instance of any other class.
    fn visit_instance(&mut self, object: &'a Object, arguments: &[Id]) -> Result<()> {
        if object.items.is_empty() && object.elements.is_empty() {
            self.visit_elements(arguments)?;
            return object.state.map_or(Ok(()), |state| self.visit(state));
        }
        // A subclass of dict or list. Its arguments are mostly a factory, or its items again.
        self.visit_items(&object.items)?;
        self.visit_elements(&object.elements)?;
        self.visits += arguments.len();
        let held: HashSet<_> = object.items.iter().chain(&object.elements).collect();
        for (place, id) in arguments.iter().enumerate().filter(|(_, id)| !held.contains(id)) {
            if !matches!(self.pickle.nodes[*id], Node::Global { .. } | Node::None) {
                self.visit_extras(|walker| walker.visit_as(format!("args.{place}"), *id))?;
            }
        }
        object.state.map_or(Ok(()), |state| self.visit_attributes(state, &object.items))
    }

    fn visit_tensor(&mut self, function: &str, arguments: &[Id]) -> Result<()> {
        match (function, arguments) {
            ("_rebuild_parameter_with_state", &[data, _requires_grad, _hooks, state]) => {
                self.visit(data)?;
                self.visit_attributes(state, &[])
            }
            (
                "_rebuild_parameter"
                | "_rebuild_device_tensor_from_cpu_tensor"
                | "_rebuild_device_tensor_from_numpy",
                &[data, ..],
            ) => self.visit(data),
            _ => {
                let tensor = self.storages.tensor(self.pickle, function, arguments);
                self.add(tensor.map(Stored::Typed))
            }
        }
    }
}
