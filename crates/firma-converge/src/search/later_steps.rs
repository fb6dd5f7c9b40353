//! The steps of a write that come after its first request.

use firma_journal::{Progress, Write};
use firma_value::{Type, Value};

use crate::call::Call;
use crate::recipe::{Condition, CreateRecipe};
use crate::values::likeness::{alike, is_zero};

/// A sentence on a step that the write of `object` has, and may not have come to.
pub(crate) fn unseen_step(
    call: &Call,
    write: Write,
    progress: Progress,
    object: &Value,
) -> Option<String> {
    let holds = |it: &Condition| it.holds_for(object);
    let may_lack = |it: &&CreateRecipe| {
        let is_past = match progress {
            Progress::Ended | Progress::Stored => true,
            Progress::Read => it.before_reads,
            Progress::Unknown | Progress::Failed | Progress::Contested => false,
        };
        let is_wanted = it.when.is_empty() || it.when.iter().any(holds);
        it.writes.contains(&write) && !is_past && is_wanted && !it.unless.iter().any(holds)
    };
    let mut recipes = call.recipes.creates.iter().copied().filter(may_lack);
    let step = recipes.find_map(|it| it.later_step.as_deref())?;
    let write = write.name();
    Some(format!("No plan can see this step of its {write}: {step}."))
}

/// Whether `found` differs from `planned` only by lacking what the create sets in later writes.
/// A value of its own there would show that someone else has made it.
///
/// One that has `just_appeared` under a unique name may also have the cloud's default for such an
/// argument, and lack blocks and switches, of which the facts seldom know.
pub(super) fn lacks_only_later_steps(
    call: &Call,
    config: &Value,
    found: &Value,
    planned: &Value,
    just_appeared: bool,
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
        let is_switch = *has.ty() == Type::Bool;
        let may_be_later = is_switch || !call.block().attributes().contains_key(name);
        let is_step = match is_later(name) {
            true => lacks(has, wanted) || is_switch || (just_appeared && *has.ty() == Type::Number),
            false => just_appeared && may_be_later && lacks(has, wanted),
        };
        if !(is_step || (is_derived(name) && lacks(has, wanted))) {
            return false;
        }
        lacks_a_step |= is_step;
    }
    lacks_a_step
}

/// Whether `has` is empty, or has only some of what `wanted` has.
fn lacks(has: &Value, wanted: &Value) -> bool {
    match (has.entries(), has.elements()) {
        _ if is_zero(has) || !wanted.is_known() || alike(has, wanted) => true,
        (Some(entries), _) => {
            (entries.into_iter()).all(|(key, it)| wanted.get(key).is_some_and(|w| lacks(it, w)))
        }
        (_, Some(members)) => {
            (members.iter()).all(|it| wanted.children().iter().any(|w| lacks(it, w)))
        }
        _ => false,
    }
}
