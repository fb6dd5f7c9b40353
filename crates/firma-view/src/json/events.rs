//! The events of `-json` that are not about a call to a provider. Each function returns whole
//! lines, with no sensitive value in them.

use firma_config::Version;
use firma_config::address::{ModuleInstance, ResourceInstance};
use firma_engine::{Action, Applied, Change, Importing, Plan, PlanMode, Tally};
use firma_state::State;
use firma_syntax::Diagnostic;

use super::document::{Json, Object};
use super::{actions, names, plan, values, waiting};
use crate::diagnostic::{distinct, json_entry};

/// The version of firma's own events.
const CONVERGENCE_UI: &str = "1.0";

/// The properties that every event has.
pub(super) fn event(level: &str, kind: &str, message: &str) -> Object {
    Object::new()
        .with("@level", level)
        .with("@message", message)
        .with("@module", "terraform.ui")
        .with(
            "@timestamp",
            Json::text(format!("{:.6}", jiff::Timestamp::now())),
        )
        .with("type", kind)
}

pub(super) fn resource(address: &ResourceInstance) -> Object {
    named("resource", address)
}

/// The parts of an address, under names that start with `noun`.
pub(super) fn named(noun: &str, address: &ResourceInstance) -> Object {
    let in_module = ResourceInstance {
        module: ModuleInstance::root(),
        ..address.clone()
    };
    Object::new()
        .with("addr", Json::text(address))
        .with("module", Json::text(&address.module))
        .with(noun, Json::text(in_module))
        .with("implied_provider", address.resource.implied_provider())
        .with(&format!("{noun}_type"), &*address.resource.type_name)
        .with(&format!("{noun}_name"), &*address.resource.name)
        .with(&format!("{noun}_key"), address.key.as_ref())
}

/// The event that opens a stream.
pub fn version() -> String {
    event(
        "info",
        "version",
        concat!("firma ", env!("CARGO_PKG_VERSION")),
    )
    .with("terraform", Json::text(Version::LANGUAGE))
    .with("ui", "1.3")
    .with("firma", env!("CARGO_PKG_VERSION"))
    .with("convergence_ui", CONVERGENCE_UI)
    .line()
}

/// Text that has no event of its own, less its colours; nothing if it is blank.
pub fn log(text: &str) -> String {
    match uncoloured(text).trim() {
        "" => String::new(),
        text => event("info", "log", text).line(),
    }
}

/// A stage of `init`, which programs know by its `code`.
pub fn init_output(code: &str, text: &str) -> String {
    event("info", "init_output", uncoloured(text).trim())
        .with("message_code", code)
        .line()
}

fn uncoloured(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let rest = pieces.map(|it| it.split_once('m').map_or(it, |(_, after)| after));
    first.into_iter().chain(rest).collect()
}

/// One event for each warning, and then for each error.
pub fn diagnostics(diagnostics: &[Diagnostic]) -> String {
    let (errors, warnings): (Vec<_>, Vec<_>) = distinct(diagnostics).partition(|it| it.is_error());
    let line = |it| diagnostic(it).line();
    warnings.into_iter().chain(errors).map(line).collect()
}

pub(super) fn diagnostic(diagnostic: &Diagnostic) -> Object {
    let (level, label) = match diagnostic.is_error() {
        true => ("error", "Error"),
        false => ("warn", "Warning"),
    };
    let message = format!("{label}: {}", diagnostic.summary);
    event(level, "diagnostic", &message).with("diagnostic", json_entry(diagnostic))
}

/// What a saved plan is about to do to objects.
pub fn changes(plan: &Plan) -> String {
    let acting = plan::listed(plan).filter(|change| change.action != Action::NoOp);
    acting.map(planned_change).collect()
}

fn planned_change(change: &Change) -> String {
    change_event("planned_change", change, |it| format!("Plan to {it}"))
}

fn drift(change: &Change) -> String {
    change_event("resource_drift", change, |it| {
        format!("Drift detected ({it})")
    })
}

