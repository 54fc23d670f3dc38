//! How far the reference was from deciding otherwise, for each kind of decision.

use crate::analysis::sample::{Sample, quantile};
use crate::error::Result;
use crate::load::{Decision, Operands, Pair};
use crate::progress::Progress;
use crate::rule::{Precision, ResolvedCriteria, Rule, Threshold};
use crate::scan::{Block, BlockBits, Found};
use crate::tensor::{Tensor, power_of_two};
use crate::text::exact;

/// Looking one value up takes about as long as reading this many in a row.
const VALUES_PER_LOOKUP: usize = 512;
/// An operand near a tie is often the difference of larger terms, such as those at this quantile.
const LARGE_OPERAND: f64 = 0.9;
/// Each of the two operands may be a step off.
const OPERAND_STEPS: f64 = 2.0;

#[derive(Clone, Copy)]
pub(super) struct Margin {
    pub width: f64,
    /// The size of the values that it separates.
    size: f64,
    /// The side whose values were exactly tied, if one was.
    pub tie: Option<&'static str>,
}

impl Margin {
    fn between(left: f64, right: f64) -> Self {
        // Equal infinities are tied too.
        let width = if left == right { 0.0 } else { (left - right).abs() };
        Self { width, size: left.abs().max(right.abs()), tie: (width == 0.0).then_some("expected") }
    }

    /// Between the two sides' winners, given what each side holds at those two places.
    fn of_winners(expected: [f64; 2], actual: [f64; 2]) -> Self {
        let margin = Self::between(expected[0], expected[1]);
        Self { tie: margin.tie.or((actual[0] == actual[1]).then_some("actual")), ..margin }
    }
}

/// The error that the values behind a decision may have.
pub(super) struct Allowance<'a> {
    criteria: &'a ResolvedCriteria,
    /// The precision that operands were computed in, and their typical size.
    arithmetic: Option<(Precision, f64)>,
}

impl<'a> Allowance<'a> {
    pub fn of(
        output: &Pair,
        decision: Option<&Decision>,
        criteria: &'a ResolvedCriteria,
        progress: &Progress,
    ) -> Result<Self> {
        let (Some(Decision::Operands(operands)), Some(precision)) = (decision, output.precision) else {
            return Ok(Self { criteria, arithmetic: None });
        };
        let sample = Sample::of(&Pair::new(operands.left.clone(), operands.right.clone()), progress)?;
        let sizes = sample.spots.iter().map(|spot| spot.e.abs().max(spot.a.abs()));
        Ok(Self { criteria, arithmetic: Some((precision, quantile(sizes, LARGE_OPERAND))) })
    }

    /// Booleans have no tolerance of their own, so the user must say what error their operands have.
    pub fn is_stated(&self) -> bool {
        let criteria = self.criteria;
        !criteria.types.are_boolean() || self.arithmetic.is_some() || criteria.atol() + criteria.rtol() > 0.0
    }

    /// ` at atol 0.02, rtol 0`, or ` in bf16`.
    pub fn describe(&self) -> String {
        match (self.arithmetic, self.criteria.thresholds[Threshold::Atol]) {
            (Some((precision, _)), _) => format!(" in {precision}"),
            (None, Some(atol)) => format!(" at atol {}, rtol {}", exact(atol), exact(self.criteria.rtol())),
            (None, None) => String::new(),
        }
    }

    /// Whether this error could have flipped a decision with that margin.
    pub fn covers(&self, margin: Margin) -> bool {
        let criteria = self.criteria;
        let allowed = if criteria.types.are_boolean() {
            let rounding = self.arithmetic.map_or(0.0, |(precision, typical)| {
                OPERAND_STEPS
                    * power_of_two(1 - precision.significand_bits() as i32)
                    * margin.size.max(typical)
            });
            rounding.max(criteria.form().bound(criteria.atol(), criteria.rtol(), margin.size))
        } else if criteria.rule == Rule::None {
            // It has no tolerance for elements, so only an exact tie explains a flip.
            0.0
        } else {
            criteria.allowed_error(margin.size, margin.size, None)
        };
        margin.width.is_finite() && margin.width <= allowed
    }
}

