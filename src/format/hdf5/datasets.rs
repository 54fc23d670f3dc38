//! Walks the groups of a file. Contiguous data is read in place, and chunked data is copied once.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hdf5_pure::{AttrValue, ChunkCacheConfig, Dataset, Datatype, FileAccessProperties, Group, Layout};

use super::copy::{CopyLimit, CopyPlan, count_chunks, unreadable};
use super::element::{Element, element, is_string};
use super::links::Target;
use super::soft_links::{SoftLinks, child};
use super::source::Source;
use crate::error::{Result, bail, error};
use crate::format::contents::{Contents, MAX_TENSORS, Member, Stored, place};
use crate::format::skipped::{Skipped, SkippedKind, digest_of};
use crate::format::spill::{Deferred, Spill};
use crate::sort::Sort;
use crate::tensor::{InputFile, Storage, Tensor, checked_len};
use crate::text::natural_order;

/// Links can make groups contain themselves.
const MAX_NESTING: usize = 64;
/// Records that are no larger are read, to see whether both sides have the same.
const MAX_DIGESTED_BYTES: u64 = 64 << 20;

type Attributes<T> = Result<HashMap<String, T>, hdf5_pure::Error>;

/// Whether it is h5py's `Empty`: like a scalar it has no axes, but it has no element either.
fn is_null(dataset: &Dataset) -> bool {
    dataset.shape().is_ok_and(|shape| shape.is_empty())
        && matches!(dataset.layout(), Ok(Layout::Contiguous { size: 0, .. }))
}

/// A hash of a dataset of fixed-size records.
fn digest_of_records(dataset: &Dataset, file_len: u64) -> Result<u64> {
    let datatype = format!("{:?}", dataset.datatype().map_err(unreadable)?);
    let shape = dataset.shape().map_err(unreadable)?;
    let chunk = dataset.chunk_shape().map_err(unreadable)?.unwrap_or_default();
    let size = dataset.element_size().map_err(unreadable)?;
    let bytes = |lens: &[u64]| lens.iter().fold(size, |bytes, &len| bytes.saturating_mul(len));
    // Such elements only point at their values.
    let is_indirect = datatype.contains("VariableLength") || datatype.contains("Reference");
    if is_indirect || bytes(&shape).max(bytes(&chunk)) > MAX_DIGESTED_BYTES {
        bail!("its bytes cannot be compared");
    }
    count_chunks(dataset, file_len)?;
    Ok(digest_of((datatype, shape, dataset.read_raw().map_err(unreadable)?)))
}

struct Walker<'a> {
    file: &'a InputFile,
    opened: &'a hdf5_pure::File,
    source: Source,
    spill: &'a Arc<Spill>,
    contents: Contents,
    /// The names of what holds no numbers.
    without_numbers: Vec<String>,
    soft_links: SoftLinks,
    copy_limit: CopyLimit,
    visits: usize,
}

