//! The map or the charts that show a finding.

use super::frame::Room;
use super::paint::Annotation;
use super::palette::{Ink, Shade};
use super::plot::{Chart, Points, Profile, sources_chart, uneven_axes};
use super::pooled::Pooled;
use super::shaded::{Marking, ShadedMap};
use super::viewport::Viewport;
use crate::analysis::Metric;
use crate::analysis::diagnosis::{self, Diagnosis, FindingKind, Move, Nature};
use crate::check::JudgedPair;

use crate::error::Result;

use crate::progress::Progress;
use crate::tensor::Tile;

/// A longer axis is better shown as rows than as facets.
const MOST_FACETS: usize = 16;
/// With the scatter, this many profiles fill a page.
const MOST_PROFILES: usize = 3;
/// The outlines of more moves than this would cover a map.
const MOST_OUTLINED_MOVES: usize = 2;

pub(crate) struct MapIllustration {
    pub pooled: Pooled,
    pub picture: ShadedMap,
    /// What each axis is doing.
    pub remark: String,
    /// The word before each facet's index.
    pub facet_name: String,
    pub annotations: Vec<Annotation>,
}

pub(crate) enum Illustration {
    Map(Box<MapIllustration>),
    Charts(Vec<Chart>),
}

/// Brings a hidden axis into view: as facets if it is short, or else as rows.
fn reveal(viewport: &mut Viewport, axis: usize) {
    if viewport.shape[axis] <= MOST_FACETS {
        viewport.facets = Some(axis);
    } else {
        viewport.show_axis(axis);
    }
}

/// The ends of the line where column − row is `diagonal`, in the last two axes.
fn diagonal_line(shape: &[usize], diagonal: isize) -> Option<Annotation> {
    let &[.., rows, columns] = shape else { return None };
    let start = [(-diagonal).max(0) as usize, diagonal.max(0) as usize];
    let len = rows.checked_sub(start[0] + 1)?.min(columns.checked_sub(start[1] + 1)?);
    let [from, to] = [0, len].map(|along| {
        let mut tile = Tile::whole(shape);
        for (side, axis) in (shape.len() - 2..shape.len()).enumerate() {
            tile.origin[axis] = start[side] + along;
            tile.extent[axis] = 1;
        }
        tile
    });
    Some(Annotation::Line(from, to))
}

fn annotate_move(Move { from, to }: &Move) -> [Annotation; 3] {
    [
        Annotation::Outline(from.clone(), Ink::Bright),
        Annotation::Outline(to.clone(), Ink::Outline),
        Annotation::Line(from.clone(), to.clone()),
    ]
}

/// What a finding wants drawn.
#[derive(Clone, PartialEq)]
pub(crate) struct Subject {
    picture: diagnosis::Picture,
    /// The axis that the finding is about.
    axis: Option<usize>,
}

impl Illustration {
    /// The picture of the first finding, where that says more than a map of the errors.
    pub fn for_opening(diagnosis: &Diagnosis) -> Option<Subject> {
        use FindingKind::*;
        use diagnosis::Picture::{ActualAgainstExpected, Map, Ratio, Zones};
        let finding = diagnosis.findings.first().filter(|_| diagnosis.nature != Nature::Noise)?;
        let picture = match (finding.kind, &finding.picture) {
            // A factor that holds everywhere is a flat map, but a plain line.
            (_, Ratio) if finding.axis.is_none() => ActualAgainstExpected,
            (Gross | Scaled | Offset | Negated | Wrapped | Curve, Map) => ActualAgainstExpected,
            // The map beside it shows a zone already.
            (_, Map | Zones(_)) => return None,
            (_, own) => own.clone(),
        };
        Some(Subject { picture, axis: finding.axis })
    }

    /// What to draw for a finding of `diagnosis`. `None` is the overview.
    pub fn wanted(diagnosis: &Diagnosis, nth: usize) -> Option<Subject> {
        let finding = diagnosis.findings.get(nth)?;
        let has_picture = match diagnosis.nature {
            Nature::Systematic => true,
            Nature::Noise => finding.picture != diagnosis::Picture::Map,
            Nature::Unknown => false,
        };
        has_picture.then(|| Subject { picture: finding.picture.clone(), axis: finding.axis })
    }

