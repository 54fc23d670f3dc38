//! What every subcommand prints through, and how it says that it could not compare.

use std::io::{BufWriter, ErrorKind, Write};

use crate::error::{Error, Result};

/// The exit code when nothing, or not everything, could be compared.
pub(in crate::cli) const TROUBLE: u8 = 2;

/// A reader that has gone away is no reason to change the exit code.
fn write_to(stdout: impl Write, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(stdout);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::from(error).about("cannot write the output"))
        }
        _ => Ok(()),
    }
}

/// Writes to stdout, in colour only if that is a terminal.
pub(in crate::cli) fn print_with(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    write_to(anstream::stdout().lock(), write)
}

/// Writes to stdout byte for byte, as a patch must be.
pub(in crate::cli) fn print_unchanged(text: &str) -> Result<()> {
    write_to(std::io::stdout().lock(), |out| out.write_all(text.as_bytes()))
}

pub(in crate::cli) fn print(text: &str) -> Result<()> {
    print_with(|out| out.write_all(text.as_bytes()))
}

/// Writes a line to stderr, which may have gone away too.
pub(in crate::cli) fn say(message: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "closeup: {message}");
}
