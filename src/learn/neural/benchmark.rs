//! `cargo test --release --lib benchmark_peak_share -- --ignored --nocapture`

use std::hint::black_box;

use rustix::time::{ClockId, clock_gettime};
use serde_json::json;

use crate::eval::Metric;
use crate::kernel::{Kernel, LANES, Lanes, Simd, dispatch};
use crate::learn::contract::{self, random_pairs};
use crate::nn::Export;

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

/// The units of work done in a CPU second, at the best of three tries.
fn best_rate(work: impl Fn() -> f64) -> f64 {
    let now = || {
        let time = clock_gettime(ClockId::ThreadCPUTime);
        time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
    };
    let rate = |_| {
        let start = now();
        work() / (now() - start)
    };
    (0..3).map(rate).fold(0.0, f64::max)
}

/// Each net with its default sizes: the SRN on pairs like those of the extended MLA task, and the others
/// on pairs like EuTrans's. Only products with weights are counted: no padding, look-up, attention or optimiser.
#[test]
#[ignore = "a benchmark"]
fn benchmark_peak_share() {
    let peak = best_rate(|| dispatch(Peak));
    println!("{}: the core's peak is {:.1} G multiply-adds a second", Simd::active(), peak / 1e9);
    let scenes = random_pairs(2000, [29, 25], 8..23);
    let sentences = random_pairs(1000, [690, 515], 5..17);
    for (kind, keys, data) in [
        ("srn", json!({ "epochs": 3 }), &scenes),
        ("srn", json!({ "epochs": 3, "trainer": "online" }), &scenes),
        ("seq2seq", json!({ "epochs": 1 }), &sentences),
        ("transformer", json!({ "epochs": 1 }), &sentences),
        ("editor", json!({ "epochs": 1 }), &scenes),
        ("stack", json!({ "epochs": 3 }), &scenes),
        ("raam", json!({ "epochs": 3 }), &scenes),
    ] {
        let train = || contract::train(kind, keys.clone(), data, 1);
        let Export { tensors, .. } = train().model().export().unwrap();
        let size = |is_counted: &dyn Fn(&str) -> bool| -> f64 {
            tensors.iter().filter(|(name, _)| is_counted(name)).map(|(_, weights)| weights.len() as f64).sum()
        };
        let is_looked_up = |name: &str| name == "input" || name.ends_with("embedding") || name.ends_with("symbol");
        // Each weight is used once on the way forward and twice on the way back, but for a truncated context.
        let truncated = if keys["trainer"] == "online" { size(&|name| name == "context") } else { 0.0 };
        let each_step = 3.0 * size(&|name| !is_looked_up(name)) - truncated;
        let rate = each_step * best_rate(|| train().metrics()[&Metric::Steps].number());
        let name = format!("{kind} {}", keys["trainer"].as_str().unwrap_or_default());
        println!("{name:<12} {:5.1} G a second, {:.0} % of the peak", rate / 1e9, 100.0 * rate / peak);
    }
}
