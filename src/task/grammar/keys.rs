//! A grammar as a scenario writes it, and the syntax of its rules.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;

use super::Grammar;
use super::rules::{Item, Nonterminal, Rule};
use crate::fault::{Fault, suggest};
use crate::symbol::{Alphabet, Alphabets};
use crate::task::tokens::Form;

/// A weighted synchronous context-free grammar.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GrammarKeys {
    /// The symbol that sentences are derived from; by default `S`, or the one that no other uses.
    pub start: Option<String>,
    /// Each symbol's rules, such as `"un <N> => a <N>"`. `<N>` is derived once and fills both
    /// sides; `<N.1>` and `<N.2>` are derived apart.
    pub rules: BTreeMap<String, Vec<RuleKeys>>,
}

/// `"source => target"`, or `{ rule = "source => target", weight = 2 }`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum RuleKeys {
    Plain(String),
    Weighted(WeightedRule),
}

/// A rule that is chosen more or less often than the others.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WeightedRule {
    /// `"source => target"`.
    pub rule: String,
    /// How often it is chosen, beside the symbol's other rules; 1 by default.
    #[schemars(range(min = 0.0, max = 1e12))]
    pub weight: Option<f64>,
}

impl GrammarKeys {
    pub fn check(&self) -> Result<Grammar, Fault> {
        // Symbols are numbered as they are met from the start, so that their names do not matter.
        let mut reader = Reader { keys: self, names: Alphabet::default(), alphabets: Alphabets::default() };
        reader.nonterminal(self.start()?).map_err(|fault| fault.under("start"))?;
        let mut symbols = Vec::new();
        while let Some(name) = reader.names.names().get(symbols.len()).cloned() {
            symbols.push(reader.rules(&name)?);
        }
        let names = reader.names.clone();
        let alphabets = reader.alphabets.clone();
        for unused in self.rules.keys().filter(|name| names.get(name).is_none()) {
            reader.rules(unused)?;
        }
        Grammar::new(symbols, names.names(), alphabets)
    }

    fn start(&self) -> Result<&str, Fault> {
        if let Some(start) = &self.start {
            return Ok(start);
        }
        let mut unused: BTreeSet<&str> = self.rules.keys().map(String::as_str).collect();
        for (name, rules) in &self.rules {
            let used = rules.iter().flat_map(|rule| rule.text().split_whitespace()).filter_map(slot);
            used.map(|slot| self.name_in(slot)).filter(|used| used != name).for_each(|used| _ = unused.remove(used));
        }
        match unused.into_iter().collect::<Vec<_>>()[..] {
            _ if self.rules.contains_key("S") => Ok("S"),
            [only] => Ok(only),
            _ => Err(Fault::new("it is not clear which symbol this grammar starts from").help("name it with `start`")),
        }
    }

    /// `N`, of the slots `N` and `N.1`.
    fn name_in<'a>(&self, slot: &'a str) -> &'a str {
        slot.rsplit_once('.').filter(|_| !self.rules.contains_key(slot)).map_or(slot, |(name, _)| name)
    }
}

impl RuleKeys {
    fn text(&self) -> &str {
        match self {
            Self::Plain(rule) | Self::Weighted(WeightedRule { rule, .. }) => rule,
        }
    }

    fn weight(&self) -> f64 {
        match self {
            Self::Weighted(WeightedRule { weight: Some(weight), .. }) => *weight,
            _ => 1.0,
        }
    }
}

/// What stands between the brackets of `<N.1>`.
fn slot(word: &str) -> Option<&str> {
    word.strip_prefix('<')?.strip_suffix('>').filter(|slot| !slot.is_empty())
}

struct Reader<'a> {
    keys: &'a GrammarKeys,
    names: Alphabet,
    alphabets: Alphabets,
}

impl Reader<'_> {
    fn nonterminal(&mut self, name: &str) -> Result<usize, Fault> {
        if !self.keys.rules.contains_key(name) {
            let known = self.keys.rules.keys().map(String::as_str);
            return Err(Fault::new(format!("the grammar has no rules for `{name}`")).help(suggest(name, known)));
        }
        Ok(self.names.intern(name).index())
    }

    fn rules(&mut self, name: &str) -> Result<Nonterminal, Fault> {
        let written = &self.keys.rules[name];
        let total: f64 = written.iter().map(RuleKeys::weight).sum();
        let mut symbol = Nonterminal::default();
        for (place, keys) in written.iter().enumerate() {
            let rule = self.rule(keys.text()).map_err(|fault| fault.under(place).under(name).under("rules"))?;
            if keys.weight() > 0.0 {
                symbol.rules.push(rule);
                symbol.chances.push(keys.weight() / total);
            }
        }
        if symbol.rules.is_empty() {
            let fault = Fault::new(format!("`{name}` has no rule to choose")).help("give it one with a weight above 0");
            return Err(fault.under(name).under("rules"));
        }
        Ok(symbol)
    }

    fn rule(&mut self, text: &str) -> Result<Rule, Fault> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let [source, target] = words.split(|&word| word == "=>").collect::<Vec<_>>()[..] else {
            return Err(Fault::new("a rule needs exactly one `=>`, with spaces around it")
                .help("write it as \"source => target\"; either side may be empty"));
        };
        let mut slots = Alphabet::default();
        let source = items(source, &mut slots, &mut self.alphabets.source);
        let target = items(target, &mut slots, &mut self.alphabets.target);
        let mut children = Vec::new();
        for (child, slot) in slots.names().iter().enumerate() {
            children.push(self.nonterminal(self.keys.name_in(slot))?);
            if ![&source, &target].iter().all(|side| side.contains(&Item::Child(child))) {
                return Err(Fault::new(format!("`<{slot}>` is on only one side of this rule"))
                    .help("put it on both; to write nothing for it, give it rules with an empty side"));
            }
        }
        Ok(Rule { children, sides: [source, target] })
    }
}

fn items(words: &[&str], slots: &mut Alphabet, alphabet: &mut Alphabet) -> Vec<Item> {
    let item = |&word: &&str| match slot(word) {
        Some(slot) => Item::Child(slots.intern(slot).index()),
        None => {
            let literal = word.strip_prefix('\\').filter(|rest| !rest.is_empty()).unwrap_or(word);
            Item::Word(alphabet.intern(&Form::Nfc.apply(literal)))
        }
    };
    words.iter().map(item).collect()
}
