//! Inputs that come as often as the task's do, made from its training sources.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::oracle::price;
use crate::fst::{StateId, Transducer};
use crate::random::Random;
use crate::symbol::{Strings, Symbol};

/// Two sources are spliced only where they agree in so many symbols.
const OVERLAP: usize = 3;
/// The most source symbols that splices are made from.
const MAX_SYMBOLS: usize = 200_000;
/// With fewer distinct inputs than this, none can be spared from fitting.
const FEWEST_TO_SPLIT: usize = 200;
/// One distinct input in so many is kept fresh.
const FRESH_ONE_IN: usize = 5;

/// Inputs drawn with repeats, so that each weighs as it does in the task.
#[derive(Default, Serialize, Deserialize)]
pub struct Inputs {
    /// What machines are made from.
    pub fitting: Vec<Vec<Symbol>>,
    /// What they are judged on.
    pub fresh: Vec<Vec<Symbol>>,
}

impl Inputs {
    /// Half are sources. The others begin as one source and end as another of the same length.
    pub fn near(sources: &Strings, budget: usize, random: &mut Random) -> Self {
        let mut order: Vec<&[Symbol]> = sources.iter().collect();
        random.shuffle(&mut order);
        let mut endings: HashMap<(&[Symbol], usize), Vec<&[Symbol]>> = HashMap::default();
        let mut symbols = 0;
        for source in &order {
            for cut in 1..source.len() {
                endings.entry(joint(source, cut)).or_default().push(&source[cut..]);
            }
            symbols += source.len();
            if symbols > MAX_SYMBOLS {
                break;
            }
        }

        let mut drawn = Vec::new();
        let mut spent = 0;
        for &source in order.iter().cycle() {
            let mut input = source.to_vec();
            let cut = random.below(source.len());
            if let Some(endings) = endings.get(&joint(source, cut)).filter(|_| random.below(2) == 0) {
                input[cut..].copy_from_slice(endings[random.below(endings.len())]);
            }
            spent += price(&input);
            if spent > budget {
                break;
            }
            drawn.push(input);
        }

        let mut distinct = Vec::from_iter(BTreeSet::from_iter(drawn.iter().cloned()));
        if distinct.len() < FEWEST_TO_SPLIT {
            return Self { fresh: drawn.clone(), fitting: drawn };
        }
        random.shuffle(&mut distinct);
        let kept_fresh = BTreeSet::from_iter(&distinct[..distinct.len() / FRESH_ONE_IN]);
        let (fresh, fitting) = drawn.into_iter().partition(|input| kept_fresh.contains(input));
        Self { fitting, fresh }
    }
}

/// What two strings must share to be spliced at a cut: the symbols before it, and the length after it.
fn joint(source: &[Symbol], cut: usize) -> (&[Symbol], usize) {
    (&source[cut.saturating_sub(OVERLAP)..cut], source.len() - cut)
}

/// Stands in for training sources where there are none: strings of 1 to 10 symbols that `guide` accepts.
pub fn arbitrary_inputs(guide: &Transducer) -> Strings {
    let guide = guide.minimised();
    let mut random = Random::new(0, "extraction: arbitrary inputs");
    let mut inputs = Strings::default();
    for length in (1..=10).cycle().take(5_000) {
        if let Some(input) = walk(&guide, length, &mut random) {
            inputs.push(input);
        }
    }
    inputs
}

/// A random input that a minimal machine accepts: of this length, or as soon after as it can end.
pub fn walk(machine: &Transducer, length: usize, random: &mut Random) -> Option<Vec<Symbol>> {
    let mut state = machine.state(StateId::START);
    let mut input = Vec::new();
    while (input.len() < length || state.final_output.is_none()) && input.len() < 100 + length {
        let Some(edge) = state.edges.get(random.below(state.edges.len())) else { break };
        input.push(edge.read);
        state = machine.state(edge.to);
    }
    state.final_output.is_some().then_some(input)
}
