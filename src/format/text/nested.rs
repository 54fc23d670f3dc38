//! Numbers in brackets: JSON, a C initialiser, and an array as NumPy, PyTorch or Python prints it.
//!
//! One grammar serves them all. It also takes what JSON forbids and its writers emit anyway, such as `nan`.

use std::sync::Arc;

use super::lookahead::{self, Innermost, MAX_NESTING, closer_of};
use super::message::{error_at, quoted};
use super::number::{self, Number};
use super::scanner::Scanner;
use super::tree::{ArrayBuilder, Node};
use crate::error::{Error, Result};
use crate::format::spill::Spill;
use crate::text::counted;

/// Arrays, strings and objects are kept in memory; the numbers of an array are not.
const MAX_NODES: usize = 500_000;
const MAX_KEPT_STRING_BYTES: usize = 256;
/// What may follow an array inside its call, such as `, dtype=float32, device='cuda:0'`.
const MAX_TRAILER_BYTES: usize = 1024;

/// An array's shape so far.
#[derive(Default)]
struct Shape {
    /// The length at each depth, once a list there has been closed.
    lens: Vec<Option<usize>>,
    /// The depth of the numbers, once there has been one.
    rank: Option<usize>,
}

impl Shape {
    fn admits_number(&mut self, depth: usize) -> bool {
        *self.rank.get_or_insert(depth) == depth && self.lens.len() == depth
    }

    fn admits_list(&mut self, depth: usize) -> bool {
        if self.lens.len() == depth {
            self.lens.push(None);
        }
        self.rank.is_none_or(|rank| depth < rank)
    }
}

pub(super) struct Parser<'a, 'b> {
    scanner: &'a mut Scanner<'b>,
    spill: &'a Arc<Spill>,
    /// Shared by all the values of a file.
    nodes: &'a mut usize,
    nesting: usize,
}

impl<'a, 'b> Parser<'a, 'b> {
    pub fn new(scanner: &'a mut Scanner<'b>, spill: &'a Arc<Spill>, nodes: &'a mut usize) -> Self {
        Self { scanner, spill, nodes, nesting: 0 }
    }

