//! Elements as points: actual, or the error, against expected.

use super::axis::Axis;
use super::chart::{Chart, Mark};
use super::thinning::is_picked;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::heatmap::palette::Ink;
use crate::progress::Progress;
use crate::scan::{Block, Judge, Scan, Search, locate};
use crate::sort::Sort;
use crate::text::joined;

/// More points than this only paint the same dots again.
const POINTS: f64 = 60_000.0;
/// A large pair is sampled thinly, over this many times more blocks than would give that many points.
const THINNING: f64 = 16.0;
/// A sample may miss rare mismatches, so up to this many are looked up as well.
const LISTED_MISMATCHES: usize = 1000;
/// Equal values this many times larger than all that differ are padding, such as a mask of −1e9.
const PADDING_FACTOR: f64 = 100.0;

#[derive(Clone, Copy)]
struct Element {
    expected: f64,
    actual: f64,
    fails: bool,
}

/// The finite elements of a pair, or a sample of them. Mismatches come last, to be drawn on top.
pub(crate) struct Points {
    elements: Vec<Element>,
    is_whole: bool,
    /// Complex numbers are drawn by their moduli.
    is_complex: bool,
}

impl Points {
    pub fn of(judged: &JudgedPair, progress: &Progress) -> Result<Self> {
        let share = POINTS / judged.pair.len() as f64;
        let share_of_blocks = (share * THINNING).min(1.0);
        let judge = Judge::new(&judged.criteria);
        let visit = |elements: &mut Vec<Element>, block: &Block| {
            let failures = judge.failures(block);
            let picked = |&at: &usize| is_picked(block.span * block.len() + at, share / share_of_blocks);
            elements.extend(block.inside().iter().filter(picked).map(|at| {
                let (expected, actual) = block.values(at);
                Element { expected: expected.to_f64(), actual: actual.to_f64(), fails: failures.has(at) }
            }));
        };
        let wanted = |span| is_picked(span, share_of_blocks);
        let scan = Scan::new(&judged.pair, progress).only(&wanted);
        let mut elements = scan.fold(Vec::new, visit, |all, later| all.extend(later))?;
        let is_whole = share >= 1.0;
        if !is_whole {
            let limit = LISTED_MISMATCHES.min(judged.mismatches() as usize);
            let search = Search { within: 0..judged.pair.len(), backward: false, limit };
            let listed = locate(&judged.pair, &judged.criteria, judged.bounds.as_ref(), &search, progress)?;
            elements.extend(listed.iter().map(|point| Element {
                expected: point.expected.to_f64(),
                actual: point.actual.to_f64(),
                fails: true,
            }));
        }
        elements.retain(|element| element.expected.is_finite() && element.actual.is_finite());
        let differing = elements.iter().filter(|element| element.expected != element.actual);
        let largest =
            differing.map(|element| element.expected.abs().max(element.actual.abs())).reduce(f64::max);
        if let Some(largest) = largest.filter(|&largest| largest >= 1.0 / PADDING_FACTOR) {
            elements.retain(|element| element.expected.abs() <= PADDING_FACTOR * largest);
        }
        elements.order_by_key(|element| element.fails);
        Ok(Self { elements, is_whole, is_complex: judged.criteria.types.are_complex() })
    }

    /// `agreeing` is the value of y at which an element has no error.
    fn chart(&self, title: &str, y_of: fn(&Element) -> f64, agreeing: fn(f64) -> f64) -> Chart {
        let expected = || self.elements.iter().map(|element| element.expected);
        let x = Axis::covering(expected());
        let y = Axis::covering(self.elements.iter().map(y_of).chain(expected().map(agreeing)));
        let mut chart = Chart::new(title, x, y);
        let remarks = [self.is_complex.then_some("moduli"), (!self.is_whole).then_some("sampled")];
        chart.remark = joined(remarks.into_iter().flatten(), ", ");
        chart.keys = [Chart::VERDICT_KEYS.as_slice(), &[(Ink::Guide, "no error")]].concat();
        if let Some((low, high)) = expected().reduce(f64::min).zip(expected().reduce(f64::max)) {
            chart.marks.push((Mark::Line([low, agreeing(low)], [high, agreeing(high)]), Ink::Guide));
        }
        let point = |element: &Element| {
            (Mark::Point([element.expected, y_of(element)]), Ink::of_verdict(element.fails))
        };
        chart.marks.extend(self.elements.iter().map(point));
        chart
    }

    pub fn actual_chart(&self) -> Chart {
        self.chart("Actual against expected", |element| element.actual, |expected| expected)
    }

    pub fn error_chart(&self) -> Chart {
        self.chart("Signed error against expected", |element| element.actual - element.expected, |_| 0.0)
    }
}
