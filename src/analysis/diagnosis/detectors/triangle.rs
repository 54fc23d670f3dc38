//! Errors on one side of a diagonal, or along it.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use crate::analysis::diagnosis::altered::without;
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::diagnosis::zone::spread_over;
use crate::analysis::sample::share;
use crate::error::Result;
use crate::text::{counted, rounded};

/// A triangle with its diagonal is up to this share of a small matrix.
const LARGEST_PORTION: f64 = 0.67;
/// A band this narrow is a diagonal wherever it lies, as at the edge of a sliding window.
const NARROW_BAND: isize = 4;
/// Two errors always lie in some band.
const MIN_POINTS: usize = 3;
/// Fewer errors than this must fill nearly all of their band.
const MANY_POINTS: usize = 16;
const NEARLY_ALL: f64 = 0.9;
/// One error in this many is trimmed from each side of a band, as a stray.
const POINTS_PER_STRAY: usize = 200;
/// Where the other triangle is all zeros, every error lies in this one. So this share of the live elements
/// must lie outside.
const MIN_OUTSIDE: f64 = 0.15;
/// A band must account for this share of the squared error.
const MIN_SHARE: f64 = 0.2;

#[derive(Clone, Copy)]
struct Matrix {
    rows: Axis,
    columns: Axis,
}

impl Matrix {
    /// Column − row.
    fn diagonal(self, offset: usize) -> isize {
        self.columns.place(offset) as isize - self.rows.place(offset) as isize
    }

    fn diagonal_len(self, diagonal: isize) -> usize {
        let rows = self.rows.len.saturating_sub((-diagonal).max(0) as usize);
        rows.min(self.columns.len.saturating_sub(diagonal.max(0) as usize))
    }

    /// How far the diagonal is from the one through the first element, or the one through the last.
    fn distance_from_main(self, diagonal: isize) -> isize {
        let through_last = self.columns.len as isize - self.rows.len as isize;
        diagonal.abs().min((diagonal - through_last).abs())
    }
}

struct Band {
    diagonals: RangeInclusive<isize>,
    /// The end that the errors hug.
    edge: isize,
    portion: f64,
}

impl Band {
    /// The band of diagonals that holds `points`, if they follow its edge all along.
    fn around(points: &[&SizedPoint], matrix: Matrix, evidence: &Evidence) -> Option<Self> {
        if points.len() < MIN_POINTS {
            return None;
        }
        let mut diagonals: Vec<_> = points.iter().map(|point| matrix.diagonal(point.offset)).collect();
        diagonals.sort_unstable();
        let strays = diagonals.len() / POINTS_PER_STRAY;
        let (low, high) = (diagonals[strays], diagonals[diagonals.len() - 1 - strays]);
        // Trimming the strays, and sampling, may have cut this many diagonals off each end.
        let slack = (high - low) / 100
            + if evidence.large.weight > 1.0 { (high - low) * 64 / points.len() as isize } else { 0 };
        let edge = std::cmp::min_by_key(low, high, |&end| matrix.distance_from_main(end));
        if matrix.distance_from_main(edge) >= NARROW_BAND + slack && high - low >= NARROW_BAND {
            return None;
        }
        let near =
            |end: isize| diagonals.iter().copied().filter(move |diagonal| (diagonal - end).abs() <= slack);
        let diagonals = near(low).min()?..=near(high).max()?;
        let edge = if edge == low { *diagonals.start() } else { *diagonals.end() };

        let area: usize = diagonals.clone().map(|diagonal| matrix.diagonal_len(diagonal)).sum();
        let portion = area as f64 / (matrix.rows.len * matrix.columns.len) as f64;
        let len = matrix.diagonal_len(edge);
        let on_edge = points.iter().filter(|point| (matrix.diagonal(point.offset) - edge).abs() <= slack);
        let along = |point: &&SizedPoint| {
            matrix.rows.place(point.offset).min(matrix.columns.place(point.offset)).min(len - 1)
        };
        let is_long = len >= 2 && 2 * len >= matrix.rows.len.min(matrix.columns.len);
        let is_dense = points.len() >= MANY_POINTS
            || points.len() as f64 >= NEARLY_ALL * portion * evidence.pair().len() as f64;
        let is_band =
            portion <= LARGEST_PORTION && is_long && is_dense && spread_over(on_edge.map(along), len);
        is_band.then_some(Self { diagonals, edge, portion })
    }

