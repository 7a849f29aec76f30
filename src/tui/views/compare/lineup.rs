//! Several models' translations of one test set. All of it is slow, and done off the screen's thread.

use std::sync::Arc;

use crate::report::{Confusion, Marks, Mistake, Tally};
use crate::runner::latest_model;
use crate::scenario::Run;
use crate::store::{Status, Store};
use crate::task::{Dataset, Datasets};
use crate::translator::notice;
use crate::tui::draw::alignment::{Answer, Block};
use crate::tui::study::Study;

/// How many test pairs a model that is still training translates.
pub const FRESH_PAIRS: usize = 500;
/// How many of a model's mistakes are kept, and how many of its answers to a typed input are shown.
const MISTAKES: usize = 20;
const ANSWERS: usize = 3;

#[derive(Clone)]
pub struct Entrant {
    pub run: Arc<Run>,
    pub hue: usize,
    pub status: Status,
    version: u64,
    /// Or else why it has no marks.
    pub marked: Result<Arc<Marked>, String>,
}

pub struct Marked {
    marks: Marks,
    pub accuracy: Option<f64>,
    /// The most frequent first.
    pub mistakes: Vec<(Mistake, Tally)>,
}

impl Marked {
    fn new(marks: Marks) -> Self {
        let mut confusion = Confusion::default();
        confusion.add(&marks);
        let mut mistakes = confusion.ranked();
        mistakes.truncate(MISTAKES);
        Self { accuracy: marks.score().sentence_accuracy(), marks, mistakes }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sieve {
    pub only_wrong: bool,
    pub only_disputed: bool,
    pub text: String,
}

pub struct Lineup {
    pub entrants: Vec<Entrant>,
    store: Store,
    datasets: Arc<Datasets>,
}

impl Entrant {
    fn blank(&self) -> Answer {
        Answer { model: self.run.model_label(), hue: self.hue, ..Answer::default() }
    }

    fn marks(&self) -> Option<&Marks> {
        self.marked.as_deref().ok().map(|marked| &marked.marks)
    }

    fn marks_of(&self, item: usize) -> Option<&Marks> {
        self.marks().filter(|marks| item < marks.verdicts.len())
    }
}

impl Lineup {
    /// Keeps the marks of the runs that have not moved since `last`; [`Self::mark`] gets the rest.
    pub fn new(study: &Study, runs: Vec<Arc<Run>>, last: Option<&Self>) -> Self {
        let entrant = |run: Arc<Run>| {
            let status = study.state(&run).status;
            let version = study.version(std::slice::from_ref(&run));
            let mut known = last.into_iter().flat_map(|last| &last.entrants);
            let known = known.find(|known| known.run.name == run.name && known.version == version);
            let marked = known.map_or(Err(String::new()), |known| known.marked.clone());
            Entrant { hue: study.hue(&run), run, status, version, marked }
        };
        let store = study.watch.store().clone();
        let datasets = study.datasets.clone();
        Self { entrants: runs.into_iter().map(entrant).collect(), store, datasets }
    }

    pub fn mark(mut self) -> Self {
        for Entrant { run, status, marked, .. } in self.entrants.iter_mut().filter(|it| it.marked.is_err()) {
            let fresh = || {
                let data = self.datasets.get(&run.task, run.draw).map_err(|fault| fault.message)?;
                let model = latest_model(&self.store, run, &data).map_err(|error| error.to_string())?;
                Ok(Marks::fresh(&*model.ok_or("no model yet")?, &run.task, data, FRESH_PAIRS))
            };
            let made = match status {
                Status::Done => Marks::stored(&self.store, run, &self.datasets).map_err(|error| error.to_string()),
                Status::Error => Err("ended in an error".to_owned()),
                _ => fresh(),
            };
            *marked = made.map(|marks| Arc::new(Marked::new(marks)));
        }
        self
    }

    fn data(&self) -> Option<&Dataset> {
        self.entrants.iter().find_map(|entrant| Some(&*entrant.marks()?.data))
    }

    pub fn pairs(&self) -> usize {
        self.entrants.iter().filter_map(Entrant::marks).map(|marks| marks.verdicts.len()).max().unwrap_or(0)
    }

    /// The test pairs that pass.
    pub fn sift(&self, sieve: &Sieve) -> Vec<usize> {
        let Some(data) = self.data() else { return Vec::new() };
        let squeezed = |text: &str| text.to_lowercase().replace(' ', "");
        let wanted = squeezed(&sieve.text);
        let passes = |&item: &usize| {
            let marks = || self.entrants.iter().filter_map(|entrant| entrant.marks_of(item));
            let output = |marks: &Marks| marks.translation(item).accepted().map(|it| marks.alphabet().spell(it));
            let is_disputed = || marks().map(output).collect::<std::collections::HashSet<_>>().len() > 1;
            let has_text = || {
                let pair = data.test.get(item);
                let alphabets = &data.alphabets;
                let pair = [alphabets.source.spell(pair.source), alphabets.target.spell(pair.target)];
                pair.into_iter().chain(marks().filter_map(output)).any(|text| squeezed(&text).contains(&wanted))
            };
            (!sieve.only_wrong || marks().any(|marks| !marks.verdicts[item].right))
                && (!sieve.only_disputed || is_disputed())
                && (wanted.is_empty() || has_text())
        };
        (0..self.pairs()).filter(passes).collect()
    }

    pub fn block(&self, item: usize) -> Block {
        let Some(data) = self.data().filter(|data| item < data.test.len()) else { return Block::default() };
        let pair = data.test.get(item);
        let alphabets = &data.alphabets;
        let said = |entrant: &Entrant| {
            let Some(marks) = entrant.marks_of(item) else {
                let note = entrant.marked.as_ref().err().map_or("still training", String::as_str);
                return Answer { note: Some(note.to_owned()), ..entrant.blank() };
            };
            let blank = Answer { is_right: Some(marks.verdicts[item].right), ..entrant.blank() };
            blank.saying(&marks.translation(item), pair.source, [&alphabets.source, marks.alphabet()])
        };
        Block {
            source: alphabets.source.spell(pair.source),
            target: Some(alphabets.target.spell(pair.target)),
            answers: self.entrants.iter().map(said).collect(),
            reading: None,
        }
    }

    /// Every model's translation of a line and its next best answers, beside the true one if that is known.
    pub fn translate(&self, line: &str) -> Block {
        let mut block = Block { source: line.to_owned(), ..Block::default() };
        for entrant in &self.entrants {
            let said = self.translate_by(entrant, line, &mut block);
            block.answers.extend(said.unwrap_or_else(|why| vec![Answer { note: Some(why), ..entrant.blank() }]));
        }
        block
    }

    fn translate_by(&self, entrant: &Entrant, line: &str, block: &mut Block) -> Result<Vec<Answer>, String> {
        let run = &entrant.run;
        let data = self.datasets.get(&run.task, run.draw).map_err(|fault| fault.message)?;
        let mut alphabets = data.alphabets.clone();
        let input = run.task.tokens().split_source(line, &mut alphabets.source);
        block.source = alphabets.source.spell(&input);
        block.target = data.target_of(&input, &mut alphabets).map(|target| alphabets.target.spell(&target));
        let model = latest_model(&self.store, run, &data).map_err(|error| error.to_string())?.ok_or("no model yet")?;
        if !model.covers(&input, &alphabets) {
            return Err("its file has no such input".to_owned());
        }
        let translation = model.translate(&[&input], &mut alphabets).pop().unwrap_or_default();
        let said = entrant.blank().saying(&translation, &input, [&alphabets.source, &alphabets.target]);
        let said = said.noting(notice(line, &input, run.task.tokens(), &*model, &alphabets.source));
        let mut answers = vec![said];
        for ranked in model.rank(&input, ANSWERS, &mut alphabets).unwrap_or_default() {
            let output = Some(alphabets.target.spell(&ranked.output));
            if output == answers[0].output {
                answers[0].cost = Some(ranked.cost);
            } else {
                answers.push(Answer { model: "  or".to_owned(), output, cost: Some(ranked.cost), ..entrant.blank() });
            }
        }
        for answer in &mut answers {
            answer.is_right = block.target.is_some().then(|| answer.output == block.target);
        }
        Ok(answers)
    }
}
