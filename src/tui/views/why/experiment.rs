//! The picture of an experiment: the error at a few elements, over the error there after a shake.

use crate::heatmap::{Axis, Chart, Illustration, Ink};
use crate::spec::Answer;
use crate::suite::experiment::Excerpt;
use crate::text::{as_percent, rounded};
use crate::tui::questions::question;
use crate::tui::scheduler::Same;
use crate::tui::verdicts::Loaded;

question!(
    /// `None` where nothing was shaken or replayed.
    Shaken { loaded: Same<Loaded>, name: String, answer: Answer } -> Option<Illustration>,
    |this, progress| {
        let capture = this.loaded.0.suite.as_ref().and_then(|suite| suite.capture(&this.name));
        let excerpt = capture.map(|capture| Excerpt::of(capture, progress)).transpose()?.flatten();
        Ok(excerpt.and_then(|excerpt| charts(&excerpt, this.answer)).map(Illustration::Charts))
    }
);

/// The same elements in one of the runs.
struct Series<'a> {
    title: &'static str,
    remark: String,
    sizes: &'a [f64],
}

/// What to hold against the error, the most telling last.
fn others(excerpt: &Excerpt, answer: Answer) -> Vec<Series<'_>> {
    let shaken = excerpt.shaken.as_ref().map(|shaken| Series {
        title: "The error after a shake",
        remark: format!("inputs ±{}", as_percent(shaken.share)),
        sizes: &shaken.sizes,
    });
    let replayed = excerpt.replayed.as_ref().map(|sizes| Series {
        title: "The error in a replay",
        remark: "same inputs".into(),
        sizes,
    });
    let moved = excerpt.moved.as_ref().map(|moved| Series {
        title: "How far expected moves",
        remark: format!("inputs ±{}", rounded(moved.share, 1)),
        sizes: &moved.sizes,
    });
    let chosen = match answer {
        Answer::Race => [None, replayed],
        Answer::Fragile => [shaken, moved],
        _ => [None, shaken.or(replayed)],
    };
    chosen.into_iter().flatten().collect()
}

/// They share their axes, so that they can be compared bar by bar.
fn charts(excerpt: &Excerpt, answer: Answer) -> Option<Vec<Chart>> {
    let others = Some(others(excerpt, answer)).filter(|others| !others.is_empty())?;
    let seed = excerpt.seed.map(|seed| format!("seed {seed}, ")).unwrap_or_default();
    let first = Series { title: "The error", remark: format!("{seed}by flat index"), sizes: &excerpt.errors };
    let all: Vec<_> = [first].into_iter().chain(others).collect();
    let x = Axis::Indices { start: excerpt.offsets.start, end: excerpt.offsets.end };
    let y = Axis::up_to(all.iter().flat_map(|series| series.sizes).copied());
    let chart_of = |series: Series| {
        let mut chart = Chart::new(series.title, x, y);
        chart.remark = series.remark;
        chart.keys = vec![(Ink::Failing, "past the test's bound")];
        for ((offset, &size), &allowed) in excerpt.offsets.clone().zip(series.sizes).zip(&excerpt.allowed) {
            chart.add_bar(offset as f64..offset as f64 + 1.0, size, Ink::of_verdict(size > allowed));
        }
        chart
    };
    Some(all.into_iter().map(chart_of).collect())
}
