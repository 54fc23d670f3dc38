//! Hides the soft links of old-style groups, which h5py writes by default, from the HDF5 library.
//!
//! The library passes over a soft link in a new-style group, and its target is compared under its own
//! name. In an old-style group it takes the link for an object, and gives up on the whole file.

/// A symbol table node starts with this signature and version, a spare byte, and its count of entries.
const NODE_MARK: &[u8] = b"SNOD\x01";
const NODE_HEADER_BYTES: usize = 8;
/// With offsets and lengths of 8 bytes, which is HDF5's default.
const ENTRY_BYTES: usize = 40;
/// An entry has the offset of its name, then its object's address, then its cache type.
const ADDRESS_START: usize = 8;
/// A soft link has an undefined address, and the cache type 2.
const SOFT_LINK_MARK: &[u8] = b"\xff\xff\xff\xff\xff\xff\xff\xff\x02\0\0\0";

/// If `metadata` is a whole symbol table node, removes its soft links. Its length stays the same.
pub(super) fn hide(metadata: &mut [u8]) {
    let Some((header, body)) = metadata.split_first_chunk_mut::<NODE_HEADER_BYTES>() else { return };
    let Some(count) = header.strip_prefix(NODE_MARK).and_then(<[u8]>::last_chunk) else { return };
    if body.len() != usize::from(u16::from_le_bytes(*count)) * ENTRY_BYTES {
        return;
    }
    let mut entries = body.as_chunks::<ENTRY_BYTES>().0.to_vec();
    entries.retain(|entry| !entry[ADDRESS_START..].starts_with(SOFT_LINK_MARK));
    body[..entries.len() * ENTRY_BYTES].copy_from_slice(entries.as_flattened());
    header[NODE_HEADER_BYTES - size_of::<u16>()..].copy_from_slice(&(entries.len() as u16).to_le_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(name_offset: u64, address: u64, cache_type: u64) -> Vec<u8> {
        [name_offset, address, cache_type, 0, 0].map(u64::to_le_bytes).concat()
    }

    #[test]
    fn a_node_loses_its_soft_links_and_nothing_else() {
        let link = entry(8, u64::MAX, 2);
        let dataset = entry(16, 800, 0);
        let group = entry(24, 1400, 1);
        let mut node = [&b"SNOD\x01\0\x03\0"[..], &link, &dataset, &group].concat();
        hide(&mut node);
        assert!(node.starts_with(&[&b"SNOD\x01\0\x02\0"[..], &dataset, &group].concat()));

        // The library reads the header alone first, to learn the node's length.
        let mut header = *b"SNOD\x01\0\x03\0";
        hide(&mut header);
        assert_eq!(&header, b"SNOD\x01\0\x03\0");
    }
}
