//! The fused network against its equations.

use crate::kernel::Simd;
use crate::learn::joint::network::{Activations, Example, Network};
use crate::random::Random;

const INPUTS: usize = 9;
const OUTPUTS: usize = 24;
const ACTIVE: [u32; 4] = [0, 3, 4, 8];

/// More candidates than lanes, and not the first outputs.
fn example() -> Example {
    Example { active: 0..ACTIVE.len(), candidates: 2..21, right: 19, place: 0 }
}

fn network(hidden: usize) -> Network {
    let mut random = Random::new(1, "joint kernel");
    Network::new(INPUTS, hidden, OUTPUTS, || random.within(0.3))
}

fn widened(network: &Network, hidden: usize) -> [Vec<f64>; 2] {
    network.layers(hidden).map(|layer| layer.iter().copied().map(f64::from).collect())
}

/// The candidates' log probabilities, one number at a time.
fn reference([inputs, outputs]: &[Vec<f64>; 2], hidden: usize) -> Vec<f64> {
    let unit = |unit: usize| ACTIVE.iter().map(|&input| inputs[input as usize * hidden + unit]).sum::<f64>().max(0.0);
    let logit = |output: usize| (0..hidden).map(|i| outputs[output * hidden + i] * unit(i)).sum::<f64>();
    let logits: Vec<f64> = example().candidates.map(logit).collect();
    let total: f64 = logits.iter().map(|logit| logit.exp()).sum();
    logits.iter().map(|logit| logit - total.ln()).collect()
}

#[test]
fn predicts_as_the_plain_reference_does() {
    for hidden in [5, 64, 70] {
        let network = network(hidden);
        for simd in Simd::available() {
            let mut activations = Activations::default();
            let mut got = Vec::new();
            simd.scope(|| {
                network.prime(&ACTIVE[..3], &mut activations);
                network.predict(&ACTIVE[3..], example().candidates, &mut activations, &mut got);
            });
            let expected = reference(&widened(&network, hidden), hidden);
            assert_eq!(got.len(), expected.len());
            assert!(
                got.iter().zip(expected).all(|(&got, expected)| (f64::from(got) - expected).abs() < 1e-5),
                "{simd}"
            );
        }
    }
}

#[test]
fn every_weight_moves_by_its_numerical_gradient() {
    const NUDGE: f64 = 1e-6;
    let right = example().right - example().candidates.start;
    for hidden in [5, 64, 70] {
        let trained: Vec<_> = Simd::available()
            .map(|simd| {
                let mut network = network(hidden);
                (simd.scope(|| network.train(&[example()], &ACTIVE, 0.5, 0.0)), network)
            })
            .collect();
        assert!(trained.iter().all(|other| *other == trained[0]), "the same bits on every instruction set");

        let mut weights = widened(&network(hidden), hidden);
        let after = widened(&trained[0].1, hidden);
        let before = reference(&weights, hidden)[right];
        assert!((f64::from(trained[0].0[0].probability) - before.exp()).abs() < 1e-6);
        for (layer, after) in after.iter().enumerate() {
            for (index, after) in after.iter().enumerate() {
                let weight = weights[layer][index];
                weights[layer][index] += NUDGE;
                let gradient = (reference(&weights, hidden)[right] - before) / NUDGE;
                weights[layer][index] = weight;
                assert!((after - weight - 0.5 * gradient).abs() < 1e-5, "{hidden} units, layer {layer}, {index}");
            }
        }
    }
}

#[test]
fn errors_within_the_tolerance_change_nothing() {
    let mut network = network(64);
    let outcomes = network.train(&vec![example(); 200], &ACTIVE, 0.1, 0.02);
    assert!(!outcomes[0].settled);
    let settled = network.clone();
    let outcome = network.train(&[example()], &ACTIVE, 0.1, 0.02)[0];
    assert!(outcome.won && outcome.settled && outcome.probability > 0.98);
    assert_eq!(network, settled);
}
