//! The options with which `extract` and `equiv` ask another program.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::output;
use crate::extract::Evidence;
use crate::fault::Fault;
use crate::input::File;
use crate::program::{Program, Protocol, Spelling};
use crate::symbol::{Alphabet, Strings};
use crate::text::{counted, printable};

const ONE_WORD: &str = "say --tokens chars for its letters, or --tokens words if that is meant";

#[derive(Args, Debug)]
#[command(next_help_heading = "Asking another program")]
pub struct Asking {
    /// A shell command that answers each line of its input with one line
    #[arg(long, value_name = "CMD")]
    pub command: Option<String>,
    /// The symbols to send it, with spaces between them; a space itself is ␣
    #[arg(long, value_name = "SYMBOLS", requires = "command")]
    alphabet: Option<String>,
    /// What a symbol is in its lines; two values, as in `chars,words`, are for its input and its output [default: words]
    #[arg(long, value_enum, value_delimiter = ',', requires = "command")]
    tokens: Vec<Spelling>,
    /// The answer that means that there is no translation
    #[arg(long, value_name = "TEXT", requires = "command", allow_hyphen_values = true)]
    reject: Option<String>,
    /// Typical inputs, one on each line; without --alphabet, their symbols are the alphabet
    #[arg(long, value_name = "FILE", requires = "command")]
    inputs: Option<PathBuf>,
    /// Keep every answer in this file, so that another call asks nothing twice
    #[arg(long, value_name = "FILE", requires = "command")]
    answers: Option<PathBuf>,
    /// The longest that it may be silent
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds, requires = "command")]
    timeout: Duration,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("it must be a number of seconds, above 0 and up to a million")
}

/// Asks again for the input that is said to refute the program, if there is one, and for a few others.
pub fn confirm(program: &mut Program, evidence: &Evidence) -> Result<(), Fault> {
    if let Evidence::Refuted(difference, _) = evidence {
        program.check_input(&difference.input)?;
    }
    program.check()
}

/// Refuses a symbol that would not be itself in a line.
fn check_symbol(name: &str, spelling: Spelling) -> Result<(), Fault> {
    let shown = printable(name.trim_start_matches(' '));
    let splits_words = |c: char| spelling == Spelling::Words && c != ' ' && c.is_whitespace();
    if name.contains(['\t', '\n', '\r']) || name.contains(splits_words) {
        return Err(Fault::new(format!("the symbol `{shown}` has white space that would break up its line")));
    }
    if spelling == Spelling::Chars && name.chars().count() > 1 {
        return Err(Fault::new(format!("the model reads `{shown}`, which is not one character"))
            .help("send its symbols with spaces between them, as --tokens words does"));
    }
    Ok(())
}

impl Asking {
    /// The program, if one is named, and its typical inputs. `beside` is the alphabet of what it is compared with.
    pub fn open(&self, beside: Option<&Alphabet>) -> Result<Option<(Program, Option<Strings>)>, Fault> {
        let Some(command) = self.command.clone() else { return Ok(None) };
        let spelling = match self.tokens[..] {
            [] => [Spelling::Words; 2],
            [both] => [both; 2],
            [reads, writes] => [reads, writes],
            _ => return Err(Fault::new("--tokens takes one value for both sides, or one for each")),
        };
        let mut alphabet = Alphabet::default();
        if let Some(symbols) = &self.alphabet {
            Spelling::Words.split(symbols, |word| match spelling[0] {
                Spelling::Words => _ = alphabet.intern(word),
                Spelling::Chars => Spelling::Chars.split(word, |name| _ = alphabet.intern(name)),
            });
        }
        if let [word] = alphabet.names()
            && word.chars().count() > 1
            && self.tokens.is_empty()
        {
            return Err(Fault::new("--alphabet is one word, which would be one symbol").help(ONE_WORD));
        }
        let inputs = self.inputs.as_ref().map(|path| self.read_inputs(&File::read(path)?, spelling[0], &mut alphabet));
        let inputs = inputs.transpose()?;
        if alphabet.len() == 0 && beside.is_none() {
            return Err(Fault::new("nothing says which symbols to send the command")
                .help("name them, as in --alphabet 'a b c', or give typical inputs with --inputs FILE"));
        }
        for name in beside.into_iter().chain([&alphabet]).flat_map(Alphabet::names) {
            check_symbol(name, spelling[0])?;
        }
        let protocol = Protocol { command, spelling, reject: self.reject.clone(), timeout: self.timeout };
        let mut program = Program::new(protocol, alphabet);
        if let Some(path) = &self.answers
            && let (kept @ 1.., other_command) = program.keep_answers(path)?
        {
            let (name, kept) = (path.display(), counted(kept, "answer"));
            output::say(format_args!(
                "`{name}` has {kept}, which will not be asked again. Delete it if the program has changed."
            ));
            if let Some(command) = other_command {
                output::warn(format_args!("some answers in `{name}` are those of another command: {command}"));
            }
        }
        Ok(Some((program, inputs)))
    }

    fn read_inputs(&self, file: &File, spelling: Spelling, alphabet: &mut Alphabet) -> Result<Strings, Fault> {
        let name = file.path.display();
        let named = alphabet.len();
        let mut inputs = Strings::default();
        for (line, number) in file.text(encoding_rs::UTF_8)?.lines().zip(1..) {
            let refuse = |has: String, help: &str| {
                Err(Fault::new(format!("line {number} of `{name}` has {has}"))
                    .at_line(&file.path, number, line)
                    .help(help))
            };
            if line.trim().contains('\t') {
                return refuse("more than one column".to_owned(), "give the inputs alone, as `cut -f1` leaves them");
            }
            let mut input = Vec::new();
            spelling.split(line.trim(), |symbol| input.push(alphabet.intern(symbol)));
            if let Some(extra) = alphabet.names().get(named).filter(|_| self.alphabet.is_some()) {
                let has = format!("`{}`, which is not in --alphabet", printable(extra));
                return refuse(has, "add it there, or leave --alphabet out; for letters, say --tokens chars");
            }
            if !input.is_empty() {
                inputs.push(input);
            }
        }
        if inputs.len() == 0 {
            return Err(Fault::new(format!("`{name}` has no inputs")));
        }
        if self.tokens.is_empty() && inputs.longest() == 1 && alphabet.names().iter().any(|it| it.chars().count() > 1) {
            return Err(
                Fault::new(format!("each line of `{name}` is one word, which would be one symbol")).help(ONE_WORD)
            );
        }
        Ok(inputs)
    }
}
