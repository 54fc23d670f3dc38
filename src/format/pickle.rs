//! A pickle reader that executes nothing: a call is only recorded as a call.

use std::collections::HashMap;

use crate::error::{Error, Result, bail, error};

const MAX_NODES: usize = 4_000_000;

/// A node's place in [`Pickle::nodes`]. Nodes refer to each other this way, so cycles are harmless.
pub(super) type Id = usize;

#[derive(Debug)]
pub(super) enum Node<'a> {
    /// `None`, a float, bytes, or anything else whose value no tensor needs.
    Other,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(&'a str),
    /// A tuple, a list or a set.
    Sequence(Vec<Id>),
    /// Keys and values, alternating.
    Dict(Vec<Id>),
    Global {
        module: &'a str,
        name: &'a str,
    },
    Persistent(Id),
    Object(Box<Object>),
}

/// What `callee(*arguments)` would have built, with what was put into it afterwards.
#[derive(Debug)]
pub(super) struct Object {
    pub callee: Id,
    pub arguments: Id,
    pub items: Vec<Id>,
    pub elements: Vec<Id>,
    pub state: Option<Id>,
}

pub(super) struct Pickle<'a> {
    pub nodes: Vec<Node<'a>>,
    pub root: Id,
}

#[derive(Default)]
struct Machine<'a> {
    input: &'a [u8],
    nodes: Vec<Node<'a>>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<u64, Id>,
}

fn damaged() -> Error {
    error!("the pickle inside is damaged; save the file again")
}

