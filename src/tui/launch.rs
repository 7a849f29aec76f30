//! Starting the lab: what the command line asks, and the look.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Deserialize;

use super::LabError;
use super::lab::Lab;
use super::look::{Glyphs, Look, Theme};
use super::study::{Reading, Study};
use crate::fault::Fault;
use crate::input::settings;
use crate::scenario::{PairsFile, Request, Source, template};
use crate::store::Store;
use crate::task::Survey;
use crate::{locale, runner};

#[derive(Debug)]
pub struct Launch {
    /// With none, the lab offers a choice.
    pub source: Option<Source>,
    pub set: Vec<String>,
    pub only: Vec<String>,
    pub store: Option<PathBuf>,
    pub jobs: Option<usize>,
    pub fresh: bool,
    /// Start no training unless a key asks for it.
    pub only_watches: bool,
    pub look: Look,
}

impl Launch {
    /// On a scenario, or on the one that stands for a file of pairs.
    pub(super) fn lab(&self, source: Source) -> Result<Lab, LabError> {
        let Some(pairs) = PairsFile::of(&source) else { return self.study(source).map(Lab::new) };
        let (scenario, survey) = pairs.scenario()?;
        let news = greeting(&scenario.label(), survey);
        let mut lab = Lab::new(self.study(scenario)?);
        lab.say(news);
        Ok(lab)
    }

    fn study(&self, source: Source) -> Result<Study, LabError> {
        let store = Store::open(self.store.clone().unwrap_or_else(|| Store::default_path(&source)))?;
        let reading = Reading::of(&Request { source, set: self.set.clone(), only: self.only.clone() }, &store);
        if let (Ok(plan), true) = (&reading.plan, self.fresh) {
            runner::request_training(&store, &plan.runs, true)?;
        }
        Study::open(reading, store, self.jobs, !self.only_watches)
    }
}

/// Doubts about how a file was read stay on screen until a key is pressed.
fn greeting(scenario: &str, survey: Option<Survey>) -> Result<String, String> {
    let Some(survey) = survey else { return Ok(format!("This is {scenario}, which was already there for that file.")) };
    let said = format!("Wrote {scenario}, for {}. 6 shows how they were read.", template::amount(&survey));
    let doubts: String = survey.warnings.iter().map(|fault| format!(" Warning: {}.", fault.message)).collect();
    if doubts.is_empty() { Ok(said) } else { Err(said + &doubts) }
}

#[derive(Args, Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preferences {
    /// The lab's colours [default: dark, or none if NO_COLOR is set]
    #[arg(long)]
    theme: Option<Theme>,
    /// What charts are drawn with [default: braille, or ascii on the Linux console or if the locale is not UTF-8]
    #[arg(long)]
    glyphs: Option<Glyphs>,
}

impl Preferences {
    /// `file` takes the place of the user's own `lab.toml`.
    pub fn look(self, file: Option<&Path>) -> Result<Look, Fault> {
        let kept: Self = settings(file, "lab.toml")?;
        let theme = if locale::refuses_colour() { Theme::None } else { Theme::Dark };
        let has_braille = locale::is_utf8() == Some(true) && !locale::is_linux_console();
        let glyphs = if has_braille { Glyphs::Braille } else { Glyphs::Ascii };
        Ok(Look {
            theme: self.theme.or(kept.theme).unwrap_or(theme),
            glyphs: self.glyphs.or(kept.glyphs).unwrap_or(glyphs),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_sets_every_key_and_flags_win_over_it() {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("configs/lab.toml");
        let flags = Preferences { theme: Some(Theme::Light), glyphs: None };
        assert_eq!(settings::<Preferences>(Some(&sample), "lab.toml").unwrap().theme, Some(Theme::Dark));
        assert_eq!(flags.look(Some(&sample)).unwrap(), Look { theme: Theme::Light, glyphs: Glyphs::Braille });
    }
}
