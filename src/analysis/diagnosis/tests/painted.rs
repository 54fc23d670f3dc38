//! Each kind of fault, painted over rounding noise at many shapes, dtypes, sizes and places.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::trial::{Trial, kinds, normal, normals, shown};
use crate::analysis::diagnosis::{FindingKind, Nature};
use crate::scan::tests::tensor_of;
use crate::spec::Criteria;
use crate::tensor::{DType, c_strides};

const TRIALS: u64 = 20;

impl Trial {
    fn round_from_expected(&mut self, dtype: DType, round: impl Fn(f64, f64) -> f64) {
        self.actual = self.expected.iter().map(|&e| round(e, dtype.step_at(e))).collect();
    }

    /// Starts again with a matrix that has room for tiles.
    fn become_matrix(&mut self) -> [usize; 2] {
        let shape = [self.random.usize(48..70), self.random.usize(48..70)];
        *self = Self::plain(&shape, self.dtype, self.random.u64(..));
        shape
    }

    /// Gives a tensor of one axis a second.
    fn need_rows(&mut self) {
        if self.shape.len() == 1 {
            self.become_matrix();
        }
    }

    /// There is no arm for "any other kind", so a new kind does not compile until it has a fault here.
    fn inject(&mut self, kind: FindingKind) {
        use FindingKind::*;
        if matches!(kind, Permuted | Slice | Negated | Reordered) {
            self.need_rows();
        }
        let (len, scale, last) = (self.actual.len(), self.scale, self.shape.len() - 1);
        let axis = self.random.usize(..=last);
        let at = self.random.usize(..len - 20);
        let row_len = self.shape[last];
        match kind {
            NonFinite => {
                self.actual[at..at + self.random.usize(1..20)].fill([f64::NAN, f64::INFINITY][axis % 2])
            }
            Unwritten => self.actual[at.min(len - 64)..].fill([0.0, 777.0][self.random.usize(..2)]),
            Permuted => {
                let mut order: Vec<_> = (0..=last).collect();
                order[self.random.usize(..last)..].rotate_left(1);
                let stored = tensor_of(DType::F64, &self.shape, &self.actual).permuted(&order).unwrap();
                self.actual = stored.read_f64(&crate::tensor::Tile::whole(stored.shape()), 0..len).unwrap();
            }
            Shifted => {
                let by = self.random.usize(1..=3.min(self.shape[axis] / 2));
                let (before, stride) = (self.actual.clone(), c_strides(&self.shape)[axis] as usize);
                self.change(
                    |index, offset, _, _| if index[axis] < by { 0.0 } else { before[offset - by * stride] },
                );
            }
            Moved => {
                let [_, columns] = self.become_matrix();
                for offset in (0..16).flat_map(|row| (16..32).map(move |column| row * columns + column)) {
                    self.actual.swap(offset, offset + 32 * columns + 16);
                }
            }
            Reordered => self.actual.chunks_mut(row_len).for_each(|row| self.random.shuffle(row)),
            Negated => {
                self.change(|index, _, value, _| if index[last] % 7 == at % 7 { -value } else { value })
            }
            Wrapped => {
                self.become_matrix();
                self.change(|_, _, value, _| if value < -1.0 { value + TAU } else { value });
            }
            RoundingBias => {
                self.dtype = [DType::F16, DType::Bf16][axis % 2];
                self.round_from_expected(self.dtype, |e, step| (e / step).trunc() * step);
            }
            Scaled => {
                let factor = [1.0625, 0.5, 2.0, -1.0][self.random.usize(..4)];
                self.change(|_, _, value, _| value * factor);
            }
            Offset => self.change(|_, _, value, _| value - 0.3 * scale),
            Curve => self.change(|_, _, value, _| value + 0.05 * scale * (3.0 * value / scale).sin()),
            Filtered => {
                let [rows, columns] = self.become_matrix();
                let sharp = self.actual.clone();
                self.change(|index, offset, value, _| {
                    let is_inner = (1..rows - 1).contains(&index[0]) && (1..columns - 1).contains(&index[1]);
                    let around = |step: usize| sharp[offset - step] + sharp[offset + step];
                    if is_inner { 0.6 * value + 0.1 * (around(1) + around(columns)) } else { value }
                });
            }
            Boundary => {
                self.expected.iter_mut().for_each(|e| *e = (3.0 * *e / scale).floor());
                self.actual = self.expected.clone();
                (0..=at % 2).for_each(|nth| self.actual[at + 19 * nth] -= 1.0);
                self.dtype = DType::F32;
            }
            Triangle => {
                self.become_matrix();
                self.corrupt(|index| index[1] > index[0] + 1 - at % 2);
            }
            Tail => {
                let start = (row_len - 5) / 16 * 16;
                self.corrupt(|index| index[last] >= start);
            }
            Periodic => {
                let period = [2, 4, 8, 16][self.random.usize(..4)];
                self.corrupt(|index| index[last] % period == at % period);
            }
            Slice => {
                let place = self.random.usize(1..self.shape[axis] - 1);
                self.corrupt(|index| index[axis] == place);
            }
            Tile => {
                self.become_matrix();
                self.corrupt(|index| {
                    [[at % 3, 0], [(at + 1) % 3, 2]].contains(&[index[0] / 16, index[1] / 16])
                });
            }
            Intact => self.corrupt(|index| index[last] >= row_len / 5),
            Trend => {
                let [rows, _] = self.become_matrix();
                self.change(|index, _, value, noise| {
                    value + noise * (0.02 + 0.2 * index[0] as f64 / rows as f64)
                });
            }
            LowRank => {
                let [rows, columns] = self.become_matrix();
                for _ in 0..=at % 4 {
                    let (left, right) = (normals(&mut self.random, rows), normals(&mut self.random, columns));
                    self.change(|index, _, value, _| value + 0.1 * left[index[0]] * right[index[1]]);
                }
            }
            Outliers => (0..=at % 8).for_each(|_| self.actual[self.random.usize(..len)] += 4.0 * scale),
            Gross => self.change(|_, _, value, noise| value + 0.6 * scale * noise),
            LostBits => {
                self.dtype = DType::F32;
                self.actual = self.expected.clone();
                self.change(|_, _, value, noise| value + 3e-4 * scale * noise);
            }
            LastBit => {
                self.dtype = if self.dtype == DType::F64 { DType::F64 } else { DType::F32 };
                let steps =
                    |e: f64| (Rng::with_seed(e.to_bits()).f64() * 3.0 - 1.5).round() * f64::from(e != 0.0);
                self.round_from_expected(self.dtype, |e, step| e + step * steps(e));
                self.criteria = Criteria::new().atol(0.0).rtol(0.0);
            }
            Precision => {
                self.round_from_expected([DType::F16, DType::Bf16][axis % 2], |e, step| {
                    (e / step).round() * step
                });
                self.dtype = DType::F32;
                self.criteria = Criteria::new();
            }
            NearZero => {
                self.actual = self.expected.clone();
                self.change(|_, _, value, noise| value + 2e-6 * scale * noise);
                self.dtype = DType::F32;
                self.criteria = Criteria::new().atol(0.0).rtol(1e-4);
            }
        }
    }
}

