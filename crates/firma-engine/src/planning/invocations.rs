//! Finds the invocations that go with a plan's changes, once every value of the plan is there.

use firma_config::address::{AbsResource, InstanceKey, ResourceInstance, Target};
use firma_config::{ActionEvent, ActionReference, ActionTrigger};
use firma_lang::Memo;
use firma_provider::BlockRequest;
use firma_syntax::{Diagnostic, Diagnostics, Expr};
use firma_value::{Type, Value, convert};

use crate::eval::{BlockInstance, Expansion, Iteration, Scope, instance_key};
use crate::graph::{Kind, ResourceNode, Selection, Targets};
use crate::objects::{Configuration, Declared, Instance, actions};
use crate::pass::Pass;
use crate::plan::{Action, Change, Invocation, Plan, Trigger};
use crate::schedule::NoSlot;

const CANNOT_WAIT: &str = "An action cannot wait for a later round";

/// An instance of an action.
type Located = (BlockInstance, usize);

/// The invocations for the changes of `plan`. Those of one write, and those of one deletion, are in
/// the order in which they run.
pub(super) async fn triggered_by(
    pass: &Pass<'_>,
    plan: &Plan,
) -> Result<Vec<Invocation>, Diagnostics> {
    let (mut invocations, mut errors) = (Vec::new(), Diagnostics::new());
    let waiting = Targets::new(&plan.waiting.held);
    for change in &plan.changes {
        for event in events(plan, change) {
            let resource = pass.graph.resource_at(&change.address.config());
            let blocks = resource
                .iter()
                .flat_map(|it| &it.block.lifecycle.action_triggers);
            for block in blocks
                .enumerate()
                .filter(|(_, it)| it.events.contains(&event))
            {
                let found = triggered(pass, change, event, block, &waiting).await;
                invocations.extend(errors.take(found).unwrap_or_default());
            }
        }
    }
    errors.into_result(invocations)
}

/// The invocations for the instances that `-invoke` names. One that refers to its caller is run for
/// each object that has a trigger for it, or for those among them that are `targets` of the plan.
pub(super) async fn requested(
    pass: &Pass<'_>,
    plan: &Plan,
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
            if !targets.contains(&block.address(pass.graph, position)) {
                continue;
            }
            for caller in callers(pass, plan, action, target)? {
                let stored = |it| actions::stored_caller(pass.graph, &plan.prior_state, it);
                let object = caller.as_ref().map(stored).transpose()?;
                let found =
                    invocation(pass, &(block.clone(), position), None, object.as_ref()).await?;
                invocations.push(Invocation { caller, ..found });
            }
        }
    }
    if invocations.is_empty() {
        let detail = format!("The configuration has no instance of {target}.");
        return Err(Diagnostic::error("Invalid action", detail).into());
    }
    Ok(invocations)
}

/// Who calls `action`, once for each run of it. That is nobody if it does not refer to its caller.
fn callers(
    pass: &Pass<'_>,
    plan: &Plan,
    action: &ResourceNode,
    target: &Target,
) -> Result<Vec<Option<ResourceInstance>>, Diagnostic> {
    let chosen = Targets::new(&plan.targets);
    let refusal = |why: &str| Diagnostic::error("Invalid action", format!("{target} {why}."));
    match (actions::has_caller(action), chosen.is_empty()) {
        (true, _) => {}
        (false, true) => return Ok(vec![None]),
        (false, false) => {
            return Err(refusal(
                "does not refer to a caller, so -target chooses nothing",
            ));
        }
    }
    let calls = |it: &&ResourceNode| {
        let mut named = (it.block.lifecycle.action_triggers.iter()).flat_map(|it| &it.actions);
        it.module == action.module && named.any(|it| it.action == action.address.resource)
    };
    let stored = pass.graph.resources().filter(calls).filter_map(|it| {
        let (module, resource) = (target.module().clone(), it.address.resource.clone());
        (plan.prior_state.resources).get_key_value(&AbsResource { module, resource })
    });
    let instances =
        stored.flat_map(|(home, it)| it.instances.keys().map(|key| home.instance(key.clone())));
    let found = instances.filter(|it| {
        plan.prior_state.current(it).is_some() && (chosen.is_empty() || chosen.contains(it))
    });
    let found = Vec::from_iter(found.map(Some));
    match (found.is_empty(), chosen.is_empty()) {
        (false, _) => Ok(found),
        (true, true) => Err(refusal(
            "refers to its caller, and no object in the state has a trigger for it",
        )),
        (true, false) => Err(refusal(
            "refers to its caller, and no target has a trigger for it",
        )),
    }
}

/// The moments that `change` has in this round.
fn events(plan: &Plan, change: &Change) -> impl Iterator<Item = ActionEvent> + use<> {
    use ActionEvent::*;
    let deletes = change.action.deletes() && !plan.waiting.keeps_old_object(change);
    let moments = [
        deletes.then_some([BeforeDestroy, AfterDestroy]),
        change
            .action
            .creates()
            .then_some([BeforeCreate, AfterCreate]),
        (change.action == Action::Update).then_some([BeforeUpdate, AfterUpdate]),
    ];
    moments.into_iter().flatten().flatten()
}

