//! Another program's translations, standing in for a model so that they are scored like the rest.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Attachment, Kind, Labels, LearnError, Model, Reads, Recipe, Start, Take, Translation, from_keys};
use crate::codec;
use crate::fst::Rejection;
use crate::input::File;
use crate::symbol::{Alphabet, Alphabets, Symbol};
use crate::task::{Listing, Outputs, Task, TrainingSet};
use crate::text;

pub const KIND: Kind = Kind {
    name: "predictions",
    schema: PredictionsRecipe::json_schema,
    resolve: |keys| Ok(Arc::new(from_keys::<PredictionsRecipe>(keys)?)),
    load: |saved| Ok(Box::new(codec::decode::<PredictionsModel>(saved)?)),
    search_keys: &[],
    defaults_for: Kind::SAME_ON_ANY_TASK,
};

/// Another program's translations, read from a file.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PredictionsRecipe {
    /// The file with an output for each test input, in the form of the task's own files or of
    /// `translab sample`, or alone on a line for each test pair. `{task}`, `{seed}` and `{fold}` in its path stand for the run's.
    #[schemars(length(min = 1))]
    file: String,
    /// Empty until the file is attached; `file` is then its hash.
    #[serde(skip)]
    outputs: Arc<Outputs>,
}

impl Recipe for PredictionsRecipe {
    fn labels(&self) -> Labels {
        Labels::untrained("These translations are another program's, read from a file.")
    }

    fn attachment(&self) -> Option<Attachment<'_>> {
        let read = |file: &File, Listing { outputs, form, .. }, task: &Task| -> Arc<dyn Recipe> {
            let form = form.map(|form| format!(", read {form}")).unwrap_or_default();
            // Which recording a path stands for is no part of the file, nor of the task's name.
            let digest = if task.tokens().has_frames() { blake3::hash(&codec::encode(&outputs)) } else { file.digest };
            Arc::new(Self { file: format!("blake3:{digest}{form}"), outputs: Arc::new(outputs) })
        };
        self.outputs.is_empty().then_some(Attachment { key: "file", name: &self.file, take: Take::Listing(read) })
    }

    fn reads(&self) -> Reads {
        Reads::Either
    }

    fn can_be_asked(&self) -> bool {
        false
    }

    fn uses_seed(&self) -> bool {
        false
    }

    fn start(&self, data: Arc<TrainingSet>, _seed: u64, _saved: Option<&[u8]>) -> Result<Start, LearnError> {
        let model = PredictionsModel { alphabets: data.alphabets.clone(), outputs: self.outputs.clone() };
        Ok(Start::Ready(Arc::new(model)))
    }
}

#[derive(Serialize, Deserialize)]
struct PredictionsModel {
    alphabets: Alphabets,
    outputs: Arc<Outputs>,
}

impl PredictionsModel {
    fn output(&self, input: &[Symbol], source: &Alphabet) -> Option<&String> {
        self.outputs.get(&Listing::key_of(input, source))
    }
}

impl Model for PredictionsModel {
    fn alphabets(&self) -> &Alphabets {
        &self.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation> {
        let Alphabets { source, target } = alphabets;
        // No symbol is reserved: `␣` is a space unless the task has it as a symbol of its own.
        let mut intern = |shown: &str| target.get(shown).unwrap_or_else(|| target.intern(&shown.replace('␣', " ")));
        let outputs = inputs.iter().map(|input| self.output(input, source).ok_or(Rejection::Unlisted));
        outputs
            .map(|output| output.map(|output| output.split_terminator(' ').map(&mut intern).collect()).into())
            .collect()
    }

    fn covers(&self, input: &[Symbol], alphabets: &Alphabets) -> bool {
        self.output(input, &alphabets.source).is_some()
    }

    fn has_own_reading(&self, _name: &str) -> bool {
        true
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(self)
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        vec![("sources in its file", text::thousands(self.outputs.len()))]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::fault::Fault;
    use crate::input::Files;
    use crate::task::{Context, Draw};

    fn file(bytes: &[u8]) -> File {
        File { path: "out.tsv".into(), bytes: bytes.to_vec(), digest: blake3::hash(bytes) }
    }

    fn read_outputs(file: &File) -> Result<Outputs, Fault> {
        let keys = toml::from_str("function = 'reverse'").unwrap();
        let context =
            Context { folder: &|_| "".as_ref(), files: &mut Files::default(), automaton: None, grammar: None };
        Ok(Task::new(&keys, context).unwrap().read_listing(file, Draw { seed: 1, fold: None })?.outputs)
    }

    /// The model as a store would give it back.
    fn model(text: &str) -> Box<dyn Model> {
        let recipe =
            PredictionsRecipe { file: String::new(), outputs: read_outputs(&file(text.as_bytes())).unwrap().into() };
        let start = recipe.start(Arc::new(TrainingSet::from_words(&[("a", "x")])), 1, None).unwrap();
        (KIND.load)(&start.model().save()).unwrap()
    }

    /// The names of the output's symbols, if the model covers the input.
    fn translate(model: &dyn Model, names: &[&str]) -> Option<Vec<String>> {
        let mut alphabets = model.alphabets().clone();
        let input: Vec<_> = names.iter().map(|name| alphabets.source.intern(name)).collect();
        let translation = model.translate(&[&input], &mut alphabets).remove(0);
        assert_eq!(model.covers(&input, &alphabets), !translation.is_rejected());
        let names = translation.output.iter().map(|&symbol| alphabets.target.name(symbol).to_owned());
        (!translation.is_rejected()).then(|| names.collect())
    }

    #[test]
    fn answers_from_the_file_however_it_was_saved() {
        let model = model("\u{feff} a  b \tx  new\t\r\n\r\na b\tsecond best\r\ne\u{301} ␣ a\ty ␣ y\r\nb\t\r\n\tz");
        assert_eq!(translate(&*model, &["a", "b"]).unwrap(), ["x", "new"]);
        assert_eq!(translate(&*model, &["é", " ", "a"]).unwrap(), ["y", " ", "y"]);
        assert_eq!(translate(&*model, &["b"]).unwrap(), [""; 0]);
        assert_eq!(translate(&*model, &[]).unwrap(), ["z"]);
        assert_eq!(translate(&*model, &["a"]), None);
    }

    #[test]
    fn a_malformed_file_is_refused_at_its_line() {
        let message = |text: &str| read_outputs(&file(text.as_bytes())).unwrap_err().message;
        assert_eq!(message("a\tx\n\nb y\n"), "line 3 of `out.tsv` has no tab");
        assert_eq!(message("a\ty\tx\n"), "line 1 of `out.tsv` has more than two columns");
        assert_eq!(message(&"a\t".repeat(50_001)), "line 1 of `out.tsv` is past the limit of 100.0 kB for a line");
        assert_eq!(message("\n \n"), "`out.tsv` holds no predictions");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn what_is_spelled_is_read_back(
            source in prop::collection::vec("[a\"#é語 \u{a0}]{1,3}", 0..4),
            target in prop::collection::vec("[x\"#é語 \u{a0}]{1,3}", 0..4),
        ) {
            let spell = |names: &[String]| {
                let mut alphabet = Alphabet::default();
                let string: Vec<_> = names.iter().map(|name| alphabet.intern(name)).collect();
                alphabet.spell(&string)
            };
            let model = model(&format!("{}\t{}\n", spell(&source), spell(&target)));
            let source: Vec<&str> = source.iter().map(String::as_str).collect();
            prop_assert_eq!(translate(&*model, &source), Some(target));
        }
    }
}
