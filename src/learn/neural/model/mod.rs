//! A trained net on the tape as a translator.

mod costs;

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::architecture::{Architecture, MAX_BEAM, MAX_LENGTH};
use super::footprint::BATCH_TOKENS;
use super::tokenizer::{Tokenizer, Vocabulary, check_input};
use super::trace::Decoding;
use crate::codec::{self, DecodeError};
use crate::cores;
use crate::fst::Rejection;
use crate::learn::view::Trace;
use crate::learn::{Facts, Model, Note, Search, Translation};
use crate::nn::calibration::Calibration;
use crate::nn::epochs::mismatch;
use crate::nn::network::teacher_forced;
use crate::nn::search::{BeamSearch, Hypothesis};
use crate::nn::{Blueprint, Example, Export, Pool, Tape, Token, Weights};
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::TrainingSet;
use crate::text::thousands;

/// All of a model but its weights.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Design<A: Architecture> {
    architecture: A,
    pub alphabets: Alphabets,
    #[serde(rename = "spelling")]
    pub tokenizer: A::Tokenizer,
    beam: u8,
    /// An output is cut off after `stretch` steps for each of its source's, and `longest_target` more.
    stretch: u16,
    longest_target: u16,
    /// None until training is over, and in older models, which must be saved as they were.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    calibration: Option<Calibration>,
}

impl<A: Architecture> Design<A> {
    pub fn new(architecture: A, beam: u8, data: &TrainingSet) -> Self {
        let [sources, targets] = [data.pairs.sources(), data.pairs.targets()];
        let stretch = 2 + targets.symbols().len().div_ceil(sources.symbols().len() + sources.len()) as u16;
        let alphabets = data.alphabets.clone();
        let longest_target = targets.longest() as u16;
        Self {
            tokenizer: architecture.tokenizer(data),
            architecture,
            alphabets,
            beam,
            stretch,
            longest_target,
            calibration: None,
        }
    }

