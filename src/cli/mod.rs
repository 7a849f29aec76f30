//! The command line: one file for each command, with no logic of its own.

mod args;
mod asking;
mod check;
mod equiv;
mod error;
mod exhibit;
mod export;
mod extract;
mod generate;
mod lab;
mod new;
mod output;
mod plot;
mod progress;
mod report;
mod run;
mod sample;
mod status;
mod stop;
mod store;
mod submit;
mod translate;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub(crate) use self::error::CliError;
use crate::kernel::Simd;
use crate::text::steers;

const EXAMPLES: &str = "\
Examples:
  translab tour                              watch nets and transducers learn
  translab new study.toml --train words.tsv  write a scenario for your own pairs
  translab study.toml                        open it in the lab
  translab report study.toml --format latex  put its results in a paper

Exit status: 0 done; 1 a run ended in an error, or `equiv` found a difference; 2 the input or the call is wrong.";

/// How a command that did its work exits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Done {
    Well,
    /// A run ended in an error, or two machines differ.
    WithFinding,
    /// It saved and stopped on this signal.
    Signalled(i32),
}

/// A terminal lab for learning string-to-string translators from examples.
///
/// Without a command, opens the lab and trains what is not trained yet.
#[derive(Parser)]
#[command(name = "translab", version, after_help = EXAMPLES, max_term_width = 110, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    lab: lab::Lab,
}

#[derive(Subcommand)]
enum Command {
    New(new::New),
    Check(check::Check),
    Run(run::Run),
    Submit(submit::Submit),
    Status(status::Status),
    Stop(stop::Stop),
    Report(report::Report),
    Plot(plot::Plot),
    Sample(sample::Sample),
    Translate(translate::Translate),
    Export(export::Export),
    Extract(extract::Extract),
    Equiv(equiv::Equiv),
    Store(store::Store),
    Completions(generate::Completions),
    Man(generate::Man),
    Schema(generate::Schema),
}

fn dispatch(cli: Cli) -> Result<Done, CliError> {
    Simd::chosen()?;
    let Some(command) = cli.command else { return cli.lab.execute() };
    match command {
        Command::New(command) => command.execute(),
        Command::Check(command) => command.execute(),
        Command::Run(command) => command.execute(),
        Command::Submit(command) => command.execute(),
        Command::Status(command) => command.execute(),
        Command::Stop(command) => command.execute(),
        Command::Report(command) => command.execute(),
        Command::Plot(command) => command.execute(),
        Command::Sample(command) => command.execute(),
        Command::Translate(command) => command.execute(),
        Command::Export(command) => command.execute(),
        Command::Extract(command) => command.execute(),
        Command::Equiv(command) => command.execute(),
        Command::Store(command) => command.execute(),
        Command::Completions(command) => command.execute(Cli::command()),
        Command::Man(command) => command.execute(Cli::command()),
        Command::Schema(command) => command.execute(),
    }
}

/// The whole program. It is public only for `main.rs`, and no part of the library's promises.
#[doc(hidden)]
pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // clap quotes a wrong argument as it is, and a shell's `*` can make one of any file's name.
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word.to_string_lossy().contains(steers)) => {
            output::say(error.to_string().trim_end());
            return ExitCode::from(2);
        }
        Err(error) => error.exit(),
    };
    match dispatch(cli) {
        Ok(Done::Well) => ExitCode::SUCCESS,
        Ok(Done::WithFinding) => ExitCode::from(1),
        Ok(Done::Signalled(signal)) => ExitCode::from(128 + signal as u8),
        Err(error) if error.is_closed_pipe() => ExitCode::SUCCESS,
        Err(error) => {
            output::show(&error.diagnostics());
            ExitCode::from(2)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        Cli::command().debug_assert();
        for command in Cli::command().get_subcommands() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<_> = help.lines().filter_map(|line| line.split_once("translab ")).collect();
            assert!(!examples.is_empty(), "{} has no example", command.get_name());
            for (_, example) in examples {
                let words = example.split_whitespace().take_while(|word| !["|", "<", ">", "#"].contains(word));
                let words = ["translab"].into_iter().chain(words.map(|word| word.trim_matches('\'')));
                assert!(Cli::try_parse_from(words).is_ok(), "{example}");
            }
        }
    }
}
