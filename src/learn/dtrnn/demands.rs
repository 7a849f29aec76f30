//! What a task demands of a net that writes at most one symbol a cycle: how many ε-cycles in a row,
//! and whether it has to be told that the input has ended.

use crate::fst::{StateId, Transducer};
use crate::symbol::{Pairs, Symbol};
use crate::task::TrainingSet;

/// Whether to use an end marker, unless that is given, and how many ε-cycles to allow. `opens` says
/// that the net can write before it reads.
pub fn advice(data: &TrainingSet, end_marker: Option<bool>, opens: bool) -> (bool, usize) {
    let Some(machine) = &data.automaton else {
        let end_marker = end_marker.unwrap_or_else(|| {
            let needs = Needs::of(data, false, opens);
            needs.final_output.is_some() || needs.has_gaps
        });
        return (end_marker, Needs::of(data, end_marker, opens).empty_cycles.map_or(0, |(count, _)| count));
    };
    let finals = machine.states.iter().filter_map(|state| state.final_output.as_ref());
    let writes_unasked = || !opens && data.pairs.iter().any(|pair| pair.source.is_empty() && !pair.target.is_empty());
    let end_marker = end_marker.unwrap_or_else(|| finals.clone().any(|output| !output.is_empty()) || writes_unasked());
    (end_marker, longest_empty_run(machine, opens))
}

/// The ε-cycles that it takes to keep pace with the machine.
fn longest_empty_run(machine: &Transducer, opens: bool) -> usize {
    let mut initial = machine.initial.clone();
    let start = machine.settle(StateId::START, &mut initial);
    let burst = |state: StateId| {
        let state = machine.state(state);
        let edges = state.edges.iter().map(|edge| {
            let mut output = edge.write.clone();
            machine.settle(edge.to, &mut output);
            output.len()
        });
        edges.chain(state.final_output.as_ref().map(Vec::len)).max().unwrap_or(0)
    };
    // A net that cannot write before it reads has to catch up on its first symbol.
    let first = if opens { initial.len() + 1 } else { initial.len() + burst(start) };
    (0..machine.states.len()).map(StateId::from_index).map(burst).fold(first, usize::max).saturating_sub(1)
}

/// What no net can translate the training pairs without. Having read a prefix, a net can have written
/// only what all the targets of that prefix begin with; the rest must fit in the cycles that are left.
#[derive(Debug, Default, PartialEq)]
pub struct Needs {
    /// The most ε-cycles in a row, and a pair that takes them.
    pub empty_cycles: Option<(usize, usize)>,
    /// A pair with something left to write when its input is used up.
    pub final_output: Option<usize>,
    /// Some prefix of an input is not an input itself, so the pairs may hide a final output.
    pub has_gaps: bool,
}

impl Needs {
    pub fn of(data: &TrainingSet, end_marker: bool, opens: bool) -> Self {
        let pairs = &data.pairs;
        let mut sorted = data.functional();
        sorted.sort_by_key(|&pair| pairs.get(pair).source);
        let mut needs = Self::default();
        // The pairs that share a prefix, with its length and what was written before its last symbol.
        let mut prefixes = vec![(&sorted[..], 0, 0)];
        while let Some((group, read, before)) = prefixes.pop() {
            let written = if read == 0 && !opens { 0 } else { common_length(pairs, group, before) };
            for &index in group {
                let pair = pairs.get(index);
                let beats = pair.source.len() - read + usize::from(end_marker);
                needs.note(index, pair.target.len() - written, beats);
                if read == 0 && opens {
                    // The opening is a beat whose first cycle is lost.
                    needs.note(index, pair.target.len() + 1, beats + 1);
                }
            }
            let ended = group.partition_point(|&pair| pairs.get(pair).source.len() == read);
            needs.has_gaps |= read > 0 && ended == 0;
            let next = |&pair: &usize| pairs.get(pair).source[read];
            prefixes.extend(group[ended..].chunk_by(|a, b| next(a) == next(b)).map(|group| (group, read + 1, written)));
        }
        needs
    }

    fn note(&mut self, pair: usize, symbols: usize, beats: usize) {
        if symbols > 0 && beats == 0 {
            self.final_output.get_or_insert(pair);
        } else if symbols > beats * (1 + self.empty_cycles.map_or(0, |(count, _)| count)) {
            self.empty_cycles = Some((symbols.div_ceil(beats) - 1, pair));
        }
    }
}

/// How long a prefix the targets of these pairs share, given that it is at least `known`.
fn common_length(pairs: &Pairs, group: &[usize], known: usize) -> usize {
    let rests = group.iter().map(|&pair| &pairs.get(pair).target[known..]);
    let common = rests.reduce(|a: &[Symbol], b| &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]);
    known + common.map_or(0, <[Symbol]>::len)
}
