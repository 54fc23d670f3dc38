//! What every subcommand prints through, and how it says that it could not compare.

use std::io::{BufWriter, ErrorKind, Write};

use crate::error::{Error, Result};

/// The exit code when nothing, or not everything, could be compared.
pub(in crate::cli) const TROUBLE: u8 = 2;

/// Writes to stdout. A reader that has gone away is no reason to change the exit code.
pub(in crate::cli) fn print_with(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::from(error).about("cannot write the output"))
        }
        _ => Ok(()),
    }
}

pub(in crate::cli) fn print(text: &str) -> Result<()> {
    print_with(|out| out.write_all(text.as_bytes()))
}

/// Writes a line to stderr, which may have gone away too.
pub(in crate::cli) fn say(message: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "closeup: {message}");
}
