//! How far a machine can stand for a model.

use serde::{Deserialize, Serialize};

use crate::eval::Seen;
use crate::fst::Transducer;
use crate::learn::Model;
use crate::symbol::{Alphabets, Symbol};
use crate::task::{Dataset, distinct_inputs};
use crate::text::{counted, rounded, thousands};

/// On how many inputs a machine and a model write the same, or both reject.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fidelity {
    pub agreed: usize,
    pub inputs: usize,
    /// How many of the inputs the machine was made from. Agreement on these shows little.
    pub fitted: usize,
}

impl Fidelity {
    /// Below this percentage a machine is said not to be faithful.
    pub const FAITHFUL: f64 = 90.0;

    /// `fitted` is what the machine was made from. `alphabets` are those of the inputs, and extend the model's.
    pub fn measure(
        machine: &Transducer,
        fitted: &Seen,
        model: &dyn Model,
        inputs: &[&[Symbol]],
        alphabets: &Alphabets,
    ) -> Self {
        let is_new = fitted.lacks(&alphabets.source);
        let mut alphabets = alphabets.clone();
        let translations = model.translate(inputs, &mut alphabets);
        let machine = machine.clone().over(alphabets);
        let mut fidelity = Self::default();
        for (input, translation) in inputs.iter().zip(translations) {
            fidelity.add(machine.translate(input).ok().as_deref() == translation.accepted());
            fidelity.fitted += usize::from(!is_new(input));
        }
        fidelity
    }

    pub fn on_test(machine: &Transducer, fitted: &Seen, model: &dyn Model, data: &Dataset) -> Self {
        let inputs: Vec<_> = distinct_inputs(&data.test).into_iter().map(|item| data.test.get(item).source).collect();
        Self::measure(machine, fitted, model, &inputs, &data.alphabets)
    }

    pub fn add(&mut self, agrees: bool) {
        self.agreed += usize::from(agrees);
        self.inputs += 1;
    }

    pub fn percent(self) -> f64 {
        100.0 * self.agreed as f64 / self.inputs.max(1) as f64
    }

    /// "2,000 test inputs", where `which` is "test", and how many of them the machine was made from.
    pub fn basis(self, which: &str) -> String {
        let inputs = counted(self.inputs, &format!("{which} input"));
        match self.fitted {
            0 => inputs,
            all if all == self.inputs => format!("{inputs}, all of which it was made from"),
            some => format!("{inputs}, {} of which it was made from", thousands(some)),
        }
    }

    /// "agrees with the model on 99.2 % of 2,000 test inputs".
    pub fn sentence(self, which: &str) -> String {
        format!("agrees with the model on {} % of {}", rounded(self.percent(), 1), self.basis(which))
    }
}
