//! Seeded faults, injected over rounding noise at many shapes, dtypes, sizes and positions.

use fastrand::Rng;

use super::*;
use crate::load::Pair;
use crate::scan::tests::tensor_of;
use crate::tensor::{DType, Tile, c_strides, unravel};

struct Trial {
    random: Rng,
    shape: Vec<usize>,
    dtype: DType,
    expected: Vec<f64>,
    actual: Vec<f64>,
    scale: f64,
    criteria: Criteria,
}

fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

impl Trial {
    /// Activations whose size varies by channel, with noise that follows it.
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let rank = random.usize(1..=5);
        let mut shape: Vec<_> = (0..rank).map(|_| random.usize(3..[0, 4, 120, 24, 10, 7][rank])).collect();
        shape[rank - 1] = if rank == 1 { random.usize(500..20_000) } else { random.usize(35..100) };
        if seed.is_multiple_of(50) {
            shape[0] *= 30;
        }
        let dtype = [DType::F32, DType::F16, DType::Bf16, DType::F64][random.usize(..4)];
        let (scale, relu) = (10_f64.powf(3.0 * random.f64() - 1.5), random.u8(..4) == 0);
        let channel_axis = random.usize(..rank);
        let gains: Vec<_> = (0..shape[channel_axis])
            .map(|_| if rank == 1 { 1.0 } else { (0.5 * normal(&mut random)).exp() })
            .collect();
        let epsilon = dtype.float().unwrap().epsilon();
        let (mut expected, mut actual, mut worst) = (Vec::new(), Vec::new(), 0.0_f64);
        for offset in 0..shape.iter().product() {
            let size = scale * gains[unravel(offset, &shape)[channel_axis]];
            let (value, noise) = (size * normal(&mut random), 0.3 * epsilon * size * normal(&mut random));
            let finish = |value: f64| if relu { value.max(0.0) } else { value };
            expected.push(if dtype == DType::F64 { finish(value) } else { f64::from(finish(value) as f32) });
            actual.push(finish(value + noise));
            worst = worst.max(noise.abs());
        }
        // One trial in four keeps a tolerance that the noise fails too.
        let criteria =
            Criteria::new().atol(worst * if seed % 4 == 3 { 0.01 } else { 1.5 }).rtol(2.0 * epsilon);
        Self { random, shape, dtype, expected, actual, scale, criteria }
    }

    fn change(&mut self, mut change: impl FnMut(&[usize], usize, f64, f64) -> f64) {
        for (offset, value) in self.actual.iter_mut().enumerate() {
            *value = change(&unravel(offset, &self.shape), offset, *value, normal(&mut self.random));
        }
    }

    fn corrupt(&mut self, wrong: impl Fn(&[usize]) -> bool) {
        let size = self.scale * [1.0, 0.3][self.random.usize(..2)];
        self.change(|index, _, value, noise| if wrong(index) { value + size * noise } else { value });
    }

    fn round_from_expected(&mut self, dtype: DType, round: impl Fn(f64, f64) -> f64) {
        self.actual = self.expected.iter().map(|&e| round(e, dtype.step_at(e))).collect();
    }

    /// Returns false where the fault does not apply to the shape.
    fn inject(&mut self, kind: &str) -> bool {
        let (rank, len, scale) = (self.shape.len(), self.actual.len(), self.scale);
        let (axis, last, at) = (self.random.usize(..rank), rank - 1, self.random.usize(..len - 20));
        match kind {
            "non-finite" => {
                self.actual[at..at + self.random.usize(1..20)].fill([f64::NAN, f64::INFINITY][axis % 2])
            }
            "unwritten" => self.actual[at.min(len - 64)..].fill([0.0, 777.0][self.random.usize(..2)]),
            "permuted" if rank > 1 => {
                let mut order: Vec<_> = (0..rank).collect();
                order[self.random.usize(..last)..].rotate_left(1);
                let stored = tensor_of(DType::F64, &self.shape, &self.actual).permuted(&order).unwrap();
                self.actual = stored.read_f64(&Tile::whole(stored.shape()), 0..len).unwrap();
            }
            "shifted" => {
                let (by, before) = (self.random.usize(1..=3.min(self.shape[axis] / 2)), self.actual.clone());
                let stride = c_strides(&self.shape)[axis] as usize;
                self.change(
                    |index, offset, _, _| if index[axis] < by { 0.0 } else { before[offset - by * stride] },
                );
            }
            "rounding-bias" => {
                self.dtype = [DType::F16, DType::Bf16][axis % 2];
                self.round_from_expected(self.dtype, |e, step| (e / step).trunc() * step);
            }
            "scaled" => {
                let factor = [1.0625, 0.5, 2.0, -1.0][self.random.usize(..4)];
                self.change(|_, _, value, _| value * factor);
            }
            "offset" => self.change(|_, _, value, _| value - 0.3 * scale),
            "tail" => {
                let tile = [8, 16, 32][self.random.usize(..3)];
                let start = self.shape[last] / tile * tile;
                self.corrupt(|index| index[last] >= start);
                return self.shape[last] - start > if rank == 1 { 4 } else { 0 };
            }
            "periodic" => {
                let period = [2, 4, 8, 16][self.random.usize(..4)];
                self.corrupt(|index| index[last] % period == at % period);
            }
            "slice" if rank > 1 => {
                let place = self.random.usize(..self.shape[axis] - 1);
                self.corrupt(|index| index[axis] == place);
            }
            "outliers" => (0..=at % 8).for_each(|_| self.actual[self.random.usize(..len)] += 4.0 * scale),
            "last-bit" => {
                self.dtype = if self.dtype == DType::F64 { DType::F64 } else { DType::F32 };
                self.round_from_expected(self.dtype, |e, step| {
                    e + step * (Rng::with_seed(e.to_bits()).f64() * 3.0 - 1.5).round() * f64::from(e != 0.0)
                });
                self.criteria = Criteria::new().atol(0.0).rtol(0.0);
            }
            "precision" => {
                self.round_from_expected([DType::F16, DType::Bf16][axis % 2], |e, step| {
                    (e / step).round() * step
                });
                (self.dtype, self.criteria) = (DType::F32, Criteria::new());
            }
            "near-zero" => {
                self.actual = self.expected.clone();
                self.change(|_, _, value, noise| value + 2e-6 * scale * noise);
                (self.dtype, self.criteria) = (DType::F32, Criteria::new().atol(0.0).rtol(1e-4));
            }
            _ => return kind == "none",
        }
        true
    }

    fn diagnose(&self) -> Diagnosis {
        let wide = if matches!(self.dtype, DType::F64 | DType::U8) { self.dtype } else { DType::F32 };
        let pair = Pair::new(
            tensor_of(wide, &self.shape, &self.expected),
            tensor_of(self.dtype, &self.shape, &self.actual),
        );
        let progress = Progress::default();
        let judged =
            JudgedPair::first_scan(pair.clone(), pair.resolve(&self.criteria), None, &progress).unwrap();
        diagnose(&judged, &Sample::of(&pair, &progress).unwrap(), None, &progress).unwrap()
    }
}