impl<'a> Machine<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.input.split_off(..len).ok_or_else(damaged)
    }

    fn unsigned(&mut self, size: usize) -> Result<u64> {
        Ok(self.take(size)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// Bytes that follow their own length, which takes `size` bytes.
    fn counted(&mut self, size: usize) -> Result<&'a [u8]> {
        let len = self.unsigned(size)?;
        self.take(len as usize)
    }

    fn line(&mut self) -> Result<&'a str> {
        let len = self.input.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)?;
        str::from_utf8(&self.take(len + 1)?[..len]).map_err(|_| damaged())
    }

    fn pop(&mut self) -> Result<Id> {
        self.stack.pop().ok_or_else(damaged)
    }

    fn top(&self) -> Result<Id> {
        self.stack.last().copied().ok_or_else(damaged)
    }

    fn pop_from(&mut self, start: Option<usize>) -> Result<Vec<Id>> {
        Ok(self.stack.split_off(start.filter(|&start| start <= self.stack.len()).ok_or_else(damaged)?))
    }

    fn pop_many(&mut self, count: usize) -> Result<Vec<Id>> {
        self.pop_from(self.stack.len().checked_sub(count))
    }

    fn pop_marked(&mut self) -> Result<Vec<Id>> {
        let mark = self.marks.pop();
        self.pop_from(mark)
    }

    fn call(&mut self) -> Result<Node<'a>> {
        let (arguments, callee) = (self.pop()?, self.pop()?);
        Ok(Node::Object(Box::new(Object {
            callee,
            arguments,
            items: Vec::new(),
            elements: Vec::new(),
            state: None,
        })))
    }

    /// Runs an opcode that makes a node.
    fn build(&mut self, opcode: u8) -> Result<Option<Node<'a>>> {
        let text = |bytes| str::from_utf8(bytes).map_or(Node::Other, Node::Text);
        Ok(Some(match opcode {
            b'N' => Node::Other,
            0x88 | 0x89 => Node::Bool(opcode == 0x88),
            b'K' => Node::Int(self.unsigned(1)? as i64),
            b'M' => Node::Int(self.unsigned(2)? as i64),
            b'J' => Node::Int((self.unsigned(4)? as i32).into()),
            b'I' | b'L' => self.line()?.trim_end_matches('L').parse().map_or(Node::Other, Node::Int),
            0x8a | 0x8b => match self.counted(if opcode == 0x8a { 1 } else { 4 })? {
                [] => Node::Int(0),
                [low @ .., high] if low.len() < 8 => Node::Int(
                    low.iter()
                        .rev()
                        .fold(i64::from(*high as i8), |value, &byte| value << 8 | i64::from(byte)),
                ),
                _ => Node::Other,
            },
            b'G' => Node::Float(f64::from_bits(self.unsigned(8)?.swap_bytes())),
            b'U' | 0x8c => text(self.counted(1)?),
            b'X' | b'T' => text(self.counted(4)?),
            0x8d => text(self.counted(8)?),
            b'C' => self.counted(1).map(|_| Node::Other)?,
            b'B' => self.counted(4).map(|_| Node::Other)?,
            0x8e | 0x96 => self.counted(8).map(|_| Node::Other)?,
            b')' | b']' | 0x8f => Node::Sequence(Vec::new()),
            0x85..=0x87 => Node::Sequence(self.pop_many(usize::from(opcode - 0x84))?),
            b't' | b'l' | 0x91 => Node::Sequence(self.pop_marked()?),
            b'}' => Node::Dict(Vec::new()),
            b'd' => Node::Dict(self.pop_marked()?),
            b'c' => Node::Global { module: self.line()?, name: self.line()? },
            0x93 => match self.pop_many(2)?.iter().map(|&id| &self.nodes[id]).collect::<Vec<_>>()[..] {
                [&Node::Text(module), &Node::Text(name)] => Node::Global { module, name },
                _ => return Err(damaged()),
            },
            b'Q' => Node::Persistent(self.pop()?),
            b'R' | 0x81 => self.call()?,
            0x92 => self.pop().and_then(|_keywords| self.call())?,
            _ => return Ok(None),
        }))
    }

    /// Runs an opcode that moves or fills nodes.
    fn arrange(&mut self, opcode: u8) -> Result<()> {
        match opcode {
            0x80 => drop(self.take(1)?),
            0x95 => drop(self.take(8)?),
            b'(' => self.marks.push(self.stack.len()),
            b'0' => drop(self.pop()?),
            b'1' => drop(self.pop_marked()?),
            b'2' => self.stack.push(self.top()?),
            b'q' | b'r' | 0x94 => {
                let key = match opcode {
                    0x94 => self.memo.len() as u64,
                    _ => self.unsigned(if opcode == b'q' { 1 } else { 4 })?,
                };
                self.memo.insert(key, self.top()?);
            }
            b'h' | b'j' => {
                let key = self.unsigned(if opcode == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&key).ok_or_else(damaged)?);
            }
            b'a' | b'e' | 0x90 | b's' | b'u' | b'b' => {
                let added = match opcode {
                    b'a' | b'b' => self.pop_many(1)?,
                    b's' => self.pop_many(2)?,
                    _ => self.pop_marked()?,
                };
                let target = self.top()?;
                match (opcode, &mut self.nodes[target]) {
                    (b'b', Node::Object(object)) => object.state = added.first().copied(),
                    (b's' | b'u', Node::Object(object)) => object.items.extend(added),
                    (_, Node::Object(object)) => object.elements.extend(added),
                    (b's' | b'u', Node::Dict(held)) | (b'a' | b'e' | 0x90, Node::Sequence(held)) => {
                        held.extend(added)
                    }
                    _ => return Err(damaged()),
                }
            }
            _ => bail!(
                "the pickle inside has the unsupported opcode {opcode:#04x}; save with the default protocol"
            ),
        }
        Ok(())
    }
}

pub(super) fn parse(input: &[u8]) -> Result<Pickle<'_>> {
    let mut machine = Machine { input, ..Machine::default() };
    loop {
        let opcode = machine.take(1)?[0];
        if opcode == b'.' {
            return Ok(Pickle { root: machine.pop()?, nodes: machine.nodes });
        }
        match machine.build(opcode)? {
            Some(node) => {
                machine.stack.push(machine.nodes.len());
                machine.nodes.push(node);
            }
            None => machine.arrange(opcode)?,
        }
        if machine.nodes.len().max(machine.stack.len()).max(machine.marks.len()).max(machine.memo.len())
            > MAX_NODES
        {
            bail!(
                "the pickle inside holds more than 4,000,000 objects, which is the limit; save the tensors alone"
            );
        }
    }
}
