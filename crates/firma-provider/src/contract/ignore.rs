//! `lifecycle { ignore_changes }`.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_value::schema::{Block, Member};
use firma_value::{Path, Step, Type, Value, convert};

/// What a resource's `ignore_changes` names.
#[derive(Clone, Copy, Debug)]
pub enum Ignored<'a> {
    /// `all`.
    All,
    /// A list: `.name` is an attribute step, `["name"]` a key and `[0]` an index.
    Paths(&'a [Path]),
}

/// The configuration to plan an update from: `config`, with the prior value in each ignored place.
/// With a null `prior` nothing is ignored. The result has no marks.
pub fn ignore_changes(
    schema: &Block,
    prior: &Value,
    config: &Value,
    ignored: Ignored<'_>,
) -> Value {
    let restored = restore_ignored(prior, config, ignored);
    match ignored {
        Ignored::All if !prior.is_null() => as_configuration(schema, &restored),
        _ => restored,
    }
}

/// Puts the prior value in each ignored place of `value`. A provider on the legacy type system may
/// plan changes there all the same, so its plan goes through this too. The result has no marks.
pub fn restore_ignored(prior: &Value, value: &Value, ignored: Ignored<'_>) -> Value {
    let (prior, value) = (prior.unmarked(), value.unmarked());
    match ignored {
        _ if prior.is_null() => value,
        Ignored::All => prior,
        Ignored::Paths(paths) => paths.iter().fold(value, |value, path| {
            restore(&prior, &value, path.steps()).unwrap_or(value)
        }),
    }
}

/// Answers `None` if the steps lead nowhere on either side. The odd cases are Terraform's, and are
/// kept so that both tools plan alike.
fn restore(prior: &Value, value: &Value, steps: &[Step]) -> Option<Value> {
    match (steps, value.ty()) {
        // An unknown map is never ignored, not even as a whole.
        ([] | [Step::Key(_)], Type::Map(_)) if value.is_unknown() => None,
        ([Step::Key(key)], Type::Map(_)) => Some(restore_key(prior, value, key)),
        // A last key on anything but a map ignores all of it.
        ([] | [Step::Key(_)], _) => Some(prior.clone()),
        // `tags.Name` does not reach into a map, nor `a["b"].c` into an object.
        ([Step::Attribute(_), ..], Type::Map(_)) | ([Step::Key(_), ..], Type::Object(_)) => None,
        ([step, rest @ ..], _) => {
            let at = value.position(step)?;
            let mut items = value.children().to_vec();
            items[at] = restore(prior.child(step)?, &items[at], rest)?;
            Some(value.with_children(items))
        }
    }
}

/// Gives a map, which may be null, the prior element at a key, or none if there was none.
fn restore_key(prior: &Value, map: &Value, key: &Arc<str>) -> Value {
    if prior.get(key) == map.get(key) {
        return map.clone();
    }
    let entries = map.entries().into_iter().flatten();
    let mut entries: BTreeMap<_, _> = entries
        .map(|(key, item)| (key.clone(), item.clone()))
        .collect();
    match prior.get(key) {
        Some(item) => entries.insert(key.clone(), item.clone()),
        None => entries.remove(key),
    };
    // In a dynamic attribute, the prior element may not fit among the others.
    let object = Value::object(entries);
    convert(&object, map.ty()).unwrap_or(object)
}

/// A state's value with null in each attribute that no configuration can set.
fn as_configuration(schema: &Block, value: &Value) -> Value {
    let Some(entries) = value.entries() else {
        return value.clone();
    };
    let items = entries.iter().map(|(name, part)| {
        let member = schema.member(name);
        match (member, member.and_then(Member::nested)) {
            (Some(Member::Attribute(attribute)), _)
                if attribute.computed && !attribute.optional =>
            {
                Value::null(attribute.ty.clone())
            }
            (_, Some((nesting, block))) if nesting.is_single() => as_configuration(block, part),
            (_, Some((_, block))) => {
                let objects = part
                    .children()
                    .iter()
                    .map(|object| as_configuration(block, object));
                part.with_children(objects.collect())
            }
            (_, None) => part.clone(),
        }
    });
    value.with_children(items.collect())
}
