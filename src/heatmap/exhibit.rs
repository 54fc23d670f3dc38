//! The picture that proves a finding, made from the pair.

use super::frame::Room;
use super::paint::Annotation;
use super::palette::{Ink, Shade};
use super::picture::{Marking, Picture};
use super::plot::{Chart, Cloud, Profile, kl_line, sources_chart, telling_axes};
use super::pooled::Pooled;
use super::viewport::Viewport;
use crate::analysis::Metric;
use crate::analysis::diagnosis::{self, Diagnosis, FindingKind, Move, Nature};
use crate::check::JudgedPair;
use crate::check::logits::kl_by_position;
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::tensor::{Tensor, Tile};

/// A longer axis is better shown as rows than as facets.
const MOST_FACETS: usize = 16;
/// With the scatter, this many profiles fill a page.
const MOST_PROFILES: usize = 3;
/// The outlines of more moves than this would cover a map.
const MOST_OUTLINED_MOVES: usize = 2;

pub(crate) struct MapExhibit {
    pub pooled: Pooled,
    pub picture: Picture,
    /// What each axis is doing.
    pub remark: String,
    /// The word before each facet's index.
    pub facet_name: String,
    pub annotations: Vec<Annotation>,
}

pub(crate) enum Exhibit {
    Map(Box<MapExhibit>),
    Charts(Vec<Chart>),
}

