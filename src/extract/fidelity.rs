//! How far a machine can stand for a model.

use crate::fst::Transducer;
use crate::learn::Model;
use crate::symbol::{Alphabets, Symbol};
use crate::task::{Dataset, distinct_inputs};
use crate::text::{rounded, thousands};

/// On how many inputs a machine and a model write the same, or both reject.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fidelity {
    pub agreed: usize,
    pub inputs: usize,
}

impl Fidelity {
    /// Below this percentage a machine is said not to be faithful.
    pub const FAITHFUL: f64 = 90.0;

    /// `alphabets` are those of the inputs, and extend the model's.
    pub fn measure(machine: &Transducer, model: &dyn Model, inputs: &[&[Symbol]], alphabets: &Alphabets) -> Self {
        let mut alphabets = alphabets.clone();
        let translations = model.translate(inputs, &mut alphabets);
        let machine = machine.clone().over(alphabets);
        let mut fidelity = Self::default();
        for (input, translation) in inputs.iter().zip(translations) {
            fidelity.add(machine.translate(input).ok().as_deref() == translation.accepted());
        }
        fidelity
    }

    pub fn on_test(machine: &Transducer, model: &dyn Model, data: &Dataset) -> Self {
        let inputs: Vec<_> = distinct_inputs(&data.test).into_iter().map(|item| data.test.get(item).source).collect();
        Self::measure(machine, model, &inputs, &data.alphabets)
    }

    pub fn add(&mut self, agrees: bool) {
        self.agreed += usize::from(agrees);
        self.inputs += 1;
    }

    pub fn percent(self) -> f64 {
        100.0 * self.agreed as f64 / self.inputs.max(1) as f64
    }

    /// "agrees with the model on 99.2 % of 2,000 test inputs", where `which` is "test".
    pub fn sentence(self, which: &str) -> String {
        format!(
            "agrees with the model on {} % of {} {which} inputs",
            rounded(self.percent(), 1),
            thousands(self.inputs)
        )
    }
}
