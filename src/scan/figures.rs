//! The whole-tensor figures, over the finite pairs. One that is undefined is NaN.

use super::Stats;
use super::extended::Extended;
use super::kernel::Moments;

/// Where the errors' squares are under this share of expected's, the two sides are nearly parallel.
const NEARLY_PARALLEL: f64 = 0.25;

/// `Σea / √(Σe²·Σa²)`
fn cosine_of(sums: &Moments<Extended>) -> f64 {
    if !sums.ee.is_positive() || !sums.aa.is_positive() {
        return f64::NAN;
    }
    let (e, a) = (sums.ee.sqrt(), sums.aa.sqrt());
    let cosine = if (sums.dd / sums.ee).to_f64() < NEARLY_PARALLEL {
        // Near 1, the sum of products has rounded away the digits that matter. The errors have not.
        1.0 - ((sums.dd - (a - e) * (a - e)) / (e * a)).to_f64() / 2.0
    } else {
        (sums.ea / (e * a)).to_f64()
    };
    cosine.clamp(-1.0, 1.0)
}

impl Stats {
    fn average(&self, sum: Extended) -> Extended {
        sum / Extended::from(self.finite.count.max(1) as f64)
    }

    /// Whether the two sides are the same throughout, which holds for empty ones and for zeros too.
    fn are_sides_equal(&self) -> bool {
        self.sums.differing == 0 && self.non_finite() == 0
    }

    /// For a complex pair, it is over the real and the imaginary parts alike.
    pub fn mean_error(&self) -> f64 {
        let numbers_per_element = if self.is_complex { 2.0 } else { 1.0 };
        self.average(self.sums.about_zero().d).to_f64() / numbers_per_element
    }

    pub fn rms_error(&self) -> f64 {
        self.average(self.sums.about_zero().dd).sqrt().to_f64()
    }

    pub fn rms_expected(&self) -> f64 {
        self.average(self.sums.about_zero().ee).sqrt().to_f64()
    }

    /// Infinite for equal sides.
    pub fn sqnr_db(&self) -> f64 {
        if self.are_sides_equal() {
            return f64::INFINITY;
        }
        let sums = self.sums.about_zero();
        10.0 * (sums.ee / sums.dd).log10()
    }

    /// `Σd² / Σe²`
    pub fn nmse(&self) -> f64 {
        let sums = self.sums.about_zero();
        let nmse = (sums.dd / sums.ee).to_f64();
        // An error too small for f64 must still fail a limit of 0.
        if nmse == 0.0 && !sums.dd.is_zero() { nmse.next_up() } else { nmse }
    }

    /// 1 for equal sides.
    pub fn cosine(&self) -> f64 {
        if self.are_sides_equal() { 1.0 } else { cosine_of(&self.sums.about_zero()) }
    }

    /// Pearson's correlation. It is undefined where either side is constant.
    pub fn pcc(&self) -> f64 {
        cosine_of(&self.sums.about_mean())
    }

    /// For booleans: the flips from true to false, and from false to true.
    pub fn flips(&self) -> (u64, u64) {
        let net_gain = self.sums.about_zero().d.to_f64() as i64;
        let to_true = (self.sums.differing as i64 + net_gain) as u64 / 2;
        (self.sums.differing - to_true, to_true)
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use crate::load::Pair;
    use crate::progress::Progress;
    use crate::scan::tests::{complex_tensor_of, tensor_of};
    use crate::scan::{Stats, first_scan};
    use crate::spec::Criteria;
    use crate::tensor::{Complex, DType, Tile, power_of_two};

    fn stats_of(pair: &Pair) -> Stats {
        first_scan(pair, &pair.resolve(&Criteria::new()), None, &Progress::default()).unwrap().stats
    }

    fn pair_of(dtype: DType, expected: &[f64], actual: &[f64]) -> Pair<'static> {
        Pair::new(tensor_of(dtype, &[expected.len()], expected), tensor_of(dtype, &[actual.len()], actual))
    }

    fn dot(left: &[f64], right: &[f64]) -> f64 {
        left.iter().zip(right).map(|(left, right)| left * right).sum()
    }

    fn cosine(left: &[f64], right: &[f64]) -> f64 {
        dot(left, right) / (dot(left, left) * dot(right, right)).sqrt()
    }

    fn pcc(left: &[f64], right: &[f64]) -> f64 {
        let centred = |values: &[f64]| -> Vec<f64> {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            values.iter().map(|value| value - mean).collect()
        };
        cosine(&centred(left), &centred(right))
    }

