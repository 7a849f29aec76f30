//! Whether two translators are equivalent. Between machines that is decided, a DTRNN may be proved to be a machine,
//! and anything else is [searched](super::search) for a difference.
//!
//! Symbols are matched by name, so every machine here has its features named as they are shown.

use super::evidence::{Evidence, ProofAttempt, Reach};
use super::guide::{Guide, completed, long_enough};
use super::oracle::Subject;
use super::search::{Scope, Search};
use crate::fault::Fault;
use crate::fst::{Transducer, shortest_difference};
use crate::learn::{Model, Proof};
use crate::symbol::Alphabets;

/// The queries of [`verify`], which every run of a DTRNN that is not proved pays for.
const VERIFYING_QUERIES: usize = 20_000;

/// Whether a net is the machine that stands for it; `None` for a kind that has no proofs.
pub fn verify(net: &dyn Model, machine: &Transducer) -> Option<Evidence> {
    let machine = machine.clone().with_features_shown();
    match prove(net, &machine) {
        Ok(()) => Some(Evidence::Proved),
        Err(ProofAttempt::NotTried) => None,
        Err(proof) => {
            let subjects = [Subject::Model(net), Subject::Model(&machine)];
            let scope = Scope { queries: VERIFYING_QUERIES, ..Scope::default() };
            let evidence = Search::new(subjects, &[Guide::new(&machine)], &scope, proof, &mut |_| {}).run();
            Some(evidence.unwrap_or(Evidence::Tested(Reach { proof, ..Reach::default() })))
        }
    }
}

/// The onlooker is told how many inputs have been tried.
pub fn compare(
    subjects: [Subject<'_>; 2],
    mut scope: Scope,
    onlooker: &mut dyn FnMut(usize),
) -> Result<Evidence, Fault> {
    let machines = subjects.each_ref().map(|subject| subject.machine().map(Transducer::with_features_shown));
    if let [Some(first), Some(second)] = &machines {
        return Ok(decide([first, second], scope.possible.as_ref()));
    }
    let names = subjects.each_ref().map(|subject| subject.alphabets().source.with_features_shown().names().to_vec());
    let mut any = Transducer::accepting_all(names.concat().into());
    if let Some(possible) = &scope.possible {
        any = any.restricted_to(possible);
    }

    let mut proof = ProofAttempt::NotTried;
    if let [Some(first), Some(second)] = subjects.each_ref().map(Subject::model) {
        let inside = [first, second].map(|model| model.machine().ok().map(Transducer::with_features_shown));
        let tried = long_enough(&any, scope.min_length);
        let proved = match &machines {
            [Some(machine), _] => prove_within(second, machine, &tried),
            [_, Some(machine)] => prove_within(first, machine, &tried),
            _ => prove_both([first, second], inside.iter().flatten().next()),
        };
        let Err(attempt) = proved else { return Ok(Evidence::Proved) };
        proof = attempt;
        // Where the machines in two models differ, the models are likely to.
        if let [Some(ours), Some(theirs)] = &inside {
            scope.given.splice(..0, shortest_difference(ours, theirs).map(|difference| difference.input));
        }
    }

    // A net rejects next to nothing, so it is tried only on what a machine accepts. A program is tried on anything.
    let guides = match machines.iter().flatten().next() {
        None => vec![any.clone()],
        Some(machine) if subjects.iter().any(|subject| subject.model().is_none()) => {
            vec![completed(machine, &any), machine.clone()]
        }
        Some(machine) => vec![machine.clone()],
    };
    let alphabets = Alphabets { source: any.alphabets.source.clone(), ..Alphabets::default() };
    let guides: Vec<_> = guides.iter().map(|it| Guide::new(&it.restricted_to(&any).over(alphabets.clone()))).collect();
    Search::new(subjects, &guides, &scope, proof, onlooker).run()
}

/// Two machines that differ only on inputs that cannot occur are not equivalent, and yet there is no difference to show.
fn decide(machines: [&Transducer; 2], possible: Option<&Transducer>) -> Evidence {
    let whole = Evidence::of_machines(machines[0], machines[1]);
    let Some(possible) = possible.filter(|_| whole != Evidence::Proved) else { return whole };
    match Evidence::of_machines(&machines[0].restricted_to(possible), &machines[1].restricted_to(possible)) {
        Evidence::Proved => Evidence::Tested(Reach { proof: ProofAttempt::OnAccepted, ..Reach::default() }),
        refuted => refuted,
    }
}

/// That the net is equivalent to the machine, or else how near a proof came.
fn prove(net: &dyn Model, machine: &Transducer) -> Result<(), ProofAttempt> {
    let Alphabets { source, target } = net.alphabets();
    let machine = machine.minimised().over(Alphabets { source: source.with_features_shown(), target: target.clone() });
    match net.prove(&machine) {
        Proof::Closed(_) if machine.accepts_all() => Ok(()),
        Proof::Closed(_) => Err(ProofAttempt::OnAccepted),
        Proof::Failed => Err(ProofAttempt::Failed),
        Proof::NotTried => Err(ProofAttempt::NotTried),
    }
}

/// If that fails, it tries again for the inputs that `domain` accepts, as for all but the empty one.
fn prove_within(net: &dyn Model, machine: &Transducer, domain: &Transducer) -> Result<(), ProofAttempt> {
    match prove(net, machine) {
        Err(ProofAttempt::Failed) if !domain.accepts_all() => prove(net, &machine.restricted_to(domain)),
        whole => whole,
    }
}

/// Two nets are equivalent if each is equivalent to the machine in one of them. Nothing less shows anything.
fn prove_both(nets: [&dyn Model; 2], machine: Option<&Transducer>) -> Result<(), ProofAttempt> {
    let nothing = Transducer::rejecting_all(Alphabets::default());
    match nets.map(|net| prove(net, machine.unwrap_or(&nothing))) {
        [Ok(()), Ok(())] => Ok(()),
        proofs if proofs.contains(&Err(ProofAttempt::NotTried)) => Err(ProofAttempt::NotTried),
        _ => Err(ProofAttempt::Failed),
    }
}
