//! One input's path through a learned transducer, with the corrections that the error model makes.

use super::correction::{Corrector, Move};
use crate::fst::Transducer;
use crate::learn::Note;
use crate::learn::machine::Walk;
use crate::learn::view::Trace;
use crate::symbol::{Alphabets, Symbol};
use crate::text::counted;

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
    let source = &alphabets.source;
    let mut walk = Walk::start(machine, target, alphabets);
    let mut unread = input.iter().copied().enumerate();
    for step in moves {
        let taken = if matches!(step, Move::Insert(_)) { None } else { unread.next() };
        let note = match step {
            Move::Read(_) => None,
            Move::Substitute(symbol) => Some(format!("read as {}", source.shown(symbol))),
            Move::Insert(symbol) => Some(format!("inserted {}", source.shown(symbol))),
            Move::Skip => Some("skipped".to_owned()),
        };
        walk.step(taken, step.symbol(), note);
    }
    walk.end(remarks)
}
