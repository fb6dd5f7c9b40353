//! The value that a provider starts its plan from.

use firma_value::schema::{Attribute, Block, Member, Nesting};
use firma_value::{Type, Value};

use super::leaf_index::LeafIndex;

/// The configuration, with the prior state's value in each computed attribute that it leaves null.
/// `prior` is null for a create. The result has no marks.
pub fn proposed_new(schema: &Block, prior: &Value, config: &Value) -> Value {
    merge_object(schema, &prior.unmarked(), &config.unmarked())
}

/// The value of a data source that will be read during apply: its configuration, with an unknown in
/// each computed attribute or block that it leaves out. The result has no marks.
pub fn planned_data(schema: &Block, config: &Value) -> Value {
    proposed_new(schema, &Value::dynamic(), config)
}

/// A configuration or a proposal as a provider is to plan it. A null in place of an empty
/// collection tells it that it may fill in those blocks.
pub fn open_computed_blocks(schema: &Block, value: &Value) -> Value {
    let Some(entries) = value.entries().filter(|_| schema.has_computed_blocks()) else {
        return value.clone();
    };
    let items = entries
        .iter()
        .map(|(name, part)| match schema.blocks().get(name) {
            None => part.clone(),
            Some(nested) if nested.is_left_open(part) => Value::null(nested.implied_type()),
            Some(nested) if nested.nesting.is_single() => open_computed_blocks(&nested.block, part),
            Some(nested) => {
                let blocks = part.children().iter();
                part.with_children(
                    blocks
                        .map(|it| open_computed_blocks(&nested.block, it))
                        .collect(),
                )
            }
        });
    value.with_children(items.collect())
}

/// `prior` may be null or unknown, and then so is each of its attributes.
fn merge_object(schema: &Block, prior: &Value, config: &Value) -> Value {
    let Some(configured) = config.entries() else {
        return config.clone();
    };
    let is_unknown = prior.is_unknown();
    let absent = if is_unknown {
        Value::unknown
    } else {
        Value::null
    };
    let items = schema.members().map(|(name, member)| {
        let ty = || {
            schema
                .implied_type()
                .attribute(name)
                .cloned()
                .unwrap_or(Type::Dynamic)
        };
        let config = configured
            .get(name)
            .cloned()
            .unwrap_or_else(|| Value::null(ty()));
        let prior = || prior.get(name).cloned().unwrap_or_else(|| absent(ty()));
        match (member, member.nested()) {
            (Member::Attribute(attribute), _) if attribute.computed && config.is_null() => {
                Some(prior())
                    .filter(|prior| !was_configured(attribute, prior))
                    .unwrap_or(config)
            }
            (Member::Block(nested), _) if is_unknown && nested.is_left_open(&config) => prior(),
            (_, Some((nesting, block))) => merge_nested(nesting, block, &prior(), &config),
            (_, None) => config,
        }
    });
    schema.object(items.collect())
}

/// Whether an optional nested attribute holds something that only a configuration can have set.
/// Its removal from the configuration is then a change.
fn was_configured(attribute: &Attribute, prior: &Value) -> bool {
    attribute.optional && holds_configured(Member::Attribute(attribute), prior)
}

fn holds_configured(member: Member<'_>, value: &Value) -> bool {
    let Some((nesting, block)) = member.nested() else {
        return false;
    };
    let objects = if nesting.is_single() {
        std::slice::from_ref(value)
    } else {
        value.children()
    };
    objects.iter().any(|object| {
        block.attributes().iter().any(|(name, attribute)| {
            object
                .get(name)
                .filter(|part| !part.is_null())
                .is_some_and(|part| {
                    !attribute.computed || holds_configured(Member::Attribute(attribute), part)
                })
        })
    })
}

fn merge_nested(nesting: Nesting, block: &Block, prior: &Value, config: &Value) -> Value {
    match nesting {
        Nesting::Single | Nesting::Group => merge_object(block, prior, config),
        _ if config.children().is_empty() || prior.is_null() => config.clone(),
        Nesting::Set => merge_set(block, prior, config),
        Nesting::List | Nesting::Map => {
            let items = config.children().iter().enumerate().map(|(at, item)| {
                match prior.child(&config.step_to(at)) {
                    Some(prior) => merge_object(block, prior, item),
                    None if prior.is_unknown() => merge_object(block, prior, item),
                    None => item.clone(),
                }
            });
            config.with_children(items.collect())
        }
    }
}

/// Each configured element takes the first free prior element that it could have led to.
fn merge_set(block: &Block, prior: &Value, config: &Value) -> Value {
    if prior == config {
        return config.clone();
    }
    let priors = prior.children();
    let index = LeafIndex::new(priors);
    let mut taken = vec![false; priors.len()];
    let items = config.children().iter().map(|item| {
        let mut candidates = index.candidates(item).iter().copied();
        let found = item
            .is_wholly_known()
            .then(|| candidates.find(|&at| !taken[at] && could_lead_to(block, item, &priors[at])));
        let Some(at) = found.flatten() else {
            return item.clone();
        };
        taken[at] = true;
        merge_object(block, &priors[at], item)
    });
    config.with_children(items.collect())
}

/// Whether two objects differ only in computed attributes that the configuration leaves null.
fn could_lead_to(block: &Block, config: &Value, prior: &Value) -> bool {
    if config.is_null() || prior.is_null() {
        return config == prior;
    }
    let pairs = config.children().iter().zip(prior.children());
    block
        .members()
        .zip(pairs)
        .all(|((_, member), (config, prior))| {
            match (member, member.nested()) {
                _ if config == prior => true,
                // As in Terraform, a set inside a set must be equal, even if it is computed.
                _ if matches!(config.ty(), Type::Set(_)) => false,
                (Member::Attribute(attribute), _) if config.is_null() => attribute.computed,
                (_, Some((nesting, inner))) if nesting.is_single() => {
                    could_lead_to(inner, config, prior)
                }
                (_, Some((_, inner))) => {
                    config.children().len() == prior.children().len()
                        && config.children().iter().enumerate().all(|(at, item)| {
                            let prior = prior.child(&config.step_to(at));
                            prior.is_some_and(|prior| could_lead_to(inner, item, prior))
                        })
                }
                (_, None) => false,
            }
        })
}
