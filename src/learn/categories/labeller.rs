//! Choosing which phrases of an input become labels, by Viterbi's algorithm under a trigram model.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::classes::{Classes, LabelNames, Phrases, Token};
use crate::symbol::{Alphabet, Alphabets, Symbol};

/// The extra cost, in nats, of a word that stays itself though in training it never did.
const NEVER_STAYED: f64 = 10.0;
/// Added to each entry's uses, so that one which training never used can still be chosen.
const PRIOR_USES: f64 = 0.5;

/// All that is kept of the training pairs.
#[derive(Debug, Serialize, Deserialize)]
pub struct Usage {
    /// The training alphabets, which the classes' words extend.
    pub alphabets: Alphabets,
    pub classes: Classes,
    /// How often each entry became a label.
    pub uses: Vec<u32>,
    pub trigrams: Counts,
}

/// A stretch of an input, and what the model inside reads there.
#[derive(Clone, Debug)]
pub struct Piece {
    /// A word is numbered as in the input.
    pub token: Token,
    pub span: Range<usize>,
    /// The entry behind a label; a label without one stands for an unseen word, which is copied.
    pub entry: Option<usize>,
}

/// The cheapest way to a place in the input with these last two items.
struct Path {
    history: [Item; 2],
    cost: f64,
    /// Its last piece, and the path before that among those that end where the piece begins.
    last: Option<(Piece, usize)>,
}

#[derive(Debug)]
pub struct Labeller {
    pub usage: Usage,
    pub spelling: LabelNames,
    phrases: Phrases,
    trigram: Trigram,
    /// The uses of each class, prior ones included.
    totals: Vec<f64>,
    /// The classes most of whose entries write what they read, as names do.
    copying: Vec<Symbol>,
}

impl Labeller {
    pub fn new(usage: Usage) -> Self {
        let classes = &usage.classes;
        let Alphabets { source, target } = &classes.words;
        let mut totals = vec![0.0; classes.names.len()];
        let mut lead_of_copies = vec![0; classes.names.len()];
        for (entry, &uses) in classes.entries.iter().zip(&usage.uses) {
            totals[entry.class.index()] += f64::from(uses) + PRIOR_USES;
            let is_copy = source.spell(&entry.source) == target.spell(&entry.target);
            lead_of_copies[entry.class.index()] += if is_copy { 1 } else { -1 };
        }
        Self {
            spelling: LabelNames::new(classes),
            phrases: Phrases::new(classes),
            trigram: Trigram::new(&usage.trigrams),
            totals,
            copying: (0..classes.names.len())
                .filter(|&class| lead_of_copies[class] > 0)
                .map(Symbol::from_index)
                .collect(),
            usage,
        }
    }

    /// `names` is the alphabet of the input.
    pub fn label(&self, input: &[Symbol], names: &Alphabet) -> Vec<Piece> {
        let known = &self.usage.classes.words.source;
        let unseen = Symbol::from_index(known.len());
        let words: Vec<Symbol> = input.iter().map(|&word| known.get(names.name(word)).unwrap_or(unseen)).collect();

        let mut paths: Vec<Vec<Path>> = (0..=input.len()).map(|_| Vec::new()).collect();
        paths[0].push(Path { history: [None; 2], cost: 0.0, last: None });
        for start in 0..input.len() {
            let is_copyable = words[start] == unseen && !names.is_feature(input[start]);
            for (piece, price) in self.choices(&words, start, is_copyable) {
                for before in 0..paths[start].len() {
                    let Path { history, cost, .. } = paths[start][before];
                    let next = Some(piece.token);
                    let cost = cost + price + self.trigram.cost(history, next);
                    let path = Path { history: [history[1], next], cost, last: Some((piece.clone(), before)) };
                    let rivals = &mut paths[piece.span.end];
                    match rivals.iter_mut().find(|rival| rival.history == path.history) {
                        Some(rival) if rival.cost > cost => *rival = path,
                        Some(_) => {}
                        None => rivals.push(path),
                    }
                }
            }
        }

        let whole_cost = |path: &Path| path.cost + self.trigram.cost(path.history, None);
        let best = paths[input.len()].iter().min_by(|a, b| whole_cost(a).total_cmp(&whole_cost(b)));
        let mut last = best.and_then(|path| path.last.clone());
        let mut pieces = Vec::new();
        while let Some((mut piece, before)) = last {
            last = paths[piece.span.start][before].last.clone();
            if let Token::Word(word) = &mut piece.token {
                *word = input[piece.span.start];
            }
            pieces.push(piece);
        }
        pieces.reverse();
        pieces
    }

