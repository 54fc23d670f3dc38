//! In files and folders of every format, a value or a file that is changed, blank or gone never passes.

use std::io::Write;

use closeup::{Criteria, compare_files};
use fastrand::Rng;

use crate::formats::gzipped;
use crate::{Scratch, npy};

const NAMES: [&str; 3] = ["logits", "hidden", "pooled"];
const COLUMNS: [&str; 4] = ["x1", "inf", "true", "pred"];

#[derive(Clone)]
struct Matrix {
    name: &'static str,
    width: usize,
    /// `None` is a blank.
    rows: Vec<Vec<Option<f32>>>,
}

impl Matrix {
    fn random(name: &'static str, random: &mut Rng) -> Self {
        // Whole numbers are the easiest to take for a shape, a date or an index.
        let step = if random.bool() { 1.0 } else { 0.25 };
        let (height, width) = (random.usize(2..5), random.usize(1..5));
        let mut row = |_| (0..width).map(|_| Some(step * f32::from(random.i8(-3..20)))).collect();
        Self { name, width, rows: (0..height).map(&mut row).collect() }
    }

    fn shape(&self) -> [usize; 2] {
        [self.rows.len(), self.width]
    }

    fn values(&self) -> Vec<f32> {
        self.rows.iter().flatten().map(|value| value.unwrap_or(f32::NAN)).collect()
    }

    fn bytes(&self) -> Vec<u8> {
        bytemuck::cast_slice(&self.values()).to_vec()
    }

    /// `template`, with the matrix for `@`. `layout` holds what stands before a row, between its values, after
    /// it, and between rows.
    fn printed(&self, template: &str, layout: [&str; 4]) -> String {
        let [open, between_values, close, between_rows] = layout;
        let row = |(place, row): (usize, &Vec<Option<f32>>)| {
            let cells: Vec<_> =
                row.iter().map(|value| value.map_or(String::new(), |value| value.to_string())).collect();
            format!("{}{}{close}", open.replace("INDEX", &place.to_string()), cells.join(between_values))
        };
        let rows: Vec<_> = self.rows.iter().enumerate().map(row).collect();
        let header = COLUMNS[COLUMNS.len() - self.width..].join(between_values);
        let template = template.replace("NAME", self.name).replace("HEADER", &header);
        template
            .replace("SHAPE", &format!("{}, {}", self.rows.len(), self.width))
            .replace('@', &rows.join(between_rows))
    }
}

const NUMPY: [&str; 4] = ["[", " ", "]", "\n "];
const LIST: [&str; 4] = ["[", ", ", "]", ",\n   "];
const BRACES: [&str; 4] = ["{", ", ", "}", ",\n  "];
const COMMAS: [&str; 4] = ["", ",", "", "\n"];
const SPACES: [&str; 4] = ["", " ", "", "\n"];

