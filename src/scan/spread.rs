//! Sums about the mean, for the correlation. Sums about zero lose it where the mean dwarfs the spread.

use super::extended::Extended;
use super::kernel::Moments;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Spread {
    count: u64,
    /// `e`, `a` and `d` are the means, and the products are summed about those.
    pub moments: Moments<Extended>,
}

impl Spread {
    /// From the `sums` of `count` pairs, from which the `origin` of `e`, `a` and `d` was subtracted.
    pub fn new(count: u64, sums: Moments<Extended>, origin: [Extended; 3]) -> Self {
        if count == 0 {
            return Self::default();
        }
        let [e, a, d] = [sums.e, sums.a, sums.d].map(|sum| sum / Extended::from(count as f64));
        let moments = Moments {
            e: origin[0] + e,
            a: origin[1] + a,
            d: origin[2] + d,
            ee: sums.ee - sums.e * e,
            aa: sums.aa - sums.a * a,
            ea: sums.ea - sums.e * a,
            dd: sums.dd - sums.d * d,
        };
        Self { count, moments }
    }

    /// Of `count` pairs of zeros.
    pub fn zeros(count: u64) -> Self {
        Self { count, ..Self::default() }
    }

    /// The pairwise update of Chan, Golub and LeVeque.
    pub fn merge(&mut self, other: Self) {
        if other.count == 0 {
            return;
        }
        let own = self.moments;
        let gap = Moments::of(other.moments.e - own.e, other.moments.a - own.a, other.moments.d - own.d);
        let share = other.count as f64 / (self.count + other.count) as f64;
        let weight = Extended::from(share * self.count as f64);
        let share = Extended::from(share);
        self.moments = Moments {
            e: own.e + gap.e * share,
            a: own.a + gap.a * share,
            d: own.d + gap.d * share,
            ee: own.ee + other.moments.ee + gap.ee * weight,
            aa: own.aa + other.moments.aa + gap.aa * weight,
            ea: own.ea + other.moments.ea + gap.ea * weight,
            dd: own.dd + other.moments.dd + gap.dd * weight,
        };
        self.count += other.count;
    }
}
