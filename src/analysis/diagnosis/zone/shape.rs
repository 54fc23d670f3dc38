//! A part of a tensor: what it holds, and how to name and draw it.

use super::border::Border;
use super::selection::Selection;
use super::stripe::Stripe;
use super::tiles::Tiles;
use crate::analysis::diagnosis::axis::{Axis, Span};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::{MOST_DRAWN, Picture};
use crate::load::Pair;
use crate::tensor::{Tile, unravel};
use crate::text::{bracketed, joined};

/// Kernels work on groups of at least this many elements.
const SMALLEST_TILE: usize = 4;
/// An axis that is this long, and a multiple of it, leaves no remainder to a loop over tiles.
const USUAL_TILE: usize = 16;
/// A tail that is no tile's remainder is at most this share of its axis.
const LONGEST_TAIL: f64 = 0.25;
/// A side of a block is at most this share of its axis.
const LONGEST_SIDE: f64 = 0.75;
/// Where more than this share is wrong from one index on, the right start says more than the wrong rest.
const LONG_SUFFIX: f64 = 0.3;
/// So many blocks are named.
const MOST_NAMED: usize = 3;

#[derive(Clone, Debug)]
pub(crate) enum Zone {
    /// Where all the stripes cross.
    Crossing(Vec<Stripe>),
    Border(Border),
    Tiles(Tiles),
}

impl Stripe {
    /// The size of the tiles that end where this stripe starts, if it is what they leave over.
    pub fn remainder_of(&self) -> Option<usize> {
        let start = self.suffix_start()?;
        let tile = 1 << start.trailing_zeros();
        let len = self.axis.len - start;
        (tile >= SMALLEST_TILE && len < tile && !len.is_multiple_of(USUAL_TILE)).then_some(tile)
    }

    fn is_tail(&self) -> bool {
        let is_long = self.axis.len >= USUAL_TILE;
        match self.axis.span {
            Span::UpTo(_) => false,
            // A short leading axis counts batches or heads, which are not worked on in tiles.
            _ if self.remainder_of().is_some() => is_long || self.axis.stride == 1,
            _ => self.suffix_start().is_some() && is_long && self.portion() <= LONGEST_TAIL,
        }
    }

    fn is_blocky(&self) -> bool {
        match &self.selection {
            _ if self.portion() > LONGEST_SIDE => false,
            Selection::Range(range) => range.len() >= 2,
            Selection::Indices(indices) => indices.len() >= SMALLEST_TILE * self.selection.ranges().len(),
            Selection::Modulo { .. } => false,
        }
    }

    /// The parts of `tile` that lie in this stripe, or boxes around them.
    fn cut(&self, tile: &Tile, shape: &[usize]) -> Vec<Tile> {
        let cut = |range: std::ops::Range<usize>| {
            let mut part = tile.clone();
            if let Span::One(axis) = self.axis.span {
                part.origin[axis] = range.start;
                part.extent[axis] = range.len();
                return part;
            }
            let first = unravel(range.start * self.axis.stride, shape);
            let last = unravel(range.end * self.axis.stride - 1, shape);
            for axis in 0..shape.len() {
                part.origin[axis] = first[axis];
                part.extent[axis] = last[axis] + 1 - first[axis];
                if first[axis] != last[axis] {
                    break;
                }
            }
            part
        };
        self.selection.ranges().into_iter().take(MOST_DRAWN).map(cut).collect()
    }
}

fn kind_of_crossing(stripes: &[Stripe], portion: f64, shape: &[usize]) -> FindingKind {
    let is_last_index = |stripe: &Stripe| stripe.suffix_start() == Some(stripe.axis.len - 1);
    let is_blocky_along = |axis: Axis| stripes.iter().any(|stripe| stripe.axis == axis && stripe.is_blocky());
    let follows_right_prefix = match stripes {
        [only] => only.suffix_start().is_some() && only.axis.len >= USUAL_TILE && portion > LONG_SUFFIX,
        _ => false,
    };
    if portion > 0.5 {
        FindingKind::Intact
    } else if stripes.iter().any(|stripe| matches!(stripe.selection, Selection::Modulo { .. })) {
        FindingKind::Periodic
    } else if stripes.iter().any(Stripe::is_tail)
        && stripes.iter().all(|stripe| stripe.is_tail() || is_last_index(stripe))
    {
        FindingKind::Tail
    } else if follows_right_prefix {
        FindingKind::Intact
    } else if Axis::matrix(shape).is_some_and(|axes| axes.into_iter().all(is_blocky_along)) {
        FindingKind::Tile
    } else {
        FindingKind::Slice
    }
}

