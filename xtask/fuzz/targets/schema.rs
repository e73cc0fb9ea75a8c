#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| test_support::invariants::with_schemas(text));
