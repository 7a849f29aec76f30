//! Another program as a translator: it is sent a string on each line, and answers each with one line.
//!
//! It is started anew for each batch, and its input then ends. So it may buffer its output, or read everything first.

mod answers;
mod process;

use std::path::Path;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use foldhash::HashMap;
use indexmap::IndexSet;

use self::answers::{AnswersFile, Kept};
use crate::fault::Fault;
use crate::random::Random;
use crate::symbol::{Alphabet, Alphabets, Symbol};
use crate::text::printable;

/// The lines of the first batch, and of the largest.
const FIRST_BATCH: usize = 16;
const MAX_BATCH: usize = 8_192;
/// It is checked for contradictions each time that it has given this many times more answers, and at the end.
const CHECK_GROWTH: usize = 8;
/// A check repeats one of its answers in so many, within these bounds.
const REPEATED_ONE_IN: usize = 50;
const REPEATED: [usize; 2] = [2, 200];

/// How a line is made of symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Spelling {
    /// Symbols have spaces between them
    Words,
    /// Each character is a symbol, and so is a space
    Chars,
}

impl Spelling {
    /// A space in a symbol is `␣` between words.
    pub fn split(self, line: &str, mut emit: impl FnMut(&str)) {
        match self {
            Self::Words => line.split_whitespace().for_each(|word| emit(&word.replace('␣', " "))),
            Self::Chars => line.chars().for_each(|c| emit(c.encode_utf8(&mut [0; 4]))),
        }
    }

    fn join(self, string: &[Symbol], alphabet: &Alphabet) -> String {
        match self {
            Self::Words => alphabet.spell(string),
            Self::Chars => alphabet.names_of(string).concat(),
        }
    }
}

/// How to talk to a program.
pub struct Protocol {
    /// For `sh -c`.
    pub command: String,
    /// Of the lines that it reads, and of those that it writes.
    pub spelling: [Spelling; 2],
    /// The answer that means that there is no translation.
    pub reject: Option<String>,
    /// The longest that it may be silent.
    pub timeout: Duration,
}

pub struct Program {
    protocol: Protocol,
    /// The symbols to send it.
    pub alphabet: Alphabet,
    answers: HashMap<String, String>,
    file: Option<AnswersFile>,
    /// The lines that it has answered since it was opened, and how many those were at the last check.
    asked: Vec<String>,
    checked: usize,
    batch: usize,
    /// The least time that a batch has taken, which stands for the time that it needs to start.
    quickest: Duration,
}

impl Program {
    pub fn new(protocol: Protocol, alphabet: Alphabet) -> Self {
        let answers = HashMap::default();
        Self {
            protocol,
            alphabet,
            answers,
            file: None,
            asked: Vec::new(),
            checked: 0,
            batch: FIRST_BATCH,
            quickest: Duration::MAX,
        }
    }

    /// Takes the answers in this file, and will keep the new ones there. Gives how many it had, and another command if
    /// some were that one's.
    pub fn keep_answers(&mut self, path: &Path) -> Result<(usize, Option<String>), Fault> {
        let (mut file, Kept { mut answers, unconfirmed, other_command }) =
            AnswersFile::open(path, &self.protocol.command)?;
        if !unconfirmed.is_empty() {
            // A line too many or too few would have shifted every answer after it.
            let last = &unconfirmed[unconfirmed.len().saturating_sub(REPEATED[0])..];
            let again = process::run(&self.protocol, last, &mut |_, _| Ok(()))?;
            if last.iter().map(|line| &answers[line]).eq(&again) {
                file.confirm()?;
            } else {
                file.withdraw()?;
                unconfirmed.iter().for_each(|line| _ = answers.remove(line));
            }
        }
        (self.answers, self.file) = (answers, Some(file));
        Ok((self.answers.len(), other_command))
    }

    /// How many lines it is sent at once.
    pub fn batch(&self) -> usize {
        self.batch
    }

