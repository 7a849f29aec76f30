//! One input, cycle by cycle.

use crate::fst::StateId;
use crate::learn::dtrnn::fused::{Batch, Cost, Judge, Reading, Recorder, Runner, Snapshot, Verdict, semilinear};
use crate::learn::dtrnn::trained::DtrnnModel;
use crate::learn::view::{Cell, NoisySymbol, Trace, TraceStep};
use crate::learn::{Model, Note, Term};
use crate::symbol::{Alphabet, Alphabets, Pair, Symbol};

/// A longer output vector is shown by this many of its strongest units.
const SHOWN_UNITS: usize = 6;

const COLUMNS: [Term; 5] = [
    Term("reads", "The symbol that this cycle reads, or ε if the net asked for none."),
    Term("AdvIn", "Advance the input: from 0.5 up, the next cycle reads the next symbol."),
    Term("OutLen", "Output length: from 0.5 up, this cycle writes."),
    Term("output", "One unit for each target symbol. The strongest is the one written."),
    Term("writes", "The symbol written, if any."),
];
const TARGET: Term = Term("target", "The symbol that should have been written there.");

pub fn trace(model: &DtrnnModel, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Trace {
    let mut trace = Trace { columns: COLUMNS.to_vec(), ..Trace::default() };
    trace.columns.extend(target.map(|_| TARGET));
    if let Some(rejection) = model.rejection(input) {
        trace.remarks.push(Note::Rejected(rejection).explain(input, &alphabets.source));
        return trace;
    }
    let batch = Batch::new(&model.net.shape, [Pair { source: input, target: target.unwrap_or(&[]) }].into_iter());
    let scorers = (Cost::new(&batch.targets, model.margin), Judge::new(&batch.targets, model.margin));
    let mut watchers = (Recorder::default(), scorers);
    Runner::new(&model.net).run(&batch.sources, &mut watchers);
    let (Recorder(cycles), (cost, judge)) = watchers;

    let mut walk = Walk { model, input, target, alphabets, written: 0, state: Some(StateId::START) };
    trace.steps = cycles.into_iter().map(|cycle| walk.step(cycle)).collect();
    let verdict = judge.verdict();
    if let Some(target) = target {
        let length = cost.noisy_length(0);
        let substitution = cost.substitution(0);
        trace.remarks.push(judgement(verdict).to_owned());
        trace
            .remarks
            .push(format!("noisy length {length:.2} against {}; substitution cost {substitution:.3}", target.len()));
    }
    if verdict.forced & 1 == 1 {
        trace.remarks.push(Note::Forced.explain(input, &alphabets.source));
    }
    trace
}

fn judgement(verdict: Verdict) -> &'static str {
    match (verdict.loose, verdict.tight) {
        (0, _) => "wrong",
        (_, 0) => "loosely right: some signal is far from both 0 and 1",
        _ => "tightly right",
    }
}

struct Walk<'a> {
    model: &'a DtrnnModel,
    input: &'a [Symbol],
    target: Option<&'a [Symbol]>,
    alphabets: &'a Alphabets,
    written: usize,
    /// In the extracted machine.
    state: Option<StateId>,
}

impl Walk<'_> {
    fn step(&mut self, cycle: Snapshot) -> TraceStep {
        let names = &self.alphabets.target;
        let read = self.read(cycle.reading);
        let strongest = ranked(&cycle.vector).first().copied();
        let writes = strongest.filter(|_| cycle.out_len >= 0.5);
        let expected = self.target.and_then(|target| writes.and(target.get(self.written).copied()));
        self.written += usize::from(writes.is_some());

        let name = |symbol: Option<Symbol>| Cell::Text(symbol.map(|symbol| names.shown(symbol)).unwrap_or_default());
        let mut cells = vec![
            Cell::Text(read),
            Cell::Level(cycle.advance),
            Cell::Level(cycle.out_len),
            levels(&cycle.vector, &self.model.alphabets().target),
            name(writes),
        ];
        cells.extend(self.target.map(|_| name(expected)));
        let length = semilinear(cycle.out_len, self.model.margin);
        TraceStep {
            cells,
            position: match cycle.reading {
                Reading::Position(position) if position < self.input.len() => Some(position),
                _ => None,
            },
            state: self.state,
            noisy: strongest.map(|symbol| NoisySymbol { name: names.shown(symbol), length }),
            marked: cycle.forced || (self.target.is_some() && writes != expected),
            point: Some(cycle.state),
            ..TraceStep::default()
        }
    }

    /// Follows the extracted machine, and names what is read.
    fn read(&mut self, reading: Reading) -> String {
        let machine = self.model.extracted().as_ref().ok();
        self.state = machine.and(self.state);
        match reading {
            Reading::Opening => "(start)".to_owned(),
            Reading::Empty => "ε".to_owned(),
            Reading::Position(position) => {
                let Some(&symbol) = self.input.get(position) else { return "(end)".to_owned() };
                self.state =
                    machine.zip(self.state).and_then(|(machine, state)| Some(machine.state(state).edge(symbol)?.to));
                self.alphabets.source.shown(symbol)
            }
        }
    }
}

/// The symbols, strongest first.
fn ranked(vector: &[f32]) -> Vec<Symbol> {
    let mut symbols: Vec<Symbol> = (0..vector.len()).map(Symbol::from_index).collect();
    symbols.sort_by(|a, b| vector[b.index()].total_cmp(&vector[a.index()]));
    symbols
}

/// A short vector keeps its order, so that each unit can be followed down the table.
fn levels(vector: &[f32], names: &Alphabet) -> Cell {
    let mut symbols = ranked(vector);
    if symbols.len() <= SHOWN_UNITS / 2 {
        symbols.sort();
    }
    Cell::Levels(
        symbols.into_iter().take(SHOWN_UNITS).map(|symbol| (names.shown(symbol), vector[symbol.index()])).collect(),
    )
}
