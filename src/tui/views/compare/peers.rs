//! Several models' translations of one test set. All of it is slow, and done off the screen's thread.

use std::sync::Arc;

use crate::eval::InputJudge;
use crate::report::{Confusion, Mistake, Tally, TestResults};
use crate::runner::latest_model;
use crate::scenario::Run;
use crate::store::{Status, Store};
use crate::symbol::Symbol;
use crate::task::{Dataset, Datasets, Task};
use crate::translator::notice;
use crate::tui::draw::alignment::{Answer, Block};
use crate::tui::study::Study;
use crate::tui::summary::Summary;
use crate::tui::views::squeezed;

/// How many test pairs a model that is still training translates.
pub const FRESH_PAIRS: usize = 500;
/// How many of a model's mistakes are kept, and how many of its answers to a typed input are shown.
const MISTAKES: usize = 20;
const ANSWERS: usize = 3;

#[derive(Clone)]
pub struct Peer {
    pub run: Arc<Run>,
    pub status: Status,
    /// How its accuracy on unseen inputs reads, if it has seen any test input.
    pub unseen: Option<String>,
    version: u64,
    /// Or else why it has no results.
    pub tested: Result<Arc<Tested>, String>,
}

pub struct Tested {
    results: TestResults,
    pub accuracy: Option<f64>,
    /// The most frequent first.
    pub mistakes: Vec<(Mistake, Tally)>,
}

