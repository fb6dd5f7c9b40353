//! The calls about an action.

use firma_config::ActionEvent;
use firma_config::address::AbsResource;
use firma_provider::{BlockRequest, Complaints, Object, contract};
use firma_syntax::{Diagnostic, Diagnostics, Span};
use firma_value::Value;

use super::configuration::Configuration;
use super::instance::Instance;
use super::violations;
use crate::events::{ActionNews, EventKind};
use crate::graph::Graph;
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

/// Where the resource names the action.
fn span_of(trigger: &Trigger, graph: &Graph) -> Option<Span> {
    let lifecycle = &graph
        .resource_at(&trigger.resource.config())?
        .block
        .lifecycle;
    let actions = &lifecycle.action_triggers.get(trigger.block_index)?.actions;
    Some(actions.get(trigger.list_index)?.span.clone())
}
