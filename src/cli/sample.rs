//! `translab sample`.

use std::io::Write;
use std::sync::Arc;

use clap::{Args, ValueEnum};

use super::args::Setting;
use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::input::Files;
use crate::scenario::{Request, Shelf, Source};
use crate::task::{Datasets, Draw, Task};
use crate::text::counted;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Split {
    Train,
    Dev,
    Test,
}

/// Print a task's pairs: source, a tab, target, with single spaces between symbols
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab sample asynchronous T3
  translab sample mla ext-es-en/ostia/train.size=500/3 --split test")]
pub struct Sample {
    /// A scenario file, or the name of a built-in scenario
    scenario: String,
    /// A task's name, or a run's id
    task: String,
    /// Which of its sets
    #[arg(long, value_enum, default_value_t = Split::Train)]
    split: Split,
    /// The seed that draws the pairs [default: 1, or the run's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The fold of a cross-validation [default: 1, or the run's]
    #[arg(long, value_name = "N")]
    fold: Option<usize>,
    #[command(flatten)]
    setting: Setting,
}

impl Sample {
    pub fn execute(self) -> Result<Done, CliError> {
        let (task, draw) = self.find()?;
        let draw = Draw { seed: self.seed.unwrap_or(draw.seed), fold: self.fold.or(draw.fold) };
        if let Some(fold) = draw.fold.filter(|fold| !(1..=task.folds().unwrap_or(0)).contains(fold)) {
            let folds = counted(task.folds().unwrap_or(0), "fold");
            return Err(Fault::new(format!("there is no fold {fold}: the task has {folds}")).into());
        }
        task.warnings().iter().for_each(|warning| output::warn(&warning.message));
        let data = Datasets::default().get(&task, draw)?;
        let pairs = match self.split {
            Split::Train => &data.training.pairs,
            Split::Dev => &data.training.dev,
            Split::Test => &data.test,
        };
        let mut out = output::stdout();
        let shown = output::data_filter();
        let alphabets = &data.alphabets;
        for pair in pairs.iter() {
            let source = alphabets.source.spell(pair.source);
            let target = alphabets.target.spell(pair.target);
            writeln!(out, "{}\t{}", shown(&source), shown(&target))?;
        }
        out.flush()?;
        Ok(Done::Well)
    }

    fn find(&self) -> Result<(Arc<Task>, Draw), CliError> {
        let request =
            Request { source: Source::find(&self.scenario)?, set: self.setting.set.clone(), only: Vec::new() };
        let store = self.setting.store(&request.source)?;
        let mut files = Files::default();
        files.cache = store.cache();
        match request.task(&self.task, &mut files) {
            Ok(task) => Ok((task.clone(), Draw { seed: 1, fold: task.folds().map(|_| 1) })),
            Err(_) if self.task.contains('/') => {
                let plan = request.load(&mut files, &store)?;
                let run = plan.run(&self.task)?;
                Ok((run.task.clone(), run.draw))
            }
            Err(error) => Err(error.into()),
        }
    }
}
