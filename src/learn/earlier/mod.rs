//! Earlier versions of the learners. All that is kept of them is what it takes to find and read their runs.
//!
//! A run's name holds its learner's version and settings. To change what a learner makes of the same keys,
//! pairs and seed, add a [`Revision`] to the end of [`REVISIONS`]. The runs that it touches get new names, and
//! [`versions`] works out their old ones, so their results are still found.

pub(super) mod dtrnn;
mod nets;

use serde_json::Value;

use super::Keys;

/// Oldest first. Each one raises the version of its kinds by one, from 1.
static REVISIONS: &[Revision] = &[
    dtrnn::ONE_GRADIENT_TRAINER,
    nets::SRN_ON_SHARED_PARTS,
    nets::DEV_INPUTS_COUNT_ONCE,
    SEARCH_AFTER_TRAINING,
    JOINT_COUNTS_PAIRS,
    dtrnn::REPEATS_WEIGH_MORE,
    dtrnn::PAPER_LEARNS_FIRST_ADVANCE,
    CLASSES_FROM_COMMONEST_OUTPUTS,
    nets::CALIBRATED_COSTS,
    nets::SRN_FINISHES_ITS_SCHEDULE,
    nets::EDITOR_SUITS_INFLECTION,
    nets::BATCHES_IN_PARTS,
    nets::EDITOR_WITH_READOUT,
];

/// Version 1 of `joint` chose `ngram_weight` with the run's own search, and version 2 does with the default one.
/// No name changes, since a name has only the default search.
const SEARCH_AFTER_TRAINING: Revision =
    Revision { kinds: &["joint"], touches: |_| false, old_defaults: SAME_DEFAULTS, old_spelling: Some };

/// Before it, `joint` ignored how often a pair occurs, and might hold out one of an input's outputs without the others.
/// Categories make pairs alike that were not.
const JOINT_COUNTS_PAIRS: Revision = Revision {
    kinds: &["joint"],
    touches: |run| run.may_repeat_inputs || run.settings.contains_key("categories"),
    old_defaults: SAME_DEFAULTS,
    old_spelling: Some,
};

/// Before it, an input's rarer outputs had a say in which entries the search for classes drops.
const CLASSES_FROM_COMMONEST_OUTPUTS: Revision = Revision {
    kinds: &["dtrnn", "srn", "ostia", "rpni", "seq2seq", "transformer", "editor", "stack", "raam", "copy"],
    touches: |run| run.may_repeat_pairs && run.settings.get("categories").is_some_and(|it| it == "auto"),
    old_defaults: SAME_DEFAULTS,
    old_spelling: Some,
};

/// The version of a run whose model was trained by `version`, and then given another search.
pub fn version_with_own_search(kind: &str, version: u32) -> u32 {
    if SEARCH_AFTER_TRAINING.kinds.contains(&kind) { version.max(2) } else { version }
}

/// A change to what some learners make of the same keys, pairs and seed.
pub struct Revision {
    kinds: &'static [&'static str],
    /// Whether it may change this run. Other runs keep their version, and so their name.
    touches: fn(&RunFacts) -> bool,
    /// The defaults that it changes, as they were before. A key that did not exist is null.
    old_defaults: OldDefaults,
    /// Settings as the version before spelled them; `None` if that version could not train such a model.
    old_spelling: fn(Keys) -> Option<Keys>,
}

type OldDefaults = fn(&RunFacts) -> Vec<(&'static str, Value)>;

const SAME_DEFAULTS: OldDefaults = |_| Vec::new();

/// What is known of a run when it is named, which is before its pairs are drawn.
#[derive(Default)]
pub struct RunFacts {
    pub settings: Keys,
    /// The keys whose values come from a built-in preset.
    pub built_in_keys: Vec<String>,
    /// Whether some of its defaults [follow from its task](super::Kind::defaults_for).
    pub has_task_defaults: bool,
    pub may_repeat_inputs: bool,
    pub may_repeat_pairs: bool,
}

/// A version of a learner, with the settings that it makes of some keys.
#[derive(Clone, Debug, PartialEq)]
pub struct LearnerVersion {
    pub number: u32,
    pub settings: Keys,
    /// The defaults in which it differs from today's version, and without which its checkpoints do not fit.
    pub own_defaults: Keys,
}

/// The versions that may have trained this run: today's, and then the earlier ones, newest
/// first. `is_given` tells the keys that the scenario sets from those that are left to their defaults.
pub fn versions(kind: &str, run: RunFacts, is_given: &dyn Fn(&str) -> bool) -> Vec<LearnerVersion> {
    versions_under(REVISIONS, kind, run, is_given)
}

fn versions_under(
    revisions: &[Revision],
    kind: &str,
    mut run: RunFacts,
    is_given: &dyn Fn(&str) -> bool,
) -> Vec<LearnerVersion> {
    let revisions: Vec<_> = revisions.iter().filter(|revision| revision.kinds.contains(&kind)).zip(2..).collect();
    let mut versions = Vec::new();
    let mut own_defaults = Keys::new();
    // A scenario that names a key was never run with the defaults from before that key existed.
    let mut names_a_later_key = false;
    for (revision, number) in revisions.into_iter().rev() {
        if !(revision.touches)(&run) {
            continue;
        }
        versions.push(LearnerVersion { number, settings: run.settings.clone(), own_defaults: own_defaults.clone() });
        let old_defaults = (revision.old_defaults)(&run);
        names_a_later_key |= old_defaults.iter().any(|(key, old)| old.is_null() && is_given(key));
        for (key, old) in old_defaults.into_iter().filter(|(key, _)| !names_a_later_key && !is_given(key)) {
            run.settings.insert(key.into(), old.clone());
            own_defaults.insert(key.into(), old);
        }
        let Some(earlier) = (revision.old_spelling)(run.settings) else { return versions };
        run.settings = earlier;
    }
    versions.push(LearnerVersion { number: 1, settings: run.settings, own_defaults });
    versions
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::learn::Settings;

    #[test]
    fn a_run_is_found_under_each_default_that_it_has_had() {
        let revisions = [
            Revision {
                kinds: &["net"],
                touches: |_| true,
                old_defaults: |_| vec![("hidden", json!(32)), ("rate", json!(0.1))],
                old_spelling: Some,
            },
            Revision { kinds: &["other"], touches: |_| true, old_defaults: SAME_DEFAULTS, old_spelling: Some },
            Revision {
                kinds: &["net"],
                touches: |run| run.settings["hidden"] == 128,
                old_defaults: |_| vec![("hidden", json!(64))],
                old_spelling: Some,
            },
        ];
        let found = |settings: Value, given: &str| {
            let run = RunFacts { settings: settings.settings(), ..RunFacts::default() };
            let versions = versions_under(&revisions, "net", run, &|key| key == given);
            json!(
                versions.iter().map(|it| (it.number, &it.settings["hidden"], &it.settings["rate"])).collect::<Vec<_>>()
            )
        };
        let by_default = found(json!({ "hidden": 128, "rate": 0.5 }), "rate");
        assert_eq!(by_default, json!([[3, 128, 0.5], [2, 64, 0.5], [1, 32, 0.5]]));
        assert_eq!(found(json!({ "hidden": 8, "rate": 0.2 }), "hidden"), json!([[2, 8, 0.2], [1, 8, 0.1]]));
    }
}
