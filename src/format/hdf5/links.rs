//! Finds a group's links in its metadata.
//!
//! The HDF5 library passes over soft links and links to other files without a word. In an old-style group,
//! which h5py writes by default, it takes a soft link for an object, and gives up on the whole file.

use crate::format::raw::little_endian;
use crate::sort::Sort;

// A new-style group has a message for each link, which starts with its version, its flags and its type.
const LINK_VERSION: u8 = 1;
const SOFT_LINK: u8 = 1;
const EXTERNAL_LINK: u8 = 64;
// The flags.
const LOG_OF_LENGTH_BYTES: u8 = 0b11;
const HAS_CREATION_ORDER: u8 = 1 << 2;
const HAS_TYPE: u8 = 1 << 3;
const HAS_CHARSET: u8 = 1 << 4;

/// An old-style group keeps its strings in a heap, whose header starts so.
const HEAP_MARK: &[u8] = b"HEAP\0";
/// Its entries are in nodes, which start with this, a spare byte, and their count of entries.
const NODE_MARK: &[u8] = b"SNOD\x01";
const NODE_HEADER_BYTES: usize = 8;
/// With offsets and lengths of 8 bytes, which is HDF5's default.
const ENTRY_BYTES: usize = 40;
/// An entry has the offset of its name, then its object's address, then its cache type.
const ADDRESS_START: usize = 8;
/// A soft link has an undefined address, and the cache type 2.
const SOFT_LINK_MARK: &[u8] = b"\xff\xff\xff\xff\xff\xff\xff\xff\x02\0\0\0";
/// Where a soft link's entry has the offset of its target's path.
const TARGET_OFFSET: std::ops::Range<usize> = 24..28;

type Entry = [u8; ENTRY_BYTES];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    /// A dataset, a group or a named type. Only an old-style group's are found.
    Object,
    Path(String),
    OtherFile,
}

/// Takes bytes that follow their own length, which takes `size` bytes.
fn counted<'a>(bytes: &mut &'a [u8], size: usize) -> Option<&'a [u8]> {
    let len = little_endian(bytes.split_off(..size)?);
    bytes.split_off(..len as usize)
}

fn text(bytes: &[u8]) -> Option<String> {
    (!bytes.is_empty() && !bytes.contains(&0)).then(|| String::from_utf8_lossy(bytes).into_owned())
}

/// The link, if `bytes` start with the whole message of a soft or an external one.
fn link_message(bytes: &[u8]) -> Option<(String, Target)> {
    let &[LINK_VERSION, flags, kind @ (SOFT_LINK | EXTERNAL_LINK), ref rest @ ..] = bytes else {
        return None;
    };
    if flags & !(LOG_OF_LENGTH_BYTES | HAS_CREATION_ORDER | HAS_CHARSET) != HAS_TYPE {
        return None;
    }
    let order_bytes = if flags & HAS_CREATION_ORDER == 0 { 0 } else { size_of::<u64>() };
    let charset_bytes = usize::from(flags & HAS_CHARSET != 0);
    let mut rest = rest.get(order_bytes + charset_bytes..)?;
    let name = text(counted(&mut rest, 1 << (flags & LOG_OF_LENGTH_BYTES))?)?;
    match (kind, counted(&mut rest, size_of::<u16>())?) {
        (SOFT_LINK, path) => Some((name, Target::Path(text(path)?))),
        // A version of 0, then the file and the path, each ended by a zero.
        (_, [0, _, .., 0]) => Some((name, Target::OtherFile)),
        _ => None,
    }
}

/// The entries of `metadata`, if it is a whole node.
fn node_entries(metadata: &[u8]) -> Option<&[Entry]> {
    let (header, body) = metadata.split_first_chunk::<NODE_HEADER_BYTES>()?;
    let count = u16::from_le_bytes(*header.strip_prefix(NODE_MARK)?.last_chunk()?);
    (body.len() == usize::from(count) * ENTRY_BYTES).then_some(body.as_chunks().0)
}

fn is_soft_link(entry: &Entry) -> bool {
    entry[ADDRESS_START..].starts_with(SOFT_LINK_MARK)
}

fn old_style_link(entry: &Entry, heap: &[u8]) -> Option<(String, Target)> {
    let string_at =
        |offset| text(heap.get(little_endian(offset) as usize..)?.split(|&byte| byte == 0).next()?);
    let target =
        if is_soft_link(entry) { Target::Path(string_at(&entry[TARGET_OFFSET])?) } else { Target::Object };
    Some((string_at(&entry[..ADDRESS_START])?, target))
}

/// The links in `reads`, which are what the library read to search one group, by name.
pub(super) fn find(reads: &[Vec<u8>]) -> Vec<(String, Target)> {
    // The library reads a heap's strings straight after its header.
    let heap = reads.iter().rposition(|read| read.starts_with(HEAP_MARK)).and_then(|at| reads.get(at + 1));
    let mut links: Vec<_> = match heap {
        Some(heap) => {
            let entries = reads.iter().filter_map(|read| node_entries(read)).flatten();
            entries.filter_map(|entry| old_style_link(entry, heap)).collect()
        }
        None => {
            reads.iter().flat_map(|read| (0..read.len()).filter_map(|at| link_message(&read[at..]))).collect()
        }
    };
    links.order_by(Ord::cmp);
    links.dedup();
    links
}

/// If `metadata` is a whole node, removes its soft links, for the library's sake. Its length stays the same.
pub(super) fn hide_soft_links(metadata: &mut [u8]) {
    let Some(entries) = node_entries(metadata) else { return };
    let kept: Vec<_> = entries.iter().copied().filter(|entry| !is_soft_link(entry)).collect();
    let (header, body) = metadata.split_at_mut(NODE_HEADER_BYTES);
    body[..kept.len() * ENTRY_BYTES].copy_from_slice(kept.as_flattened());
    header[NODE_HEADER_BYTES - size_of::<u16>()..].copy_from_slice(&(kept.len() as u16).to_le_bytes());
}
