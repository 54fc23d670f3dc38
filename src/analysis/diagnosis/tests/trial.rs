//! A pair of tensors in memory, to plant faults in.

use fastrand::Rng;

use crate::analysis::diagnosis::{Diagnosis, FindingKind, diagnose};
use crate::analysis::sample::Sample;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::scan::tests::tensor_of;
use crate::spec::Criteria;
use crate::tensor::{DType, unravel};

pub fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

pub fn normals(random: &mut Rng, count: usize) -> Vec<f64> {
    (0..count).map(|_| normal(random)).collect()
}

fn diagnosis_from(
    sample: fn(&Pair, &Progress) -> Result<Sample>,
    pair: Pair<'static>,
    criteria: &Criteria,
) -> Diagnosis {
    let progress = Progress::default();
    let judged = JudgedPair::measure(pair.clone(), pair.resolve(criteria), None, &progress).unwrap();
    diagnose(&judged, &sample(&pair, &progress).unwrap(), None, &progress).unwrap()
}

pub fn diagnosis_of(pair: Pair<'static>, criteria: &Criteria) -> Diagnosis {
    diagnosis_from(Sample::quick, pair, criteria)
}

pub fn kinds(diagnosis: &Diagnosis) -> Vec<FindingKind> {
    diagnosis.findings.iter().map(|finding| finding.kind).collect()
}

pub fn shown(diagnosis: &Diagnosis) -> String {
    serde_json::to_string(diagnosis).unwrap()
}

#[track_caller]
pub fn assert_finds(diagnosis: &Diagnosis, expected: &[FindingKind], phrase: &str) {
    assert!(kinds(diagnosis) == expected && shown(diagnosis).contains(phrase), "{}", shown(diagnosis));
}

pub struct Trial {
    pub random: Rng,
    pub shape: Vec<usize>,
    pub dtype: DType,
    pub expected: Vec<f64>,
    pub actual: Vec<f64>,
    pub scale: f64,
    pub criteria: Criteria,
}

impl Trial {
    pub fn of(shape: &[usize], dtype: DType, expected: Vec<f64>, actual: Vec<f64>) -> Self {
        let random = Rng::with_seed(0);
        Self { random, shape: shape.to_vec(), dtype, expected, actual, scale: 1.0, criteria: Criteria::new() }
    }

    /// Normal values, equal on both sides.
    pub fn plain(shape: &[usize], dtype: DType, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let values = normals(&mut random, shape.iter().product());
        Self { random, ..Self::of(shape, dtype, values.clone(), values) }
    }

    /// Activations whose size varies by channel, with noise that follows it.
    pub fn noisy(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let rank = random.usize(1..=4);
        let mut shape: Vec<_> = (0..rank).map(|_| random.usize(3..[0, 4, 60, 12, 6][rank])).collect();
        shape[rank - 1] = if rank == 1 { random.usize(500..4000) } else { random.usize(50..100) };
        let dtype = [DType::F32, DType::F16, DType::Bf16, DType::F64][random.usize(..4)];
        let scale = 10_f64.powf(3.0 * random.f64() - 1.5);
        let has_relu = random.u8(..4) == 0;
        let channel_axis = random.usize(..rank);
        let spread = if rank == 1 { 0.0 } else { 0.5 };
        let gains: Vec<_> = (0..shape[channel_axis]).map(|_| (spread * normal(&mut random)).exp()).collect();
        let epsilon = dtype.float().unwrap().epsilon();
        let finish = |value: f64| if has_relu { value.max(0.0) } else { value };
        let (mut expected, mut actual, mut worst) = (Vec::new(), Vec::new(), 0.0_f64);
        for offset in 0..shape.iter().product() {
            let size = scale * gains[unravel(offset, &shape)[channel_axis]];
            let value = size * normal(&mut random);
            let noise = 0.3 * epsilon * size * normal(&mut random);
            expected.push(if dtype == DType::F64 { finish(value) } else { f64::from(finish(value) as f32) });
            actual.push(finish(value + noise));
            worst = worst.max(noise.abs());
        }
        // One trial in four keeps a tolerance that the noise fails too.
        let criteria =
            Criteria::new().atol(worst * if seed % 4 == 3 { 0.01 } else { 1.5 }).rtol(2.0 * epsilon);
        Self { random, shape, dtype, expected, actual, scale, criteria }
    }

    /// `change` gets the index, the offset, actual's value and a normal random number.
    pub fn change(&mut self, mut change: impl FnMut(&[usize], usize, f64, f64) -> f64) {
        for (offset, value) in self.actual.iter_mut().enumerate() {
            *value = change(&unravel(offset, &self.shape), offset, *value, normal(&mut self.random));
        }
    }

    pub fn corrupt(&mut self, is_wrong: impl Fn(&[usize]) -> bool) {
        let size = self.scale * [1.0, 0.3][self.random.usize(..2)];
        self.change(|index, _, value, noise| if is_wrong(index) { value + size * noise } else { value });
    }

    pub fn pair(&self) -> Pair<'static> {
        let wide = if self.dtype == DType::F64 || self.dtype.is_integer() { self.dtype } else { DType::F32 };
        Pair::new(
            tensor_of(wide, &self.shape, &self.expected),
            tensor_of(self.dtype, &self.shape, &self.actual),
        )
    }

    pub fn diagnose(&self) -> Diagnosis {
        diagnosis_of(self.pair(), &self.criteria)
    }

    pub fn diagnose_without_quick_sample(&self) -> Diagnosis {
        diagnosis_from(Sample::of, self.pair(), &self.criteria)
    }
}