    /// `None` is a rejection. The target alphabet gains the symbols that it writes.
    pub fn translate(
        &mut self,
        inputs: &[&[Symbol]],
        alphabets: &mut Alphabets,
    ) -> Result<Vec<Option<Vec<Symbol>>>, Fault> {
        let [reads, writes] = self.protocol.spelling;
        let lines: Vec<_> = inputs.iter().map(|input| reads.join(input, &alphabets.source)).collect();
        let new = IndexSet::<_>::from_iter(lines.iter().filter(|line| !self.answers.contains_key(*line)));
        let mut new = new.into_iter().cloned().peekable();
        while new.peek().is_some() {
            self.ask(new.by_ref().take(self.batch).collect())?;
        }
        let read = |line: &String| {
            let answer = &self.answers[line];
            let mut output = Vec::new();
            self.protocol.reject.as_ref().is_none_or(|reject| reject.trim() != answer.trim()).then(|| {
                writes.split(answer, |name| output.push(alphabets.target.intern(name)));
                output
            })
        };
        Ok(lines.iter().map(read).collect())
    }

    fn ask(&mut self, lines: Vec<String>) -> Result<(), Fault> {
        let start = Instant::now();
        let mut keep = |line: &str, answer: &str| self.file.as_mut().map_or(Ok(()), |file| file.add(line, answer));
        let answered = process::run(&self.protocol, &lines, &mut keep);
        if let Some(file) = &mut self.file {
            // What a failing program has printed may be a message, or the answer to another line.
            if answered.is_ok() { file.confirm() } else { file.withdraw() }?;
        }
        // One that answers only at the end must be done with a whole batch before it is taken to hang.
        let took = start.elapsed();
        self.quickest = self.quickest.min(took);
        if lines.len() == self.batch && 4 * (took - self.quickest) < self.protocol.timeout.saturating_sub(self.quickest)
        {
            self.batch = MAX_BATCH.min(2 * self.batch);
        }
        // After a failure there is no point in checking it.
        let answered = answered.inspect_err(|_| self.checked = self.asked.len())?;
        self.answers.extend(lines.iter().cloned().zip(answered));
        self.asked.extend(lines);
        if self.asked.len() >= CHECK_GROWTH * self.checked.max(CHECK_GROWTH) { self.check() } else { Ok(()) }
    }

    /// Asks for a few of the new answers again, in another order. Every search takes it that a line has one answer.
    pub fn check(&mut self) -> Result<(), Fault> {
        if std::mem::replace(&mut self.checked, self.asked.len()) == self.asked.len() {
            return Ok(());
        }
        Random::new(0, "repeated lines").shuffle(&mut self.asked);
        let count = (self.asked.len() / REPEATED_ONE_IN).clamp(REPEATED[0], REPEATED[1]);
        self.ask_again(self.asked[..count.min(self.asked.len()).min(self.batch)].to_vec())
    }

    /// The same for one input, by its symbols' names, unless its answer came from the file.
    pub fn check_input(&mut self, names: &[String]) -> Result<(), Fault> {
        let mut alphabet = Alphabet::default();
        let input: Vec<_> = names.iter().map(|name| alphabet.intern(name)).collect();
        let line = self.protocol.spelling[0].join(&input, &alphabet);
        if self.asked.contains(&line) { self.ask_again(vec![line]) } else { Ok(()) }
    }

    fn ask_again(&mut self, lines: Vec<String>) -> Result<(), Fault> {
        let again = process::run(&self.protocol, &lines, &mut |_, _| Ok(()))?;
        let Some((line, second)) = lines.iter().zip(&again).find(|(line, answer)| self.answers[*line] != **answer)
        else {
            return Ok(());
        };
        // With both answers in it, the file cannot be taken for sound by a later call.
        self.file.as_mut().map_or(Ok(()), |file| file.add(line, second))?;
        let [line, first, second] = [line, &self.answers[line], second].map(|text| quoted(text));
        Err(Fault::new(format!("the command contradicts itself: for {line} it gave {first}, and then {second}"))
            .help("it must give a line one answer, whatever lines came before"))
    }
}

/// A line, as a message shows it.
fn quoted(line: &str) -> String {
    const SHOWN: usize = 100;
    match line.len() {
        0 => "the empty line".to_owned(),
        1..=SHOWN => format!("`{}`", printable(line)),
        _ => format!("`{}…`", printable(&line[..line.floor_char_boundary(SHOWN)])),
    }
}
