//! The arguments that several commands share.

use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::{CliError, output};
use crate::fault::Fault;
use crate::input::Files;
use crate::runner::MAX_JOBS;
use crate::scenario::{PairsFile, Plan, Request, Source};
use crate::store::{Store, Watch};
use crate::text::shell_word;
use crate::translator::Translator;

/// Where runs are kept, and what to change about the scenario.
#[derive(Args, Debug)]
pub struct Setting {
    /// The folder that keeps the runs [default: translab-runs, beside the scenario]
    #[arg(long, value_name = "DIR", env = Store::VARIABLE)]
    pub store: Option<PathBuf>,
    /// Replace one key of the scenario, as in models.net.hidden=80; `model.` and `task.` mean every one that has the key
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

impl Setting {
    pub fn store(&self, source: &Source) -> Result<Store, CliError> {
        Ok(Store::open(self.store.clone().unwrap_or_else(|| Store::default_path(source)))?)
    }

    pub fn translator(&self, model: &str) -> Result<Translator, CliError> {
        let translator = Translator::open(model, self.store.as_deref(), &self.set)?;
        output::warn_of(&translator.warnings);
        Ok(translator)
    }
}

#[derive(Args, Debug)]
pub struct Selection {
    #[command(flatten)]
    pub setting: Setting,
    /// Take only the runs whose ids match, as in 'T3/*'; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<String>,
}

#[derive(Args, Debug)]
pub struct ScenarioArgs {
    /// A scenario file, or the name of a built-in scenario
    pub scenario: String,
    #[command(flatten)]
    pub selection: Selection,
}

impl ScenarioArgs {
    pub fn request(&self) -> Result<Request, CliError> {
        let Selection { setting, only } = &self.selection;
        let source = Source::find(&self.scenario)?;
        if PairsFile::of(&source).is_some() {
            let file = shell_word(&self.scenario);
            let help =
                format!("if it holds pairs, `translab {file}` or `translab new study.toml --train {file}` writes one");
            return Err(Fault::new(format!("`{}` is not a scenario", self.scenario)).help(help).into());
        }
        Ok(Request { source, set: setting.set.clone(), only: only.clone() })
    }

    pub fn load(&self) -> Result<(Plan, Store), CliError> {
        let request = self.request()?;
        let store = self.selection.setting.store(&request.source)?;
        Ok((store.load(&request, &mut Files::default())?, store))
    }

    /// The plan and how its runs stand, with a warning for each damaged file.
    pub fn watch(&self) -> Result<(Plan, Watch), CliError> {
        let (plan, store) = self.load()?;
        let watch = Watch::of_plan(store, &plan)?;
        warn_of_damage(&plan, &watch);
        Ok((plan, watch))
    }
}

pub fn warn_of_damage(plan: &Plan, watch: &Watch) {
    for run in &plan.runs {
        let state = watch.state(run);
        if let Some(damage) = &state.damage {
            output::warn(format_args!("{} has no result: {damage}", run.id));
        }
        if let Some(error) = &state.setback {
            output::warn(format_args!("{} keeps its earlier result, since training it again failed: {error}", run.id));
        }
        let Some((outcome, scored)) = state.outcome.as_ref().zip(watch.tested(run)) else { continue };
        if let Some(trouble) = &scored.trouble {
            output::warn(format_args!("{}: {trouble}", run.id));
        }
        let folder = watch.folder(run);
        if let Err(damage) = folder.manifest() {
            output::warn(format_args!("{}: {damage}", run.id));
        }
        if let Err(damage) = folder.check_log(outcome) {
            output::warn(format_args!("{}: {damage}. Its curves are affected, and its results are not", run.id));
        }
    }
}

pub fn jobs_parser() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_JOBS as u64)
}

pub const FRESH_HELP: &str =
    "Train again, even the runs that are finished; each keeps its result until it has a new model";

#[derive(Args, Debug)]
pub struct TrainingArgs {
    /// The threads to train on [default: the cores allowed to the process]
    #[arg(short, long, value_name = "N", value_parser = jobs_parser())]
    pub jobs: Option<usize>,
    #[arg(long, help = FRESH_HELP)]
    pub fresh: bool,
}
