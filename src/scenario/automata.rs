//! A scenario's automata, looked up by name from outside it.

use super::definitions::Definitions;
use super::section::Section;
use super::{Diagnostic, Diagnostics, Plan};
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::input::Files;
use crate::task::{Datasets, Draw};

impl Plan {
    /// The machine behind the task of this name, or else the automaton of this name, as runs of this
    /// seed have it; `None` if the name is neither's.
    pub fn automaton(&self, name: &str, seed: u64) -> Result<Option<Transducer>, Diagnostics> {
        let files = &mut Files::default();
        let mut definitions = Definitions::new(&self.scenario, files)?;
        let named = definitions.automaton(name).ok().map(|automaton| Transducer::clone(&automaton.machine(seed)));
        let Ok(keys) = Section::Tasks.find(&self.scenario, name) else { return Ok(named) };
        // An experiment may have changed the task's keys.
        let task = match self.runs.iter().find(|run| run.task_name == name) {
            Some(run) => run.task.clone(),
            None => definitions.task(keys)?,
        };
        let data = Datasets::default().get(&task, Draw { seed, fold: None }).map_err(|fault| keys.blame(fault))?;
        let machine = data.training.automaton.as_deref().cloned().or(named);
        let none = || Diagnostic::from(Fault::new(format!("the pairs of the task `{name}` come from no automaton")));
        Ok(Some(machine.ok_or_else(none)?))
    }
}
