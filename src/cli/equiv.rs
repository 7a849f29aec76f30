//! `translab equiv`.

use clap::Args;

use super::args::Setting;
use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::fst::shortest_difference;
use crate::text::printable;

/// Decide whether two machines translate alike; if not, print a shortest input on which they differ
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab equiv asynchronous:T3/alopex/1 asynchronous:T3/gradient/1
  translab equiv learned.att client.dot")]
pub struct Equiv {
    /// A machine file (.dot, .att, .toml), a run's folder, or SCENARIO:RUN
    first: String,
    /// Another
    second: String,
    #[command(flatten)]
    setting: Setting,
}

fn spelled(string: &[String]) -> String {
    let symbols: Vec<_> = string.iter().map(|symbol| symbol.replace(' ', "␣")).collect();
    if symbols.is_empty() { "(empty)".to_owned() } else { printable(&symbols.join(" ")).into_owned() }
}

impl Equiv {
    pub fn execute(self) -> Result<Done, CliError> {
        let machine = |name: &str| -> Result<_, CliError> {
            Ok(self.setting.translator(name)?.machine().map_err(|why| Fault::new(format!("`{name}`: {why}")))?)
        };
        let Some(difference) = shortest_difference(&machine(&self.first)?, &machine(&self.second)?) else {
            output::print("equivalent\n")?;
            return Ok(Done::Well);
        };
        let [first, second] =
            difference.outputs.map(|output| output.as_deref().map_or("(rejected)".to_owned(), spelled));
        let input = spelled(&difference.input);
        // The exit status is the answer, so a closed pipe must not change it.
        let _ = output::print(format_args!("different\ninput:  {input}\nfirst:  {first}\nsecond: {second}\n"));
        Ok(Done::WithFinding)
    }
}
