//! The header of a `.npy` file: a prefix, and then a Python dict that describes the array.

use std::io::Read;

use crate::error::{Result, bail, error};
use crate::text::grouped;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
/// The magic, the version and the length, which takes two bytes in version 1 and four after that.
const SHORT_PREFIX_BYTES: usize = 10;
const LONG_PREFIX_BYTES: usize = 12;
/// A header for 64 axes takes under 2 KiB; the rest is room for padding to a page.
const MAX_TEXT_BYTES: usize = 1 << 16;
/// NumPy pads its headers so that the data start at a multiple of this.
const ALIGNMENT: usize = 64;

/// What NumPy says about an array, in a header or in a pickle.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Description {
    /// The byte order, if any, and the type's code or name.
    pub descriptor: String,
    pub shape: Vec<usize>,
    pub is_fortran: bool,
}

pub(super) struct Header {
    pub description: Description,
    /// The bytes before the data.
    pub len: u64,
}

pub(super) fn read(mut reader: impl Read) -> Result<Header> {
    let mut bytes = vec![0; LONG_PREFIX_BYTES];
    reader.read_exact(&mut bytes)?;
    let (text_start, text_len) = match bytes[..] {
        _ if !bytes.starts_with(MAGIC) => bail!("not in the .npy format"),
        [.., 1, 0, a, b, _, _] => (SHORT_PREFIX_BYTES, u16::from_le_bytes([a, b]).into()),
        [.., 2 | 3, 0, a, b, c, d] => (LONG_PREFIX_BYTES, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => {
            let (major, minor) = (bytes[MAGIC.len()], bytes[MAGIC.len() + 1]);
            bail!(".npy version {major}.{minor} is not supported; versions 1 to 3 are")
        }
    };
    if !(2..=MAX_TEXT_BYTES).contains(&text_len) {
        bail!("the header claims {} bytes, and the limit is 65,536; the file is damaged", grouped(text_len));
    }
    bytes.resize(text_start + text_len, 0);
    reader.read_exact(&mut bytes[LONG_PREFIX_BYTES..])?;
    let text = &bytes[text_start..];
    if text.contains(&b'[') {
        bail!("the dtype is a record with fields; save one numeric field on its own");
    }
    let description = parse(text).ok_or_else(|| error!("the .npy header is damaged; save it again"))?;
    Ok(Header { description, len: bytes.len() as u64 })
}

fn parse(text: &[u8]) -> Option<Description> {
    let mut literal = Literal { rest: str::from_utf8(text).ok()?.strip_suffix('\n')? };
    let (mut descriptor, mut is_fortran, mut shape) = (None, None, None);
    literal.take("{")?;
    while literal.take("}").is_none() {
        let key = literal.string()?;
        literal.take(":")?;
        match key {
            "descr" => descriptor = Some(literal.string()?.to_owned()),
            "fortran_order" => is_fortran = Some(literal.boolean()?),
            "shape" => shape = Some(literal.lengths()?),
            _ => return None,
        }
        literal.end_item('}')?;
    }
    let description = Description { descriptor: descriptor?, shape: shape?, is_fortran: is_fortran? };
    literal.rest.trim_ascii().is_empty().then_some(description)
}

/// The unread part of a Python literal. Each method gives `None` where something else comes next.
struct Literal<'a> {
    rest: &'a str,
}

impl<'a> Literal<'a> {
    fn take(&mut self, token: &str) -> Option<()> {
        self.rest = self.rest.trim_ascii_start().strip_prefix(token)?;
        Some(())
    }

    /// Takes the comma after an item. Only the last item, before `closing`, may do without.
    fn end_item(&mut self, closing: char) -> Option<()> {
        if self.rest.trim_ascii_start().starts_with(closing) { Some(()) } else { self.take(",") }
    }

    fn string(&mut self) -> Option<&'a str> {
        let quote = ["'", "\""].into_iter().find(|quote| self.take(quote).is_some())?;
        let (string, rest) = self.rest.split_once(quote)?;
        self.rest = rest;
        Some(string)
    }

    fn boolean(&mut self) -> Option<bool> {
        self.take("True").map(|()| true).or_else(|| self.take("False").map(|()| false))
    }

    fn length(&mut self) -> Option<usize> {
        let text = self.rest.trim_ascii_start();
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        // Python 2 wrote long integers as `4L`.
        self.rest = rest.strip_prefix('L').unwrap_or(rest);
        digits.parse().ok()
    }

    fn lengths(&mut self) -> Option<Vec<usize>> {
        let mut lengths = Vec::new();
        self.take("(")?;
        while self.take(")").is_none() {
            lengths.push(self.length()?);
            self.end_item(')')?;
        }
        Some(lengths)
    }
}

/// The header, in version 1, of an array in C order.
pub(super) fn bytes(descriptor: &str, shape: &[usize]) -> Vec<u8> {
    let lengths: Vec<_> = shape.iter().map(|len| format!("{len},")).collect();
    let dict =
        format!("{{'descr': '{descriptor}', 'fortran_order': False, 'shape': ({})}}", lengths.join(" "));
    let text_len = (SHORT_PREFIX_BYTES + dict.len() + 1).next_multiple_of(ALIGNMENT) - SHORT_PREFIX_BYTES;
    let text = format!("{dict:0$}\n", text_len - 1);
    [MAGIC, &[1, 0], &(text_len as u16).to_le_bytes(), text.as_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_writers_spelling_gives_the_same_description() {
        for text in [
            "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 3), }    \n",
            "{'descr': '<f4', 'fortran_order': True, 'shape': (2L, 3L), }\n",
            "{\"shape\":(2,3,),\"fortran_order\":True,\"descr\":\"<f4\"}\n",
            " {\n\t'descr' : '<f4' ,\r\n\t'fortran_order' : True ,\n\t'shape' : ( 2 , 3 )\n}\n",
        ] {
            let wanted = Description { descriptor: "<f4".into(), shape: vec![2, 3], is_fortran: true };
            assert_eq!(parse(text.as_bytes()), Some(wanted), "{text}");
        }
    }

    #[test]
    fn a_header_with_any_fault_is_refused() {
        let sound = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }\n";
        for (part, fault) in [
            ("2, 3", "2 3"),
            ("2, 3", "2,, 3"),
            ("2, 3", "-2, 3"),
            ("2, 3", "2.0, 3"),
            ("2, 3", "(2, 3)"),
            ("2, 3", "99999999999999999999, 3"),
            ("False", "0"),
            ("'fortran_order': False,", ""),
            ("'shape'", "'size'"),
            ("'<f4'", "'<f4"),
            ("}", ""),
            ("}", "}}"),
            ("\n", ""),
        ] {
            assert_eq!(parse(sound.replace(part, fault).as_bytes()), None, "{fault} for {part}");
        }
    }

    #[test]
    fn a_written_header_is_aligned_and_reads_back() {
        for shape in [&[][..], &[7], &[0, 3], &[1_000_000; 64]] {
            let header = read(&bytes("<i8", shape)[..]).unwrap();
            assert_eq!(header.description.shape, shape);
            assert_eq!(header.len % ALIGNMENT as u64, 0);
        }
    }
}
