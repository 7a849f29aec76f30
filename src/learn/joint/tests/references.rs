//! Each part against a slow and plain statement of what it computes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::super::corpus::Corpus;
use super::super::decode::{Decoder, Labelling, Reader};
use super::super::inputs::{DIRECTIONS, Direction, Inputs};
use super::super::lattice::{Bounds, Lattice, Weigh, diagonal};
use super::super::network::{Activations, Example, Network};
use super::super::ngram::START;
use super::super::trained::Reading;
use super::*;
use crate::kernel::Simd;
use crate::random::Random;
use crate::symbol::{Pair, Symbol};

/// Arbitrary weights for labels of up to five symbols out of three.
struct Table(Vec<f64>);

impl Table {
    const SLOTS: usize = 4 << 10;

    fn slot(letter: Symbol, label: &[Symbol]) -> usize {
        letter.index() << 10 | label.iter().fold(0, |code, symbol| code * 4 + symbol.index() + 1)
    }
}

impl Weigh for Table {
    type Label = Symbols;

    fn empty(&mut self, _letter: Symbol) -> Symbols {
        [Symbol(0); 5]
    }

    fn extend(&mut self, mut label: Symbols, _letter: Symbol, symbol: Symbol) -> Symbols {
        label.rotate_left(1);
        label[4] = symbol;
        label
    }

    fn weigh(&self, label: Symbols, letter: Symbol, length: usize) -> (f64, u32) {
        let slot = Self::slot(letter, &label[5 - length..]);
        (self.0[slot], slot as u32)
    }
}

type Symbols = [Symbol; 5];

/// Every way to cut a target among letters, as label lengths: at most 2, but for the end mark's.
fn cuts(letters: usize, length: usize) -> Vec<Vec<usize>> {
    if letters == 1 {
        return vec![vec![length]];
    }
    let with =
        |first: usize| cuts(letters - 1, length - first).into_iter().map(move |rest| [vec![first], rest].concat());
    (0..=length.min(2)).flat_map(with).collect()
}

#[test]
fn the_lattice_agrees_with_listing_every_labelling() {
    let mut random = Random::new(1, "lattice");
    for _ in 0..100 {
        let mut table = Table((0..Table::SLOTS).map(|_| 0.01 + random.fine_unit()).collect());
        let mut source: Vec<_> = (0..random.below(5)).map(|_| Symbol::from_index(random.below(3))).collect();
        source.push(Symbol(3));
        let target: Vec<_> = (0..random.below(6)).map(|_| Symbol::from_index(random.below(3))).collect();
        let pair = Pair { source: &source, target: &target };

        let mut total = 0.0;
        let mut heaviest = 0.0f64;
        let mut counts = vec![0.0; Table::SLOTS];
        let mut links = BTreeMap::new();
        for cut in cuts(source.len(), target.len()) {
            let label = |place: usize| cut[..place].iter().sum::<usize>()..cut[..=place].iter().sum();
            let slot = |place: usize| Table::slot(source[place], &target[label(place)]);
            let weight: f64 = (0..source.len()).map(|place| table.0[slot(place)]).product();
            total += weight;
            heaviest = heaviest.max(weight);
            for place in 0..source.len() {
                counts[slot(place)] += weight;
                label(place).for_each(|written| *links.entry((place, written)).or_insert(0.0) += weight);
            }
        }

        let mut lattice = Lattice::default();
        let mut got = vec![0.0; Table::SLOTS];
        lattice.lay_out(pair, &diagonal(pair, 2, 10).collect::<Vec<Bounds>>(), 2, &mut table);
        assert!((lattice.expect(&mut got) - total.ln()).abs() < 1e-9);
        assert!(got.iter().zip(counts).all(|(got, count)| (got - count / total).abs() < 1e-9));
        lattice.links(|place, written, chance| {
            assert!((chance - links.remove(&(place, written)).unwrap_or(0.0) / total).abs() < 1e-9);
        });
        assert!(links.is_empty());
        let found: f64 = lattice.heaviest().into_iter().map(|slot| table.0[slot as usize]).product();
        assert!((found / heaviest - 1.0).abs() < 1e-6);
    }
}

/// Interpolated Kneser-Ney, straight from its definition.
struct KneserNey {
    counts: BTreeMap<Vec<u32>, usize>,
    tokens: u32,
}

impl KneserNey {
    const START: u32 = u32::MAX;

    fn new(corpus: &Corpus, order: usize) -> Self {
        let mut counts = BTreeMap::new();
        let mut extended = BTreeSet::new();
        for start in corpus.starts() {
            let text = [&[Self::START], corpus.labelling(start as usize)].concat();
            for gram in (1..=order).flat_map(|length| text.windows(length)).filter(|gram| *gram != [Self::START]) {
                if gram.len() == order || gram[0] == Self::START {
                    *counts.entry(gram.to_vec()).or_insert(0) += 1;
                }
                if gram.len() > 1 && extended.insert(gram.to_vec()) {
                    *counts.entry(gram[1..].to_vec()).or_insert(0) += 1;
                }
            }
        }
        Self { counts, tokens: corpus.tokens.len() as u32 }
    }

