//! What goes on the page, from the top down.

use std::path::Path;

use super::canvas::{BRIGHT, CHAR, Canvas, DIM, LINE};
use super::panels::{MAP_ROOM, MapPanel, PANEL_WIDTH, draw_chart};
use crate::analysis::Metric;
use crate::analysis::diagnosis::Diagnosis;
use crate::check::{JudgedPair, TensorReport};
use crate::error::Result;
use crate::heatmap::palette::Rgb;
use crate::heatmap::{Illustration, MapIllustration, Marking, Pooled, ShadedMap, Viewport, uneven_axes};
use crate::progress::Progress;
use crate::report::text::verdict_word;
use crate::tensor::Tile;

const MARGIN: usize = 20;
const WIDTH: usize = MARGIN + 2 * PANEL_WIDTH;
const PASS: Rgb = [110, 210, 140];
const FAIL: Rgb = [255, 110, 90];
/// The lines of a report that a picture needs beside it.
const FIGURES: [&str; 4] = ["criteria", "flips", "max abs", "NaN, Inf"];

/// What to draw: `runs` of one tensor, under the heading of `report`.
pub(crate) struct Figure<'a> {
    pub runs: &'a [JudgedPair],
    pub report: &'a TensorReport,
    pub viewport: &'a Viewport,
    pub window: &'a Tile,
    pub metrics: [Metric; 2],
    pub marking: Marking,
}

/// Writes wrapped text between the margins from `top` on, and returns where it ends.
fn paragraph(canvas: &mut Canvas, mut top: usize, text: &str, colour: Rgb) -> usize {
    for line in textwrap::wrap(text, (WIDTH - 2 * MARGIN) / CHAR) {
        canvas.text([MARGIN, top], &line, colour);
        top += LINE;
    }
    top
}

/// The first finding in words, and its picture.
fn draw_finding(
    canvas: &mut Canvas,
    judged: &JudgedPair,
    diagnosis: &Diagnosis,
    progress: &Progress,
) -> Result<()> {
    let illustration =
        Illustration::of(judged, Illustration::wanted(diagnosis, 0).as_ref(), MAP_ROOM, progress)?;
    let mut top = canvas.height() + 2 * LINE;
    let (heading, details) = match diagnosis.findings.first() {
        Some(finding) => (
            format!("{}, {}: {}", diagnosis.nature, finding.kind, finding.text),
            vec![&finding.evidence, &finding.next],
        ),
        None => (diagnosis.nature.to_string(), Vec::from_iter(&diagnosis.summary)),
    };
    top = paragraph(canvas, top, &heading, BRIGHT);
    for text in details {
        top = paragraph(canvas, top, text, DIM);
    }
    match illustration {
        Illustration::Map(map) => {
            let MapIllustration { pooled, picture, remark, facet_name, annotations } = &*map;
            let title = &format!("{} {remark}", picture.title);
            MapPanel { title, pooled, picture, annotations, facet_name }.draw(canvas, [0, top + LINE]);
        }
        Illustration::Charts(charts) => {
            for row in charts.chunks(2) {
                for (nth, chart) in row.iter().enumerate() {
                    draw_chart(canvas, [nth * PANEL_WIDTH, top + LINE], chart);
                }
                top = canvas.height();
            }
        }
    }
    Ok(())
}

impl Figure<'_> {
    /// Returns where it ends.
    fn draw_heading(&self, canvas: &mut Canvas, pooled: &Pooled) -> usize {
        let report = self.report;
        let colour = if report.passed { PASS } else { FAIL };
        let end = canvas.text([MARGIN, MARGIN], verdict_word(report.passed), colour);
        let title = format!("{}: {}", report.name, report.describe_count());
        canvas.text([end + 2 * CHAR, MARGIN], &title, BRIGHT);

        let pair = &self.runs[0].pair;
        let axes = self.viewport.describe(pair);
        let mut lines =
            vec![format!("{}; axes {axes}, {}", report.describe_sides(), pooled.frame.describe())];
        let figures = report.figures().into_iter().filter(|(label, _)| FIGURES.contains(label));
        lines.extend(figures.map(|(label, text)| format!("{label}: {text}")));
        lines.extend(report.other_failures().map(|check| format!("{} fails: {}", check.name, check.text)));
        let mut top = MARGIN + LINE;
        for line in &lines {
            top = paragraph(canvas, top, line, DIM);
        }
        top
    }

    fn draw(&self, progress: &Progress) -> Result<Canvas> {
        let frame = self.viewport.frame_of(self.window, MAP_ROOM);
        let pooled = &Pooled::of(self.runs, None, frame, self.metrics, progress)?;
        let pictures = match self.metrics[0] {
            Metric::Fell | Metric::SignFlip => vec![ShadedMap::of_flips(pooled, &pooled.overlay)],
            _ => {
                [0, 1].map(|layer| ShadedMap::of_metric(pooled, &pooled.overlay, layer, self.marking)).into()
            }
        };
        let mut canvas = Canvas::new(WIDTH);
        let top = self.draw_heading(&mut canvas, pooled) + LINE;
        let facet_name = &self.viewport.facet_name(&self.runs[0].pair);
        for (nth, picture) in pictures.iter().enumerate() {
            let panel = MapPanel { title: picture.title, pooled, picture, annotations: &[], facet_name };
            panel.draw(&mut canvas, [nth * PANEL_WIDTH, top]);
        }
        Ok(canvas)
    }

    /// Under the maps goes the first finding of a pair's diagnosis, with its picture.
    pub fn save(
        &self,
        judged: &JudgedPair,
        diagnosis: &Diagnosis,
        path: &Path,
        progress: &Progress,
    ) -> Result<()> {
        let mut canvas = self.draw(progress)?;
        draw_finding(&mut canvas, judged, diagnosis, progress)?;
        canvas.grow_to(canvas.height() + MARGIN);
        canvas.save(path)
    }
}

/// Saves what the screen would open on, and the first finding. The pair must have elements.
pub(crate) fn save_first(
    judged: &JudgedPair,
    report: &TensorReport,
    diagnosis: &Diagnosis,
    path: &Path,
    progress: &Progress,
) -> Result<()> {
    let shape = judged.pair.shape();
    let mut viewport = Viewport::new(shape, None);
    if !viewport.hidden_axes().is_empty() {
        viewport.prefer(&uneven_axes(judged, progress)?);
    }
    let metrics = if judged.criteria.types.are_boolean() {
        ShadedMap::flip_metrics(&judged.pair)
    } else {
        [Metric::Absolute, Metric::relative_under(&judged.criteria)]
    };
    let runs = std::slice::from_ref(judged);
    let figure = Figure {
        runs,
        report,
        viewport: &viewport,
        window: &Tile::whole(shape),
        metrics,
        marking: Marking::On,
    };
    figure.save(judged, diagnosis, path, progress)
}
