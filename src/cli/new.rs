//! `translab new`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::Args;

use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::scenario::template;
use crate::task::{Column, Columns, SplitKeys, Survey};
use crate::text::{counted, printable, shell_word};

/// Write a commented scenario; with --train, one that compares the models that suit your data
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab new example.toml
  translab new study.toml --train lexicon.tsv
  translab new study.toml --train words.xlsx --sheet Nouns --columns word,ipa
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
    /// The source's column, the target's and any of features, by name or by number from 1, as in 2,3
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', requires = "train", conflicts_with = "target")]
    columns: Vec<Column>,
    /// The sheet of a workbook, by name or by number from 1
    #[arg(long, value_name = "NAME", requires = "train", conflicts_with = "target")]
    sheet: Option<Column>,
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
        let (text, found) = match &self.train {
            None => (template::EXAMPLE.to_owned(), ". ".to_owned()),
            Some(file) => {
                let survey = Survey::of(self.keys(file)?)?;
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

    /// What the flags say of the training file.
    fn keys(&self, train: &Path) -> Result<SplitKeys, Fault> {
        let mut keys = match &self.target {
            Some(_) => SplitKeys { source: Some(train.into()), target: self.target.clone(), ..SplitKeys::default() },
            None => SplitKeys::of_file(train),
        };
        keys.sheet = self.sheet.clone();
        keys.separator = self.separator.clone();
        keys.encoding = self.encoding.clone();
        match &self.columns[..] {
            [] => {}
            [source, target, features @ ..] if source != target => {
                keys.columns = Some([source, target].map(|column| column.clone().into()));
                keys.features = Columns::of(features.to_vec());
            }
            _ => return Err(Fault::new("--columns needs two different columns, as in `--columns 2,3`")),
        }
        Ok(keys)
    }
}

/// The data as it was read, so that a wrong guess is seen.
fn findings(survey: &Survey) -> String {
    let SplitKeys { skip, header, pattern, remove, .. } = survey.keys.train.clone().unwrap_or_default();
    let unread = Vec::from_iter(survey.unread.iter().map(Column::to_string)).join(", ");
    let parts = [
        skip.filter(|_| pattern.is_none()).map(|lines| format!("{} at the top", counted(lines, "line"))),
        (header == Some(true)).then(|| "the header".to_owned()),
        remove.map(|_| "the marks in `train.remove`".to_owned()),
        (!unread.is_empty()).then(|| format!("the column{} {unread}", if survey.unread.len() > 1 { "s" } else { "" })),
    ];
    let left_out = Vec::from_iter(parts.into_iter().flatten()).join("; ");
    let left_out = if left_out.is_empty() { left_out } else { format!(" Left out: {}.", printable(&left_out)) };
    let (amount, form, first) = (template::amount(survey), &survey.form, template::first_pairs(survey, "  "));
    format!(
        ", for {amount}.\nThey are read as {form}.{left_out}\nWith spaces between symbols, they begin:\n\
         {first}If that is wrong, mend the keys in the scenario. "
    )
}
