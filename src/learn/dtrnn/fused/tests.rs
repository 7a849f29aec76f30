//! The fused loops against the net, its cost and its likelihood as the paper would write them.

use super::run::{LaneCycle, Watcher};
use super::*;
use crate::kernel::{Block, Kernel, LANES, Lanes, Simd, dispatch};
use crate::learn::dtrnn::network::{Net, Shape};
use crate::learn::dtrnn::plain::{self, Cycle};
use crate::random::Random;
use crate::symbol::{Pair, Pairs, Symbol};

const MARGIN: f32 = 0.08;

/// Every combination of the switches, with sizes on both sides of a tile's.
fn random_net(case: usize, spread: f32, random: &mut Random) -> Net {
    let shape = Shape {
        states: 1 + random.below(6),
        source_symbols: 1 + random.below(4),
        target_symbols: 1 + random.below(3),
        softmax: case & 1 != 0,
        end_marker: case & 2 != 0,
        learns_initial_advance: case & 4 != 0,
        max_empty: case / 8 % 3,
    };
    Net { shape, parameters: Vec::from_iter((0..shape.parameters()).map(|_| random.within(spread))).into() }
}

fn random_string(symbols: usize, longest: usize, random: &mut Random) -> Vec<Symbol> {
    (0..random.below(longest + 1)).map(|_| Symbol::from_index(random.below(symbols))).collect()
}

/// Left-aligns a noisy string, as vectors and lengths, with a clean one, and sums over the frames.
fn substitution<V: Iterator<Item = f32> + Clone>(noisy: impl Iterator<Item = (V, f32)>, target: &[Symbol]) -> f32 {
    let mut start = 0.0;
    let mut total = 0.0;
    for (vector, length) in noisy {
        let end: f32 = start + length;
        for (place, symbol) in target.iter().enumerate().skip(start as usize).take(2) {
            let frame = (end.min(place as f32 + 1.0) - start.max(place as f32)).max(0.0);
            let gaps = vector.clone().enumerate().map(|(unit, value)| value - f32::from(unit == symbol.index()));
            total += frame * gaps.map(|gap| gap * gap).sum::<f32>();
        }
        start = end;
    }
    total
}

fn output(cycles: &[Cycle]) -> Vec<Symbol> {
    cycles.iter().filter_map(Cycle::written).collect()
}

fn is_loose(cycles: &[Cycle], target: &[Symbol]) -> bool {
    let is_clean = |cycle: &Cycle| cycle.out_len < 0.5 || cycle.vector.iter().filter(|&&unit| unit >= 0.5).count() == 1;
    output(cycles) == target && cycles.iter().all(|cycle| !cycle.forced && is_clean(cycle))
}

fn is_tight(cycles: &[Cycle], target: &[Symbol]) -> bool {
    let sharp = |value: &f32| value.min(1.0 - value) <= 2.0 * MARGIN;
    let is_sharp = |cycle: &Cycle| {
        sharp(&cycle.advance) && sharp(&cycle.out_len) && (cycle.out_len < 0.5 || cycle.vector.iter().all(sharp))
    };
    is_loose(cycles, target) && cycles.iter().all(is_sharp)
}

fn plain_cost(cycles: &[Cycle], target: &[Symbol], weights: &CostWeights) -> f32 {
    let map = |value: f32| semilinear(value, MARGIN);
    let penalty = |value: f32| 8.0 * map(value) * (1.0 - map(value));
    let noisy = cycles.iter().map(|cycle| (cycle.vector.iter().map(|&value| map(value)), map(cycle.out_len)));
    let length: f32 = cycles.iter().map(|cycle| map(cycle.out_len)).sum();
    let penalties = cycles.iter().map(|cycle| {
        weights.advance * penalty(cycle.advance)
            + weights.out_len * penalty(cycle.out_len)
            + weights.forced * f32::from(cycle.forced)
    });
    let cost =
        substitution(noisy, target) + weights.length * (length - target.len() as f32).abs() + penalties.sum::<f32>();
    let reads = cycles.iter().filter(|cycle| matches!(cycle.reading, plain::Reading::Position(_))).count();
    if weights.per_symbol { cost / reads.max(1) as f32 } else { cost }
}

