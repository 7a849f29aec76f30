//! Which columns are the source, the target and the features. Contents narrow the choice, and names settle it.

use std::collections::HashSet;
use std::path::Path;

use super::judge::{Contents, RELATED};
use super::values::{MOST, RawPairs, are_recordings, is_decimal, is_spaced, mean_likeness, share, tag_separator};
use crate::fault::Fault;
use crate::task::corpus::grid::Cells;
use crate::task::keys::{Column, Columns, SplitKeys};
use crate::text::{printable, shortened};

const SOURCE_NAMES: &str = "source src input lemma word spelling orthography graphemes uf ur underlying";
const TARGET_NAMES: &str = "target tgt trg output form inflected pronunciation pron transcription phonemes phones ipa sf sr surface label gold";
const TRANSCRIPT_NAMES: &str = "transcript transcription text sentence words label labels target phones phonemes";
const FEATURE_NAMES: &str = "features feats tags msd";
const TAG_NAMES: &str = "tag case number tense person gender mood aspect";
const IDLE_NAMES: &str = "id idx index lang language split comment comments note notes";

/// Takes the columns that `keys` has, or else sets them. A pattern has found just its two sides.
pub fn choose(columns: &[Cells], file: &Path, keys: &mut SplitKeys) -> Result<RawPairs, Fault> {
    let find = |key: Column| Cells::place(columns, &key).ok_or(format!("it has no column {key}"));
    let chosen = match &keys.columns {
        Some(sides) => sides.iter().chain(&keys.features).flat_map(Columns::list).map(find).collect(),
        None if keys.pattern.is_some() => Ok(vec![0, 1]),
        None => by_contents(columns, file).map_err(String::from),
    };
    let places = chosen.map_err(|why| undecided(columns, file, &why))?;
    let chosen = Vec::from_iter(places.iter().map(|&place| &columns[place]));
    let (sides, features) = ([chosen[0], chosen[1]], &chosen[2..]);
    keys.lists = chosen.iter().any(|column| column.are_lists).then_some(true);
    if keys.pattern.is_none() {
        keys.columns = Some(sides.map(|side| side.key.clone().into()));
        keys.features = Columns::of(features.iter().map(|tags| tags.key.clone()).collect());
    }
    let is_plain = |tags: &str| is_spaced(tags) && !tags.contains(';');
    let between = |tags: &[String]| tag_separator(tags).unwrap_or(if share(tags, is_plain) > 0.5 { ' ' } else { ';' });
    Ok(RawPairs {
        sides: sides.map(|side| side.values.clone()),
        spaced: sides.map(|side| side.are_lists),
        between_features: features.first().map(|tags| between(&tags.values)),
        unread: (0..columns.len()).filter(|it| !places.contains(it)).map(|it| columns[it].key.clone()).collect(),
        ..RawPairs::default()
    })
}

