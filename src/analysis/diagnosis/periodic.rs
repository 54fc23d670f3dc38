//! Mismatches that depend on an index modulo a small period.

use super::zone::{Axis, MOST, PERIODS, confirm, spread_over};
use super::{Case, Finding};
use crate::error::Result;
use crate::text::joined;

struct Lanes {
    axis: Axis,
    period: usize,
    residues: Vec<usize>,
    /// Their share of the axis.
    portion: f64,
}

fn lanes(axis: Axis, period: usize, places: &[usize]) -> Option<Lanes> {
    let mut counts = vec![0; period];
    places.iter().for_each(|place| counts[place % period] += 1);
    let top = counts.iter().copied().max()?;
    let residues: Vec<_> = (0..period).filter(|&residue| 8 * counts[residue] > top).collect();
    let repeats = |residue: usize| (axis.len - residue).div_ceil(period);
    let recurs = |&residue: &usize| {
        let rounds = places.iter().filter(|&place| place % period == residue).map(|place| place / period);
        repeats(residue) >= if period.is_power_of_two() { 2 } else { 3 }
            && spread_over(rounds, repeats(residue))
    };
    let held: usize = residues.iter().map(|&residue| counts[residue]).sum();
    let portion = residues.iter().map(|&residue| repeats(residue)).sum::<usize>() as f64 / axis.len as f64;
    let fits = held as f64 >= MOST * places.len() as f64
        && held >= 6 * residues.len()
        && portion <= 0.8
        && residues.iter().all(recurs);
    fits.then_some(Lanes { axis, period, residues, portion })
}

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    // Memory order has nothing to add unless the marks reach all along every axis.
    let everywhere = Axis::long(case.shape()).all(|axis| spread_over(axis.places(case), axis.len));
    let mut best: Option<Lanes> = None;
    for axis in Axis::long_and_flat(case.shape()).filter(|axis| axis.number.is_some() || everywhere) {
        let places = axis.places(case);
        let periods = PERIODS.into_iter().filter(|&period| period < axis.len);
        for found in periods.filter_map(|period| lanes(axis, period, &places)) {
            if best.as_ref().is_none_or(|best| found.portion < best.portion / 1.4) {
                best = Some(found);
            }
        }
    }
    let Some(Lanes { axis, period, residues, portion }) = best else { return Ok(None) };
    let chosen: u128 = residues.iter().map(|residue| 1 << residue).sum();
    let which = match residues[..] {
        [first, _, .., last] if last - first + 1 == residues.len() => format!("{first} to {last}"),
        _ => joined(&residues, ", "),
    };
    let place = format!("in {}", axis.name(&format!("{which} modulo {period}"), true));
    Ok(confirm(case, portion, |offset| chosen >> (axis.place(offset) % period) & 1 == 1, &place)?.map(
        |finding| Finding {
            next: format!(
                "Check what comes in groups of {period} there: vector lanes, packing or unrolling."
            ),
            axis: axis.number,
            ..finding
        },
    ))
}