impl Walker<'_> {
    fn add_group(&mut self, group: &Group, path: &str, depth: usize) -> Result<()> {
        self.skip_attributes(path, group.attr_datatypes(), || group.attrs());
        let datasets: Vec<_> = group.iter_datasets().map_err(unreadable)?.collect();
        let groups: Vec<_> = group.iter_groups().map_err(unreadable)?.collect();
        self.visits += datasets.len() + groups.len();
        if depth > MAX_NESTING || self.visits > MAX_TENSORS {
            bail!("past the limit of {MAX_NESTING} nested groups, or of 200,000 groups and datasets");
        }
        let known = datasets.iter().map(|(name, _)| name).chain(groups.iter().map(|(name, _)| name));
        self.add_links(group, path, &known.collect())?;
        for (name, dataset) in datasets {
            self.add_dataset(&child(path, &name), dataset)?;
        }
        for (name, group) in groups {
            self.add_group(&group, &child(path, &name), depth + 1)?;
        }
        Ok(())
    }

    /// Accounts for the members of `group` that are not among its `known` datasets and groups.
    fn add_links(&mut self, group: &Group, path: &str, known: &HashSet<&String>) -> Result<()> {
        for (name, target) in
            self.source.links_of(group).into_iter().filter(|(name, _)| !known.contains(name))
        {
            let whole_name = child(path, &name);
            match target {
                Target::Path(target) => _ = self.soft_links.0.insert(whole_name, target),
                Target::OtherFile => {
                    let why =
                        "a link to another file, which closeup does not follow; compare that file itself";
                    self.contents.skipped.push(self.skipped(SkippedKind::Data, &whole_name, why));
                }
                Target::Object if group.named_datatype(&name).is_ok() => {
                    self.without_numbers.push(whole_name)
                }
                Target::Object => {
                    let damaged = error!("it is neither a dataset nor a group; the file is damaged");
                    self.contents.push(Member::of(self.file, &whole_name, Err(damaged)))?;
                }
            }
        }
        Ok(())
    }

    fn skipped(&self, kind: SkippedKind, name: &str, why: &str) -> Skipped {
        Skipped::new(kind, name, place(self.file, name), why)
    }

    fn skip_attributes(
        &mut self,
        path: &str,
        datatypes: Attributes<Datatype>,
        values: impl FnOnce() -> Attributes<AttrValue>,
    ) {
        let Ok(datatypes) = datatypes else {
            return self.contents.leave_out(self.file, path, "attributes that cannot be read");
        };
        let numeric = datatypes.into_iter().filter(|(_, datatype)| !is_string(datatype));
        let mut names: Vec<_> = numeric.map(|(name, _)| name).collect();
        names.order_by(Ord::cmp);
        let values = if names.is_empty() { HashMap::new() } else { values().unwrap_or_default() };
        for name in names {
            let mut part = self.skipped(SkippedKind::Accompanying, &format!("{path}@{name}"), "an attribute");
            part.stem = Some(path.into());
            self.contents.skipped.push(match values.get(&name) {
                Some(value) => {
                    let digest = digest_of(format!("{value:?}"));
                    part.with_digest(move || Ok(digest))
                }
                None => part,
            });
        }
    }

    fn add_dataset(&mut self, name: &str, dataset: Dataset) -> Result<()> {
        self.skip_attributes(name, dataset.attr_datatypes(), || dataset.attrs());
        let datatype = match dataset.datatype() {
            Ok(datatype) => datatype,
            Err(cause) => return self.contents.push(Member::of(self.file, name, Err(unreadable(cause)))),
        };
        if is_string(&datatype) || is_null(&dataset) {
            self.without_numbers.push(name.into());
            return Ok(());
        }
        let Some(element) = element(&datatype) else {
            let why = "records, or another dtype that closeup cannot read; save each field as an array";
            let file_len = self.file.len();
            let part = self.skipped(SkippedKind::Data, name, why);
            self.contents.skipped.push(part.with_digest(move || digest_of_records(&dataset, file_len)));
            return Ok(());
        };
        let tensor = self.tensor(name, dataset, element);
        self.contents.push(Member::of(self.file, name, tensor.map(Stored::Typed)))
    }

    fn tensor(&mut self, name: &str, dataset: Dataset, element: Element) -> Result<Tensor<'static>> {
        let shape: Vec<_> =
            dataset.shape().map_err(unreadable)?.into_iter().map(|len| len as usize).collect();
        let needed = (checked_len(&shape)? * element.dtype.size()) as u64;
        let tensor = match dataset.layout().map_err(unreadable)? {
            _ if needed == 0 => Tensor::stored(element.dtype, &shape, Arc::new(Vec::new()), 0),
            Layout::Contiguous { address: Some(start), size, .. } => {
                if size != needed || start.saturating_add(size) > self.file.len() {
                    bail!("the dataset reaches past its storage; the file is truncated or damaged");
                }
                Tensor::stored(element.dtype, &shape, Arc::new(self.file.clone()), start)
            }
            _ => {
                let plan = CopyPlan::new(&dataset, &shape, element.dtype, self.file.len())?;
                self.copy_limit.take(needed)?;
                Tensor::stored(element.dtype, &shape, self.deferred(name, dataset, plan), 0)
            }
        };
        Ok(if element.is_big_endian { tensor.byte_swapped() } else { tensor })
    }

    /// A copy of the dataset, which is made when it is first read.
    fn deferred(&self, name: &str, dataset: Dataset, plan: CopyPlan) -> Arc<dyn Storage> {
        let place = place(self.file, name);
        let (opened, name, spill) = (self.opened.clone(), name.to_owned(), self.spill.clone());
        let make = move || plan.copy(&opened, &name, &dataset, &spill).map_err(|error| error.about(&place));
        Arc::new(Deferred::new(make))
    }
}

pub(super) fn read(file: &InputFile, spill: &Arc<Spill>) -> Result<Contents> {
    let source = Source::new(file);
    // Each chunk is read once, and a cache for each dataset would outlive its use.
    let options = FileAccessProperties::new().with_chunk_cache(ChunkCacheConfig::disabled());
    let opened = hdf5_pure::File::from_source_with_options(source.clone(), options).map_err(unreadable)?;
    if opened.superblock().eof_address > file.len() {
        bail!("the file is truncated; save or copy it again");
    }
    let mut walker = Walker {
        file,
        opened: &opened,
        source,
        spill,
        contents: Contents::default(),
        without_numbers: Vec::new(),
        soft_links: SoftLinks::default(),
        copy_limit: CopyLimit::for_file(file.len()),
        visits: 0,
    };
    walker.add_group(&opened.root(), "", 0)?;
    let Walker { mut contents, mut without_numbers, soft_links, .. } = walker;
    without_numbers.extend(soft_links.add_members(&mut contents)?);
    contents.members.order_by(|left, right| natural_order(&left.name, &right.name));
    contents.note_skipped(file.path(), "datasets, types and links that hold no numbers", &without_numbers);
    Ok(contents)
}
