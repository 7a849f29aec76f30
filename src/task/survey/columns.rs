//! Which columns are the source, the target and the features. Contents narrow the choice, and names settle it.

use std::path::Path;

use super::judge::{Contents, RELATED};
use super::values::{MOST, RawPairs, are_recordings, is_decimal, is_spaced, mean_likeness, share, tag_separator};
use crate::fault::Fault;
use crate::task::corpus::grid::Cells;
use crate::task::keys::{Column, Columns, SplitKeys};
use crate::text::{printable, shortened};

const SOURCE_NAMES: &str = "source src input lemma word spelling orthography graphemes uf ur underlying";
const TARGET_NAMES: &str =
    "target tgt trg output form inflected pronunciation pron transcription phonemes phones ipa sf sr surface label";
const TRANSCRIPT_NAMES: &str = "transcript transcription text sentence words label labels target phones phonemes";
const FEATURE_NAMES: &str = "features feats tags msd";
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
    const SEVERAL: &str = "more than two of its columns could be a side";
    let (values, contents) = (|place: usize| &columns[place].values, contents(columns));
    let all = |test: &dyn Fn(usize) -> bool| Vec::from_iter((0..columns.len()).filter(|&it| test(it)));
    let named = |places: &[usize], names| all(&|it| places.contains(&it) && columns[it].is_named(names));
    let possible = all(&|it| contents[it] <= Contents::Tags);
    let are_bundles = |it: usize| contents[it] == Contents::Tags && tag_separator(values(it)).is_some();
    let mut features = all(&|it| are_bundles(it) || columns[it].is_named(FEATURE_NAMES));
    let mut sides = all(&|it| contents[it] == Contents::Text && !features.contains(&it));

    // A lexicon may name a recording of each word, without having those files.
    let exist = |it| values(it).iter().take(10).any(|path| file.with_file_name(path).is_file());
    let is_source = |it| are_recordings(values(it)) && (sides.first().is_none_or(|&first| first >= it) || exist(it));
    if let Some(&paths) = all(&is_source).first() {
        let others = all(&|it| it != paths && (possible.contains(&it) || columns.len() == 2));
        let spaced = all(&|it| others.contains(&it) && share(values(it), is_spaced) > 0.5);
        let transcript = [named(&others, TRANSCRIPT_NAMES), spaced, others].into_iter().find(|it| it.len() == 1);
        return transcript.map(|it| vec![paths, it[0]]).ok_or("no one column is plainly the transcript");
    }
    if sides.len() < 2 {
        (sides, features) = (possible.clone(), Vec::new());
    }
    let sides =
        Some(all(&|it| sides.contains(&it) && !is_idle(&columns[it]))).filter(|it| it.len() > 1).unwrap_or(sides);
    let [source, target] = match (&named(&sides, SOURCE_NAMES)[..], &named(&sides, TARGET_NAMES)[..], &sides[..]) {
        (&[source], &[target], _) => [source, target],
        // Two columns hold text, but one of labels is named as the target.
        (_, [], _) if sides.len() > 1 && !named(&possible, TARGET_NAMES).is_empty() => return Err(SEVERAL),
        (_, _, &[source, target]) => [source, target],
        _ => return Err(if sides.len() < 2 { "fewer than two of its columns could be a side" } else { SEVERAL }),
    };
    if features.is_empty() && mean_likeness(values(source), values(target)) > RELATED {
        let is_tag = |it| contents[it] == Contents::Tags && !sides.contains(&it) && !is_idle(&columns[it]);
        features = all(&|it| is_tag(it) && foretell_endings(values(it), values(source), values(target)));
    }
    Ok([vec![source, target], features].concat())
}

fn contents(columns: &[Cells]) -> Vec<Contents> {
    Contents::of(&Vec::from_iter(columns.iter().map(|column| &column.values[..])))
}

/// Whether it gives way, where there are two columns without it.
fn is_idle(column: &Cells) -> bool {
    let is_same = column.values.len() > 1 && column.values.iter().all(|value| *value == column.values[0]);
    is_same || column.is_named(IDLE_NAMES) || share(&column.values, is_decimal) > MOST
}

/// Whether neighbouring targets end alike much more often once the rows are sorted by their tags, as inflections do.
fn foretell_endings(tags: &[String], sources: &[String], targets: &[String]) -> bool {
    let alike = |rows: &[usize]| {
        rows.windows(2).filter(|it| targets[it[0]].chars().last() == targets[it[1]].chars().last()).count()
    };
    let mut rows = Vec::from_iter(0..tags.len());
    rows.sort_by_key(|&row| &sources[row]);
    let by_chance = alike(&rows);
    rows.sort_by_key(|&row| &tags[row]);
    share(tags, |tag| tag.contains(char::is_alphabetic)) > MOST && alike(&rows) > by_chance + rows.len() / 4
}

/// Shows each column with its first values, so that the user can choose.
pub fn undecided(columns: &[Cells], file: &Path, why: &str) -> Fault {
    let mut help = "name the source's and the target's, as in `--columns 1,2`, and then any features".to_owned();
    for ((number, Cells { key, values, .. }), contents) in (1..).zip(columns).zip(contents(columns)) {
        let name = if let Column::Name(name) = key { format!(" {}", printable(name)) } else { String::new() };
        let first = Vec::from_iter(values.iter().take(3).map(|value| format!("`{}`", shortened(value, 14))));
        help += &format!("\n{number}{name} ({}): {}", contents.name(), first.join(" "));
    }
    Fault::new(format!("cannot tell which are the pairs of `{}`: {why}", file.display())).help(help)
}
