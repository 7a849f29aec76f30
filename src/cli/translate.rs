//! `translab translate`.

use std::io::{self, BufRead, BufReader, Read, Write};

use clap::Args;

use super::args::Setting;
use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::task::MAX_LINE_BYTES;
use crate::text::{printable, thousands};

/// Networks translate faster many lines at a time.
const BATCH: usize = 512;

/// Translate standard input, one line out for each line in
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  echo '0 1 1 0' | translab translate asynchronous:T3/alopex/1
  translab translate machine.dot < inputs.txt > outputs.txt

A rejected line gives an empty line, and its reason on standard error.")]
pub struct Translate {
    /// A machine file (.dot, .att, .toml), a run's folder, or SCENARIO:RUN
    model: String,
    #[command(flatten)]
    setting: Setting,
}

impl Translate {
    pub fn execute(self) -> Result<Done, CliError> {
        let mut translator = self.setting.translator(&self.model)?;
        let mut out = output::stdout();
        let shown = output::data_filter();
        let mut input = BufReader::with_capacity(1 << 16, io::stdin().lock());
        let mut done = 0;
        loop {
            let mut lines = Vec::new();
            let goes_on = read_batch(&mut input, &mut lines, done);
            let mut reasons = Vec::new();
            for translation in translator.translate(&lines) {
                done += 1;
                writeln!(out, "{}", shown(translation.as_deref().unwrap_or_default()))?;
                reasons.extend(translation.err().map(|reason| format!("line {done}: {}", printable(&reason))));
            }
            out.flush()?;
            if !reasons.is_empty() {
                output::say(reasons.join("\n"));
            }
            if !goes_on? {
                return Ok(Done::Well);
            }
        }
    }
}

/// Waits for one line, and adds those that have come with it: whoever feeds us a line at a time is
/// waiting for its translation. False at the end of the input.
fn read_batch(input: &mut BufReader<impl Read>, lines: &mut Vec<String>, done: usize) -> Result<bool, Fault> {
    while lines.is_empty() || (lines.len() < BATCH && input.buffer().contains(&b'\n')) {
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
