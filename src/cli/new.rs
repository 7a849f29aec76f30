//! `translab new`.

use std::collections::{BTreeSet, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::Args;

use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::input::Files;
use crate::scenario::pattern::{self, Fields};
use crate::scenario::template;
use crate::task::{Column, Columns, Context, Dataset, Datasets, Draw, SplitKeys, Survey, Task, TaskKeys, TestKeys};
use crate::text::{counted, printable, shell_word};

/// Write a commented scenario; with --train, one that compares the models that suit your data
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab new example.toml
  translab new study.toml --train lexicon.tsv
  translab new study.toml --train words.xlsx --sheet Nouns --columns word,ipa
  translab new study.toml --train corpus.es --target corpus.en
  translab new study.toml --train dut_train.tsv --dev dut_dev.tsv --test dut_test.tsv
  translab new study.toml --train 'data/{language}_train.tsv' --test 'data/{language}_test.tsv'")]
pub struct New {
    /// The scenario file to write; it must not exist yet
    file: PathBuf,
    /// A file of pairs, one on each line; with a name in braces, every file that fits
    #[arg(long, value_name = "FILE")]
    train: Option<PathBuf>,
    /// The translations of the lines of --train, if they are in a file of their own
    #[arg(long, value_name = "FILE", requires = "train")]
    target: Option<PathBuf>,
    /// Pairs for learning curves and for choosing keys, laid out like --train
    #[arg(long, value_name = "FILE", requires = "train")]
    dev: Option<PathBuf>,
    /// The pairs to test on, laid out like --train [default: a share of --train]
    #[arg(long, value_name = "FILE", requires = "train")]
    test: Option<PathBuf>,
    /// With --target, the translations of the lines of --dev
    #[arg(long, value_name = "FILE", requires_all = ["dev", "target"])]
    dev_target: Option<PathBuf>,
    /// With --target, the translations of the lines of --test
    #[arg(long, value_name = "FILE", requires_all = ["test", "target"])]
    test_target: Option<PathBuf>,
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
                let (survey, others) = self.survey(file)?;
                let text = template::study(&survey, self.file.parent().unwrap_or(Path::new("")));
                (text.map_err(unwritable)?, findings(&survey, &others))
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

    /// Looks at the training file, or at the first that fits its pattern, and then reads every other file in the same
    /// way. Gives a sentence on those, if there are any.
    fn survey(&self, train: &Path) -> Result<(Survey, String), Fault> {
        let (here, mut files) = (Path::new(""), Files::default());
        let tasks = match train.to_str().filter(|path| pattern::is_pattern(path, here)) {
            Some(path) => pattern::files_that_fit(path, here, &mut files)?,
            None => vec![Fields::default()],
        };
        let given = self.keys(train)?;
        let mut survey = Survey::of(filled(&given, &tasks[0]))?;
        output::warn_of(&survey.warnings);
        let found = survey.keys.train.clone().unwrap_or_default();
        let SplitKeys { file, source, target, .. } = given.clone();
        let train = SplitKeys { file, source, target, ..found.clone() };
        let dev = self.other_set("dev", &self.dev, &self.dev_target)?;
        let test = self.other_set("test", &self.test, &self.test_target)?;
        let of_task = survey.keys.clone();
        let keys_for = |fields: &Fields| TaskKeys {
            train: Some(filled(&train, fields)),
            dev: dev.as_ref().map(|keys| filled(keys, fields)),
            test: test.as_ref().map(|keys| TestKeys::Pairs(filled(keys, fields).into())),
            ..of_task.clone()
        };
        survey.keys = keys_for(&Fields::default());
        if tasks.len() == 1 && dev.is_none() && test.is_none() {
            return Ok((survey, String::new()));
        }

        let mut sizes = [0; 2];
        for fields in &tasks {
            for file in [&train].into_iter().chain(&dev).chain(&test).filter_map(|keys| filled(keys, fields).file) {
                expect_layout(&found, SplitKeys { file: Some(file), ..given.clone() })?;
            }
            let context = Context { folder: &|_| here, files: &mut files, automaton: None, grammar: None };
            let task = Task::new(&keys_for(fields), context)?;
            let is_told = |warning: &&Fault| survey.warnings.iter().any(|told| told.message == warning.message);
            output::warn_of(&Vec::from_iter(task.warnings().iter().filter(|warning| !is_told(warning)).cloned()));
            let data = Datasets::default().get(&task, Draw { seed: 1, fold: None })?;
            data.check_dev()?;
            warn_of_copies(&data, &fields.fill(&self.train.as_deref().unwrap_or(here).to_string_lossy()));
            sizes = [sizes[0] + data.training.dev.len(), sizes[1] + data.test.len()];
        }
        let mut others = Vec::from_iter((tasks.len() > 1).then(|| format!("the files of {} tasks", tasks.len())));
        others.extend(dev.as_ref().map(|_| counted(sizes[0], "dev pair")));
        others.extend(test.as_ref().map(|_| counted(sizes[1], "test pair")));
        Ok((survey, format!("Read in the same way: {}.\n", others.join(", "))))
    }

    fn other_set(
        &self,
        name: &str,
        file: &Option<PathBuf>,
        target: &Option<PathBuf>,
    ) -> Result<Option<SplitKeys>, Fault> {
        if file.is_some() && self.target.is_some() && target.is_none() {
            return Err(Fault::new(format!("with --target, --{name} needs its translations too"))
                .help(format!("name them with --{name}-target")));
        }
        let [ours, theirs] = [file, &self.train].map(|path| {
            let path = path.as_deref().and_then(Path::to_str).filter(|path| pattern::is_pattern(path, Path::new("")));
            BTreeSet::from_iter(path.into_iter().flat_map(pattern::fields_in))
        });
        if let Some(field) = ours.difference(&theirs).next() {
            return Err(Fault::new(format!("`{{{field}}}` is in --{name}, but not in --train")));
        }
        if file.is_some() && ours.is_empty() && !theirs.is_empty() {
            output::warn(format_args!("--{name} has no braces, so every task gets that one file"));
        }
        Ok(file.as_deref().map(|file| files_of(file, target)))
    }

    /// What the flags say of the training file.
    fn keys(&self, train: &Path) -> Result<SplitKeys, Fault> {
        let mut keys = files_of(train, &self.target);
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

/// Refuses a file that has other titles, or another header or separator, than the one whose keys were `found`. Those
/// keys would take a pair for a title, or a title for a pair.
fn expect_layout(found: &SplitKeys, other: SplitKeys) -> Result<(), Fault> {
    let name = |keys: &SplitKeys| keys.file.clone().unwrap_or_default().display().to_string();
    let [first, this] = [found, &other].map(name);
    // If it cannot be told by itself, it may still be read by those keys.
    let Some(own) = (this != first).then(|| Survey::of(other).ok()?.keys.train).flatten() else { return Ok(()) };
    let difference = if (own.header == Some(true)) != (found.header == Some(true)) {
        "only one has a header"
    } else if own.skip.unwrap_or(0) != found.skip.unwrap_or(0) {
        "they have different numbers of lines above their pairs"
    } else if own.separator.is_some() && found.separator.is_some() && own.separator != found.separator {
        "they have different separators"
    } else {
        return Ok(());
    };
    Err(Fault::new(format!("`{this}` is not laid out like `{first}`: {difference}"))
        .help("save them alike, or leave this file out here and give it keys of its own in the scenario"))
}

/// A file that is named twice by mistake would give figures of 100.
fn warn_of_copies(data: &Dataset, train: &str) {
    let trained: HashSet<_> = data.training.pairs.sources().iter().collect();
    for (name, pairs) in [("dev", &data.training.dev), ("test", &data.test)] {
        if !pairs.is_empty() && pairs.sources().iter().all(|input| trained.contains(input)) {
            output::warn(format_args!("every input of --{name} is in `{train}` too"));
        }
    }
}

fn files_of(file: &Path, target: &Option<PathBuf>) -> SplitKeys {
    match target {
        Some(_) => SplitKeys { source: Some(file.into()), target: target.clone(), ..SplitKeys::default() },
        None => SplitKeys::of_file(file),
    }
}

/// With the braces in their paths filled in.
fn filled(keys: &SplitKeys, fields: &Fields) -> SplitKeys {
    let mut keys = keys.clone();
    for path in [&mut keys.file, &mut keys.source, &mut keys.target].into_iter().flatten() {
        *path = path.to_str().map_or_else(|| path.clone(), |text| fields.fill(text).into());
    }
    keys
}

/// The data as it was read, so that a wrong guess is seen.
fn findings(survey: &Survey, others: &str) -> String {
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
         {first}{others}If that is wrong, mend the keys in the scenario. "
    )
}
