//! `cargo test --release --lib benchmark_srn_peak_share -- --ignored --nocapture`

use std::hint::black_box;

use rustix::time::{ClockId, clock_gettime};
use serde_json::json;

use super::{random_pairs, recipe};
use crate::kernel::{Kernel, LANES, Lanes, Simd, dispatch};
use crate::learn::contract;

/// Nothing but independent multiply-adds in registers. Returns how many it did.
struct Peak;

impl Kernel for Peak {
    type Output = f64;

    #[inline(always)]
    fn run<V: Lanes>(self) -> f64 {
        if V::REGISTERS >= 32 { chains::<V, 16>() } else { chains::<V, 6>() }
    }
}

#[inline(always)]
fn chains<V: Lanes, const N: usize>() -> f64 {
    const ROUNDS: usize = 2_000_000;
    let half = V::splat(black_box(0.5));
    let mut sums = [V::zero(); N];
    for sum in &mut sums {
        *sum = V::splat(black_box(1.0));
    }
    for _ in 0..ROUNDS {
        for sum in &mut sums {
            *sum = sum.mul_add(half, half);
        }
    }
    for sum in sums {
        black_box(sum.block());
    }
    (ROUNDS * N * LANES) as f64
}

/// The units of work done in a CPU second, at the best of five tries.
fn best_rate(work: impl Fn() -> f64) -> f64 {
    let now = || {
        let time = clock_gettime(ClockId::ThreadCPUTime);
        time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
    };
    let rate = |_| {
        let start = now();
        work() / (now() - start)
    };
    (0..5).map(rate).fold(0.0, f64::max)
}

/// The net of the extended MLA task, on pairs of its lengths and vocabularies. Only multiply-adds
/// that the mathematics asks for are counted: none on padding, and no row look-up or optimiser.
#[test]
#[ignore = "a benchmark"]
fn benchmark_srn_peak_share() {
    let data = random_pairs(2000, [29, 25], 8..23);
    let hidden = 140.0;
    let forward = recipe(json!({})).shape(29, 25).multiply_adds() as f64;
    let peak = best_rate(|| dispatch(Peak));
    println!("{}: the core's peak is {:.1} G multiply-adds a second", Simd::active(), peak / 1e9);
    let report = |name: &str, each_step: f64, steps: f64| {
        let rate = each_step * steps / 1e9;
        let share = 100.0 * each_step * steps / peak;
        println!("{name:<16} {:.3} µs a word step, {rate:.1} G a second, {share:.0} % of the peak", 1e6 / steps);
    };
    // Truncation spares `online` the way back through the context weights.
    let online = 3.0 * forward - hidden * hidden;
    for (name, each_step, keys) in [
        ("adam", 3.0 * forward, json!({ "epochs": 3 })),
        ("online", online, json!({ "epochs": 3, "trainer": "online" })),
        ("online, momentum", online + forward, json!({ "epochs": 3, "trainer": "online", "momentum": 0.5 })),
    ] {
        report(
            name,
            each_step,
            best_rate(|| contract::train("srn", keys.clone(), &data, 1).metrics()["steps"].value()),
        );
    }
    let model = contract::train("srn", json!({ "epochs": 3 }), &data, 1).model();
    let inputs: Vec<_> = data.pairs.sources().iter().collect();
    let translate = || model.translate(&inputs, &mut data.alphabets.clone());
    report("translation", forward, best_rate(|| translate().iter().map(|t| t.output.len() as f64 + 1.0).sum()));
}
