//! A translation letter by letter: what each wrote, and what the three scorers thought of it.

use super::decode::Decoder;
use super::inputs::{DIRECTIONS, Direction};
use super::letters::UNKNOWN;
use super::ngram::{ROOT, START};
use super::reader::Reader;
use super::scorers::Labelling;
use super::trained::{JointModel, Reading};
use crate::learn::Term;
use crate::learn::view::{Cell, Trace, TraceStep};
use crate::symbol::{Alphabet, Alphabets, Symbol};

/// How many other labels, and other translations, are shown.
const RIVALS: usize = 3;

const COLUMNS: [Term; 5] = [
    Term("reads", "A symbol of the source."),
    Term("writes", "Its label: the piece of the output that it becomes, or ε for none."),
    Term("n-gram", "How likely that label is after the last few symbols and their labels."),
    Term("forward", "How likely it is to a net that labels from left to right."),
    Term("backward", "The same, from right to left."),
];
const OTHERS: Term = Term("other labels", "Its nearest rivals.");

pub fn trace(model: &JointModel, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Trace {
    let mut reading = Reading::default();
    let mut alphabets = alphabets.clone();
    model.read(input, &alphabets, &mut reading);
    let labellings = Decoder::new(model.scorers()).ranked(&reading.letters);
    let outputs: Vec<_> =
        labellings.iter().map(|one| model.write(&one.tokens, input, &reading, &mut alphabets)).collect();
    let letters = &reading.letters;
    let best = &labellings[0];
    let corpus = &model.stored.corpus;

    let mut opinions = vec![ngram_opinions(model, letters, best)];
    if model.stored.networks.is_some() {
        opinions.extend(DIRECTIONS.map(|direction| network_opinions(model, direction, letters, best)));
    }
    let mut columns = COLUMNS[..2 + opinions.len()].to_vec();
    columns.push(OTHERS);

    let mut steps = Vec::new();
    for (step, (&letter, &token)) in letters.iter().zip(&best.tokens).enumerate() {
        let place = reading.places[step];
        let candidates = corpus.candidates(letter);
        let reads = match input.get(place) {
            None => "(end)".to_owned(),
            Some(&symbol) if letter == UNKNOWN => format!("{} (unknown)", alphabets.source.shown(symbol)),
            Some(_) => model.letters.names().shown(letter),
        };
        let writes = match (token, input.get(place)) {
            (Some(token), _) => spell(&corpus.token(token).label, &alphabets.target),
            (None, Some(&symbol)) if model.copies => alphabets.source.shown(symbol),
            (None, _) => spell(&[], &alphabets.target),
        };
        let chosen = token.map(|token| token as usize - candidates.start);
        let mut cells = vec![Cell::Text(reads), Cell::Text(writes)];
        cells.extend(opinions.iter().map(|of| Cell::Level(chosen.map_or(0.0, |chosen| of[step][chosen]))));
        let mean = |rival: usize| opinions.iter().map(|of| of[step][rival]).sum::<f32>() / opinions.len() as f32;
        let mut rivals: Vec<_> = (0..candidates.len()).filter(|&rival| Some(rival) != chosen).collect();
        rivals.sort_by(|&a, &b| mean(b).total_cmp(&mean(a)));
        let name = |rival: usize| spell(&corpus.tokens[candidates.start + rival].label, &alphabets.target);
        let shown = rivals.into_iter().take(RIVALS).filter(|&rival| mean(rival) >= 0.01);
        cells.push(Cell::Levels(shown.map(|rival| (name(rival), mean(rival))).collect()));
        let position = (place < input.len()).then_some(place);
        steps.push(TraceStep { cells, position, marked: letter == UNKNOWN, ..TraceStep::default() });
    }
    if let Some(step) = target.and_then(|target| first_wrong(model, best, &outputs[0], target)) {
        steps[step].marked = true;
    }
    Trace { columns, steps, remarks: remarks(&labellings, &outputs, target, &alphabets.target) }
}

fn spell(string: &[Symbol], alphabet: &Alphabet) -> String {
    if string.is_empty() { "ε".to_owned() } else { alphabet.spell(string) }
}

/// For each letter, the n-gram's probabilities of its candidates, given that it is one of them.
fn ngram_opinions(model: &JointModel, letters: &[Symbol], labelling: &Labelling) -> Vec<Vec<f32>> {
    let mut state = START;
    let mut predicted = Vec::new();
    let opinion = |(&letter, token): (&Symbol, &Option<u32>)| {
        let Some(token) = *token else {
            state = ROOT;
            return Vec::new();
        };
        let candidates = model.stored.corpus.candidates(letter);
        model.ngram.predict(state, candidates.clone(), &mut predicted);
        state = predicted[token as usize - candidates.start].1;
        let total: f32 = predicted.iter().map(|&(log, _)| libm::expf(log)).sum();
        predicted.iter().map(|&(log, _)| libm::expf(log) / total).collect()
    };
    letters.iter().zip(&labelling.tokens).map(opinion).collect()
}

/// For each letter, a network's probabilities of its candidates.
fn network_opinions(
    model: &JointModel,
    direction: Direction,
    letters: &[Symbol],
    labelling: &Labelling,
) -> Vec<Vec<f32>> {
    let mut opinions = vec![Vec::new(); letters.len()];
    Reader::new(model.scorers(), direction).follow(letters, std::slice::from_ref(labelling), |_, place, logs, _| {
        opinions[place] = logs.iter().map(|&log| libm::expf(log)).collect();
    });
    opinions
}

/// The step at which the output leaves the target.
fn first_wrong(model: &JointModel, labelling: &Labelling, output: &[Symbol], target: &[Symbol]) -> Option<usize> {
    let agreed = output.iter().zip(target).take_while(|(a, b)| a == b).count();
    let mut written = 0;
    let passes = |token: &Option<u32>| {
        written += token.map_or(model.copies.into(), |token| model.stored.corpus.token(token).label.len());
        written > agreed
    };
    (output != target).then(|| labelling.tokens.iter().position(passes).unwrap_or(labelling.tokens.len() - 1))
}

fn remarks(
    labellings: &[Labelling],
    outputs: &[Vec<Symbol>],
    target: Option<&[Symbol]>,
    names: &Alphabet,
) -> Vec<String> {
    let behind = |rank: usize| labellings[0].score - labellings[rank].score;
    let rivals = (1..outputs.len()).filter(|&rank| !outputs[..rank].contains(&outputs[rank])).take(RIVALS);
    let mut remarks: Vec<_> =
        rivals.map(|rank| format!("{:.1} behind in score: {}", behind(rank), spell(&outputs[rank], names))).collect();
    match target.map(|target| outputs.iter().position(|output| output == target)) {
        None | Some(Some(0)) => {}
        Some(Some(rank)) => remarks.insert(0, format!("The target was found, but scored {:.1} less.", behind(rank))),
        Some(None) => remarks.insert(0, "The target is not among the labellings that the search kept.".to_owned()),
    }
    remarks
}
