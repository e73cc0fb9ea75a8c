//! The peak memory of repair. It is a program of its own, since counting allocations slows them.
#![allow(clippy::print_stdout)]

mod inputs;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// The most bytes held at once while `text` is repaired, for each byte of it.
fn peak(text: &str) -> f64 {
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    drop(std::hint::black_box(jsonfix::repair(text)));
    (HEAP.peak_usage() - before) as f64 / text.len() as f64
}

fn main() {
    println!("| Peak memory ÷ input | Small | 10× larger |\n|---|---|---|");
    for class in inputs::CLASSES {
        let [small, large] = ["0.1MB", "1MB"].map(|size| peak(&inputs::load(class, size).0));
        println!("| {class} | {small:.1} | {large:.1} |");
    }
    for (name, start, piece) in inputs::HOSTILE {
        let [small, large] =
            [20_000, 200_000].map(|bytes| peak(&inputs::hostile(start, piece, bytes)));
        println!("| hostile: {name} | {small:.1} | {large:.1} |");
    }
}
