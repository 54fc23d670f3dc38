//! Saves what is on screen, off the screen's thread.

use std::path::{Path, PathBuf};

use crate::check::JudgedPair;
use crate::engine::{Depth, DetailedReport, Examination};
use crate::error::{Result, bail, error};
use crate::format::npy;
use crate::progress::Progress;
use crate::report::markdown;
use crate::report::png::Figure;
use crate::store::output::OutputKind;
use crate::store::tolerances::ToleranceFile;
use crate::store::{write_atomically, write_text};
use crate::text::{counted, grouped, joined};
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::focus::Focus;
use crate::tui::questions::{LIST_LEN, Task};

/// A region is for attaching to a bug report, so it must stay small.
const MAX_REGION_ELEMENTS: usize = 1 << 22;

/// Writes the files, and returns what to tell the user.
type Job = Box<dyn Fn(&[PathBuf], &Progress) -> Result<String> + Send + Sync>;

/// The files for `kind`. Those that are not named never replace one.
fn paths_for(kind: OutputKind, named: Option<&Path>) -> Vec<PathBuf> {
    let endings: &[&str] = match (kind, named) {
        (OutputKind::Npy, _) => &["-expected.npy", "-actual.npy"],
        (_, Some(_)) => &[""],
        (OutputKind::Png, _) => &[".png"],
        (OutputKind::Markdown, _) => &[".md"],
        (OutputKind::Tolerances, _) => &[".toml"],
        (OutputKind::Patch, _) => &[".patch"],
    };
    let with_stem = |stem: &Path| {
        endings.iter().map(|ending| PathBuf::from(format!("{}{ending}", stem.display()))).collect::<Vec<_>>()
    };
    if let Some(stem) = named {
        return with_stem(stem);
    }
    let mut numbered = (1..).map(|number| with_stem(format!("closeup-{number}").as_ref()));
    numbered.find(|paths| !paths.iter().any(|path| path.exists())).unwrap_or_default()
}

fn with_elements(focus: Focus<'_>) -> Result<&JudgedPair> {
    let judged = focus.judged().filter(|judged| judged.pair.len() > 0);
    judged.ok_or_else(|| error!("this tensor has no elements to save"))
}

impl App {
    fn tolerances_job(&self, focus: Focus) -> Job {
        // A what-if holds one tensor, and the file needs the pairing of them all.
        let real = self.real_focus().unwrap_or(focus);
        let policy = real.verdicts.loaded.comparison.with_pairing(&self.policy);
        Box::new(move |paths, _| {
            let file = ToleranceFile::open(&paths[0])?;
            file.save(&file.merged_with(&policy)?)?;
            Ok("; use it with --config".into())
        })
    }

    fn png_job(&self, focus: Focus) -> Result<Job> {
        let judged = with_elements(focus)?.clone();
        let scanned = focus.verdicts.scanned[focus.entry].clone();
        let viewport = self.viewport.clone();
        let metrics = self.metrics();
        let marking = self.marking;
        let runs = focus.mapped(metrics);
        let window = viewport.frame(self.map_room()).grid.window;
        let mut report = focus.report().clone();
        if let Some(what_if) = &self.what_if {
            report.name += &format!(" (what-if: {})", what_if.label);
        }
        Ok(Box::new(move |paths, progress| {
            let figure = Figure {
                runs: &runs,
                report: &report,
                viewport: &viewport,
                window: &window,
                metrics,
                marking,
            };
            let diagnosis = scanned.explain(progress)?.diagnosis;
            figure.save(&judged, &diagnosis, &paths[0], progress)?;
            Ok(String::new())
        }))
    }

    fn markdown_job(&self, focus: Focus) -> Result<Job> {
        if self.what_if.is_some() {
            bail!("a report is of the real tensors; leave the what-if with Esc");
        }
        let loaded = focus.verdicts.loaded.clone();
        let derivation = self.reproducible_derivation();
        let pairs: Vec<_> = focus.verdicts.scanned.iter().map(|pair| pair.deriving(derivation)).collect();
        let command = self.reproducing_command();
        let examination = Examination { depth: Depth::Diagnosis, lists_mismatches: false, limit: LIST_LEN };
        Ok(Box::new(move |paths, progress| {
            let mut detailed = DetailedReport::of(&loaded.comparison, &pairs, examination, progress)?;
            if let Some(suite) = &loaded.suite {
                suite.pool.judge_all(&mut detailed);
            }
            write_text(&paths[0], &markdown::render(&detailed, &command))?;
            Ok(String::new())
        }))
    }

    fn region_job(&self, focus: Focus) -> Result<Job> {
        let pair = with_elements(focus)?.pair.clone();
        let window = self.viewport.frame(self.map_room()).grid.window;
        if window.len() > MAX_REGION_ELEMENTS {
            bail!(
                "{} are on screen, and a region holds {}; zoom in or take a slice",
                counted(window.len(), "element"),
                grouped(MAX_REGION_ELEMENTS)
            );
        }
        let ranges = (0..window.origin.len()).map(|axis| window.range(axis));
        let slices = joined(ranges.map(|range| format!("{}:{}", range.start, range.end)), ", ");
        Ok(Box::new(move |paths, _| {
            for (path, side) in paths.iter().zip([&pair.expected, &pair.actual]) {
                write_atomically(path, |out| npy::write(&side.cropped(&window), out))?;
            }
            Ok(format!(": [{slices}]"))
        }))
    }

    fn patch_job(&self) -> Job {
        let loaded = self.answers.verdicts.latest().map(|verdicts| verdicts.loaded.clone());
        let policy = self.policy.clone();
        Box::new(move |paths, _| {
            let Some(suite) = loaded.as_ref().and_then(|loaded| loaded.suite.as_ref()) else {
                bail!("a patch is for tests that `closeup capture` or `closeup flaky` recorded");
            };
            let (diff, detail) = suite.patch(&policy)?;
            write_text(&paths[0], &diff)?;
            Ok(detail)
        })
    }

    fn export_job(&self, kind: OutputKind) -> Result<Job> {
        let focus = || self.focus().ok_or_else(|| error!("there are no tensors here to save"));
        match kind {
            OutputKind::Tolerances => Ok(self.tolerances_job(focus()?)),
            OutputKind::Patch => Ok(self.patch_job()),
            OutputKind::Png => self.png_job(focus()?),
            OutputKind::Markdown => self.markdown_job(focus()?),
            OutputKind::Npy => self.region_job(focus()?),
        }
    }

    pub fn export(&mut self, kind: OutputKind, named: Option<PathBuf>) {
        if self.is_focus_stale() {
            return self.deferred.push(Action::Export(kind, named));
        }
        let inputs = self.session.paths.clone();
        match self.export_job(kind) {
            Err(error) => self.complain(error.to_string()),
            Ok(job) => self.exports.push(Task::new(move |progress| {
                let paths = paths_for(kind, named.as_deref());
                for path in &paths {
                    kind.refuse_to_destroy(path, &inputs)?;
                }
                let detail = job(&paths, progress)?;
                let names = joined(paths.iter().map(|path| path.display()), " and ");
                Ok(vec![Action::Tell(format!("Saved {names}{detail}"))])
            })),
        }
    }
}
