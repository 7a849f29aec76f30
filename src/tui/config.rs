//! Choosing the look: flags first, then the user's configuration file, then the environment.

use std::path::Path;

use clap::Args;
use serde::Deserialize;

use super::look::{Glyphs, Look, Theme};
use crate::fault::Fault;
use crate::input::settings;
use crate::locale;

#[derive(Args, Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preferences {
    /// The lab's colours [default: dark, or none if NO_COLOR is set]
    #[arg(long)]
    theme: Option<Theme>,
    /// What charts are drawn with [default: braille, or ascii on the Linux console or if the locale is not UTF-8]
    #[arg(long)]
    glyphs: Option<Glyphs>,
}

impl Preferences {
    /// `file` takes the place of the user's own `lab.toml`.
    pub fn look(self, file: Option<&Path>) -> Result<Look, Fault> {
        let kept: Self = settings(file, "lab.toml")?;
        let theme = if locale::refuses_colour() { Theme::None } else { Theme::Dark };
        let has_braille = locale::is_utf8() == Some(true) && !locale::is_linux_console();
        let glyphs = if has_braille { Glyphs::Braille } else { Glyphs::Ascii };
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
