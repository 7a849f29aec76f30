use serde_json::{Value, json};

use super::zonotope::{LOGISTIC_ERROR, logistic};
use super::*;
use crate::learn::Model;
use crate::learn::dtrnn::model::DtrnnModel;
use crate::learn::dtrnn::network::Shape;
use crate::learn::dtrnn::tests::{automaton_task, converged, paper_task};
use crate::random::Random;
use crate::task::Dataset;

/// A converged net, and the machine in its states.
fn trained(mut keys: Value, data: &Dataset) -> (Net, Transducer) {
    keys["trainer"] = "gradient".into();
    let model = DtrnnModel::load(&converged(keys, data).save()).unwrap();
    let machine = model.machine().unwrap();
    (model.net, machine)
}

/// One of each variant: plain, with ε-cycles, with an end marker, with a softmax, and writing before it reads.
fn nets() -> Vec<(Net, Transducer)> {
    let edges = "start = 'a'\nedges = [{ from = 'a', read = '0', write = '0', to = 'a' }, { from = 'a', read = '1', \
                 write = '', to = 'b' }, { from = 'b', read = '0', write = '1', to = 'a' }, { from = 'b', read = '1', \
                 write = '0', to = 'b' }]";
    let opening = "start = 's'\nedges = [{ from = 's', read = '', write = '1', to = 'a' }, { from = 'a', read = '0', \
                   write = '0', to = 'a' }, { from = 'a', read = '1', write = '', to = 'a' }]";
    let nets = vec![
        trained(json!({ "states": 2 }), &paper_task("T1", [8, 2])),
        trained(json!({ "states": 5 }), &paper_task("T3", [8, 2])),
        trained(
            json!({ "states": 4, "learn_initial_advance": true }),
            &automaton_task(&format!("{edges}\nfinals = {{ a = '', b = '1 1' }}")),
        ),
        trained(json!({ "states": 8, "activation": "softmax" }), &paper_task("T2", [8, 2])),
        trained(json!({ "states": 4, "learn_initial_advance": true }), &automaton_task(opening)),
    ];
    assert!(nets[2].0.shape.end_marker && plain::opening(&nets[4].0).advance < 0.5);
    nets
}

/// Every string of up to 6 bits, and every loop of up to 3 after up to 2, pumped to 300 and ended in either bit.
fn hard_inputs() -> Vec<Vec<Symbol>> {
    let up_to = |longest: u32| {
        (1u32..2 << longest).map(|code| Vec::from_iter((0..code.ilog2()).map(|bit| Symbol(code >> bit & 1))))
    };
    let mut inputs: Vec<_> = up_to(6).collect();
    for (start, turn) in up_to(2).flat_map(|start| up_to(3).skip(1).map(move |turn| (start.clone(), turn))) {
        inputs.extend(up_to(1).map(|end| [&start[..], &turn.repeat(300 / turn.len()), &end].concat()));
    }
    inputs
}

/// By the loops that translate, which share no code with the proof.
fn fails(net: &Net, machine: &Transducer, inputs: &[Vec<Symbol>]) -> bool {
    let model = DtrnnModel::new(machine.alphabets.clone(), net.clone(), 0.08, 0.25);
    let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
    let translations = model.translate(&inputs, &mut machine.alphabets.clone());
    inputs.iter().zip(translations).any(|(input, it)| machine.translate(input).ok().as_deref() != it.accepted())
}

fn holds(bounds: &StateBox, vector: &[f32]) -> bool {
    bounds.iter().zip(vector).all(|([low, high], &unit)| (*low..=*high).contains(&unit.into()))
}

#[test]
fn every_variant_is_proved_and_no_input_leads_out_of_the_boxes() {
    let inputs = hard_inputs();
    for (net, machine) in nets() {
        let Some(boxes) = prove(&net, &machine) else { panic!("{:?}", net.shape) };
        assert!(!fails(&net, &machine, &inputs));
        for cycle in inputs.iter().step_by(7).flat_map(|input| plain::run(&net, input)) {
            assert!(boxes.iter().any(|bounds| holds(bounds, &cycle.state)), "{:?}", net.shape);
        }
    }
}

