//! The files to measure on. They are made once, under `target/tmp`.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};

use half::{bf16, f16};

use super::Bench;

pub const COLUMNS: usize = 16_384;
const HEADER_BYTES: usize = 128;

/// A value like an activation, and noise to go with it, from the element's place alone.
fn element(place: usize) -> (f32, f32) {
    let mut random = fastrand::Rng::with_seed(place as u64);
    let [value, noise] = [(); 2]
        .map(|()| random.u64(..).to_le_bytes().map(f32::from).iter().sum::<f32>() + random.f32() - 1020.5);
    (value / 209.0, noise / 209.0)
}

impl Bench {
    fn create(&self, name: &str, write: impl FnOnce(&mut BufWriter<File>)) {
        let (path, draft) = (self.folder.join(name), self.folder.join("draft"));
        if !path.exists() {
            let mut out = BufWriter::with_capacity(1 << 20, File::create(&draft).unwrap());
            write(&mut out);
            out.into_inner().unwrap().sync_all().unwrap();
            std::fs::rename(draft, path).unwrap();
        }
    }

    /// Makes `NAME.npy`, where NAME is a dtype, then `-e` for expected, `-a` for actual, or `-f` for
    /// actual in Fortran order.
    fn npy(&self, name: &str) {
        let (dtype, side) = name.split_once('-').unwrap();
        let (code, size, noise) = match dtype {
            "f32" => ("<f4", 4, 1e-6),
            "f16" => ("<f2", 2, 3e-4),
            "bf16" => ("<V2", 2, 2e-3),
            "u8" => ("|u1", 1, 4e-3),
            _ => ("|b1", 1, 1e-3),
        };
        let (rows, order) = (self.size / size / COLUMNS, if side == "f" { "True" } else { "False" });
        self.create(&format!("{name}.npy"), |out| {
            let header =
                format!("{{'descr': '{code}', 'fortran_order': {order}, 'shape': ({rows}, {COLUMNS}), }}");
            out.write_all(b"\x93NUMPY\x01\x00\x76\x00").and_then(|()| writeln!(out, "{header:117}")).unwrap();
            for at in 0..rows * COLUMNS {
                let (value, error) = element(if side == "f" { at % rows * COLUMNS + at / rows } else { at });
                let value = if side == "e" { value } else { value + noise * error };
                let bits = match (size, code) {
                    (4, _) => value.to_bits(),
                    (_, "<f2") => f16::from_f32(value).to_bits().into(),
                    (2, _) => bf16::from_f32(value).to_bits().into(),
                    (_, "|u1") => u32::from((128.0 + 30.0 * value) as u8),
                    _ => u32::from(value > 0.0),
                };
                out.write_all(&bits.to_le_bytes()[..size]).unwrap();
            }
        });
    }

    /// Makes whichever of `files`, separated by spaces, are not there yet.
    pub fn prepare(&self, files: &str) {
        for (name, ending) in files.split(' ').filter_map(|file| file.split_once('.')) {
            self.npy(name);
            let mut source = File::open(self.folder.join(format!("{name}.npy"))).unwrap();
            self.create(&format!("{name}.{ending}"), |out| {
                if ending == "npz" {
                    let options = zip::write::SimpleFileOptions::default()
                        .compression_method(zip::CompressionMethod::Stored);
                    let mut archive = zip::ZipWriter::new(out);
                    archive.start_file("x.npy", options.large_file(true)).unwrap();
                    std::io::copy(&mut source, &mut archive).unwrap();
                    archive.finish().unwrap();
                } else {
                    let (rows, size) = (self.size / 4 / COLUMNS, self.size);
                    let header = format!(
                        r#"{{"x":{{"dtype":"F32","shape":[{rows},{COLUMNS}],"data_offsets":[0,{size}]}}}}"#
                    );
                    source.seek(SeekFrom::Start(HEADER_BYTES as u64)).unwrap();
                    std::io::copy(
                        &mut (header.len() as u64).to_le_bytes().chain(header.as_bytes()).chain(source),
                        out,
                    )
                    .unwrap();
                }
            });
        }
    }
}
