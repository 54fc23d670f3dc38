//! Feeds the parser that the environment variable PARSER names.

#![no_main]

use std::sync::LazyLock;

use closeup::fuzz;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").expect("set PARSER"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match PARSER.as_str() {
    "pickle" => fuzz::pickle(bytes),
    "packed" => fuzz::packed(&String::from_utf8_lossy(bytes)),
    "flags" => _ = fuzz::flags(&String::from_utf8_lossy(bytes)),
    "toml" => fuzz::stored_text(&String::from_utf8_lossy(bytes)),
    "typed" => fuzz::typed_text(&String::from_utf8_lossy(bytes)),
    ending => fuzz::file(bytes, ending),
});
