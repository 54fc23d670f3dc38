//! One entry point for each parser. `.ci/fuzz` drives them with cargo-fuzz, and the tests with seeded mutations.

use std::path::Path;
use std::sync::Arc;

pub use crate::cli::fuzz::{flag_names, flags};
use crate::format::{self, Contents, Packing, Stored};
use crate::load::Pair;
use crate::progress::Progress;
use crate::scan::first_scan;
use crate::spec::Criteria;
use crate::spec::Pattern;
use crate::store::{capture, tolerances};
use crate::tensor::{DType, InputFile, Slices, parse_list};

/// Strides of 0 and compression let a small file hold a huge tensor, which is slow but sound.
const MAX_SCANNED_ELEMENTS: usize = 1 << 16;
const MAX_SCANNED_TENSORS: usize = 16;

/// Opens `bytes` as a file with the extension `ending`, and scans its tensors.
pub fn file(bytes: &[u8], ending: &str) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join(format!("input.{ending}"));
    std::fs::write(&path, bytes).expect("room in the temporary folder");
    if let Ok(contents) = format::open(&path, &Arc::default()) {
        scan(contents);
    }
}

/// Wraps `bytes` as the pickle of a `.pt`. Mutating a whole archive would rarely get past its checksum.
pub fn pickle(bytes: &[u8]) {
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in [("x/data.pkl", bytes), ("x/data/0", &[7; 480]), ("x/data/1", &[9; 120])] {
        archive.start_file(name, options).expect("an archive in memory");
        std::io::Write::write_all(&mut archive, content).expect("an archive in memory");
    }
    file(archive.finish().expect("an archive in memory").get_ref(), "pt");
}

/// Reads `text` as the layout of a packed 5 x 6 matrix, and unpacks every size of buffer that might fit it.
pub fn packed(text: &str) {
    let Ok(packing) = text.parse::<Packing>() else { return };
    assert_eq!(packing.to_string().parse(), Ok(packing));
    let bytes = Arc::new(vec![0x21; 256]);
    for len in 0..=bytes.len() as u64 {
        let buffer = InputFile::copied(Path::new("buffer"), bytes.clone(), len);
        for dtype in [DType::I4, DType::F16] {
            if let Ok(contents) = packing.unpack(&buffer, dtype, &[5, 6]) {
                scan(contents);
            }
        }
    }
}

fn scan(contents: Contents) {
    for member in contents.members.into_iter().take(MAX_SCANNED_TENSORS) {
        let tensor = match member.tensor {
            Ok(Stored::Typed(tensor) | Stored::Untyped(tensor)) => tensor,
            Ok(Stored::Text(printed)) => printed.converted(DType::F16).unwrap_or(printed.tensor),
            Ok(Stored::Raw(_)) | Err(_) => continue,
        };
        if tensor.len() > MAX_SCANNED_ELEMENTS {
            continue;
        }
        let pair = Pair::new(tensor.clone(), tensor);
        if let Ok(found) = first_scan(&pair, &pair.resolve(&Criteria::new()), None, &Progress::default()) {
            assert_eq!(found.tally.mismatches.count, 0, "a tensor differs from itself");
        }
    }
}

/// Reads `text` as a tolerance file and as a capture's manifest.
pub fn stored_text(text: &str) {
    _ = capture::parse_manifest(text);
    if let Ok(policy) = tolerances::parse(text) {
        let written = tolerances::to_text(&policy);
        assert_eq!(tolerances::parse(&written).map(|again| tolerances::to_text(&again)), Ok(written));
    }
}

