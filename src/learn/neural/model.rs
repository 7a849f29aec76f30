//! A trained net on the tape as a translator.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::architecture::{Architecture, MAX_BEAM, MAX_LENGTH};
use super::tokenizer::{Tokenizer, Vocabulary};
use super::trace::Decoding;
use crate::codec::{self, DecodeError};
use crate::fst::Rejection;
use crate::learn::view::Trace;
use crate::learn::{Answer, Facts, Model, Note, Search, Translation};
use crate::nn::epochs::mismatch;
use crate::nn::network::{target_loss, teacher_forced};
use crate::nn::search::{BeamSearch, Hypothesis};
use crate::nn::{Blueprint, END, Example, Export, Loss, Pool, Tape, Token, Weights};
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::TrainingSet;
use crate::text::thousands;

/// The size of a search's batch: its sources' tokens, times the beam.
const BATCH_TOKENS: usize = 1024;
const TOO_LONG: Rejection = Rejection::TooLong { limit: MAX_LENGTH };

/// All of a model but its weights.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Design<A: Architecture> {
    architecture: A,
    pub alphabets: Alphabets,
    #[serde(rename = "spelling")]
    tokenizer: A::Tokenizer,
    beam: u8,
    /// An output is cut off after `stretch` steps for each of its source's, and `longest_target` more.
    stretch: u16,
    longest_target: u16,
}

impl<A: Architecture> Design<A> {
    pub fn new(architecture: A, beam: u8, data: &TrainingSet) -> Self {
        let [sources, targets] = [data.pairs.sources(), data.pairs.targets()];
        let stretch = 2 + targets.symbols().len().div_ceil(sources.symbols().len() + sources.len()) as u16;
        let alphabets = data.alphabets.clone();
        let longest_target = targets.longest() as u16;
        Self { architecture, alphabets, tokenizer: Tokenizer::new(data), beam, stretch, longest_target }
    }

    pub fn example(&self, pair: Pair<'_>, alphabets: &Alphabets) -> Option<Example> {
        let source = self.tokenizer.source(pair.source, alphabets);
        Some(Example { source, target: self.tokenizer.target(pair, alphabets)? })
    }
}

pub struct NetModel<A: Architecture> {
    pub design: Arc<Design<A>>,
    pub network: Arc<A::Network>,
    pub weights: Weights,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Stored<'a, A: Architecture> {
    design: Arc<Design<A>>,
    weights: Cow<'a, Weights>,
}

impl<A: Architecture> NetModel<A> {
    pub fn load(saved: &[u8]) -> Result<Self, DecodeError> {
        let Stored::<A> { design, weights } = codec::decode(saved)?;
        let vocabulary = Vocabulary::of(&design.alphabets);
        if design.architecture.check().is_err() || design.beam == 0 || !design.tokenizer.fits(vocabulary) {
            return Err(mismatch());
        }
        let mut blueprint = Blueprint::default();
        let network = Arc::new(design.architecture.build(vocabulary, &mut blueprint));
        if weights.fit(&blueprint) {
            Ok(Self { design, network, weights: weights.into_owned() })
        } else {
            Err(mismatch())
        }
    }

    fn search(
        &self,
        sources: &[Vec<Token>],
        beam: usize,
        count: usize,
        floor: f32,
        pool: &Pool,
    ) -> Vec<Vec<Hypothesis>> {
        let Design { tokenizer, stretch, longest_target, .. } = &*self.design;
        let cap = &|source: &[Token]| usize::from(*stretch) * source.len() + usize::from(*longest_target);
        let forbid =
            &|source: &[Token], written: &[Token], scores: &mut [f32]| tokenizer.forbid(source, written, scores);
        BeamSearch { network: &*self.network, weights: &self.weights, beam, count, floor, cap, forbid }
            .run(sources, pool)
    }

    /// The output that each input is translated as; `None` for one that is too long.
    fn best(&self, inputs: &[&[Symbol]], alphabets: &Alphabets) -> Vec<Option<Hypothesis>> {
        let beam = usize::from(self.design.beam);
        let pool = Pool::default();
        let mut best = vec![None; inputs.len()];
        let mut waiting: Vec<usize> = (0..inputs.len()).filter(|&input| inputs[input].len() <= MAX_LENGTH).collect();
        waiting.sort_by_key(|&input| inputs[input].len());
        while let Some(&longest) = waiting.last() {
            let batch_size = (BATCH_TOKENS / beam / (inputs[longest].len() + 1)).max(1);
            let batch = waiting.split_off(waiting.len().saturating_sub(batch_size));
            let sources: Vec<_> =
                batch.iter().map(|&input| self.design.tokenizer.source(inputs[input], alphabets)).collect();
            for (input, found) in batch.into_iter().zip(self.search(&sources, beam, 1, f32::NEG_INFINITY, &pool)) {
                best[input] = Some(found.into_iter().next().unwrap_or_default());
            }
        }
        best
    }

    /// The keys that shape the network.
    fn keys(&self) -> Vec<(String, String)> {
        let Value::Object(keys) = json!(self.design.architecture) else { return Vec::new() };
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        keys.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key, text(value))).collect()
    }
}

fn note(hypothesis: &Hypothesis) -> Option<Note> {
    (hypothesis.tokens.last() != Some(&END)).then_some(Note::Capped)
}

