//! RPNI (Oncina and García, 1992) and its evidence-driven form, EDSM (Lang, Pearlmutter and Price,
//! 1998): Mealy machines from traces, and acceptors from labelled strings.
//!
//! The pairs make a prefix [`tree`] with an output on each edge, or a label on the states where strings
//! end, and the [red-blue loop](super::red_blue) merges its states. A merge fails if two outputs or labels
//! that meet differ, and each two that agree are *evidence* for it. Unlike OSTIA, it never moves an output,
//! so it knows more from the same traces.

#[cfg(test)]
mod tests;
mod tree;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use self::tree::Tree;
use crate::codec;
use crate::fault::Fault;
use crate::learn::machine::check_learned;
use crate::learn::red_blue::{self, Built, Merger, RedBlueTree};
use crate::learn::{Kind, Labels, LearnError, Recipe, Start, from_keys};
use crate::task::{NoTraces, TaskSize, Traces, TrainingSet};
use crate::text::counted;

pub const KIND: Kind = Kind {
    name: "rpni",
    schema: Rpni::json_schema,
    resolve: |keys| {
        let Rpni { order, candidates } = from_keys(keys)?;
        Ok(Arc::new(Rpni { order, candidates: candidates.filter(|_| order == RpniOrder::DataDriven) }))
    },
    load: |saved| {
        let machine = codec::decode(saved)?;
        check_learned(&machine)?;
        Ok(Box::new(machine))
    },
    search_keys: &[],
    defaults_for: Kind::SAME_ON_ANY_TASK,
};

/// A Mealy machine from traces, or an acceptor from labelled strings, learned by merging states.
#[derive(Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Rpni {
    /// Which state is merged next, and into which.
    order: RpniOrder,
    /// How many blue states `data-driven` compares at each step.
    #[default(Some(4))]
    #[schemars(range(min = 1, max = 1_000_000))]
    candidates: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum RpniOrder {
    /// The state nearest the root, into the oldest state that accepts it: RPNI as it was published.
    Level,
    /// Of the few states that most pairs pass through, the one whose merge has most evidence: EDSM.
    #[default]
    DataDriven,
}

impl Recipe for Rpni {
    fn labels(&self) -> Labels {
        Labels {
            about: "RPNI starts from a tree of the training strings, and merges its states for as long as no string goes \
            wrong. What is left is a machine with one output for each input symbol, or for each string.",
            size: "red states",
            ..red_blue::LABELS
        }
    }

    fn warnings(&self, data: &TrainingSet) -> Vec<Fault> {
        Vec::from_iter(traces(data).err())
    }

    fn uses_seed(&self) -> bool {
        false
    }

    fn memory(&self, size: &TaskSize) -> u64 {
        (size.prefixes() as u64).saturating_mul(Tree::BYTES_PER_NODE as u64)
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        size.pairs as f64 * size.mean_length * 3e-7
    }

    fn start(&self, data: Arc<TrainingSet>, _seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        let (traces, rows) = traces(&data)?;
        let compared = self.candidates;
        let mut added = 0;
        let mut begun = None;
        let merger = Merger::new(data.alphabets.clone(), move |work| {
            let mut tree = begun.take().unwrap_or_else(|| Tree::new(data.alphabets.clone(), traces, compared));
            let limit = tree.work() + work;
            for &row in &rows[added..] {
                if tree.work() >= limit {
                    begun = Some(tree);
                    return Built::Share(added as f32 / rows.len() as f32);
                }
                tree.add(data.pairs.get(row));
                added += 1;
            }
            Built::Whole(tree)
        });
        merger.start(saved)
    }
}

/// What the pairs are, and those to learn from: of an input's several outputs, the most frequent.
fn traces(data: &TrainingSet) -> Result<(Traces, Vec<usize>), Fault> {
    let mut rows = data.functional();
    rows.sort_by_key(|&row| data.line(row));
    let message = match Traces::of(&data.pairs, &rows) {
        Ok(traces) => return Ok((traces, rows)),
        Err(NoTraces::Length { row, most }) => {
            let outputs = counted(data.pairs.get(row).target.len(), "output");
            let inputs = counted(data.pairs.get(row).source.len(), "input");
            match most {
                Traces::Mealy => format!("{} is no trace: it has {outputs} for {inputs}", data.place(row)),
                Traces::Labelled => format!("{} has {outputs}, where most have one label", data.place(row)),
            }
        }
        Err(NoTraces::Clash { row, earlier, position }) => {
            let inputs = data.alphabets.source.spell(&data.pairs.get(row).source[..=position]);
            let [output, other] =
                [row, earlier].map(|row| data.alphabets.target.shown(data.pairs.get(row).target[position]));
            let [place, earlier] = [row, earlier].map(|row| data.place(row));
            format!(
                "{place} is no trace of one machine with {earlier}: after `{inputs}` they write `{output}` and `{other}`"
            )
        }
    };
    let help =
        "`rpni` needs an output for each input, or one label for each string; for other pairs use `kind = \"ostia\"`";
    Err(Fault::new(message).help(help).under("kind"))
}
