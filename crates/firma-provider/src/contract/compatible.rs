//! Whether a later value keeps the promises of a plan.

use firma_value::schema::{Block, Member, Nesting};
use firma_value::{Step, Type, Value, View};

use super::difference::{Difference, DifferenceKind, Findings};
use super::leaf_index::LeafIndex;

/// Checks that `actual` is `planned` with some or all of its unknowns filled in: a final plan
/// against the approved one, or a result against the final plan. Marks do not count.
pub fn check_compatible(schema: &Block, planned: &Value, actual: &Value) -> Vec<Difference> {
    let mut findings = Findings::default();
    check_object(
        &mut findings,
        schema,
        &planned.unmarked(),
        &actual.unmarked(),
    );
    findings.finish(schema, [planned, actual])
}

fn check_object(findings: &mut Findings, schema: &Block, planned: &Value, actual: &Value) {
    if planned == actual || planned.entries().is_none() || actual.entries().is_none() {
        return check_value(findings, planned, actual);
    }
    findings.pairs(planned, actual, |findings, step, planned, actual| {
        let member = match step {
            Step::Attribute(name) => schema.member(name),
            _ => None,
        };
        match member {
            Some(Member::Block(nested)) => {
                check_blocks(findings, nested.nesting, &nested.block, planned, actual);
            }
            _ => check_value(findings, planned, actual),
        }
    });
}

fn check_blocks(
    findings: &mut Findings,
    nesting: Nesting,
    block: &Block,
    planned: &Value,
    actual: &Value,
) {
    let check = |findings: &mut Findings, planned: &Value, actual: &Value| {
        check_object(findings, block, planned, actual);
    };
    let is_given = |blocks: &Value| blocks.is_known() && !blocks.is_null();
    match nesting {
        Nesting::Single | Nesting::Group => check(findings, planned, actual),
        // Terraform lets these pass, and providers on the legacy SDK depend on it.
        _ if !is_given(planned) || !is_given(actual) => {}
        Nesting::Set => check_set(findings, planned, actual, check),
        Nesting::List | Nesting::Map => {
            findings.pairs(planned, actual, |findings, _, ours, theirs| {
                check(findings, ours, theirs)
            });
        }
    }
}

fn check_value(findings: &mut Findings, planned: &Value, actual: &Value) {
    if planned == actual || (planned.is_unknown() && *planned.ty() == Type::Dynamic) {
        return;
    }
    if planned.is_known() && !findings.both_present(planned, actual) {
        return;
    }
    let kind = match (planned.view(), actual.view()) {
        (View::Unknown(_), _) if planned.may_become(actual) => return,
        (View::Unknown(_), View::Null) => DifferenceKind::Vanished,
        _ if !actual.ty().conforms_to(planned.ty()) && actual.is_known() => {
            DifferenceKind::WrongType
        }
        (View::Unknown(_), _) => DifferenceKind::Changed,
        (_, View::Unknown(_)) => DifferenceKind::BecameUnknown,
        (View::Bool(_) | View::Number(_) | View::String(_), _) => DifferenceKind::Changed,
        (View::Set(_), _) => return check_set(findings, planned, actual, check_value),
        _ => {
            return findings.pairs(planned, actual, |findings, _, planned, actual| {
                check_value(findings, planned, actual);
            });
        }
    };
    findings.report(kind, planned, actual);
}

/// Every element on each side needs a compatible one on the other. Planned elements may turn out
/// equal and merge, so a set may shrink, but never grow.
fn check_set(
    findings: &mut Findings,
    planned: &Value,
    actual: &Value,
    check: impl Fn(&mut Findings, &Value, &Value),
) {
    if planned == actual {
        return;
    }
    let (vanished, appeared) = correlate(planned.children(), actual.children(), |ours, theirs| {
        let mut trial = Findings::default();
        check(&mut trial, ours, theirs);
        trial.is_empty()
    });
    if !vanished.is_empty() || !appeared.is_empty() {
        let (vanished, appeared) = (
            planned.with_children(vanished),
            actual.with_children(appeared),
        );
        findings.report(DifferenceKind::Uncorrelated, &vanished, &appeared);
    } else if actual.children().len() > planned.children().len() {
        findings.report(DifferenceKind::Count, planned, actual);
    }
}

/// The planned and the actual elements that fit none on the other side.
fn correlate(
    planned: &[Value],
    actual: &[Value],
    fits: impl Fn(&Value, &Value) -> bool,
) -> (Vec<Value>, Vec<Value>) {
    let index = LeafIndex::new(actual);
    let mut explained = vec![false; actual.len()];
    let mut vanished = Vec::new();
    for twins in planned.chunk_by(|a, b| a == b) {
        let mut found = false;
        for &at in index.candidates(&twins[0]) {
            if !(found && explained[at]) && fits(&twins[0], &actual[at]) {
                (found, explained[at]) = (true, true);
            }
        }
        if !found {
            vanished.extend_from_slice(twins);
        }
    }
    let unexplained = actual
        .iter()
        .zip(explained)
        .filter(|(_, explained)| !explained);
    (
        vanished,
        unexplained.map(|(element, _)| element.clone()).collect(),
    )
}
