//! Choosing the look: flags first, then the user's configuration file, then the environment.

use std::env::{var, var_os};
use std::path::Path;

use clap::Args;
use serde::Deserialize;

use super::look::{Glyphs, Look, Theme};
use crate::fault::Fault;
use crate::input::settings;

#[derive(Args, Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preferences {
    /// The lab's colours [default: dark, or none if NO_COLOR is set]
    #[arg(long)]
    theme: Option<Theme>,
    /// What charts are drawn with [default: braille, or ascii if the locale is not UTF-8]
    #[arg(long)]
    glyphs: Option<Glyphs>,
}

fn is_set(name: &str) -> bool {
    var_os(name).is_some_and(|value| !value.is_empty())
}

fn locale_is_utf8() -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find(|name| is_set(name)).and_then(|name| var(name).ok());
    locale.is_some_and(|locale| locale.to_lowercase().replace('-', "").contains("utf8"))
}

impl Preferences {
    /// `file` takes the place of the user's own `lab.toml`.
    pub fn look(self, file: Option<&Path>) -> Result<Look, Fault> {
        let kept: Self = settings(file, "lab.toml")?;
        let theme = if is_set("NO_COLOR") { Theme::None } else { Theme::Dark };
        let glyphs = if locale_is_utf8() { Glyphs::Braille } else { Glyphs::Ascii };
        Ok(Look {
            theme: self.theme.or(kept.theme).unwrap_or(theme),
            glyphs: self.glyphs.or(kept.glyphs).unwrap_or(glyphs),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_sets_every_key_and_flags_win_over_it() {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("configs/lab.toml");
        let flags = Preferences { theme: Some(Theme::Light), glyphs: None };
        assert_eq!(settings::<Preferences>(Some(&sample), "lab.toml").unwrap().theme, Some(Theme::Dark));
        assert_eq!(flags.look(Some(&sample)).unwrap(), Look { theme: Theme::Light, glyphs: Glyphs::Braille });
    }
}
