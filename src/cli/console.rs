//! What every subcommand prints through, and how it says that it could not compare.

use std::io::{BufWriter, ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};

use crate::error::{Error, Result};
use crate::report::text::Ink;

/// The exit code when nothing, or not everything, could be compared.
pub(in crate::cli) const TROUBLE: u8 = 2;

/// As much as a pipe holds.
const BUFFER_BYTES: usize = 64 << 10;

/// A reader that has gone away is no reason to change the exit code.
fn write_to(stdout: impl Write, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, stdout);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::from(error).about("cannot write the output"))
        }
        _ => Ok(()),
    }
}

/// Colour, if stdout is a terminal and the environment allows it.
pub(in crate::cli) fn ink() -> Ink {
    Ink(AutoStream::choice(&std::io::stdout()) != ColorChoice::Never)
}

/// Writes a long report to stdout as it is, since taking colours out of it would cost as much as making it.
pub(in crate::cli) fn print_with(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    write_to(std::io::stdout().lock(), write)
}

/// Writes to stdout byte for byte, as a patch must be.
pub(in crate::cli) fn print_unchanged(text: &str) -> Result<()> {
    print_with(|out| out.write_all(text.as_bytes()))
}

/// Writes to stdout, in colour only if that is a terminal.
pub(in crate::cli) fn print(text: &str) -> Result<()> {
    write_to(anstream::stdout().lock(), |out| out.write_all(text.as_bytes()))
}

/// Writes a line to stderr, which may have gone away too.
pub(in crate::cli) fn say(message: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "closeup: {message}");
}
