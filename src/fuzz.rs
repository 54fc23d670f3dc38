//! One entry point for each parser. `.ci/fuzz` drives them with cargo-fuzz, and the tests with seeded mutations.

use std::path::Path;

use crate::format::{self, Printed, Stored};
use crate::load::Pair;
use crate::progress::Progress;
use crate::scan::first_scan;
use crate::spec::Criteria;
use crate::spec::Pattern;
use crate::store::{capture, tolerances};
use crate::tensor::{Slices, parse_list};

/// Opens `bytes` as a file with the extension `ending`, and scans its tensors.
pub fn file(bytes: &[u8], ending: &str) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join(format!("input.{ending}"));
    std::fs::write(&path, bytes).expect("room in the temporary folder");
    scan(&path);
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

fn scan(path: &Path) {
    let members =
        format::open(path, &Default::default()).map(|contents| contents.members).unwrap_or_default();
    for member in members.into_iter().take(16) {
        // Strides of 0 let a small file hold a huge tensor, which is slow but sound.
        if let Ok(Stored::Typed(tensor) | Stored::Untyped(tensor) | Stored::Text(Printed { tensor, .. })) =
            member.tensor
            && tensor.len() < 1 << 20
        {
            let pair = Pair::new(tensor.clone(), tensor);
            if let Ok(found) = first_scan(&pair, &pair.resolve(&Criteria::new()), None, &Progress::default())
            {
                assert_eq!(found.tally.mismatches.count, 0, "a tensor differs from itself");
            }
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

    fn mutated(original: &[u8], random: &mut Rng) -> Vec<u8> {
        let mut bytes = original.to_vec();
        for _ in 0..random.usize(1..4) {
            // Headers lie at the start, and a zip's directory at the end.
            let from_edge = random.usize(..bytes.len().clamp(1, 400));
            let at = if random.u8(..3) == 0 { bytes.len().saturating_sub(from_edge + 1) } else { from_edge };
            let end = bytes.len().min(at + random.usize(..9));
            match random.u8(..6) {
                0 => bytes.truncate(random.usize(..=bytes.len())),
                1 => drop(bytes.drain(at..end)),
                2 => bytes[at..end].fill([0, 0x7f, 0xff, b'9'][random.usize(..4)]),
                3 => bytes.insert(at, b"(['\"-:,*{9"[random.usize(..10)]),
                _ => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1 << random.u8(..8)),
            }
        }
        bytes
    }

    fn files_in(folder: &str) -> Vec<std::path::PathBuf> {
        format::files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap()
    }

    #[test]
    fn mutated_files_are_read_or_refused() {
        let (mut random, files) = (Rng::with_seed(0), files_in("tests/data/cases/formats"));
        assert!(files.len() > 50);
        for path in files {
            let (bytes, ending) =
                (std::fs::read(&path).unwrap(), path.extension().unwrap_or_default().to_string_lossy());
            (0..40).for_each(|_| file(&mutated(&bytes, &mut random), &ending));
            let Ok(mut archive) = zip::ZipArchive::new(std::io::Cursor::new(&bytes)) else { continue };
            for member in 0..archive.len() {
                let mut content = Vec::new();
                _ = archive
                    .by_index(member)
                    .map(|mut member| std::io::Read::read_to_end(&mut member, &mut content));
                (0..if content.starts_with(b"\x80") { 300 } else { 0 })
                    .for_each(|_| pickle(&mutated(&content, &mut random)));
            }
        }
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
