use super::line_to_paste;
use crate::check::JudgedPair;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::Rule;
use crate::scan::tests::tensor_of;
use crate::spec::{Call, Criteria, Language};
use crate::tensor::DType;

fn pair_of(dtype: DType, values: &[f64]) -> Pair<'static> {
    let tensor = tensor_of(dtype, &[values.len()], values);
    Pair::new(tensor.clone(), tensor)
}

fn floats() -> Pair<'static> {
    pair_of(DType::F32, &[1.0, 2.0, 3.0, 4.0])
}

fn line_for(pair: Pair<'static>, criteria: &Criteria, captured: &Criteria) -> String {
    let criteria = pair.resolve(criteria);
    let judged = JudgedPair::first_scan(pair, criteria.clone(), None, &Progress::default()).unwrap();
    line_to_paste(&criteria, &judged, captured)
}

fn line(pair: Pair<'static>, criteria: &Criteria) -> String {
    line_for(pair, criteria, &Criteria::new())
}

fn under(rule: Rule) -> Criteria {
    Criteria::new().rule(rule).atol(0.5).rtol(0.25)
}

#[test]
fn an_infinite_threshold_is_a_literal_of_each_language() {
    let unbounded = |rule| line(floats(), &under(rule).rtol(f64::INFINITY).max_error(f64::INFINITY));
    assert_eq!(
        unbounded(Rule::Standard),
        "closeup::assert_close!(actual, expected, atol = 0.5, rtol = f64::INFINITY, max_error = f64::INFINITY);"
    );
    assert_eq!(
        unbounded(Rule::Numpy),
        "np.testing.assert_allclose(actual, expected, rtol=float(\"inf\"), atol=0.5)"
    );
    assert!(
        unbounded(Rule::Kleidiai).starts_with("DefaultMismatchHandler handler(0.5F, INFINITY, 0, 0.0F);")
    );
}

#[test]
fn a_cap_lets_matching_infinities_pass() {
    let capped = |rule| line(pair_of(DType::F32, &[f64::INFINITY]), &under(rule).max_error(2.0));
    assert!(capped(Rule::Numpy).ends_with(
        "; np.testing.assert_allclose(np.float64(actual), np.float64(expected), rtol=0, atol=2.0, equal_nan=True)"
    ));
    assert!(capped(Rule::Torch).ends_with(
        "; torch.testing.assert_close(actual.double(), expected.double(), rtol=0, atol=2.0, equal_nan=True)"
    ));
}

#[test]
fn nnapi_fields_are_in_the_order_of_their_declaration() {
    assert_eq!(
        line(floats(), &under(Rule::Nnapi).bias(0.1).mse(0.2)),
        ".float32 = {.bias = 0.1f, .mse = 0.2f, .atol = 0.5f, .rtol = 0.25f}"
    );
}

#[test]
fn the_ulp_loop_needs_no_cpp20() {
    let counting = line(floats(), &Criteria::new().rule(Rule::Ulp).ulps(9));
    assert!(counting.contains("std::memcpy") && counting.contains("<= 9u") && !counting.contains("bit_cast"));
}

#[test]
fn a_check_is_a_formula_only_where_that_gives_the_same_figure() {
    let criteria = under(Rule::Numpy).min_cosine(0.99);
    assert!(line(floats(), &criteria).contains(".sum() >= 0.99 * np.linalg.norm("));
    let with_infinity = line(pair_of(DType::F32, &[1.0, f64::NEG_INFINITY]), &criteria);
    assert!(
        with_infinity.ends_with("; closeup.assert_close(actual, expected, rule=\"none\", min_cosine=0.99)")
    );
    assert!(
        line(floats(), &under(Rule::Kleidiai).min_cosine(0.99)).ends_with("/* also check min-cosine 0.99 */")
    );
}

#[test]
fn a_mask_selects_the_elements_and_shrinks_the_budget() {
    let masked = || Pair { mask: Some(tensor_of(DType::Bool, &[4], &[1.0, 0.0, 0.0, 1.0])), ..floats() };
    assert!(
        line(masked(), &under(Rule::Torch))
            .starts_with("torch.testing.assert_close(actual[mask], expected[mask], ")
    );
    let counting = line(masked(), &under(Rule::Nnfw).ratio(0.5));
    assert!(counting.contains("if (!mask[i]) continue;") && counting.ends_with("EXPECT_LE(bad, 1u);"));
    assert!(line(masked(), &under(Rule::Standard)).ends_with("rtol=0.25, mask=mask)"));
}

#[test]
fn types_without_arithmetic_are_widened() {
    let narrow = |dtype, rule| line(pair_of(dtype, &[1.0, 2.0]), &under(rule));
    assert!(narrow(DType::F8E4M3Fnuz, Rule::Torch).contains("(actual.float(), expected.float(), "));
    assert!(narrow(DType::I4, Rule::Numpy).contains("(actual.astype(np.float32), "));
    assert!(narrow(DType::U4, Rule::Nnapi).starts_with(".quant8Asymm = "));
}

#[test]
fn a_captured_test_keeps_its_own_words() {
    let call = Call {
        template: Some("assert out == pytest.approx(ref, rel={rtol}, abs={atol})".into()),
        actual: Some("out".into()),
        expected: Some("ref\u{1b}".into()),
        ..Call::default()
    };
    let captured = Criteria { call: Some(call), ..Criteria::new().rule(Rule::Polygraphy) };
    let pasted = |criteria| line_for(floats(), &criteria, &captured);
    assert_eq!(pasted(under(Rule::Polygraphy)), "assert out == pytest.approx(ref, rel=0.25, abs=0.5)");
    // The statement cannot say another rule or a budget.
    assert_eq!(
        pasted(under(Rule::Numpy)),
        "np.testing.assert_allclose(out, ref\\u{1b}, rtol=0.25, atol=0.5)"
    );
    assert!(pasted(under(Rule::Polygraphy).ratio(0.5)).ends_with("/ np.size(out) <= 0.5"));
    assert!(pasted(under(Rule::Standard)).starts_with("closeup.assert_close(out, "));
}

#[test]
fn a_test_in_cpp_or_rust_never_gets_a_line_of_python() {
    let pasted = |language, rule| {
        let call = Call { language, actual: Some("out".into()), ..Call::default() };
        line_for(floats(), &under(rule), &Criteria { call: Some(call), ..Criteria::new() })
    };
    assert!(pasted(Language::Rust, Rule::Numpy).starts_with("closeup::assert_close!(out, expected, rule = "));
    assert!(pasted(Language::Cpp, Rule::Kleidiai).starts_with("DefaultMismatchHandler"));
    assert!(pasted(Language::Cpp, Rule::Numpy).starts_with(
        "CLOSEUP_RECORD(name, passed, out, expected, \"--rule numpy --atol 0.5 --rtol 0.25\");"
    ));
}
