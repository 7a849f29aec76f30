//! Which columns of a table, or fields of JSON Lines, are the source, the target and the features.

use super::values::{
    MOST, RawPairs, WIDE_SAMPLE, are_recordings, is_decimal, is_spaced, sample, sample_of, share, tag_separator,
};
use crate::fault::Fault;
use crate::task::corpus::{Record, Row, Text, infer};
use crate::task::keys::{Column, SplitKeys};

/// Names that settle what a column is.
const SOURCE_NAMES: &str = "source src input lemma word spelling orthography graphemes uf ur underlying";
const TARGET_NAMES: &str =
    "target tgt trg output form inflected pronunciation transcription phonemes phones ipa sf sr surface";
const TRANSCRIPT_NAMES: &str = "transcript text sentence words label labels";
const FEATURE_NAMES: &str = "features feats tags msd";
const IDLE_NAMES: &str = "id idx index lang language split";
/// Columns past this are not looked at.
const MAX_COLUMNS: usize = 100;

/// A column, and the key that would name it.
struct Candidate {
    key: Column,
    values: Vec<String>,
}

pub fn of_table(text: &Text, keys: &mut SplitKeys) -> Result<RawPairs, Fault> {
    let table = infer::table(text, keys)?;
    let first = infer::first_row(&table).ok_or_else(|| text.no_pairs())?;
    let header = Some(first).filter(|&first| infer::looks_like_header(first, &table));
    let rows: Vec<Row> = table.rows().filter(|row| row.line >= first.line + usize::from(header.is_some())).collect();
    let rows = sample_of(&rows, WIDE_SAMPLE);
    let candidate = |column| Candidate {
        key: column_key(column, header),
        values: rows.iter().map(|row| row.field(column).to_owned()).collect(),
    };
    keys.separator = Some(table.separator.to_string());
    keys.header = Some(header.is_some());
    keys.skip = Some(first.line - 1).filter(|_| table.rows().any(|row| row.line < first.line));
    Ok(choose((0..table.width().clamp(2, MAX_COLUMNS)).map(candidate).collect(), text, keys))
}

pub fn of_json(text: &Text, keys: &mut SplitKeys) -> Result<RawPairs, Fault> {
    let lines: Vec<(usize, &str)> = text.lines().collect();
    let parse = |(number, line)| Record::parse(line).map_err(|fault| text.at(number, fault));
    let records: Vec<Record> = sample(&lines).into_iter().map(parse).collect::<Result<_, _>>()?;
    let mut candidates = Vec::new();
    for name in records.iter().take(1).flat_map(Record::names).take(MAX_COLUMNS) {
        let key = Column::Name(name.to_owned());
        let values: Vec<String> =
            records.iter().filter_map(|record| Some(record.text(&key, " ").ok()?.into())).collect();
        if 2 * values.len() > records.len() {
            candidates.push(Candidate { key, values });
        }
    }
    if candidates.len() < 2 {
        let fault = Fault::new("these JSON objects do not share two fields that hold text");
        return Err(text.at(lines.first().map_or(1, |line| line.0), fault.help("give each a source and a target")));
    }
    Ok(choose(candidates, text, keys))
}