/// Brings `axis` into view: as facets if it is short, or else as rows.
fn reveal(viewport: &mut Viewport, shape: &[usize], axis: usize) {
    if !viewport.hidden_axes(shape).contains(&axis) {
        return;
    }
    match viewport.facets {
        None if shape[axis] <= MOST_FACETS => viewport.facets = Some(axis),
        Some(own) if own == axis => {}
        _ => viewport.show_axis(axis),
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

impl MapExhibit {
    fn of_kl(judged: &JudgedPair, kl: Tensor<'static>, room: Room, progress: &Progress) -> Result<Self> {
        // A pixel keeps its largest value, so a masked position is pooled as 0, and a true KL of 0 as the
        // least number above it. The picture is put right afterwards.
        let shape = kl.shape().to_vec();
        let kl = Tensor::generated(&shape, move |tile| {
            let shown = |kl: f64| if kl.is_nan() { 0.0 } else { (kl as f32).max(f32::MIN_POSITIVE) };
            Ok(kl.read_f64(tile, 0..tile.len())?.into_iter().map(shown).collect())
        });
        let pair = Pair::new(kl.zeros_like(), kl);
        let viewport = Viewport::new(&shape, None);
        let runs = std::slice::from_ref(judged);
        let mut pooled =
            Pooled::of(runs, Some(&pair), viewport.frame(&shape, room), [Metric::Absolute; 2], progress)?;
        pooled.overlay.mismatches.fill(0);
        let mut picture = Picture::of_metric(&pooled, &pooled.overlay, 0, Marking::Off);
        picture.title = "KL by position";
        for shade in picture.shades.iter_mut().chain(picture.keys.iter_mut().map(|(shade, _)| shade)) {
            if *shade == Shade::Zero {
                *shade = Shade::Masked;
            }
        }
        for (_, meaning) in picture.keys.iter_mut().filter(|(shade, _)| *shade == Shade::Masked) {
            *meaning = "masked";
        }
        for value in
            picture.values.iter_mut().flatten().filter(|value| **value == f64::from(f32::MIN_POSITIVE))
        {
            *value = 0.0;
        }
        let remark = format!("nats, {}", pooled.frame.describe());
        Ok(Self { pooled, picture, remark, facet_name: String::new(), annotations: Vec::new() })
    }
}

/// A picture that a finding calls for.
#[derive(Clone, PartialEq)]
pub(crate) struct Proof {
    picture: diagnosis::Picture,
    /// The axis that the finding is about.
    axis: Option<usize>,
}

impl Exhibit {
    /// The KL divergence at each position of a pair of logits along `axis`: a line, or for several
    /// sequences a map.
    pub fn of_kl(judged: &JudgedPair, axis: usize, room: Room, progress: &Progress) -> Result<Self> {
        let kl = kl_by_position(&judged.pair, axis)?;
        if kl.shape().iter().filter(|&&len| len > 1).count() > 1 {
            return Ok(Self::Map(Box::new(MapExhibit::of_kl(judged, kl, room, progress)?)));
        }
        let worst = judged.logits.as_ref().map_or(&[][..], |logits| &logits.worst);
        Ok(Self::Charts(vec![kl_line(&kl, worst, progress)?]))
    }

    /// The picture of the first finding, where that says more than a map of the errors.
    pub fn for_opening(diagnosis: &Diagnosis) -> Option<Proof> {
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
        Some(Proof { picture, axis: finding.axis })
    }

    /// What to draw for a finding of `diagnosis`. `None` is the overview.
    pub fn wanted(diagnosis: &Diagnosis, nth: usize) -> Option<Proof> {
        let finding = diagnosis.findings.get(nth)?;
        let has_proof = match diagnosis.nature {
            Nature::Systematic => true,
            Nature::Noise => finding.picture != diagnosis::Picture::Map,
            Nature::Unknown => false,
        };
        has_proof.then(|| Proof { picture: finding.picture.clone(), axis: finding.axis })
    }

    /// The pair must have elements. A map is made for `room`.
    pub fn of(judged: &JudgedPair, wanted: Option<&Proof>, room: Room, progress: &Progress) -> Result<Self> {
        let Some(proof) = wanted else { return Self::overview(judged, progress) };
        let charts = match &proof.picture {
            diagnosis::Picture::ErrorAgainstExpected => vec![Cloud::of(judged, progress)?.error_chart()],
            diagnosis::Picture::ActualAgainstExpected => vec![Cloud::of(judged, progress)?.actual_chart()],
            diagnosis::Picture::Profile { axis, marked } => {
                let profiles = Profile::of_each_axis(judged, progress)?;
                let own = profiles.iter().filter(|profile| profile.axis == *axis);
                own.map(|profile| profile.marked_chart(marked)).collect()
            }
            diagnosis::Picture::Moves(moves) if moves.len() > MOST_OUTLINED_MOVES => {
                match sources_chart(&judged.pair, moves) {
                    Some(chart) => vec![chart],
                    None => return Self::map(judged, proof, room, progress),
                }
            }
            _ => return Self::map(judged, proof, room, progress),
        };
        Ok(Self::Charts(charts))
    }

    fn map(judged: &JudgedPair, proof: &Proof, room: Room, progress: &Progress) -> Result<Self> {
        use diagnosis::Picture::*;
        let shape = judged.pair.shape();
        let mut viewport = Viewport::new(shape, None);
        let mut metric = Metric::Absolute;
        let mut annotations = Vec::new();
        let mut keys = Vec::new();
        match &proof.picture {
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
        if viewport.fold.is_none() && !viewport.hidden_axes(shape).is_empty() {
            let telling = telling_axes(judged, progress)?;
            let hidden = viewport.hidden_axes(shape);
            if let Some(axis) = proof.axis.iter().chain(&telling).find(|axis| hidden.contains(axis)) {
                reveal(&mut viewport, shape, *axis);
            }
        }
        let frame = viewport.frame(shape, room);
        let pooled = Pooled::of(std::slice::from_ref(judged), None, frame, [metric; 2], progress)?;
        // In a fold nearly every pixel holds some mismatch, and only the size of the error tells.
        let marking = if viewport.fold.is_some() { Marking::Off } else { Marking::On };
        let mut picture = Picture::of_metric(&pooled, &pooled.overlay, 0, marking);
        if !pooled.frame.is_readable {
            picture.keys.splice(0..0, keys);
        }
        let remark = format!("{} {}", viewport.describe(shape, &judged.pair), pooled.frame.describe());
        let facet_name = viewport.facet_name(&judged.pair);
        Ok(Self::Map(Box::new(MapExhibit { pooled, picture, remark, facet_name, annotations })))
    }

    /// Where no finding has a picture: the error along the last axes, and against expected.
    fn overview(judged: &JudgedPair, progress: &Progress) -> Result<Self> {
        let profiles = Profile::of_each_axis(judged, progress)?;
        let last = &profiles[profiles.len().saturating_sub(MOST_PROFILES)..];
        let mut charts: Vec<_> = last.iter().map(Profile::rms_chart).collect();
        charts.push(Cloud::of(judged, progress)?.error_chart());
        Ok(Self::Charts(charts))
    }
}
