//! Putting labels in place of the phrases that a pair has on both sides.

use std::cmp::Reverse;
use std::mem;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::classes::{Classes, Phrases, Token};
use crate::symbol::{Pair, Pairs, Symbol};

/// The symbols rewritten in one step. Tests take steps so thin that every stage is interrupted.
pub const SLICE: usize = if cfg!(test) { 400 } else { 20_000 };
/// How many target symbols after a label decide between ranks that fit alike.
const CONTEXT: usize = 6;
const VOTING_PASSES: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rewritten {
    pub source: Vec<Token>,
    pub target: Vec<Token>,
    /// The entries behind the source's labels, in order.
    pub read: Vec<usize>,
    /// The entries behind the target's labels, in order.
    written: Vec<usize>,
}

/// An entry, and where its phrases begin in a pair.
struct Slot {
    entry: usize,
    source: usize,
    target: usize,
}

/// For a label with what follows it, how often each rank would have fitted.
type Votes = HashMap<Vec<Token>, Vec<u32>>;

/// Rewrites some pairs: one pass finds the phrases, and the others settle the ranks.
#[derive(Serialize, Deserialize)]
pub struct Rewriting {
    pub classes: Classes,
    phrases: Phrases,
    pub pairs: Vec<Rewritten>,
    pass: usize,
    next: usize,
    votes: Votes,
    last_votes: Votes,
}

impl Rewriting {
    pub fn new(classes: Classes) -> Self {
        Self {
            phrases: Phrases::new(&classes),
            classes,
            pairs: Vec::new(),
            pass: 0,
            next: 0,
            votes: Votes::default(),
            last_votes: Votes::default(),
        }
    }

    /// Does a slice of the work; true once all is done.
    pub fn step(&mut self, pairs: &Pairs) -> bool {
        let mut work = 0;
        while work < SLICE && self.pass <= VOTING_PASSES {
            if self.next == pairs.len() {
                self.pass += 1;
                self.next = 0;
                self.last_votes = mem::take(&mut self.votes);
                continue;
            }
            let pair = pairs.get(self.next);
            if self.pass == 0 {
                self.pairs.push(self.labelled(pair));
            } else {
                rank(&mut self.pairs[self.next], &self.classes, &self.last_votes, &mut self.votes);
            }
            work += 1 + pair.source.len() + pair.target.len();
            self.next += 1;
        }
        self.pass > VOTING_PASSES
    }

    /// Rewrites one more pair, which has no vote.
    pub fn rewrite(&self, pair: Pair<'_>) -> Rewritten {
        let mut rewritten = self.labelled(pair);
        rank(&mut rewritten, &self.classes, &self.last_votes, &mut Votes::default());
        rewritten
    }

    /// With every rank still 0.
    fn labelled(&self, pair: Pair<'_>) -> Rewritten {
        let entries = &self.classes.entries;
        let mut slots = self.slots(pair);
        let mut side = |words: &[Symbol], span: &dyn Fn(&Slot) -> [usize; 2]| {
            slots.sort_by_key(span);
            let mut tokens = Vec::with_capacity(words.len());
            let mut done = 0;
            for slot in &slots {
                let [start, length] = span(slot);
                tokens.extend(words[done..start].iter().copied().map(Token::Word));
                tokens.push(Token::label(entries[slot.entry].class));
                done = start + length;
            }
            tokens.extend(words[done..].iter().copied().map(Token::Word));
            (tokens, slots.iter().map(|slot| slot.entry).collect())
        };
        let (source, read) = side(pair.source, &|slot| [slot.source, entries[slot.entry].source.len()]);
        let (target, written) = side(pair.target, &|slot| [slot.target, entries[slot.entry].target.len()]);
        Rewritten { source, target, read, written }
    }

    /// The longest entries first, then the leftmost; none overlaps another.
    fn slots(&self, pair: Pair<'_>) -> Vec<Slot> {
        let entries = &self.classes.entries;
        let mut candidates = Vec::new();
        for source in 0..pair.source.len() {
            for entry in self.phrases.opening(&pair.source[source..]) {
                let length = entries[entry].source.len() + entries[entry].target.len();
                candidates.push((Reverse(length), source, entry));
            }
        }
        candidates.sort_unstable();

        let mut free_source = vec![true; pair.source.len()];
        let mut free_target = vec![true; pair.target.len()];
        let mut slots = Vec::new();
        for rivals in candidates.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let placed = rivals.iter().filter_map(|&(_, source, entry)| {
                if free_source[source..][..entries[entry].source.len()].contains(&false) {
                    return None;
                }
                let phrase = &entries[entry].target;
                let mut places = pair.target.windows(phrase.len()).zip(free_target.windows(phrase.len()));
                let target = places.position(|(words, free)| words == phrase && !free.contains(&false))?;
                Some(Slot { entry, source, target })
            });
            let Some(slot) = placed.min_by_key(|slot| (slot.target, entries[slot.entry].class)) else { continue };
            free_source[slot.source..][..entries[slot.entry].source.len()].fill(false);
            free_target[slot.target..][..entries[slot.entry].target.len()].fill(false);
            slots.push(slot);
        }
        slots
    }
}

/// Gives the target's labels their ranks. Where equal phrases make several fit, it takes the one
/// that fitted most often in such a place in the last pass, so that like pairs are ranked alike.
fn rank(pair: &mut Rewritten, classes: &Classes, last_votes: &Votes, votes: &mut Votes) {
    let unranked = |token: &Token| match *token {
        Token::Label { class, .. } => Token::label(class),
        word => word,
    };
    let plain: Vec<Token> = pair.target.iter().map(unranked).collect();
    let labels = (0..plain.len()).filter(|&place| matches!(plain[place], Token::Label { .. }));
    let mut unwritten: Vec<_> = pair.read.iter().map(|&entry| &classes.entries[entry]).collect();
    for (place, &entry) in labels.zip(&pair.written) {
        let entry = &classes.entries[entry];
        let context = &plain[place..plain.len().min(place + 1 + CONTEXT)];
        let queue: Vec<usize> = (0..unwritten.len()).filter(|&at| unwritten[at].class == entry.class).collect();
        let fitting = (0..queue.len()).filter(|&rank| unwritten[queue[rank]].target == entry.target);

        let tally = votes.entry(context.to_vec()).or_default();
        tally.resize(tally.len().max(queue.len()), 0);
        fitting.clone().for_each(|rank| tally[rank] += 1);

        let earlier = last_votes.get(context);
        let support = |rank: usize| earlier.and_then(|tally| tally.get(rank)).copied().unwrap_or(0);
        if let Some(rank) = fitting.min_by_key(|&rank| Reverse(support(rank))) {
            unwritten.remove(queue[rank]);
            pair.target[place] = Token::Label { class: entry.class, rank: rank as u32 };
        }
    }
}
