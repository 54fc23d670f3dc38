//! Which numbers of its tolerance a test has written, and so which of them a suggestion may change.

use crate::analysis::usage::Bound;
use crate::rule::Form;
use crate::spec::{Argument, Call, Setting};
use crate::text::{float_literal, printable};

/// NumPy's `decimal` allows this many units of its last place.
const DECIMAL_UNITS: f64 = 1.5;
/// A literal may have gone through an f32 on its way to the assertion.
const SAME_NUMBER: f64 = 1e-6;

fn is_same(left: f64, right: f64) -> bool {
    (left - right).abs() <= SAME_NUMBER * left.abs()
}

/// The atol of NumPy's `decimal`.
fn atol_of_decimal(decimal: f64) -> f64 {
    format!("{DECIMAL_UNITS}e{}", -decimal).parse().unwrap_or(f64::NAN)
}

/// The tightest atol that `decimal` can say and that is at least `atol`.
pub(super) fn decimal_ceiling(atol: f64) -> f64 {
    atol_of_decimal((SAME_NUMBER - (atol / DECIMAL_UNITS).log10()).floor())
}

/// The part of a [`Bound`] that one argument stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    /// Or the count of steps.
    Atol,
    Rtol,
    Both,
    Decimal,
}

impl Term {
    /// What a setting stands for by its name alone.
    fn named(setting: Setting) -> Option<Self> {
        match setting {
            Setting::Atol | Setting::Ulps => Some(Self::Atol),
            Setting::Rtol => Some(Self::Rtol),
            Setting::Decimal => Some(Self::Decimal),
            Setting::Tolerance => None,
        }
    }

    /// What `argument` stood for in an assertion that had `bound`. A number that differs from the bound's did
    /// not reach the assertion as it was written, and stands for nothing.
    pub fn of(argument: &Argument, bound: Bound) -> Option<Self> {
        let named = Self::named(argument.sets);
        let Some(number) = argument.number() else { return named };
        let terms = named.map_or(vec![Self::Both, Self::Atol, Self::Rtol], |term| vec![term]);
        terms.into_iter().find(|term| term.value_in(bound).is_some_and(|value| is_same(value, number)))
    }

    /// The number to write for `bound`, if one can say it.
    fn value_in(self, bound: Bound) -> Option<f64> {
        match self {
            Self::Atol => Some(bound.atol),
            Self::Rtol => Some(bound.rtol),
            Self::Both => Some(bound.atol).filter(|&atol| is_same(atol, bound.rtol)),
            Self::Decimal => {
                // Adding 0 turns −0 into 0.
                let decimal = -(bound.atol / DECIMAL_UNITS).log10().round() + 0.0;
                is_same(atol_of_decimal(decimal), bound.atol).then_some(decimal)
            }
        }
    }

    /// The same as source, in Python, C++ and Rust alike.
    pub fn literal(self, bound: Bound) -> Option<String> {
        let value = self.value_in(bound).filter(|value| value.is_finite())?;
        let is_count = self == Self::Decimal || bound.form == Form::Steps;
        Some(if is_count { value.to_string() } else { float_literal(value) })
    }

    fn sets_atol(self) -> bool {
        self != Self::Rtol
    }

    fn sets_rtol(self) -> bool {
        matches!(self, Self::Rtol | Self::Both)
    }
}

/// The numbers of a bound that have changed, and that no argument says yet.
pub(crate) struct Unwritten {
    atol: bool,
    rtol: bool,
}

impl Unwritten {
    pub fn between(old: Bound, new: Bound) -> Self {
        Self { atol: new.atol != old.atol, rtol: new.rtol != old.rtol }
    }

    /// Removes those that `term` sets, and says whether there were any.
    pub fn take(&mut self, term: Term) -> bool {
        let had_atol = term.sets_atol() && std::mem::take(&mut self.atol);
        let had_rtol = term.sets_rtol() && std::mem::take(&mut self.rtol);
        had_atol || had_rtol
    }

    pub fn is_empty(&self) -> bool {
        !self.atol && !self.rtol
    }
}

/// The statement of a call that had the bound `old`, with the numbers of `new`, if it can say them.
pub(crate) fn restate(call: &Call, old: Bound, new: Bound) -> Option<String> {
    let template = call.template.as_ref()?;
    let mut statement = printable(template);
    let mut unwritten = Unwritten::between(old, new);
    for setting in Setting::ALL.into_iter().filter(|setting| template.contains(&setting.hole())) {
        let argument = call.arguments.iter().find(|argument| argument.sets == setting);
        let term = argument.map_or(Term::named(setting), |argument| Term::of(argument, old))?;
        statement = statement.replace(&setting.hole(), &term.literal(new)?);
        unwritten.take(term);
    }
    unwritten.is_empty().then_some(statement)
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Written {
    /// What the test wrote. Where it wrote nothing, all that its call takes.
    terms: Vec<Term>,
    /// Whether the call takes an atol, written or not.
    pub(super) takes_atol: bool,
}

impl Written {
    pub fn of(call: Option<&Call>, bound: Bound) -> Self {
        let arguments = call.map_or(&[][..], |call| &call.arguments);
        let terms_of = |is_given: bool| -> Vec<_> {
            let chosen = arguments.iter().filter(|argument| argument.text.is_some() == is_given);
            chosen.filter_map(|argument| Term::of(argument, bound)).collect()
        };
        let defaults = terms_of(false);
        let template = call.and_then(|call| call.template.as_deref()).unwrap_or_default();
        let holes = Setting::ALL.into_iter().filter(|setting| template.contains(&setting.hole()));
        let choices = [terms_of(true), defaults.clone(), holes.filter_map(Term::named).collect()];
        let terms = choices.into_iter().find(|terms| !terms.is_empty());
        let terms = terms.unwrap_or(vec![Term::Atol, Term::Rtol]);
        Self { takes_atol: terms.iter().chain(&defaults).any(|term| term.sets_atol()), terms }
    }

    pub(super) fn has(&self, term: Term) -> bool {
        self.terms.contains(&term)
    }

    pub(super) fn has_atol(&self) -> bool {
        self.terms.iter().any(|term| term.sets_atol())
    }

    pub(super) fn has_rtol(&self) -> bool {
        self.terms.iter().any(|term| term.sets_rtol())
    }
}
