//! What a user should hear about a line of input that a model will translate all the same.

use indexmap::IndexSet;

use crate::learn::{Model, as_read};
use crate::symbol::{Alphabet, Symbol};
use crate::task::Tokens;

/// More unknown symbols than this are counted, not named.
const NAMED: usize = 10;

/// Says if the line has the wrong number of columns, symbols that the model has never read, or no sound. `input` is
/// the line as `tokens` split it, over `source`.
pub fn notice(line: &str, input: &[Symbol], tokens: &Tokens, model: &dyn Model, source: &Alphabet) -> Option<String> {
    if let Some(recording) = source.recording(input) {
        return recording.frames.is_silent().then(|| "there is no sound in this recording".to_owned());
    }
    let mut notices = Vec::from_iter(tokens.misfit(line).map(|misfit| misfit.reason));
    let known = model.alphabets().source.len();
    // In the line's own order, since their numbers depend on the lines before it.
    let unknown = Vec::from_iter(input.iter().copied().filter(|it| it.index() >= known).collect::<IndexSet<_>>());
    if !unknown.is_empty() {
        let read = as_read(model, &unknown, source);
        let name = |(&symbol, &read): (&Symbol, &Symbol)| {
            let stand_in = if read == symbol { String::new() } else { format!(" (read as `{}`)", source.shown(read)) };
            format!("`{}`{stand_in}", source.shown(symbol))
        };
        let named: Vec<String> = unknown.iter().zip(read.iter()).take(NAMED).map(name).collect();
        let more = if unknown.len() > NAMED { format!(" and {} more", unknown.len() - NAMED) } else { String::new() };
        notices.push(format!("never seen in training: {}{more}", named.join(", ")));
    }
    (!notices.is_empty()).then(|| notices.join("; "))
}
