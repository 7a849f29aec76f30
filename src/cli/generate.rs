//! `translab completions`, `man` and `schema`: files generated from the program's own types.

use std::io::Write;

use clap::{Args, Command};
use clap_complete::Shell;
use clap_mangen::roff::{Roff, roman};

use super::{CliError, Done, output};
use crate::scenario::json_schema;

/// Print a shell's completion script
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  translab completions bash > ~/.local/share/bash-completion/completions/translab")]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
}

impl Completions {
    pub fn execute(self, mut program: Command) -> Result<Done, CliError> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "translab", &mut script);
        output::print(String::from_utf8_lossy(&script))?;
        Ok(Done::Well)
    }
}

/// Print the man page
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  translab man > ~/.local/share/man/man1/translab.1")]
pub struct Man {}

impl Man {
    pub fn execute(self, program: Command) -> Result<Done, CliError> {
        let mut out = output::stdout();
        let mut program = program.disable_help_subcommand(true);
        program.build();
        let page = clap_mangen::Man::new(program.clone());
        page.render_title(&mut out)?;
        page.render_name_section(&mut out)?;
        page.render_synopsis_section(&mut out)?;
        page.render_description_section(&mut out)?;
        page.render_options_section(&mut out)?;
        let mut rest = Roff::new();
        let mut verbatim = |title: &str, text: String| {
            rest.control("SH", [title.to_uppercase().as_str()]).control("nf", []).text([roman(text)]).control("fi", []);
        };
        let examples = program.get_after_help().map(ToString::to_string).unwrap_or_default();
        verbatim("Examples", examples.trim_start_matches("Examples:\n").to_owned());
        for command in program.get_subcommands() {
            let help = command.clone().term_width(72).render_help().to_string();
            verbatim(&format!("translab {}", command.get_name()), help);
        }
        rest.to_writer(&mut out)?;
        out.flush()?;
        Ok(Done::Well)
    }
}

/// Print the JSON Schema of scenario files, for an editor to complete and check them
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  translab schema > translab.schema.json")]
pub struct Schema {}

impl Schema {
    pub fn execute(self) -> Result<Done, CliError> {
        output::print(format_args!("{:#}\n", json_schema()))?;
        Ok(Done::Well)
    }
}