    /// The pair must have elements. A map is made for `room`.
    pub fn of(
        judged: &JudgedPair,
        wanted: Option<&Subject>,
        room: Room,
        progress: &Progress,
    ) -> Result<Self> {
        let Some(subject) = wanted else { return Self::overview(judged, progress) };
        let charts = match &subject.picture {
            diagnosis::Picture::ErrorAgainstExpected => vec![Points::of(judged, progress)?.error_chart()],
            diagnosis::Picture::ActualAgainstExpected => vec![Points::of(judged, progress)?.actual_chart()],
            diagnosis::Picture::Profile { axis, marked } => {
                let profiles = Profile::of_each_axis(judged, progress)?;
                let own = profiles.iter().filter(|profile| profile.axis == *axis);
                own.map(|profile| profile.marked_chart(marked)).collect()
            }
            diagnosis::Picture::Moves(moves) if moves.len() > MOST_OUTLINED_MOVES => {
                match sources_chart(&judged.pair, moves) {
                    Some(chart) => vec![chart],
                    None => return Self::map(judged, subject, room, progress),
                }
            }
            _ => return Self::map(judged, subject, room, progress),
        };
        Ok(Self::Charts(charts))
    }

    fn map(judged: &JudgedPair, subject: &Subject, room: Room, progress: &Progress) -> Result<Self> {
        use diagnosis::Picture::*;
        let shape = judged.pair.shape();
        let mut viewport = Viewport::new(shape, None);
        let mut metric = Metric::Absolute;
        let mut annotations = Vec::new();
        let mut keys = Vec::new();
        match &subject.picture {
            Map | ErrorAgainstExpected | ActualAgainstExpected | Profile { .. } => {}
            Ratio => metric = Metric::Ratio,
            Fold { axis, period } => viewport.fold_along(*axis, *period),
            Diagonal { diagonal } => {
                if let Some(channels) = viewport.channels {
                    viewport.axes = [Some(channels - 1), Some(channels)];
                }
                annotations.extend(diagonal_line(shape, *diagonal));
                keys.push((Shade::Ink(Ink::Outline), "the diagonal"));
            }
            Zones(zones) => {
                annotations.extend(zones.iter().map(|zone| Annotation::Outline(zone.clone(), Ink::Outline)));
                keys.push((Shade::Ink(Ink::Outline), "the finding"));
            }
            Moves(moves) => {
                annotations.extend(moves.iter().flat_map(annotate_move));
                keys.extend([
                    (Shade::Ink(Ink::Bright), "came from"),
                    (Shade::Ink(Ink::Outline), "landed at"),
                ]);
            }
        }
        if viewport.fold.is_none() && !viewport.hidden_axes().is_empty() {
            let telling = uneven_axes(judged, progress)?;
            let hidden = viewport.hidden_axes();
            if let Some(axis) = subject.axis.iter().chain(&telling).find(|axis| hidden.contains(axis)) {
                reveal(&mut viewport, *axis);
            }
        }
        let frame = viewport.frame(room);
        let pooled = Pooled::of(std::slice::from_ref(judged), None, frame, [metric; 2], progress)?;
        // In a fold nearly every pixel holds some mismatch, and only the size of the error tells.
        let marking = if viewport.fold.is_some() { Marking::Off } else { Marking::On };
        let mut picture = ShadedMap::of_metric(&pooled, &pooled.overlay, 0, marking);
        if !pooled.frame.is_readable {
            picture.keys.splice(0..0, keys);
        }
        let remark = format!("{} {}", viewport.describe(&judged.pair), pooled.frame.describe());
        let facet_name = viewport.facet_name(&judged.pair);
        Ok(Self::Map(Box::new(MapIllustration { pooled, picture, remark, facet_name, annotations })))
    }

    /// Where no finding has a picture: the error along the last axes, and against expected.
    fn overview(judged: &JudgedPair, progress: &Progress) -> Result<Self> {
        let profiles = Profile::of_each_axis(judged, progress)?;
        let last = &profiles[profiles.len().saturating_sub(MOST_PROFILES)..];
        let mut charts: Vec<_> = last.iter().map(Profile::rms_chart).collect();
        charts.push(Points::of(judged, progress)?.error_chart());
        Ok(Self::Charts(charts))
    }
}
