//! The files to measure on. Each is made once, under `target/tmp`, when a row first names it.
//!
//! A tensor's file is `KIND-SIDE.ENDING`. The side is `e` for expected, `a` for actual, `b` for a
//! baseline, or `f` for actual in Fortran order.

use std::fs::File;
use std::io::{BufWriter, Result, Write};

use half::{bf16, f16};
use zip::write::SimpleFileOptions;

use crate::bench::Bench;

const COLUMNS: usize = 16_384;
/// The workloads' tensors are a quarter of the size, and a quarter as wide.
const WORKLOAD_COLUMNS: usize = 4096;
const LAYERS: usize = 512;
const OVERRIDES: usize = 3000;
/// Narrow types have the most elements to make, so they repeat after this many. That is longer than
/// any one part of a scan.
const NARROW_PERIOD: usize = 1 << 24;
const SCALE: f32 = 0.05;

/// A value like an activation, and noise to go with it, from the element's place alone.
fn element(place: usize) -> (f32, f32) {
    let mut random = fastrand::Rng::with_seed(place as u64);
    // The sum of eight bytes is close to normal, with a mean of 1020 and a deviation of 209.
    let mut normal = || {
        let sum: f32 = random.u64(..).to_le_bytes().map(f32::from).iter().sum();
        (sum + random.f32() - 1020.5) / 209.0
    };
    (normal(), normal())
}

/// How to make one kind of tensor.
struct Recipe {
    /// NumPy's name for the dtype.
    code: &'static str,
    shape: Vec<usize>,
    /// The deviation of actual from expected.
    noise: f32,
    /// From a value to an element's bits.
    encode: fn(f32) -> u64,
}

fn single(value: f32) -> u64 {
    value.to_bits().into()
}

fn half(value: f32) -> u64 {
    f16::from_f32(value).to_bits().into()
}

/// Scales differ a little, so that each element has a tolerance of its own.
fn scale(value: f32) -> u64 {
    single(SCALE * (1.0 + value / 1000.0))
}

impl Recipe {
    fn of(kind: &str, file_size: usize) -> Self {
        let new = |code, shape: &[usize], noise, encode| Self { code, shape: shape.to_vec(), noise, encode };
        let full = |element_size: usize| [file_size / element_size / COLUMNS, COLUMNS];
        let len = file_size / 4 / size_of::<f32>();
        let rows = len / WORKLOAD_COLUMNS;
        let plain = [rows, WORKLOAD_COLUMNS];
        match kind {
            "f32" => new("<f4", &full(4), 1e-6, single as fn(f32) -> u64),
            "f16" => new("<f2", &full(2), 3e-4, half),
            "bf16" => new("<V2", &full(2), 2e-3, |value| bf16::from_f32(value).to_bits().into()),
            "u8" => new("|u1", &full(1), 4e-3, |value| u64::from((128.0 + 30.0 * value) as u8)),
            "bool" => new("|b1", &full(1), 1e-3, |value| u64::from(value > 0.0)),
            "c64" => new("<c8", &full(8), 1e-6, |value| single(value) | single(0.5 - value) << 32),
            "padding" => new("|b1", &[full(4)[0], 1], 0.0, |value| u64::from(value > -1.0)),
            "scattered" => new("|b1", &full(4), 0.0, |value| u64::from(value > -1.0)),
            "plain" => new("<f4", &plain, 1e-4, single),
            "halves" => new("<f2", &plain, 1e-4, half),
            "layers" => new("<f4", &[len / LAYERS / 512, 512], 1e-4, single),
            "tiny" => new("<f4", &plain, 1e-4, |value| single((f64::from(value) * 1e-40) as f32)),
            "wide" => new("<i8", &[rows / 2, WORKLOAD_COLUMNS], 1e-4, |value| {
                ((value * 1e6) as i64 + (1 << 60)) as u64
            }),
            "rows" => new("<f4", &[len / 16, 16], 0.05, single),
            "flat" => new("<f4", &[len], 1e-4, single),
            "codes" => new("|i1", &plain, 0.0, |value| (value / SCALE).round() as i8 as u64),
            "columns" => new("<f4", &[WORKLOAD_COLUMNS], 0.0, scale),
            "blocks" => new("<f4", &[rows, WORKLOAD_COLUMNS / 32], 0.0, scale),
            "each" => new("<f4", &plain, 0.0, scale),
            "many" => new("<f4", &[4], 0.0, single),
            "listed" => new("<f4", &[256, WORKLOAD_COLUMNS], 1.0, single),
            _ => panic!("there is no recipe for {kind}"),
        }
    }

    fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// `first` is the place of the first element, so that the tensors of a container differ.
    fn write_elements(&self, side: &str, first: usize, out: &mut impl Write) -> Result<()> {
        let size: usize = self.code[2..].parse().unwrap();
        let rows = self.shape[0];
        let columns = self.len() / rows;
        let noise = match side {
            "e" => 0.0,
            "b" => -self.noise,
            _ => self.noise,
        };
        let period =
            if size <= 2 && self.shape.last() == Some(&COLUMNS) { NARROW_PERIOD } else { self.len() };
        let mut bytes = Vec::new();
        for start in (0..self.len()).step_by(NARROW_PERIOD) {
            let len = NARROW_PERIOD.min(self.len() - start);
            if start < period {
                bytes.clear();
                for at in start..start + len {
                    let place = if side == "f" { at % rows * columns + at / rows } else { at };
                    let (value, error) = element(first + place);
                    bytes.extend_from_slice(&(self.encode)(value + noise * error).to_le_bytes()[..size]);
                }
            }
            out.write_all(&bytes[..len * size])?;
        }
        Ok(())
    }

    fn write_npy(&self, side: &str, first: usize, out: &mut impl Write) -> Result<()> {
        let order = if side == "f" { "True" } else { "False" };
        let shape: String = self.shape.iter().map(|len| format!("{len},")).collect();
        let header = format!("{{'descr': '{}', 'fortran_order': {order}, 'shape': ({shape}), }}", self.code);
        // Version 1, with a header of 118 bytes.
        out.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
        writeln!(out, "{header:117}")?;
        self.write_elements(side, first, out)
    }

    fn write_npz(&self, side: &str, members: usize, out: &mut BufWriter<File>) -> Result<()> {
        let options =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored).large_file(true);
        let mut archive = zip::ZipWriter::new(out);
        for member in 0..members {
            archive.start_file(format!("layer{member}.w.npy"), options)?;
            self.write_npy(side, member * self.len(), &mut archive)?;
        }
        archive.finish()?;
        Ok(())
    }

    /// For f32 only.
    fn write_safetensors(&self, side: &str, out: &mut impl Write) -> Result<()> {
        let header = format!(
            r#"{{"x":{{"dtype":"F32","shape":{:?},"data_offsets":[0,{}]}}}}"#,
            self.shape,
            4 * self.len()
        );
        out.write_all(&(header.len() as u64).to_le_bytes())?;
        out.write_all(header.as_bytes())?;
        self.write_elements(side, 0, out)
    }
}

/// A tolerance file with an override for each of the `many` tensors.
fn write_overrides(key: &str, ending: &str, out: &mut impl Write) -> Result<()> {
    writeln!(out, "version = 1")?;
    for layer in 0..OVERRIDES {
        writeln!(out, "[[override]]\n{key} = 'layer{layer}.{ending}'\natol = 1")?;
    }
    Ok(())
}

fn write_file(name: &str, file_size: usize, out: &mut BufWriter<File>) -> Result<()> {
    match name {
        "names.toml" => return write_overrides("name", "w", out),
        "globs.toml" => return write_overrides("match", "*", out),
        _ => {}
    }
    let (kind, rest) = name.split_once('-').unwrap();
    let (side, ending) = rest.split_once('.').unwrap();
    let recipe = Recipe::of(kind, file_size);
    match (kind, ending) {
        ("layers", _) => recipe.write_npz(side, LAYERS, out),
        ("many", _) => recipe.write_npz(side, OVERRIDES, out),
        (_, "npz") => recipe.write_npz(side, 1, out),
        (_, "safetensors") => recipe.write_safetensors(side, out),
        _ => recipe.write_npy(side, 0, out),
    }
}

/// The files that a command's `arguments` name.
pub fn files_in(arguments: &str) -> impl Iterator<Item = &str> {
    let is_file =
        |word: &&str| [".npy", ".npz", ".safetensors", ".toml"].iter().any(|ending| word.ends_with(ending));
    arguments.split_whitespace().filter(is_file)
}

/// Makes whichever of the files in `arguments` are not there yet.
pub fn prepare(bench: &Bench, arguments: &str) {
    let missing = files_in(arguments).filter(|name| !bench.folder.join(name).exists());
    std::thread::scope(|scope| {
        for name in missing {
            scope.spawn(move || {
                let draft = bench.folder.join(format!("{name}.draft"));
                let mut out = BufWriter::new(File::create(&draft).unwrap());
                write_file(name, bench.size, &mut out).unwrap();
                // Writing back to the disk would otherwise disturb the timings.
                out.into_inner().unwrap().sync_all().unwrap();
                std::fs::rename(draft, bench.folder.join(name)).unwrap();
            });
        }
    });
}