impl Zone {
    #[inline]
    pub fn holds(&self, offset: usize) -> bool {
        match self {
            Self::Crossing(stripes) => stripes.iter().all(|stripe| stripe.holds(offset)),
            Self::Border(border) => border.holds(offset),
            Self::Tiles(tiles) => tiles.holds(offset),
        }
    }

    /// Its share of the tensor.
    pub fn portion(&self, shape: &[usize]) -> f64 {
        match self {
            Self::Crossing(stripes) => stripes.iter().map(Stripe::portion).product(),
            Self::Border(border) => border.portion(),
            Self::Tiles(tiles) => tiles.area() as f64 / shape.iter().product::<usize>() as f64,
        }
    }

    pub fn kind(&self, shape: &[usize]) -> FindingKind {
        match self {
            Self::Crossing(stripes) => kind_of_crossing(stripes, self.portion(shape), shape),
            Self::Border(_) => FindingKind::Tail,
            Self::Tiles(_) => FindingKind::Tile,
        }
    }

    /// The stripe that says the most about it: a periodic one, or else the narrowest.
    pub fn main_stripe(&self) -> Option<&Stripe> {
        let Self::Crossing(stripes) = self else { return None };
        let periodic = stripes.iter().find(|stripe| matches!(stripe.selection, Selection::Modulo { .. }));
        periodic.or_else(|| stripes.iter().min_by(|left, right| left.portion().total_cmp(&right.portion())))
    }

    /// The tensor's axis that the main stripe runs along.
    pub fn main_axis(&self) -> Option<usize> {
        self.main_stripe()?.axis.number()
    }

    /// The stripe, if the zone is just one.
    pub fn only_stripe(&self) -> Option<&Stripe> {
        match self {
            Self::Crossing(stripes) if stripes.len() == 1 => stripes.first(),
            _ => None,
        }
    }

    /// It completes "The errors lie …".
    pub fn name(&self, pair: &Pair) -> String {
        match self {
            Self::Crossing(stripes) => {
                format!("in {}", joined(stripes.iter().map(|stripe| stripe.name(pair)), " and "))
            }
            Self::Border(Border { axes: [first, second], width, .. }) => {
                format!("along the border of {} and {}, {width} wide", first.name(pair), second.name(pair))
            }
            Self::Tiles(tiles) => {
                let boxes = tiles.boxes(pair.shape());
                let size = |tile: &Tile| joined(tile.extent.iter().filter(|&&len| len > 1), "×");
                let named = boxes
                    .iter()
                    .take(MOST_NAMED)
                    .map(|tile| format!("{} at {}", size(tile), bracketed(&tile.origin)));
                let named = joined(named, ", ");
                match boxes.len() {
                    1 => format!("in one block of {named}"),
                    count @ ..=MOST_NAMED => format!("in {count} blocks: {named}"),
                    count => format!("in {count} blocks, such as {named}"),
                }
            }
        }
    }

    fn boxes(&self, shape: &[usize]) -> Vec<Tile> {
        let whole = Tile::whole(shape);
        let mut boxes = match self {
            Self::Crossing(stripes) => stripes.iter().fold(vec![whole], |boxes, stripe| {
                boxes.iter().flat_map(|tile| stripe.cut(tile, shape)).take(MOST_DRAWN).collect()
            }),
            Self::Border(border) => {
                let stripes = border.edges.iter().map(|edge| Stripe {
                    axis: edge.axis,
                    selection: Selection::Range(edge.places.clone()),
                    is_surprising: true,
                });
                stripes.flat_map(|stripe| stripe.cut(&whole, shape)).collect()
            }
            Self::Tiles(tiles) => tiles.boxes(shape),
        };
        boxes.truncate(MOST_DRAWN);
        boxes
    }

    pub fn picture(&self, shape: &[usize]) -> Picture {
        if let Some(stripe) = self.main_stripe()
            && let Span::One(axis) = stripe.axis.span
        {
            let is_on_the_map = Axis::matrix(shape).is_some_and(|axes| axes.contains(&stripe.axis));
            match stripe.selection {
                _ if self.kind(shape) == FindingKind::Intact => {
                    return Picture::Profile { axis, marked: stripe.gaps() };
                }
                Selection::Modulo { period, .. } => return Picture::Fold { axis, period },
                _ if !is_on_the_map => return Picture::Profile { axis, marked: stripe.selection.ranges() },
                _ => {}
            }
        }
        Picture::Zones(self.boxes(shape))
    }
}