    fn probability(&self, history: &[u32], token: u32) -> f64 {
        let shorter = history.get(1..).map_or(1.0 / f64::from(self.tokens), |rest| self.probability(rest, token));
        let count = |token: u32| self.counts.get(&[history, &[token]].concat()).copied().unwrap_or(0);
        let discount = |token: u32| [0.0, 0.8, 1.2, 1.5][count(token).min(3)];
        let total = (0..self.tokens).map(count).sum::<usize>();
        let left = (0..self.tokens).map(discount).sum::<f64>();
        if total == 0 { shorter } else { (count(token) as f64 - discount(token) + left * shorter) / total as f64 }
    }
}

#[test]
fn the_ngram_is_interpolated_kneser_ney() {
    let mut random = Random::new(1, "ngram");
    for order in [1, 2, 5] {
        let model = train(json!({ "order": order, "epochs": 0 }), &lexicon(150));
        let corpus = &model.stored.corpus;
        let mut predicted = Vec::new();
        let reference = KneserNey::new(corpus, order);
        for start in corpus.starts().into_iter().take(15) {
            let mut state = START;
            let mut history = vec![KneserNey::START];
            for &seen in corpus.labelling(start as usize) {
                model.ngram.predict(state, 0..corpus.tokens.len(), &mut predicted);
                let recent = &history[history.len().saturating_sub(order - 1)..];
                for (token, &(log, _)) in (0..).zip(&predicted) {
                    assert!((f64::from(log) - reference.probability(recent, token).ln()).abs() < 1e-4, "{history:?}");
                }
                assert!((predicted.iter().map(|(log, _)| log.exp()).sum::<f32>() - 1.0).abs() < 1e-4);
                // Now and then, leave the text for a history that it may not hold.
                let next = if random.below(4) == 0 { random.below(predicted.len()) as u32 } else { seen };
                state = predicted[next as usize].1;
                history.push(next);
            }
        }
    }
}

/// The score of one labelling, with no search.
fn score(model: &JointModel, letters: &[Symbol], tokens: &[u32]) -> f32 {
    let mut state = START;
    let mut predicted = Vec::new();
    let mut score = 0.0;
    for &token in tokens {
        model.ngram.predict(state, token as usize..token as usize + 1, &mut predicted);
        score += model.stored.ngram_weight * predicted[0].0;
        state = predicted[0].1;
    }
    let labelling = [Labelling { tokens: tokens.iter().copied().map(Some).collect(), score, ngram: 0.0 }];
    for direction in DIRECTIONS {
        Reader::new(model.scorers(), direction).follow(letters, &labelling, |_, _, logs, chosen| score += logs[chosen]);
    }
    score
}

#[test]
fn a_wide_search_scores_every_labelling_and_the_usual_one_finds_the_best() {
    let wide = train(json!({ "beam": 1000, "margin": 1000, "epochs": 2 }), &lexicon(100));
    let usual = train(json!({ "epochs": 2 }), &lexicon(100));
    for word in ["shce", "xesh", "cehe", ""] {
        let mut alphabets = wide.alphabets().clone();
        let mut reading = Reading::default();
        wide.read(&alphabets.source.intern_words(&spaced(word)), &alphabets, &mut reading);
        let all = reading.letters.iter().fold(vec![vec![]], |all: Vec<Vec<u32>>, &letter| {
            let with = |token: usize| all.iter().map(move |start| [start, &[token as u32][..]].concat());
            wide.stored.corpus.candidates(letter).flat_map(with).collect()
        });
        let mut expected: Vec<f32> = all.iter().map(|tokens| score(&wide, &reading.letters, tokens)).collect();
        expected.sort_by(|a, b| b.total_cmp(a));

        let found = Decoder::new(wide.scorers()).ranked(&reading.letters);
        assert_eq!(found.len(), expected.len());
        assert!(found.iter().zip(expected).all(|(found, expected)| (found.score - expected).abs() < 1e-3), "{word}");
        assert_eq!(Decoder::new(usual.scorers()).best(&reading.letters), found[0].tokens);
    }
}

#[test]
fn inputs_are_numbered_as_the_manual_says() {
    let keys = serde_json::from_value(json!({ "window": [1, 1], "reach": 3, "bigrams": 10, "history": 2 })).unwrap();
    // Letters 0 to 2, the end mark 3 and padding 4; target symbols 0 and 1, and padding 2.
    let mut inputs = Inputs::new(&keys, 3, 2);
    let mut active = Vec::new();
    inputs.of_source(&[2, 1, 0, 1, 2, 0, 1, 3].map(Symbol), 5, &mut active);
    let history = inputs.after(inputs.no_history(), &[Symbol(1), Symbol(0)], Direction::Backward);
    inputs.of_history(&history, &mut active);
    let window = [1 + 2, 6, 11 + 1];
    let behind = [16 + 1, 16];
    let ahead = [21 + 3];
    assert_eq!(active, [&[0][..], &window, &behind, &ahead, &[26 + 2, 36 + 1], &[46 + 1, 49]].concat());
    assert_eq!(inputs.len(), 52);
}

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
