//! Lines for the harnesses in C++. They compile as C++11, apart from NNAPI's designated initialisers.

use super::line::Line;
use crate::rule::{GOOGLETEST_ULPS, Threshold};
use crate::spec::Language;
use crate::tensor::DType;
use crate::text::float_literal;

/// The fields of NNAPI's `AccuracyCriterion`. Designated initialisers must keep their order.
const NNAPI_FIELDS: [Threshold; 4] = [Threshold::Bias, Threshold::Mse, Threshold::Atol, Threshold::Rtol];

/// A `float` literal. One beyond that type's range would not compile cleanly.
fn float(value: f64, suffix: char) -> String {
    match value as f32 {
        f32::INFINITY => "INFINITY".into(),
        0.0 => format!("0.0{suffix}"),
        _ => format!("{}{suffix}", float_literal(value)),
    }
}

/// The elements that some code compares.
#[derive(Clone, Copy, PartialEq)]
enum Elements {
    All,
    Unmasked,
}

/// `code`, with a comment on the checks and the mask that it has no place for. `said` are the checks it has.
fn with_remarks(code: String, line: &Line, said: &[Threshold], compared: Elements) -> String {
    let unsaid = line.limits().into_iter().filter(|(limit, _)| !said.contains(limit));
    let mut remarks: Vec<_> =
        unsaid.map(|(limit, value)| format!("also check {limit} {}", limit.show(value))).collect();
    if line.is_masked() && compared == Elements::All {
        remarks.push("compare only the elements that the mask keeps".into());
    }
    if remarks.is_empty() { code } else { format!("{code} /* {} */", remarks.join("; ")) }
}

pub(super) fn nnapi(line: &Line) -> Option<String> {
    let criteria = line.criteria;
    let field = match criteria.types.narrower() {
        DType::Bool => {
            let code = format!(".bool8AllowedErrorRatio = {}", float(criteria.get(Threshold::Ratio), 'f'));
            return Some(with_remarks(code, line, &[], Elements::All));
        }
        // It has no budget for numbers.
        _ if line.allowed > 0 => return None,
        DType::F64 | DType::F32 => "float32",
        DType::U8 | DType::U4 => "quant8Asymm",
        DType::I8 | DType::I4 => "quant8Symm",
        DType::U16 => "quant16Asymm",
        DType::I16 => "quant16Symm",
        dtype if dtype.is_float() => "float16",
        _ => "int32",
    };
    let initialiser = |name: Threshold| Some(format!(".{name} = {}", float(criteria.thresholds[name]?, 'f')));
    let initialisers: Vec<_> = NNAPI_FIELDS.into_iter().filter_map(initialiser).collect();
    let code = format!(".{field} = {{{}}}", initialisers.join(", "));
    Some(with_remarks(code, line, &NNAPI_FIELDS, Elements::All))
}

pub(super) fn kleidiai(line: &Line) -> String {
    let criteria = line.criteria;
    let code = format!(
        "DefaultMismatchHandler handler({}, {}, {}, {});",
        float(criteria.atol(), 'F'),
        float(criteria.rtol(), 'F'),
        criteria.get(Threshold::MaxMismatches) as u64,
        float(criteria.get(Threshold::Ratio), 'F')
    );
    with_remarks(code, line, &[], Elements::All)
}

/// A GoogleTest loop that counts the elements `e` and `a` for which `matches` is false.
fn counting_loop(line: &Line, float_type: &str, matches: &str) -> String {
    let skip = if line.is_masked() { "if (!mask[i]) continue; " } else { "" };
    let body = format!("{skip}const {float_type} e = expected[i], a = actual[i]; bad += !({matches});");
    let code = format!(
        "size_t bad = 0; for (size_t i = 0; i < expected.size(); ++i) {{ {body} }} EXPECT_LE(bad, {}u);",
        line.allowed
    );
    with_remarks(code, line, &[], Elements::Unmasked)
}

pub(super) fn nnfw(line: &Line) -> String {
    let atol = float(line.criteria.atol(), 'f');
    let rtol = float(line.criteria.rtol(), 'f');
    let bound = format!("std::max({atol}, {rtol} * std::max(std::fabs(e), std::fabs(a)))");
    let both_nan =
        if line.criteria.equal_nan == Some(false) { "" } else { "(std::isnan(e) && std::isnan(a)) || " };
    counting_loop(line, "float", &format!("{both_nan}std::fabs(a - e) <= {bound}"))
}

pub(super) fn ulp(line: &Line) -> Option<String> {
    let (float_type, word, matcher) = match line.criteria.types.narrower() {
        _ if line.language() == Some(Language::Python) => return None,
        DType::F32 => ("float", "uint32_t", "FloatEq"),
        DType::F64 => ("double", "uint64_t", "DoubleEq"),
        _ => return None,
    };
    let ulps = line.criteria.get(Threshold::Ulps) as u64;
    let equal_nan = line.criteria.equal_nan == Some(true);
    if ulps == GOOGLETEST_ULPS && line.allowed == 0 && !line.is_masked() {
        let sensitivity = if equal_nan { "NanSensitive" } else { "" };
        let code =
            format!("EXPECT_THAT(actual, testing::Pointwise(testing::{sensitivity}{matcher}(), expected));");
        return Some(with_remarks(code, line, &[], Elements::All));
    }
    // A float's size has the order of its bits. `std::bit_cast` would need C++20.
    let bits = format!(
        "auto bits = []({float_type} x) {{ {word} b; x = std::fabs(x); std::memcpy(&b, &x, sizeof b); return b; }};"
    );
    let steps = "(std::signbit(e) != std::signbit(a) ? bits(e) + bits(a) \
                 : std::max(bits(e), bits(a)) - std::min(bits(e), bits(a)))";
    let within = format!("e == e && a == a && {steps} <= {ulps}u");
    let matches = if equal_nan { format!("(e != e && a != a) || ({within})") } else { within };
    Some(format!("{bits} {}", counting_loop(line, float_type, &matches)))
}
