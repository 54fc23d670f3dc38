//! A quick sample may save time, and must not change the answer.

use super::trial::{Trial, kinds, shown};
use crate::analysis::diagnosis::Nature;
use crate::tensor::DType;

const FAULTS: u64 = 8;

/// Rounding noise, and a fault that is only `size` times as large. Few of its elements are in the sample.
fn faint_fault(seed: u64, size: f64) -> Trial {
    let dtype = [DType::F32, DType::F16, DType::Bf16][seed as usize % 3];
    let mut trial = Trial::plain(&[130, 160], dtype, seed);
    let rounding = 0.3 * dtype.float().unwrap().epsilon();
    let at = trial.random.usize(1..120);
    trial.change(|index, _, value, noise| {
        let fault = match (seed % FAULTS, index) {
            (1, &[row, _]) if row == at => noise,
            (2, &[_, 159]) => noise,
            (3, &[row, column]) if (at..at + 4).contains(&row) && column / 4 == 9 => noise,
            (4, &[row, 77]) if row == at => 10.0,
            (5, &[_, column]) if column % 32 == 5 => noise,
            (6, _) => value,
            (7, &[row, _]) if row == at => 1.0,
            _ => 0.0,
        };
        value + rounding * (noise + size * fault)
    });
    trial
}

#[test]
fn a_quick_sample_gives_the_answer_of_all_the_elements() {
    let mut faults_seen = 0;
    for seed in 0..3 * FAULTS {
        for size in [6.0, 8.0, 30.0, 3000.0] {
            let trial = faint_fault(seed, size);
            let (quick, full) = (trial.diagnose(), trial.diagnose_without_quick_sample());
            let context = format!("seed {seed}, size {size}: {} against {}", shown(&quick), shown(&full));
            assert_eq!((quick.nature, kinds(&quick)), (full.nature, kinds(&full)), "{context}");
            faults_seen += u64::from(full.nature != Nature::Noise);
        }
    }
    assert!(faults_seen > 5 * FAULTS, "{faults_seen}");
}
