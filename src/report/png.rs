//! Heatmaps as a PNG, with axes, colour scales, thresholds and the verdict.

use std::convert::Infallible;
use std::path::Path;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::{FONT_9X18, FONT_9X18_BOLD};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Baseline, Text};

use super::text::verdict_word;
use crate::analysis::Metric;
use crate::check::JudgedPair;
use crate::check::TensorReport;
use crate::error::{Error, Result};
use crate::heatmap::Viewport;
use crate::heatmap::palette::{ORANGE, Rgb};
use crate::heatmap::picture::{Marking, Picture, Pooled, Shade};
use crate::progress::Progress;
use crate::store::write_atomically;
use crate::tensor::Tile;
use crate::text::{joined, printable};

/// A map's room in dots, and a dot's size in pixels.
const ROOM: [usize; 2] = [256, 256];
const DOT: usize = 2;
const CHAR: usize = 9;
const LINE: usize = 22;
const MARGIN: usize = 20;
const RULER: usize = 11 * CHAR;
const STRIP: usize = 20;
const PANEL: usize = RULER + ROOM[1] * DOT + STRIP + MARGIN;
const BACKGROUND: Rgb = [20, 21, 26];
const BRIGHT: Rgb = [230, 232, 238];
const DIM: Rgb = [150, 155, 168];

struct Canvas {
    width: usize,
    pixels: Vec<Rgb>,
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        Size::new(self.width as u32, (self.pixels.len() / self.width) as u32)
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        for Pixel(at, colour) in pixels {
            self.fill(
                [at.x.max(0) as usize, at.y.max(0) as usize],
                [1, 1],
                [colour.r(), colour.g(), colour.b()],
            );
        }
        Ok(())
    }
}

impl Canvas {
    fn fill(&mut self, [x, y]: [usize; 2], [width, height]: [usize; 2], colour: Rgb) {
        for row in self.pixels.chunks_exact_mut(self.width).skip(y).take(height) {
            row.iter_mut().skip(x).take(width).for_each(|pixel| *pixel = colour);
        }
    }

    /// Returns where the text ends.
    fn text(&mut self, [x, y]: [usize; 2], text: &str, colour: Rgb) -> usize {
        let font = if colour == DIM { &FONT_9X18 } else { &FONT_9X18_BOLD };
        let (style, text) = (
            MonoTextStyle::new(font, Rgb888::new(colour[0], colour[1], colour[2])),
            printable(text).replace('→', " to "),
        );
        let Ok(end) =
            Text::with_baseline(&text, Point::new(x as i32, y as i32), style, Baseline::Top).draw(self);
        end.x as usize
    }

    fn legend(&mut self, [x, mut y]: [usize; 2], picture: &Picture) {
        const BAR: usize = 360;
        if let Some((ramps, [low, kind, high])) = &picture.scale {
            for &ramp in ramps {
                (0..BAR)
                    .for_each(|at| self.fill([x + at, y + 2], [1, 16], ramp.colour(at as f32 / BAR as f32)));
                if ramps.len() > 1 {
                    self.text(
                        [x + BAR + CHAR, y],
                        if ramp.marks_failure() { "mismatch" } else { "match" },
                        DIM,
                    );
                }
                y += LINE;
            }
            for (label, share) in [(low, 0), (kind, 1), (high, 2)] {
                self.text([x + (BAR - CHAR * label.chars().count()) * share / 2, y], label, DIM);
            }
            y += LINE;
        }
        picture.keys.iter().fold(x, |x, &(shade, name)| {
            self.fill([x, y + 1], [16, 16], DIM);
            self.fill([x + 1, y + 2], [14, 14], shade.colour().unwrap_or(BACKGROUND));
            self.text([x + 24, y], name, DIM) + 2 * CHAR
        });
    }