    /// Says what is wrong with whatever comes next.
    fn unexpected(&self) -> Error {
        let ahead = self.scanner.ahead();
        match (ahead, lookahead::word(ahead)) {
            ([], _) => self.scanner.error("the text ends inside brackets; was it cut short?"),
            ([b',', ..], _) | (_, b"null" | b"None") => self.scanner.error(number::MISSING),
            (_, []) => self.scanner.error(number::complaint(self.scanner.rest_of_line())),
            (_, word) => self.scanner.error(number::complaint(word)),
        }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.scanner.error(format_args!("past the limit of {MAX_NESTING} nested brackets")));
        }
        self.nesting += 1;
        let value = read(self)?;
        self.nesting -= 1;
        Ok(value)
    }

    /// Reads the brackets at the scanner, with `read_item` for each item, and counts the items.
    fn items(&mut self, mut read_item: impl FnMut(&mut Self) -> Result<()>) -> Result<usize> {
        let closer = self.scanner.peek().and_then(closer_of).ok_or_else(|| self.unexpected())?;
        self.scanner.advance(1)?;
        self.nested(|parser| {
            let mut count = 0;
            parser.scanner.skip_blanks()?;
            while !parser.scanner.take(closer)? {
                read_item(parser)?;
                count += 1;
                // NumPy's `print` puts no commas between elements.
                parser.scanner.skip_blanks()?;
                parser.scanner.take(b',')?;
                parser.scanner.skip_blanks()?;
            }
            Ok(count)
        })
    }

    /// Reads a call whose name takes `name_len` bytes, with `read_argument` for its first argument.
    fn call<T>(&mut self, name_len: usize, read_argument: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scanner.advance(name_len)?;
        self.scanner.skip_blanks()?;
        let argument = self.nested(read_argument)?;
        self.scanner.skip_blanks()?;
        // Further arguments only describe the first if they have names, as `dtype=float32` has.
        let next = self.scanner.ahead().strip_prefix(b",").unwrap_or_default().trim_ascii_start();
        let is_named = next[lookahead::word(next).len()..].starts_with(b"=");
        let mut open_parentheses = 1;
        for _ in 0..MAX_TRAILER_BYTES {
            match self.scanner.peek() {
                Some(b')') => open_parentheses -= 1,
                None | Some(b'[' | b'{') => break,
                _ if !is_named => break,
                Some(b'(') => open_parentheses += 1,
                _ => {}
            }
            self.scanner.step()?;
            if open_parentheses == 0 {
                return Ok(argument);
            }
        }
        Err(self.scanner.error("the array is followed by more than its description; print a dense array"))
    }

    /// Reads a number, if one comes next.
    #[inline]
    fn number(&mut self) -> Result<Option<Number>> {
        let ahead = self.scanner.ahead();
        let is_whole = |&(_, len): &(Number, usize)| matches!(ahead.get(len), Some(b',' | b']' | b'}'));
        let plain = number::leading_plain(ahead).filter(is_whole);
        let text = plain.map_or_else(|| lookahead::number_text(ahead), |(_, len)| &ahead[..len]);
        if number::is_zero_padded(text) {
            let problem = format!("{} is octal in C; drop its leading zero", quoted(text));
            return Err(self.scanner.error(problem));
        }
        let found = plain.or_else(|| Some((number::parse(text)?, text.len())));
        let Some((number, len)) = found.or_else(|| lookahead::quoted_number(ahead)) else {
            return Ok(None);
        };
        self.scanner.advance(len)?;
        Ok(Some(number))
    }

    fn element(&mut self, array: &mut ArrayBuilder, shape: &mut Shape, depth: usize) -> Result<()> {
        let line = self.scanner.line();
        let uneven = || error_at(line, "numbers and lists stand side by side, so this is no array");
        if let Some(number) = self.number()? {
            return if shape.admits_number(depth) { array.push(number) } else { Err(uneven()) };
        }
        if let Some(name_len) = lookahead::call_len(self.scanner.ahead()) {
            return self.call(name_len, |parser| parser.element(array, shape, depth));
        }
        if self.scanner.peek().and_then(closer_of).is_some() && !shape.admits_list(depth) {
            return Err(uneven());
        }
        let len = self.items(|parser| parser.element(array, shape, depth + 1))?;
        match *shape.lens[depth].get_or_insert(len) {
            usual if usual == len => Ok(()),
            usual => {
                let counts =
                    format!("a list has {}, but those before it have {usual}", counted(len, "element"));
                Err(error_at(line, format_args!("{counts}; is a value missing?")))
            }
        }
    }

    fn array(&mut self) -> Result<Node> {
        let mut array = ArrayBuilder::new(self.spill);
        let mut shape = Shape::default();
        self.element(&mut array, &mut shape, 0)?;
        let shape: Vec<_> = shape.lens.into_iter().flatten().collect();
        Ok(Node::Array(Box::new(array.finish(&shape)?)))
    }

    fn string(&mut self, quote: u8) -> Result<Node> {
        let first_line = self.scanner.line();
        self.scanner.advance(1)?;
        let start = self.scanner.offset();
        let mut kept = Vec::new();
        let mut is_escaped = false;
        self.scanner.skip_while(|byte| {
            let is_inside = is_escaped || byte != quote;
            is_escaped = byte == b'\\' && !is_escaped;
            if is_inside && kept.len() <= MAX_KEPT_STRING_BYTES {
                kept.push(byte);
            }
            is_inside
        })?;
        let range = start..self.scanner.offset();
        if !self.scanner.take(quote)? {
            return Err(error_at(first_line, "the string is never closed; was the text cut short?"));
        }
        if kept.len() > MAX_KEPT_STRING_BYTES {
            return Ok(Node::LongString(range));
        }
        let text = String::from_utf8_lossy(&kept).into_owned();
        let unescaped =
            text.contains('\\').then(|| serde_json::from_str(&format!("\"{text}\"")).ok()).flatten();
        Ok(Node::String(unescaped.unwrap_or(text)))
    }

    fn word(&mut self) -> Result<String> {
        let word = lookahead::word(self.scanner.ahead());
        if word.is_empty() || word == b"..." {
            return Err(self.unexpected());
        }
        let text = String::from_utf8_lossy(&word[..word.len().min(MAX_KEPT_STRING_BYTES)]).into_owned();
        self.scanner.advance(word.len())?;
        Ok(text)
    }

    fn entry(&mut self) -> Result<(String, Node)> {
        let key = match self.scanner.peek() {
            Some(quote @ (b'"' | b'\'')) => match self.string(quote)? {
                Node::String(key) => key,
                _ => {
                    let problem = format!("a key is past the limit of {MAX_KEPT_STRING_BYTES} bytes");
                    return Err(self.scanner.error(problem));
                }
            },
            _ => self.word()?,
        };
        self.scanner.skip_blanks()?;
        if !self.scanner.take(b':')? {
            return Err(self.scanner.error(format_args!("the key {} has no value", quoted(key.as_bytes()))));
        }
        Ok((key, self.value()?))
    }

    fn collect<T>(&mut self, read_item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.items(|parser| {
            items.push(read_item(parser)?);
            Ok(())
        })?;
        items.shrink_to_fit();
        Ok(items)
    }

    fn list(&mut self) -> Result<Node> {
        let line = self.scanner.line();
        let items = self.collect(Self::value)?;
        match &items[..] {
            // A name with one number is a pair. With more, it stands in an array's first place.
            [Node::String(word), Node::Number(_), Node::Number(_), ..] => {
                Err(error_at(line, number::complaint(word.as_bytes())))
            }
            _ => Ok(Node::List(items)),
        }
    }

    /// Reads one value of any kind.
    pub fn value(&mut self) -> Result<Node> {
        *self.nodes += 1;
        if *self.nodes > MAX_NODES {
            return Err(self.scanner.error("past the limit of 500,000 arrays, strings and objects"));
        }
        self.scanner.skip_blanks()?;
        // Outside an array, a number in quotes may be a name or a version.
        if self.scanner.peek() != Some(b'"')
            && let Some(number) = self.number()?
        {
            return Ok(Node::Number(number));
        }
        let ahead = self.scanner.ahead();
        if let Some(name_len) = lookahead::call_len(ahead) {
            return self.call(name_len, Self::value);
        }
        match ahead {
            &[quote @ (b'"' | b'\''), ..] => {
                let node = self.string(quote)?;
                if let Node::String(text) = &node {
                    self.scanner.skipped.add(self.scanner.line(), text.as_bytes(), |setting| setting);
                }
                Ok(node)
            }
            [b'{', ..] if lookahead::is_object(ahead) => self.collect(Self::entry).map(Node::Object),
            [b'[' | b'{' | b'(', ..] => match lookahead::innermost(ahead) {
                Innermost::Container => self.list(),
                Innermost::Numeric | Innermost::Word => self.array(),
            },
            _ if matches!(lookahead::word(ahead), b"null" | b"None") => self.word().map(|_| Node::Null),
            _ => Err(self.unexpected()),
        }
    }
}
