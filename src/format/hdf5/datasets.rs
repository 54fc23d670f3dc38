//! Walks the groups of a file. Contiguous data is read in place, and chunked data is copied once.

use std::sync::Arc;

use hdf5_pure::{ChunkCacheConfig, Dataset, Datatype, FileAccessProperties, Group, Layout};

use super::element::{Element, element, is_string};
use super::source::Source;
use crate::error::{Error, Result, bail, error};
use crate::format::contents::{Contents, MAX_TENSORS, Member, Stored, place};
use crate::format::spill::{Deferred, MAX_COPY_BYTES, Spill, Spool};
use crate::tensor::{DType, InputFile, Storage, Tensor, checked_len};
use crate::text::natural_order;

/// Links can make groups contain themselves.
const MAX_NESTING: usize = 64;
/// Chunked data is copied about this much at a time.
const WINDOW_BYTES: u64 = 4 << 20;
/// The library reads whole rows of the first axis, and whole chunks, into memory.
const MAX_WINDOW_BYTES: u64 = 256 << 20;

fn unreadable(cause: hdf5_pure::Error) -> Error {
    error!("the HDF5 data is damaged, or stored in a way that closeup cannot read ({cause}); save it as .npz")
}

/// Whether it is h5py's `Empty`: like a scalar it has no axes, but it has no element either.
fn is_null(dataset: &Dataset) -> bool {
    dataset.shape().is_ok_and(|shape| shape.is_empty())
        && matches!(dataset.layout(), Ok(Layout::Contiguous { size: 0, .. }))
}

/// The library allocates whatever size a chunk claims, before it reads the chunk.
fn check_chunks(dataset: &Dataset, file_len: u64) -> Result<()> {
    let chunks = if dataset.is_chunked() { dataset.chunks().map_err(unreadable)? } else { Vec::new() };
    if chunks.iter().any(|chunk| chunk.address.saturating_add(chunk.storage_size) > file_len) {
        bail!("a chunk reaches past the end of the file, which is truncated or damaged");
    }
    Ok(())
}

/// How a dataset is copied: a window of rows of its first axis at a time.
#[derive(Clone, Copy)]
struct CopyPlan {
    rows: u64,
    row_bytes: u64,
    window_rows: u64,
}

impl CopyPlan {
    /// `shape` has one element at least.
    fn new(dataset: &Dataset, shape: &[usize], dtype: DType) -> Result<Self> {
        let rows = shape.first().map_or(1, |&rows| rows as u64);
        let row_bytes = (shape.iter().skip(1).product::<usize>() * dtype.size()) as u64;
        let chunk = dataset.chunk_shape().map_err(unreadable)?.unwrap_or_default();
        let chunk_bytes = chunk.iter().fold(dtype.size() as u64, |bytes, &len| bytes.saturating_mul(len));
        if row_bytes.max(chunk_bytes) > MAX_WINDOW_BYTES || rows * row_bytes > MAX_COPY_BYTES {
            bail!(
                "a chunked dataset is limited to 64 GiB, and a row or a chunk of it to 256 MiB; save it contiguous"
            );
        }
        // A window that ends inside a chunk would have that chunk inflated twice.
        let chunk_rows = chunk.first().map_or(1, |&rows| rows.max(1));
        let wanted_rows = (WINDOW_BYTES / row_bytes).max(1).next_multiple_of(chunk_rows);
        Ok(Self { rows, row_bytes, window_rows: wanted_rows.min(MAX_WINDOW_BYTES / row_bytes) })
    }

    fn copy(self, dataset: &Dataset, spill: &Arc<Spill>) -> Result<Arc<dyn Storage>> {
        let mut spool = Spool::new(spill);
        for first in (0..self.rows).step_by(self.window_rows as usize) {
            spool.push(&dataset.read_raw_rows(first, self.window_rows).map_err(unreadable)?)?;
        }
        if spool.len() != self.rows * self.row_bytes {
            bail!("the dataset holds less or more than its shape; the file is damaged");
        }
        spool.finish()
    }
}

struct Walker<'a> {
    file: &'a InputFile,
    spill: &'a Arc<Spill>,
    contents: Contents,
    skipped: Vec<String>,
    visits: usize,
}

