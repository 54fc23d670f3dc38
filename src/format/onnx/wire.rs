//! Protocol Buffers' wire format, read field by field so that large payloads can stay on disk.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::ops::Range;

use crate::error::{Error, Result, error};
use crate::tensor::InputFile;

/// A field's key holds its wire type in this many low bits, and its number above them.
const WIRE_TYPE_BITS: u32 = 3;
// The wire types.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const LENGTH_DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;
/// Names and paths are far shorter.
const MAX_STRING_BYTES: u64 = 4096;

pub(super) fn malformed() -> Error {
    error!("not an ONNX TensorProto, or a damaged one; save one with onnx.numpy_helper.from_array")
}

/// One field of a message. A packed list and a single element look alike here: both are a payload of elements.
pub(super) struct Field<'a> {
    pub number: u64,
    pub is_length_delimited: bool,
    /// Where the payload lies in the file.
    pub range: Range<u64>,
    pub payload: Take<&'a mut dyn BufRead>,
}

impl Field<'_> {
    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// The payload's next integer, if it has one more.
    pub fn next_varint(&mut self) -> Result<Option<u64>> {
        if self.payload.limit() == 0 {
            return Ok(None);
        }
        Ok(Some(varint(&mut self.payload).map_err(|_| malformed())?.value))
    }

    pub fn string(&mut self) -> Result<String> {
        let mut bytes = Vec::new();
        self.payload.by_ref().take(MAX_STRING_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

struct Varint {
    value: u64,
    bytes: u64,
}

/// Seven bits to a byte, low first. The top bit says that more follow.
fn varint(reader: &mut impl Read) -> Result<Varint> {
    let mut value = 0;
    for place in 0..u64::BITS.div_ceil(7).into() {
        let mut byte = [0];
        reader.read_exact(&mut byte)?;
        value |= u64::from(byte[0] & 0x7f) << (7 * place);
        if byte[0] < 0x80 {
            return Ok(Varint { value, bytes: place + 1 });
        }
    }
    Err(malformed())
}

/// Visits each field of the message that fills `range` of `file`.
pub(super) fn for_each_field(
    file: &InputFile,
    range: &Range<u64>,
    visit: &mut dyn FnMut(&mut Field) -> Result<()>,
) -> Result<()> {
    file.with(|cursor| {
        cursor.seek(SeekFrom::Start(range.start))?;
        let mut reader = BufReader::new(cursor);
        let mut position = range.start;
        while position < range.end {
            let key = varint(&mut reader)?;
            position += key.bytes;
            let wire_type = key.value % (1 << WIRE_TYPE_BITS);
            let len = match wire_type {
                VARINT => {
                    // The integer is its own payload, so the visitor reads it again.
                    let bytes = varint(&mut reader)?.bytes;
                    reader.seek_relative(-(bytes as i64))?;
                    bytes
                }
                FIXED_64 => 8,
                FIXED_32 => 4,
                LENGTH_DELIMITED => {
                    let len = varint(&mut reader)?;
                    position += len.bytes;
                    len.value
                }
                _ => return Err(malformed()),
            };
            if position.saturating_add(len) > range.end {
                return Err(error!("truncated, or {}", malformed()));
            }
            let mut field = Field {
                number: key.value >> WIRE_TYPE_BITS,
                is_length_delimited: wire_type == LENGTH_DELIMITED,
                range: position..position + len,
                payload: (&mut reader as &mut dyn BufRead).take(len),
            };
            visit(&mut field)?;
            let unread = field.payload.limit();
            Seek::seek_relative(&mut reader, unread as i64)?;
            position += len;
        }
        Ok(())
    })
}
