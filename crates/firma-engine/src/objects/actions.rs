//! The calls about an action.

use firma_config::address::{AbsResource, ResourceInstance};
use firma_config::{ActionEvent, ActionTrigger, Subject};
use firma_provider::{BlockRequest, Complaints, Object, contract};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics, Expr, Severity, Span};
use firma_value::{Type, Value};

use super::configuration::Configuration;
use super::instance::Instance;
use super::violations;
use crate::eval::Scope;
use crate::events::{ActionNews, EventKind};
use crate::graph::{Graph, ResourceNode};
use crate::pass::Pass;
use crate::plan::{Invocation, Trigger};

/// For an object whose create was never seen to end, warns of the actions that would have
/// followed it.
pub(crate) fn missed(instance: &Instance<'_>) -> Option<Diagnostic> {
    let triggers = instance.resource?.block.lifecycle.action_triggers.iter();
    let later = triggers.filter(|it| it.events.contains(&ActionEvent::AfterCreate));
    let lines = later.flat_map(|it| &it.actions).map(|it| {
        let (module, resource) = (instance.address.module.clone(), it.action.clone());
        format!("\n  {}, after {instance}", AbsResource { module, resource })
    });
    not_invoked(lines.collect())
}

/// The configuration of an action, as a plan holds it.
pub(crate) fn storable(instance: &Instance<'_>, config: &Configuration) -> Value {
    instance
        .known(Object::new(config.value.clone()), &config.sensitive)
        .value
}

/// The configuration of an action that goes with a deletion. The plan has all of it.
pub(crate) fn recall(instance: &Instance<'_>, planned: &Invocation) -> Configuration {
    Configuration::of(&instance.marked(&planned.config, &[]))
}

/// Whether the block of `action` refers to the object that calls it.
pub(crate) fn has_caller(action: &ResourceNode) -> bool {
    let traversals = firma_lang::body_traversals(&action.block.body, &action.schema.block);
    (traversals.iter()).any(|it| matches!(&*it.root, "caller" | "self"))
}

/// The object of `caller` as `state` has it, for an action that `-invoke` names.
pub(crate) fn stored_caller(
    graph: &Graph,
    state: &State,
    caller: &ResourceInstance,
) -> Result<Value, Diagnostic> {
    let found = graph
        .resource_at(&caller.config())
        .zip(state.current(caller));
    let value = found.and_then(|(resource, stored)| {
        let value = stored.decode(&resource.schema).ok()?;
        Some(resource.schema.block.mark_sensitive(&value))
    });
    value.ok_or_else(|| {
        let detail = format!("The stored object of {caller} does not fit its provider's schema.");
        Diagnostic::error("Cannot read the caller of an action", detail)
            .hint("Run \"firma apply -refresh-only\" first.")
    })
}

/// Whether the condition of a trigger holds for `object`, if that is known.
pub(crate) fn holds(
    scope: &Scope<'_>,
    condition: &Expr,
    object: &Value,
) -> Result<Option<bool>, Diagnostics> {
    let scope = scope.checking(Subject::SelfObject, object);
    let value = scope.typed(condition, &Type::Bool, "Incorrect value type")?;
    if value.marks().is_ephemeral() {
        let detail = "The plan stores which actions run, so this cannot be ephemeral.";
        return Err(scope.refusal(condition, "Invalid use of ephemeral value", detail));
    }
    Ok(value.as_bool())
}

/// Reports the errors of an action as warnings.
pub(crate) fn excuse(pass: &Pass<'_>, errors: Diagnostics) {
    pass.eval.report(errors.into_iter().map(|mut it| {
        it.severity = Severity::Warning;
        it
    }));
}

/// Fails unless the configuration is wholly known, and has every value that was approved.
pub(crate) fn hold_to(
    instance: &Instance<'_>,
    approved: &Value,
    config: &Configuration,
) -> Result<(), Diagnostic> {
    let differences =
        contract::check_compatible(instance.layout(), approved, &storable(instance, config));
    let detail = match differences.first() {
        None if config.value.is_wholly_known() => return Ok(()),
        None => "A part of its configuration is still unknown.".to_owned(),
        Some(first) => {
            let name = violations::attribute_of(&first.path).unwrap_or_default();
            format!("Its {name:?} is no longer what the plan showed, so it was not invoked.")
        }
    };
    Err(instance.error("Action differs from the plan", detail))
}

pub(crate) async fn invoke(
    instance: &Instance<'_>,
    planned: &Invocation,
    config: &Configuration,
) -> Result<(), Diagnostics> {
    let tell = |news: ActionNews<'_>| instance.emit(EventKind::Action(planned, news));
    let request = BlockRequest {
        type_name: instance.type_name(),
        config: &config.value,
    };
    tell(ActionNews::Started);
    let progress = |text: String| tell(ActionNews::Progress(&instance.redactor().hide(&text)));
    let said = instance.client().invoke_action(request, &progress).await;

    let reasons = said.errors().map(|it| {
        instance
            .redactor()
            .hide(&format!("{}: {}", it.summary, it.detail))
    });
    let reason = reasons.collect::<Vec<_>>().join("\n\n");
    let warnings = said.iter().filter(|it| !it.is_error());
    instance.heed(&Complaints::from_iter(warnings.cloned()))?;
    if !said.has_errors() {
        tell(ActionNews::Finished);
        return Ok(());
    }
    tell(ActionNews::Failed(&reason));
    let mut error = instance.error("Error when invoking action", reason);
    error.span = (planned.trigger.as_ref())
        .and_then(|it| span_of(it, instance.pass.graph))
        .or(error.span.take());
    Err(error.into())
}

/// The warning for actions that will never run, each on one of `lines`.
pub(crate) fn not_invoked(lines: String) -> Option<Diagnostic> {
    let detail = format!("These follow changes that were made, so no later plan has them:{lines}");
    let warning = Diagnostic::warning("Planned actions were not invoked", detail);
    let hint = "Run each that is still wanted with \"firma apply -invoke=ADDRESS\".";
    (!lines.is_empty()).then(|| warning.hint(hint))
}

/// The `action_trigger` block behind `trigger`.
pub(crate) fn block_of<'g>(trigger: &Trigger, graph: &'g Graph) -> Option<&'g ActionTrigger> {
    let resource = graph.resource_at(&trigger.resource.config())?;
    (resource.block.lifecycle.action_triggers).get(trigger.block_index)
}

/// Where the resource names the action.
fn span_of(trigger: &Trigger, graph: &Graph) -> Option<Span> {
    let actions = &block_of(trigger, graph)?.actions;
    Some(actions.get(trigger.list_index)?.span.clone())
}
