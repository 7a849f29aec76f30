//! `translab translate`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::args::Setting;
use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::task::MAX_LINE_BYTES;
use crate::text::{printable, thousands};

/// Networks translate faster many lines at a time.
const BATCH: usize = 512;
/// Recordings are held in memory until their batch is done.
const RECORDINGS: usize = 16;
const MAX_BEST: u64 = 1000;

/// Translate standard input, one line out for each line in
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  echo '0 1 1 0' | translab translate asynchronous:T3/alopex/1
  translab translate machine.dot < inputs.txt > outputs.txt
  translab translate study.toml:dutch/joint/1 --best 5 --lexicon known.tsv < words.txt
  ls new/*.wav | translab translate speech.toml:digits/listener/1

A rejected line gives an empty line, or with --best none. Standard error has its reason, and names each line
with a symbol that the model has never seen.")]
pub struct Translate {
    /// A machine file (.dot, .att, .toml), a run's folder, or SCENARIO:RUN
    model: String,
    /// Print up to N answers for each line, best first: the input, a cost and the output, with tabs between them
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_BEST))]
    best: Option<usize>,
    /// Look each input up in this file first, laid out like the training file; what it lists costs 0
    #[arg(long, value_name = "FILE")]
    lexicon: Option<PathBuf>,
    #[command(flatten)]
    setting: Setting,
}

impl Translate {
    pub fn execute(self) -> Result<Done, CliError> {
        let mut translator = self.setting.translator(&self.model)?;
        if let Some(path) = &self.lexicon {
            output::warn_of(&translator.consult(path)?);
        }
        if self.best.is_some() && !translator.can_rank() {
            output::warn("this kind of model cannot rank its answers: it gives one for each line, with the cost 0");
        }
        let mut out = output::stdout();
        let mut input = BufReader::with_capacity(1 << 16, io::stdin().lock());
        let most = if translator.reads_frames() { RECORDINGS } else { BATCH };
        let mut done = 0;
        loop {
            let mut lines = Vec::new();
            let goes_on = read_batch(&mut input, &mut lines, most, done);
            let replies = match self.best {
                Some(count) => translator.rank(&lines, count),
                None => translator.translate(&lines),
            };
            let mut notices = Vec::new();
            let shown = output::data_filter();
            for (line, reply) in lines.iter().zip(replies) {
                done += 1;
                let notice = reply.answers.as_ref().err().or(reply.notice.as_ref());
                notices.extend(notice.map(|notice| format!("line {done}: {}", printable(notice))));
                if self.best.is_none() {
                    writeln!(out, "{}", shown(&reply.output().unwrap_or_default()))?;
                    continue;
                }
                let typed = line.split('\t').map(shown).collect::<Vec<_>>().join("\t");
                for (cost, answer) in reply.answers.iter().flatten() {
                    writeln!(out, "{typed}\t{cost:.4}\t{}", shown(answer))?;
                }
            }
            out.flush()?;
            if !notices.is_empty() {
                output::say(notices.join("\n"));
            }
            if !goes_on? {
                output::warn_of(translator.unused_lexicon());
                return Ok(Done::Well);
            }
        }
    }
}

/// Waits for one line, and adds those that have come with it: whoever feeds us a line at a time is
/// waiting for its translation. False at the end of the input.
fn read_batch(
    input: &mut BufReader<impl Read>,
    lines: &mut Vec<String>,
    most: usize,
    done: usize,
) -> Result<bool, Fault> {
    while lines.is_empty() || (lines.len() < most && input.buffer().contains(&b'\n')) {
        let mut line = String::new();
        let number = done + lines.len() + 1;
        let read = input.by_ref().take(MAX_LINE_BYTES as u64 + 2).read_line(&mut line);
        if read.map_err(|error| Fault::new(format!("cannot read line {number} of the input: {error}")))? == 0 {
            return Ok(false);
        }
        let text = line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        if text.len() > MAX_LINE_BYTES {
            let limit = thousands(MAX_LINE_BYTES);
            return Err(Fault::new(format!("line {number} of the input is past the limit of {limit} bytes")));
        }
        lines.push(text.to_owned());
    }
    Ok(true)
}
