//! The mismatches that `-v` lists. They are found a page at a time as they are written, never held.

use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};

use crate::analysis::Metric;
use crate::check::JudgedPair;
use crate::check::outcome::number;
use crate::error::{Error, Result};
use crate::load::Point;
use crate::progress::Progress;
use crate::scan::{Search, locate};
use crate::tensor::{Value, unravel};

/// A few megabytes of mismatches.
const PAGE_LEN: usize = 1 << 14;

#[derive(Serialize)]
pub(crate) struct Listed {
    pub offset: usize,
    pub index: Vec<usize>,
    pub expected: Value,
    pub actual: Value,
    pub abs: Value,
    /// Under nnfw, its symmetric relative difference.
    #[serde(serialize_with = "number")]
    pub rel: f64,
}

pub(crate) struct Listing {
    judged: Box<JudgedPair>,
    len: usize,
    /// How many more there are than the limit.
    pub unlisted: u64,
}

impl Listing {
    pub(super) fn new(judged: &JudgedPair, limit: usize) -> Self {
        let all = judged.mismatches() + judged.stats.strays.count;
        let len = limit.min(all as usize);
        Self { judged: Box::new(judged.clone()), len, unlisted: all - len as u64 }
    }

    pub fn listed(&self, point: &Point) -> Listed {
        let criteria = &self.judged.criteria;
        Listed {
            offset: point.offset,
            index: unravel(point.offset, self.judged.pair.shape()),
            expected: point.expected,
            actual: point.actual,
            abs: point.abs(),
            rel: Metric::relative_under(criteria).at(point, criteria),
        }
    }

    /// In index order. It ends after an error.
    pub fn pages(&self) -> impl Iterator<Item = Result<Vec<Point>>> {
        let judged = &self.judged;
        let mut start = 0;
        // Looking no further than a page needs keeps the search from collecting what it must then drop.
        let mut reach = PAGE_LEN;
        let mut remaining = self.len;
        let pages = std::iter::from_fn(move || {
            let within = start..judged.pair.len().min(start + reach);
            if remaining == 0 || within.is_empty() {
                return None;
            }
            let search = Search { within, backward: false, limit: remaining.min(PAGE_LEN) };
            let bounds = judged.bounds.as_ref();
            let points = match locate(&judged.pair, &judged.criteria, bounds, &search, &Progress::default()) {
                Ok(points) => points,
                Err(error) => {
                    remaining = 0;
                    return Some(Err(error));
                }
            };
            remaining -= points.len();
            // A full page may have left mismatches behind in its range.
            start = points.get(search.limit - 1).map_or(search.within.end, |last| last.offset + 1);
            if 2 * points.len() < search.limit {
                reach *= 2;
            }
            Some(Ok(points))
        });
        pages.filter(|page| !page.as_ref().is_ok_and(Vec::is_empty))
    }
}

impl Serialize for Listing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for page in self.pages() {
            for point in page.map_err(|error: Error| S::Error::custom(error))? {
                list.serialize_element(&self.listed(&point))?;
            }
        }
        list.end()
    }
}
