//! Finding classes in the training pairs.
//!
//! 1. [`links`]: align the words of each pair, and note which word is translated by which phrase.
//! 2. [`clusters`]: gather those entries that have the same neighbours, on both sides.
//! 3. Purify: drop the entries whose labels would give one source two translations.

mod clusters;
mod links;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use self::clusters::Clustering;
use self::links::{Lexicon, WordAligner};
use super::classes::{Classes, Entry, Token};
use super::rewriting::{Rewriting, Rewritten};
use crate::symbol::{Alphabet, Alphabets, Pairs};
use crate::task::{TrainingSet, occurrences};

/// Each clustering but the first sees the classes of the last in place of neighbouring words.
const CLUSTERINGS: usize = 3;
const PURIFICATIONS: usize = 5;

#[derive(Serialize, Deserialize)]
pub enum ClassSearch {
    Aligning(WordAligner),
    Clustering { lexicon: Lexicon, clustering: Clustering, round: usize },
    Purifying { rewriting: Box<Rewriting>, round: usize },
}

impl ClassSearch {
    pub fn new(alphabets: &Alphabets) -> Self {
        Self::Aligning(WordAligner::new(alphabets))
    }

    /// Does a slice of the work, and gives the classes once they are found.
    pub fn step(&mut self, data: &TrainingSet) -> Option<Classes> {
        match self {
            Self::Aligning(aligner) => {
                let lexicon = aligner.step(data)?;
                let clustering = Clustering::new(&lexicon, &data.pairs, &[]);
                *self = Self::Clustering { lexicon, clustering, round: 1 };
            }
            Self::Clustering { lexicon, clustering, round } => {
                let clusters = clustering.step()?;
                if *round < CLUSTERINGS {
                    *round += 1;
                    *clustering = Clustering::new(lexicon, &data.pairs, &clusters);
                    return None;
                }
                let entries = |cluster: &Vec<usize>| cluster.iter().map(|&at| lexicon.entries[at].clone()).collect();
                let classes = named(clusters.iter().map(entries).collect(), &data.alphabets);
                *self = Self::Purifying { rewriting: Box::new(Rewriting::new(classes)), round: 1 };
            }
            Self::Purifying { rewriting, round } => {
                if !rewriting.step(&data.pairs) {
                    return None;
                }
                let impure = impure_entries(&rewriting.pairs, &data.pairs);
                let mut groups = vec![Vec::new(); rewriting.classes.names.len()];
                for (_, entry) in rewriting.classes.entries.iter().enumerate().filter(|(at, _)| !impure.contains(at)) {
                    groups[entry.class.index()].push(entry.clone());
                }
                let classes = named(groups, &data.alphabets);
                if impure.is_empty() || *round == PURIFICATIONS {
                    return Some(classes);
                }
                *round += 1;
                **rewriting = Rewriting::new(classes);
            }
        }
        None
    }
}

/// A class for each group of two entries or more, named after its first word.
fn named(groups: Vec<Vec<Entry>>, words: &Alphabets) -> Classes {
    let mut names = Alphabet::default();
    let mut entries = Vec::new();
    for group in groups.into_iter().filter(|group| group.len() > 1) {
        let mut name = words.source.spell(&group[0].source).to_uppercase();
        while names.get(&name).is_some() {
            name.push('\'');
        }
        let class = names.intern(&name);
        entries.extend(group.into_iter().map(|entry| Entry { class, ..entry }));
    }
    Classes { names, words: words.clone(), entries }
}

/// Where one labelled source has several targets, a pair outside the commonest is blamed on its
/// one entry that the commonest never uses, if there is just one. An input's rarer outputs have no say,
/// or they would vouch for the entries that make its commonest go wrong.
fn impure_entries(rewritten: &[Rewritten], pairs: &Pairs) -> BTreeSet<usize> {
    let mut by_source: BTreeMap<&[Token], BTreeMap<&[Token], Vec<&Rewritten>>> = BTreeMap::new();
    for (pair, _) in rewritten.iter().zip(occurrences(pairs)).filter(|(_, occurs)| occurs.count == occurs.commonest) {
        by_source.entry(&pair.source).or_default().entry(&pair.target).or_default().push(pair);
    }
    let mut impure = BTreeSet::new();
    for targets in by_source.into_values().filter(|targets| targets.len() > 1) {
        let mut groups: Vec<_> = targets.into_values().collect();
        groups.sort_by_key(|group| Reverse(group.len()));
        let trusted: BTreeSet<usize> = groups[0].iter().flat_map(|pair| &pair.read).copied().collect();
        for pair in groups[1..].iter().flatten() {
            let suspects: BTreeSet<usize> = pair.read.iter().copied().filter(|at| !trusted.contains(at)).collect();
            if suspects.len() == 1 {
                impure.extend(suspects);
            }
        }
    }
    impure
}
