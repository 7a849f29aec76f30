//! The file in which a program's answers are kept. Each is added as it comes, so a kill loses none.
//!
//! A line that names the command comes before its answers. An answer is the line that was sent, a tab, and the line that
//! came back. An empty line follows each batch on which the program ended well.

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
    /// The line that names the command, while that has yet to be written.
    header: Option<String>,
}

/// What a file of answers holds.
#[derive(Default)]
pub struct Kept {
    pub answers: HashMap<String, String>,
    /// The lines of a last batch that was broken off, so that nothing yet shows that each answer is to its own line.
    pub unconfirmed: Vec<String>,
    /// Another command than the present one, if some answers are its.
    pub other_command: Option<String>,
}

impl AnswersFile {
    /// Makes the file if there is none.
    pub fn open(path: &Path, command: &str) -> Result<(Self, Kept), Fault> {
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
        // A last line without its end was being written when the disk filled or the power failed.
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let text = std::str::from_utf8(&bytes[..whole]).unwrap_or_default();
        if !bytes.is_empty() && !text.starts_with(HEADER) {
            let message = format!("`{name}` is not a file of answers as translab writes it, so it is left alone");
            return Err(Fault::new(message).help("give --answers another name"));
        }

        let command = printable(command);
        let mut kept = Kept::default();
        let (mut theirs, mut read, mut confirmed) = ("", 0, 0);
        for (ended, number) in text.split_inclusive('\n').zip(1..) {
            let line = ended.trim_end_matches(['\n', '\r']);
            let damaged =
                |why: &str| Fault::new(format!("line {number} of `{name}` {why}")).at_line(path, number, line);
            read += ended.len() as u64;
            if let Some((input, answer)) = line.split_once('\t') {
                if kept.answers.insert(input.to_owned(), answer.to_owned()).is_some_and(|before| before != answer) {
                    return Err(damaged("contradicts an earlier answer").help("mend the program, and delete this file"));
                }
                kept.unconfirmed.push(input.to_owned());
                kept.other_command = kept.other_command.or_else(|| (theirs != command).then(|| theirs.to_owned()));
            } else if line.is_empty() {
                confirmed = read;
                kept.unconfirmed.clear();
            } else {
                theirs = line.strip_prefix(HEADER).ok_or_else(|| damaged("has no tab before its answer"))?;
            }
        }
        file.set_len(read).map_err(unusable(path))?;
        let header = (theirs != command || !kept.unconfirmed.is_empty()).then(|| format!("{HEADER}{command}\n"));
        Ok((Self { path: path.to_owned(), file, confirmed, header }, kept))
    }

    pub fn add(&mut self, line: &str, answer: &str) -> Result<(), Fault> {
        let header = self.header.take().unwrap_or_default();
        self.file.write_all(format!("{header}{line}\t{answer}\n").as_bytes()).map_err(unusable(&self.path))
    }

    pub fn confirm(&mut self) -> Result<(), Fault> {
        let written = self.file.write_all(b"\n").and_then(|()| self.file.metadata());
        self.confirmed = written.map_err(unusable(&self.path))?.len();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_files_of_answers() {
        let file = tempfile::NamedTempFile::new().unwrap();
        crate::fuzz::fuzz(&[format!("{HEADER}cat\na b\tb\n\t\n\n{HEADER}rev\nc\té\n").into()], "\t \n #", |bytes| {
            std::fs::write(&file, bytes).unwrap();
            let opened = AnswersFile::open(file.path(), "cat").is_ok();
            assert!(opened || std::fs::read(&file).unwrap() == bytes, "a file that is refused is left alone");
            opened
        });
    }
}
