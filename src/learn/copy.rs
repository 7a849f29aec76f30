//! The floor that every learner should beat: the output is the input.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Kind, Labels, LearnError, Model, Recipe, Start, Translation};
use crate::codec;
use crate::symbol::{Alphabets, Symbol};
use crate::task::TrainingSet;

pub const KIND: Kind = Kind {
    name: "copy",
    schema: CopyRecipe::json_schema,
    resolve: |_| Ok(Arc::new(CopyRecipe {})),
    load: |saved| Ok(Box::new(codec::decode::<CopyModel>(saved)?)),
    search_keys: &[],
    defaults_for: Kind::SAME_ON_ANY_TASK,
};

/// Writes each letter of the input as the target symbol of the same name. It has no keys.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CopyRecipe {}

impl Recipe for CopyRecipe {
    fn labels(&self) -> Labels {
        Labels::untrained("This baseline learns nothing: its output is its input.")
    }

    fn uses_seed(&self) -> bool {
        false
    }

    fn start(&self, data: Arc<TrainingSet>, _seed: u64, _saved: Option<&[u8]>) -> Result<Start, LearnError> {
        Ok(Start::Ready(Arc::new(CopyModel { alphabets: data.alphabets.clone() })))
    }
}

#[derive(Serialize, Deserialize)]
struct CopyModel {
    alphabets: Alphabets,
}

impl Model for CopyModel {
    fn alphabets(&self) -> &Alphabets {
        &self.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation> {
        let Alphabets { source, target } = alphabets;
        let mut copy = |input: &[Symbol]| {
            let letters = input.iter().filter(|&&symbol| !source.is_feature(symbol));
            letters.map(|&letter| target.intern(source.name(letter))).collect()
        };
        inputs.iter().map(|input| Translation { output: copy(input), note: None }).collect()
    }

    fn has_own_reading(&self, _name: &str) -> bool {
        true
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(self)
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        vec![("writes", "its input, unchanged".to_owned())]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::contract;

    #[test]
    fn keeps_the_contract() {
        let pairs = ["a", "b a", "c b a", "b b"].map(|string| (string, string));
        let data = Arc::new(TrainingSet::from_words(&pairs));
        contract::check_model(&KIND, &*CopyRecipe {}.start(data.clone(), 1, None).unwrap().model(), &data);
    }

    #[test]
    fn copies_by_name_even_letters_that_no_target_had_but_no_feature() {
        let data = Arc::new(TrainingSet::from_words(&[("b c", "a b")]));
        let model = CopyRecipe {}.start(data.clone(), 1, None).unwrap().model();
        let mut alphabets = data.alphabets.clone();
        let mut input = vec![alphabets.source.intern_feature("b")];
        input.extend(alphabets.source.intern_words("c new b"));
        let output = model.translate(&[&input], &mut alphabets).remove(0).output;
        assert_eq!(alphabets.target.spell(&output), "c new b");
    }
}
