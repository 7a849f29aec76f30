//! The models that `translab new` offers for some data. They follow the advice of `docs/choosing.md`.

use crate::task::{Shape, Survey, Traces};

/// Up to this many pairs, OSTIA can afford to compare several merges before each one it makes.
const DATA_DRIVEN_PAIRS: usize = 10_000;
/// A net has a unit for each symbol, and is too slow to try with more.
const NET_SYMBOLS: usize = 5_000;
/// Attention's work grows with the square of a string's length.
const NET_LENGTH: usize = 300;

/// Their tables in a scenario, each under a comment that says what it is good for.
pub fn models(survey: &Survey) -> String {
    let mut tables = vec![
        table("copy", "The floor: its output is its input."),
        table("joint", "Aligns the two sides and models the aligned pieces. It is accurate, and trains in seconds."),
    ];

    let order = if survey.pairs <= DATA_DRIVEN_PAIRS { "data-driven" } else { "frequency" };
    let ostia =
        table("ostia", "A transducer that can be read and drawn. At its best where a few rules explain the data.");
    tables.push(format!("{ostia}order = \"{order}\"\n"));

    tables.extend(survey.traces.map(|traces| match traces {
        Traces::Mealy => {
            table("rpni", "The pairs are traces, with an output for each input. This learns a Mealy machine.")
        }
        Traces::Labelled => {
            table("rpni", "Each string has one label. This learns an automaton whose states give the labels.")
        }
    }));

    let few_symbols = survey.symbols.iter().all(|&symbols| symbols <= NET_SYMBOLS);
    if few_symbols && matches!(survey.shape, Shape::Sentences | Shape::Traces) {
        tables.push(table("srn", "An Elman network that sees a window of source words."));
    }
    if few_symbols && survey.longest <= NET_LENGTH {
        tables.push(match survey.shape {
            Shape::Spellings | Shape::Inflections => table(
                "editor",
                "Nets that edit the word from left to right. Usually the most accurate on words, but it takes minutes.",
            ),
            Shape::Sentences | Shape::Traces | Shape::Labels => table(
                "seq2seq",
                "An LSTM with attention. It suits sentences, since it can move and repeat their words.",
            ),
        });
    }
    tables.concat()
}

fn table(kind: &str, comment: &str) -> String {
    format!("\n# {comment}\n[models.{kind}]\nkind = \"{kind}\"\n")
}
