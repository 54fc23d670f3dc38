//! Pairs the columns of two tables by their names.

use std::collections::HashMap;

use super::{Status, Uncompared};
use crate::format::{Stored, some_of};

/// Actual with its columns in expected's order, where both sides name theirs and the orders differ.
pub(super) fn in_expected_order(
    [expected, actual]: [&Stored; 2],
) -> Result<Option<Stored>, Box<Uncompared<'static>>> {
    let (Stored::Text(expected), Stored::Text(actual)) = (expected, actual) else { return Ok(None) };
    let (Some(wanted), Some(names)) = (&expected.columns, &actual.columns) else { return Ok(None) };
    if wanted == names {
        return Ok(None);
    }
    let mut places: HashMap<_, _> = names.iter().zip(0..).collect();
    let order: Option<Vec<_>> = wanted.iter().map(|name| places.remove(name)).collect();
    match order.filter(|order| order.len() == names.len()) {
        Some(order) => Ok(Some(Stored::Text(actual.with_columns(&order)?))),
        None => {
            let reason = format!(
                "the columns differ: expected has {}, and actual has {}; --pair order pairs them by position",
                some_of(wanted),
                some_of(names)
            );
            let sides = [expected, actual].map(|printed| Some(printed.tensor.clone()));
            Err(Box::new(Uncompared { status: Status::Missing, reason, sides }))
        }
    }
}
