//! Whether a plan does what the configuration says.

use firma_value::schema::{Attribute, Block, Member, Nesting};
use firma_value::{Step, Type, Value};

use super::difference::{Difference, DifferenceKind, Findings};

/// Checks a provider's plan. Each attribute must be as configured, or stay as it was (the provider
/// finds the two equivalent), or be computed and left null by the configuration. Blocks must match
/// those of the configuration, unless they are computed and it has none. Marks and refinements do
/// not count.
///
/// Providers on the legacy type system break these rules as a matter of course.
pub fn check_plan(
    schema: &Block,
    prior: &Value,
    config: &Value,
    planned: &Value,
) -> Vec<Difference> {
    let mut findings = Findings::default();
    let (plain_config, plain_plan) = (
        unrefined(&config.unmarked()),
        unrefined(&planned.unmarked()),
    );
    check_object(
        &mut findings,
        schema,
        Some(&prior.unmarked()),
        &plain_config,
        &plain_plan,
    );
    findings.finish(schema, [config, planned])
}

/// Most providers drop the refinements of the unknowns that they hand back.
fn unrefined(value: &Value) -> Value {
    if value.is_wholly_known() {
        value.clone()
    } else if value.is_unknown() {
        Value::unknown(value.ty().clone())
    } else {
        value.with_children(value.children().iter().map(unrefined).collect())
    }
}

/// Reports if the sides differ in being null or unknown. Answers whether both have content.
fn both_given(findings: &mut Findings, config: &Value, planned: &Value) -> bool {
    match (config.is_known(), planned.is_known()) {
        (true, true) => return findings.both_present(config, planned),
        (true, false) => findings.report(DifferenceKind::BecameUnknown, config, planned),
        (false, true) => findings.report(DifferenceKind::Changed, config, planned),
        (false, false) => {}
    }
    false
}

fn check_object(
    findings: &mut Findings,
    schema: &Block,
    prior: Option<&Value>,
    config: &Value,
    planned: &Value,
) {
    if !both_given(findings, config, planned) {
        return;
    }
    let nothing = Value::null(Type::Dynamic);
    for (name, member) in schema.members() {
        let [config, planned] =
            [config, planned].map(|object| object.get(name).unwrap_or(&nothing));
        let prior = prior.and_then(|prior| prior.get(name));
        findings.inside(Step::Attribute(name.clone()), |findings| match member {
            Member::Attribute(attribute) => {
                check_attribute(findings, attribute, prior, config, planned)
            }
            Member::Block(nested) if nested.is_left_open(config) => {
                if planned.is_null() && !nested.nesting.is_single() {
                    findings.report(DifferenceKind::Vanished, &nested.empty_value(), planned);
                }
            }
            Member::Block(_) => check_nested(findings, member, prior, config, planned),
        });
    }
}

fn check_attribute(
    findings: &mut Findings,
    attribute: &Attribute,
    prior: Option<&Value>,
    config: &Value,
    planned: &Value,
) {
    if attribute.write_only {
        if !planned.is_null() {
            let nothing = Value::null(attribute.ty.clone());
            let secret = planned.clone().with_marks(firma_value::Marks::SENSITIVE);
            findings.report(DifferenceKind::WriteOnly, &nothing, &secret);
        }
    } else if config.is_null() {
        if !attribute.computed && !planned.is_null() {
            findings.report(DifferenceKind::NotComputed, config, planned);
        }
    } else if planned.is_null() || prior != Some(planned) {
        check_nested(
            findings,
            Member::Attribute(attribute),
            prior,
            config,
            planned,
        );
    }
}

/// Compares a configured value with its plan, by the member's own schema if it has one.
fn check_nested(
    findings: &mut Findings,
    member: Member<'_>,
    prior: Option<&Value>,
    config: &Value,
    planned: &Value,
) {
    let nested = member.nested();
    let as_configured =
        config == planned && nested.is_none_or(|(_, block)| !block.has_write_only());
    if as_configured || !both_given(findings, config, planned) {
        return;
    }
    match nested {
        None => findings.report(DifferenceKind::Changed, config, planned),
        Some((Nesting::Single | Nesting::Group, block)) => {
            check_object(findings, block, prior, config, planned);
        }
        Some((Nesting::List | Nesting::Map, block)) => {
            findings.pairs(config, planned, |findings, step, config, planned| {
                let prior = prior.and_then(|prior| prior.child(step));
                check_object(findings, block, prior, config, planned);
            });
        }
        Some((Nesting::Set, _)) => check_set(findings, member, config, planned),
    }
}

/// Once a provider has filled in a set's elements, nothing tells which came from which. What is
/// left to check is that blocks stay blocks, and that a nested attribute can keep its length.
fn check_set(findings: &mut Findings, member: Member<'_>, config: &Value, planned: &Value) {
    let has_unknown = |set: &Value| set.children().iter().any(Value::is_unknown);
    let (configured, kept) = (config.length_bounds(), planned.length_bounds());
    match member {
        Member::Block(_) if has_unknown(planned) && !has_unknown(config) => {
            findings.report(DifferenceKind::BecameUnknown, config, planned);
        }
        Member::Attribute(_) if Some(kept.0) > configured.1 || Some(configured.0) > kept.1 => {
            findings.report(DifferenceKind::Count, config, planned);
        }
        _ => {}
    }
}
