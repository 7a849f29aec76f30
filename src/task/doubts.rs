//! What is allowed in a task, and probably not meant.

use std::collections::BTreeMap;

use super::Dataset;
use super::definition::Definition;
use super::language::Language;
use super::split::Supply;
use crate::fault::Fault;
use crate::symbol::Pairs;
use crate::text::counted;

/// A grammar's short sentences are missed if training should by its size have had this many.
const EXPECTED_SENTENCES: usize = 10;
const MAX_NAMED: usize = 5;

fn listed(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().saturating_sub(MAX_NAMED);
    let named = names.take(MAX_NAMED).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{named} and {more} more") } else { named }
}

/// The automaton's states from which no input is accepted.
pub fn dead_states(task: &Definition) -> Option<Fault> {
    let machine = task.automaton.as_ref().filter(|automaton| !automaton.depends_on_seed())?.machine(0);
    let dead = machine.dead_states();
    let names = listed(dead.iter().map(|&state| format!("`{}`", machine.state_name(state))));
    let noun = if dead.len() == 1 { "state" } else { "states" };
    let fault =
        Fault::new(format!("no input is accepted from {noun} {names} of this automaton, so no pair goes there"));
    (!dead.is_empty())
        .then(|| fault.help("a state needs a way on to a final one; look for a mistyped name").under("automaton"))
}

fn count_lengths<'a>(sets: impl IntoIterator<Item = &'a Pairs>) -> BTreeMap<usize, usize> {
    let mut counts = BTreeMap::new();
    for input in sets.into_iter().flat_map(|pairs| pairs.sources().iter()) {
        *counts.entry(input.len()).or_default() += 1;
    }
    counts
}

/// Test and dev pairs are drawn first, and training avoids them. Where inputs are few, as short ones
/// are, that can leave it none.
pub fn starved_lengths(task: &Definition, seed: u64, data: &Dataset) -> Option<Fault> {
    // Damaged or reversed inputs no longer have the lengths that they were drawn by.
    if task.noise.is_some_and(|noise| noise.test_inputs > 0.0) || (task.reverse && task.automaton.is_some()) {
        return None;
    }
    let mut drawn_first = Vec::new();
    drawn_first.extend(task.test.supply.is_drawn().then_some(&data.test));
    drawn_first.extend(task.dev.as_ref().filter(|dev| dev.supply.is_drawn()).map(|_| &data.training.dev));
    let mut taken = count_lengths(drawn_first);
    let total: usize = taken.values().sum();
    let trained = count_lengths([&data.training.pairs]);
    taken.retain(|length, _| !trained.contains_key(length));
    let help = match (&task.train.supply, &task.automaton) {
        (&Supply::RandomInputs([shortest, longest]), Some(automaton)) => {
            let machine = automaton.machine(seed);
            let language = match Language::new(&machine, longest) {
                Ok(language) => language,
                Err(fault) => return Some(fault),
            };
            taken.retain(|&length, &mut count| {
                (shortest..=longest).contains(&length) && count >= language.count([length; 2])
            });
            "start the `lengths` of `test` above these, or draw fewer test pairs"
        }
        (Supply::RandomSentences, _) => {
            let shortest = task.train.lengths.map_or(0, |[shortest, _]| shortest);
            taken.retain(|length, _| *length >= shortest && trained.keys().all(|other| length < other));
            if taken.values().sum::<usize>() * data.training.pairs.len() < EXPECTED_SENTENCES * total.max(1) {
                return None;
            }
            "give the task a `pool`, which is shuffled before it is split"
        }
        _ => return None,
    };
    let lengths = listed(taken.keys().map(usize::to_string));
    let inputs = counted(taken.values().sum::<usize>(), "input");
    let message = format!("the pairs drawn for testing take all {inputs} of length {lengths}, and leave training none");
    (!taken.is_empty()).then(|| Fault::new(message).help(help).under("test"))
}