/// The places of the source, the target and any features.
fn by_contents(columns: &[Cells], file: &Path) -> Result<Vec<usize>, &'static str> {
    const SEVERAL: &str = "there is more than one way to choose among its columns";
    let (values, contents) = (|place: usize| &columns[place].values[..], contents(columns));
    let named = |places: &[usize], names| only(places, |it| columns[it].is_named(names));
    let all = Vec::from_iter(0..columns.len());
    let fit = only(&all, |it| !matches!(contents[it], Contents::Unfit(_)));
    let tags = only(&all, |it| contents[it] == Contents::Tags && !is_idle(&columns[it]));
    let are_bundles = |it| contents[it] == Contents::Tags && tag_separator(values(it)).is_some();
    let mut features = only(&all, |it| are_bundles(it) || columns[it].is_named(FEATURE_NAMES));
    let mut sides = only(&all, |it| contents[it] == Contents::Text && !features.contains(&it));

    // A lexicon may name a recording of each word, without having those files.
    let exist = |it| values(it).iter().take(10).any(|path| file.with_file_name(path).is_file());
    let is_source = |it| are_recordings(values(it)) && (sides.first().is_none_or(|&first| first >= it) || exist(it));
    if let Some(&paths) = only(&all, is_source).first() {
        let others = only(if all.len() == 2 { &all } else { &fit }, |it| it != paths);
        let spaced = only(&others, |it| share(values(it), is_spaced) > 0.5);
        let transcript = [named(&others, TRANSCRIPT_NAMES), spaced, others].into_iter().find(|it| it.len() == 1);
        return transcript.map(|it| vec![paths, it[0]]).ok_or("no one column is plainly the transcript");
    }
    if sides.len() < 2 {
        (sides, features) = (fit, Vec::new());
    }
    let sides = Some(only(&sides, |it| !is_idle(&columns[it]))).filter(|spare| spare.len() > 1).unwrap_or(sides);
    let tags = only(&tags, |it| !sides.contains(&it));
    let [source, target] = match (&named(&sides, SOURCE_NAMES)[..], &named(&sides, TARGET_NAMES)[..], &sides[..]) {
        (_, _, [] | [_]) => return Err("it has no two columns that look like a source and a target"),
        (&[source], &[target], _) => [source, target],
        // The target may be a column that has labels or many gaps, and the second column of text a remark.
        (_, [], _) if !named(&all, TARGET_NAMES).is_empty() => return Err(SEVERAL),
        (_, _, &[_, b]) if all.len() > 2 && columns[b].is_named(IDLE_NAMES) => return Err(SEVERAL),
        (_, _, &[a, b]) if tags.is_empty() || !features.is_empty() || grow_together(values(a), values(b)) => [a, b],
        _ => return Err(SEVERAL),
    };
    let (sources, targets) = (values(source), values(target));
    if features.is_empty() && mean_likeness(sources, targets) > RELATED {
        let are_paradigms = 2 * HashSet::<_>::from_iter(sources).len() <= HashSet::<_>::from_iter(targets).len();
        let have_letters = |it| share(values(it), |tag| tag.contains(char::is_alphabetic)) > 0.5;
        let inflect = |it| have_letters(it) && (are_paradigms || foretell_endings(values(it), sources, targets));
        features = only(&tags, |it| columns[it].is_named(TAG_NAMES) || inflect(it));
    }
    Ok([vec![source, target], features].concat())
}

fn only(places: &[usize], test: impl Fn(usize) -> bool) -> Vec<usize> {
    places.iter().copied().filter(|&place| test(place)).collect()
}

fn contents(columns: &[Cells]) -> Vec<Contents> {
    Contents::of(&Vec::from_iter(columns.iter().map(|column| &column.values[..])))
}

/// Whether a longer value tends to stand beside a longer one, as in a translation, unless there are too few to tell.
fn grow_together(a: &[String], b: &[String]) -> bool {
    let step = |two: &[String]| two[1].len().cmp(&two[0].len()) as i64;
    let agreements = a.windows(2).zip(b.windows(2)).map(|(a, b)| step(a) * step(b)).filter(|&it| it != 0);
    agreements.clone().count() < 10 || 4 * agreements.clone().sum::<i64>() > agreements.count() as i64
}

/// Whether it gives way, where there are two columns without it.
fn is_idle(column: &Cells) -> bool {
    let is_same = column.values.len() > 1 && column.values.iter().all(|value| *value == column.values[0]);
    is_same || column.is_named(IDLE_NAMES) || share(&column.values, is_decimal) > MOST
}

/// Whether neighbouring targets end alike much more often once the rows are sorted by their tags, as inflections do.
fn foretell_endings(tags: &[String], sources: &[String], targets: &[String]) -> bool {
    let end = |row: usize| targets[row].chars().last();
    let alike = |rows: &[usize]| rows.windows(2).filter(|two| end(two[0]) == end(two[1])).count();
    let mut rows = Vec::from_iter(0..tags.len());
    rows.sort_by_key(|&row| &sources[row]);
    let by_chance = alike(&rows);
    rows.sort_by_key(|&row| &tags[row]);
    alike(&rows) > by_chance + rows.len() / 4
}

/// Shows each column with its first values, so that the user can choose.
pub fn undecided(columns: &[Cells], file: &Path, why: &str) -> Fault {
    let mut help = "choose two of these, as in `--columns 1,2`, or part them otherwise with --separator".to_owned();
    for ((number, Cells { key, values, .. }), contents) in (1..).zip(columns).zip(contents(columns)) {
        let name = if let Column::Name(name) = key { format!(" {}", printable(name)) } else { String::new() };
        let first = Vec::from_iter(values.iter().take(3).map(|value| format!("`{}`", shortened(value, 14))));
        help += &format!("\n{number}{name} ({contents}): {}", first.join(" "));
    }
    Fault::new(format!("cannot tell which are the pairs of `{}`: {why}", file.display())).help(help)
}
