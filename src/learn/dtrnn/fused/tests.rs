use super::run::{Cycle, Watcher};
use super::*;
use crate::kernel::{Block, Kernel, LANES, Lanes, Simd, dispatch};
use crate::learn::dtrnn::network::{Net, Shape};
use crate::learn::dtrnn::plain::{self, Plain};
use crate::random::Random;
use crate::symbol::{Pairs, Symbol};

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
    Net { shape, parameters: (0..shape.parameters()).map(|_| random.within(spread)).collect() }
}

fn random_string(symbols: usize, longest: usize, random: &mut Random) -> Vec<Symbol> {
    (0..random.below(longest + 1)).map(|_| Symbol::from_index(random.below(symbols))).collect()
}

struct Show<'a>(&'a mut Cost<'a>, &'a [([f32; 2], f32)]);

impl Kernel for Show<'_> {
    type Output = f32;

    fn run<V: Lanes>(self) -> f32 {
        let high = Block([1.0; LANES]);
        let block = |value| Block([value; LANES]);
        for &(vector, length) in self.1 {
            let vector = &vector.map(block);
            let out_len = &block(length);
            let reading = Reading::Empty;
            let forced = Block::ZERO;
            self.0.see::<V>(&Cycle { reading, active: high, forced, state: &[], vector, advance: &high, out_len });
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
    let plainly = plain::substitution(noisy.iter().map(|&(vector, length)| (vector.into_iter(), length)), &target);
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
        let mut plain = Plain::default();
        for _ in 0..=random.below(LANES) {
            let source = random_string(net.shape.source_symbols, 6, &mut random);
            plain.run(&net, &source);
            let wrong = random_string(net.shape.target_symbols, 6, &mut random);
            pairs.push(source, if random.below(3) == 0 { wrong } else { plain.output() });
        }
        let batch = Batch::new(&net.shape, pairs.iter());
        let run = || {
            let mut watchers =
                (Cost::new(&batch.targets, MARGIN), (Judge::new(&batch.targets, MARGIN), Writer::default()));
            Runner::new(&net).run(&batch.sources, &mut watchers);
            (watchers.0.total(&weights, &batch.sources), watchers.1.0.verdict(), watchers.1.1)
        };
        let (cost, verdict, writer) = run();
        assert!(Simd::available().all(|simd| simd.scope(run).0 == cost));

        let mut expected = 0.0;
        for (lane, pair) in pairs.iter().enumerate() {
            plain.run(&net, pair.source);
            expected += plain.cost(pair.target, MARGIN, &weights);
            assert_eq!(writer.output(lane), plain.output(), "case {case}");
            let flags = [plain.is_loose(pair.target), plain.is_tight(pair.target, MARGIN), plain.forced > 0];
            assert_eq!([verdict.loose, verdict.tight, verdict.forced].map(|mask| mask >> lane & 1 == 1), flags);
            seen[if flags[2] { 3 } else { usize::from(flags[0]) + usize::from(flags[1]) }] += 1;
        }
        assert!((cost - expected).abs() <= 1e-3 * (1.0 + expected), "case {case}: {cost} against {expected}");
    }
    assert!(seen.iter().all(|&count| count > 50), "wrong, only loose, tight and forced all occur: {seen:?}");
}

#[test]
fn every_gradient_agrees_with_finite_differences() {
    let mut random = Random::new(2, "gradient");
    let mut tape = Tape::default();
    for case in 0..48 {
        let net = random_net(case, 1.5, &mut random);
        let shape = &net.shape;
        let loss = Loss { advance_penalty: [0.0, 0.3][case / 24], per_symbol: case % 5 < 2 };
        let mut pairs = Pairs::default();
        for _ in 0..=random.below(6) {
            let source = random_string(shape.source_symbols, 4, &mut random);
            let longest = (source.len() * (shape.max_empty + 1)).min(5);
            pairs.push(source, random_string(shape.target_symbols, longest, &mut random));
        }
        let mut differentiate = || {
            let mut gradient = vec![0.0; shape.parameters()];
            (tape.differentiate(&net, &Batch::new(shape, pairs.iter()), loss, &mut gradient).loss, gradient)
        };
        let result = differentiate();
        assert!(Simd::available().all(|simd| simd.scope(&mut differentiate) == result));

        let loss_with = |place: usize, nudge: f64| -> f64 {
            let mut parameters: Vec<f64> = net.parameters.iter().map(|&value| value.into()).collect();
            parameters[place] += nudge;
            pairs.iter().map(|pair| plain::loss(shape, &parameters, pair, loss)).sum()
        };
        assert!((f64::from(result.0) - loss_with(0, 0.0)).abs() < 1e-3, "case {case}");
        for (place, &slope) in result.1.iter().enumerate() {
            let expected = (loss_with(place, 1e-5) - loss_with(place, -1e-5)) / 2e-5;
            let gap = (f64::from(slope) - expected).abs();
            assert!(gap < 2e-5 + 1e-4 * expected.abs(), "case {case}, parameter {place}: {slope} against {expected}");
        }
    }
}

#[test]
fn alopex_turns_back_from_a_rise_as_often_as_the_logistic_says() {
    const COUNT: usize = 20_003;
    let mut random = Random::new(3, "moves");
    let mut correlations = Correlations::new(COUNT);
    let before = correlations.draw(COUNT, 1.0, &mut random).to_vec();
    assert_eq!(correlations.update(0.5, 2.0), 2.0 * COUNT as f32);
    let after = correlations.draw(COUNT, 2.0, &mut random);
    let turned = before.iter().zip(after).filter(|(before, after)| before != after).count();
    assert!((turned as f32 / COUNT as f32 - 0.731).abs() < 0.01, "σ(1) of {COUNT} is not {turned}");
}