#[test]
fn each_kind_is_named_first_and_no_fault_is_called_noise() {
    let mut failures = Vec::new();
    for (nth, &kind) in FindingKind::ALL.iter().enumerate() {
        let is_noise = matches!(kind, FindingKind::LastBit | FindingKind::Precision | FindingKind::NearZero);
        let mut wrong = Vec::new();
        for seed in (0..TRIALS).map(|seed| 1000 * nth as u64 + seed) {
            let mut trial = Trial::noisy(seed);
            trial.inject(kind);
            let diagnosis = trial.diagnose();
            let first = diagnosis.findings.first();
            let note = format!(
                "{kind}, seed {seed} {:?} {}: {:?}",
                trial.shape,
                trial.dtype,
                first.map(|first| (first.kind, &first.text))
            );
            if !is_noise && diagnosis.nature == Nature::Noise {
                failures.push(format!("called noise: {note}"));
            }
            if first.is_none_or(|first| first.kind != kind) {
                wrong.push(note);
            }
        }
        if 20 * wrong.len() as u64 > TRIALS {
            failures.extend(wrong);
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_zone_of_errors_ten_times_the_noise_is_never_called_noise() {
    let trials = 2 * TRIALS;
    let mut named = 0;
    for seed in 0..trials {
        let mut trial = Trial::noisy(4 * seed + 3);
        let last = trial.shape.len() - 1;
        let size = 6.0 * trial.dtype.float().unwrap().epsilon() * trial.scale;
        let start = (trial.shape[last] - 9) / 32 * 32;
        let (kind, is_wrong): (_, &dyn Fn(usize) -> bool) = match seed % 2 {
            0 if trial.shape[last] - start < 32 => (FindingKind::Tail, &|column| column >= start),
            _ => (FindingKind::Periodic, &|column| column % 4 == 1),
        };
        trial.change(|index, _, value, noise| value + f64::from(is_wrong(index[last])) * size * noise);
        let diagnosis = trial.diagnose();
        assert_ne!(diagnosis.nature, Nature::Noise, "seed {seed} {:?} {}", trial.shape, trial.dtype);
        named += u64::from(kinds(&diagnosis).first() == Some(&kind));
    }
    assert!(named >= trials * 9 / 10, "{named}");
}

#[test]
fn noise_that_follows_the_data_is_never_called_systematic() {
    let trials = 5 * TRIALS;
    let mut noise = 0;
    for seed in 0..trials {
        let diagnosis = Trial::noisy(seed).diagnose();
        assert_ne!(diagnosis.nature, Nature::Systematic, "seed {seed}: {}", shown(&diagnosis));
        noise += u64::from(diagnosis.nature == Nature::Noise);
    }
    assert!(noise >= trials * 95 / 100, "{noise}");
}

#[test]
fn mismatches_in_one_channel_of_large_values_are_noise() {
    let mut random = Rng::with_seed(1);
    let (mut expected, mut actual) = (Vec::new(), Vec::new());
    for offset in 0..16 * 500 {
        let size = if offset / 500 == 5 { 300.0 } else { 1.0 };
        expected.push(size * normal(&mut random));
        actual.push(expected[offset] + size * 1e-6 * normal(&mut random));
    }
    let trial = Trial {
        criteria: Criteria::new().atol(1e-5).rtol(0.0),
        ..Trial::of(&[16, 500], DType::F32, expected, actual)
    };
    let diagnosis = trial.diagnose();
    assert_eq!(diagnosis.nature, Nature::Noise, "{}", shown(&diagnosis));
}
