//! The models that `translab new` offers for some data.

use crate::task::{Shape, Survey, Traces};

/// Up to this many pairs, OSTIA can afford to compare several merges before each one it makes.
const DATA_DRIVEN_PAIRS: usize = 10_000;
/// An SRN has a unit for each word, and is too slow to try with more.
const SRN_WORDS: usize = 5_000;

/// Their tables in a scenario, each under a comment that says what it is good for.
pub fn models(survey: &Survey) -> String {
    let order = if survey.pairs <= DATA_DRIVEN_PAIRS { "data-driven" } else { "frequency" };
    let mut models = format!(
        r#"
# The floor: its output is its input.
[models.copy]
kind = "copy"

# Aligns the two sides and models the aligned pieces. Usually the most accurate on real data.
[models.joint]
kind = "joint"

# A transducer that can be read and drawn. At its best where a few rules explain the data.
[models.ostia]
kind = "ostia"
order = "{order}"
"#
    );
    if let Some(traces) = survey.traces {
        models += match traces {
            Traces::Mealy => "\n# The pairs are traces, with an output for each input. This learns a Mealy machine.",
            Traces::Labelled => "\n# Each string has one label. This learns an automaton whose states give the labels.",
        };
        models += "\n[models.rpni]\nkind = \"rpni\"\n";
    }
    if matches!(survey.shape, Shape::Sentences | Shape::Traces)
        && survey.symbols.iter().all(|&words| words <= SRN_WORDS)
    {
        models += "\n# An Elman network that sees a window of source words.\n[models.srn]\nkind = \"srn\"\n";
    }
    models
}
