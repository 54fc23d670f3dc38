//! Raw flags become validated options once, and the options load the comparison.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ArgMatches;

use super::args::{Inputs, ScaleAndZero};
use super::reproduce::Reproducer;
use crate::choice::finite;
use crate::engine::require_figures;
use crate::error::{Result, bail};
use crate::format::{Spill, open_one, refuse_log, split_input};
use crate::load::{Alignment, Comparison, Derivation, Loader, Operands, Parameters, Selection};
use crate::progress::Progress;
use crate::spec::{Criteria, NewShape, Policy};
use crate::store::capture::holds_only_captures;
use crate::store::output::OutputKind;
use crate::store::tolerances;
use crate::suite::{Audit, Pool};
use crate::tensor::{DType, InputFile, Tensor};
use crate::tui::{Opened, Session, Suite};

pub(super) struct Options {
    inputs: Inputs,
    pub policy: Policy,
    pub reproducer: Reproducer,
}

fn policy_of(inputs: &Inputs) -> Result<Policy> {
    let flags = &inputs.criteria;
    let file = flags.config.as_deref().map(tolerances::read).transpose()?.unwrap_or_default();
    Ok(Policy {
        flags: Criteria { setup: inputs.setup.setup(), ..flags.criteria() },
        exact: flags.exact.clone(),
        pair_by: inputs.setup.pair.unwrap_or(file.pair_by),
        ..file
    })
}

fn number_or_tensor(flag: &str, input: &Path, spill: &Arc<Spill>) -> Result<Tensor<'static>> {
    match input.to_str().map(finite) {
        Some(Ok(number)) => Ok(Tensor::scalar(number)),
        _ => open_one(input, spill)
            .map_err(|error| error.about(format_args!("{flag} is neither a number nor a tensor"))),
    }
}

/// `flag` is the one that gave `quantisation`.
fn open_operand(
    input: &Path,
    flag: &str,
    quantisation: Option<ScaleAndZero>,
    spill: &Arc<Spill>,
) -> Result<Tensor<'static>> {
    let tensor = open_one(input, spill)?;
    let Some(ScaleAndZero { scale, zero }) = quantisation else { return Ok(tensor) };
    if !tensor.dtype().is_integer() {
        bail!("{flag} applies to integer codes, and {} holds {}", input.display(), tensor.dtype());
    }
    Ok(Tensor::combined([tensor], DType::F64, move |[code]: [f64; 1]| (code - zero) * scale))
}

impl Options {
    pub fn new(inputs: Inputs, matches: &ArgMatches) -> Result<Self> {
        Ok(Self {
            policy: policy_of(&inputs)?,
            reproducer: Reproducer::new(matches, inputs.criteria.config.clone()),
            inputs,
        })
    }

    fn derivation(&self) -> Option<Derivation> {
        let flags = &self.inputs.decisions;
        flags.threshold.map(Derivation::Threshold).or(flags.argmax.map(Derivation::Argmax))
    }