/// A file's ending, a template and a layout.
type Style = (&'static str, &'static str, [&'static str; 4]);

/// Several of these may share a file.
const BRACKETED: &[Style] = &[
    ("txt", "NAME [@]\n", NUMPY),
    ("txt", "NAME:\n[@]\n\n", NUMPY),
    ("txt", "NAME (SHAPE) [@]\n", NUMPY),
    ("txt", "NAME tensor([@], grad_fn=<AddBackward0>)\n", LIST),
    ("txt", "INFO:root:NAME = array([@])\n", LIST),
    ("txt", "2026-01-02 12:00:01,123 INFO NAME [@]\n", NUMPY),
    ("out", "[rank0]: NAME [@]\n", NUMPY),
    ("txt", "[3] step 7 NAME: [@]\nloss: 0.5\n", LIST),
    ("h", "// NAME, 2 axes\nstatic const float NAME[4][4] = {@};\n", BRACES),
    ("hpp", "constexpr float NAME[4][4]{@};\n", BRACES),
];

const TABLES: &[Style] = &[
    ("csv", "@\n", COMMAS),
    ("csv", "HEADER\n@\n", COMMAS),
    ("csv", "# HEADER\n@", COMMAS),
    ("csv", ",HEADER\n@\n", ["INDEX,", ",", "", "\r\n"]),
    ("tsv", "HEADER\n@\n", ["", "\t", "", "\n"]),
    ("txt", "NAME =\n\n@\n\n", ["   ", "    ", "", "\n"]),
    ("dat", "The output NAME of the model\n@\n", SPACES),
];

/// closeup need not read these, but it may not pass them either.
const AWKWARD: &[Style] = &[
    ("txt", "NAME is @\n", SPACES),
    ("txt", "NAME: @\n", COMMAS),
    ("txt", "@\n", ["row INDEX: ", " ", "", "\n"]),
    ("txt", "NAME (@)\n", ["(", ", ", ")", ",\n"]),
    ("h", "#define NAME {@}\n", ["", ", ", "", ", "]),
    ("txt", "NAME [@]\n", ["", " ", "", "; "]),
    ("txt", "[@] is NAME\n", NUMPY),
];

fn zipped(items: impl Iterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in items {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn as_npy(matrix: &Matrix) -> Vec<u8> {
    npy("<f4", &matrix.shape(), &matrix.bytes())
}

fn as_npz(matrices: &[Matrix]) -> Vec<u8> {
    zipped(matrices.iter().map(|matrix| (format!("{}.npy", matrix.name), as_npy(matrix))))
}

fn as_safetensors(matrices: &[Matrix]) -> Vec<u8> {
    let mut header = serde_json::json!({"__metadata__": {"step": "7"}});
    let mut data = Vec::new();
    for matrix in matrices {
        let offsets = [data.len(), data.len() + matrix.bytes().len()];
        header[matrix.name] =
            serde_json::json!({"dtype": "F32", "shape": matrix.shape(), "data_offsets": offsets});
        data.extend(matrix.bytes());
    }
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}

/// `torch.save` of a dict of nested lists, beside a step.
fn as_pt(matrices: &[Matrix]) -> Vec<u8> {
    let key = |name: &str| [b"X", &(name.len() as u32).to_le_bytes()[..], name.as_bytes()].concat();
    let list = |items: Vec<Vec<u8>>| [b"](".to_vec(), items.concat(), b"e".to_vec()].concat();
    let value = |value: &Option<f32>| match value {
        Some(value) => [b"G", &f64::from(*value).to_be_bytes()[..]].concat(),
        None => b"N".to_vec(),
    };
    let mut pickle = [b"\x80\x02}(", &key("step")[..], b"K\x07"].concat();
    for matrix in matrices {
        pickle.extend(key(matrix.name));
        pickle.extend(list(matrix.rows.iter().map(|row| list(row.iter().map(value).collect())).collect()));
    }
    pickle.extend(b"u.");
    zipped([("saved/data.pkl".into(), pickle)].into_iter())
}

fn as_hdf5(matrices: &[Matrix]) -> Vec<u8> {
    let mut file = hdf5_pure::FileBuilder::new();
    for matrix in matrices {
        file.create_dataset(matrix.name).with_f32_data(&matrix.values());
    }
    file.finish().unwrap()
}

fn as_onnx(matrix: &Matrix) -> Vec<u8> {
    let [height, width] = matrix.shape().map(|len| len as u8);
    let data = matrix.bytes();
    [&[0x08, height, 0x08, width, 0x10, 1, 0x4a, data.len() as u8][..], &data].concat()
}

fn as_json(matrices: &[Matrix]) -> Vec<u8> {
    let entries: String = matrices.iter().map(|matrix| matrix.printed("\"NAME\": [@],\n", LIST)).collect();
    format!("{{{entries}\"step\": 7}}").into()
}

fn as_text(matrices: &[Matrix], (ending, template, layout): Style) -> (&'static str, Vec<u8>) {
    (ending, matrices.iter().map(|matrix| matrix.printed(template, layout)).collect::<String>().into())
}

/// The ending and the bytes of a file, in the format that `seed` chooses.
fn file_of_many(matrices: &[Matrix], seed: u64) -> (&'static str, Vec<u8>) {
    let mut random = Rng::with_seed(seed);
    match random.u8(..10) {
        0 => ("npz", as_npz(matrices)),
        1 => ("safetensors", as_safetensors(matrices)),
        2 => ("pt", as_pt(matrices)),
        3 => ("h5", as_hdf5(matrices)),
        4 => ("json", as_json(matrices)),
        _ => as_text(matrices, *random.choice(BRACKETED).unwrap()),
    }
}

fn file_of_one(matrix: &Matrix, seed: u64) -> (&'static str, Vec<u8>) {
    let mut random = Rng::with_seed(seed);
    let alone = std::slice::from_ref(matrix);
    match random.u8(..12) {
        0 => ("npy", as_npy(matrix)),
        1 => ("pb", as_onnx(matrix)),
        2 => ("csv.gz", gzipped(matrix.printed("@\n", COMMAS).as_bytes())),
        3..8 => as_text(alone, *random.choice(TABLES).unwrap()),
        _ => file_of_many(alone, random.u64(..)),
    }
}

fn change_one_value(matrices: &mut [Matrix], random: &mut Rng) {
    let matrix = random.choice(matrices).unwrap();
    let row = random.choice(&mut matrix.rows).unwrap();
    let at = random.usize(..row.len());
    match random.u8(..3) {
        0 => row[at] = row[at].map(|value| value + 1.0),
        1 => row[at] = None,
        _ => _ = row.remove(at),
    }
}

fn passes(scratch: &Scratch, sides: [&str; 2]) -> bool {
    let [expected, actual] = sides.map(|side| scratch.path().join(side));
    compare_files(expected, actual, &Criteria::new()).is_ok_and(|report| report.passed)
}

/// Compares the whole file with itself, and with the changed one on either side.
fn check_files((ending, whole): (&str, Vec<u8>), (_, changed): (&str, Vec<u8>), must_be_read: bool) {
    let scratch = Scratch::new();
    let [whole_name, changed_name] = ["whole", "changed"].map(|stem| format!("{stem}.{ending}"));
    scratch.write(&whole_name, &whole).write(&changed_name, &changed);
    let shown = [whole, changed].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).join("\n---\n");
    assert!(!must_be_read || passes(&scratch, [&whole_name; 2]), "not read:\n{shown}");
    assert!(!passes(&scratch, [&whole_name, &changed_name]), "passed:\n{shown}");
    assert!(!passes(&scratch, [&changed_name, &whole_name]), "passed:\n{shown}");
}

fn seeds(count: u64) -> impl Iterator<Item = (u64, Rng)> {
    let effort = std::env::var("CLOSEUP_TEST_EFFORT").map_or(1, |effort| effort.parse().unwrap());
    (0..count * effort).map(|seed| (seed, Rng::with_seed(!seed)))
}

#[test]
fn a_file_of_one_array_never_passes_with_another_value() {
    for (seed, mut random) in seeds(200) {
        let whole = [Matrix::random("out", &mut random)];
        let mut changed = whole.clone();
        change_one_value(&mut changed, &mut random);
        check_files(file_of_one(&whole[0], seed), file_of_one(&changed[0], seed), true);
    }
}

#[test]
fn numbers_among_words_never_pass_with_another_value() {
    for (_, mut random) in seeds(200) {
        let whole = [Matrix::random("out", &mut random)];
        let mut changed = whole.clone();
        // A blank in `out: 3` would leave a single number on one side only, which is left out.
        let row = random.choice(&mut changed[0].rows).unwrap();
        let value = random.choice(row).unwrap();
        *value = value.map(|value| value + 1.0);
        let style = *random.choice(AWKWARD).unwrap();
        check_files(as_text(&whole, style), as_text(&changed, style), false);
    }
}

#[test]
fn a_file_of_several_arrays_never_passes_with_another_value_or_without_an_array() {
    for (seed, mut random) in seeds(150) {
        let count = random.usize(2..=NAMES.len());
        let whole: Vec<_> = NAMES[..count].iter().map(|name| Matrix::random(name, &mut random)).collect();
        let mut changed = whole.clone();
        match random.u8(..4) {
            0 => _ = changed.remove(random.usize(..count)),
            _ => change_one_value(&mut changed, &mut random),
        }
        check_files(file_of_many(&whole, seed), file_of_many(&changed, seed), true);
    }
}

#[test]
fn a_folder_never_passes_with_another_value_or_with_a_file_that_is_gone_empty_or_garbled() {
    for (seed, mut random) in seeds(150) {
        let scratch = Scratch::new();
        let mut matrices = NAMES.map(|name| Matrix::random(name, &mut random));
        let formats = NAMES.map(|_| random.u64(..));
        let save = |side: &str, matrix: &Matrix, format| {
            let (ending, bytes) = file_of_one(matrix, format);
            let name = format!("{side}/{}.{ending}", matrix.name);
            scratch.write(&name, bytes);
            name
        };
        for side in ["e", "a"] {
            scratch.write(&format!("{side}/README.md"), "Made on 2026-01-02.");
            scratch.write(&format!("{side}/run.log"), format!("{side} took 3 s"));
            for (matrix, format) in matrices.iter().zip(formats) {
                save(side, matrix, format);
            }
        }
        assert!(passes(&scratch, ["e", "a"]), "seed {seed} is not read");

        let side = if random.bool() { "e" } else { "a" };
        change_one_value(&mut matrices[..1], &mut random);
        let name = save(side, &matrices[0], formats[0]);
        match random.u8(..6) {
            0 => std::fs::remove_file(scratch.path().join(&name)).unwrap(),
            1 => _ = scratch.write(&name, ""),
            2 => _ = scratch.write(&name, "Segmentation fault (core dumped)\n"),
            _ => {}
        }
        assert!(!passes(&scratch, ["e", "a"]), "seed {seed} passed with {name}");
    }
}
