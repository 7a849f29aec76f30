//! A net's work on one input, slot by slot, as a table and as a timeline.

use super::AligningNet;
use super::front_end::FrontEnd;
use crate::learn::Term;
use crate::learn::neural::Decoding;
use crate::learn::trace::{Row, Unwritten, strongest};
use crate::learn::view::{Cell, Moment, Timeline, Trace};
use crate::nn::lattice::{BLANK, Emission, Lattice};
use crate::nn::{Matrix, Token};
use crate::symbol::{Alphabets, Symbol};

/// The outputs that are listed at each step.
const LISTED: usize = 3;

const READS: Term = Term("reads", "The symbol that this cycle reads. ε is none, and $ is an end mark.");
const HEARS: Term = Term("hears", "Where the frames of this step begin. $ is an end mark, after the last frame.");
const ADV_IN: Term = Term("AdvIn", "Advance the input: up to 0.5, an ε-cycle follows, and writes one more symbol.");
const OUT_LEN: Term = Term("OutLen", "Output length: from 0.5 up, this cycle writes.");
const NO_BLANK: Term = Term("no blank", "The probability that this step has a symbol, and not a blank.");
const OUTPUTS: Term = Term("likeliest outputs", "The symbols' probabilities, if the step has one.");
const WRITES: Term =
    Term("writes", "The symbol written. On frames, one that the step before had is not written again.");

/// `states` are what the net noted: one after another, their rows are its steps.
pub fn of(
    net: &impl AligningNet,
    front_end: &FrontEnd,
    lattice: &Lattice,
    states: &[(&str, Matrix)],
    input: &[Symbol],
    target: Option<&[Symbol]>,
    alphabets: &Alphabets,
) -> Trace {
    let states: Vec<_> = states.iter().flat_map(|(_, it)| (0..it.rows()).map(|row| it.values(row))).collect();
    let recording = alphabets.source.recording(input);
    let stride = if let FrontEnd::Frames(stacker) = front_end { stacker.stride } else { 1 };
    let steps = front_end.steps(input, &alphabets.source);
    let gate = if net.rules().emission == Emission::Gated { OUT_LEN } else { NO_BLANK };
    let symbol = |token: Token| Symbol::from_index(token - 1);
    let name = |token: Token| alphabets.target.shown(symbol(token));

    let mut unwritten = Unwritten(target);
    let (mut rows, mut moments) = (Vec::new(), Vec::new());
    for (slot, written) in lattice.greedy().enumerate() {
        let (step, is_epsilon) = (slot / net.slots_per_step(), slot % net.slots_per_step() > 0);
        if is_epsilon && written.is_none() {
            continue;
        }
        let reads = match recording {
            _ if is_epsilon => "ε".to_owned(),
            _ if step >= steps => "$".to_owned(),
            Some(recording) => recording.frames.signal.duration(step * stride),
            None => alphabets.source.shown(input[step]),
        };
        let mut row = if is_epsilon || recording.is_some() { Row::default() } else { Row::reading(step, input) };
        row.text(if recording.is_some() { HEARS } else { READS }, &reads);
        let symbols = lattice.slot(slot).iter().copied().enumerate().skip(BLANK + 1);
        let level: f32 = symbols.clone().map(|(_, share)| share).sum();
        if !is_epsilon {
            row.cell(gate, Cell::Level(level));
        }
        if !is_epsilon && net.slots_per_step() > 1 {
            row.cell(ADV_IN, Cell::Level(lattice.slot(slot + 1)[BLANK]));
        }
        row.text(WRITES, written.map(name).unwrap_or_default());
        row.levels(OUTPUTS, strongest(symbols.map(|(token, share)| (token, share / level)), LISTED), name);
        row.step.is_epsilon = is_epsilon;
        row.step.written = written.map(name);
        row.step.marked = written.is_some_and(|token| unwritten.leaves(&[symbol(token)]));
        row.step.point = states.get(step).map(|state| Decoding::point(state));
        moments.push(Moment { reads, read: (step + 1) * stride, level, written: row.step.written.clone() });
        rows.push(row);
    }

    let remarks = unwritten.remains().then(|| "the output ends before the target does".to_owned());
    let length = recording.map_or(input.len(), |recording| recording.frames.len());
    let timeline = Timeline { recording: recording.cloned(), length, gate: gate.0, moments };
    Trace { timeline: Some(timeline), ..Trace::new(rows, Vec::from_iter(remarks)) }
}