    fn operands(&self, spill: &Arc<Spill>) -> Result<Option<Operands<'static>>> {
        let flags = &self.inputs.decisions;
        let (Some(operator), [left, right]) = (flags.op, &flags.operands[..]) else { return Ok(None) };
        Ok(Some(Operands {
            left: open_operand(left, "--lhs-quant", flags.lhs_quant, spill)?,
            right: open_operand(right, "--rhs-quant", flags.rhs_quant, spill)?,
            operator,
        }))
    }

    fn quantisation(&self, spill: &Arc<Spill>) -> Result<Option<Parameters>> {
        let flags = &self.inputs.quantisation;
        let Some(scale) = &flags.scale else { return Ok(None) };
        let zero_point = match &flags.zero_point {
            Some(input) => number_or_tensor("--zero-point", input, spill)?,
            None => Tensor::scalar(0.0_f64),
        };
        let scale = number_or_tensor("--scale", scale, spill)?;
        Ok(Some(Parameters { scale, zero_point, axis: flags.quant_axis }))
    }

    fn alignment(&self, spill: &Arc<Spill>) -> Result<Alignment> {
        Ok(Alignment {
            decoding: self.inputs.reading.decoding(),
            quantisation: self.quantisation(spill)?,
            operands: self.operands(spill)?,
            derivation: self.derivation(),
        })
    }

    pub fn selection(&self) -> Selection {
        self.inputs.setup.selection()
    }

    /// The inputs as capture folders, if that is what they are. Only the `judged` captures get their experiments.
    pub fn pool(&self, judged: &Selection) -> Result<Option<Pool>> {
        let paths: Vec<_> = self.inputs.expected.iter().chain(&self.inputs.actual).cloned().collect();
        if let [path] = &paths[..]
            && let Ok(file) = InputFile::new(path)
        {
            refuse_log(&file).map_err(|error| error.about(path.display()))?;
        }
        let are_captures = paths.len() == 1 || paths.iter().all(|path| holds_only_captures(path));
        are_captures.then(|| Pool::open_selected(&paths, judged)).transpose()
    }

    fn open(&self, pool: Option<&Pool>, policy: &Policy) -> Result<Comparison<'static>> {
        let spill = Arc::default();
        let alignment = self.alignment(&spill)?;
        let selection = self.selection();
        let loader = Loader { alignment: &alignment, selection: &selection, policy, spill };
        let expected = self.inputs.expected.as_deref().expect("clap requires EXPECTED");
        let comparison = match pool {
            Some(pool) => pool.load(&loader)?,
            None => loader.load(expected, &self.inputs.actual)?,
        };
        require_figures(&comparison, &self.policy)?;
        Ok(comparison)
    }

    /// Opens the tensors of `pool`, or without one the inputs as they are now. A green run may have none.
    pub fn load(&self, pool: Option<&Pool>) -> Result<Comparison<'static>> {
        self.open(pool, &self.policy)
    }

    /// For the screen, which may have given the tensors a shape.
    fn open_for_screen(&self, shape: Option<NewShape>, progress: &Progress) -> Result<Opened> {
        let mut policy = self.policy.clone();
        policy.flags.setup.reshape = shape;
        let pool = self.pool(&Selection::default())?;
        let comparison = self.open(pool.as_ref(), &policy)?;
        // A damaged tensor stops the audit. The plain list of tensors then says which one it is.
        let suite = pool.and_then(|pool| {
            let mut audit = Audit::of(&pool, None, progress).ok()?;
            let selection = self.selection();
            audit.rows.retain(|row| row.captures.iter().any(|share| selection.includes(&share.name)));
            (!audit.rows.is_empty()).then(|| Suite::new(pool, audit))
        });
        progress.check()?;
        let is_empty = comparison.entries.is_empty() && suite.is_none();
        if let Some(recording) = comparison.recording.as_ref().filter(|_| is_empty) {
            let why = recording.describe_missed().unwrap_or(recording.describe_nothing());
            bail!("no assertions were captured: {why}");
        }
        Ok(Opened { comparison, suite })
    }

    /// Every file and folder that holds tensors.
    fn paths(&self) -> Vec<PathBuf> {
        let Inputs { expected, actual, quantisation, decisions, .. } = &self.inputs;
        let inputs = expected
            .iter()
            .chain(actual)
            .chain(&quantisation.scale)
            .chain(&quantisation.zero_point)
            .chain(&decisions.operands)
            .chain(self.policy.layers().flat_map(|criteria| criteria.setup.inputs()));
        inputs.map(|input| split_input(input).0.into()).filter(|path: &PathBuf| path.exists()).collect()
    }

    /// Refuses an output that would replace an input, or a file of another kind. The inputs must have been loaded.
    pub fn refuse_to_destroy(&self, output: Option<&Path>, kind: OutputKind) -> Result<()> {
        output.map_or(Ok(()), |output| kind.refuse_to_destroy(output, &self.paths()))
    }

    pub fn into_session(self) -> Session {
        let file_name = |path: &PathBuf| path.file_name().unwrap_or(path.as_os_str()).display().to_string();
        let labels =
            [self.inputs.expected.as_ref().map(file_name), self.inputs.actual.first().map(file_name)];
        let options = Arc::new(self);
        let loader = options.clone();
        Session {
            policy: options.policy.clone(),
            derivation: options.derivation(),
            paths: options.paths(),
            labels,
            load: Arc::new(move |shape, progress| loader.open_for_screen(shape, progress)),
            reproduce: Arc::new(move |policy, derivation| options.reproducer.live(policy, derivation)),
        }
    }
}
