//! Raw flags become validated options once, and the options load the comparison.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ArgMatches;

use super::args::{CriteriaFlags, Inputs};
use super::reproduce::Reproducer;
use crate::choice::finite;
use crate::error::{Result, bail};
use crate::format::{Spill, open_one, split_input};
use crate::load::{Alignment, Comparison, Derivation, Loader, Operands, Parameters, Selection};
use crate::rule::Threshold;
use crate::spec::Criteria;
use crate::spec::Policy;
use crate::store::{capture, refuse_inputs, tolerances};
use crate::tensor::{DType, Tensor};
use crate::tui::Session;

pub(super) struct Options {
    inputs: Inputs,
    pub policy: Policy,
    pub reproducer: Reproducer,
}

fn policy_of(flags: &CriteriaFlags) -> Result<Policy> {
    let mut criteria = Criteria { rule: flags.rule, preset: flags.preset, ..Criteria::new() };
    let values = [
        flags.atol,
        flags.rtol,
        flags.ulps,
        flags.ratio,
        flags.max_mismatches,
        flags.max_error,
        flags.bias,
        flags.mse,
    ];
    Threshold::ALL
        .into_iter()
        .zip(values)
        .for_each(|(threshold, value)| criteria.thresholds[threshold] = value);
    criteria.equal_nan = (flags.equal_nan || flags.no_equal_nan).then_some(flags.equal_nan);
    criteria.region = flags.region.as_ref().map(ToString::to_string);
    let file = flags.config.as_deref().map(tolerances::read).transpose()?.unwrap_or_default();
    Ok(Policy { flags: criteria, exact: flags.exact.clone(), ..file })
}

fn number_or_tensor(flag: &str, input: &Path, spill: &Arc<Spill>) -> Result<Tensor<'static>> {
    match input.to_str().map(finite) {
        Some(Ok(number)) => Ok(Tensor::scalar(number)),
        _ => open_one(input, spill)
            .map_err(|error| error.about(format_args!("{flag} is neither a number nor a tensor"))),
    }
}

impl Options {
    pub fn new(inputs: Inputs, matches: &ArgMatches) -> Result<Self> {
        Ok(Self { policy: policy_of(&inputs.criteria)?, reproducer: Reproducer::new(matches), inputs })
    }

    fn derivation(&self) -> Option<Derivation> {
        let flags = &self.inputs.decisions;
        flags.threshold.map(Derivation::Threshold).or(flags.argmax.map(Derivation::Argmax))
    }

    fn operands(&self, spill: &Arc<Spill>) -> Result<Option<Operands<'static>>> {
        let flags = &self.inputs.decisions;
        let (Some(operator), [left, right]) = (flags.op, &flags.operands[..]) else { return Ok(None) };
        let open = |input: &Path, flag, quantisation| match (open_one(input, spill)?, quantisation) {
            (tensor, None) => Ok(tensor),
            (codes, Some((scale, zero))) if codes.dtype().is_integer() => {
                Ok(Tensor::combined([codes], DType::F64, move |[code]: [f64; 1]| (code - zero) * scale))
            }
            (tensor, _) => {
                bail!("{flag} applies to integer codes, and {} holds {}", input.display(), tensor.dtype())
            }
        };
        Ok(Some(Operands {
            left: open(left, "--lhs-quant", flags.lhs_quant)?,
            right: open(right, "--rhs-quant", flags.rhs_quant)?,
            operator,
        }))
    }

    fn alignment(&self, spill: &Arc<Spill>) -> Result<Alignment> {
        let (reading, flags) = (self.inputs.reading.clone(), &self.inputs.quantisation);
        let parameters = |scale: &PathBuf| -> Result<_> {
            let zero_point =
                number_or_tensor("--zero-point", flags.zero_point.as_deref().unwrap_or("0".as_ref()), spill)?;
            Ok(Parameters {
                scale: number_or_tensor("--scale", scale, spill)?,
                zero_point,
                axis: flags.quant_axis,
            })
        };
        Ok(Alignment {
            dtype: reading.dtype,
            side_dtypes: [reading.expected_dtype, reading.actual_dtype],
            shape: reading.shape.map(|list| list.0),
            reshape: reading.reshape.map(|list| list.0),
            permute: reading.permute.map(|list| list.0),
            slice: reading.slice,
            quantisation: flags.scale.as_ref().map(parameters).transpose()?,
            operands: self.operands(spill)?,
            derivation: self.derivation(),
        })
    }

    /// Opens the inputs as they are now.
    pub fn load(&self) -> Result<Comparison<'static>> {
        let (spill, Inputs { expected, actual, reading, .. }) = (Arc::default(), &self.inputs);
        let (alignment, selection) = (
            self.alignment(&spill)?,
            Selection { only: reading.only.clone(), ignore: reading.ignore.clone() },
        );
        let loader = Loader { alignment: &alignment, selection: &selection, policy: &self.policy, spill };
        let expected = expected.as_deref().expect("clap requires EXPECTED");
        if !actual.is_empty() {
            return loader.load(expected, actual);
        }
        let (recorded, notes) = capture::open(expected)?;
        let mut comparison = loader.load_recorded(&recorded)?;
        comparison.notes.extend(
            notes
                .into_iter()
                .filter(|(name, _)| selection.includes(name))
                .map(|(name, note)| format!("{name}: {note}")),
        );
        Ok(comparison)
    }

    /// Every file and folder that holds tensors.
    fn paths(&self) -> Vec<PathBuf> {
        let Inputs { expected, actual, quantisation, decisions, .. } = &self.inputs;
        let inputs = expected
            .iter()
            .chain(actual)
            .chain(&quantisation.scale)
            .chain(&quantisation.zero_point)
            .chain(&decisions.operands);
        inputs.map(|input| split_input(input).0.into()).filter(|path: &PathBuf| path.exists()).collect()
    }

    pub fn protect_inputs(&self, output: Option<&Path>) -> Result<()> {
        output.map_or(Ok(()), |output| refuse_inputs(output, &self.paths()))
    }

    pub fn into_session(self) -> Session {
        let (policy, derivation, paths) = (self.policy.clone(), self.derivation(), self.paths());
        let labels = [&self.inputs.expected.iter().collect::<Vec<_>>(), &self.inputs.actual.iter().collect()]
            .map(|paths| {
                paths.first().map(|path| path.file_name().unwrap_or(path.as_os_str()).display().to_string())
            });
        let options = Arc::new(self);
        let loader = options.clone();
        Session {
            load: Arc::new(move || loader.load()),
            reproduce: Arc::new(move |policy, derivation| {
                options.reproducer.live(&options.policy, policy, derivation)
            }),
            policy,
            derivation,
            paths,
            labels,
        }
    }
}
