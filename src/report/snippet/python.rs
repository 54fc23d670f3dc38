//! Lines for the harnesses in Python: the element test, and then a statement for each further check.

use super::line::{Line, python_float};
use super::own;
use crate::rule::{Rule, Threshold};
use crate::tensor::DType;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Library {
    NumPy,
    PyTorch,
    /// Its results are NumPy arrays.
    Polygraphy,
}

struct Writer<'a> {
    line: &'a Line<'a>,
    library: Library,
    /// The compared elements of each side, in a type that the library can compute in.
    actual: String,
    expected: String,
    atol: String,
    rtol: String,
}

impl<'a> Writer<'a> {
    fn new(line: &'a Line<'a>, library: Library) -> Self {
        let side = |name: &str, dtype: DType| {
            // Neither library has arithmetic for the narrowest types, and f32 holds them all.
            let widening = match library {
                _ if !dtype.is_small_float() && !dtype.is_nibble() => "",
                Library::PyTorch => ".float()",
                Library::NumPy | Library::Polygraphy => ".astype(np.float32)",
            };
            format!("{name}{widening}{}", if line.is_masked() { "[mask]" } else { "" })
        };
        let criteria = line.criteria;
        Self {
            line,
            library,
            actual: side(&line.actual, criteria.types.actual),
            expected: side(&line.expected, criteria.types.expected),
            atol: python_float(criteria.atol()),
            rtol: python_float(criteria.rtol()),
        }
    }

    /// Asserts that few enough of `failing` are set, since no harness here has a budget.
    fn within_budget(&self, failing: &str) -> String {
        let actual = &self.actual;
        let (count, size) = match self.library {
            Library::PyTorch => (format!("({failing}).sum().item()"), format!("{actual}.numel()")),
            _ => (format!("np.count_nonzero({failing})"), format!("np.size({actual})")),
        };
        match self.line.deciding_ratio() {
            Some(ratio) => format!("assert {count} / {size} <= {}", python_float(ratio)),
            None => format!("assert {count} <= {}", self.line.allowed),
        }
    }

    /// The keyword arguments for a function whose `equal_nan` defaults to `function_default`.
    fn tolerances(&self, function_default: bool) -> String {
        let equal_nan = self.line.criteria.equal_nan.unwrap_or(self.library == Library::NumPy);
        let nan = match equal_nan {
            _ if equal_nan == function_default => "",
            true => ", equal_nan=True",
            false => ", equal_nan=False",
        };
        format!("rtol={}, atol={}{nan}", self.rtol, self.atol)
    }

    fn numpy(&self) -> String {
        let Self { actual, expected, .. } = self;
        if self.line.allowed > 0 {
            self.within_budget(&format!("~np.isclose({actual}, {expected}, {})", self.tolerances(false)))
        } else if self.line.criteria.types.are_boolean() {
            format!("np.testing.assert_array_equal({actual}, {expected})")
        } else {
            format!("np.testing.assert_allclose({actual}, {expected}, {})", self.tolerances(true))
        }
    }

    fn torch(&self) -> String {
        let Self { actual, expected, .. } = self;
        let types = self.line.criteria.types;
        let is_mixed = types.expected != types.actual;
        let tolerances = self.tolerances(false);
        if self.line.allowed == 0 {
            let any_dtype = if is_mixed { ", check_dtype=False" } else { "" };
            return format!("torch.testing.assert_close({actual}, {expected}, {tolerances}{any_dtype})");
        }
        let mut sides = format!("{actual}, {expected}");
        if is_mixed {
            sides = format!("*(t.to(torch.result_type({sides})) for t in ({sides}))");
        }
        self.within_budget(&format!("~torch.isclose({sides}, {tolerances})"))
    }

