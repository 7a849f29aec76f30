//! What the joint learner has learned, and how it reads an input and ranks the outputs.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::corpus::{Corpus, Letters, UNKNOWN};
use super::decode::{Decoder, Goal, Scorers};
use super::inputs::Inputs;
use super::keys::JointRecipe;
use super::network::Network;
use super::ngram::Ngram;
use super::repeats::Repeats;
use crate::codec::{self, DecodeError};
use crate::fst::Rejection;
use crate::learn::Answer;
use crate::learn::model::cost_of_any;
use crate::symbol::{Alphabets, Pair, Symbol};

/// All that is stored. The n-gram is counted again on loading: the labellings are a twentieth of
/// its size, and counting takes about as long as reading it would.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredModel {
    pub keys: JointRecipe,
    pub alphabets: Alphabets,
    pub corpus: Arc<Corpus>,
    #[serde(default, skip_serializing_if = "Repeats::is_empty")]
    pub repeats: Arc<Repeats>,
    /// Forward, then backward; none until they have had some training.
    pub networks: Option<[Network; 2]>,
    /// As given or as chosen.
    pub ngram_weight: f32,
}

#[derive(Clone)]
pub struct JointModel {
    pub stored: StoredModel,
    pub letters: Arc<Letters>,
    inputs: Inputs,
    pub ngram: Arc<Ngram>,
    /// An unknown symbol is written as it is.
    pub copies: bool,
}

/// An input as letters, closed by the end mark.
#[derive(Default)]
pub struct Reading {
    pub letters: Vec<Symbol>,
    /// The place in the input that each letter comes from.
    pub places: Vec<usize>,
}

impl JointModel {
    pub fn new(stored: StoredModel, letters: Arc<Letters>, ngram: Arc<Ngram>) -> Self {
        let inputs = Inputs::new(&stored.keys, letters.len(), stored.alphabets.target.len());
        Self { copies: stored.corpus.mostly_copies(&letters), stored, letters, inputs, ngram }
    }

    pub fn load(saved: &[u8]) -> Result<Self, DecodeError> {
        let mut stored: StoredModel = codec::decode(saved)?;
        let StoredModel { keys, alphabets, corpus, repeats, networks, .. } = &mut stored;
        let letters = Letters::new(alphabets, keys.split_syllables);
        let inputs = Inputs::new(keys, letters.len(), alphabets.target.len());
        let is_sound = keys.is_in_range()
            && Arc::get_mut(corpus).is_some_and(|corpus| corpus.restore(&letters, alphabets.target.len()))
            && repeats.suits(&letters, alphabets.target.len())
            && networks.iter().flatten().all(|net| net.has_shape(inputs.len(), keys.hidden, corpus.tokens.len()));
        if !is_sound {
            return Err(DecodeError::invalid("its parts do not fit together"));
        }
        let ngram = Arc::new(Ngram::new(keys, corpus));
        Ok(Self::new(stored, Arc::new(letters), ngram))
    }

    pub fn weights(&self) -> usize {
        let StoredModel { keys, corpus, networks, .. } = &self.stored;
        networks.iter().flatten().count() * keys.hidden * (self.inputs.len() + corpus.tokens.len())
    }

    pub fn scorers(&self) -> Scorers<'_> {
        let StoredModel { ref keys, ref corpus, ref networks, ngram_weight, .. } = self.stored;
        Scorers { keys, corpus, ngram: &self.ngram, ngram_weight, networks: networks.as_ref(), inputs: &self.inputs }
    }

    pub fn read(&self, input: &[Symbol], alphabets: &Alphabets, reading: &mut Reading) {
        let Reading { letters, places } = reading;
        letters.clear();
        places.clear();
        for place in Letters::order(input, &alphabets.source) {
            let symbol = input[place];
            match self.letters.of(symbol) {
                Some(known) => letters.extend(known),
                None if alphabets.source.is_feature(symbol) => continue,
                None if self.copies => {}
                None => letters.extend(self.letters.names().resembling(alphabets.source.name(symbol))),
            }
            if letters.len() == places.len() {
                letters.push(UNKNOWN);
            }
            places.resize(letters.len(), place);
        }
        letters.push(self.letters.end());
        places.push(input.len());
    }

    /// An input has no translation if all its letters are skipped.
    pub fn rejection(&self, input: &[Symbol], reading: &Reading, alphabets: &Alphabets) -> Option<Rejection> {
        let (features, letters) = alphabets.source.split_features(input);
        let places = features.len()..input.len();
        let mut read = reading.letters.iter().zip(&reading.places).filter(|(_, place)| places.contains(place));
        (!self.copies && !letters.is_empty() && read.all(|(&letter, _)| letter == UNKNOWN))
            .then_some(Rejection::UnknownSymbol { position: places.start })
    }

    /// What a labelling writes.
    pub fn write(
        &self,
        tokens: &[Option<u32>],
        input: &[Symbol],
        reading: &Reading,
        to: &mut Alphabets,
    ) -> Vec<Symbol> {
        let mut output = Vec::with_capacity(tokens.len());
        for (token, &place) in tokens.iter().zip(&reading.places) {
            match (token, input.get(place)) {
                (&Some(token), _) => output.extend(&self.stored.corpus.token(token).label),
                (None, Some(&unknown)) if self.copies => output.push(to.target.intern(to.source.name(unknown))),
                (None, _) => {}
            }
        }
        output
    }
}

