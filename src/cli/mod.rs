//! Flags → validated [`Options`] → a front end → an exit code.

mod args;
mod audit;
mod capture;
mod check;
mod console;
mod flaky;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod options;
mod progress;
mod reproduce;
mod tune;

use std::io::IsTerminal;
use std::process::ExitCode;

use args::{Cli, Command};
use clap::CommandFactory;
use console::{TROUBLE, print, say};
use options::Options;

use crate::engine::Depth;
use crate::error::Result;
use crate::tui::{self, Graphics};

fn print_generated(generate: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Result<u8> {
    let mut text = Vec::new();
    generate(&mut text)?;
    print(&String::from_utf8_lossy(&text)).map(|()| 0)
}

fn has_screen() -> bool {
    std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

fn open_screen(options: Options, graphics: Graphics) -> Result<u8> {
    let (closing_text, code) = tui::run(options.into_session(), graphics)?;
    // The screen may have ended because the terminal was lost.
    _ = print(&closing_text);
    Ok(code)
}

fn dispatch() -> Result<u8> {
    crate::tensor::record_reads();
    let (cli, matches) = args::parse();
    let matches = matches.subcommand().map_or(&matches, |(_, own)| own);
    match cli.command {
        Some(Command::Check { inputs, output }) => {
            check::run(&Options::new(inputs, matches)?, &output, Depth::Verdict)
        }
        Some(Command::Explain { inputs, output }) => {
            check::run(&Options::new(inputs, matches)?, &output, Depth::Diagnosis)
        }
        Some(Command::Tune { inputs, output, tuning }) => {
            tune::run(&Options::new(inputs, matches)?, &output, &tuning)
        }
        Some(Command::Audit(flags)) => audit::run(&flags),
        Some(Command::Flaky(arguments)) => flaky::run(&arguments),
        Some(Command::Capture(arguments)) => capture::run(&arguments),
        Some(Command::Header) => print(include_str!("../c/closeup.h")).map(|()| 0),
        Some(Command::Completions { shell }) => print_generated(|out| {
            clap_complete::generate(shell, &mut Cli::command(), "closeup", out);
            Ok(())
        }),
        Some(Command::Man) => print_generated(|out| clap_mangen::Man::new(Cli::command()).render(out)),
        None => {
            let options = Options::new(cli.inputs, matches)?;
            if has_screen() && !cli.output.is_any_given() {
                open_screen(options, cli.graphics)
            } else {
                check::run(&options, &cli.output, Depth::Verdict)
            }
        }
    }
}

/// Runs the `closeup` binary. It is public for `main` alone.
pub fn run() -> ExitCode {
    ExitCode::from(dispatch().unwrap_or_else(|error| {
        say(error);
        TROUBLE
    }))
}
