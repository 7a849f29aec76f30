//! The one place that decides whether an output is right.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use regex::Regex;

use super::Edits;
use crate::symbol::{Alphabet, Alphabets, Pairs, Symbol};
use crate::task::{Dataset, Task, TrainingSet, distinct_inputs};

/// One of a task's three sets of pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Set {
    Test,
    Dev,
    Training,
}

impl Set {
    pub const ALL: [Self; 3] = [Self::Test, Self::Dev, Self::Training];

    pub fn of(self, data: &Dataset) -> &Pairs {
        match self {
            Self::Test => &data.test,
            Self::Dev => &data.training.dev,
            Self::Training => &data.training.pairs,
        }
    }
}

/// Judges translations of one set of pairs.
///
/// Where the set gives an input several outputs, any of them is right, and the input counts once. Two inputs
/// that noise has made alike stay two, each with its own outputs.
/// What the task's `ignore` matches is left out of both the target and the translation.
#[derive(Debug)]
pub struct Judge {
    judged: Judged,
    ignored: Option<Ignored>,
    inputs: OnceLock<Vec<usize>>,
    same_input: OnceLock<Vec<usize>>,
}

#[derive(Debug)]
enum Judged {
    Test(Arc<Dataset>),
    Dev(Arc<TrainingSet>),
    Training(Arc<TrainingSet>),
}

/// How one translation did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub right: bool,
    /// Against the nearest right output.
    pub edits: Edits,
    /// The pair that has that output.
    pub nearest: usize,
    /// The length of that output.
    pub length: usize,
}

impl Judge {
    pub fn new(task: &Task, data: &Arc<Dataset>, set: Set) -> Self {
        let ignored = task.ignored().map(|pattern| Ignored::new(pattern, &data.alphabets.target));
        Self { ignored, ..Self::strict(data, set) }
    }

    /// A judge that ignores nothing, whatever the task says.
    pub fn strict(data: &Arc<Dataset>, set: Set) -> Self {
        match set {
            Set::Test => Self::of(Judged::Test(data.clone())),
            Set::Dev => Self::of_dev(&data.training),
            Set::Training => Self::of_training(&data.training),
        }
    }

    /// For a learner's own decisions, such as when to stop. It is strict, so that `ignore` has no part in training.
    pub fn of_dev(data: &Arc<TrainingSet>) -> Self {
        Self::of(Judged::Dev(data.clone()))
    }

    /// As [`Self::of_dev`], for the training pairs.
    pub fn of_training(data: &Arc<TrainingSet>) -> Self {
        Self::of(Judged::Training(data.clone()))
    }

    fn of(judged: Judged) -> Self {
        Self { judged, ignored: None, inputs: OnceLock::new(), same_input: OnceLock::new() }
    }

    pub fn pairs(&self) -> &Pairs {
        match &self.judged {
            Judged::Test(data) => &data.test,
            Judged::Dev(data) => &data.dev,
            Judged::Training(data) => &data.pairs,
        }
    }

    /// The pairs as they were before any noise, which say what counts as one input.
    fn undamaged(&self) -> &Pairs {
        if let Judged::Test(data) = &self.judged { data.undamaged_test() } else { self.pairs() }
    }

    /// For each pair, the next one with its input, in a ring. The first call takes a while for a large set.
    pub fn same_input(&self) -> &[usize] {
        self.same_input.get_or_init(|| rings(self.undamaged()))
    }

    /// The first pair with each input, in order. Only these count towards a score.
    pub fn inputs(&self) -> &[usize] {
        self.inputs.get_or_init(|| distinct_inputs(self.undamaged()))
    }

    /// Judges a translation of the pair `item`. `output` is `None` for a rejection, which is wrong and counts
    /// as an empty translation. `alphabet` spells it, and extends the dataset's target alphabet.
    pub fn verdict(&self, item: usize, output: Option<&[Symbol]>, alphabet: &Alphabet) -> Verdict {
        let pairs = self.pairs();
        let against = |nearest: usize| Verdict { nearest, ..self.against(pairs.get(nearest).target, output, alphabet) };
        let own = against(item);
        if own.edits.errors == 0 {
            return own;
        }
        let next = self.same_input();
        let start = next[item];
        let ring = std::iter::successors(Some(start), |&other| Some(next[other]).filter(|&after| after != start));
        let verdicts = std::iter::once(own).chain(ring.filter(|&other| other != item).map(against));
        // The last term keeps a tie from depending on the order of the pairs.
        verdicts.min_by_key(|it| (it.edits.errors, Reverse(it.edits.correct), Reverse(it.length))).unwrap_or(own)
    }