/// The gradient trainer's loss on one pair, in double precision for finite differences.
fn plain_loss(shape: &Shape, parameters: &[f64], pair: Pair<'_>, objective: Objective) -> f64 {
    let width = shape.outputs();
    let logistic = |sum: f64| 1.0 / (1.0 + (-sum).exp());
    let activate = |mut units: Vec<f64>| {
        let (state, others) = units.split_at_mut(if shape.softmax { shape.states } else { 0 });
        let total: f64 = state.iter().map(|unit| unit.exp()).sum();
        state.iter_mut().for_each(|unit| *unit = unit.exp() / total);
        others.iter_mut().for_each(|unit| *unit = logistic(*unit));
        units
    };
    let mut units = activate(parameters[shape.weights()..][..shape.states].to_vec());
    units.resize(width, 0.0);
    units[shape.advance_unit()] = parameters.get(shape.weights() + shape.states).map_or(1.0, |&sum| logistic(sum));
    let mut penalty = 0.0;
    let mut written = vec![0.0; pair.target.len() + 1];
    written[0] = 1.0;
    // `None` stands for the opening, which reads nothing.
    let inputs = pair.source.iter().map(|symbol| symbol.index()).chain(shape.end_input()).map(Some);
    for input in shape.learns_initial_advance.then_some(None).into_iter().chain(inputs) {
        let mut rest = vec![0.0; width];
        let mut rest_written = vec![0.0; written.len()];
        let mut reached = 1.0;
        for turn in 0..=shape.max_empty {
            if let Some(input) = if turn == 0 { input } else { Some(shape.empty_input()) } {
                let rows = parameters[shape.matrix(input)].chunks_exact(width).zip(&units);
                units = activate((0..width).map(|unit| rows.clone().map(|(row, x)| row[unit] * x).sum()).collect());
            }
            let vector = &units[shape.vector_units()];
            let advance = units[width - 2];
            let out_len = units[width - 1];
            let emitted = |symbol: Symbol| -> f64 {
                vector.iter().enumerate().map(|(unit, y)| if unit == symbol.index() { *y } else { 1.0 - y }).product()
            };
            for j in (0..written.len()).rev() {
                let arrived = if j > 0 { emitted(pair.target[j - 1]) * written[j - 1] } else { 0.0 };
                written[j] = (1.0 - out_len) * written[j] + out_len * arrived;
                rest_written[j] += reached * advance * written[j];
            }
            let share = if turn == shape.max_empty { reached } else { reached * advance };
            rest.iter_mut().zip(&units).for_each(|(total, unit)| *total += share * unit);
            penalty += if turn == 0 && input.is_some() { advance * (1.0 - advance) } else { 0.0 };
            reached *= 1.0 - advance;
        }
        units = rest;
        written = rest_written;
    }
    let total = -(written[pair.target.len()] + 1e-36).ln() + f64::from(objective.advance_penalty) * penalty;
    let reads = pair.source.len() + usize::from(shape.end_marker);
    if objective.per_symbol { total / reads.max(1) as f64 } else { total }
}

/// Shows a cost the elements of a noisy string.
struct Show<'a>(&'a mut Cost<'a>, &'a [([f32; 2], f32)]);

impl Kernel for Show<'_> {
    type Output = f32;

    fn run<V: Lanes>(self) -> f32 {
        let high = Block([1.0; LANES]);
        let block = |value| Block([value; LANES]);
        for &(vector, length) in self.1 {
            let vector = &vector.map(block);
            let out_len = &block(length);
            let forced = Block::ZERO;
            self.0.see::<V>(&LaneCycle { active: high, forced, vector, advance: &high, out_len });
        }
        self.0.substitution(0)
    }
}

#[test]
fn the_papers_worked_example_costs_what_it_says() {
    let target = [Symbol(0), Symbol(1)];
    let noisy = [([0.8, 0.2], 0.7), ([0.1, 0.9], 0.8), ([0.15, 0.85], 0.1)];
    let targets = Columns::new([&target[..]].into_iter(), None);
    let in_lanes = dispatch(Show(&mut Cost::new(&targets, 0.0), &noisy));
    let plainly = substitution(noisy.iter().map(|&(vector, length)| (vector.into_iter(), length)), &target);
    assert!((in_lanes - 0.5565).abs() < 1e-6 && (plainly - 0.5565).abs() < 1e-6, "{in_lanes} {plainly}");
}