    /// The pieces that can begin at `start`, each with its cost apart from the trigram's.
    fn choices(&self, words: &[Symbol], start: usize, is_copyable: bool) -> Vec<(Piece, f64)> {
        let word = Token::Word(words[start]);
        let price = if self.trigram.has_seen(word) { 0.0 } else { NEVER_STAYED };
        let mut choices = vec![(Piece { token: word, span: start..start + 1, entry: None }, price)];
        let mut offer = |class: Symbol, length: usize, entry: Option<usize>| {
            // The model inside has never met the label of a class that no training pair used.
            if self.trigram.has_seen(Token::label(class)) {
                let uses = entry.map_or(0, |entry| self.usage.uses[entry]);
                let share = (f64::from(uses) + PRIOR_USES) / self.totals[class.index()];
                choices.push((
                    Piece { token: Token::label(class), span: start..start + length, entry },
                    -libm::log(share),
                ));
            }
        };
        for number in self.phrases.opening(&words[start..]) {
            let entry = &self.usage.classes.entries[number];
            offer(entry.class, entry.source.len(), Some(number));
        }
        if is_copyable {
            self.copying.iter().for_each(|&class| offer(class, 1, None));
        }
        choices
    }
}

/// A token, or with `None` the start or the end of the string.
pub type Item = Option<Token>;

pub type Counts = BTreeMap<[Item; 3], u32>;

pub fn count_trigrams(string: &[Token], counts: &mut Counts) {
    let mut history = [None; 2];
    for next in string.iter().copied().map(Some).chain([None]) {
        *counts.entry([history[0], history[1], next]).or_default() += 1;
        history = [history[1], next];
    }
}

#[derive(Debug, Default)]
struct Followers {
    counts: HashMap<Item, u32>,
    total: u32,
}

/// A Witten-Bell model of the rewritten training sources: what follows each history of none, one or two items.
#[derive(Debug)]
struct Trigram(HashMap<Vec<Item>, Followers>);

impl Trigram {
    fn new(counts: &Counts) -> Self {
        let mut histories: HashMap<_, Followers> = HashMap::default();
        for (items, &count) in counts {
            for start in 0..=2 {
                let followers = histories.entry(items[start..2].to_vec()).or_default();
                *followers.counts.entry(items[2]).or_default() += count;
                followers.total += count;
            }
        }
        Self(histories)
    }

    fn has_seen(&self, token: Token) -> bool {
        self.0.get(&[][..]).is_some_and(|all| all.counts.contains_key(&Some(token)))
    }

    /// −ln P(next | history).
    fn cost(&self, history: [Item; 2], next: Item) -> f64 {
        let vocabulary = self.0.get(&[][..]).map_or(0, |all| all.counts.len());
        let mut probability = 1.0 / (vocabulary + 1) as f64;
        for followers in (0..=2).rev().map_while(|start| self.0.get(&history[start..])) {
            let count = f64::from(followers.counts.get(&next).copied().unwrap_or(0));
            let kinds = followers.counts.len() as f64;
            probability = (count + kinds * probability) / (f64::from(followers.total) + kinds);
        }
        -libm::log(probability)
    }
}