/// A weight is moved until the net fails. Some are then bisected to the nearest 32-bit value at which it still does.
/// There it fails late or by a rounding, which is where a proof would be fooled.
#[test]
fn no_net_is_proved_once_a_weight_is_changed_until_it_fails() {
    let inputs = hard_inputs();
    let mut random = Random::new(1, "weights");
    for (net, machine) in nets() {
        let mut broken = 0;
        while broken < 30 {
            let place = random.below(net.parameters.len());
            let with = |weight: f32| {
                let mut net = net.clone();
                net.parameters[place] = weight;
                net
            };
            let (mut right, mut wrong) = (net.parameters[place], net.parameters[place] + random.within(40.0));
            if !fails(&with(wrong), &machine, &inputs) {
                continue;
            }
            assert_eq!(prove(&with(wrong), &machine), None);
            broken += 1;
            // A proof that nearly holds takes long to fail.
            if broken % 15 > 0 {
                continue;
            }
            while let middle = right.midpoint(wrong)
                && middle != right
                && middle != wrong
            {
                *(if fails(&with(middle), &machine, &inputs) { &mut wrong } else { &mut right }) = middle;
            }
            assert_eq!(prove(&with(wrong), &machine), None, "{:?}: weight {place}", net.shape);
        }
    }
}

#[test]
fn a_net_is_not_proved_to_be_a_machine_that_differs_in_one_output() {
    for (net, machine) in nets() {
        for state in 0..machine.states.len() {
            for change in 0..3 {
                let mut other = machine.clone();
                let state = &mut other.states[state];
                let outputs = state.edges.iter_mut().map(|edge| &mut edge.write).chain(&mut state.final_output);
                outputs.skip(change).take(1).for_each(|output| output.push(Symbol(0)));
                assert_eq!(prove(&net, &other.minimised()), None);
            }
        }
    }
}

#[test]
fn a_weight_that_is_no_number_proves_nothing() {
    let (net, machine) = trained(json!({ "states": 2 }), &paper_task("T1", [8, 2]));
    for weight in [f32::NAN, f32::INFINITY, f32::MIN] {
        let mut net = net.clone();
        net.parameters[0] = weight;
        assert_eq!(prove(&net, &machine), None);
    }
}

#[test]
fn cycles_on_a_box_hold_those_on_its_corners_and_on_points_inside() {
    let mut random = Random::new(1, "boxes");
    for case in 0..600 {
        let (states, softmax) = (1 + case % 5, case % 2 == 0);
        let shape = Shape { states, softmax, source_symbols: 1, target_symbols: 2, ..Shape::default() };
        let net = Net { shape, parameters: Vec::from_iter((0..shape.parameters()).map(|_| random.within(8.0))).into() };
        let width = [0.0, 0.001, 0.1][case % 3];
        let ends: Vec<_> = (0..states).map(|_| 0.9 * random.unit()).map(|low| [low, low + width]).collect();
        let mut vectors = Zonotope::of_box(&ends.iter().map(|ends| ends.map(f64::from)).collect(), &Shape::default());
        let mut pick = |&[low, high]: &[f32; 2]| [low, high, low.midpoint(high)][random.below(3)];
        let mut points: Vec<Vec<f32>> = (0..20).map(|_| ends.iter().map(&mut pick).collect()).collect();
        for input in [0, 1, 0, 0] {
            let Some(sure) = vectors.cycle(&net, input) else { break };
            for point in &mut points {
                let cycle = plain::cycle(&net, point, plain::Reading::Empty, input);
                assert_eq!((cycle.written(), cycle.advance >= 0.5), (sure.written, sure.advances));
                assert!(holds(&sure.state.bounds(), &cycle.state), "case {case}");
                *point = cycle.state;
            }
            vectors = sure.state;
        }
    }
}

#[test]
fn the_kernels_logistic_function_is_as_near_the_true_one_as_a_proof_assumes() {
    for sum in (0..=u32::MAX).step_by(4_099).map(f32::from_bits).filter(|sum| !sum.is_nan()) {
        assert!((f64::from(plain::logistic(sum)) - logistic(sum.into())).abs() < LOGISTIC_ERROR / 5.0, "{sum}");
    }
}