/// A plan that was just made: its drift, its changes, its counts and what happens to its outputs.
pub fn planned(plan: &Plan) -> String {
    let tally = plan.tally();
    let message = format!("Plan: {}", crate::plan::counts(tally));
    let entries = plan.outputs.iter().map(|(name, change)| {
        let entry = Object::new()
            .with("sensitive", plan::is_sensitive(change))
            .with("action", names::action(change.action));
        (&**name, entry)
    });
    let outputs = match plan.outputs.is_empty() {
        true => String::new(),
        false => outputs(entries),
    };
    let changes = plan::listed(plan)
        .filter(|it| it.has_effect())
        .map(planned_change);
    let changes: String = plan.drift.iter().map(drift).chain(changes).collect();
    let invocations: String = plan.invocations.iter().map(actions::planned).collect();
    let unread = crate::plan::unread(plan).map(|it| {
        event("info", "minimal_refresh", &it)
            .with("unread", plan.unread)
            .line()
    });
    changes
        + &invocations
        + &waiting::events(plan)
        + &unread.unwrap_or_default()
        + &summary(&message, tally, "plan")
        + &outputs
}

/// The end of an apply that succeeded: its counts, the `converged` event, and the outputs.
pub fn completion(mode: PlanMode, tally: Tally, state: &State, converged: &str) -> String {
    let message = crate::closing::counts(mode, tally);
    if mode == PlanMode::Destroy {
        return summary(&message, tally, "destroy") + converged;
    }
    summary(&message, tally, "apply") + converged + &closing_outputs(state)
}

/// The end of a round that has left work.
pub fn round_completion(plan: &Plan, applied: &Applied) -> String {
    let tally = applied.tally;
    let left = Vec::from_iter(crate::closing::what_is_left(plan, applied));
    event(
        "info",
        "round_complete",
        &crate::closing::round_counts(tally),
    )
    .with("changes", counts(tally, "apply"))
    .list("left", left.iter().map(String::as_str))
    .line()
}

/// The outputs with which an apply or a refresh ends.
pub fn closing_outputs(state: &State) -> String {
    let entries = state.outputs.iter().map(|(name, output)| {
        let shown = Some(output.value()).filter(|_| !output.is_sensitive());
        let entry = Object::new()
            .with("sensitive", output.is_sensitive())
            .with("type", values::type_of(output.value()))
            .with_some("value", shown.map(values::known));
        (&**name, entry)
    });
    outputs(entries)
}

fn change_event(kind: &str, change: &Change, words: fn(&str) -> String) -> String {
    let action = match change.action {
        Action::NoOp if change.importing.is_some() => "import",
        Action::NoOp => "move",
        action => names::action(action),
    };
    let details = Object::new()
        .with("resource", resource(&change.address))
        .with_some(
            "previous_resource",
            change.moved_from.as_ref().map(resource),
        )
        .with("action", action)
        .with_some("reason", change.reason.map(names::short_reason))
        .with_some("importing", change.importing.as_ref().map(importing))
        .with_some("generated_config", change.generated_config());
    event(
        "info",
        kind,
        &format!("{}: {}", change.address, words(action)),
    )
    .with("change", details)
    .line()
}

fn importing(importing: &Importing) -> Object {
    let id = importing.id.as_ref().filter(|it| !it.is_marked());
    Object::new().with_some("id", id.map(values::known))
}

fn summary(message: &str, tally: Tally, operation: &str) -> String {
    event("info", "change_summary", message)
        .with("changes", counts(tally, operation))
        .line()
}

fn counts(tally: Tally, operation: &str) -> Object {
    Object::new()
        .with("add", tally.add)
        .with("change", tally.change)
        .with("import", tally.import)
        .with("remove", tally.destroy)
        .with("action_invocation", tally.invoke)
        .with("operation", operation)
}

fn outputs<'a>(entries: impl ExactSizeIterator<Item = (&'a str, Object)>) -> String {
    event("info", "outputs", &format!("Outputs: {}", entries.len()))
        .with("outputs", Object::from_iter(entries))
        .line()
}
