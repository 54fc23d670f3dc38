//! Whether a tensor's tolerance should be loosened at all.

use serde::Serialize;

use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::check::{Warning, WarningKind};
use crate::spec::Answer;

/// From the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Advice {
    /// The errors are noise.
    Loosen,
    /// They may be a bug, or are a very small one.
    Doubtful,
    /// They are a bug, which no tolerance should cover.
    Fix,
}

/// Advice, with its reason.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Assessment {
    pub advice: Advice,
    /// Why not simply loosen. There is none for noise, nor where no tolerance can pass.
    pub warning: Option<Warning>,
}

/// Whether a captured test's tolerance may be loosened, with what that rests on.
#[derive(Clone)]
pub(crate) struct Conclusion {
    pub assessment: Assessment,
    /// It has the nature to report.
    pub diagnosis: Option<Diagnosis>,
    /// That of the experiment, where the advice rests on it.
    pub answer: Option<Answer>,
}

impl Assessment {
    pub const NOISE: Self = Self { advice: Advice::Loosen, warning: None };
    /// No tolerance can pass, so only a fix can.
    pub const IMPOSSIBLE: Self = Self { advice: Advice::Fix, warning: None };

    fn new(advice: Advice, kind: WarningKind, text: String) -> Self {
        Self { advice, warning: Some(Warning::new(kind, text)) }
    }

    /// For a failure that no tolerance has a bearing on.
    pub fn bug(reason: String) -> Self {
        Self::new(Advice::Fix, WarningKind::Systematic, reason)
    }

    pub fn doubtful(reason: String) -> Self {
        Self::new(Advice::Doubtful, WarningKind::Unexplained, reason)
    }

    /// What follows from a diagnosis.
    pub fn of(diagnosis: &Diagnosis) -> Self {
        match (diagnosis.nature, diagnosis.findings.first()) {
            (Nature::Noise, _) => Self::NOISE,
            (Nature::Systematic, Some(finding)) => {
                let is_slight = diagnosis.findings.iter().all(|finding| finding.within_two_steps);
                let text = format!(
                    "this tolerance would cover what looks like a bug ({}). {} {}",
                    finding.kind, finding.text, finding.next
                );
                let advice = if is_slight { Advice::Doubtful } else { Advice::Fix };
                Self::new(advice, WarningKind::Systematic, text)
            }
            (_, finding) => {
                let finding = finding.map(|finding| finding.text.as_str());
                let reason = diagnosis.summary.as_deref().or(finding).unwrap_or_default();
                let text = format!("these errors may not be noise. {reason}");
                Self::new(Advice::Doubtful, WarningKind::Unexplained, text)
            }
        }
    }
}