const TRIALS: u64 = 100;

#[test]
fn each_injected_fault_is_named_first_and_never_called_noise() {
    let mut failures = Vec::new();
    for (nth, &(kind, scope, _)) in
        DETECTORS.chunk_by(|left, right| left.0 == right.0).map(|group| &group[0]).enumerate()
    {
        let kind = kind.name();
        let (mut tried, mut wrong) = (0, Vec::new());
        for seed in (0..TRIALS).map(|seed| 1000 * nth as u64 + seed) {
            let mut trial = Trial::new(seed);
            if trial.inject(kind) {
                let diagnosis = trial.diagnose();
                let first = diagnosis.findings.first().map(|finding| finding.kind.name());
                let note = format!(
                    "seed {seed} {:?} {}: {first:?} {:?}",
                    trial.shape, trial.dtype, diagnosis.summary
                );
                if scope != Scope::Noise && diagnosis.nature == Nature::Noise {
                    failures.push(format!("{kind} was called noise: {note}"));
                }
                tried += 1;
                wrong.extend((first != Some(kind)).then_some(note));
            }
        }
        println!("{kind}: {} of {tried}", tried - wrong.len());
        if 20 * wrong.len() > tried {
            failures.push(format!("{kind}: {wrong:#?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_zone_of_errors_ten_times_the_noise_is_never_called_noise() {
    let mut named = 0;
    for seed in 0..TRIALS {
        let mut trial = Trial::new(4 * seed + 3);
        let (last, size) =
            (trial.shape.len() - 1, 6.0 * trial.dtype.float().unwrap().epsilon() * trial.scale);
        let start = (trial.shape[last] - 9) / 32 * 32;
        let (kind, is_wrong): (_, &dyn Fn(usize) -> bool) = match seed % 2 {
            0 if start > 0 && trial.shape[last] - start < 32 => ("tail", &|column| column >= start),
            _ => ("periodic", &|column| column % 4 == 1),
        };
        trial.change(|index, _, value, noise| value + f64::from(is_wrong(index[last])) * size * noise);
        let diagnosis = trial.diagnose();
        assert_ne!(diagnosis.nature, Nature::Noise, "seed {seed}");
        named += u64::from(diagnosis.findings.first().is_some_and(|finding| finding.kind.name() == kind));
    }
    println!("faint zones: {named} of {TRIALS}");
    assert!(named >= TRIALS * 9 / 10, "{named}");
}

#[test]
fn faults_in_codes_and_formulas_are_not_noise() {
    let mut random = Rng::with_seed(2);
    let values: Vec<_> = (0..6000).map(|_| normal(&mut random)).collect();
    let diagnose = |dtype, expected: &dyn Fn(f64) -> f64, actual: &dyn Fn(f64) -> f64| {
        let [expected, actual] = [expected, actual].map(|side| values.iter().map(|&x| side(x)).collect());
        Trial {
            random: random.clone(),
            shape: vec![60, 100],
            dtype,
            expected,
            actual,
            scale: 1.0,
            criteria: Criteria::new(),
        }
        .diagnose()
    };
    let code = |gain: f64| move |x: f64| (95.0 + 16.0 * gain * x).round();
    assert!(diagnose(DType::U8, &code(1.0), &code(1.2)).findings[0].text.contains("zero point of 95"));
    assert_eq!(
        diagnose(DType::F16, &|x| 3e4 * x, &|x| (3e4 * x).clamp(-65504.0, 65504.0)).findings[0].kind.name(),
        "non-finite"
    );
    assert_ne!(diagnose(DType::Bf16, &|x| x.max(0.0), &|x| x.max(0.01 * x)).nature, Nature::Noise);
    assert_ne!(
        diagnose(DType::F16, &f64::tanh, &|x| x.tanh() + 0.004 * (3.0 * x).sin()).nature,
        Nature::Noise
    );
}

#[test]
fn noise_that_follows_the_data_is_never_called_systematic() {
    let natures: Vec<_> = (0..2 * TRIALS).map(|seed| Trial::new(seed).diagnose().nature).collect();
    assert_eq!(natures.iter().position(|&nature| nature == Nature::Systematic), None);
    assert!(
        natures.iter().filter(|&&nature| nature == Nature::Noise).count() as u64 >= 2 * TRIALS * 95 / 100
    );
}

#[test]
fn mismatches_in_one_channel_of_large_values_are_noise() {
    let mut random = Rng::with_seed(1);
    let sizes = (0..16 * 500).map(|offset| if offset / 500 == 5 { 300.0 } else { 1.0 });
    let (expected, actual) = sizes
        .map(|size| (size * normal(&mut random), size * 1e-6 * normal(&mut random)))
        .map(|(e, d)| (e, e + d))
        .unzip();
    let criteria = Criteria::new().atol(1e-5).rtol(0.0);
    let trial =
        Trial { random, shape: vec![16, 500], dtype: DType::F32, expected, actual, scale: 1.0, criteria };
    let diagnosis = trial.diagnose();
    assert_eq!(diagnosis.nature, Nature::Noise, "{}", serde_json::to_string(&diagnosis).unwrap());
}
