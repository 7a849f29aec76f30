//! The graphs of OpenFst's `fstdraw`: AT&T text in another dress, with a bold start and `input:output/weight`.

use super::graph::Graph;
use super::label;
use super::look::Shape;
use crate::fst::Transducer;
use crate::fst::draft::Flaw;
use crate::fst::formats::att::{self, Arc, Row};

/// `None` unless the states are numbers and just one is bold.
pub fn read(Graph { nodes, arrows }: &Graph) -> Option<Result<Transducer, Flaw>> {
    let numbers: Vec<u64> = nodes.iter().map(|node| node.id.parse().ok()).collect::<Option<_>>()?;
    let bold: Vec<usize> = (0..nodes.len()).filter(|&node| nodes[node].look.bold).collect();
    let [start] = bold[..] else { return None };

    let mut rows = Vec::new();
    for node in [start].into_iter().chain(0..nodes.len()) {
        let is_final = nodes[node].look.shape == Shape::DoubleCircle;
        rows.push(Row { line: nodes[node].line, state: numbers[node], arc: None, possible: is_final });
    }
    let labels: Vec<_> = arrows.iter().map(|arrow| label::decode(&arrow.look.label)).collect();
    let is_acceptor = labels.iter().any(|label| halves(label).is_none());
    for (arrow, label) in arrows.iter().zip(&labels) {
        let weighted = label.rsplit_once('/').and_then(|(rest, weight)| Some((rest, weight.parse::<f64>().ok()?)));
        let (label, weight) = weighted.unwrap_or((label, 0.0));
        let labels = halves(label).filter(|_| !is_acceptor).unwrap_or([label; 2]);
        let arc = Some(Arc { to: numbers[arrow.to], labels });
        rows.push(Row { line: arrow.line, state: numbers[arrow.from], arc, possible: weight != f64::INFINITY });
    }
    Some(att::read_openfst(&rows))
}

/// The input may itself be a colon.
fn halves(label: &str) -> Option<[&str; 2]> {
    let (colon, _) = label.match_indices(':').find(|&(place, _)| place > 0)?;
    Some([&label[..colon], &label[colon + 1..]])
}