    /// Judges a translation against one target, for an input that the set may lack. Its `nearest` is 0.
    pub fn against(&self, target: &[Symbol], output: Option<&[Symbol]>, alphabet: &Alphabet) -> Verdict {
        let target = self.as_scored(target, alphabet);
        let edits = Edits::between(&target, &self.as_scored(output.unwrap_or_default(), alphabet));
        Verdict { right: output.is_some() && edits.errors == 0, edits, nearest: 0, length: target.len() }
    }

    /// A target or a translation without what is ignored.
    pub fn as_scored<'a>(&self, string: &'a [Symbol], alphabet: &Alphabet) -> Cow<'a, [Symbol]> {
        match &self.ignored {
            Some(ignored) => string.iter().filter_map(|&symbol| ignored.counts_as(symbol, alphabet)).collect(),
            None => Cow::Borrowed(string),
        }
    }

    /// A symbol's name without what is ignored.
    pub fn name_as_scored<'a>(&self, name: &'a str) -> Cow<'a, str> {
        without(self.ignored.as_ref().map(|ignored| &ignored.pattern), name)
    }

    /// As [`Self::name_as_scored`], where the task's pairs are not at hand.
    pub fn name_as_scored_in<'a>(task: &Task, name: &'a str) -> Cow<'a, str> {
        without(task.ignored(), name)
    }
}

fn without<'a>(ignored: Option<&Regex>, name: &'a str) -> Cow<'a, str> {
    ignored.map_or(name.into(), |pattern| pattern.replace_all(name, ""))
}

/// Judges translations of one input, which may be in any of a task's sets or in none.
pub struct InputJudge {
    judge: Judge,
    /// Every right output. Never empty.
    targets: Vec<Vec<Symbol>>,
}

impl InputJudge {
    /// `None` if no right output is known. An input of the test set is judged as it is in the test.
    pub fn new(task: &Task, data: &Arc<Dataset>, input: &[Symbol], alphabets: &mut Alphabets) -> Option<Self> {
        let targets_in = |pairs: &Pairs, input: &[Symbol]| -> Vec<_> {
            pairs.iter().filter(|pair| pair.source == input).map(|pair| pair.target.to_vec()).collect()
        };
        let undamaged = data.undamaged_test();
        let item = data.test.sources().iter().position(|source| source == input);
        let mut targets = item.map(|item| targets_in(undamaged, undamaged.get(item).source)).unwrap_or_default();
        if targets.is_empty() {
            let known = data.target_of(input, alphabets)?;
            let mut listed =
                [&data.training.dev, &data.training.pairs].into_iter().map(|pairs| targets_in(pairs, input));
            targets = listed.find(|targets| targets.first() == Some(&known)).unwrap_or_else(|| vec![known]);
        }
        Some(Self { judge: Judge::new(task, data, Set::Test), targets })
    }

    /// The first of the right outputs.
    pub fn target(&self) -> &[Symbol] {
        &self.targets[0]
    }

    /// `output` and `alphabet` are as for [`Judge::verdict`].
    pub fn is_right(&self, output: Option<&[Symbol]>, alphabet: &Alphabet) -> bool {
        self.targets.iter().any(|target| self.judge.against(target, output, alphabet).right)
    }
}

fn rings(pairs: &Pairs) -> Vec<usize> {
    let mut next: Vec<usize> = (0..pairs.len()).collect();
    let mut first = HashMap::with_capacity(pairs.len());
    let mut distinct = HashMap::new();
    for (item, pair) in pairs.iter().enumerate() {
        let head = *first.entry(pair.source).or_insert(item);
        if head == item {
            continue;
        }
        // A repeated pair points into the ring without lengthening it.
        let twin = if pairs.get(head) == pair { head } else { *distinct.entry(pair).or_insert(item) };
        if twin == item {
            next.swap(head, item);
        } else {
            next[item] = twin;
        }
    }
    next
}

