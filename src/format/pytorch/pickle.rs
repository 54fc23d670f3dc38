//! A pickle reader that executes nothing: a call is only recorded as a call.

use std::collections::HashMap;

use super::opcode::*;
use crate::error::{Error, Result, bail, error};
use crate::format::raw::little_endian;
use crate::tensor::MAX_RANK;

const MAX_NODES: usize = 4_000_000;

/// A node's place in [`Pickle::nodes`]. Nodes refer to each other this way, so cycles are harmless.
pub(super) type Id = usize;

#[derive(Debug)]
pub(super) enum Node<'a> {
    None,
    Bool(bool),
    Int(i128),
    /// An integer of more than 128 bits.
    HugeInt,
    Float(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// A tuple or a list.
    Sequence(Vec<Id>),
    Set(Vec<Id>),
    /// Keys and values, alternating.
    Dict(Vec<Id>),
    Global {
        module: &'a str,
        name: &'a str,
    },
    /// A reference to something outside the pickle. In PyTorch, that is a storage.
    Persistent(Id),
    Object(Box<Object>),
}

/// What `callee(*arguments)` would have built, with what was put into it afterwards.
#[derive(Debug)]
pub(super) struct Object {
    pub callee: Id,
    pub arguments: Id,
    /// Keys and values that were set, alternating.
    pub items: Vec<Id>,
    /// What was appended.
    pub elements: Vec<Id>,
    /// What `__setstate__` would have got: as a rule, a dict of attributes.
    pub state: Option<Id>,
}

pub(super) struct Pickle<'a> {
    pub nodes: Vec<Node<'a>>,
    pub root: Id,
}

impl<'a> Pickle<'a> {
    /// The elements of a tuple or a list. Anything else has none.
    pub fn sequence(&self, id: Id) -> &[Id] {
        match &self.nodes[id] {
            Node::Sequence(ids) => ids,
            _ => &[],
        }
    }

    /// The module and the name of a class or a function. Anything else has empty ones.
    fn global(&self, id: Id) -> (&'a str, &'a str) {
        match self.nodes[id] {
            // Protocol 2 uses Python 2's name for this module.
            Node::Global { module: "__builtin__", name } => ("builtins", name),
            Node::Global { module, name } => (module, name),
            _ => ("", ""),
        }
    }

    /// As [`Self::global`], without the module.
    pub fn global_name(&self, id: Id) -> &'a str {
        let (_module, name) = self.global(id);
        name
    }

    pub fn text(&self, id: Id) -> Option<&'a str> {
        match self.nodes[id] {
            Node::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn object(&self, id: Id) -> Option<&Object> {
        match &self.nodes[id] {
            Node::Object(object) => Some(object),
            _ => None,
        }
    }

    /// What `object` calls, and with which arguments.
    pub fn call(&self, object: &Object) -> ((&'a str, &'a str), &[Id]) {
        (self.global(object.callee), self.sequence(object.arguments))
    }

    pub fn size(&self, id: Id) -> Result<usize> {
        match self.nodes[id] {
            Node::Int(value) => value.try_into().map_err(|_| damaged()),
            _ => Err(damaged()),
        }
    }

    /// A shape or its strides.
    pub fn sizes(&self, id: Id) -> Result<Vec<usize>> {
        // One too many is enough for the rank to be refused.
        self.sequence(id).iter().take(MAX_RANK + 1).map(|&id| self.size(id)).collect()
    }
}

#[derive(Default)]
struct Machine<'a> {
    input: &'a [u8],
    nodes: Vec<Node<'a>>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<u64, Id>,
}

pub(super) fn damaged() -> Error {
    error!("the pickle inside is damaged; save the file again")
}

