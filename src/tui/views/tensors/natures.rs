//! The nature of each row's errors. Only the rows in sight are diagnosed, one after another.

use std::collections::HashMap;
use std::sync::Arc;

use crate::analysis::diagnosis::{FindingKind, Nature};
use crate::tui::questions::question;
use crate::tui::scheduler::{Same, Scheduler, Slot};
use crate::tui::verdicts::{Loaded, Verdicts};

/// A diagnosis in two words.
#[derive(Clone, Copy)]
pub(in crate::tui) struct BriefDiagnosis {
    pub nature: Nature,
    pub kind: Option<FindingKind>,
}

question!(
    /// `None` where the diagnosis failed.
    Diagnose { verdicts: Same<Verdicts>, entry: usize } -> Option<BriefDiagnosis>,
    |this, progress| match this.verdicts.0.scanned[this.entry].explain(progress) {
        Ok(explanation) => {
            let diagnosis = explanation.diagnosis;
            Ok(Some(BriefDiagnosis { nature: diagnosis.nature, kind: diagnosis.findings.first().map(|first| first.kind) }))
        }
        Err(error) if error.is_cancelled() => Err(error),
        Err(_) => Ok(None),
    }
);

/// A nature does not depend on the thresholds, so it is kept until the inputs change.
#[derive(Default)]
pub(super) struct Natures {
    loaded: Option<Same<Loaded>>,
    by_entry: HashMap<usize, Option<BriefDiagnosis>>,
    slot: Slot<Diagnose>,
}

impl Natures {
    pub fn of(&self, entry: usize) -> Option<BriefDiagnosis> {
        *self.by_entry.get(&entry)?
    }

    pub fn ask(
        &mut self,
        scheduler: &mut Scheduler,
        verdicts: &Arc<Verdicts>,
        entries: impl Iterator<Item = usize>,
    ) {
        let loaded = Some(Same(verdicts.loaded.clone()));
        if self.loaded != loaded {
            *self = Self { loaded, ..Self::default() };
        }
        for entry in entries {
            if !self.by_entry.contains_key(&entry) {
                let question = Diagnose { verdicts: Same(verdicts.clone()), entry };
                let Some(brief) = self.slot.ask(scheduler, Some(question)) else { return };
                self.by_entry.insert(entry, *brief);
                // Its question would keep these verdicts in memory after newer ones have come.
                self.slot = Slot::default();
            }
        }
    }
}
