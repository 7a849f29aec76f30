//! One input, cycle by cycle.

use super::fused::{Batch, Cost, Criteria, Runner, semilinear};
use super::network::Net;
use super::plain::{self, Reading};
use crate::fst::{StateId, Transducer};
use crate::learn::trace::{Row, strongest};
use crate::learn::view::{Cell, NoisySymbol, Trace};
use crate::learn::{Note, Term};
use crate::symbol::{Alphabets, Pair, Symbol};

/// A longer output vector is shown by this many of its strongest units.
const SHOWN_UNITS: usize = 6;

const READS: Term = Term("reads", "The symbol that this cycle reads, or ε if the net asked for none.");
const ADVANCE: Term = Term("AdvIn", "Advance the input: from 0.5 up, the next cycle reads the next symbol.");
const OUT_LEN: Term = Term("OutLen", "Output length: from 0.5 up, this cycle writes.");
const OUTPUT: Term = Term("output", "One unit for each target symbol. The strongest is the one written.");
const WRITES: Term = Term("writes", "The symbol written, if any.");
const TARGET: Term = Term("target", "The symbol that should have been written there.");

/// `machine` is the one extracted from the net, which is followed alongside.
pub fn of(
    net: &Net,
    margin: f32,
    machine: Option<&Transducer>,
    input: &[Symbol],
    target: Option<&[Symbol]>,
    alphabets: &Alphabets,
) -> Trace {
    let explain = |note: Note| note.explain(input, &alphabets.source);
    if let Some(rejection) = net.rejection(input) {
        return Trace::new([], vec![explain(Note::Rejected(rejection))]);
    }
    let cycles = plain::run(net, input);
    let mut remarks = target.map_or(Vec::new(), |target| remarks_on(net, margin, Pair { source: input, target }));
    remarks.extend(cycles.iter().any(|cycle| cycle.forced).then(|| explain(Note::Forced)));

    let name = |symbol: Symbol| alphabets.target.shown(symbol);
    let mut unwritten = target.map(|target| target.iter().copied());
    let mut state = machine.map(|_| StateId::START);
    // The opening is worth a row only if its AdvIn is learned.
    let rows = cycles.into_iter().skip(usize::from(!net.shape.learns_initial_advance)).map(|cycle| {
        let mut row = Row::default();
        match cycle.reading {
            Reading::Opening => row.text(READS, "(start)"),
            Reading::Empty => row.text(READS, "ε"),
            Reading::Position(position) if position == input.len() => row.text(READS, "(end)"),
            Reading::Position(position) => {
                let symbol = input[position];
                state = machine.zip(state).and_then(|(machine, state)| Some(machine.state(state).edge(symbol)?.to));
                row.step.position = Some(position);
                row.text(READS, alphabets.source.shown(symbol));
            }
        }
        row.cell(ADVANCE, Cell::Level(cycle.advance));
        row.cell(OUT_LEN, Cell::Level(cycle.out_len));
        row.levels(OUTPUT, shown_units(&cycle.vector), name);
        let written = cycle.written();
        row.text(WRITES, written.map(name).unwrap_or_default());
        if let Some(unwritten) = &mut unwritten {
            row.target(TARGET, written.and_then(|_| unwritten.next()), written, name);
        }
        let length = semilinear(cycle.out_len, margin);
        row.step.noisy = cycle.strongest().map(|symbol| NoisySymbol { name: name(symbol), length });
        row.step.is_epsilon = !matches!(cycle.reading, Reading::Position(_));
        row.step.marked |= cycle.forced;
        row.step.state = state;
        row.step.point = Some(cycle.state);
        row
    });
    Trace::new(rows, remarks)
}

/// Which of the paper's criteria the pair meets, and what it costs.
fn remarks_on(net: &Net, margin: f32, pair: Pair<'_>) -> Vec<String> {
    let batch = Batch::new(&net.shape, [pair].into_iter());
    let mut watchers = (Cost::new(&batch.targets, margin), Criteria::new(&batch.targets, margin));
    Runner::new(net).run(&batch.sources, &mut watchers);
    let (cost, met) = (watchers.0, watchers.1.met());
    let criterion = match (met.loose, met.tight) {
        (0, _) => "not loosely right",
        (_, 0) => "loosely right: some signal is far from both 0 and 1",
        _ => "tightly right",
    };
    let (length, substitution) = (cost.noisy_length(0), cost.substitution(0));
    let costs = format!("noisy length {length:.2} against {}; substitution cost {substitution:.3}", pair.target.len());
    vec![criterion.to_owned(), costs]
}

/// A short vector keeps its order, so that each unit can be followed down the table.
fn shown_units(vector: &[f32]) -> Vec<(Symbol, f32)> {
    let units = vector.iter().enumerate().map(|(unit, &level)| (Symbol::from_index(unit), level));
    if vector.len() <= SHOWN_UNITS / 2 { units.collect() } else { strongest(units, SHOWN_UNITS) }
}