    fn map(&mut self, [left, top]: [usize; 2], pooled: &Pooled, picture: &Picture) {
        let (frame, x, y) = (&pooled.frame, left + RULER, top + 2 * LINE);
        let [height, width] = frame.dots().map(|dots| dots * DOT);
        self.text([x, top], picture.title, BRIGHT);
        self.fill([x - 1, y - 1], [width + 2, height + 2], [70, 74, 86]);
        for (row, column) in
            (0..frame.dots()[0]).flat_map(|row| (0..frame.dots()[1]).map(move |column| (row, column)))
        {
            let shade = frame.pixel_at([row, column]).map_or(Shade::Outside, |pixel| picture.shades[pixel]);
            let hatched = shade == Shade::Outside && (row + column) % 6 == 0;
            self.fill(
                [x + column * DOT, y + row * DOT],
                [DOT, DOT],
                shade.colour().unwrap_or(if hatched { DIM } else { BACKGROUND }),
            );
        }
        for (dot, index) in frame.ticks(0, 20) {
            self.text(
                [x.saturating_sub(CHAR * (index.to_string().len() + 1)), y + dot * DOT],
                &index.to_string(),
                DIM,
            );
            self.fill([x - 5, y + dot * DOT], [4, 1], DIM);
        }
        for (dot, index) in
            frame.ticks(1, 20.max(5 * (frame.index_at(1, frame.size[1]).to_string().len() + 1)))
        {
            self.text([x + dot * DOT + 2, y - LINE], &index.to_string(), DIM);
            self.fill([x + dot * DOT, y - 5], [1, 4], DIM);
        }
        for (side, densities) in pooled.densities(&pooled.overlay).into_iter().enumerate() {
            for (place, density) in densities.into_iter().enumerate() {
                let (start, bar) =
                    (frame.start(side, place) * DOT, (density * (STRIP - 4) as f32).ceil() as usize);
                let span = frame.start(side, place + 1) * DOT - start;
                match side {
                    0 => self.fill([x + width + 4, y + start], [bar, span], ORANGE),
                    _ => self.fill([x + start, y + height + STRIP - bar], [span, bar], ORANGE),
                }
            }
        }
        self.legend([x, y + height + STRIP + LINE / 2], picture);
    }
}

/// What to draw: `runs` of one tensor, under the heading of `report`.
pub(crate) struct Figure<'a> {
    pub runs: &'a [JudgedPair],
    pub report: &'a TensorReport,
    pub viewport: &'a Viewport,
    pub window: &'a Tile,
    pub metrics: [Metric; 2],
    pub marking: Marking,
}

impl Figure<'_> {
    fn draw(&self, progress: &Progress) -> Result<Canvas> {
        let (report, shape) = (self.report, self.runs[0].pair.shape());
        let pooled =
            Pooled::of(self.runs, None, self.viewport.frame_of(self.window, ROOM), self.metrics, progress)?;
        let pictures = match self.metrics[0] {
            Metric::Fell | Metric::SignFlip => vec![Picture::of_flips(&pooled, &pooled.overlay)],
            _ => [0, 1].map(|layer| Picture::of_metric(&pooled, &pooled.overlay, layer, self.marking)).into(),
        };
        let failed = report
            .checks
            .iter()
            .skip(1)
            .filter(|check| !check.passed)
            .map(|check| format!("{} fails: {}", check.name, check.text));
        let axes = format!("axes {}, {}", self.viewport.describe(shape), pooled.frame.describe());
        let figures = report
            .figures()
            .into_iter()
            .filter(|(label, _)| matches!(*label, "criteria" | "flips" | "max abs" | "NaN, Inf"));
        let lines: Vec<_> = [joined([report.describe_sides(), axes], "; ")]
            .into_iter()
            .chain(figures.map(|(label, text)| format!("{label}: {text}")))
            .chain(failed)
            .collect();
        let (width, top) = (MARGIN + PANEL * pictures.len().max(1), MARGIN + LINE * (lines.len() + 2));
        let height = top + pooled.frame.dots()[0] * DOT + STRIP + 7 * LINE;
        let width = width.max(MARGIN * 2 + CHAR * lines.iter().map(String::len).max().unwrap_or(0).min(140));
        let mut canvas = Canvas { width, pixels: vec![BACKGROUND; width * height] };
        let end = canvas.text(
            [MARGIN, MARGIN],
            verdict_word(report.passed),
            if report.passed { [110, 210, 140] } else { [255, 110, 90] },
        );
        canvas.text(
            [end + 2 * CHAR, MARGIN],
            &format!("{}: {}", report.name, report.describe_count()),
            BRIGHT,
        );
        lines
            .iter()
            .zip(1..)
            .for_each(|(line, row)| _ = canvas.text([MARGIN, MARGIN + row * LINE], line, DIM));
        pictures
            .iter()
            .enumerate()
            .for_each(|(nth, picture)| canvas.map([nth * PANEL, top], &pooled, picture));
        Ok(canvas)
    }

    pub fn save(&self, path: &Path, progress: &Progress) -> Result<()> {
        let canvas = self.draw(progress)?;
        write_atomically(path, |out| {
            let mut encoder = png::Encoder::new(out, canvas.size().width, canvas.size().height);
            encoder.set_color(png::ColorType::Rgb);
            let mut writer = encoder.write_header().map_err(Error::new)?;
            writer
                .write_image_data(canvas.pixels.as_flattened())
                .and_then(|()| writer.finish())
                .map_err(Error::new)
        })
    }
}
