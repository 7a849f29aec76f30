//! What a symbol is on each side.

use super::judge::Contents;
use super::values::{RawPairs, are_phones, are_recordings, is_spaced, mean_likeness, sample, share, tag_separator};
use crate::fault::Fault;
use crate::task::tokens::{Separator, SideKeys, Splitter, TokenKeys, Unit};

/// A side is split into words if this share of its values hold a space.
const SPACED: f64 = 0.4;
/// A share this near to that draws a warning.
const NEAR_SPACED: f64 = 0.2;
/// Targets this like their sources are the same words, spelled another way.
const RESPELLED: f64 = 0.6;

pub fn choose(raw: &mut RawPairs) -> TokenKeys {
    let full = raw.sides[0].iter().zip(&raw.sides[1]).filter(|(a, b)| !a.is_empty() && !b.is_empty());
    let pairs = sample(&Vec::from_iter(full)).into_iter().map(|(source, target)| (source.clone(), target.clone()));
    let sides: [Vec<String>; 2] = pairs.unzip().into();
    let has_recordings = are_recordings(&sides[0]);
    let units = together(raw, &sides[0], &sides[1]).filter(|_| !has_recordings);
    let are_labels = Contents::of(&[&sides[0], &sides[1]])[1] == Contents::Tags && tag_separator(&sides[1]).is_none();
    let [source, target] = [0, 1].map(|side| match units {
        _ if raw.spaced[side] => SideKeys::Unit(Unit::Words),
        Some(units) => SideKeys::Unit(units[side]),
        None if side == 0 && has_recordings => SideKeys::Unit(Unit::Frames),
        None if side == 1 && are_labels => SideKeys::Unit(Unit::Words),
        None => alone(["source", "target"][side], &sides[side], &mut raw.warnings),
    });
    let features = raw.between_features.map(|split| Splitter::Separator(Separator { split: split.into() }));
    TokenKeys { source: Some(source), target: Some(target), features, ..TokenKeys::default() }
}

/// Where spaces would mislead: entries may be phrases, and segmented words hold spaces.
fn together(raw: &RawPairs, sources: &[String], targets: &[String]) -> Option<[Unit; 2]> {
    let phones = [sources, targets].map(|side| are_phones(side) && share(side, is_spaced) > SPACED);
    let phones_or_letters = phones.map(|phones| if phones { Unit::Words } else { Unit::Chars });
    let respelled = mean_likeness(sources, targets) > RESPELLED;
    let spelled_out = match phones {
        [false, true] => follows_letters(targets, sources),
        [true, false] => follows_letters(sources, targets),
        _ => false,
    };
    let segmented = share(sources, is_spaced) < SPACED && share(targets, is_spaced) > 0.0 && phones == [false; 2];
    if respelled && (segmented || share(targets, |target| target.contains("@@")) > 0.05) {
        Some([Unit::Chars; 2])
    } else if raw.between_features.is_some() || raw.transcribed || spelled_out {
        Some(phones_or_letters)
    } else {
        None
    }
}

/// Whether the phones are nearer in number to the letters of the texts than to their words.
fn follows_letters(phones: &[String], texts: &[String]) -> bool {
    let words = |values: &[String]| values.iter().map(|value| value.split_whitespace().count()).sum::<usize>();
    let letters = texts.iter().flat_map(|text| text.chars()).filter(|c| !c.is_whitespace()).count();
    words(phones).pow(2) > letters * words(texts) && letters > words(texts) && tag_separator(texts) != Some(';')
}

fn alone(side: &str, values: &[String], warnings: &mut Vec<Fault>) -> SideKeys {
    if tag_separator(values) == Some(';') {
        return SideKeys::Separator(Separator { split: ";".to_owned() });
    }
    let spaced = share(values, is_spaced);
    let spelled_out = share(values, |value| value.split_whitespace().all(|word| word.chars().nth(1).is_none()));
    if spaced > 0.0 && spelled_out > 0.9 {
        return SideKeys::Unit(Unit::Words);
    }
    let (unit, name, other) =
        if spaced > SPACED { (Unit::Words, "words", "chars") } else { (Unit::Chars, "chars", "words") };
    if (spaced - SPACED).abs() < NEAR_SPACED {
        let percent = 100.0 * spaced;
        let warning = format!("cannot tell what a symbol of the {side} is: {percent:.0} % of the {side}s hold a space");
        warnings.push(
            Fault::new(warning).help(format!("`tokens.{side}` is now \"{name}\"; the other choice is \"{other}\"")),
        );
    }
    SideKeys::Unit(unit)
}
