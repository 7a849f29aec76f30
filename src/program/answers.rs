//! The file in which a program's answers are kept: a first line that names the command, and then each line that it was
//! sent, a tab and its answer. Each is added as it comes, so a kill loses none.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::fault::Fault;
use crate::text::printable;

const HEADER: &str = "# translab keeps here the answers of: ";

pub struct AnswersFile {
    path: PathBuf,
    file: File,
    /// Its length when the program last ended well.
    confirmed: u64,
    /// The command that it was begun with, if that was another.
    pub other_command: Option<String>,
}

impl AnswersFile {
    /// Makes the file if there is none, and otherwise adds what it holds to `answers`.
    pub fn open(path: &Path, command: &str, answers: &mut HashMap<String, String>) -> Result<Self, Fault> {
        let name = path.display();
        if path.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(Fault::new(format!("`{name}` is not an ordinary file")));
        }
        let mut file = File::options().read(true).append(true).create(true).open(path).map_err(unusable(path))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Fault::new(format!("another translab is keeping answers in `{name}`")));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(unusable(path))?;
        let command = printable(command);
        if bytes.is_empty() {
            bytes = format!("{HEADER}{command}\n").into_bytes();
            file.write_all(&bytes).map_err(unusable(path))?;
        }
        // A last line without its end was being written when the disk filled or the power failed.
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1));
        let text = std::str::from_utf8(&bytes).unwrap_or_default();
        let Some(theirs) = text.lines().next().and_then(|line| line.strip_prefix(HEADER)) else {
            return Err(Fault::new(format!(
                "`{name}` is not a file of answers as translab writes it, so it is left alone"
            ))
            .help("give --answers another name"));
        };
        for (line, number) in text.lines().zip(1..).skip(1) {
            let damaged =
                |why: &str| Fault::new(format!("line {number} of `{name}` {why}")).at_line(path, number, line);
            let (input, answer) = line.split_once('\t').ok_or_else(|| damaged("has no tab before its answer"))?;
            if answers.insert(input.to_owned(), answer.to_owned()).is_some_and(|before| before != answer) {
                return Err(damaged("contradicts an earlier answer to the same line"));
            }
        }
        let other_command = (theirs != command).then(|| theirs.to_owned());
        let mut opened = Self { path: path.to_owned(), file, confirmed: bytes.len() as u64, other_command };
        opened.withdraw()?;
        Ok(opened)
    }

    pub fn add(&mut self, line: &str, answer: &str) -> Result<(), Fault> {
        self.file.write_all(format!("{line}\t{answer}\n").as_bytes()).map_err(unusable(&self.path))
    }

    pub fn confirm(&mut self) -> Result<(), Fault> {
        self.confirmed = self.file.metadata().map_err(unusable(&self.path))?.len();
        Ok(())
    }

    /// Takes out what has been added since it was last confirmed.
    pub fn withdraw(&mut self) -> Result<(), Fault> {
        self.file.set_len(self.confirmed).map_err(unusable(&self.path))
    }
}

fn unusable(path: &Path) -> impl Fn(io::Error) -> Fault {
    move |error| Fault::new(format!("cannot keep the answers in `{}`: {error}", path.display()))
}