    #[test]
    fn figures_hold_at_any_scale_and_mean_and_under_a_mask() {
        const LEN: usize = 3000;
        let f32_scales = [[0, 0], [-100, -100], [0, -100], [-100, 0], [90, 90], [-45, -45]];
        let f64_scales = [[0, 0], [700, 700], [-700, -700], [700, -700], [-700, 0], [470, 470]];
        let mut random = Rng::with_seed(0);
        for (dtype, scales) in [(DType::F32, f32_scales), (DType::F64, f64_scales)] {
            for (exponents, mean) in
                scales.into_iter().flat_map(|scale| [0.0, 2.0, 1e6].map(|mean| (scale, mean)))
            {
                let [e_unit, a_unit] = exponents.map(power_of_two);
                // The first block is centred whatever the mean, so both kinds of sum have to meet.
                let offset = |at| if mean < 10.0 && at < 1024 { 0.0 } else { mean };
                let e: Vec<_> = (0..LEN).map(|at| offset(at) + random.f64() - 0.5).collect();
                let a: Vec<_> = e.iter().map(|e| (e + 0.3 * random.f64()) * a_unit).collect();
                let mut pair = pair_of(dtype, &e.iter().map(|e| e * e_unit).collect::<Vec<_>>(), &a);
                let mask: Vec<_> = (0..LEN).map(|_| random.f64() - 0.3).collect();
                pair.mask = Some(tensor_of(DType::Bool, &[LEN], &mask));

                let [e, a] = [(&pair.expected, e_unit), (&pair.actual, a_unit)].map(|(side, unit)| {
                    let values = side.read_f64(&Tile::whole(&[LEN]), 0..LEN).unwrap().into_iter().zip(&mask);
                    values.filter(|&(_, &kept)| kept > 0.0).map(|(value, _)| value / unit).collect::<Vec<_>>()
                });
                let stats = stats_of(&pair);
                let case = format!("{dtype}, 2^{exponents:?}, mean {mean}");
                assert!((stats.cosine() - cosine(&e, &a)).abs() < 3e-7, "{case}: {}", stats.cosine());
                assert!((stats.pcc() - pcc(&e, &a)).abs() < 3e-7, "{case}: {}", stats.pcc());
                if e_unit == a_unit {
                    let d: Vec<_> = e.iter().zip(&a).map(|(e, a)| a - e).collect();
                    let nmse = dot(&d, &d) / dot(&e, &e);
                    assert!((stats.nmse() / nmse - 1.0).abs() < 1e-6, "{case}");
                    assert!((stats.sqnr_db() + 10.0 * nmse.log10()).abs() < 1e-5, "{case}");
                }
            }
        }
    }

    #[test]
    fn an_error_too_large_for_f64_still_has_its_figures() {
        let stats = stats_of(&pair_of(DType::F64, &[f64::MAX, -f64::MAX], &[-f64::MAX, f64::MAX]));
        for (figure, wanted) in [(stats.cosine(), -1.0), (stats.pcc(), -1.0), (stats.nmse(), 4.0)] {
            assert!((figure - wanted).abs() < 1e-12, "{figure} is not {wanted}");
        }
    }

    #[test]
    fn undefined_figures_are_nan() {
        let ramp: Vec<_> = (0..5000).map(f64::from).collect();
        let all_nan = stats_of(&pair_of(DType::F32, &ramp, &[f64::NAN; 5000]));
        assert!(
            [all_nan.cosine(), all_nan.sqnr_db(), all_nan.nmse(), all_nan.pcc()]
                .iter()
                .all(|figure| figure.is_nan())
        );
        assert!(stats_of(&pair_of(DType::F32, &ramp, &[0.0; 5000])).cosine().is_nan());
        for dtype in [DType::F32, DType::F64, DType::U8, DType::Bf16] {
            for constant in [0.1, 7.3, 1e-25, 1e30] {
                let pcc = stats_of(&pair_of(dtype, &ramp, &[constant; 5000])).pcc();
                assert!(pcc.is_nan(), "{dtype} {constant}: {pcc}");
            }
        }
    }

    #[test]
    fn a_conjugate_is_far_from_its_number_though_the_moduli_agree() {
        let expected = [Complex { re: 3.0, im: 4.0 }, Complex { re: -3.0, im: -4.0 }];
        let actual = expected.map(|value| Complex { im: -value.im, ..value });
        let [expected, actual] = [expected, actual].map(|side| complex_tensor_of(DType::C64, &[2], &side));
        let stats = stats_of(&Pair::new(expected, actual));
        assert_eq!([stats.max_error(), stats.rms_error(), stats.rms_expected()], [8.0, 8.0, 5.0]);
        assert_eq!(stats.nmse(), 64.0 / 25.0);
        assert!((stats.cosine() + 7.0 / 25.0).abs() < 1e-15);
    }
}
