//! What the environment says of the terminal, and of the characters that it can show.

use std::env;

fn variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

/// `None` if no locale is set.
pub fn is_utf8() -> Option<bool> {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable)?;
    Some(locale.to_lowercase().replace('-', "").contains("utf8"))
}

/// It prints text, and knows no escape sequence.
pub fn is_dumb_terminal() -> bool {
    variable("TERM").is_some_and(|name| name == "dumb")
}

/// Its font has at most 512 characters: no Braille, and few blocks or marks.
pub fn is_linux_console() -> bool {
    variable("TERM").is_some_and(|name| name == "linux" || name.starts_with("linux-") || name.ends_with(".linux"))
}

pub fn refuses_colour() -> bool {
    variable("NO_COLOR").is_some() || is_dumb_terminal()
}
