//! Each operation's gradient against finite differences, on every instruction set.

use std::rc::Rc;

use super::tape::TrainingMode;
use super::weights::Transposes;
use super::*;
use crate::kernel::tests::changed;
use crate::random::Random;

/// Compares the tape's gradient of `loss` with the numerical one, at random values of the weights that `build` declares.
#[track_caller]
pub fn check_loss<T>(build: impl Fn(&mut Blueprint) -> T, loss: impl Fn(&T, &mut Tape<'_>) -> f64) {
    let mut blueprint = Blueprint::default();
    let built = build(&mut blueprint);
    let mut random = Random::new(1, "gradients");
    let mut weights = Weights::zeros(&blueprint);
    for matrix in weights.matrices_mut() {
        matrix.view_mut().iter_mut().for_each(|weight| *weight = random.within(0.6));
    }
    let pool = Pool::default();
    let training = || Some(TrainingMode { dropout: 0.3, random: Random::new(1, "dropout") });
    let gradient = changed(&Weights::zeros(&blueprint), |gradient| {
        let mut tape = Tape::new(&weights, &pool, training());
        loss(&built, &mut tape);
        tape.backward(Var(0), gradient.matrices_mut().collect(), &Transposes::new(&weights, &Default::default()));
    });

    for (part, (name, gradient)) in gradient.named().enumerate() {
        let unpadded = Matrix::from_fn(gradient.rows(), gradient.columns(), |row, column| gradient.values(row)[column]);
        assert_eq!(*gradient, unpadded, "{name} has a gradient in its padding");
        // Along one random direction for each matrix, since one weight's effect is lost in rounding.
        let direction = Matrix::from_fn(gradient.rows(), gradient.columns(), |_, _| random.within(1.0));
        let at = |distance: f32| {
            let mut moved = weights.clone();
            moved[Var(part)].view_mut().scaled_add(distance, &direction.view());
            loss(&built, &mut Tape::new(&moved, &pool, training()))
        };
        let numerical = (at(1e-3) - at(-1e-3)) / 2e-3;
        let computed = f64::from((&gradient.view() * &direction.view()).sum());
        assert!(gradient.view().iter().any(|&value| value != 0.0), "{name} has no part in the loss");
        assert!((computed - numerical).abs() < 5e-3 + 0.01 * numerical.abs(), "{name}: {computed}, not {numerical}");
    }
}

/// Checks a whole network's gradient, on a batch of sequences of different lengths over four tokens.
#[track_caller]
pub fn check_network<N: Network>(build: impl Fn(&mut Blueprint) -> N) {
    let example = |source: &[Token], target: &[Token]| Example { source: source.to_vec(), target: target.to_vec() };
    let batch = [example(&[2, 0], &[1, 3, 2, 0]), example(&[3, 1, 2, 2, 0], &[0]), example(&[3, 3, 0], &[2, 1, 0])];
    check_loss(build, |network, tape| {
        let loss = Loss { smoothing: 0.1, scale: 1.0 };
        (0..network.members()).map(|member| network.learn(member, tape, &batch, loss).cost).sum()
    });
}

/// Checks the gradient of a cross-entropy over what `forward` computes.
#[track_caller]
fn check<T>(build: impl Fn(&mut Blueprint) -> T, forward: impl Fn(&T, &mut Tape<'_>) -> Var) {
    check_loss(build, |built, tape| {
        let scores = forward(built, tape);
        let wanted: Vec<_> = (0..tape[scores].rows()).map(|row| 7 * row % tape[scores].columns()).collect();
        tape.cross_entropy(scores, &wanted, 0.1, 1.0).iter().map(|(cost, _)| f64::from(*cost)).sum()
    });
}

fn input(blueprint: &mut Blueprint, rows: usize, columns: usize) -> Var {
    blueprint.add(format!("input {}", blueprint.parts.len()), rows, columns, Init::All(0.0))
}

#[test]
fn the_operations_without_weights_have_their_gradients() {
    let two = |blueprint: &mut Blueprint| [input(blueprint, 3, 19), input(blueprint, 3, 19)];
    check(two, |&[a, b], tape| tape.add(a, b));
    check(two, |&[a, b], tape| tape.multiply(a, b));
    check(two, |&[a, b], tape| tape.mix(a, b, 0.3));
    check(two, |&[a, b], tape| tape.join(a, b));
    check(two, |&[a, b], tape| tape.append(vec![a, b, a]));
    let one = |blueprint: &mut Blueprint| input(blueprint, 3, 19);
    check(one, |&x, tape| tape.tanh(x));
    check(one, |&x, tape| tape.relu(x));
    check(one, |&x, tape| tape.affine(x, -2.0, 1.0));
    check(one, |&x, tape| tape.dropout(x));
    check(one, |&x, tape| tape.pick(x, vec![2, 0, 2]));
    check(one, |&x, tape| tape.sum_rows(x, 2, vec![(0, 1), (0, 2), (1, 1)]));
    check(one, |&x, tape| {
        let used_twice = tape.tanh(x);
        tape.add(used_twice, used_twice)
    });
}

#[test]
fn the_simple_layers_have_their_gradients() {
    check(|plan| (input(plan, 30, 5), Linear::new(plan, "linear", 5, 18)), |&(x, layer), tape| layer.apply(tape, x));
    check(|plan| (input(plan, 4, 20), Norm::new(plan, "norm", 20)), |&(x, layer), tape| layer.apply(tape, x));
}

#[test]
fn every_cell_has_its_gradient_in_both_directions_and_from_a_given_state() {
    let layout = Rc::new(Layout::new([2, 4, 1, 4]));
    for cell in [Cell::Lstm, Cell::Gru, Cell::Elman] {
        let build = |plan: &mut Blueprint| (input(plan, layout.rows(), 3), Recurrent::new(plan, "net", cell, 3, 17, 2));
        let two_way =
            |plan: &mut Blueprint| (input(plan, layout.rows(), 3), Bidirectional::new(plan, "net", cell, 3, 34, 2));
        check(two_way, |(x, net), tape| net.read(tape, *x, &layout).0);
        check(two_way, |(x, net), tape| net.read(tape, *x, &layout).1);
        check(
            |plan| (input(plan, 4, 17), build(plan)),
            |(first, (x, net)), tape| net.resume(tape, *x, &layout, &mut net.state(*first)),
        );
    }
}

#[test]
fn attention_has_its_gradient() {
    let steps = Steps::along([&[0; 2][..], &[0; 3], &[0; 18]]);
    let sources = Rc::new(Layout::new([17, 2, 1]));
    for (heads, width) in [(1, 5), (2, 6), (2, 32)] {
        let across = Attention::across(heads, &steps, &sources);
        for (attention, keys) in [(across, &sources), (Attention::causal(heads, &steps), &steps.layout)] {
            let rows = [steps.layout.rows(), keys.rows(), keys.rows()];
            check(
                |plan| rows.map(|rows| input(plan, rows, width)),
                |&[q, k, v], tape| attention.apply(tape, q, k, v).0,
            );
        }
    }
}

#[test]
fn dropout_silences_its_share_and_keeps_the_mean() {
    let weights = Weights::default();
    let pool = Pool::default();
    let mut tape = Tape::new(&weights, &pool, Some(TrainingMode { dropout: 0.25, random: Random::new(1, "dropout") }));
    let ones = tape.constant(Matrix::from_fn(50, 40, |_, _| 1.0));
    let dropped: Vec<Var> = (0..50).map(|_| tape.dropout(ones)).collect();
    let values: Vec<f32> = dropped.iter().flat_map(|&each| tape[each].view()).copied().collect();
    let silenced = values.iter().filter(|&&value| value == 0.0).count() as f32 / values.len() as f32;
    let mean = values.iter().map(|&value| f64::from(value)).sum::<f64>() / values.len() as f64;
    assert!((silenced - 0.25).abs() < 0.01 && (mean - 1.0).abs() < 0.02, "{silenced}, {mean}");
}
