//! Whether two translators are equivalent. Between machines that is decided, a DTRNN may be proved to be a machine,
//! and anything else is [searched](super::search) for a difference.
//!
//! Symbols are matched by name, so every machine here has its features named as they are shown.

use super::evidence::{Evidence, ProofAttempt, Reach};
use super::guide::{Guide, completed, long_enough, possible_inputs};
use super::oracle::Subject;
use super::search::{Scope, Search};
use crate::fault::Fault;
use crate::fst::{Transducer, shortest_difference};
use crate::learn::{Model, Provable};
use crate::symbol::{Alphabet, Alphabets, Strings};

/// The queries of [`verify`], which every run of a DTRNN that is not proved pays for.
const VERIFYING_QUERIES: usize = 20_000;

/// Whether a net is the machine that stands for it. `typical` inputs tell which features can occur.
pub fn verify(net: &dyn Provable, machine: &Transducer, typical: Option<&Strings>) -> Evidence {
    verify_within(net, machine, possible_inputs(&net.alphabets().source, typical))
}

/// The same for a model that may be a machine itself, on the inputs that `possible` accepts.
pub fn verify_within(model: &dyn Model, machine: &Transducer, possible: Option<Transducer>) -> Evidence {
    let scope = Scope { possible, queries: VERIFYING_QUERIES, ..Scope::default() };
    // That fails only if there is no input to try.
    let untried = Evidence::Tested(Reach { proof: ProofAttempt::Failed, ..Reach::default() });
    compare([Subject::Model(model), Subject::Model(machine)], scope, &mut |_| {}).unwrap_or(untried)
}

/// The onlooker is told how many inputs have been tried.
pub fn compare(
    subjects: [Subject<'_>; 2],
    scope: Scope<'_>,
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

    let machine = machines.iter().flatten().next();
    let models = subjects.each_ref().map(Subject::model);
    let attempt = match (models.map(|model| model?.provable()), machine) {
        ([Some(net), _] | [_, Some(net)], Some(machine)) => {
            prove_within(net, machine, &long_enough(&any, scope.min_length))
        }
        ([Some(first), Some(second)], None) => prove_both([first, second]),
        _ => Err(ProofAttempt::NotTried),
    };
    let Err(proof) = attempt else { return Ok(Evidence::Proved) };
    // Where the machines in two models differ, the models are likely to.
    let (mut likely, mut its_names) = (Strings::default(), Alphabet::default());
    if let [Some(ours), Some(theirs)] = models.map(|model| Some(model?.machine().ok()?.with_features_shown()))
        && let Some(difference) = shortest_difference(&ours, &theirs)
    {
        likely.push(difference.input.iter().map(|name| its_names.intern(name)));
    }
    let scope = Scope { given: [&[(&likely, &its_names)], &scope.given[..]].concat(), ..scope };

    // A net rejects next to nothing, so it is tried only on what a machine accepts. A program is tried on anything.
    let guides = match machine {
        None => vec![any.clone()],
        Some(machine) if models.iter().any(Option::is_none) => vec![completed(machine, &any), machine.clone()],
        Some(machine) => vec![machine.clone()],
    };
    let only_accepted = shortest_difference(&any, &any.restricted_to(&guides[0])).is_some();
    let alphabets = Alphabets { source: any.alphabets.source.clone(), ..Alphabets::default() };
    let guides: Vec<_> = guides.iter().map(|it| Guide::new(&it.restricted_to(&any).over(alphabets.clone()))).collect();
    Search::new(subjects, &guides, &scope, Reach { proof, only_accepted, ..Reach::default() }, onlooker).run()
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
fn prove(net: &dyn Provable, machine: &Transducer) -> Result<(), ProofAttempt> {
    let Alphabets { source, target } = net.alphabets();
    let machine = machine.minimised().over(Alphabets { source: source.with_features_shown(), target: target.clone() });
    net.prove(&machine).ok_or(ProofAttempt::Failed)?;
    if machine.accepts_all() { Ok(()) } else { Err(ProofAttempt::OnAccepted) }
}

/// If that fails, it tries again for the inputs that `domain` accepts, as for all but the empty one.
fn prove_within(net: &dyn Provable, machine: &Transducer, domain: &Transducer) -> Result<(), ProofAttempt> {
    match prove(net, machine) {
        Err(ProofAttempt::Failed) if !domain.accepts_all() => prove(net, &machine.restricted_to(domain)),
        whole => whole,
    }
}

/// Two nets are equivalent if each is equivalent to the machine in one of them. Nothing less shows anything.
fn prove_both(nets: [&dyn Provable; 2]) -> Result<(), ProofAttempt> {
    let machine = nets.iter().find_map(|net| net.machine().ok()).ok_or(ProofAttempt::Failed)?.with_features_shown();
    nets.into_iter().try_for_each(|net| prove(net, &machine)).map_err(|_| ProofAttempt::Failed)
}
