//! `translab new`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::Args;

use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::scenario::template;
use crate::task::{Subject, Survey};
use crate::text::{printable, shell_word};

/// Write a commented scenario; with --train, one that compares the models that suit your data
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab new example.toml
  translab new study.toml --train lexicon.tsv
  translab new study.toml --train corpus.es --target corpus.en")]
pub struct New {
    /// The scenario file to write; it must not exist yet
    file: PathBuf,
    /// A file of pairs, one on each line
    #[arg(long, value_name = "FILE")]
    train: Option<PathBuf>,
    /// The translations of the lines of --train, if they are in a file of their own
    #[arg(long, value_name = "FILE", requires = "train")]
    target: Option<PathBuf>,
    /// What stands between the columns, where the file leaves that in doubt
    #[arg(long, value_name = "CHAR", requires = "train", conflicts_with = "target")]
    separator: Option<String>,
    /// The data's encoding, as in latin1 [default: UTF-8]
    #[arg(long, value_name = "NAME", requires = "train")]
    encoding: Option<String>,
}

impl New {
    pub fn execute(self) -> Result<Done, CliError> {
        let name = self.file.to_string_lossy();
        let unwritable = |error: std::io::Error| match error.kind() {
            ErrorKind::AlreadyExists => Fault::new(format!("`{name}` already exists, and is left as it is"))
                .help("give the new scenario another name"),
            _ => Fault::new(format!("cannot write `{name}`: {error}")),
        };
        let (text, found) = match self.train {
            None => (template::EXAMPLE.to_owned(), ". ".to_owned()),
            Some(file) => {
                let Self { target, separator, encoding, .. } = self;
                let survey = Survey::of(&Subject { file, target, separator, encoding })?;
                output::warn_of(&survey.warnings);
                let text = template::study(&survey, self.file.parent().unwrap_or(Path::new("")));
                (text.map_err(unwritable)?, findings(&survey))
            }
        };
        crate::whole::create(&self.file, &text).map_err(unwritable)?;
        let word = shell_word(&name);
        let name = printable(&name);
        let word = printable(&word);
        output::print(format_args!(
            "Wrote {name}{found}Read it through, then:\n  \
             translab check {word}   # describes the data\n  \
             translab {word}         # trains, in the lab\n"
        ))?;
        Ok(Done::Well)
    }
}

/// The data as it was read, so that a wrong guess is seen.
fn findings(survey: &Survey) -> String {
    let amount = survey.amount();
    let first = template::first_pairs(survey, "  ");
    format!(
        ", for {amount}. With spaces between symbols, they begin:\n{first}If that is wrong, mend the keys in the scenario. "
    )
}
