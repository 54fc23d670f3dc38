//! The `closeup` binary.

fn main() -> std::process::ExitCode {
    closeup::run_cli()
}
