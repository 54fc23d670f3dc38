//! Thresholds as a line to paste into a test, in the syntax of the rule's own harness.

use crate::rule::{ResolvedCriteria, Rule, Threshold};
use crate::tensor::DType;
use crate::text::{exact, joined};

/// A float literal that Python, Rust and C++ all read as this number.
fn real(value: f64) -> String {
    match exact(value) {
        text if text.contains(['.', 'e']) => text,
        text => text + ".0",
    }
}

struct Line<'a> {
    criteria: &'a ResolvedCriteria,
    atol: String,
    rtol: String,
    allowed: u64,
    /// Whether the ratio is what allows the most, so that the line can follow the tensor's size.
    by_ratio: bool,
}

impl Line<'_> {
    /// Asserts that few enough of `mask` are set, where the harness has no budget.
    fn python_budget(&self, count: &str, size: &str) -> String {
        match self.by_ratio {
            true => format!("assert {count} / {size} <= {}", real(self.criteria.get(Threshold::Ratio))),
            false => format!("assert {count} <= {}", self.allowed),
        }
    }

    fn python_tolerances(&self, nan_by_default: bool, nan_in_call: bool) -> String {
        let equal_nan = self.criteria.equal_nan.unwrap_or(nan_by_default);
        let nan = (equal_nan != nan_in_call)
            .then(|| format!(", equal_nan={}", if equal_nan { "True" } else { "False" }));
        format!("rtol={}, atol={}{}", self.rtol, self.atol, joined(nan, ""))
    }

    fn with_cap(&self, line: String, largest_error: &str) -> String {
        joined(
            [line].into_iter().chain(
                self.criteria.thresholds[Threshold::MaxError]
                    .map(|cap| format!("assert {largest_error} <= {}", real(cap))),
            ),
            "; ",
        )
    }

    fn numpy_counting(&self, failing: &str) -> String {
        let failing = if self.criteria.types.are_boolean() { "actual != expected" } else { failing };
        self.python_budget(&format!("np.count_nonzero({failing})"), "np.size(actual)")
    }

    fn numpy(&self) -> String {
        let line = match self.allowed {
            0 if self.criteria.types.are_boolean() => {
                "np.testing.assert_array_equal(actual, expected)".into()
            }
            0 => format!(
                "np.testing.assert_allclose(actual, expected, {})",
                self.python_tolerances(true, true)
            ),
            _ => self.numpy_counting(&format!(
                "~np.isclose(actual, expected, {})",
                self.python_tolerances(true, false)
            )),
        };
        self.with_cap(line, "np.nanmax(np.abs(np.float64(actual) - np.float64(expected)))")
    }

    fn torch(&self) -> String {
        let (tolerances, mixed) = (
            self.python_tolerances(false, false),
            self.criteria.types.expected != self.criteria.types.actual,
        );
        let sides = match mixed {
            true => "*(t.to(torch.result_type(actual, expected)) for t in (actual, expected))",
            false => "actual, expected",
        };
        let line = match self.allowed {
            0 => format!(
                "torch.testing.assert_close(actual, expected, {tolerances}{})",
                if mixed { ", check_dtype=False" } else { "" }
            ),
            _ if self.criteria.types.are_boolean() => {
                self.python_budget("(actual != expected).sum().item()", "actual.numel()")
            }
            _ => self.python_budget(
                &format!("(~torch.isclose({sides}, {tolerances})).sum().item()"),
                "actual.numel()",
            ),
        };
        self.with_cap(line, "(actual.double() - expected.double()).abs().max().item()")
    }

    fn polygraphy(&self) -> String {
        let Self { atol, rtol, .. } = self;
        if self.allowed == 0 {
            return format!("CompareFunc.simple(atol={atol}, rtol={rtol})");
        }
        let wide =
            if self.criteria.types.either(|dtype| dtype == DType::F64) { "np.float64" } else { "np.float32" };
        let error = format!("np.abs({wide}(actual) - {wide}(expected))");
        self.numpy_counting(&format!("~((np.float64(d := {error}) <= {atol}) | (np.float64(d / np.where(expected == 0, {wide}(2.0**-52), np.abs({wide}(expected)))) <= {rtol}))"))
    }

    fn nnapi(&self) -> Option<String> {
        let field = match self.criteria.types.narrower() {
            DType::Bool => {
                return Some(format!(
                    ".bool8AllowedErrorRatio = {}f",
                    real(self.criteria.get(Threshold::Ratio))
                ));
            }
            _ if self.allowed > 0 => return None,
            DType::F64 | DType::F32 => "float32",
            DType::U8 => "quant8Asymm",
            DType::I8 => "quant8Symm",
            DType::U16 => "quant16Asymm",
            DType::I16 => "quant16Symm",
            dtype if dtype.is_float() => "float16",
            _ => "int32",
        };
        let limits = self.criteria.thresholds.given().filter(|(threshold, _)| {
            matches!(threshold, Threshold::Atol | Threshold::Rtol | Threshold::Bias | Threshold::Mse)
        });
        Some(format!(
            ".{field} = {{{}}}",
            joined(limits.map(|(threshold, value)| format!(".{threshold} = {}f", real(value))), ", ")
        ))
    }

    fn kleidiai(&self) -> String {
        let (count, ratio) =
            (self.criteria.get(Threshold::MaxMismatches), real(self.criteria.get(Threshold::Ratio)));
        format!("DefaultMismatchHandler handler({}F, {}F, {count}, {ratio}F);", self.atol, self.rtol)
    }

    fn googletest(&self, float: &str, matches: &str) -> String {
        let each = format!("const {float} e = expected[i], a = actual[i]; bad += !({matches});");
        format!(
            "size_t bad = 0; for (size_t i = 0; i < expected.size(); ++i) {{ {each} }} EXPECT_LE(bad, {}u);",
            self.allowed
        )
    }

    fn nnfw(&self) -> String {
        let within =
            format!("std::max({}f, {}f * std::max(std::fabs(e), std::fabs(a)))", self.atol, self.rtol);
        self.googletest("float", &format!("(std::isnan(e) && std::isnan(a)) || std::fabs(a - e) <= {within}"))
    }

    fn ulp(&self) -> Option<String> {
        let (float, word, matcher) = match self.criteria.types.narrower() {
            DType::F32 => ("float", "uint32_t", "FloatEq"),
            DType::F64 => ("double", "uint64_t", "DoubleEq"),
            _ => return None,
        };
        let ulps = self.criteria.get(Threshold::Ulps);
        if ulps == 4.0 && self.allowed == 0 {
            return Some(format!("EXPECT_THAT(actual, testing::Pointwise(testing::{matcher}(), expected));"));
        }
        let steps = "(std::signbit(e) != std::signbit(a) ? bits(e) + bits(a) : std::max(bits(e), bits(a)) - std::min(bits(e), bits(a)))";
        let test = self.googletest(float, &format!("e == e && a == a && {steps} <= {ulps}u"));
        Some(format!("auto bits = []({float} x) {{ return std::bit_cast<{word}>(std::fabs(x)); }}; {test}"))
    }

    fn rust(&self) -> String {
        let criteria = self.criteria;
        let rule =
            (criteria.rule != Rule::Standard).then(|| format!("rule = closeup::Rule::{:?}", criteria.rule));
        let shown = criteria.thresholds.given().filter(|&(threshold, value)| match threshold {
            Threshold::Ratio | Threshold::MaxMismatches => value > 0.0,
            _ => !(threshold.judges_elements() && criteria.types.are_boolean()),
        });
        let thresholds = shown.map(|(threshold, value)| {
            format!(
                "{} = {}",
                threshold.to_string().replace('-', "_"),
                if threshold.is_whole() { threshold.show(value) } else { real(value) }
            )
        });
        let settings = rule
            .into_iter()
            .chain(thresholds)
            .chain(criteria.equal_nan.map(|equal| format!("equal_nan = {equal}")));
        format!(
            "closeup::assert_close!({});",
            joined(["actual, expected".into()].into_iter().chain(settings), ", ")
        )
    }
}

/// The line for a tensor of `elements`. Where a harness cannot say the thresholds, it is for this crate.
pub(crate) fn snippet(criteria: &ResolvedCriteria, elements: usize) -> String {
    let allowed = criteria.allowed_mismatches(elements as u64);
    let by_ratio = allowed as f64 > criteria.get(Threshold::MaxMismatches);
    let line = Line { criteria, atol: real(criteria.atol()), rtol: real(criteria.rtol()), allowed, by_ratio };
    let native = match criteria.rule {
        Rule::Standard | Rule::None => None,
        Rule::Numpy => Some(line.numpy()),
        Rule::Torch => Some(line.torch()),
        Rule::Polygraphy => Some(line.polygraphy()),
        Rule::Nnapi => line.nnapi(),
        Rule::Kleidiai => Some(line.kleidiai()),
        Rule::Nnfw => Some(line.nnfw()),
        Rule::Ulp => line.ulp(),
    };
    native.unwrap_or_else(|| line.rust())
}