    fn name(&self, matrix: Matrix) -> String {
        let (low, high) = (*self.diagonals.start(), *self.diagonals.end());
        let is_above = self.edge == low;
        let side = if is_above { "above" } else { "below" };
        let width = (high - low + 1) as usize;
        let line = match self.edge {
            0 => "the diagonal".into(),
            edge => format!("the diagonal where column − row is {edge}"),
        };
        let beside = match self.edge {
            _ if width == 1 => return format!("on {line}"),
            1 if is_above => "above the diagonal".into(),
            -1 if !is_above => "below the diagonal".into(),
            _ => format!("on and {side} {line}"),
        };
        let is_narrow = 2 * width < matrix.rows.len.min(matrix.columns.len);
        if is_narrow { format!("{beside}, within {}", counted(width, "place")) } else { beside }
    }
}

/// Whether a value is what a mask leaves.
fn is_blank(value: f64, evidence: &Evidence) -> bool {
    value == 0.0 || evidence.is_fill(value)
}

/// Whether only one side is masked there.
fn leaks_at(point: &SizedPoint, evidence: &Evidence) -> bool {
    is_blank(point.e, evidence) != is_blank(point.a, evidence)
}

/// The finding, if the band around `points` accounts for enough.
fn report(
    band: &Band,
    points: &[&SizedPoint],
    matrix: Matrix,
    evidence: &Evidence,
) -> Result<Option<Finding>> {
    let rows = matrix.rows;
    let diagonals = band.diagonals.clone();
    let holds = move |offset: usize| diagonals.contains(&matrix.diagonal(offset));
    let inside = || points.iter().filter(|point| holds(point.offset));
    let is_leak = share(inside(), |point| leaks_at(point, evidence)) > NEARLY_ALL;
    let leaking_rows: HashSet<_> =
        inside().filter(|_| is_leak).map(|point| point.offset / rows.stride).collect();
    let is_explained =
        |point: &SizedPoint| holds(point.offset) || leaking_rows.contains(&(point.offset / rows.stride));
    let share_of_error = evidence.share_of_error(is_explained);
    if share(&evidence.probes, |point| !holds(point.offset)) < MIN_OUTSIDE || share_of_error < MIN_SHARE {
        return Ok(None);
    }
    let (blank, next) = if share(inside(), |point| is_blank(point.e, evidence)) > NEARLY_ALL {
        (
            " Expected is zero or masked there, and actual is not.",
            "Check the causal mask's comparison, and its diagonal tiles. If that half is undefined, give --mask tril or triu.",
        )
    } else if share(inside(), |point| is_blank(point.a, evidence)) > NEARLY_ALL {
        (
            " Actual is zero or masked there, and expected is not.",
            "Check the mask's comparison, and which half is written.",
        )
    } else {
        (
            "",
            "Check the causal mask, and which half is computed. If that half is undefined, give --mask tril or triu.",
        )
    };
    let place = band.name(matrix);
    Ok(Some(Finding {
        text: format!(
            "{} {place}.",
            evidence.subject(|mismatch| holds(mismatch.offset))?.with_verb("lies", "lie")
        ),
        evidence: format!("That is {}% of the tensor.{blank}", rounded(100.0 * band.portion, 3)),
        next: next.into(),
        cause: format!("wrong {place}"),
        index: inside().next().map(|point| evidence.index(point.offset)),
        share: share_of_error,
        picture: Picture::Diagonal { diagonal: band.edge },
        rest: evidence
            .wrong()
            .any(|point| !is_explained(point))
            .then(|| without(evidence.pair(), holds.clone())),
        ..Finding::of(FindingKind::Triangle)
    }))
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let Some([rows, columns]) = Axis::matrix(evidence.shape()) else { return Ok(Detection::Nothing) };
    let matrix = Matrix { rows, columns };
    let wrong: Vec<_> = evidence.wrong().collect();
    // A leak through a mask also changes the rest of its row, so the leaks are tried alone as well.
    let leaks: Vec<_> = wrong.iter().copied().filter(|point| leaks_at(point, evidence)).collect();
    for points in [&wrong, &leaks] {
        let Some(band) = Band::around(points, matrix, evidence) else { continue };
        if let Some(finding) = report(&band, points, matrix, evidence)? {
            return Ok(finding.into());
        }
    }
    Ok(Detection::Nothing)
}
