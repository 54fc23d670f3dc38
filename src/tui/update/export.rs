//! Saves what is on screen, off the screen's thread.

use std::path::{Path, PathBuf};

use crate::engine::{Depth, DetailedReport, Inquiry};
use crate::error::{Result, bail, error};
use crate::format::npy;
use crate::progress::Progress;
use crate::report::markdown;
use crate::report::png::Figure;
use crate::store::{refuse_inputs, tolerances, write_atomically, write_text};
use crate::tensor::Tile;
use crate::text::{counted, grouped, joined};
use crate::tui::action::{Action, Export};
use crate::tui::app::App;
use crate::tui::questions::{LIST_LEN, Task};

/// A region is for attaching to a bug.
const MAX_REGION_ELEMENTS: usize = 1 << 22;

/// Writes the files, and returns what to tell the user.
type Job = Box<dyn Fn(&[PathBuf], &Progress) -> Result<String> + Send + Sync>;

/// The files for `kind`. Those that are not named never replace one.
fn paths_for(kind: Export, named: Option<&Path>) -> Vec<PathBuf> {
    let endings: &[&str] = match (kind, named) {
        (Export::Region, _) => &["-expected.npy", "-actual.npy"],
        (_, Some(_)) => &[""],
        (Export::Png, _) => &[".png"],
        (Export::Markdown, _) => &[".md"],
        (Export::Tolerances, _) => &[".toml"],
    };
    let with_stem = |stem: &Path| {
        endings.iter().map(|ending| PathBuf::from(format!("{}{ending}", stem.display()))).collect::<Vec<_>>()
    };
    let mut numbered = (1..).map(|number| with_stem(format!("closeup-{number}").as_ref()));
    named
        .map(with_stem)
        .or_else(|| numbered.find(|paths| !paths.iter().any(|path| path.exists())))
        .unwrap_or_default()
}

impl App {
    fn export_job(&self, kind: Export) -> Result<Job> {
        let focus = self.focus().ok_or_else(|| error!("there is nothing to save yet"))?;
        let judged = focus.judged().filter(|judged| judged.pair.len() > 0).cloned();
        let mapped = || judged.clone().ok_or_else(|| error!("this tensor has no elements to save"));
        let mut report = focus.report().clone();
        let viewport = self.viewport.clone();
        Ok(match kind {
            Export::Tolerances => {
                // A what-if holds one tensor, and the file needs the pairing of them all.
let real = self.real_focus().unwrap_or(focus);
let policy = real.verdicts.loaded.comparison.with_pairing(&self.policy);
                Box::new(move |paths, _| {
                    tolerances::write(&paths[0], &policy).map(|()| "; use it with --config".into())
                })
            }
            Export::Png => {
                let judged = mapped()?;
                let scanned = focus.verdicts.scanned[focus.entry].clone();
                let metrics = self.metrics();
                let marking = self.marking;
                let runs = focus.mapped(metrics);
                let window = viewport.frame(runs[0].pair.shape(), self.map_room()).grid.window;
                report.name +=
                    &joined(self.what_if.iter().map(|(label, _)| format!(" (what-if: {label})")), "");
                Box::new(move |paths, progress| {
                    let figure = Figure {
                        runs: &runs,
                        report: &report,
                        viewport: &viewport,
                        window: &window,
                        metrics,
                        marking,
                    };
                    let diagnosis = scanned.explain(progress)?.diagnosis;
                    figure.save(Some((&judged, &diagnosis)), &paths[0], progress).map(|()| String::new())
                })
            }
            Export::Markdown if self.what_if.is_some() => {
                bail!("a report is of the real tensors; leave the what-if with Esc")
            }
            Export::Markdown => {
                let verdicts = focus.verdicts;
                let loaded = verdicts.loaded.clone();
                let derivation = self.reproducible_derivation();
                let pairs: Vec<_> = verdicts.scanned.iter().map(|pair| pair.deriving(derivation)).collect();
                let command = self.reproducing_command();
                let inquiry = Inquiry { depth: Depth::Diagnosis, lists_mismatches: false, limit: LIST_LEN };
                Box::new(move |paths, progress| {
                    let detailed = DetailedReport::of(&loaded.comparison, &pairs, inquiry, progress)?;
                    write_text(&paths[0], &markdown::render(&detailed, &command)).map(|()| String::new())
                })
            }
            Export::Region => {
                let pair = mapped()?.pair.clone();
                let window: Tile = viewport.frame(pair.shape(), self.map_room()).grid.window;
                if window.len() > MAX_REGION_ELEMENTS {
                    bail!(
                        "{} are on screen, and a region holds {}; zoom in or take a slice",
                        counted(window.len(), "element"),
                        grouped(MAX_REGION_ELEMENTS)
                    );
                }
                let slices = joined(
                    (0..window.origin.len())
                        .map(|axis| format!("{}:{}", window.origin[axis], window.range(axis).end)),
                    ", ",
                );
                Box::new(move |paths, _| {
                    for (path, side) in paths.iter().zip([&pair.expected, &pair.actual]) {
                        write_atomically(path, |out| npy::write(&side.cropped(&window), out))?;
                    }
                    Ok(format!(": [{slices}]"))
                })
            }
        })
    }

    pub(super) fn export(&mut self, kind: Export, named: Option<PathBuf>) {
        if self.is_focus_stale() {
            return self.deferred.push(Action::Export(kind, named));
        }
        let inputs = self.session.paths.clone();
        match self.export_job(kind) {
            Err(error) => self.update(Action::Complain(error.to_string())),
            Ok(job) => self.exports.push(Task::new(move |progress| {
                let paths = paths_for(kind, named.as_deref());
                for path in &paths {
                    refuse_inputs(path, &inputs)?;
                }
                let detail = job(&paths, progress)?;
                Ok(vec![Action::Tell(format!(
                    "Saved {}{detail}",
                    joined(paths.iter().map(|path| path.display()), " and ")
                ))])
            })),
        }
    }
}
