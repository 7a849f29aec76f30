//! The names under which a store files a run. What is hashed here must never change.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::learn::{Keys, LearnerVersion, Search, Settings, version_with_own_search};
use crate::task::Draw;

/// A hash of all that a run's training depends on, as 32 hexadecimal digits. It names the run's folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunName(pub String);

/// Tells apart runs that have one training but differ in search or extraction, and so in their results.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResultKey(blake3::Hash);

/// A folder in which a store may have a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub name: RunName,
    /// The version of the learner that trains, or trained, under this name.
    pub version: u32,
    /// The run's own search, if its results are in a folder inside this one.
    pub inner_search: Option<Search>,
    /// Translab 0.1.0 filed a run with `extract` apart, and kept the machine's figures but not the machine.
    pub is_extraction: bool,
}

/// The part of a run's names that its model decides.
#[derive(Debug)]
pub struct Spellings(Vec<Spelling>);

#[derive(Debug)]
struct Spelling {
    /// What is hashed.
    text: String,
    version: u32,
    inner_search: Option<Search>,
    /// Translab 0.1.0 filed runs under it.
    is_of_first_release: bool,
}

/// Settings as text, in the one order that names are made from.
pub fn canonical(settings: Keys) -> String {
    let mut settings = Value::from(settings);
    settings.sort_all_objects();
    settings.to_string()
}

impl Spellings {
    pub fn new(kind: &str, versions: Vec<LearnerVersion>, search: Option<Search>) -> Self {
        let mut spellings = Vec::new();
        for LearnerVersion { number: version, mut settings, .. } in versions {
            let spell = |settings: &Keys| format!("{kind} {version} {}", canonical(settings.clone()));
            let is_of_first_release = version == 1;
            let shown = if search.is_some() { version_with_own_search(kind, version) } else { version };
            spellings.push(Spelling {
                text: spell(&settings),
                version: shown,
                inner_search: search,
                is_of_first_release,
            });
            // Translab 0.1.0 trained a model for each search.
            if let Some(search) = search.filter(|_| is_of_first_release) {
                settings.extend(search.settings());
                spellings.push(Spelling { text: spell(&settings), version, inner_search: None, is_of_first_release });
            }
        }
        Self(spellings)
    }

    /// Where a run may be: today's place, and then the earlier ones, newest version first.
    pub fn places(&self, task: blake3::Hash, draw: Draw) -> Vec<Place> {
        let mut places = Vec::new();
        for &Spelling { ref text, version, inner_search, is_of_first_release } in &self.0 {
            let text = format!("{} {} {text}", draw.seed, draw.fold.unwrap_or(0));
            let name = RunName::of(blake3::Hasher::new().update(task.as_bytes()).update(text.as_bytes()).finalize());
            let extraction =
                is_of_first_release.then(|| RunName::of(blake3::hash(format!("{name} extract 1").as_bytes())));
            places.push(Place { name, version, inner_search, is_extraction: false });
            places.extend(extraction.map(|name| Place { name, version, inner_search, is_extraction: true }));
        }
        places
    }
}

impl RunName {
    fn of(hash: blake3::Hash) -> Self {
        Self(hash.to_hex()[..32].to_owned())
    }
}

impl fmt::Display for RunName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl ResultKey {
    pub fn new(places: &[Place], extracts: bool) -> Self {
        let mut hasher = blake3::Hasher::new();
        for place in places {
            hasher.update(format!("{} {:?} ", place.name, place.inner_search).as_bytes());
        }
        Self(hasher.update(&[extracts.into()]).finalize())
    }
}
