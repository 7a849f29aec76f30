use std::collections::BTreeMap;

use super::*;
use crate::nn::tape::TrainingMode;
use crate::nn::tests::check_loss;
use crate::nn::weights::Transposes;
use crate::nn::{Blueprint, Init, Pool, Weights};
use crate::random::Random;

const CTC: SlotRules = SlotRules { emission: Emission::Softmax, merges_repeats: true, silent: 0 };

fn all_rules() -> impl Iterator<Item = SlotRules> {
    let of = |emission| [false, true].map(|merges_repeats| SlotRules { emission, merges_repeats, silent: 1 });
    [Emission::Softmax, Emission::Gated].into_iter().flat_map(of)
}

fn lattice(scores: &Matrix, rules: SlotRules) -> Lattice {
    Lattice::new(scores, &Vec::from_iter(0..scores.rows()), rules)
}

/// The probability of each output, by going through every alignment.
fn by_enumeration(lattice: &Lattice) -> BTreeMap<Vec<Token>, f64> {
    let tokens = lattice.probabilities.columns();
    let mut outputs = BTreeMap::new();
    for number in 0..tokens.pow(lattice.slots() as u32) {
        let mut path: Vec<_> = (0..lattice.slots()).map(|slot| number / tokens.pow(slot as u32) % tokens).collect();
        let probability: f64 = path.iter().enumerate().map(|(slot, &it)| f64::from(lattice.slot(slot)[it])).product();
        if lattice.rules.merges_repeats {
            path.dedup();
        }
        path.retain(|&token| token != BLANK);
        *outputs.entry(path).or_default() += probability;
    }
    outputs
}

#[test]
fn costs_and_the_search_agree_with_going_through_every_alignment() {
    let mut random = Random::new(1, "lattices");
    for (rules, slots) in all_rules().flat_map(|rules| (1..=5).map(move |slots| (rules, slots))) {
        let lattice = lattice(&Matrix::from_fn(slots, 3, |_, _| random.within(3.0)), rules);
        let mut outputs = Vec::from_iter(by_enumeration(&lattice));
        assert!((outputs.iter().map(|(_, probability)| probability).sum::<f64>() - 1.0).abs() < 1e-5);
        for (output, probability) in &outputs {
            assert!((lattice.cost(output) + probability.ln()).abs() < 1e-9, "{rules:?}: {output:?}");
        }
        assert_eq!(lattice.cost(&vec![1; slots + 1]), f64::INFINITY);
        assert_eq!(lattice.cost(&[2; 40]), f64::INFINITY);
        outputs.sort_by(|a, b| b.1.total_cmp(&a.1));
        assert_eq!(lattice.likeliest(100), Vec::from_iter(outputs.into_iter().map(|(output, _)| output)));
    }
}

#[test]
fn the_loss_has_its_gradient_under_all_rules() {
    for (rules, smoothing) in all_rules().flat_map(|rules| [(rules, 0.0), (rules, 0.2)]) {
        let rows = vec![vec![0, 2, 4, 6, 7, 8, 9], vec![1, 3], vec![5, 10], vec![11, 12]];
        let targets: [&[Token]; 4] = [&[17, 2, 2], &[], &[1, 2, 3], &[4]];
        check_loss(
            |plan| plan.add("scores", 13, 18, Init::All(0.0)),
            |&scores, tape| {
                let slots = Slots { scores, rows: rows.clone() };
                tape.alignment_loss(&slots, &targets, rules, Loss { smoothing, scale: 1.0 }).cost
            },
        );
    }
}

/// The loss of one target, and its gradient.
fn differentiated(scores: Matrix, target: &[Token], rules: SlotRules) -> (f64, Matrix) {
    let mut blueprint = Blueprint::default();
    let slots = Slots {
        scores: blueprint.add("scores", scores.rows(), scores.columns(), Init::All(0.0)),
        rows: vec![(0..scores.rows()).collect()],
    };
    let [mut weights, mut gradient] = [(); 2].map(|()| Weights::zeros(&blueprint));
    weights[slots.scores] = scores;
    let pool = Pool::default();
    let mut tape = Tape::new(&weights, &pool, Some(TrainingMode { dropout: 0.0, random: Random::new(1, "") }));
    let cost = tape.alignment_loss(&slots, &[target], rules, Loss { smoothing: 0.0, scale: 1.0 }).cost;
    tape.backward(slots.scores, gradient.matrices_mut().collect(), &Transposes::new(&weights, &Default::default()));
    (cost, gradient[slots.scores].clone())
}

fn scattered(row: usize, column: usize) -> f32 {
    ((7 * row + 3 * column * column + row * column) % 11) as f32
}

#[track_caller]
fn assert_near(ours: &[f32], theirs: &[f32]) {
    assert!(ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() < 2e-4), "{ours:?}, not {theirs:?}");
}

// The figures of the next two tests are those of `torch.nn.functional.ctc_loss` in PyTorch 2.16, in double precision.

#[test]
fn ctc_has_the_loss_and_the_gradient_of_pytorch() {
    let (cost, gradient) = differentiated(Matrix::from_fn(6, 3, |i, j| scattered(i, j) / 3.0 - 1.5), &[1, 2, 2], CTC);
    let theirs = [
        [0.17715, -0.45006, 0.27291],
        [0.02602, -0.00804, -0.01799],
        [-0.04654, 0.44408, -0.39753],
        [-0.16838, 0.13004, 0.03834],
        [0.0103, 0.14834, -0.15864],
        [-0.17589, 0.87799, -0.7021],
    ];
    assert!((cost - 4.16492).abs() < 1e-4, "{cost}");
    theirs.iter().enumerate().for_each(|(row, theirs)| assert_near(gradient.values(row), theirs));
}

#[test]
fn nothing_underflows_on_a_minute_of_frames_that_the_net_is_surely_wrong_about() {
    let target: Vec<Token> = (0..900).map(|place| 1 + place * place % 7 % 4).collect();
    let scores = Matrix::from_fn(6000, 5, |i, j| 2.0 * scattered(i, j));
    let (cost, gradient) = differentiated(scores.clone(), &target, CTC);
    assert!((cost - 17256.45).abs() < 0.02, "{cost}");
    assert_near(gradient.values(3000), &[-0.0004, -0.0565, -0.3523, 0.4089, 0.0003]);
    for rules in all_rules() {
        let (cost, posteriors) = lattice(&scores, rules).posteriors(&target);
        assert!(cost.is_finite() && cost > 5000.0, "{cost}");
        assert!((0..6000).all(|slot| (posteriors.values(slot).iter().sum::<f32>() - 1.0).abs() < 1e-4));
    }
}

#[test]
fn silent_slots_are_taught_to_stay_blank_and_a_gate_writes_from_a_half_up() {
    let rules = SlotRules { emission: Emission::Gated, merges_repeats: false, silent: 2 };
    let even = lattice(&Matrix::zeros(3, 4), rules);
    let (cost, posteriors) = even.posteriors(&[2]);
    assert!((cost + (0.5f64 * 0.5 * 0.5 / 3.0).ln()).abs() < 1e-6);
    assert_eq!([0, 1, 2].map(|slot| posteriors.values(slot)[BLANK]), [1.0, 1.0, 0.0]);
    assert!(even.greedy().eq([Some(1); 3]));
    assert!(lattice(&Matrix::zeros(3, 4), SlotRules { merges_repeats: true, ..rules }).greedy().eq([
        Some(1),
        None,
        None
    ]));
}
