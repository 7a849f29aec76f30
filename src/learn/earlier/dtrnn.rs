//! Earlier versions of the DTRNN. In version 1, `gradient` and `lexicon` were two trainers, on an AdamW that rounded after each
//! operation. Its `prune` counted every training pair, even where several have the same input.

use serde::Deserialize;

use super::{Revision, SAME_DEFAULTS};
use crate::learn::Keys;
use crate::learn::dtrnn::{Attempt, GradientState, Net, Parameters};
use crate::random::Random;

pub const ONE_GRADIENT_TRAINER: Revision = Revision {
    kinds: &["dtrnn"],
    touches: |run| run.settings.contains_key("prune") || !is_alopex(&run.settings),
    old_defaults: SAME_DEFAULTS,
    old_spelling,
};

/// Before it, a trainer without `balance_lengths` drew a repeated pair no more often than any other.
pub const REPEATS_WEIGH_MORE: Revision = Revision {
    kinds: &["dtrnn"],
    touches: |run| {
        (run.may_repeat_pairs || run.settings.contains_key("categories"))
            && run.settings.get("balance_lengths").is_some_and(|it| it == false)
    },
    old_defaults: SAME_DEFAULTS,
    old_spelling: Some,
};

/// Before it, the preset `paper` left the first AdvIn high. No other built-in preset has that key.
pub const PAPER_LEARNS_FIRST_ADVANCE: Revision = Revision {
    kinds: &["dtrnn"],
    touches: |run| run.built_in_keys.iter().any(|key| key == "learn_initial_advance"),
    old_defaults: SAME_DEFAULTS,
    old_spelling: |mut settings| {
        settings.insert("learn_initial_advance".to_owned(), false.into());
        Some(settings)
    },
};

const IGNORED_BY_LEXICON: [&str; 8] = [
    "divide_by_length",
    "beta1",
    "beta2",
    "penalty_after",
    "first_lengths",
    "lengthen_every",
    "check_every",
    "restart_every",
];

fn is_alopex(settings: &Keys) -> bool {
    settings.get("trainer").is_none_or(|trainer| trainer == "alopex")
}

fn old_spelling(mut settings: Keys) -> Option<Keys> {
    if is_alopex(&settings) {
        return Some(settings);
    }
    let is_lexicon = settings.get("trainer")? == "lexicon";
    // These had no keys, so version 1 could train with no other values.
    for (key, of_lexicon) in [("balance_lengths", false), ("anneal", true), ("keep_best", true), ("write_late", true)] {
        if settings.shift_remove(key)? != (of_lexicon == is_lexicon) {
            return None;
        }
    }
    if is_lexicon {
        settings.retain(|key, _| !IGNORED_BY_LEXICON.contains(&key.as_str()));
    }
    let rate = settings.shift_remove("rate")?;
    settings.insert("learning_rate".to_owned(), rate);
    Some(settings)
}

/// What the checkpoint of a `lexicon` held. That of a `gradient` is still read as it is.
#[derive(Deserialize)]
pub struct LexiconState {
    net: Net,
    means: Parameters,
    squares: Parameters,
    random: Random,
    epochs: u64,
    /// Summed over the strings since the weights were last judged.
    loss: f64,
    strings: usize,
    /// With its score by another criterion.
    best: Option<(usize, Net)>,
}

