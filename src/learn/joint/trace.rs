//! A translation letter by letter: what each wrote, and how likely that is to the three scorers.

use super::corpus::UNKNOWN;
use super::decode::{Decoder, Goal, Labelling, Reader};
use super::inputs::{DIRECTIONS, Direction};
use super::ngram::{ROOT, START};
use super::repeats::CountedOutput;
use super::trained::{JointModel, Reading, WIDE_MARGIN, WIDTH};
use crate::learn::Term;
use crate::learn::trace::{Row, Unwritten, strongest};
use crate::learn::view::{Cell, Trace};
use crate::symbol::{Alphabet, Alphabets, Symbol};
use crate::text;

/// How many other labels, and other translations, are shown.
const RIVALS: usize = 3;

const READS: Term = Term("reads", "A symbol of the source.");
const WRITES: Term = Term("writes", "Its label: the piece of the output that it becomes, or ε for none.");
const SCORERS: [Term; 3] = [
    Term("n-gram", "How likely that label is after the last few symbols and their labels."),
    Term("forward", "How likely it is to a net that labels from left to right."),
    Term("backward", "The same, from right to left."),
];
const OTHERS: Term = Term("other labels", "Its nearest rivals.");

pub fn trace(model: &JointModel, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Trace {
    let mut reading = Reading::default();
    let mut alphabets = alphabets.clone();
    model.read(input, &alphabets, &mut reading);
    let mut labellings = Decoder::new(model.scorers()).ranked(&reading.letters);
    let counted = model.stored.repeats.outputs(&reading.letters);
    if let Some(commonest) = counted.first() {
        let goal = Goal { target: &commonest.output, copies: model.copies };
        let mut wide = Decoder::with_beam(model.scorers(), WIDTH, WIDE_MARGIN);
        labellings.splice(..0, wide.ranked_towards(&reading.letters, Some(goal)).into_iter().take(1));
    }
    let outputs: Vec<_> =
        labellings.iter().map(|one| model.write(&one.tokens, input, &reading, &mut alphabets)).collect();
    let letters = &reading.letters;
    let best = &labellings[0];
    let corpus = &model.stored.corpus;

    let mut probabilities = vec![ngram_probabilities(model, letters, best)];
    if model.stored.networks.is_some() {
        probabilities.extend(DIRECTIONS.map(|direction| network_probabilities(model, direction, letters, best)));
    }

    let mut output = &outputs[0][..];
    let mut unwritten = Unwritten(target);
    let mut rows = Vec::new();
    for (step, (&letter, &token)) in letters.iter().zip(&best.tokens).enumerate() {
        let place = reading.places[step];
        let mut row = Row::reading(place, input);
        row.text(
            READS,
            match input.get(place) {
                None => "(end)".to_owned(),
                Some(&symbol) if letter == UNKNOWN => format!("{} (unknown)", alphabets.source.shown(symbol)),
                Some(_) => model.letters.names().shown(letter),
            },
        );
        let is_copied = model.copies && place < input.len();
        let written;
        (written, output) = output.split_at(token.map_or(is_copied.into(), |token| corpus.token(token).label.len()));
        row.text(WRITES, spell(written, &alphabets.target));
        let ends_too_soon = |unwritten: Unwritten<'_>| step + 1 == letters.len() && unwritten.remains();
        row.step.marked = unwritten.leaves(written) || ends_too_soon(unwritten) || letter == UNKNOWN;

        let candidates = corpus.candidates(letter);
        let chosen = token.map(|token| token as usize - candidates.start);
        for (column, of) in SCORERS.into_iter().zip(&probabilities) {
            row.cell(column, Cell::Level(chosen.map_or(0.0, |chosen| of[step][chosen])));
        }
        let mean =
            |rival: usize| probabilities.iter().map(|of| of[step][rival]).sum::<f32>() / probabilities.len() as f32;
        let rivals = (0..candidates.len()).filter(|&rival| Some(rival) != chosen).map(|rival| (rival, mean(rival)));
        let name = |rival: usize| spell(&corpus.tokens[candidates.start + rival].label, &alphabets.target);
        row.levels(OTHERS, strongest(rivals.filter(|&(_, level)| level >= 0.01), RIVALS), name);
        rows.push(row);
    }
    let remarks = match counted {
        [] => remarks(&labellings, &outputs, target, &alphabets.target),
        _ => counts(counted, &alphabets.target),
    };
    Trace::new(rows, remarks)
}

fn counts(counted: &[CountedOutput], names: &Alphabet) -> Vec<String> {
    let line = |it: &CountedOutput| {
        format!("{} in training: {}", text::counted(it.count as usize, "time"), spell(&it.output, names))
    };
    let heading = "This input is repeated in training, so it gets its commonest output.".to_owned();
    [heading].into_iter().chain(counted.iter().take(1 + RIVALS).map(line)).collect()
}

fn spell(string: &[Symbol], alphabet: &Alphabet) -> String {
    if string.is_empty() { "ε".to_owned() } else { alphabet.spell(string) }
}

/// For each letter, the n-gram's probabilities of its candidates, given that it is one of them.
fn ngram_probabilities(model: &JointModel, letters: &[Symbol], labelling: &Labelling) -> Vec<Vec<f32>> {
    let mut state = START;
    let mut predicted = Vec::new();
    let of_letter = |(&letter, token): (&Symbol, &Option<u32>)| {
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
    letters.iter().zip(&labelling.tokens).map(of_letter).collect()
}

/// For each letter, a network's probabilities of its candidates.
fn network_probabilities(
    model: &JointModel,
    direction: Direction,
    letters: &[Symbol],
    labelling: &Labelling,
) -> Vec<Vec<f32>> {
    let mut probabilities = vec![Vec::new(); letters.len()];
    Reader::new(model.scorers(), direction).follow(letters, std::slice::from_ref(labelling), |_, place, logs, _| {
        probabilities[place] = logs.iter().map(|&log| libm::expf(log)).collect();
    });
    probabilities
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
