use super::{parse, to_text};
use crate::rule::Rule;
use crate::spec::{Criteria, Override, Pattern, Policy, Setup};

#[test]
fn what_is_written_reads_back_the_same() {
    let defaults = Criteria::new().rule(Rule::Torch).atol(1e-5).ratio(0.29).max_mismatches(7_000_000);
    let overrides =
        [Pattern::new("layer[12].*").unwrap(), Pattern::literal("odd[*]\"\n\u{1b}name")].map(|pattern| {
            Override { pattern, criteria: Criteria::new().rule(Rule::Ulp).ulps(3).region("1:,2") }
        });
    let policy = Policy { defaults, overrides: overrides.into_iter().collect(), ..Policy::default() };
    assert_eq!(parse(&to_text(&policy)), Ok(policy));
}

#[test]
fn every_setting_reads_back_the_same() {
    let text = "version = 1\npair = 'order'\n[[override]]\nname = 'a'\nactual = 'b'\nreshape = [3, -1]\n\
                    permute = '1,0'\nslice = '::2, 1'\nmask = 'TRIL'\ntruth = 't.npy'\nbaseline = 'b.npz:x'\n\
                    logits = -1\naxes = ['row', 'column']\nprecision = 'tf32'";
    let policy = parse(text).unwrap();
    assert_eq!(policy.overrides[0].criteria.setup.given().len(), Setup::KEYS.len());
    assert_eq!(parse(&to_text(&policy)), Ok(policy));
}

#[test]
fn a_file_may_be_typed_in_other_ways() {
    let clean = parse("version = 1\nmax-mismatches = 1000\nratio = 0.01\nrule = \"numpy\"");
    let typed = "\u{feff}Version = 1\r\nmax_mismatches = 1_000\r\nratio = '1%'\r\nRULE = 'NumPy'\r\n";
    assert_eq!(parse(typed).unwrap(), clean.unwrap());
}

#[test]
fn each_mistake_is_reported_with_its_line() {
    for (text, message) in [
        ("version = 1\n\natoll = 1", "line 3: unknown key `atoll`"),
        ("version = 2\nnew = 1", "line 1: this closeup reads version 1"),
        ("atol = 1", "the version is missing"),
        ("version = 1\natol = -1", "line 2: atol must be 0 or more"),
        ("version = 1\natol = 1\nrule = 'ulp'", "line 2: --atol means nothing under the ulp rule"),
        ("version = 1\n[[override]]\natol = 1", "line 2: an [[override]] needs"),
        ("version = 1\n[[override]]\nname = 'a'\nrtl = 1", "line 4: unknown key `rtl`"),
        ("version = 1\natol = 1\nATOL = 2", "line 3: atol is given twice"),
        ("version = 1\natol = 0,1", "line 2: not valid TOML"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
