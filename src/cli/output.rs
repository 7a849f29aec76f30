//! Writing to the standard streams. `println!` would panic on a closed pipe or a dead terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use crate::fault::Fault;
use crate::locale;
use crate::report::Table;
use crate::scenario::Diagnostic;
use crate::text::{Filter, printable};

pub fn stdout() -> impl Write {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

pub fn print(text: impl Display) -> io::Result<()> {
    let mut out = stdout();
    write!(out, "{text}")?;
    out.flush()
}

/// A line on standard error; if nobody is there to read it, the work goes on.
pub fn say(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn show(diagnostics: &[Diagnostic]) {
    let colour = io::stderr().is_terminal() && !locale::refuses_colour();
    for (place, diagnostic) in diagnostics.iter().enumerate() {
        say(format_args!("{}{}", if place > 0 { "\n" } else { "" }, diagnostic.render(colour)));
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
