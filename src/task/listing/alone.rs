//! Outputs without their inputs: one on each line, in the order of the test pairs.

use std::collections::BTreeMap;

use super::{Listing, Outputs, has_word_targets, symbols_in, text_keys};
use crate::codec;
use crate::fault::Fault;
use crate::input::File;
use crate::symbol::Alphabet;
use crate::task::corpus::{Text, expression};
use crate::task::definition::{Split, Supply};
use crate::task::keys::SplitKeys;
use crate::task::{Dataset, Datasets, Draw, Task};
use crate::text::counted;

/// How the file was read. These words are a part of stored runs' names.
const IN_ORDER: &str = "in the order of the test pairs";

/// `None` if the lines are not spelled like the task's targets. `own` has the keys of the task's test file.
pub fn read(file: &File, own: &SplitKeys, task: &Task, draw: Draw) -> Result<Option<Listing>, Fault> {
    // An output may well begin like a comment.
    let text = Text::decode(file, "file", &SplitKeys { comments: None, ..text_keys(own) });
    let Some(text) = text.ok().filter(|text| !text.text.lines().any(|line| line.trim().contains('\t'))) else {
        return Ok(None);
    };
    let data = Datasets::default().get(task, draw)?;
    let outputs = spelled(text.text.lines().collect(), own, task)?;
    let target = &data.alphabets.target;
    let is_known = |shown: &str| target.get(shown).or(target.get(&shown.replace('␣', " "))).is_some();
    let filled = Vec::from_iter(outputs.iter().filter(|output| !output.is_empty()));
    let familiar = filled.iter().filter(|output| output.split(' ').all(is_known)).count();
    if 10 * familiar <= filled.len() {
        return Ok(None);
    }

    let name = file.path.display();
    if matches!(task.definition.test.supply, Supply::Written(_)) && task.definition.test.shuffle {
        let fault = Fault::new(format!("`{name}` has outputs alone, but the test file is shuffled"));
        return Err(fault.help("write each input before its output, with a tab between them"));
    }
    // Blank lines at the end may be outputs, or nothing.
    let least = outputs.iter().rposition(|output| !output.is_empty()).map_or(0, |last| last + 1);
    let mut fitting = ways_to_list(&data, &task.definition.test);
    fitting.retain(|inputs| (least..=outputs.len()).contains(&inputs.len()));
    let [inputs] = &fitting[..] else {
        let (lines, pairs) = (counted(outputs.len(), "line"), counted(data.test.len(), "pair"));
        let fault = match fitting.len() {
            0 => format!("`{name}` has {lines} with outputs alone, but the test set has {pairs}"),
            _ => format!("`{name}` may have an output for each test pair, or for each line of the test file"),
        };
        return Err(Fault::new(fault).help(
            "write a line for each that `translab sample --split test` prints, or write each input before its output",
        ));
    };
    let order = Some(blake3::hash(&codec::encode(inputs)));
    let listed = inputs.iter().zip(outputs).filter_map(|(input, output)| Some((input.clone()?, output)));
    // Where an input is repeated, its first output counts.
    let (outputs, rows) = (Outputs::from_iter(listed.rev()), inputs.len());
    Ok(Some(Listing { outputs, form: Some(IN_ORDER), rows, order }))
}

/// With spaces between their symbols, as they may have already.
fn spelled(lines: Vec<&str>, own: &SplitKeys, task: &Task) -> Result<Vec<String>, Fault> {
    let tokens = task.tokens();
    let mut pieces = lines.iter().flat_map(|line| line.split_whitespace());
    let is_spelled = !has_word_targets(tokens) && pieces.all(|piece| symbols_in(piece, tokens) <= 1);
    let remove = own.remove.clone().and_then(|it| if task.definition.reverse { it.source } else { it.target });
    let unwanted = remove.as_deref().map(expression).transpose()?;
    let mut alphabet = Alphabet::default();
    let spell = |line: &&str| {
        let line = unwanted.as_ref().map_or(line.trim().into(), |unwanted| unwanted.replace_all(line.trim(), ""));
        let symbols = if is_spelled { alphabet.intern_words(&line) } else { tokens.split_target(&line, &mut alphabet) };
        alphabet.spell(&symbols)
    };
    Ok(lines.iter().map(spell).collect())
}

/// The input of each test pair. If the test file has lines that give several pairs or none, also that of each line.
fn ways_to_list(data: &Dataset, test: &Split) -> Vec<Vec<Option<String>>> {
    let of_pairs =
        Vec::from_iter(data.test.sources().iter().map(|it| Some(Listing::key_of(it, &data.alphabets.source))));
    let mut ways = vec![of_pairs];
    if let (Supply::Written(reading), None) = (&test.supply, test.size)
        && let Some(origin) = &reading.corpus.origin
    {
        let read = origin.lines.iter().map(|&line| line as usize).zip(ways[0].iter().cloned());
        let of_lines = BTreeMap::from_iter(reading.skipped_lines.iter().map(|&line| (line, None)).chain(read));
        ways.push(of_lines.into_values().collect());
        ways.dedup();
    }
    ways
}
