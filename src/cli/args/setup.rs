//! The flags that choose tensors, line them up, and say what comes with them.

use std::path::PathBuf;

use clap::Args;

use super::list::List;
use crate::load::Selection;
use crate::rule::Precision;
use crate::spec::{AxisNames, MaskSource, NewShape, PairBy, Pattern, Setup};
use crate::tensor::Slices;
use crate::text::joined;

#[derive(Args, Clone)]
pub(in crate::cli) struct SetupFlags {
    /// Compare only the tensors with matching names. May be repeated
    #[arg(long, value_name = "GLOB", value_parser = Pattern::new)]
    pub only: Vec<Pattern>,
    /// Leave out the tensors with matching names. May be repeated
    #[arg(long, value_name = "GLOB", value_parser = Pattern::new)]
    pub ignore: Vec<Pattern>,
    /// Refuse to leave out anything that holds numbers, such as an attribute that only one side has
    #[arg(long)]
    pub strict: bool,
    /// Pair tensors by names, order or values [default: names]
    #[arg(long, value_name = "BY")]
    pub pair: Option<PairBy>,
    /// Compare only where this input is non-zero, or in one triangle: tril or triu
    #[arg(long, value_name = "INPUT")]
    pub mask: Option<PathBuf>,
    /// A name for each axis, such as batch,head,token,dim
    #[arg(long, value_name = "NAMES")]
    pub axes: Option<AxisNames>,
    /// Reshape actual, and expected too if it is flat or has actual's shape. One length may be -1
    #[arg(long, value_name = "SHAPE", allow_hyphen_values = true, help_heading = "Views")]
    pub reshape: Option<NewShape>,
    /// Then reorder actual's axes, as np.transpose does: 0,3,1,2
    #[arg(long, value_name = "AXES", help_heading = "Views")]
    pub permute: Option<List>,
    /// Then take NumPy slices of both sides: 0,:,:100
    #[arg(long, value_name = "SLICES", allow_hyphen_values = true, help_heading = "Views")]
    pub slice: Option<Slices>,
    /// A reference that is more precise than expected, such as a run in f64
    #[arg(long, value_name = "INPUT", help_heading = "References")]
    pub truth: Option<PathBuf>,
    /// A run that is known to be good, in the precision that actual is meant to have
    #[arg(long, value_name = "INPUT", help_heading = "References")]
    pub baseline: Option<PathBuf>,
    #[arg(long, help_heading = "References")]
    #[arg(help = format!("Actual's arithmetic is this narrow on purpose: {}", joined(Precision::ALL, ", ")))]
    pub precision: Option<Precision>,
    /// The axis that holds logits. It adds KL, and top-1 and top-5 agreement
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true, help_heading = "Checks")]
    pub logits: Option<isize>,
}

impl SetupFlags {
    pub fn selection(&self) -> Selection {
        Selection { only: self.only.clone(), ignore: self.ignore.clone(), is_strict: self.strict }
    }

    pub fn setup(&self) -> Setup {
        let flags = self.clone();
        Setup {
            actual: None,
            reshape: flags.reshape,
            permute: flags.permute.map(|order| order.0),
            slice: flags.slice,
            mask: flags.mask.map(MaskSource::from),
            truth: flags.truth,
            baseline: flags.baseline,
            logits: flags.logits,
            axes: flags.axes,
            precision: flags.precision,
        }
    }
}
