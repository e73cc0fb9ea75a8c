#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| test_support::invariants::one_shot(text));
