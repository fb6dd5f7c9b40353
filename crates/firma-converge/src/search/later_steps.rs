//! Whether an object is as the first write of its create would have left it.

use firma_value::{Type, Value};

use crate::call::Call;
use crate::values::likeness::{alike, is_zero};

/// Whether `found` differs from `planned` only by lacking what the create sets in later writes.
/// A value of its own there would show that someone else has made it.
pub(super) fn lacks_only_later_steps(
    call: &Call,
    config: &Value,
    found: &Value,
    planned: &Value,
) -> bool {
    let recipes = call.recipes.creates.iter();
    let later = Vec::from_iter(recipes.flat_map(|it| &it.later_arguments));
    let is_later = |name: &str| later.iter().any(|it| *it == name);
    // The provider derives these from other arguments, as `tags_all` from `tags`.
    let is_derived = |name: &str| {
        let attribute = call.block().attributes().get(name);
        attribute.is_some_and(|it| it.computed) && config.get(name).is_some_and(Value::is_null)
    };
    let mut lacks_a_step = false;
    for (name, wanted) in planned.entries().into_iter().flatten() {
        let Some(has) = found.get(name).filter(|it| !alike(it, wanted)) else {
            continue;
        };
        let is_explained = match is_later(name) {
            true => lacks(has, wanted) || *has.ty() == Type::Bool,
            false => is_derived(name) && (!wanted.is_wholly_known() || lacks(has, wanted)),
        };
        if !is_explained {
            return false;
        }
        lacks_a_step |= is_later(name);
    }
    lacks_a_step
}

/// Whether `has` is empty, or a collection with only some of the members of `wanted`.
fn lacks(has: &Value, wanted: &Value) -> bool {
    match (has.entries(), has.elements()) {
        _ if is_zero(has) => true,
        (Some(entries), _) => (entries.into_iter()).all(|(key, it)| wanted.get(key) == Some(it)),
        (_, Some(members)) => members.iter().all(|it| wanted.children().contains(it)),
        _ => false,
    }
}