    fn calibration(&self) -> Calibration {
        self.calibration.unwrap_or_default()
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
        let is_in_range = design.architecture.check().is_ok() && design.beam > 0 && design.calibration().is_in_range();
        if !is_in_range || !design.tokenizer.fits(vocabulary) {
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

    /// Calls `run` with a search of this model's outputs.
    fn searching<T>(
        &self,
        beam: usize,
        count: usize,
        calibration: Option<Calibration>,
        run: impl FnOnce(BeamSearch<'_>) -> T,
    ) -> T {
        let Design { tokenizer, stretch, longest_target, .. } = &*self.design;
        let cap = &|source: &[Token]| usize::from(*stretch) * source.len() + usize::from(*longest_target);
        let forbid =
            &|source: &[Token], written: &[Token], scores: &mut [f32]| tokenizer.forbid(source, written, scores);
        run(BeamSearch { weights: &self.weights, beam, count, calibration, cap, forbid })
    }

    /// The `count` likeliest ways to translate a source, by their calibrated probabilities.
    fn likeliest(&self, source: &[Token], count: usize) -> Vec<Hypothesis> {
        let run = |search: BeamSearch<'_>| search.run(&*self.network, &[source.to_vec()], &Pool::default());
        self.searching(count, count, Some(self.design.calibration()), run).concat()
    }

    fn rejection(&self, input: &[Symbol], alphabets: &Alphabets) -> Option<Rejection> {
        let Design { alphabets: known, tokenizer, .. } = &*self.design;
        let can_read = |letter: Symbol| letter.index() < known.source.len() || tokenizer.copies_unknown();
        check_input(input, &alphabets.source, can_read).err()
    }

    /// The output that each input is translated as.
    fn best(&self, inputs: &[&[Symbol]], beam: u8, alphabets: &Alphabets) -> Vec<Result<Hypothesis, Rejection>> {
        let source = |input: &&[Symbol]| match self.rejection(input, alphabets) {
            Some(why) => Err(why),
            None => Ok(self.design.tokenizer.source(input, alphabets)),
        };
        let sources = Vec::from_iter(inputs.iter().map(source));
        let mut best = Vec::from_iter(sources.iter().map(|_| None));
        let mut pools = Vec::new();
        self.searching(beam.into(), 1, None, |search| {
            fill_in(&mut best, &sources, 1, &mut pools, &|batch, pool| search.shortcut(&*self.network, batch, pool));
            fill_in(&mut best, &sources, search.beam, &mut pools, &|batch, pool| {
                search.run(&*self.network, batch, pool).into_iter().map(|found| found.into_iter().next()).collect()
            });
        });
        sources.into_iter().zip(best).map(|(source, best)| source.map(|_| best.unwrap_or_default())).collect()
    }
}

type Searcher<'a> = &'a (dyn Fn(&[Vec<Token>], &Pool) -> Vec<Option<Hypothesis>> + Sync);

/// Searches for the outputs that `best` still lacks, in batches of sources of about one length.
fn fill_in(
    best: &mut [Option<Hypothesis>],
    sources: &[Result<Vec<Token>, Rejection>],
    beam: usize,
    pools: &mut Vec<Pool>,
    search: Searcher<'_>,
) {
    let lacking = sources.iter().zip(best).filter(|(_, best)| best.is_none());
    let mut waiting = Vec::from_iter(lacking.filter_map(|(source, best)| Some((source.as_ref().ok()?, best))));
    waiting.sort_by_key(|(source, _)| source.len());
    let (all, mut batches) = (waiting.len(), Vec::new());
    while let Some((longest, _)) = waiting.last() {
        let size = (BATCH_TOKENS / beam / longest.len()).clamp(1, cores::next_share(waiting.len(), all));
        batches.push(waiting.split_off(waiting.len() - size));
    }
    cores::map_with(pools, batches, |pool, batch| {
        let sources = Vec::from_iter(batch.iter().map(|(source, _)| source.to_vec()));
        batch.into_iter().zip(search(&sources, pool)).for_each(|((_, best), found)| *best = found);
    });
}

/// The keys that shape a network.
fn shown_keys(architecture: &impl Serialize) -> Vec<(String, String)> {
    let Value::Object(keys) = json!(architecture) else { return Vec::new() };
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    keys.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key, text(value))).collect()
}

/// [`Model::facts`], for any net on the tape.
pub fn facts(kind: &'static str, architecture: &impl Serialize, weights: &Weights, beam: u8) -> Facts {
    let weights = weights.matrices().map(|matrix| matrix.rows() * matrix.columns()).sum::<usize>();
    let keys: Vec<_> = shown_keys(architecture).into_iter().map(|(key, value)| format!("{key} {value}")).collect();
    vec![("weights", thousands(weights)), (kind, keys.join(", ")), ("beam", beam.to_string())]
}

/// [`Model::export`], for any net on the tape.
pub fn export(kind: &str, architecture: &impl Serialize, weights: &Weights, calibration: Calibration) -> Export {
    let mut export = Export::of(weights);
    export.setting("kind", kind);
    export.settings.extend(shown_keys(architecture));
    export.setting("assumed_smoothing", calibration.smoothing);
    export.setting("sharpness", calibration.sharpness);
    export
}

/// The beam that looks for `count` rivals of a translation that was found with a beam of `own`. It is twice as wide,
/// since a search misses some, and several ways of writing may come to one output.
pub fn beam_for_rivals(count: usize, own: u8) -> usize {
    const NARROWEST: usize = 16;
    const WIDEST: usize = 400;
    count.saturating_add(1).saturating_mul(2).clamp(NARROWEST.max(own.into()), WIDEST)
}

fn note(hypothesis: &Hypothesis) -> Option<Note> {
    (!hypothesis.is_complete()).then_some(Note::Capped)
}

impl<A: Architecture> Model for NetModel<A> {
    fn alphabets(&self) -> &Alphabets {
        &self.design.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation> {
        let mut translations = Vec::with_capacity(inputs.len());
        for (best, input) in self.best(inputs, self.design.beam, alphabets).into_iter().zip(inputs) {
            translations.push(match best {
                Ok(best) => Translation {
                    output: self.design.tokenizer.output(&best.tokens, input, alphabets),
                    note: note(&best),
                },
                Err(why) => Err(why).into(),
            });
        }
        translations
    }

    fn rivals(&self, input: &[Symbol], count: usize, alphabets: &mut Alphabets) -> Option<Vec<Vec<Symbol>>> {
        if count == 0 {
            return Some(Vec::new());
        }
        let tokenizer = &self.design.tokenizer;
        let found = self.likeliest(&tokenizer.source(input, alphabets), beam_for_rivals(count, self.design.beam));
        let ended = found.iter().filter(|found| note(found).is_none());
        Some(ended.map(|found| tokenizer.output(&found.tokens, input, alphabets)).collect())
    }

    fn costs(&self, pairs: &[Pair<'_>], alphabets: &Alphabets) -> Option<Vec<f32>> {
        let mut alphabets = alphabets.clone();
        let of_one_input = |pairs: &[Pair<'_>]| {
            let outputs: Vec<_> = pairs.iter().map(|pair| pair.target).collect();
            self.costs_of(pairs[0].source, &outputs, &mut alphabets)
        };
        Some(pairs.chunk_by(|a, b| a.source == b.source).flat_map(of_one_input).collect())
    }

    fn calibrated(&self, smoothing: f32, data: &Arc<TrainingSet>) -> Option<Box<dyn Model>> {
        let mut model =
            Self { design: self.design.clone(), network: self.network.clone(), weights: self.weights.clone() };
        model.calibrate(smoothing, data);
        Some(Box::new(model))
    }

    fn with_search(&self, search: Search) -> Option<Box<dyn Model>> {
        let beam = search.beam.clamp(1, MAX_BEAM.into()) as u8;
        let design = Arc::new(Design { beam, ..Design::clone(&self.design) });
        Some(Box::new(Self { design, network: self.network.clone(), weights: self.weights.clone() }))
    }

    fn has_own_reading(&self, _name: &str) -> bool {
        self.design.tokenizer.copies_unknown()
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&Stored { design: self.design.clone(), weights: Cow::Borrowed(&self.weights) })
    }

    fn facts(&self) -> Facts {
        facts(A::KIND, &self.design.architecture, &self.weights, self.design.beam)
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        let tokenizer = &self.design.tokenizer;
        let best = match self.best(&[input], self.design.beam, alphabets).pop()? {
            Ok(best) => Some(best).filter(|best| !best.tokens.is_empty())?,
            Err(why) => {
                let remarks = vec![Note::Rejected(why).explain(input, &alphabets.source)];
                return Some(Trace { remarks, ..Trace::default() });
            }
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
        Some(export(A::KIND, &self.design.architecture, &self.weights, self.design.calibration()))
    }
}
