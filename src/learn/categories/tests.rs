use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::fault::Fault;
use crate::input::File;
use crate::learn::{Model, Recipe, Step, contract, kind};
use crate::random::Random;
use crate::symbol::{Pair, Symbol};
use crate::task::TrainingSet;

const SHAPES: [[&str; 2]; 3] = [["círculo", "circle"], ["cuadrado", "square"], ["rombo", "diamond"]];
const SIZES: [[&str; 2]; 3] = [["grande", "large"], ["pequeño", "small"], ["mediano", "medium"]];

const CLASSES: &str = "\
SHAPE\tcírculo\tcircle
SHAPE\tcuadrado\tsquare
SHAPE\trombo\tdiamond
SHAPE\testrella de mar\tstarfish
SIZE\tgrande\tlarge
SIZE\tpequeño\tsmall
SIZE\tmediano\tmedium
NAME\tAna\tAna
NAME\tLuis\tLuis
";

fn read(text: &str) -> Result<Categories, Fault> {
    Categories::read(&File { path: "classes.tsv".into(), bytes: text.into(), digest: blake3::hash(text.as_bytes()) })
}

/// The two phrases of `y` change places in the target, and are often the same.
fn scenes(count: usize) -> Arc<TrainingSet> {
    let mut random = Random::new(1, "scenes");
    let mut pairs = Vec::new();
    for _ in 0..count {
        let [[a, a_en], [b, b_en]] = [(); 2].map(|()| SHAPES[random.below(3)]);
        let [size, size_en] = SIZES[random.below(3)];
        let name = ["Ana", "Luis"][random.below(2)];
        pairs.push(match random.below(4) {
            0 => (format!("un {a} {size} ."), format!("a {size_en} {a_en} .")),
            1 => (format!("un {a} y un {b} ."), format!("a {b_en} and a {a_en} .")),
            2 => (format!("hay un {a} muy {size} ."), format!("there is a very {size_en} {a_en} .")),
            _ => (format!("{name} ve un {a} ."), format!("{name} sees a {a_en} .")),
        });
    }
    Arc::new(TrainingSet::from_words(&pairs))
}

fn recipe(name: &str, keys: Value, categories: &Categories) -> Arc<dyn Recipe> {
    categories.around(contract::resolve(name, keys).unwrap())
}

fn train(name: &str, categories: &Categories, data: &Arc<TrainingSet>) -> Box<dyn Model> {
    contract::train_by(&*recipe(name, json!({}), categories), data, 1).model()
}

fn translate(model: &dyn Model, text: &str) -> String {
    let mut alphabets = model.alphabets().clone();
    let input = alphabets.source.intern_words(text);
    let translation = model.translate(&[&input], &mut alphabets).remove(0);
    translation.note.map_or(alphabets.target.spell(&translation.output), |note| note.explain(&input, &alphabets.source))
}

#[test]
fn given_and_found_classes_keep_the_contract() {
    for categories in [read(CLASSES).unwrap(), Categories::AUTO] {
        contract::check_recipe(kind("ostia").unwrap(), &*recipe("ostia", json!({}), &categories), &scenes(50));
    }
}

#[test]
fn phrases_that_training_never_saw_are_translated_in_their_place() {
    let model = train("ostia", &read(CLASSES).unwrap(), &scenes(60));
    assert_eq!(translate(&*model, "un estrella de mar y un rombo ."), "a diamond and a starfish .");
    assert_eq!(translate(&*model, "Zoe ve un cuadrado ."), "Zoe sees a square .");

    let without_names = read(CLASSES.split("NAME").next().unwrap()).unwrap();
    let model = train("ostia", &without_names, &scenes(60));
    assert!(translate(&*model, "un estrella de mar y un gato .").contains("`gato` (symbol 7)"));
}

#[test]
fn equal_phrases_are_ranked_like_unequal_ones() {
    let model = train("ostia", &read(CLASSES).unwrap(), &scenes(100));
    let (_, inner) = model.categories().unwrap();
    assert_eq!(translate(inner, "un ⟨SHAPE⟩ y un ⟨SHAPE⟩ ."), "a ⟨SHAPE⟩1 and a ⟨SHAPE⟩ .");
}

#[test]
fn the_search_finds_the_classes_and_their_file_gives_them_back() {
    let data = scenes(300);
    let (found, _) = train("ostia", &Categories::AUTO, &data).categories().map(|(found, _)| (found, ())).unwrap();
    for class in [SHAPES, SIZES] {
        let is_it = |category: &crate::learn::view::Category| {
            let has = |phrases: &[&str; 2]| category.entries.iter().any(|it| [&it.source, &it.target] == *phrases);
            category.entries.len() == class.len() && class.iter().all(has)
        };
        assert!(found.iter().any(is_it), "{found:?}");
    }
    assert_eq!(train("ostia", &read(&write_categories(&found)).unwrap(), &data).categories().unwrap().0, found);
}

