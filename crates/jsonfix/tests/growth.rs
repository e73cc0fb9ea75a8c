//! Memory grows no faster than the input. There is one test, since the heap is counted for the whole program.

use jsonfix::{Options, Schema};
use test_support::garble::{Pattern, Recursion};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// What any text may take, such as the search's first trail.
const FIXED: usize = 1 << 20;
/// The most memory for each byte of text. Separate values of two bytes each come nearest.
const PER_BYTE: usize = 400;

fn peak(options: &Options, text: &str) -> usize {
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    drop(options.repair(text));
    HEAP.peak_usage() - before
}

#[test]
fn generated_texts_and_recursive_schemas_take_linear_memory() {
    for seed in 0..60 {
        let recursion = Recursion::new(seed);
        let schema = Schema::new(recursion.schema.clone()).unwrap();
        let fitting = Options::new().with_schema(&schema);
        for depth in [2, 4, 6, 40] {
            let text = recursion.text(depth);
            let peak = peak(&fitting, &text);
            assert!(peak < FIXED + PER_BYTE * text.len(), "{peak} bytes for {text}, {recursion:?}");
        }
        let pattern = Pattern::new(seed);
        let text = pattern.text(20_000);
        for options in [Options::new(), fitting] {
            let peak = peak(&options, &text);
            assert!(peak < FIXED + PER_BYTE * text.len(), "{peak} bytes for {pattern:?}");
        }
    }
}