impl Tested {
    fn new(results: TestResults) -> Self {
        let mut confusion = Confusion::default();
        confusion.add(&results);
        let mut mistakes = confusion.ranked();
        mistakes.truncate(MISTAKES);
        Self { accuracy: results.score().sentence_accuracy(), results, mistakes }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PairFilter {
    pub only_wrong: bool,
    pub only_disputed: bool,
    pub text: String,
}

pub struct PeerResults {
    pub peers: Vec<Peer>,
    store: Store,
    datasets: Arc<Datasets>,
}

impl Peer {
    fn blank(&self) -> Answer {
        Answer { model: self.run.model_label(), hue: self.run.hue, ..Answer::default() }
    }

    fn results(&self) -> Option<&TestResults> {
        self.tested.as_deref().ok().map(|tested| &tested.results)
    }

    fn results_of(&self, item: usize) -> Option<&TestResults> {
        self.results().filter(|results| item < results.verdicts.len())
    }
}

impl PeerResults {
    /// Keeps the results of the runs that have not moved since `last`; [`Self::test`] gets the rest.
    pub fn new(study: &Study, runs: Vec<Arc<Run>>, last: Option<&Self>) -> Self {
        let peer = |run: Arc<Run>| {
            let status = study.state(&run).status;
            let version = study.version(std::slice::from_ref(&run));
            let mut known = last.into_iter().flat_map(|last| &last.peers);
            let known = known.find(|known| known.run.result_key == run.result_key && known.version == version);
            let tested = known.map_or(Err(String::new()), |known| known.tested.clone());
            Peer { unseen: Summary::of(study, std::slice::from_ref(&run)).unseen, run, status, version, tested }
        };
        let store = study.watch.store().clone();
        let datasets = study.datasets.clone();
        Self { peers: runs.into_iter().map(peer).collect(), store, datasets }
    }

    pub fn test(mut self) -> Self {
        for Peer { run, status, tested, .. } in self.peers.iter_mut().filter(|it| it.tested.is_err()) {
            let fresh = || {
                let data = self.datasets.get(&run.task, run.draw).map_err(|fault| fault.message)?;
                let model = latest_model(&self.store, run, &data).map_err(|error| error.to_string())?;
                Ok(TestResults::fresh(&*model.ok_or("no model yet")?, &run.task, data, FRESH_PAIRS))
            };
            let made = match status {
                Status::Done => {
                    TestResults::stored(&self.store, run, &self.datasets).map_err(|error| error.to_string())
                }
                Status::Error => Err("ended in an error".to_owned()),
                _ => fresh(),
            };
            *tested = made.map(|results| Arc::new(Tested::new(results)));
        }
        self
    }

    fn data(&self) -> Option<&Dataset> {
        self.peers.iter().find_map(|peer| Some(&*peer.results()?.data))
    }

    fn task(&self) -> Option<Arc<Task>> {
        self.peers.first().map(|peer| peer.run.task.clone())
    }

    pub fn pairs(&self) -> usize {
        self.peers.iter().filter_map(Peer::results).map(|results| results.verdicts.len()).max().unwrap_or(0)
    }

    /// The test pairs that pass.
    pub fn passing(&self, filter: &PairFilter) -> Vec<usize> {
        let Some(data) = self.data() else { return Vec::new() };
        let wanted = squeezed(&filter.text);
        let passes = |&item: &usize| {
            let results = || self.peers.iter().filter_map(|peer| peer.results_of(item));
            let output =
                |results: &TestResults| results.translation(item).accepted().map(|it| results.alphabet().spell(it));
            let is_disputed = || results().map(output).collect::<std::collections::HashSet<_>>().len() > 1;
            let has_text = || {
                let pair = data.test.get(item);
                let alphabets = &data.alphabets;
                let pair = [alphabets.source.spell(pair.source), alphabets.target.spell(pair.target)];
                pair.into_iter().chain(results().filter_map(output)).any(|text| squeezed(&text).contains(&wanted))
            };
            (!filter.only_wrong || results().any(|results| !results.verdicts[item].right))
                && (!filter.only_disputed || is_disputed())
                && (wanted.is_empty() || has_text())
        };
        (0..self.pairs()).filter(passes).collect()
    }

    pub fn block(&self, item: usize) -> Block {
        let Some(data) = self.data().filter(|data| item < data.test.len()) else { return Block::default() };
        let pair = data.test.get(item);
        let alphabets = &data.alphabets;
        let said = |peer: &Peer| {
            let Some(results) = peer.results_of(item) else {
                let note = peer.tested.as_ref().err().map_or("still training", String::as_str);
                return Answer { note: Some(note.to_owned()), ..peer.blank() };
            };
            let blank = Answer { is_right: Some(results.verdicts[item].right), ..peer.blank() };
            blank.saying(&results.translation(item), pair.source, [&alphabets.source, results.alphabet()])
        };
        Block {
            source: alphabets.source.spell(pair.source),
            target: Some(alphabets.target.spell(pair.target)),
            answers: self.peers.iter().map(said).collect(),
            task: self.task(),
            reading: None,
        }
    }

    /// Every model's translation of a line and its next best answers, beside the true one if that is known.
    pub fn translate(&self, line: &str) -> Block {
        let mut block = Block { source: line.to_owned(), task: self.task(), ..Block::default() };
        for peer in &self.peers {
            let said = self.translate_by(peer, line, &mut block);
            block.answers.extend(said.unwrap_or_else(|why| vec![Answer { note: Some(why), ..peer.blank() }]));
        }
        block
    }

    fn translate_by(&self, peer: &Peer, line: &str, block: &mut Block) -> Result<Vec<Answer>, String> {
        let run = &peer.run;
        let data = self.datasets.get(&run.task, run.draw).map_err(|fault| fault.message)?;
        let mut alphabets = data.alphabets.clone();
        let input = run.task.tokens().read_source(line, &mut alphabets.source).map_err(|fault| fault.message)?;
        block.source = alphabets.source.spell(&input);
        let judge = InputJudge::new(&run.task, &data, &input, &mut alphabets);
        block.target = judge.as_ref().map(|judge| alphabets.target.spell(judge.target()));
        let model = latest_model(&self.store, run, &data).map_err(|error| error.to_string())?.ok_or("no model yet")?;
        if !model.covers(&input, &alphabets) {
            return Err("its file has no such input".to_owned());
        }
        let translation = model.translate(&[&input], &mut alphabets).pop().unwrap_or_default();
        let ranked = model.rank(&input, ANSWERS, &mut alphabets).unwrap_or_default();
        let judged = |output: Option<&[Symbol]>| Answer {
            is_right: judge.as_ref().map(|judge| judge.is_right(output, &alphabets.target)),
            ..peer.blank()
        };
        let said = judged(translation.accepted()).saying(&translation, &input, [&alphabets.source, &alphabets.target]);
        let mut answers = vec![said.noting(notice(line, &input, run.task.tokens(), &*model, &alphabets.source))];
        for ranked in ranked {
            let cost = Some(ranked.cost);
            if translation.accepted() == Some(&ranked.output[..]) {
                answers[0].cost = cost;
            } else {
                let output = Some(alphabets.target.spell(&ranked.output));
                answers.push(Answer { model: "  or".to_owned(), output, cost, ..judged(Some(&ranked.output)) });
            }
        }
        Ok(answers)
    }
}
