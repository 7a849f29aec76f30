//! Users' text and our numbers, made fit to show.

use std::borrow::Cow;

/// What is done to text on its way out.
pub type Filter = fn(&str) -> Cow<'_, str>;

/// Whether a character is a control character, or changes the direction of what follows.
pub fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text that cannot steer a terminal: whatever [`steers`] is spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let spelled = |c: char| if steers(c) { c.escape_default().to_string() } else { c.to_string() };
    Cow::Owned(text.chars().map(spelled).collect())
}

/// How alike two spellings are in their letters, in any case, from 0 to 1. Two without letters count as 1.
pub fn likeness(a: &str, b: &str) -> f64 {
    const COMPARED: usize = 100;
    let letters = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphabetic()).take(COMPARED));
    strsim::normalized_levenshtein(&letters(a).to_lowercase(), &letters(b).to_lowercase())
}

/// Printable, and cut after so many characters.
pub fn shortened(text: &str, most: usize) -> String {
    let cut = text.char_indices().nth(most).map(|(end, _)| format!("{} ...", printable(&text[..end])));
    cut.unwrap_or_else(|| printable(text).into_owned())
}

/// Text as one word of a shell script. No word can hold a zero byte, so that is spelled out.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    shlex::try_quote(text).unwrap_or_else(|_| shell_word(&text.replace('\0', r"\0")).into_owned().into())
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// 12345 as "12,345".
pub fn thousands(number: impl Into<Count>) -> String {
    let digits = number.into().0.to_string();
    let mut text = String::new();
    for (place, digit) in digits.chars().enumerate() {
        if place > 0 && (digits.len() - place).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// "1 run", "2,000 runs".
pub fn counted(number: impl Into<Count>, noun: &str) -> String {
    let number = number.into();
    format!("{} {noun}{}", thousands(number), if number.0 == 1 { "" } else { "s" })
}

/// A whole number of things.
#[derive(Clone, Copy)]
pub struct Count(u64);

impl From<usize> for Count {
    fn from(number: usize) -> Self {
        Self(number as u64)
    }
}

impl From<u64> for Count {
    fn from(number: u64) -> Self {
        Self(number)
    }
}

/// A count in at most five cells: "310", "12.4k", "3.1M".
pub fn compact(number: f64) -> String {
    match number.abs() {
        0.0..9_999.5 => format!("{number:.0}"),
        9_999.5..99_950.0 => format!("{:.1}k", number / 1e3),
        99_950.0..999_500.0 => format!("{:.0}k", number / 1e3),
        999_500.0..99_950_000.0 => format!("{:.1}M", number / 1e6),
        _ => format!("{:.0}M", number / 1e6),
    }
}

/// A figure to so many decimals. A percentage short of 100 never rounds up to a perfect score.
pub fn rounded(value: f64, decimals: usize) -> String {
    let highest = if value < 100.0 { 100.0 - 0.1f64.powi(decimals as i32) } else { value };
    format!("{:.decimals$}", value.min(highest))
}

/// A length of time: "4ms", "0.4s", "9s", "3m05s", "2h10m".
pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match seconds {
        ..0.0995 => format!("{:.0}ms", seconds * 1e3),
        0.0995..9.95 => format!("{seconds:.1}s"),
        _ if whole < 60 => format!("{whole}s"),
        _ if whole < 3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        _ => format!("{}h{:02}m", whole / 3600, whole / 60 % 60),
    }
}

/// An amount of storage: "512 B", "3.4 MB".
pub fn bytes(size: u64) -> String {
    match size {
        0..1_000 => format!("{size} B"),
        1_000..1_000_000 => format!("{:.1} kB", size as f64 / 1e3),
        1_000_000..1_000_000_000 => format!("{:.1} MB", size as f64 / 1e6),
        _ => format!("{:.1} GB", size as f64 / 1e9),
    }
}

/// A list with commas, of which those past the first five are only counted.
pub fn first_few(names: impl ExactSizeIterator<Item = String>) -> String {
    const NAMED: usize = 5;
    let more = names.len().saturating_sub(NAMED);
    let named = names.take(NAMED).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{named} and {more} more") } else { named }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_spelled_out_and_ipa_is_left_alone() {
        assert_eq!(printable("a\u{1b}[2J\tb\u{202e}"), "a\\u{1b}[2J\\tb\\u{202e}");
        assert_eq!(printable("t͡ʃ 語"), "t͡ʃ 語");
    }

    #[test]
    fn only_what_a_shell_would_change_is_quoted() {
        assert_eq!(["a/b.toml:T3", "a $b", "", "a\0"].map(shell_word), ["a/b.toml:T3", "'a $b'", "''", r#""a\\0""#]);
    }

    #[test]
    fn numbers_round_into_the_next_unit() {
        assert_eq!([9_999.0, 12_400.0, 99_990.0, 999_900.0].map(compact), ["9999", "12.4k", "100k", "1.0M"]);
        assert_eq!([0.004, 9.97, 59.7, 7_800.0].map(duration), ["4ms", "10s", "1m00s", "2h10m"]);
        assert_eq!(counted(1_234_567usize, "run"), "1,234,567 runs");
    }
}
