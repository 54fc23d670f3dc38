//! `closeup audit`.

use super::args::AuditFlags;
use super::console::{print, print_unchanged, say};
use super::reproduce::quoted;
use crate::error::{Result, bail};
use crate::progress::Progress;
use crate::report::audit::Review;
use crate::report::text::Ink;
use crate::suite::{Audit, Pool};
use crate::text::{grouped, joined, printable};

/// The most rows to name on stderr that `--diff` leaves. The Markdown names them all.
const MOST_LEFT: usize = 10;

/// The command that gives the same audit again.
fn command(flags: &AuditFlags) -> String {
    let folders = joined(flags.folders.iter().map(|folder| quoted(folder.as_os_str())), " ");
    let limit = flags.max_used.map(|share| format!(" --max-used {share}"));
    format!("closeup audit {folders}{}", limit.unwrap_or_default())
}

/// The diff goes to stdout, and what it lacks to stderr.
fn print_diff(review: &Review) -> Result<()> {
    print_unchanged(&review.patch.diff)?;
    say(review.describe_patch());
    let left: Vec<_> = review.changes().filter_map(|change| Some((change.row, change.left?))).collect();
    for (row, reason) in left.iter().take(MOST_LEFT) {
        say(printable(&format!("{} is left: {reason}", row.place())));
    }
    if left.len() > MOST_LEFT {
        say(format_args!("--markdown lists the other {}", grouped(left.len() - MOST_LEFT)));
    }
    for folder in &review.patch.folders {
        say(format_args!("apply it in {}", quoted(folder.as_os_str())));
    }
    review.describe_gate().into_iter().for_each(say);
    Ok(())
}

pub(super) fn run(flags: &AuditFlags) -> Result<u8> {
    let audit = Audit::of(&Pool::open(&flags.folders)?, None, &Progress::default())?;
    if flags.max_used.is_some() && audit.rows.is_empty() {
        bail!("--max-used has no assertion to judge; record them with `closeup capture --all`");
    }
    let review = Review::of(&audit, flags.max_used);
    match flags {
        AuditFlags { diff: true, .. } => print_diff(&review)?,
        AuditFlags { json: true, .. } => print(&review.to_json())?,
        AuditFlags { markdown: true, .. } => print(&review.to_markdown(&command(flags)))?,
        _ => print(&review.to_text(Ink::COLOURED))?,
    }
    Ok(u8::from(!review.passed()))
}
