//! What the readers and writers of all formats share.

use std::collections::HashSet;

use crate::fst::Transducer;
use crate::text::printable;

/// A name for each state: its own, if all have one that is `fit` and no two are the same.
pub fn state_names(machine: &Transducer, fit: impl Fn(&str) -> bool) -> Vec<String> {
    let mut seen = HashSet::new();
    let own =
        machine.states.iter().map(|state| state.name.as_ref().filter(|name| fit(name) && seen.insert(*name)).cloned());
    own.collect::<Option<_>>().unwrap_or_else(|| machine.state_ids().map(|state| format!("s{}", state.0)).collect())
}

/// Whether a character could break a line, or steer the terminal that an exported machine is printed on.
pub fn is_unprintable(c: char) -> bool {
    let mut bytes = [0; 4];
    let text = &*c.encode_utf8(&mut bytes);
    printable(text) != text || matches!(c, '\u{fffe}' | '\u{ffff}')
}