impl LexiconState {
    /// Today's state, and the best net so far, which has to be judged again.
    pub fn upgraded(self) -> (GradientState, Option<Net>) {
        let Self { net, means, squares, random, epochs, loss, strings, best } = self;
        let attempt = Attempt { net, means, squares, epochs, loss: (loss / strings.max(1) as f64) as f32, right: 0.0 };
        // It may have no epoch left, so its latest weights are judged at once.
        let state =
            GradientState { attempt, best: None, random, epochs, check: None, judging: Some(Default::default()) };
        (state, best.map(|(_, net)| net))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::learn::{RunFacts, Settings, contract, versions};

    /// Each version's number and settings.
    fn found(keys: Value) -> Vec<(u32, Keys)> {
        let settings = contract::resolve("dtrnn", keys.clone()).unwrap().settings();
        let versions = versions("dtrnn", RunFacts { settings, ..RunFacts::default() }, &|key| keys.get(key).is_some());
        versions.into_iter().map(|version| (version.number, version.settings)).collect()
    }

    #[test]
    fn each_trainer_is_found_under_the_settings_that_version_1_wrote() {
        let alopex = json!({
            "states": 8, "activation": "logistic", "learn_initial_advance": false, "margin": 0.08, "epochs": 100000,
            "state_spread": 0.1, "output_spread": 0.1, "initial_spread": 2.0, "empty_advance_bias": 4.0,
            "trainer": "alopex", "penalty": 0.2, "divide_by_length": true, "length_weight": 8.0, "forced_cost": 2.0,
            "early_advance_penalty": 0.0, "early_out_len_penalty": 0.03, "early_until_cost": 0.1, "step_size": 0.04,
            "weight_limit": 5.0, "correlation_decay": 0.5, "initial_temperature": 1.0, "temperature_factor": 0.5,
            "temperature_every": 10, "working_set": 30, "grow_by": 15, "grow_every": 5000, "order": "shortest",
        });
        let gradient = json!({
            "states": 8, "activation": "logistic", "learn_initial_advance": false, "margin": 0.08, "epochs": 12000,
            "state_spread": 3.0, "output_spread": 3.0, "initial_spread": 3.0, "empty_advance_bias": 0.0,
            "read_advance_bias": 0.0, "trainer": "gradient", "penalty": 0.0, "penalty_after": 400,
            "divide_by_length": false, "learning_rate": 0.1, "weight_decay": 0.02, "beta1": 0.9, "beta2": 0.999,
            "batch": 16, "first_lengths": 2, "lengthen_every": 30, "check_every": 20, "restart_every": 600,
        });
        let softmax = json!({
            "states": 8, "activation": "softmax", "learn_initial_advance": false, "margin": 0.08, "epochs": 7500,
            "state_spread": 3.0, "output_spread": 1.0, "initial_spread": 3.0, "empty_advance_bias": 4.0,
            "read_advance_bias": -2.0, "trainer": "gradient", "penalty": 0.3, "penalty_after": 400,
            "divide_by_length": true, "learning_rate": 0.3, "weight_decay": 0.05, "beta1": 0.9, "beta2": 0.99,
            "batch": 32, "first_lengths": 2, "lengthen_every": 120, "check_every": 20, "restart_every": 1500,
        });
        let lexicon = json!({
            "states": 48, "activation": "softmax", "learn_initial_advance": false, "margin": 0.08, "epochs": 4000,
            "state_spread": 1.0, "output_spread": 1.0, "initial_spread": 1.0, "empty_advance_bias": 4.0,
            "read_advance_bias": 2.0, "trainer": "lexicon", "penalty": 0.3, "learning_rate": 0.15,
            "weight_decay": 0.005, "batch": 32,
        });
        for (keys, stored, numbers) in [
            (json!({}), alopex, &[1][..]),
            (json!({ "trainer": "gradient", "rate": 0.1 }), gradient, &[2, 1]),
            (json!({ "trainer": "gradient", "activation": "softmax" }), softmax, &[2, 1]),
            (json!({ "trainer": "lexicon", "divide_by_length": false, "restart_every": 500 }), lexicon, &[2, 1]),
        ] {
            let versions = found(keys);
            assert_eq!(versions.iter().map(|(number, _)| *number).collect::<Vec<_>>(), numbers);
            assert_eq!(versions[numbers.len() - 1].1, stored.settings());
        }
    }

    #[test]
    fn no_old_run_stands_for_keys_that_version_1_lacked() {
        for keys in
            [json!({ "trainer": "lexicon", "anneal": false }), json!({ "trainer": "gradient", "keep_best": true })]
        {
            assert_eq!(found(keys.clone()).len(), 1, "{keys}");
        }
    }
}
