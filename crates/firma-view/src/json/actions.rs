//! Invocations of actions, in a plan and as events.

use firma_engine::{ActionNews, Invocation, Trigger};

use super::document::{Json, Object};
use super::events::{event, named, resource};
use super::values;

/// An element of `action_invocations`, sensitive values included.
pub(super) fn in_plan(invocation: &Invocation) -> Object {
    let Invocation {
        address, config, ..
    } = invocation;
    let entry = Object::new()
        .with("address", Json::text(address))
        .with("type", &*address.resource.type_name)
        .with("name", &*address.resource.name)
        .with("config_values", values::known(config))
        .with("config_sensitive", values::sensitive_mask(config))
        .with("config_unknown", values::unknown_mask(config))
        .with(
            "provider_name",
            Json::text(invocation.provider.source.canonical()),
        );
    let Some(trigger) = &invocation.trigger else {
        let caller = invocation.caller.as_ref().map(Json::text);
        let cause = Object::new().with_some("calling_resource_address", caller);
        return entry.with("invoke_action_trigger", cause);
    };
    let cause = Object::new()
        .with("triggering_resource_address", Json::text(&trigger.resource))
        .with("action_trigger_event", Json::text(trigger.event));
    entry.with("lifecycle_action_trigger", with_indexes(cause, trigger))
}

pub(super) fn planned(invocation: &Invocation) -> String {
    let details = Object::new().with("action_addr", named("action", &invocation.address));
    let details = match &invocation.trigger {
        None => details.with("action_trigger", Object::new()),
        Some(trigger) => {
            let cause = Object::new()
                .with("triggering_resource", resource(&trigger.resource))
                .with("triggering_event", Json::text(trigger.event));
            details.with("lifecycle_trigger", with_indexes(cause, trigger))
        }
    };
    let message = format!("planned action invocation: {}", invocation.address);
    let event = event("info", "planned_action_invocation", &message);
    event.with("invocation", details).line()
}

pub(super) fn progress(invocation: &Invocation, news: ActionNews<'_>) -> String {
    let (address, hook) = (&invocation.address, Object::new());
    let hook = hook.with("action", named("action", address));
    let (kind, words, hook) = match news {
        ActionNews::Started => ("action_start", format!("Action started: {address}"), hook),
        ActionNews::Progress(text) => (
            "action_progress",
            format!("{address} - {text}"),
            hook.with("message", text),
        ),
        ActionNews::Finished => (
            "action_complete",
            format!("Action complete: {address}"),
            hook,
        ),
        ActionNews::Failed(why) => {
            let words = format!("Action errored: {address} - {why}");
            ("action_errored", words, hook.with("error", why))
        }
    };
    let Some(trigger) = &invocation.trigger else {
        let hook = hook.with("invoke", Object::new());
        return event("info", kind, &words).with("hook", hook).line();
    };
    let (changed, index) = (&trigger.resource, trigger.block_index);
    let message = match news {
        ActionNews::Started => format!("{changed}.trigger[{index}]: {words}"),
        _ => format!("{changed} ({index}): {words}"),
    };
    let cause = Object::new()
        .with("resource", resource(changed))
        .with("trigger_index", index)
        .with("actions_index", trigger.list_index)
        .with("trigger_event", Json::text(trigger.event))
        .with("on_failure", Json::text(trigger.on_failure));
    let hook = hook.with("lifecycle", cause);
    event("info", kind, &message).with("hook", hook).line()
}

fn with_indexes(cause: Object, trigger: &Trigger) -> Object {
    cause
        .with("action_trigger_block_index", trigger.block_index)
        .with("actions_list_index", trigger.list_index)
        .with("on_failure", Json::text(trigger.on_failure))
}
