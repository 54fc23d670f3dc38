//! The table of mismatches that `-v` prints. It may have millions of rows, so all cores write them.

use std::io::{self, Write};

use crate::check::TensorReport;
use crate::engine::Listing;
use crate::parallel::Parallel;
use crate::rule::Rule;
use crate::text::{bracketed, grouped, rounded};

const COLUMNS: usize = 6;
/// The significant digits of an error.
const ERROR_DIGITS: usize = 6;
const ROWS_PER_TASK: usize = 512;
const INDENT: usize = 4;
const GAP: usize = 2;

/// Some rows, before the widths of the columns are known. Their cells are ASCII.
#[derive(Default)]
struct Rows {
    /// Every cell, end to end.
    text: Vec<u8>,
    cell_lens: Vec<[usize; COLUMNS]>,
}

impl Rows {
    fn push(&mut self, cells: [&str; COLUMNS]) {
        for cell in cells {
            self.text.extend_from_slice(cell.as_bytes());
        }
        self.cell_lens.push(cells.map(str::len));
    }

    fn widen(&self, widths: &mut [usize; COLUMNS]) {
        for lens in &self.cell_lens {
            for (width, &len) in widths.iter_mut().zip(lens) {
                *width = len.max(*width);
            }
        }
    }

    fn to_lines(&self, widths: [usize; COLUMNS]) -> Vec<u8> {
        let longest_line = INDENT + widths.iter().sum::<usize>() + COLUMNS * GAP;
        let mut lines = Vec::with_capacity(self.cell_lens.len() * longest_line);
        let mut text = &self.text[..];
        for lens in &self.cell_lens {
            let mut spaces = INDENT;
            for (&len, width) in lens.iter().zip(widths) {
                let (cell, rest) = text.split_at(len);
                lines.resize(lines.len() + spaces, b' ');
                lines.extend_from_slice(cell);
                spaces = width - len + GAP;
                text = rest;
            }
            lines.push(b'\n');
        }
        lines
    }
}

pub(super) fn write_listing(out: &mut dyn Write, listing: &Listing, tensor: &TensorReport) -> io::Result<()> {
    let Some((expected, actual)) = tensor.expected.as_ref().zip(tensor.actual.as_ref()) else {
        return Ok(());
    };
    let is_symmetric =
        tensor.criteria.as_ref().is_some_and(|criteria| criteria.rule == Rule::Nnfw.to_string());
    let mut titles = Rows::default();
    titles.push([
        "offset",
        "index",
        "expected",
        "actual",
        "abs",
        if is_symmetric { "symmetric rel" } else { "rel" },
    ]);

    // The columns grow from page to page, since no more than a page is ever held.
    let mut widths = [0; COLUMNS];
    let mut tasks = vec![titles];
    for page in listing.pages() {
        let page = page.map_err(io::Error::other)?;
        tasks.extend(page.chunks(ROWS_PER_TASK).parallel_map(|points| {
            let mut rows = Rows::default();
            for listed in points.iter().map(|point| listing.listed(point)) {
                rows.push([
                    &listed.offset.to_string(),
                    &bracketed(&listed.index),
                    &listed.expected.show(expected.dtype),
                    &listed.actual.show(actual.dtype),
                    &listed.abs.rounded(ERROR_DIGITS),
                    &rounded(listed.rel, ERROR_DIGITS),
                ]);
            }
            rows
        }));
        tasks.iter().for_each(|rows| rows.widen(&mut widths));
        for lines in tasks.drain(..).parallel_map(|rows| rows.to_lines(widths)) {
            out.write_all(&lines)?;
        }
    }
    if listing.unlisted > 0 {
        writeln!(out, "    and {} more; --limit 0 lists all", grouped(listing.unlisted))?;
    }
    Ok(())
}