/// The search keeps at least this many labellings, and this many for each answer, since several write one output.
pub const WIDTH: usize = 48;
const WIDTH_FOR_EACH: usize = 4;
/// On a very long input it keeps fewer, so that they hold no more tokens than this.
const MAX_TOKENS: usize = 4_000_000;
/// Rare answers lie far behind the best.
pub const WIDE_MARGIN: f32 = 30.0;

/// Finds several answers for one input, and what any answer costs.
///
/// An output scores as its best labelling does. That score is a weighted sum of log probabilities; their
/// mean, times the [`sharpness`] and normalised over the outputs that a wide search finds, gives the cost
/// −ln p(output | input).
///
/// For an input with a repeated pair, each output that training had weighs its count, and any other weighs that p.
pub struct Ranker<'a> {
    model: &'a JointModel,
    narrow: Decoder<'a>,
    wide: Decoder<'a>,
    width: usize,
    reading: Reading,
    /// For the input last read, what puts the cost of a labelling on the scale of the counts.
    shift: f32,
}

impl<'a> Ranker<'a> {
    pub fn new(model: &'a JointModel, answers: usize) -> Self {
        let keys = &model.stored.keys;
        let width = WIDTH.max(WIDTH_FOR_EACH * answers).max(keys.beam);
        let wide = Decoder::with_beam(model.scorers(), width, WIDE_MARGIN.max(keys.margin));
        Self { model, narrow: Decoder::new(model.scorers()), wide, width, reading: Reading::default(), shift: 0.0 }
    }

    /// The costs of some pairs that all have one input.
    pub fn costs(&mut self, pairs: &[Pair<'_>], alphabets: &mut Alphabets) -> Vec<f32> {
        let found = self.found(pairs[0].source, alphabets);
        if self.model.rejection(pairs[0].source, &self.reading, alphabets).is_some() {
            return vec![f32::INFINITY; pairs.len()];
        }
        let total = log_total(&found);
        let cost = |&pair: &Pair<'_>| match found.iter().find(|answer| answer.output == pair.target) {
            Some(answer) => cost_of_any(&[answer.cost + total]),
            // An output that the search missed is not in the total yet: its p is x / (1 + x).
            None => {
                let cost = self.missed(pair, alphabets) + total;
                cost.max(0.0) + libm::log1pf(libm::expf(-cost.abs()))
            }
        };
        pairs.iter().map(cost).collect()
    }

    /// The cost, not normalised, of a target of the input last read.
    fn missed(&mut self, pair: Pair<'_>, alphabets: &mut Alphabets) -> f32 {
        let goal = Goal { target: pair.target, copies: self.model.copies };
        let labellings = self.wide.ranked_towards(&self.reading.letters, Some(goal));
        let Some(best) = labellings.first() else { return f32::INFINITY };
        let output = self.model.write(&best.tokens, pair.source, &self.reading, alphabets);
        // The search does not check what an unknown letter writes.
        if output != pair.target {
            return f32::INFINITY;
        }
        self.mean_cost(best.score) + self.shift
    }

    /// All that the search finds, best first, with costs that are not normalised.
    pub fn found(&mut self, input: &[Symbol], alphabets: &mut Alphabets) -> Vec<Answer> {
        self.model.read(input, alphabets, &mut self.reading);
        self.wide.width = self.width.min(MAX_TOKENS / self.reading.letters.len()).max(1);
        let mut labellings = self.narrow.ranked(&self.reading.letters);
        labellings.truncate(1);
        labellings.extend(self.wide.ranked(&self.reading.letters));
        labellings.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut seen = HashSet::new();
        let mut answers = Vec::new();
        for labelling in labellings {
            let output = self.model.write(&labelling.tokens, input, &self.reading, alphabets);
            if seen.insert(output.clone()) {
                answers.push(Answer { output, cost: self.mean_cost(labelling.score) });
            }
        }
        self.behind_counted(answers)
    }

    /// Puts first the outputs that were counted for the input last read.
    fn behind_counted(&mut self, mut found: Vec<Answer>) -> Vec<Answer> {
        let counted = self.model.stored.repeats.outputs(&self.reading.letters);
        self.shift = if counted.is_empty() { 0.0 } else { log_total(&found) };
        found.retain(|answer| counted.iter().all(|it| it.output != answer.output));
        found.iter_mut().for_each(|answer| answer.cost += self.shift);
        let known = counted.iter().map(|it| Answer { output: it.output.clone(), cost: -libm::logf(it.count as f32) });
        known.chain(found).collect()
    }

    fn mean_cost(&self, score: f32) -> f32 {
        let StoredModel { networks, ngram_weight, corpus, .. } = &self.model.stored;
        let weights = ngram_weight + networks.iter().flatten().count() as f32;
        -score * sharpness(corpus.text.len()) / weights.max(f32::MIN_POSITIVE)
    }
}

/// The more letters a model has learned from, the faster its confidence outgrows its accuracy. The constants were
/// chosen on dev and held-out training words, for lexicons of 500 to 120,000 words.
fn sharpness(letters: usize) -> f32 {
    libm::powf(5_000.0 / letters.max(5_000) as f32, 0.05)
}

/// ln Σ e^−cost.
fn log_total(answers: &[Answer]) -> f32 {
    let least = answers.iter().map(|answer| answer.cost).fold(f32::INFINITY, f32::min);
    libm::logf(answers.iter().map(|answer| libm::expf(least - answer.cost)).sum()) - least
}