    fn polygraphy(&self) -> String {
        let Self { line, actual, expected, atol, rtol, .. } = self;
        let equal_nan = line.criteria.equal_nan == Some(true);
        if line.allowed == 0 && !equal_nan && !line.is_masked() && line.language().is_none() {
            return format!("SimpleCompareFunc(atol={atol}, rtol={rtol})");
        }
        let wide =
            if line.criteria.types.either(|dtype| dtype == DType::F64) { "np.float64" } else { "np.float32" };
        let error = format!("np.abs({wide}({actual}) - {wide}({expected}))");
        let size = format!("np.where({expected} == 0, {wide}(2.0**-52), np.abs({wide}({expected})))");
        let mut passing =
            format!("(np.float64(d := {error}) <= {atol}) | (np.float64(d / {size}) <= {rtol})");
        if equal_nan {
            passing += &format!(" | (np.isnan({actual}) & np.isnan({expected}))");
        }
        self.within_budget(&format!("~({passing})"))
    }

    fn element_test(&self) -> String {
        match self.library {
            _ if self.line.allowed > 0 && self.line.criteria.types.are_boolean() => {
                self.within_budget(&format!("{} != {}", self.actual, self.expected))
            }
            Library::NumPy => self.numpy(),
            Library::PyTorch => self.torch(),
            Library::Polygraphy => self.polygraphy(),
        }
    }

    /// A side in double precision, which is what figures are measured in.
    fn wide(&self, side: &str) -> String {
        match (self.library, self.line.criteria.types.are_complex()) {
            (Library::PyTorch, true) => format!("{side}.cdouble()"),
            (Library::PyTorch, false) => format!("{side}.double()"),
            (_, true) => format!("np.complex128({side})"),
            (_, false) => format!("np.float64({side})"),
        }
    }

    /// Like `max-error`, the libraries' own comparison lets matching NaNs and infinities pass, and no others.
    fn max_error(&self, cap: f64) -> String {
        let function = match self.library {
            Library::PyTorch => "torch.testing.assert_close",
            _ => "np.testing.assert_allclose",
        };
        let sides = format!("{}, {}", self.wide(&self.actual), self.wide(&self.expected));
        format!("{function}({sides}, rtol=0, atol={}, equal_nan=True)", python_float(cap))
    }

    /// A check by its formula, where that is short.
    fn by_formula(&self, limit: Threshold, value: f64) -> Option<String> {
        if limit == Threshold::MaxError {
            return Some(self.max_error(value));
        }
        // The formulas are for real numbers, and would need to leave out NaN and Inf.
        if self.line.criteria.types.are_complex() || !self.line.is_all_finite {
            return None;
        }
        let a = self.wide(&self.actual);
        let e = self.wide(&self.expected);
        let norm =
            if self.library == Library::PyTorch { "torch.linalg.vector_norm" } else { "np.linalg.norm" };
        let value = python_float(value);
        // SQNR and NMSE are multiplied out, so that equal sides pass without a division by 0.
        Some(match limit {
            Threshold::MinCosine => {
                format!("assert ({a} * {e}).sum() >= {value} * {norm}({a}) * {norm}({e})")
            }
            Threshold::MinPcc if self.library == Library::PyTorch => {
                format!("assert torch.corrcoef(torch.stack([{a}.flatten(), {e}.flatten()]))[0, 1] >= {value}")
            }
            Threshold::MinPcc => format!("assert np.corrcoef({a}.ravel(), {e}.ravel())[0, 1] >= {value}"),
            Threshold::MinSqnr => format!("assert {norm}({a} - {e}) * 10 ** ({value} / 20) <= {norm}({e})"),
            Threshold::MaxNmse => format!("assert {norm}({a} - {e}) ** 2 <= {value} * {norm}({e}) ** 2"),
            _ => return None,
        })
    }
}

pub(super) fn line(line: &Line, library: Library) -> String {
    let writer = Writer::new(line, library);
    let mut statements = vec![writer.element_test()];
    let mut without_formula = Vec::new();
    for (limit, value) in line.limits() {
        // An infinite cap checks nothing, and NumPy refuses it.
        if limit == Threshold::MaxError && value.is_infinite() {
            continue;
        }
        match writer.by_formula(limit, value) {
            Some(statement) => statements.push(statement),
            None => without_formula.push((limit, value)),
        }
    }
    if !without_formula.is_empty() {
        statements.push(own::python_call(line, Rule::None, &without_formula));
    }
    let remark = if line.is_masked() { "  # mask: booleans of the same shape" } else { "" };
    statements.join("; ") + remark
}