#[test]
fn a_file_counts_by_what_it_holds_however_it_is_saved() {
    let settings = |text: &str| recipe("copy", json!({}), &read(text).unwrap()).settings();
    let spreadsheet =
        format!("\u{feff}Class;Source;Target\r\n;;\r\n{}", CLASSES.replace('\t', ";").replace('\n', ";\r\n"));
    for text in [spreadsheet, format!("# mine\n\n{CLASSES}{CLASSES}"), CLASSES.replace('\t', ",")] {
        assert_eq!(settings(&text), settings(CLASSES));
    }
    assert_ne!(settings(&CLASSES.replace("diamond", "rhombus")), settings(CLASSES));
}

#[test]
fn a_bad_row_is_named_with_its_line() {
    let refusal = |row: &str| read(&format!("{CLASSES}{row}\n")).unwrap_err().message;
    assert_eq!(refusal("SIZE enorme\thuge"), "line 10 of `classes.tsv` has 2 columns, not 3");
    assert_eq!(refusal("SIZE\t\thuge"), "line 10 of `classes.tsv` has no source phrase");
    assert_eq!(
        refusal("SIZE\tgrande\tbig"),
        "lines 5 and 10 of `classes.tsv` translate `grande` in two ways in `SIZE`"
    );
}

#[test]
fn ranked_answers_are_filled_in_and_cost_what_they_are_said_to() {
    let model = train("joint", &read(CLASSES).unwrap(), &scenes(80));
    let mut alphabets = model.alphabets().clone();
    let source = &alphabets.source.intern_words("un estrella de mar grande .");
    // Only a kind that ranks its answers has any to pass on.
    let ranks = model.categories().unwrap().1.rank(&[], 1, &mut alphabets.clone()).is_some();
    let answers = model.rank(source, 3, &mut alphabets);
    assert_eq!(answers.is_some(), ranks);
    for best in answers.iter().map(|answers| &answers[0]) {
        assert_eq!(alphabets.target.spell(&best.output), "a large starfish .");
        let costs = model.costs(&[Pair { source, target: &best.output }], &alphabets).unwrap();
        assert!((costs[0] - best.cost).abs() < 1e-3);
    }
}

#[test]
fn a_feature_is_never_labelled_or_copied() {
    let model = train("ostia", &read(CLASSES).unwrap(), &scenes(60));
    let mut alphabets = model.alphabets().clone();
    let mut input = vec![alphabets.source.intern_feature("Ana")];
    input.extend(alphabets.source.intern_words("ve un rombo ."));
    assert!(model.translate(&[&input], &mut alphabets)[0].is_rejected());
}

/// Trains to the end, and gives the model's bytes.
fn finish(recipe: &dyn Recipe, data: &Arc<TrainingSet>, saved: Option<&[u8]>) -> Vec<u8> {
    let mut learner = contract::learner(recipe, data.clone(), 1, saved).unwrap();
    while learner.step(&mut Vec::new()).unwrap() == Step::More {}
    learner.model().save()
}

#[test]
fn a_resumed_search_does_not_look_again_at_the_pairs_that_it_has_passed() {
    let (recipe, data) = (recipe("ostia", json!({}), &Categories::AUTO), scenes(100));
    // Gives the last checkpoint of the search, and the number of classes that it then announces.
    let search = |data: Arc<TrainingSet>, saved: Option<&[u8]>| {
        let mut learner = contract::learner(&*recipe, data, 1, saved).unwrap();
        let (mut saved, mut events) = (Vec::new(), Vec::new());
        while events.is_empty() {
            saved = learner.save();
            learner.step(&mut events).unwrap();
        }
        (saved, events)
    };
    let (saved, found) = search(data.clone(), None);

    // In these a search finds nothing, so only what was saved can give the classes.
    let mut barren = TrainingSet { alphabets: data.alphabets.clone(), ..TrainingSet::default() };
    (0..data.pairs.len()).for_each(|_| barren.pairs.push([Symbol(0)], [Symbol(0)]));
    let barren = Arc::new(barren);
    assert_ne!(search(barren.clone(), None).1, found);
    assert_eq!(search(barren, Some(&saved)).1, found);
}

#[test]
fn a_checkpoint_that_only_counts_its_steps_goes_on_to_the_same_model() {
    #[derive(serde::Serialize)]
    struct Counted {
        classes: Option<Classes>,
        steps: Option<u64>,
    }
    let (data, given) = (scenes(50), read(CLASSES).unwrap());
    let classes = given.0.as_ref().map(|classes| classes.over(data.alphabets.clone()));
    for (categories, classes) in [(Categories::AUTO, None), (given, classes)] {
        let recipe = recipe("ostia", json!({}), &categories);
        let saved = codec::encode(&Counted { classes, steps: Some(2) });
        assert!(finish(&*recipe, &data, Some(&saved)) == finish(&*recipe, &data, None));
    }
}