/// There are at least two candidates.
fn choose(mut columns: Vec<Candidate>, text: &Text, keys: &mut SplitKeys) -> RawPairs {
    let named = |names| (0..columns.len()).find(|&column| columns[column].is_named(names));
    let mut texts = text_columns(&columns);
    let bundles = texts.iter().copied().find(|&column| tag_separator(&columns[column].values) == Some(';'));
    let bundles = bundles.or(texts.iter().copied().find(|&column| tag_separator(&columns[column].values).is_some()));
    let mut features =
        named(FEATURE_NAMES).or(bundles).filter(|tags| texts.iter().filter(|&it| it != tags).count() > 1);
    texts.retain(|&column| Some(column) != features);
    let by_name = named(SOURCE_NAMES).zip(named(TARGET_NAMES));
    let mut by_name = by_name.filter(|&(source, target)| features != Some(source) && features != Some(target));
    let (mut source, mut target) = by_name.unwrap_or((texts[0], texts[1]));
    // A lexicon may name a recording of each word, without having those files.
    let exists = |path: &String| text.path.with_file_name(path).is_file();
    let is_source = |&paths: &usize| paths == source || columns[paths].values.iter().take(10).any(exists);
    if let Some(paths) = columns.iter().position(|column| are_recordings(&column.values)).filter(is_source) {
        let is_other = |&column: &usize| column != paths;
        let transcript = [TARGET_NAMES, TRANSCRIPT_NAMES].into_iter().filter_map(named).find(is_other);
        // A transcript has more words than the name of a speaker or of a recording.
        let words = |&column: &usize| columns[column].values.iter().flat_map(|it| it.split_whitespace()).count();
        let wordiest = texts.iter().copied().rev().filter(is_other).max_by_key(words);
        (source, target, features) = (paths, transcript.or(wordiest).unwrap_or(usize::from(paths == 0)), None);
        by_name = transcript.map(|transcript| (paths, transcript));
    }
    texts.retain(|&column| column != source && column != target);

    let mut raw = RawPairs::default();
    if by_name.is_none() && !texts.is_empty() {
        let unread: Vec<String> = texts.iter().map(|&column| columns[column].shown()).collect();
        let [source, target] = [source, target].map(|column| columns[column].shown());
        let warning =
            format!("cannot tell which columns to read: took {source} and {target}, and left {}", unread.join(", "));
        raw.warnings
            .push(Fault::new(warning).help("correct `train.columns`, or name a column of tags as `train.features`"));
    }
    keys.columns = Some([source, target].map(|column| columns[column].key.clone().into()));
    keys.features = features.map(|column| columns[column].key.clone().into());
    raw.between_features = features.map(|column| {
        let values = &columns[column].values;
        let spaced = share(values, |tags| is_spaced(tags) && !tags.contains(';')) > 0.5;
        tag_separator(values).unwrap_or(if spaced { ' ' } else { ';' })
    });
    raw.sources = std::mem::take(&mut columns[source].values);
    raw.targets = std::mem::take(&mut columns[target].values);
    raw
}

impl Candidate {
    fn is_named(&self, names: &str) -> bool {
        let Column::Name(name) = &self.key else { return false };
        names.split(' ').any(|known| name.rsplit('.').next().is_some_and(|name| name.eq_ignore_ascii_case(known)))
    }

    fn shown(&self) -> String {
        match &self.key {
            Column::Name(name) => format!("`{name}`"),
            Column::Number(number) => number.to_string(),
        }
    }
}

/// At least two columns: those that hold text, not counts or one value throughout, if there are two such.
fn text_columns(columns: &[Candidate]) -> Vec<usize> {
    let varies = |values: &[String]| values.iter().any(|value| *value != values[0]);
    let numeric = |values: &[String]| share(values, |value| value.is_empty() || value.parse::<f64>().is_ok()) > MOST;
    let counts_up = |values: &[String]| values.iter().map(|value| value.parse::<u64>().ok()).is_sorted_by(|a, b| a < b);
    let passing = |test: &dyn Fn(&[String]) -> bool| {
        let passes = |&column: &usize| !columns[column].is_named(IDLE_NAMES) && test(&columns[column].values);
        Some((0..columns.len()).filter(passes).collect::<Vec<_>>()).filter(|passed| passed.len() >= 2)
    };
    let has_tags = columns.iter().any(|column| tag_separator(&column.values) == Some(';'));
    // A small table of inflections may have one lemma, or one bundle of tags.
    let inflections = passing(&|values| !numeric(values)).filter(|texts| has_tags && texts.len() == 3);
    inflections
        .or_else(|| passing(&|values| varies(values) && !numeric(values)))
        .or_else(|| passing(&|values| varies(values) && !counts_up(values) && share(values, is_decimal) == 0.0))
        .or_else(|| passing(&|values| !numeric(values)))
        .unwrap_or(vec![0, 1])
}

/// A column's name, if it has one of its own, or else its number.
fn column_key(column: usize, header: Option<Row>) -> Column {
    let unique = |header: &Row| header.fields().filter(|&name| name == header.field(column)).count() == 1;
    match header.filter(unique).map(|header| header.field(column)) {
        Some(name) if !name.is_empty() => Column::Name(name.to_owned()),
        _ => Column::Number(column + 1),
    }
}
