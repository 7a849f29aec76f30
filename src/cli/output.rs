//! Writing to the standard streams. `println!` would panic on a closed pipe or a dead terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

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
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    for (place, diagnostic) in diagnostics.iter().enumerate() {
        say(format_args!("{}{}", if place > 0 { "\n" } else { "" }, diagnostic.render(colour)));
    }
}

pub fn warn(message: impl Display) {
    show(&[Diagnostic::error(message).into_warning()]);
}

/// The cells that a line of output may take.
pub fn width() -> usize {
    rustix::termios::tcgetwinsize(io::stdout())
        .ok()
        .filter(|size| size.ws_col > 0)
        .map_or(usize::MAX, |size| size.ws_col.into())
}

/// Users' data goes to a pipe or file as it is, and to a terminal with control characters spelled out.
pub fn data_filter() -> Filter {
    if io::stdout().is_terminal() { printable } else { |text| Cow::Borrowed(text) }
}
