//! `translab translate`.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::args::{Setting, jobs_parser};
use super::{CliError, Done, output};
use crate::cores::{self, Cores};
use crate::fault::Fault;
use crate::task::MAX_LINE_BYTES;
use crate::text::{Filter, printable, thousands};
use crate::translator::{CANNOT_RANK, MAX_BEST, Reply, Translator, Wanted};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Format {
    /// The output, or with --best a line for each answer
    Text,
    /// A JSON object for each line: its input, its answers with their costs, and its notes
    Jsonl,
}

/// Translate standard input, one line out for each line in
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  echo '0 1 1 0' | translab translate asynchronous:T3/alopex/1
  translab translate machine.dot < inputs.txt > outputs.txt
  translab translate study.toml:dutch/joint/1 --best 5 --lexicon known.tsv < words.txt
  translab translate g2p.translab --format jsonl
  ls new/*.wav | translab translate speech.toml:digits/listener/1

A rejected line gives an empty line, or with --best none. Standard error has its reason, and names each line
with a symbol that the model has never seen. With --format jsonl, each line's notes have these.")]
pub struct Translate {
    /// A .translab file, a machine file (.dot, .att, .toml), a run's folder, or SCENARIO:RUN
    model: String,
    /// Print up to N answers for each line, best first: the input, a cost and the output, with tabs between them
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_BEST as u64))]
    best: Option<usize>,
    /// Look each input up in this file first, laid out like the training file; what it lists costs 0
    #[arg(long, value_name = "FILE")]
    lexicon: Option<PathBuf>,
    /// How to write the answers
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The threads to translate on [default: the cores allowed to the process]
    #[arg(short, long, value_name = "N", value_parser = jobs_parser())]
    jobs: Option<usize>,
    #[command(flatten)]
    setting: Setting,
}

impl Translate {
    pub fn execute(self) -> Result<Done, CliError> {
        let mut translator = self.setting.translator(&self.model)?;
        if let Some(path) = &self.lexicon {
            output::warn_of(&translator.consult(path)?);
        }
        let best = self.best.or((self.format == Format::Jsonl).then_some(1));
        if best.is_some() && !translator.can_rank() {
            output::warn(CANNOT_RANK);
        }
        let wanted = best.map_or(Wanted::Translation, Wanted::Best);
        Cores::new(self.jobs.unwrap_or_else(cores::allowed)).offer(|| self.answer_input(&translator, wanted))
    }

    fn answer_input(&self, translator: &Translator, wanted: Wanted) -> Result<Done, CliError> {
        let mut out = output::stdout();
        let mut input = BufReader::with_capacity(1 << 20, io::stdin().lock());
        let mut done = 0;
        loop {
            let mut lines = Vec::new();
            let pause = read_batch(&mut input, &mut lines, translator.lines_at_once(), done);
            let lines = Vec::from_iter(lines.iter().map(String::as_str));
            let print = |batch: Range<usize>, replies| self.print(done + batch.start, &lines[batch], replies);
            for printed in translator.answer_and(&lines, wanted, print) {
                printed?.write(&mut out)?;
            }
            done += lines.len();
            match pause? {
                Pause::Waiting => {}
                // Whoever holds the pipe open wants an answer to each line, and has more to come.
                Pause::Unreadable(Unreadable { line, why, is_unfinished }) if self.format == Format::Jsonl => {
                    // They may read nothing until they have written the whole line.
                    if is_unfinished {
                        input
                            .skip_until(b'\n')
                            .map_err(|error| Fault::new(format!("cannot read the input: {error}")))?;
                    }
                    self.print(done, &[&line], vec![Reply::rejected(why)])?.write(&mut out)?;
                    done += 1;
                }
                Pause::Unreadable(Unreadable { why, .. }) => return Err(why.into()),
                Pause::End => {
                    output::warn_of(translator.unused_lexicon());
                    return Ok(Done::Well);
                }
            }
        }
    }

    /// The replies to some lines, which come after `done` others.
    fn print(&self, done: usize, lines: &[&str], replies: Vec<Reply>) -> io::Result<Printed> {
        let (mut printed, shown) = (Printed::default(), output::data_filter());
        for ((number, line), reply) in (done + 1..).zip(lines).zip(replies) {
            // A program that holds the pipe open may never read standard error, which would fill up and stop us.
            if self.format == Format::Text && !reply.notes().is_empty() {
                printed.notes.push(format!("line {number}: {}", printable(&reply.notes().join("; "))));
            }
            self.print_reply(line, reply, shown, &mut printed.answers)?;
        }
        Ok(printed)
    }

    fn print_reply(&self, line: &str, reply: Reply, shown: Filter, out: &mut impl Write) -> io::Result<()> {
        let answers = reply.answers.iter().flatten();
        match (self.format, self.best) {
            (Format::Jsonl, _) => {
                let answers = answers.map(|(cost, output)| JsonAnswer { output, cost: *cost }).collect();
                serde_json::to_writer(&mut *out, &JsonLine { input: line, answers, notes: reply.notes() })?;
                writeln!(out)
            }
            (Format::Text, None) => writeln!(out, "{}", shown(&reply.output().unwrap_or_default())),
            (Format::Text, Some(_)) => {
                let typed = line.split('\t').map(shown).collect::<Vec<_>>().join("\t");
                answers
                    .into_iter()
                    .try_for_each(|(cost, answer)| writeln!(out, "{typed}\t{cost:.4}\t{}", shown(answer)))
            }
        }
    }
}

/// A batch as it is to be written. The thread that translated it makes this, so that others wait only for the writing.
#[derive(Default)]
struct Printed {
    answers: Vec<u8>,
    /// For standard error.
    notes: Vec<String>,
}

impl Printed {
    fn write(self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&self.answers)?;
        out.flush()?;
        if !self.notes.is_empty() {
            output::say(self.notes.join("\n"));
        }
        Ok(())
    }
}

/// Its fields are a promise to users' programs.
#[derive(Serialize)]
struct JsonLine<'a> {
    input: &'a str,
    answers: Vec<JsonAnswer<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct JsonAnswer<'a> {
    output: &'a str,
    cost: f32,
}

/// A line that is no text, or is too long.
struct Unreadable {
    /// As far as it was read, and as well as it can be shown.
    line: String,
    why: Fault,
    is_unfinished: bool,
}

/// Why a batch of lines has ended.
enum Pause {
    /// There may be more.
    Waiting,
    Unreadable(Unreadable),
    End,
}

/// Waits for one line, and adds those that have come with it: whoever feeds us a line at a time is
/// waiting for its translation.
fn read_batch(
    input: &mut BufReader<impl Read>,
    lines: &mut Vec<String>,
    most: usize,
    done: usize,
) -> Result<Pause, Fault> {
    while lines.is_empty() || (lines.len() < most && input.buffer().contains(&b'\n')) {
        let mut bytes = Vec::new();
        let number = done + lines.len() + 1;
        let read = input.by_ref().take(MAX_LINE_BYTES as u64 + 2).read_until(b'\n', &mut bytes);
        if read.map_err(|error| Fault::new(format!("cannot read line {number} of the input: {error}")))? == 0 {
            return Ok(Pause::End);
        }
        let text = String::from_utf8_lossy(&bytes);
        let line = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned();
        let is_unfinished = bytes.len() > MAX_LINE_BYTES + 1 && !bytes.ends_with(b"\n");
        let why = if is_unfinished || line.len() > MAX_LINE_BYTES {
            format!("line {number} of the input is past the limit of {} bytes", thousands(MAX_LINE_BYTES))
        } else if matches!(text, Cow::Owned(_)) {
            format!("cannot read line {number} of the input: it is not UTF-8")
        } else {
            lines.push(line);
            continue;
        };
        return Ok(Pause::Unreadable(Unreadable { line, why: Fault::new(why), is_unfinished }));
    }
    Ok(Pause::Waiting)
}
