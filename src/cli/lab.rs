//! `translab [SCENARIO]`.

use std::io::{IsTerminal, stdin, stdout};
use std::path::PathBuf;

use clap::Args;

use super::args::{Selection, TrainingArgs};
use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::locale;
use crate::scenario::{PairsFile, Source};
use crate::text::{printable, shell_word};
use crate::tui::{self, Launch, Preferences};

#[derive(Args, Debug)]
pub struct Lab {
    /// A scenario file, the name of a built-in scenario, or a file of pairs; with none, the lab offers a choice
    scenario: Option<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    training: TrainingArgs,
    /// Only look: start no training unless a key asks for it
    #[arg(long, conflicts_with = "fresh")]
    watch: bool,
    #[command(flatten)]
    preferences: Preferences,
    /// A file of preferences [default: ~/.config/translab/lab.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Lab {
    pub fn execute(self) -> Result<Done, CliError> {
        let source = self.scenario.as_deref().map(Source::find).transpose()?;
        let is_terminal = stdin().is_terminal() && stdout().is_terminal();
        if !is_terminal || locale::is_dumb_terminal() {
            let is_data = source.as_ref().is_some_and(|source| PairsFile::of(source).is_some());
            let scenario = self.scenario.as_deref().filter(|_| !is_data).unwrap_or("SCENARIO");
            let first = if is_data { "`translab new` and " } else { "" };
            let help = format!(
                "to train without one, use {first}`translab run {scenario}`; over SSH, ask for one with `ssh -t`"
            );
            let which = if is_terminal { " that can move its cursor, and TERM is `dumb`" } else { "" };
            return Err(Fault::new(format!("the lab needs a terminal{which}")).help(help).into());
        }
        let Selection { setting, only } = self.selection;
        let TrainingArgs { jobs, fresh } = self.training;
        let look = self.preferences.look(self.config.as_deref())?;
        let store = setting.store;
        let launch = Launch { source, set: setting.set, only, store, jobs, fresh, only_watches: self.watch, look };
        if let Some(source) = tui::open(launch)? {
            let name = self.scenario.filter(|name| Source::find(name).is_ok_and(|it| it == source));
            let name = name.unwrap_or_else(|| source.label());
            let name = printable(&shell_word(&name)).into_owned();
            output::say(format!(
                "Training goes on. `translab {name}` comes back to it; `translab stop {name}` stops it."
            ));
        }
        Ok(Done::Well)
    }
}
