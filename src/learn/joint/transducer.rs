//! The n-gram as a weighted transducer, and the alignments that it was counted from.

use super::corpus::Token;
use super::trained::JointModel;
use crate::fst::{Alignments, Link, WeightedArc, WeightedTransducer};
use crate::symbol::Alphabets;

impl JointModel {
    /// A state for each history and an arc for each token counted after it. Backing off is an ε-arc, as is
    /// usual, so a path may also back off where it need not.
    pub(super) fn ngram_transducer(&self) -> WeightedTransducer {
        let ngram = &self.ngram;
        let mut numbers = vec![0; ngram.len() + 2];
        let mut end = 0;
        for history in ngram.histories() {
            numbers[history as usize] = end;
            end += 1;
        }
        let mut arcs = Vec::new();
        for history in ngram.histories() {
            let from = numbers[history as usize];
            for (token, log_probability, next) in ngram.continuations(history) {
                let closes = token >= self.stored.corpus.first_closing();
                let to = if closes { end } else { numbers[next as usize] };
                arcs.push(WeightedArc { from, to, link: Some(token), cost: -log_probability });
            }
            if let Some((log_backoff, shorter)) = ngram.backoff(history) {
                arcs.push(WeightedArc { from, to: numbers[shorter as usize], link: None, cost: -log_backoff });
            }
        }
        WeightedTransducer { alphabets: self.letters_and_symbols(), links: self.links(), arcs, end }
    }

    pub(super) fn training_alignments(&self) -> Alignments {
        let corpus = &self.stored.corpus;
        let pairs = corpus.starts().into_iter().map(|start| corpus.labelling(start as usize).to_vec()).collect();
        Alignments { alphabets: self.letters_and_symbols(), links: self.links(), pairs }
    }

    fn letters_and_symbols(&self) -> Alphabets {
        Alphabets { source: self.letters.names().with_features_shown(), target: self.stored.alphabets.target.clone() }
    }

    /// One for each token. The end mark reads nothing.
    fn links(&self) -> Vec<Link> {
        let link = |token: &Token| Link {
            read: Some(token.letter).filter(|&it| it != self.letters.end()),
            write: token.label.clone(),
        };
        self.stored.corpus.tokens.iter().map(link).collect()
    }
}
