//! `cargo xtask bench all`: each feature through each interface, beside a peer or a floor.
#![allow(clippy::print_stdout, clippy::unwrap_used)]

mod asking;
mod documents;
mod inputs;
mod local;
mod measure;
mod model;

use measure::{Bench, Case};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// A feature, and how to make its work at any size.
struct Feature {
    name: &'static str,
    unit: &'static str,
    /// The small and the large size. Growth is measured from a tenth of the large one.
    sizes: [usize; 2],
    case: fn(&Bench, usize) -> Case,
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.0} µs", seconds * 1e6),
        ..1.0 => format!("{:.1} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

fn main() {
    let filter = std::env::args().skip(1).find(|word| word != "--bench").unwrap_or_default();
    let bench = Bench::new();
    println!(
        "| Feature | Through | Small | Large | Beside | Ratio, small | Ratio, large | Time at 10× | Memory at 10× |\n|---|---|---|---|---|---|---|---|---|"
    );
    let features = local::FEATURES.iter().chain(&asking::FEATURES).chain(&documents::FEATURES);
    for Feature { name, unit, sizes: [small, large], case } in features {
        if !name.to_lowercase().contains(&filter.to_lowercase()) {
            continue;
        }
        let [smalls, tenths, larges] =
            [*small, large / 10, *large].map(|size| bench.measure(&case(&bench, size)));
        let mut title = format!("{name}, {small} and {large} {unit}");
        for ((small, tenth), large) in smalls.iter().zip(tenths).zip(larges) {
            println!(
                "| {} | {} | {} | {} | {} | {:.2} | {:.2} | {:.1} | {:.1} |",
                std::mem::take(&mut title),
                large.interface,
                duration(small.seconds),
                duration(large.seconds),
                large.baseline,
                small.seconds / small.baseline_seconds,
                large.seconds / large.baseline_seconds,
                large.seconds / tenth.seconds,
                large.bytes / tenth.bytes,
            );
        }
    }
}