/// The invocations that one `action_trigger` block asks for at one moment of `change`.
async fn triggered(
    pass: &Pass<'_>,
    change: &Change,
    event: ActionEvent,
    (block_index, block): (usize, &ActionTrigger),
    waiting: &Targets<'_>,
) -> Result<Vec<Invocation>, Diagnostics> {
    let (address, memo) = (&change.address, Memo::default());
    let Some(frame) = pass.eval.frame(&address.module) else {
        pass.eval
            .report(block.actions.iter().map(|it| orphaned(address, it)));
        return Ok(Vec::new());
    };
    let declared = BlockInstance::of(&pass.eval, address);
    // A destroy that reads nothing does not find out which instances are declared.
    let resource = pass.graph.resource_at(&address.config());
    let is_expanded = resource.is_some_and(|it| frame.group(pass.graph, it.start).is_some());
    let is_orphan = declared.is_none() && (is_expanded || pass.settings.test.is_some());
    let scope = match &declared {
        Some((block, position)) => block.scope(&pass.eval, *position),
        None => {
            Scope::new(&pass.eval, &frame, &memo).within(Iteration::of_key(address.key.as_ref()))
        }
    };
    let object = match event.is_destroy() {
        true => &change.before,
        false => &change.after,
    };
    let holds = match &block.condition {
        Some(condition) => actions::holds(&scope, condition, object)?,
        None => Some(true),
    };
    if let Some(condition) = block.condition.as_ref().filter(|_| holds.is_none()) {
        refuse_waiting_condition(&scope, condition, waiting)?;
    }
    let mut invocations = Vec::new();
    for (list_index, reference) in block
        .actions
        .iter()
        .enumerate()
        .filter(|_| holds != Some(false))
    {
        refuse_waiting(&scope, reference, waiting)?;
        let trigger = Trigger {
            resource: address.clone(),
            deposed: change.deposed.clone(),
            event,
            block_index,
            list_index,
            on_failure: block.on_failure,
            is_undecided: holds.is_none(),
        };
        let planned = async {
            invocation(
                pass,
                &named(&scope, reference)?,
                Some(trigger),
                Some(object),
            )
            .await
        };
        match planned.await {
            Ok(invocation) => invocations.push(invocation),
            Err(errors) if !is_orphan => return Err(errors),
            Err(errors) => {
                actions::excuse(pass, errors);
                pass.eval.report([orphaned(address, reference)]);
            }
        }
    }
    Ok(invocations)
}

/// What an action needs may have gone with the instance. As in Terraform, that stops no deletion.
fn orphaned(address: &ResourceInstance, reference: &ActionReference) -> Diagnostic {
    let detail = format!(
        "{address} is no longer declared, and {} cannot be planned for it. The object is \
         destroyed without that action.",
        reference.action
    );
    let hint = format!(
        "To have it run, declare the instance again and first run: \
         firma destroy -target='{address}'"
    );
    let warning = Diagnostic::warning("Orphaned action failed to plan", detail);
    warning.at(&reference.span).hint(hint)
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
    let error = Diagnostic::error(CANNOT_WAIT, detail);
    Err(error
        .at(&reference.span)
        .hint("Have the resource depend on what the action refers to."))
}

/// The apply decides an unknown condition, and evaluates nothing that waits.
fn refuse_waiting_condition(
    scope: &Scope<'_>,
    condition: &Expr,
    waiting: &Targets<'_>,
) -> Result<(), Diagnostic> {
    if waiting.is_empty() {
        return Ok(());
    }
    let graph = scope.eval.graph;
    let needed = Selection::none(graph).with(graph, graph.named_by(scope.frame.module, condition));
    let waits = |node| match graph.node(node).kind {
        Kind::ResourceStart(id) => waiting.touches(&graph.resource(id).address),
        Kind::CallStart(child) => waiting.touches_module(&graph.module(child).path),
        _ => false,
    };
    if !graph.node_ids().any(|it| needed.has(it) && waits(it)) {
        return Ok(());
    }
    let detail = "This condition rests on what cannot be planned yet, and the change can.";
    let error = Diagnostic::error(CANNOT_WAIT, detail).at(&condition.span);
    Err(error.hint("Have the resource depend on what the condition refers to."))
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
    caller: Option<&Value>,
) -> Result<Invocation, Diagnostics> {
    let mut declared = Declared::at(pass, block, *position, &NoSlot);
    caller.into_iter().for_each(|it| declared.call_from(it));
    let config = declared.configuration()?;
    let instance = declared.instance;
    match &trigger {
        None if !config.value.is_wholly_known() => {
            let detail =
                "It refers to something that does not exist yet, and -invoke creates nothing.";
            let error = instance.error("Partially applied configuration", detail);
            return Err(error.hint("Apply the configuration first.").into());
        }
        Some(trigger) if trigger.event.is_destroy() => check_complete(&instance, &config)?,
        _ => {}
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
        caller: None,
    })
}

/// What an action refers to may be gone when a deletion sets it off. So it is not evaluated again,
/// and the plan must hold all of its configuration.
fn check_complete(instance: &Instance<'_>, config: &Configuration) -> Result<(), Diagnostics> {
    if !config.value.is_wholly_known() {
        let detail = "An action that goes with a deletion runs as it was planned, so all of its \
                      configuration must be known. In it, caller is the object that is deleted.";
        let hint = "If what it refers to is gone, apply that first, or take the trigger out.";
        return Err(instance
            .error("Unknown action config", detail)
            .hint(hint)
            .into());
    }
    if instance.layout().without_write_only(&config.value) != config.value {
        let detail = "An action that goes with a deletion runs as it was planned, and no plan \
                      holds the value of a write-only argument.";
        return instance.fail("Action config contains ephemeral values", detail);
    }
    Ok(())
}
