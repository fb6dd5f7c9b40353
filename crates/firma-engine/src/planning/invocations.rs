//! Finds the invocations that go with a plan's changes, once every value of the plan is there.

use firma_config::address::{InstanceKey, ResourceInstance, Target};
use firma_config::{ActionEvent, ActionReference, ActionTrigger};
use firma_provider::BlockRequest;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Type, Value, convert};

use crate::eval::{BlockInstance, Expansion, Scope, instance_key};
use crate::graph::Targets;
use crate::objects::{Declared, actions};
use crate::pass::Pass;
use crate::plan::{Action, Change, Invocation, Plan, Trigger};
use crate::schedule::NoSlot;

/// An instance of an action.
type Located = (BlockInstance, usize);

/// The invocations for the changes of `plan`. Those of one change are in the order in which they run.
pub(super) async fn triggered_by(
    pass: &Pass<'_>,
    plan: &Plan,
) -> Result<Vec<Invocation>, Diagnostics> {
    let (mut invocations, mut errors) = (Vec::new(), Diagnostics::new());
    let waiting = Targets::new(&plan.waiting.held);
    for change in &plan.changes {
        let found = triggered(pass, change, &waiting);
        for (action, trigger) in errors.take(found).unwrap_or_default() {
            invocations.extend(errors.take(invocation(pass, &action, Some(trigger)).await));
        }
    }
    errors.into_result(invocations)
}

/// The invocations for the instances that `-invoke` names.
pub(super) async fn requested(
    pass: &Pass<'_>,
    target: &Target,
) -> Result<Vec<Invocation>, Diagnostics> {
    let targets = Targets::new(std::slice::from_ref(target));
    let mut invocations = Vec::new();
    let actions = pass.graph.resources();
    for action in actions.filter(|it| targets.touches(&it.address)) {
        let frame = pass.eval.frame(target.module());
        let Some(block) = frame.and_then(|it| BlockInstance::in_frame(pass.graph, it, action))
        else {
            continue;
        };
        for position in 0..block.group.expansion.len() {
            if targets.contains(&block.address(pass.graph, position)) {
                invocations.push(invocation(pass, &(block.clone(), position), None).await?);
            }
        }
    }
    if invocations.is_empty() {
        let detail = format!("The configuration has no instance of {target}.");
        return Err(Diagnostic::error("Invalid action", detail).into());
    }
    Ok(invocations)
}

fn triggered(
    pass: &Pass<'_>,
    change: &Change,
    waiting: &Targets<'_>,
) -> Result<Vec<(Located, Trigger)>, Diagnostics> {
    let events = match change.action {
        Action::Update => [ActionEvent::BeforeUpdate, ActionEvent::AfterUpdate],
        action if action.creates() => [ActionEvent::BeforeCreate, ActionEvent::AfterCreate],
        _ => return Ok(Vec::new()),
    };
    let Some((block, position)) = BlockInstance::of(&pass.eval, &change.address) else {
        return Ok(Vec::new());
    };
    let triggers = &pass
        .graph
        .resource(block.resource)
        .block
        .lifecycle
        .action_triggers;
    let (scope, mut found) = (block.scope(&pass.eval, position), Vec::new());
    for event in events {
        for (block_index, trigger) in triggers.iter().enumerate() {
            if !trigger.events.contains(&event) || !holds(&scope, trigger)? {
                continue;
            }
            for (list_index, reference) in trigger.actions.iter().enumerate() {
                refuse_waiting(&scope, reference, waiting)?;
                let trigger = Trigger {
                    resource: change.address.clone(),
                    event,
                    block_index,
                    list_index,
                };
                found.push((named(&scope, reference)?, trigger));
            }
        }
    }
    Ok(found)
}

/// The round that could plan such an action would no longer have the change that sets it off.
fn refuse_waiting(
    scope: &Scope<'_>,
    reference: &ActionReference,
    waiting: &Targets<'_>,
) -> Result<(), Diagnostic> {
    let address = ResourceInstance {
        module: scope.frame.address.clone(),
        resource: reference.action.clone(),
        key: None,
    };
    if !waiting.contains(&address) {
        return Ok(());
    }
    let detail = format!("{address} cannot be planned yet, and the change that sets it off can.");
    let error = Diagnostic::error("An action cannot wait for a later round", detail);
    Err(error
        .at(&reference.span)
        .hint("Have the resource depend on what the action refers to."))
}

fn holds(scope: &Scope<'_>, trigger: &ActionTrigger) -> Result<bool, Diagnostics> {
    let Some(condition) = &trigger.condition else {
        return Ok(true);
    };
    let value = scope.typed(condition, &Type::Bool, "Incorrect value type")?;
    let (summary, detail) = match value.as_bool() {
        _ if value.marks().is_ephemeral() => (
            "Invalid use of ephemeral value",
            "The plan stores which actions run, so this cannot be ephemeral.",
        ),
        Some(holds) => return Ok(holds),
        None => (
            "Condition must be known",
            "The plan must tell which actions run, and this is not known until apply.",
        ),
    };
    Err(scope.refusal(condition, summary, detail))
}

fn named(scope: &Scope<'_>, reference: &ActionReference) -> Result<Located, Diagnostics> {
    let index = reference
        .key
        .as_ref()
        .map(|it| scope.evaluate(it))
        .transpose()?;
    let find = || {
        let graph = scope.eval.graph;
        let action = graph.resource_in(scope.frame.module, &reference.action)?;
        let key = match &index {
            Some(index) => Some(key_in(
                &scope.frame.group(graph, action.start)?.expansion,
                index,
            )?),
            None => None,
        };
        let address = ResourceInstance {
            module: scope.frame.address.clone(),
            resource: reference.action.clone(),
            key,
        };
        BlockInstance::of(scope.eval, &address)
    };
    find().ok_or_else(|| {
        let detail = format!(
            "This names no instance of {}. An action with count or for_each takes a key, which \
             must be known and neither sensitive nor ephemeral.",
            reference.action
        );
        let error = Diagnostic::error("Reference to non-existent action instance", detail);
        error.at(&reference.span).into()
    })
}

fn key_in(expansion: &Expansion, index: &Value) -> Option<InstanceKey> {
    let ty = match expansion {
        Expansion::Count(_) => Type::Number,
        _ => Type::String,
    };
    instance_key(&convert(index, &ty).ok().filter(|it| !it.is_marked())?)
}

async fn invocation(
    pass: &Pass<'_>,
    (block, position): &Located,
    trigger: Option<Trigger>,
) -> Result<Invocation, Diagnostics> {
    let declared = Declared::at(pass, block, *position, &NoSlot);
    let config = declared.configuration()?;
    let instance = declared.instance;
    if trigger.is_none() && !config.value.is_wholly_known() {
        let detail = "It refers to something that does not exist yet, and -invoke creates nothing.";
        let error = instance.error("Partially applied configuration", detail);
        return Err(error.hint("Apply the configuration first.").into());
    }
    config.validate(&instance).await?;
    let request = BlockRequest {
        type_name: instance.type_name(),
        config: &config.value,
    };
    instance.heed(&instance.client().plan_action(request).await)?;
    Ok(Invocation {
        config: actions::storable(&instance, &config),
        provider: instance.server.address.clone(),
        address: instance.address,
        trigger,
    })
}