impl Walker<'_> {
    fn add_group(&mut self, group: &Group, path: &str, depth: usize) -> Result<()> {
        let child = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}/{name}") };
        self.leave_out_attributes(path, group.attr_datatypes());
        let datasets = group.iter_datasets().map_err(unreadable)?;
        let groups = group.iter_groups().map_err(unreadable)?;
        self.visits += datasets.len() + groups.len();
        if depth > MAX_NESTING || self.visits > MAX_TENSORS {
            bail!("past the limit of {MAX_NESTING} nested groups, or of 200,000 groups and datasets");
        }
        for (name, dataset) in datasets {
            self.add_dataset(&child(&name), dataset)?;
        }
        for (name, group) in groups {
            self.add_group(&group, &child(&name), depth + 1)?;
        }
        Ok(())
    }

    fn leave_out_attributes(
        &mut self,
        path: &str,
        attributes: Result<impl IntoIterator<Item = (String, Datatype)>, hdf5_pure::Error>,
    ) {
        let Ok(attributes) = attributes else {
            return self.contents.leave_out(self.file, path, "attributes that cannot be read");
        };
        let numeric = attributes.into_iter().filter(|(_, datatype)| !is_string(datatype));
        let mut names: Vec<_> = numeric.map(|(name, _)| name).collect();
        names.sort();
        for name in names {
            self.contents.leave_out(self.file, path, format_args!("the attribute `{name}`"));
        }
    }

    fn add_dataset(&mut self, name: &str, dataset: Dataset) -> Result<()> {
        self.leave_out_attributes(name, dataset.attr_datatypes());
        let datatype = match dataset.datatype() {
            Ok(datatype) => datatype,
            Err(cause) => return self.contents.push(Member::of(self.file, name, Err(unreadable(cause)))),
        };
        if is_string(&datatype) || is_null(&dataset) {
            self.skipped.push(name.into());
            return Ok(());
        }
        let Some(element) = element(&datatype) else {
            self.contents.leave_out(self.file, name, "records, or another dtype that is not supported");
            return Ok(());
        };
        let tensor = self.tensor(name, dataset, element);
        self.contents.push(Member::of(self.file, name, tensor.map(Stored::Typed)))
    }

    fn tensor(&self, name: &str, dataset: Dataset, element: Element) -> Result<Tensor<'static>> {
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
                let plan = CopyPlan::new(&dataset, &shape, element.dtype)?;
                Tensor::stored(element.dtype, &shape, self.deferred(name, dataset, plan)?, 0)
            }
        };
        Ok(if element.is_big_endian { tensor.byte_swapped() } else { tensor })
    }

    /// A copy of the dataset, which is made when it is first read.
    fn deferred(&self, name: &str, dataset: Dataset, plan: CopyPlan) -> Result<Arc<dyn Storage>> {
        check_chunks(&dataset, self.file.len())?;
        let place = place(self.file, name);
        let spill = self.spill.clone();
        let make = move || plan.copy(&dataset, &spill).map_err(|error| error.about(&place));
        Ok(Arc::new(Deferred::new(make)))
    }
}

pub(super) fn read(file: &InputFile, spill: &Arc<Spill>) -> Result<Contents> {
    let source = Source::new(file);
    let external_links = source.external_links();
    // Each chunk is read once, and a cache for each dataset would outlive its use.
    let options = FileAccessProperties::new().with_chunk_cache(ChunkCacheConfig::disabled());
    let opened = hdf5_pure::File::from_source_with_options(source, options).map_err(unreadable)?;
    let mut walker = Walker { file, spill, contents: Contents::default(), skipped: Vec::new(), visits: 0 };
    walker.add_group(&opened.root(), "", 0)?;
    let Walker { mut contents, skipped, .. } = walker;
    contents.members.sort_by(|left, right| natural_order(&left.name, &right.name));
    contents.note_skipped(file.path(), "datasets that hold no numbers", &skipped);
    for name in external_links.names() {
        contents.leave_out(file, "", format_args!("`{name}`, a link to another file"));
    }
    Ok(contents)
}