impl<A: Architecture> Model for NetModel<A> {
    fn alphabets(&self) -> &Alphabets {
        &self.design.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation> {
        let mut translations = Vec::with_capacity(inputs.len());
        for (best, input) in self.best(inputs, alphabets).into_iter().zip(inputs) {
            translations.push(match best {
                Some(best) => Translation {
                    output: self.design.tokenizer.output(&best.tokens, input, alphabets),
                    note: note(&best),
                },
                None => Err(TOO_LONG).into(),
            });
        }
        translations
    }

    /// The model's own translation always comes first, and a wider search finds those that cost more. Cheaper
    /// ones are left out. They are mostly truncated outputs, since every symbol adds to the cost.
    fn rank(&self, input: &[Symbol], count: usize, alphabets: &mut Alphabets) -> Option<Vec<Answer>> {
        const WIDEST: usize = 400;
        let Some(Some(best)) = self.best(&[input], alphabets).pop() else { return Some(Vec::new()) };
        let tokenizer = &self.design.tokenizer;
        let output = tokenizer.output(&best.tokens, input, alphabets);
        // The search has not charged an output that it cut off for ending there.
        let cost = match note(&best) {
            Some(_) => self.costs(&[Pair { source: input, target: &output }], alphabets)?[0],
            None => best.cost,
        };
        let mut answers = vec![Answer { output, cost }];
        if count > 1 {
            // Twice as many, since several ways of writing may come to one output.
            let beam = count.saturating_mul(2).clamp(self.design.beam.into(), WIDEST);
            let source = [tokenizer.source(input, alphabets)];
            for other in self.search(&source, beam, beam, cost, &Pool::default()).concat() {
                let output = tokenizer.output(&other.tokens, input, alphabets);
                if other.cost >= cost && note(&other).is_none() && answers.iter().all(|answer| answer.output != output)
                {
                    answers.push(Answer { output, cost: other.cost });
                }
            }
        }
        answers.truncate(count);
        Some(answers)
    }

    fn costs(&self, pairs: &[Pair<'_>], alphabets: &Alphabets) -> Option<Vec<f32>> {
        let pool = Pool::default();
        let cost = |&pair: &Pair<'_>| {
            let is_short = pair.source.len().max(pair.target.len()) <= MAX_LENGTH;
            let example = [self.design.example(Some(pair).filter(|_| is_short)?, alphabets)?];
            let mut tape = Tape::new(&self.weights, &pool, None);
            let scores = teacher_forced(&*self.network, &mut tape, &example);
            Some(
                target_loss(&mut tape, scores, [&example[0].target[..]], Loss { smoothing: 0.0, scale: 1.0 }).cost
                    as f32,
            )
        };
        Some(pairs.iter().map(|pair| cost(pair).unwrap_or(f32::INFINITY)).collect())
    }

    fn with_search(&self, search: Search) -> Option<Box<dyn Model>> {
        let beam = search.beam.clamp(1, MAX_BEAM.into()) as u8;
        let design = Arc::new(Design { beam, ..Design::clone(&self.design) });
        Some(Box::new(Self { design, network: self.network.clone(), weights: self.weights.clone() }))
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&Stored { design: self.design.clone(), weights: Cow::Borrowed(&self.weights) })
    }

    fn facts(&self) -> Facts {
        let weights = self.weights.matrices().map(|matrix| matrix.rows() * matrix.columns()).sum::<usize>();
        let keys: Vec<_> = self.keys().into_iter().map(|(key, value)| format!("{key} {value}")).collect();
        vec![("weights", thousands(weights)), (A::KIND, keys.join(", ")), ("beam", self.design.beam.to_string())]
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        let tokenizer = &self.design.tokenizer;
        let Some(best) = self.best(&[input], alphabets).pop().flatten().filter(|best| !best.tokens.is_empty()) else {
            let remarks = vec![Note::Rejected(TOO_LONG).explain(input, &alphabets.source)];
            return (input.len() > MAX_LENGTH).then(|| Trace { remarks, ..Trace::default() });
        };
        let pool = Pool::default();
        let mut tape = Tape::new(&self.weights, &pool, None);
        tape.watch();
        let example = [Example { source: tokenizer.source(input, alphabets), target: best.tokens.clone() }];
        let scores = teacher_forced(&*self.network, &mut tape, &example);
        let target = target.filter(|target| target.len() <= MAX_LENGTH);
        // Several sequences of tokens can spell the target. If the net's is one, none of its steps is marked.
        let spells_target =
            target.is_some_and(|target| target == tokenizer.output(&best.tokens, input, &mut alphabets.clone()));
        let wanted = target.and_then(|target| tokenizer.target(Pair { source: input, target }, alphabets));
        let mut trace = A::trace(&Decoding {
            input,
            alphabets,
            source: &example[0].source,
            written: &best.tokens,
            wanted: if spells_target { Some(&best.tokens) } else { wanted.as_deref() },
            notes: tape.take_notes(),
            scores: &tape[scores],
            name: &|token| tokenizer.name(token, alphabets),
        });

        trace.remarks.extend(note(&best).map(|note| note.explain(input, &alphabets.source)));
        trace.remarks.push(format!("the net gives this output a probability of {:.2}", libm::expf(-best.cost)));
        if target.is_some() && wanted.is_none() {
            trace
                .remarks
                .push("the target holds a symbol that no training target had, so the net cannot write it".into());
        }
        let mut unknown = input.to_vec();
        unknown.retain(|symbol| symbol.index() >= self.design.alphabets.source.len());
        if !unknown.is_empty() {
            trace.remarks.push(format!("not seen in training: {}", alphabets.source.spell(&unknown)));
        }
        Some(trace)
    }

    fn export(&self) -> Option<Export> {
        let mut export = Export::of(&self.weights);
        export.setting("kind", A::KIND);
        export.settings.extend(self.keys());
        Some(export)
    }
}
