//! Data sources that miss an object which was written just now.

use firma_config::address::ConfigResource;
use firma_provider::{Cause, IdSource, ReadDataRequest, Repair, Reply};
use firma_value::Value;

use crate::answer::blame::{Grounds, bears};
use crate::answer::wording::Wording;
use crate::call::Call;
use crate::call::activity::FreshObject;
use crate::call::wait::{READ_BUDGET, Wait};
use crate::recipe::ErrorKind;
use crate::values::likeness::is_zero;
use crate::values::parts::strings;

/// Reads for as long as the lookup, which has failed with `reply`, misses a new object.
pub(crate) async fn read_again(
    call: &Call<'_>,
    request: ReadDataRequest<'_>,
    mut reply: Reply<Value>,
) -> Reply<Value> {
    if call.recipes.local || call.habits.may_act(call.block()) {
        return reply;
    }
    let Some((resource, grounds)) = missed(call, request.config, &reply) else {
        return reply;
    };
    let cause = Cause::LookupMissed(resource);
    let mut wait = Wait::begin(call, cause, grounds.budget(READ_BUDGET));
    while wait.pause().await {
        reply = call.provider.read_data(call.operation, request).await;
        if reply.value.is_some() {
            wait.settled(Repair::Confirmed(IdSource::Provider));
            return reply;
        }
        if missed(call, request.config, &reply).is_none() {
            break;
        }
    }
    wait.gave_up();
    reply
}

/// The resource whose new object the failed lookup was after.
fn missed(call: &Call, config: &Value, reply: &Reply<Value>) -> Option<(ConfigResource, Grounds)> {
    let words = Wording::of(call, &reply.complaints, &[config]);
    words.all(ErrorKind::Absent)?;
    let (shared, activity) = (call.shared, &call.shared.activity);
    activity.recall_earlier(&shared.journal, &shared.recipes);
    let asked = strings(config);
    let names = |it: &FreshObject, text: &str| bears(&it.names, &text.to_lowercase());
    let is_named = |it: &FreshObject| asked.iter().any(|text| names(it, text));
    let is_possible = |it: &FreshObject| !words.misses_other_than(it);

    let mut of_type = activity.fresh_of_type(call.type_name);
    of_type.retain(|it| agrees(config, it) && is_possible(it));
    if let Some(object) = of_type.iter().find(|it| is_named(it)) {
        return Some((object.resource.clone(), Grounds::Named));
    }
    // A search by tags or filters, which names nothing.
    let is_described = |it: &FreshObject| {
        let rests_on_it = call.operation.dependencies().contains(&it.resource);
        rests_on_it && (asked.is_empty() || asked.iter().any(|text| has(it, text)))
    };
    if let Some(object) = of_type.iter().find(|it| is_described(it)) {
        return Some((object.resource.clone(), Grounds::Fitting));
    }
    if let named @ Some((_, Grounds::Named)) = words.lacking_dependency() {
        return named;
    }
    // A lookup of a part of a new object, with no argument of its own that could be mistyped.
    let dependencies = activity.fresh_dependencies(call.operation);
    let is_given = |text: &&str| (dependencies.iter()).any(|it| names(it, text) || has(it, text));
    let whole = (dependencies.iter()).find(|it| is_named(it) && is_possible(it))?;
    (asked.iter().all(is_given)).then(|| (whole.resource.clone(), Grounds::Fitting))
}

/// Whether no argument of the lookup asks for what the object's attribute of that name lacks.
fn agrees(config: &Value, object: &FreshObject) -> bool {
    let mut arguments = config.entries().into_iter().flatten();
    arguments.all(|(name, asked)| {
        let is_met = |text| has(object, text) || bears(&object.names, &text.to_lowercase());
        object.value.get(name).is_none_or(is_zero) || strings(asked).into_iter().all(is_met)
    })
}

fn has(object: &FreshObject, text: &str) -> bool {
    strings(&object.value).contains(&text)
}
