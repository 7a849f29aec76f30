//! One input's path through a learned transducer, as a table.

use super::correction::{Corrector, Move};
use crate::fst::{StateId, Transducer};
use crate::learn::Note;
use crate::learn::view::{Cell, Trace, TraceStep};
use crate::symbol::{Alphabets, Symbol};
use crate::text::counted;

/// The rows that are marked are the corrections, the step that rejects, and the first that writes
/// something other than the target.
pub fn trace(
    machine: &Transducer,
    corrector: Option<Corrector<'_>>,
    input: &[Symbol],
    target: Option<&[Symbol]>,
    alphabets: &Alphabets,
) -> Trace {
    let mut moves: Vec<Move> = input.iter().copied().map(Move::Read).collect();
    let mut remarks = Vec::new();
    if let Err(rejection) = machine.translate(input) {
        remarks.push(Note::Rejected(rejection).explain(input, &alphabets.source));
        match corrector.map(|mut corrector| corrector.correct(input)) {
            Some(Ok(path)) => {
                let corrected = alphabets.source.spell(&path.input());
                let edits = counted(path.edits(), "correction");
                remarks.push(format!("read as `{corrected}`: {edits}, {:.1} nats in all", path.nats));
                moves = path.moves;
            }
            Some(Err(why)) => remarks.push(why.to_string()),
            None => {}
        }
    }
    let mut walk = Walk { machine, alphabets, state: StateId::START, unwritten: target, steps: Vec::new() };
    walk.follow(input, &moves);
    Trace { columns: vec!["read", "write", "state", "note"], steps: walk.steps, remarks }
}

struct Walk<'a> {
    machine: &'a Transducer,
    alphabets: &'a Alphabets,
    state: StateId,
    /// The rest of the target, for as long as the output follows it.
    unwritten: Option<&'a [Symbol]>,
    steps: Vec<TraceStep>,
}

impl Walk<'_> {
    fn follow(&mut self, input: &[Symbol], moves: &[Move]) {
        let Self { machine, alphabets: Alphabets { source, .. }, .. } = *self;
        self.row("(start)".to_owned(), None, &machine.initial, None);
        let mut unread = input.iter().enumerate();
        for &step in moves {
            let next = if matches!(step, Move::Insert(_)) { None } else { unread.next() };
            let position = next.map(|(position, _)| position);
            let read = next.map(|(_, &symbol)| source.shown(symbol)).unwrap_or_default();
            let note = match step {
                Move::Read(_) => None,
                Move::Substitute(symbol) => Some(format!("read as {}", source.shown(symbol))),
                Move::Insert(symbol) => Some(format!("inserted {}", source.shown(symbol))),
                Move::Skip => Some("skipped".to_owned()),
            };
            match step.symbol().map(|symbol| machine.state(self.state).edge(symbol)) {
                None => self.row(read, position, &[], note),
                Some(None) => return self.row(read, position, &[], Some("no edge".to_owned())),
                Some(Some(edge)) => {
                    self.state = edge.to;
                    self.row(read, position, &edge.write, note);
                }
            }
        }
        let output = machine.state(self.state).final_output.as_deref();
        let short = |output: &[Symbol]| self.unwritten.is_some_and(|rest| rest != output && rest.starts_with(output));
        let note = output.map_or(Some("not final"), |output| short(output).then_some("ends too soon"));
        self.row("(end)".to_owned(), None, output.unwrap_or_default(), note.map(str::to_owned));
    }

    fn row(&mut self, read: String, position: Option<usize>, write: &[Symbol], note: Option<String>) {
        let on_target = self.unwritten.is_some();
        self.unwritten = self.unwritten.and_then(|rest| rest.strip_prefix(write));
        let note = note.or_else(|| (on_target && self.unwritten.is_none()).then(|| "leaves the target".to_owned()));
        let marked = note.is_some();
        let cells = [read, self.alphabets.target.spell(write), self.state.0.to_string(), note.unwrap_or_default()];
        let cells = cells.map(Cell::Text).into();
        self.steps.push(TraceStep { cells, position, state: Some(self.state), marked, ..TraceStep::default() });
    }
}