/// A task's `ignore`, applied to the names of target symbols.
#[derive(Debug)]
struct Ignored {
    pattern: Regex,
    /// For each name that is left, the first of the task's symbols that leaves it.
    first_named: HashMap<String, Symbol>,
    /// [`Self::counts_as`] for each of the task's symbols.
    known: Vec<Option<Symbol>>,
}

impl Ignored {
    fn new(pattern: &Regex, targets: &Alphabet) -> Self {
        let mut first_named = HashMap::new();
        let mut known = Vec::new();
        for (index, name) in targets.names().iter().enumerate() {
            let rest = pattern.replace_all(name, "").into_owned();
            known.push((!rest.is_empty()).then(|| *first_named.entry(rest).or_insert(Symbol::from_index(index))));
        }
        Self { pattern: pattern.clone(), first_named, known }
    }

    /// The first symbol that differs from this one only in what is ignored; `None` if all of it is ignored.
    fn counts_as(&self, symbol: Symbol, alphabet: &Alphabet) -> Option<Symbol> {
        if let Some(&known) = self.known.get(symbol.index()) {
            return known;
        }
        // The model made this symbol up.
        let rest_of = |symbol: Symbol| self.pattern.replace_all(alphabet.name(symbol), "");
        let rest = Some(rest_of(symbol)).filter(|rest| !rest.is_empty())?;
        let mut made_up = (self.known.len()..=symbol.index()).map(Symbol::from_index);
        self.first_named.get(&*rest).copied().or_else(|| made_up.find(|&other| rest_of(other) == rest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::Score;

    fn judge(pairs: &[(&str, &str)]) -> (Judge, Alphabet) {
        let set = Arc::new(TrainingSet::from_words(pairs));
        (Judge::of_training(&set), set.alphabets.target.clone())
    }

    #[test]
    fn any_output_that_the_set_gives_an_input_is_right() {
        let (judge, mut names) = judge(&[("a", "x"), ("b", "y"), ("a", "y y"), ("a", "x"), ("a", "z"), ("a", "y y")]);
        for item in [0, 2, 3, 4, 5] {
            for (output, errors) in [("x", 0), ("y y", 0), ("z", 0), ("y y y", 1)] {
                let output = names.intern_words(output);
                let verdict = judge.verdict(item, Some(&output), &names);
                assert_eq!((verdict.right, verdict.edits.errors), (errors == 0, errors));
            }
        }
        assert!(!judge.verdict(1, Some(judge.pairs().get(0).target), &names).right);
        assert_eq!(judge.inputs(), [0, 1]);
    }

    #[test]
    fn a_rejection_is_wrong_even_for_an_empty_target() {
        let (judge, names) = judge(&[("a", ""), ("b", "x y z")]);
        let mut score = Score::default();
        score.add(judge.verdict(0, None, &names));
        score.add(judge.verdict(1, Some(&judge.pairs().get(1).target[..2]), &names));
        assert_eq!(score.sentence_accuracy(), Some(0.0));
        assert_eq!(score.word_accuracy(), Some(200.0 / 3.0));
        assert_eq!(score.edit_distance(), Some(0.5));
    }

    #[test]
    fn what_is_ignored_is_on_neither_side_even_in_symbols_that_a_model_made_up() {
        let (mut judge, mut names) = judge(&[("a", "AH0 . B AW1 T")]);
        let ignored = Ignored::new(&Regex::new("[0-9.]").unwrap(), &names);
        let [near, far] = ["AH1 B . AW T 7", "AH0 . B AA1"].map(|output| names.intern_words(output));
        assert!(!judge.verdict(0, Some(&near), &names).right);
        judge.ignored = Some(ignored);
        assert!(judge.verdict(0, Some(&near), &names).right);
        let far = judge.verdict(0, Some(&far), &names);
        assert_eq!((far.edits.errors, far.length), (2, 4));
        let [target, output] = ["ZH1", "ZH2"].map(|string| names.intern_words(string));
        assert!(judge.against(&target, Some(&output), &names).right);
    }
}
