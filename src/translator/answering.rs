//! From lines of text to their answers, on any number of threads.

use std::ops::Range;

use super::{Engine, Translator, notice};
use crate::cores;
use crate::fault::Fault;
use crate::learn::{Answer, Note, Translation};
use crate::symbol::{Alphabets, Symbol};
use crate::task::MAX_LINE_BYTES;
use crate::text::thousands;

/// Networks translate faster many lines at a time.
const BATCH: usize = 512;
/// Recordings are held in memory until their batch is done.
const RECORDINGS: usize = 16;
/// Threads wait for each other only after so many batches each.
const BATCHES_PER_THREAD: usize = 8;
pub const MAX_BEST: usize = 1000;

/// What is wanted for each line.
#[derive(Clone, Copy)]
pub enum Wanted {
    /// Its translation, at no cost, which is quicker.
    Translation,
    /// Up to so many answers with their costs. A model that cannot rank gives one guess, at no cost.
    Best(usize),
}

/// What came of one line.
pub struct Reply {
    /// Outputs with their costs, the translation first, or why there is none.
    pub answers: Result<Vec<(f32, String)>, String>,
    /// What to know before trusting the answers.
    pub notices: Vec<String>,
}

impl Reply {
    pub fn rejected(why: impl std::fmt::Display) -> Self {
        Self { answers: Err(format!("rejected: {why}")), notices: Vec::new() }
    }

    /// The best output, or why there is none.
    pub fn output(self) -> Result<String, String> {
        Ok(self.answers?.into_iter().next().map(|(_, output)| output).unwrap_or_default())
    }

    /// Why it has no answers, or else its notices.
    pub fn notes(&self) -> &[String] {
        self.answers.as_ref().err().map_or(&self.notices, std::slice::from_ref)
    }
}

impl Translator {
    /// How many lines keep the [cores at hand](cores::at_hand) busy.
    pub fn lines_at_once(&self) -> usize {
        if cores::at_hand() > 1 { cores::at_hand() * BATCHES_PER_THREAD * self.batch() } else { self.batch() }
    }

    fn batch(&self) -> usize {
        if self.reads_frames() { RECORDINGS } else { BATCH }
    }

    /// A reply for each line, in order.
    pub fn answer(&self, lines: &[&str], wanted: Wanted) -> Vec<Reply> {
        self.answer_and(lines, wanted, |_, replies| replies).into_iter().flatten().collect()
    }

    /// Answers in batches, and gives what `finish` makes of each: of its lines' indices, and of their replies. A reply
    /// depends on its own line alone, so the number of cores changes none.
    pub fn answer_and<R: Send>(
        &self,
        lines: &[&str],
        wanted: Wanted,
        finish: impl Fn(Range<usize>, Vec<Reply>) -> R + Sync,
    ) -> Vec<R> {
        cores::map(cores::cut(lines.len(), self.batch()), |batch| {
            finish(batch.clone(), self.answer_batch(&lines[batch], wanted))
        })
    }

    fn answer_batch(&self, lines: &[&str], wanted: Wanted) -> Vec<Reply> {
        // They gain the symbols that the model lacks. A copy for each batch means that an endless input needs no
        // more memory than a short one.
        let mut alphabets = self.as_model().alphabets().clone();
        let read = Vec::from_iter(lines.iter().map(|line| self.read(line, &mut alphabets)));
        let inputs: Vec<&[Symbol]> = read.iter().flatten().map(Vec::as_slice).collect();
        let translations: Vec<Translation> = match &self.engine {
            Engine::Machine(machine) => {
                inputs.iter().map(|input| machine.translate_any(input, &mut alphabets).into()).collect()
            }
            Engine::Trained(stored) => stored.model.translate(&inputs, &mut alphabets),
        };
        let mut translations = translations.into_iter();
        let mut replies = Vec::with_capacity(lines.len());
        for (line, input) in lines.iter().zip(read) {
            replies.push(input.map_or_else(Reply::rejected, |input| {
                self.reply(line, &input, translations.next().unwrap_or_default(), wanted, &mut alphabets)
            }));
        }
        replies
    }

    fn read(&self, line: &str, alphabets: &mut Alphabets) -> Result<Vec<Symbol>, Fault> {
        if line.len() > MAX_LINE_BYTES {
            return Err(Fault::new(format!("it is past the limit of {} bytes", thousands(MAX_LINE_BYTES))));
        }
        let input = self.tokens().read_source(line, &mut alphabets.source)?;
        let misfit = self.tokens().misfit(line).filter(|misfit| !misfit.may_be_meant);
        misfit.map_or(Ok(input), |misfit| Err(Fault::new(misfit.reason)))
    }

    /// What the lexicon lists, and then the model's guesses, unless it rejects the input.
    fn reply(
        &self,
        line: &str,
        input: &[Symbol],
        own: Translation,
        wanted: Wanted,
        alphabets: &mut Alphabets,
    ) -> Reply {
        let count = if let Wanted::Best(count) = wanted { count } else { 1 };
        let listed = self.lexicon.outputs(input, &alphabets.source).iter().take(count);
        let mut answers: Vec<(f32, String)> = listed.map(|output| (0.0, output.clone())).collect();
        let note = own.note.map(|note| note.explain(input, &alphabets.source));
        let rejection = match own.note {
            _ if self.model().is_some_and(|model| !model.covers(input, alphabets)) => {
                Some("rejected: the predictions have no line for it".to_owned())
            }
            Some(Note::Rejected(_)) => note.clone(),
            _ => None,
        };
        if rejection.is_some() || answers.len() == count {
            return Reply {
                answers: rejection.filter(|_| answers.is_empty()).map_or(Ok(answers), Err),
                notices: Vec::new(),
            };
        }
        let ranking = self.model().filter(|_| matches!(wanted, Wanted::Best(_)));
        let ranked = ranking.and_then(|model| model.rank_after(input, own.output.clone(), count, alphabets));
        for Answer { output, cost } in ranked.unwrap_or(vec![Answer { output: own.output, cost: 0.0 }]) {
            let output = self.tokens().join_target(&output, &alphabets.target);
            if answers.len() < count && answers.iter().all(|(_, known)| *known != output) {
                answers.push((cost, output));
            }
        }
        let of_input = self.model().and_then(|model| notice(line, input, self.tokens(), model, &alphabets.source));
        Reply { answers: Ok(answers), notices: of_input.into_iter().chain(note).collect() }
    }
}
