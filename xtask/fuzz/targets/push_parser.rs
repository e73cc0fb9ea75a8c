#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| test_support::invariants::chunked(
    text,
    1 + text.len() % 5
));
