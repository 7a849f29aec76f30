//! Writing to the standard streams. `println!` would panic on a closed pipe or a dead terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use crate::fault::Fault;
use crate::locale;
use crate::report::Table;
use crate::scenario::Diagnostic;
use crate::text::{Filter, printable, steers};

/// Whatever a command prints, nothing in it can steer a terminal. A pipe or a file gets the bytes as they are.
pub fn stdout() -> impl Write {
    let out = io::stdout().lock();
    let out: Box<dyn Write> =
        if out.is_terminal() { Box::new(Escaping { out, rest: Vec::new() }) } else { Box::new(out) };
    BufWriter::with_capacity(1 << 16, out)
}

/// Spells out what [`steers`] a terminal, but for tabs and the ends of lines. The spelling is that of JSON and
/// TOML, so that these still hold the same data.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) && !matches!(c, '\t' | '\n') {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Passes text on [`escaped`].
struct Escaping<W> {
    out: W,
    /// The first bytes of a character that the next write will complete.
    rest: Vec<u8>,
}

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.rest.extend(bytes);
        let unfinished = self.rest.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let whole: Vec<u8> = self.rest.drain(..self.rest.len() - unfinished).collect();
        self.out.write_all(escaped(&String::from_utf8_lossy(&whole)).as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

pub fn print(text: impl Display) -> io::Result<()> {
    let mut out = stdout();
    write!(out, "{text}")?;
    out.flush()
}

/// A line on standard error; if nobody is there to read it, the work goes on.
pub fn say(line: impl Display) {
    say_in_colour(escaped(&line.to_string()));
}

/// For a line whose only control characters are translab's own.
fn say_in_colour(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn show(diagnostics: &[Diagnostic]) {
    let colour = io::stderr().is_terminal() && !locale::refuses_colour();
    for (place, diagnostic) in diagnostics.iter().enumerate() {
        say_in_colour(format_args!("{}{}", if place > 0 { "\n" } else { "" }, diagnostic.render(colour)));
    }
}

pub fn warn(message: impl Display) {
    show(&[Diagnostic::error(message).into_warning()]);
}

pub fn warn_of(faults: &[Fault]) {
    show(&faults.iter().map(|fault| Diagnostic::from(fault.clone()).into_warning()).collect::<Vec<_>>());
}

/// The cells that a line of output may take.
fn width() -> usize {
    rustix::termios::tcgetwinsize(io::stdout())
        .ok()
        .filter(|size| size.ws_col > 0)
        .map_or(usize::MAX, |size| size.ws_col.into())
}

/// A pipe is given UTF-8 unless the locale asks for something else.
fn is_ascii_only() -> bool {
    locale::is_utf8().map_or(io::stdout().is_terminal(), |is_utf8| !is_utf8)
}

fn in_ascii(text: &str) -> String {
    let plain = |c: char| match c {
        '±' => "+/-".to_owned(),
        '–' | '−' => "-".to_owned(),
        '…' => "...".to_owned(),
        '→' => "->".to_owned(),
        '␣' => "_".to_owned(),
        _ if c.is_ascii() => c.to_string(),
        _ => c.escape_unicode().to_string(),
    };
    text.chars().map(plain).collect()
}

/// Text for people, in the characters that their locale has.
pub fn readable(text: &str) -> Cow<'_, str> {
    if is_ascii_only() { in_ascii(text).into() } else { text.into() }
}

/// A table for people, as wide as their terminal allows and in the characters that their locale has.
pub fn table(table: &Table) -> String {
    table.text(width(), readable)
}

/// Users' data goes to a pipe or file as it is, and to a terminal with control characters spelled out.
pub fn data_filter() -> Filter {
    if io::stdout().is_terminal() { printable } else { |text| Cow::Borrowed(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_json_holds_the_same_data_wherever_the_writes_cut_it() {
        let data = serde_json::json!({ "語\u{9b}": "t͡ʃ\u{7f}\\\u{202e}\u{1b}" });
        let text = format!("{data:#}");
        for size in 1..8 {
            let mut writer = Escaping { out: Vec::new(), rest: Vec::new() };
            text.as_bytes().chunks(size).for_each(|bytes| writer.write_all(bytes).unwrap());
            let shown = String::from_utf8(writer.out).unwrap();
            assert!(shown.lines().all(|line| printable(line) == line) && shown.contains("t͡ʃ"), "{shown}");
            assert_eq!(serde_json::from_str::<serde_json::Value>(&shown).unwrap(), data);
        }
    }
}
