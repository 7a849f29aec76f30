//! How sure it is that one translator can stand for another: proved, tested on so many inputs, or refuted.

use serde::{Deserialize, Serialize};

use crate::eval::Seen;
use crate::fst::{Difference, Transducer, shortest_difference};
use crate::learn::{Model, as_read};
use crate::symbol::{Alphabets, Symbol};
use crate::task::{Dataset, distinct_inputs};
use crate::text::{counted, rounded, thousands};

/// How sure it is that two translators are equivalent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Evidence {
    /// They translate every input alike, however long.
    Proved,
    /// They agree as far as a search looked, and may differ beyond.
    Tested(Reach),
    /// They differ on this input. If a search found it, that had agreed so far.
    Refuted(Difference, Option<Reach>),
}

impl Evidence {
    /// Between two machines the question can be decided.
    pub fn of_machines(first: &Transducer, second: &Transducer) -> Self {
        shortest_difference(first, second).map_or(Self::Proved, |difference| Self::Refuted(difference, None))
    }
}

/// How far a search looked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    /// Every input of fewer symbols than this was tried, from the least length asked for.
    pub complete_below: usize,
    /// How many those were.
    pub tried: usize,
    /// How many longer inputs were tried: given ones, random ones, and those that repeat a loop.
    pub given: usize,
    pub random: usize,
    pub pumped: usize,
    /// How many more were given than the queries allowed.
    pub given_left: usize,
    /// The length of the longest that was tried.
    pub longest: usize,
    /// How many of all these inputs neither model has seen.
    pub unseen: usize,
    /// Whether it passed over inputs that can occur, because a machine rejects them.
    pub only_accepted: bool,
    pub proof: ProofAttempt,
}

impl Reach {
    /// A sentence, if any given inputs were not tried.
    pub fn left_out(&self) -> Option<String> {
        (self.given_left > 0)
            .then(|| format!("The --queries left no room for {}.", counted(self.given_left, "more given input")))
    }

    pub fn inputs(&self) -> usize {
        self.tried + self.given + self.random + self.pumped
    }
}

/// How near to a proof of equivalence it came.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ProofAttempt {
    /// There is no way to prove it for these kinds.
    #[default]
    NotTried,
    Failed,
    /// They are proved to agree at every length, on the inputs that can occur and that the machine accepts.
    OnAccepted,
}

/// On how many inputs a machine and a model write the same, or both reject. None is one that the machine was made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fidelity {
    pub agreed: usize,
    pub inputs: usize,
    /// How many more were left out, because the search had asked for them.
    pub asked: usize,
}

impl Fidelity {
    /// Below this percentage a machine is said not to be faithful.
    pub const FAITHFUL: f64 = 90.0;
    /// Fewer inputs than this say too little to go by.
    pub const FEWEST_INPUTS: usize = 20;

    /// `asked` is what the machine was made from. `alphabets` are those of the inputs, and extend the model's.
    /// The machine is given each input as the model reads it.
    pub fn measure(
        machine: &Transducer,
        asked: &Seen,
        model: &dyn Model,
        inputs: &[&[Symbol]],
        alphabets: &Alphabets,
    ) -> Self {
        let is_fresh = asked.lacks(&alphabets.source);
        let read: Vec<_> = inputs.iter().map(|input| as_read(model, input, &alphabets.source)).collect();
        let fresh: Vec<_> = read.iter().map(|input| &**input).filter(|input| is_fresh(input)).collect();
        let mut alphabets = alphabets.clone();
        let translations = model.translate(&fresh, &mut alphabets);
        let machine = machine.clone().over(alphabets);
        let agrees =
            fresh.iter().zip(translations).map(|(input, it)| machine.translate(input).ok().as_deref() == it.accepted());
        Self { asked: inputs.len() - fresh.len(), ..agrees.collect() }
    }

    pub fn on_test(machine: &Transducer, asked: &Seen, model: &dyn Model, data: &Dataset) -> Self {
        let inputs: Vec<_> = distinct_inputs(&data.test).into_iter().map(|item| data.test.get(item).source).collect();
        Self::measure(machine, asked, model, &inputs, &data.alphabets)
    }

    /// `None` if there was no input to measure it on.
    pub fn percent(self) -> Option<f64> {
        (self.inputs > 0).then(|| 100.0 * self.agreed as f64 / self.inputs as f64)
    }

    /// "agrees with the model on 99.2 % of 2,000 test inputs", where `noun` is "model" and `which` is "test".
    pub fn sentence(self, noun: &str, which: &str) -> String {
        let Some(percent) = self.percent() else {
            let why = if self.asked > 0 { "it was made from them all" } else { "there were none" };
            return format!("has no fidelity on {which} inputs: {why}");
        };
        let inputs = counted(self.inputs, &format!("{which} input"));
        let left_out =
            (self.asked > 0).then(|| format!(", leaving out {} that it was made from", thousands(self.asked)));
        format!("agrees with the {noun} on {} % of {inputs}{}", rounded(percent, 1), left_out.unwrap_or_default())
    }
}

/// From whether the two agree on each input.
impl FromIterator<bool> for Fidelity {
    fn from_iter<I: IntoIterator<Item = bool>>(agreements: I) -> Self {
        let count = |it: Self, agrees| Self { agreed: it.agreed + usize::from(agrees), inputs: it.inputs + 1, ..it };
        agreements.into_iter().fold(Self::default(), count)
    }
}