/// What the operands say about all the decisions, flipped or not.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OperandTotals {
    /// The sum of the finite margins.
    pub margin: f64,
    /// The expected decisions that the operands do not give.
    pub unreproduced: Found,
}

impl OperandTotals {
    pub fn add(&mut self, other: Self) {
        self.margin += other.margin;
        self.unreproduced.add(other.unreproduced);
    }
}

fn read(tensor: &Tensor, block: &Block) -> Result<Vec<f64>> {
    tensor.read_f64(block.tile, block.positions.clone())
}

fn of_operands(
    operands: &Operands,
    block: &Block,
    flipped: BlockBits,
    totals: &mut OperandTotals,
) -> Result<Vec<Margin>> {
    let left = read(&operands.left, block)?;
    let right = read(&operands.right, block)?;
    let mut unreproduced = BlockBits::EMPTY;
    block.with_f64(|expected, _| {
        for at in block.inside().iter() {
            let gap = (left[at] - right[at]).abs();
            if gap.is_finite() {
                totals.margin += gap;
            }
            if operands.operator.apply(left[at], right[at]) != (expected[at] != 0.0) {
                unreproduced.insert(at);
            }
        }
    });
    totals.unreproduced.add(Found::of(block, unreproduced));
    Ok(flipped.iter().map(|at| Margin::between(left[at], right[at])).collect())
}

/// Where along the axis expected and actual have their largest value.
fn winners(block: &Block, at: usize) -> [usize; 2] {
    let (expected, actual) = block.values(at);
    [expected.to_f64() as usize, actual.to_f64() as usize]
}

fn of_argmax_by_lookup(
    numbers: &Pair,
    axis: usize,
    block: &Block,
    flipped: BlockBits,
) -> Result<Vec<Margin>> {
    let mut margins = Vec::new();
    for at in flipped.iter() {
        let mut index = block.tile.index_of(block.positions.start + at);
        index.insert(axis, 0);
        let mut at_winners = |side: &Tensor| -> Result<[f64; 2]> {
            let mut values = [0.0; 2];
            for (value, winner) in values.iter_mut().zip(winners(block, at)) {
                index[axis] = winner;
                *value = side.get(&index)?.0.to_f64();
            }
            Ok(values)
        };
        margins.push(Margin::of_winners(at_winners(&numbers.expected)?, at_winners(&numbers.actual)?));
    }
    Ok(margins)
}

/// For an argmax along the last axis: reads all the block's rows at once.
fn of_argmax_by_rows(
    numbers: &Pair,
    row_len: usize,
    block: &Block,
    flipped: BlockBits,
) -> Result<Vec<Margin>> {
    let mut rows = block.tile.clone();
    rows.origin.push(0);
    rows.extent.push(row_len);
    let positions = block.positions.start * row_len..block.positions.end * row_len;
    let expected = numbers.expected.read_f64(&rows, positions.clone())?;
    let actual = numbers.actual.read_f64(&rows, positions)?;
    let margin = |at: usize| {
        let places = winners(block, at).map(|winner| at * row_len + winner);
        Margin::of_winners(places.map(|place| expected[place]), places.map(|place| actual[place]))
    };
    Ok(flipped.iter().map(margin).collect())
}

/// The margins of the `flipped` places of a block of decisions, in order.
pub(super) fn margins(
    decision: &Decision,
    block: &Block,
    flipped: BlockBits,
    totals: &mut OperandTotals,
) -> Result<Vec<Margin>> {
    match *decision {
        Decision::Operands(ref operands) => of_operands(operands, block, flipped, totals),
        _ if flipped.is_empty() => Ok(Vec::new()),
        Decision::Threshold { ref numbers, threshold } => {
            let expected = read(&numbers.expected, block)?;
            Ok(flipped.iter().map(|at| Margin::between(expected[at], threshold)).collect())
        }
        Decision::Argmax { ref numbers, axis } => {
            let row_len = numbers.shape()[axis];
            let is_last = axis + 1 == numbers.shape().len();
            let lookups = 2 * flipped.count() as usize;
            if is_last && block.len().saturating_mul(row_len) <= lookups * VALUES_PER_LOOKUP {
                of_argmax_by_rows(numbers, row_len, block, flipped)
            } else {
                of_argmax_by_lookup(numbers, axis, block, flipped)
            }
        }
    }
}
