//! The binary, run as users run it.

mod any_change;
mod audit;
mod cases;
mod check;
mod dtypes;
mod explain;
mod formats;
mod gguf;
mod inputs;
mod library;
mod outputs;
mod ports;
mod pty;
mod released;
mod robustness;
mod screen;
mod setup;
mod skipped;
mod text;
mod tune;
mod views;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const CLOSEUP: &str = env!("CARGO_BIN_EXE_closeup");
const CONV: &str = "assets/conv-bf16/expected.npy assets/conv-bf16/actual.npy";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn samples() -> PathBuf {
    root().join("tests/data/samples")
}

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().expect("it was killed"), stdout, stderr }
    }

    /// Asserts the exit code, and that each phrase is in the output, or for code 2 in the message.
    #[track_caller]
    fn gives(self, code: i32, phrases: &[&str]) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        let text = if code == 2 { &self.stderr } else { &self.stdout };
        phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in\n{text}"));
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }

    fn tensors(&self) -> Vec<Value> {
        self.json()["tensors"].as_array().unwrap().clone()
    }
}

fn command(folder: &Path, arguments: &str) -> Command {
    // A binary for another processor runs under an emulator.
    let runner = std::env::var_os("CLOSEUP_TEST_RUNNER");
    let mut command = Command::new(runner.as_deref().unwrap_or(CLOSEUP.as_ref()));
    command.args(runner.map(|_| CLOSEUP));
    command
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .env_remove("VERBOSE")
        .env_remove("CLICOLOR_FORCE");
    command
}

fn closeup(folder: &Path, arguments: &str) -> Run {
    Run::of(&mut command(folder, arguments))
}

/// Values from −1 to 1 that are the same for the same seed.
fn random_values(seed: u64, len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| 2.0 * random.f32() - 1.0).collect()
}

/// A temporary folder to make inputs in.
struct Scratch(tempfile::TempDir);

fn npy(code: &str, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let shape: String = shape.iter().map(|len| format!("{len},")).collect();
    let header = format!("{{'descr': '{code}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, bytes)).unwrap();
        self
    }

    fn floats(&self, name: &str, shape: &[usize], values: &[f32]) -> &Self {
        self.write(name, npy("<f4", shape, bytemuck::cast_slice(values)))
    }

    /// An `.npz` whose members keep this order.
    fn model(&self, name: &str, layers: &[(&str, &[usize], Vec<f32>)]) -> &Self {
        let mut archive = zip::ZipWriter::new(std::fs::File::create(self.path().join(name)).unwrap());
        let stored =
            zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        for (name, shape, values) in layers {
            archive.start_file(format!("{name}.npy"), stored).unwrap();
            std::io::Write::write_all(&mut archive, &npy("<f4", shape, bytemuck::cast_slice(values)))
                .unwrap();
        }
        archive.finish().unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn run(&self, arguments: &str) -> Run {
        closeup(self.path(), arguments)
    }
}