#[test]
fn strings_in_lanes_are_translated_judged_and_costed_as_they_are_alone() {
    let mut random = Random::new(1, "lanes");
    let mut seen = [0; 4];
    for case in 0..240 {
        let net = random_net(case, 7.0, &mut random);
        let weights = CostWeights { length: 8.0, advance: 0.3, out_len: 0.7, forced: 2.0, per_symbol: case % 5 < 2 };
        let mut pairs = Pairs::default();
        for _ in 0..=random.below(LANES) {
            let source = random_string(net.shape.source_symbols, 6, &mut random);
            let output = output(&plain::run(&net, &source));
            let wrong = random_string(net.shape.target_symbols, 6, &mut random);
            pairs.push(source, if random.below(3) == 0 { wrong } else { output });
        }
        let batch = Batch::new(&net.shape, pairs.iter());
        let run = || {
            let mut watchers =
                (Cost::new(&batch.targets, MARGIN), (Criteria::new(&batch.targets, MARGIN), Writer::default()));
            let mut runner = Runner::new(&net);
            runner.run(&batch.sources, &mut watchers);
            (watchers.0.total(&weights, &batch.sources), watchers.1.0.met(), watchers.1.1, runner)
        };
        let (cost, met, writer, runner) = run();
        assert!(Simd::available().all(|simd| simd.scope(run).0 == cost));

        let mut expected = 0.0;
        for (lane, pair) in pairs.iter().enumerate() {
            let cycles = plain::run(&net, pair.source);
            expected += plain_cost(&cycles, pair.target, &weights);
            assert_eq!(writer.output(lane), output(&cycles), "case {case}");
            assert_eq!(runner.state(lane), cycles[cycles.len() - 1].state, "the same bits in case {case}");
            let is_forced = cycles.iter().any(|cycle| cycle.forced);
            let flags = [is_loose(&cycles, pair.target), is_tight(&cycles, pair.target), is_forced];
            assert_eq!([met.loose, met.tight, met.forced].map(|mask| mask >> lane & 1 == 1), flags);
            seen[if flags[2] { 3 } else { usize::from(flags[0]) + usize::from(flags[1]) }] += 1;
        }
        assert!((cost - expected).abs() <= 1e-3 * (1.0 + expected), "case {case}: {cost} against {expected}");
    }
    assert!(seen.iter().all(|&count| count > 50), "wrong, only loose, tight and forced all occur: {seen:?}");
}

#[test]
fn every_gradient_agrees_with_finite_differences() {
    let mut random = Random::new(2, "gradient");
    let mut likelihood = Likelihood::default();
    for case in 0..48 {
        let net = random_net(case, 1.5, &mut random);
        let shape = &net.shape;
        let objective = Objective { advance_penalty: [0.0, 0.3][case / 24], per_symbol: case % 5 < 2 };
        let mut pairs = Pairs::default();
        for _ in 0..=random.below(6) {
            let source = random_string(shape.source_symbols, 4, &mut random);
            let longest = (source.len() * (shape.max_empty + 1)).min(5);
            pairs.push(source, random_string(shape.target_symbols, longest, &mut random));
        }
        let mut differentiate = || {
            let mut gradient = vec![0.0; shape.parameters()];
            (likelihood.differentiate(&net, &Batch::new(shape, pairs.iter()), objective, &mut gradient).loss, gradient)
        };
        let result = differentiate();
        assert!(Simd::available().all(|simd| simd.scope(&mut differentiate) == result));

        let loss_with = |place: usize, nudge: f64| -> f64 {
            let mut parameters: Vec<f64> = net.parameters.iter().map(|&value| value.into()).collect();
            parameters[place] += nudge;
            pairs.iter().map(|pair| plain_loss(shape, &parameters, pair, objective)).sum()
        };
        assert!((f64::from(result.0) - loss_with(0, 0.0)).abs() < 1e-3, "case {case}");
        for (place, &derivative) in result.1.iter().enumerate() {
            let expected = (loss_with(place, 1e-5) - loss_with(place, -1e-5)) / 2e-5;
            let gap = (f64::from(derivative) - expected).abs();
            assert!(
                gap < 2e-5 + 1e-4 * expected.abs(),
                "case {case}, parameter {place}: {derivative} against {expected}"
            );
        }
    }
}

#[test]
fn the_gradient_of_a_saturated_softmax_net_holds_no_subnormal_number() {
    let mut random = Random::new(3, "saturated");
    let mut moving = 0;
    for case in (1..96).step_by(2) {
        let net = random_net(case, 30.0, &mut random);
        let mut pairs = Pairs::default();
        let source = random_string(net.shape.source_symbols, 6, &mut random);
        pairs.push(source.clone(), output(&plain::run(&net, &source)));
        let mut gradient = vec![0.0; net.shape.parameters()];
        let objective = Objective { advance_penalty: 0.3, per_symbol: true };
        Likelihood::default().differentiate(&net, &Batch::new(&net.shape, pairs.iter()), objective, &mut gradient);
        assert!(!gradient.iter().any(|derivative| derivative.is_subnormal()), "case {case}");
        moving += usize::from(gradient.iter().any(|&derivative| derivative != 0.0));
    }
    assert!(moving > 24, "{moving}");
}
