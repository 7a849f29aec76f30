//! `translab [SCENARIO]`.

use std::io::{IsTerminal, stdin, stdout};

use clap::Args;

use super::args::{Selection, TrainingArgs};
use super::{CliError, Done};
use crate::fault::Fault;
use crate::scenario::Source;
use crate::tui::{self, Launch};

#[derive(Args, Debug)]
pub struct Lab {
    /// A scenario file, or the name of a built-in scenario; with none, the lab offers a choice
    scenario: Option<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    training: TrainingArgs,
}

impl Lab {
    pub fn execute(self) -> Result<Done, CliError> {
        let source = self.scenario.as_deref().map(Source::find).transpose()?;
        if !(stdin().is_terminal() && stdout().is_terminal()) {
            let scenario = self.scenario.as_deref().unwrap_or("SCENARIO");
            let help =
                format!("to train without one, use `translab run {scenario}`; over SSH, ask for one with `ssh -t`");
            return Err(Fault::new("the lab needs a terminal").help(help).into());
        }
        let (Selection { setting, only }, TrainingArgs { jobs, fresh }) = (self.selection, self.training);
        tui::open(Launch { source, set: setting.set, only, store: setting.store, jobs, fresh })?;
        Ok(Done::Well)
    }
}