/// Reads `text` as everything that users type: slices, lists, globs and the screen's commands.
pub fn typed_text(text: &str) {
    let shape = [5, 1, 0, 7];
    for pick in
        text.parse::<Slices>().and_then(|slices| slices.resolve(&shape)).into_iter().flatten().zip(shape)
    {
        assert!(pick.0.len == 0 || pick.0.hull().end <= pick.1, "a slice reaches outside its axis");
    }
    _ = parse_list::<isize>(text);
    _ = Pattern::new(text).map(|pattern| pattern.matches("layer1.0/weight"));
    _ = crate::tui::parse_command(text);
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::scan::tests::cases;

    /// Bytes that mean something to one parser or another.
    const PUNCTUATION: &[u8] = b"([{}])'\"-+:=,;*#/.9e0jx \t\r\n";
    /// Headers lie within this many bytes of the start, and a zip's directory of the end.
    const EDGE_BYTES: usize = 400;

    fn mutated(original: &[u8], random: &mut Rng) -> Vec<u8> {
        let mut bytes = original.to_vec();
        for _ in 0..random.usize(1..4) {
            let from_edge = random.usize(..bytes.len().clamp(1, EDGE_BYTES));
            let at = match random.u8(..4) {
                0 => bytes.len().saturating_sub(from_edge + 1),
                1 => from_edge,
                _ => random.usize(..bytes.len().max(1)),
            };
            let end = bytes.len().min(at + random.usize(..9));
            match random.u8(..6) {
                0 => bytes.truncate(random.usize(..=bytes.len())),
                1 => drop(bytes.drain(at..end)),
                2 => bytes[at..end].fill([0, 0x7f, 0xff, b'9'][random.usize(..4)]),
                3 => bytes.insert(at, PUNCTUATION[random.usize(..PUNCTUATION.len())]),
                _ if at < bytes.len() => bytes[at] ^= 1 << random.u8(..8),
                _ => {}
            }
        }
        bytes
    }

    /// The content of each case file with one of `endings`, and that ending.
    fn case_files(endings: &[&'static str]) -> Vec<(Vec<u8>, &'static str)> {
        let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/cases");
        let paths = ["formats", "gguf", "inputs", "writers"]
            .map(|kind| format::files_under(&cases.join(kind)).unwrap());
        let mut files = Vec::new();
        for &ending in endings {
            let before = files.len();
            for path in
                paths.iter().flatten().filter(|path| path.extension().is_some_and(|own| own == ending))
            {
                if !path.to_string_lossy().contains(".ref.") && !path.ends_with("cases.json") {
                    files.push((std::fs::read(path).unwrap(), ending));
                }
            }
            assert!(files.len() > before, "no .{ending} file to start from");
        }
        files
    }

    fn mutate_files(endings: &[&'static str], mutations: u64) {
        let mut random = Rng::with_seed(0);
        for (bytes, ending) in case_files(endings) {
            for _ in cases(mutations) {
                file(&mutated(&bytes, &mut random), ending);
            }
        }
    }

    #[test]
    fn mutated_arrays_and_archives_are_read_or_refused() {
        mutate_files(&["npy", "npz", "pt", "safetensors", "gz"], 30);
    }

    #[test]
    fn mutated_onnx_is_read_or_refused() {
        mutate_files(&["pb", "tensorproto"], 100);
    }

    #[test]
    fn mutated_gguf_is_read_or_refused() {
        mutate_files(&["gguf"], 300);
    }

    #[test]
    fn mutated_hdf5_is_read_or_refused() {
        mutate_files(&["h5"], 200);
    }

    #[test]
    fn mutated_tables_and_brackets_are_read_or_refused() {
        mutate_files(&["txt", "csv", "tsv", "json"], 60);
    }

    #[test]
    fn mutated_pickles_are_read_or_refused() {
        let mut random = Rng::with_seed(0);
        for (bytes, _) in case_files(&["pt"]) {
            let Ok(mut archive) = zip::ZipArchive::new(std::io::Cursor::new(&bytes)) else { continue };
            for member in 0..archive.len() {
                let mut content = Vec::new();
                let mut member = archive.by_index(member).unwrap();
                // A member without a checksum fails the zip crate's check, but only once it has been read.
                _ = std::io::Read::read_to_end(&mut member, &mut content);
                if member.name().unwrap().ends_with(".pkl") {
                    for _ in cases(100) {
                        pickle(&mutated(&content, &mut random));
                    }
                }
            }
        }
    }

    #[test]
    fn mutated_packed_layouts_are_read_or_refused() {
        let mut random = Rng::with_seed(0);
        for layout in ["block=4x8,sub-block=2x2,zero-point=i32,scale=f32", "block=1x0,bias=f16"] {
            for _ in cases(500) {
                packed(&String::from_utf8_lossy(&mutated(layout.as_bytes(), &mut random)));
            }
        }
    }

    #[test]
    fn any_flags_are_obeyed_or_refused() {
        let values = "0 1 -1 2 1e-3 1e300 1e-320 inf 100% 9223372036854775807 2,0,1 -1,4 6x8 0,:,::-1 1:1 a,b,c \
                      tril values numpy ulp nnapi kleidiai none bf16 fp8 * less 0.5,3";
        let values: Vec<_> = values.split(' ').collect();
        let dtypes: Vec<_> = DType::all().collect();
        let names = flag_names();
        let mut obeyed = 0;
        for seed in cases(1500) {
            let mut random = Rng::with_seed(seed);
            let first = random.choice(&dtypes).unwrap();
            let second = if random.bool() { first } else { random.choice(&dtypes).unwrap() };
            let mut text = format!("{first}\n{second}\n");
            for _ in 0..random.usize(1..3) {
                text += &format!("{} {}\n", random.choice(&names).unwrap(), random.choice(&values).unwrap());
            }
            let is_obeyed = std::panic::catch_unwind(|| flags(&text)).unwrap_or_else(|_| panic!("{text}"));
            obeyed += u64::from(is_obeyed);
        }
        assert!(obeyed > cases(1500).end / 10, "only {obeyed} reached a verdict");
    }

    #[test]
    fn mutated_text_is_read_or_refused() {
        let mut random = Rng::with_seed(0);
        let mut each = |text: &str, read: fn(&str)| {
            (0..2000).for_each(|_| read(&String::from_utf8_lossy(&mutated(text.as_bytes(), &mut random))));
        };
        each(
            "version = 1\nrule = 'nnapi'\nratio = '1%'\n[[override]]\nmatch = 'a[12]*'\nregion = '1:,2'\natol = 1e-3\n",
            stored_text,
        );
        for text in [
            "1:4,...,-1::-2",
            "-9223372036854775808::9223372036854775807",
            "2x3",
            "ratio 1e-2%",
            "tile 64x32",
            "{a,b}[!c]**",
        ] {
            each(text, typed_text);
        }
    }
}