impl<'a> Machine<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.input.split_off(..len).ok_or_else(damaged)
    }

    fn unsigned(&mut self, size: usize) -> Result<u64> {
        self.take(size).map(little_endian)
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
        let arguments = self.pop()?;
        let callee = self.pop()?;
        let object = Object { callee, arguments, items: Vec::new(), elements: Vec::new(), state: None };
        Ok(Node::Object(Box::new(object)))
    }

    /// A signed little-endian integer that follows its own length.
    fn long(&mut self, size: usize) -> Result<Node<'a>> {
        Ok(match self.counted(size)? {
            [] => Node::Int(0),
            [low @ .., high] if low.len() < size_of::<i128>() => {
                let high = i128::from(*high as i8);
                Node::Int(low.iter().rev().fold(high, |value, &byte| value << 8 | i128::from(byte)))
            }
            _ => Node::HugeInt,
        })
    }

    /// Python 2's strings are bytes, and need not be text.
    fn string(&mut self, size: usize) -> Result<Node<'a>> {
        let bytes = self.counted(size)?;
        Ok(str::from_utf8(bytes).map_or(Node::Bytes(bytes), Node::Text))
    }

    /// Runs an opcode, if it is one that makes a node.
    fn build(&mut self, opcode: u8) -> Result<Option<Node<'a>>> {
        Ok(Some(match opcode {
            NONE => Node::None,
            NEWTRUE => Node::Bool(true),
            NEWFALSE => Node::Bool(false),
            BININT1 => Node::Int(self.unsigned(1)?.into()),
            BININT2 => Node::Int(self.unsigned(2)?.into()),
            BININT => Node::Int((self.unsigned(4)? as i32).into()),
            INT | LONG => self.line()?.trim_end_matches('L').parse().map_or(Node::HugeInt, Node::Int),
            LONG1 => self.long(1)?,
            LONG4 => self.long(4)?,
            // Unlike the integers, a float is big-endian.
            BINFLOAT => Node::Float(f64::from_bits(self.unsigned(8)?.swap_bytes())),
            SHORT_BINSTRING | SHORT_BINUNICODE => self.string(1)?,
            BINSTRING | BINUNICODE => self.string(4)?,
            BINUNICODE8 => self.string(8)?,
            SHORT_BINBYTES => Node::Bytes(self.counted(1)?),
            BINBYTES => Node::Bytes(self.counted(4)?),
            BINBYTES8 | BYTEARRAY8 => Node::Bytes(self.counted(8)?),
            EMPTY_TUPLE | EMPTY_LIST => Node::Sequence(Vec::new()),
            TUPLE1 => Node::Sequence(self.pop_many(1)?),
            TUPLE2 => Node::Sequence(self.pop_many(2)?),
            TUPLE3 => Node::Sequence(self.pop_many(3)?),
            TUPLE | LIST => Node::Sequence(self.pop_marked()?),
            EMPTY_SET => Node::Set(Vec::new()),
            FROZENSET => Node::Set(self.pop_marked()?),
            EMPTY_DICT => Node::Dict(Vec::new()),
            DICT => Node::Dict(self.pop_marked()?),
            GLOBAL => Node::Global { module: self.line()?, name: self.line()? },
            STACK_GLOBAL => {
                let name = self.pop()?;
                let module = self.pop()?;
                match (&self.nodes[module], &self.nodes[name]) {
                    (&Node::Text(module), &Node::Text(name)) => Node::Global { module, name },
                    _ => return Err(damaged()),
                }
            }
            BINPERSID => Node::Persistent(self.pop()?),
            REDUCE | NEWOBJ => self.call()?,
            NEWOBJ_EX => {
                let keywords = self.pop()?;
                let mut node = self.call()?;
                if let Node::Object(object) = &mut node {
                    object.state = Some(keywords);
                }
                node
            }
            _ => return Ok(None),
        }))
    }

    fn remember(&mut self, key: u64) -> Result<()> {
        self.memo.insert(key, self.top()?);
        Ok(())
    }

    /// Puts what lies on top of the stack into the container below it.
    fn fill(&mut self, opcode: u8) -> Result<()> {
        let added = match opcode {
            APPEND | BUILD => self.pop_many(1)?,
            SETITEM => self.pop_many(2)?,
            _ => self.pop_marked()?,
        };
        let target = self.top()?;
        match (opcode, &mut self.nodes[target]) {
            (BUILD, Node::Object(object)) => object.state = added.first().copied(),
            (SETITEM | SETITEMS, Node::Object(object)) => object.items.extend(added),
            (_, Node::Object(object)) => object.elements.extend(added),
            (SETITEM | SETITEMS, Node::Dict(held))
            | (APPEND | APPENDS, Node::Sequence(held))
            | (ADDITEMS, Node::Set(held)) => held.extend(added),
            _ => return Err(damaged()),
        }
        Ok(())
    }

    /// Runs an opcode that moves or fills nodes.
    fn arrange(&mut self, opcode: u8) -> Result<()> {
        match opcode {
            PROTO => _ = self.take(1)?,
            FRAME => _ = self.take(8)?,
            MARK => self.marks.push(self.stack.len()),
            POP => _ = self.pop()?,
            POP_MARK => _ = self.pop_marked()?,
            DUP => self.stack.push(self.top()?),
            MEMOIZE => self.remember(self.memo.len() as u64)?,
            BINPUT | LONG_BINPUT => {
                let key = self.unsigned(if opcode == BINPUT { 1 } else { 4 })?;
                self.remember(key)?;
            }
            BINGET | LONG_BINGET => {
                let key = self.unsigned(if opcode == BINGET { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&key).ok_or_else(damaged)?);
            }
            APPEND | APPENDS | ADDITEMS | SETITEM | SETITEMS | BUILD => self.fill(opcode)?,
            _ => bail!(
                "the pickle inside has the unsupported opcode {opcode:#04x}; save with the default protocol"
            ),
        }
        Ok(())
    }

    fn largest_count(&self) -> usize {
        self.nodes.len().max(self.stack.len()).max(self.marks.len()).max(self.memo.len())
    }
}

pub(super) fn parse(input: &[u8]) -> Result<Pickle<'_>> {
    let mut machine = Machine { input, ..Machine::default() };
    loop {
        let opcode = machine.take(1)?[0];
        if opcode == STOP {
            return Ok(Pickle { root: machine.pop()?, nodes: machine.nodes });
        }
        match machine.build(opcode)? {
            Some(node) => {
                machine.stack.push(machine.nodes.len());
                machine.nodes.push(node);
            }
            None => machine.arrange(opcode)?,
        }
        if machine.largest_count() > MAX_NODES {
            bail!("the pickle inside is past the limit of 4,000,000 objects; save the tensors alone");
        }
    }
}
