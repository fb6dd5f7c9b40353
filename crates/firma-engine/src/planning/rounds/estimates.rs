//! What is known of an instance that waits, from its block and the state.

use std::fmt::Display;
use std::rc::Rc;

use firma_config::address::{Mode, ResourceInstance, Target};
use firma_config::{IgnoreChanges, Repetition};
use firma_syntax::Diagnostics;
use firma_value::{Marks, Value};

use crate::eval::{Frame, Iteration};
use crate::graph::Graph;
use crate::objects::{Configuration, Declared, Instance, proposal};
use crate::plan::{Action, Change, Deferred, Obstacle};
use crate::planning::guarding::is_found_in;
use crate::planning::removals::spared_by;
use crate::planning::triggers;
use crate::planning::worksheet::Worksheet;

/// The address of `name` in `frame`, with `[*]` for the key of each module that is a sample.
pub(super) fn label(graph: &Graph, frame: &Frame, name: &impl Display) -> String {
    frame.lineage().fold(name.to_string(), |inner, frame| {
        let caller = graph.module(frame.module).caller.as_ref();
        let Some((caller, step)) = caller.zip(frame.address.steps().last()) else {
            return inner;
        };
        let key = match &step.key {
            Some(key) => key.to_string(),
            None => any_key(&caller.call.repetition).to_owned(),
        };
        format!("module.{}{key}.{inner}", step.name)
    })
}

fn any_key(repetition: &Repetition) -> &'static str {
    if repetition.has_keys() { "[*]" } else { "" }
}

/// Lists a declared instance as waiting, and gives it a value.
pub(in crate::planning) async fn postpone(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
    obstacle: Rc<Obstacle>,
) -> Result<(), Diagnostics> {
    let (instance, block) = (&declared.instance, declared.block);
    let (graph, address) = (instance.pass.graph, &instance.address);
    let is_uncertain = block.group.expansion.is_sample() || block.frame.is_uncertain(graph);
    if address.resource.mode == Mode::Ephemeral {
        declared.set_value(instance.unknown().with_marks(Marks::EPHEMERAL));
        return Ok(());
    }
    let config = match is_uncertain {
        // The block may turn out to have no instance, and then nothing in it is wrong.
        true => declared.configuration().ok(),
        false if !sheet.coverage.covers(instance.pass, address) => {
            declared.set_value(instance.unknown());
            return Ok(());
        }
        false => {
            sheet.moves.check_declared(address)?;
            declared.check_preconditions()?;
            let config = declared.configuration()?;
            config.validate(instance).await?;
            Some(config)
        }
    };
    let estimate = |config| proposal::estimate(instance, &instance.nothing(), config).value;
    let new = config.as_ref().map_or_else(|| instance.unknown(), estimate);
    declared.set_value(assured(declared, &new));

    let existing = match is_uncertain {
        true => stored_instances(sheet, declared),
        false => Vec::from_iter(sheet.state.stored(instance).map(|_| address.clone())),
    };
    for stored in existing
        .iter()
        .filter(|it| it.resource.mode == Mode::Managed)
    {
        let scope = (declared.scope.clone()).within(Iteration::of_key(stored.key.as_ref()));
        triggers::owe_while_waiting(sheet, (declared.resource, &scope), stored);
    }
    let (action, before, after) = match (address.resource.mode, &config) {
        (Mode::Data, _) => (Action::Read, instance.null(), new),
        (_, Some(config)) if !is_uncertain && !existing.is_empty() => {
            revision(sheet, instance, config)
        }
        _ => (Action::Create, instance.null(), new),
    };
    let key = match &address.key {
        Some(key) => key.to_string(),
        None => any_key(&declared.resource.block.repetition).to_owned(),
    };
    let deferred = Deferred {
        address: label(graph, &block.frame, &address.resource) + &key,
        change: Change {
            moved_from: existing
                .iter()
                .find_map(|it| sheet.origins.get(it))
                .cloned(),
            ..sheet.change(instance, action, before, after)
        },
        existing: if is_uncertain { existing.len() } else { 0 },
    };
    let mut backlog = sheet.backlog.borrow_mut();
    backlog.changes.entry(obstacle).or_default().push(deferred);
    if !is_uncertain {
        backlog.held.push(Target::Instance(address.clone()));
    }
    Ok(())
}

/// Lists a stored object as waiting for its deletion.
pub(in crate::planning) fn postpone_deletion(
    sheet: &Worksheet<'_>,
    instance: &Instance<'_>,
    obstacle: Rc<Obstacle>,
) {
    let last = sheet.state.last_read(instance);
    let before = last.map_or_else(|| instance.unknown(), |it| it.value);
    let action = match spared_by(sheet, instance) {
        Some(_) => Action::Forget,
        None => Action::Delete,
    };
    let deferred = Deferred {
        address: instance.address.to_string(),
        change: sheet.change(instance, action, before, instance.null()),
        existing: 0,
    };
    let mut backlog = sheet.backlog.borrow_mut();
    backlog.changes.entry(obstacle).or_default().push(deferred);
}

/// What expressions may rely on: the arguments that are set, and that are not ignored.
fn assured(declared: &Declared<'_>, new: &Value) -> Value {
    let ignored: &IgnoreChanges = &declared.resource.block.lifecycle.ignore_changes;
    let Some(attributes) = new.entries() else {
        return new.clone();
    };
    let parts = attributes.iter().map(|(name, value)| {
        let is_plain = declared.instance.layout().attributes().contains_key(name);
        match is_plain && !value.is_null() && !ignored.covers(name) {
            true => value.clone(),
            false => Value::unknown(value.ty().clone()).with_marks(value.deep_marks()),
        }
    });
    new.with_children(parts.collect())
}

/// The stored instances that a block with unknown keys, or in such a module, may come to stand for.
fn stored_instances(sheet: &Worksheet<'_>, declared: &Declared<'_>) -> Vec<ResourceInstance> {
    let (address, state) = (&declared.instance.address, sheet.state.view());
    let graph = declared.instance.pass.graph;
    let homes: Vec<_> = match declared.block.frame.is_uncertain(graph) {
        false => Vec::from_iter(state.resources.get_key_value(&address.abs_resource())),
        true => {
            let all = state.resources.iter();
            let alike = all.filter(|(it, _)| it.resource == address.resource);
            let ours = address.module.steps();
            let fits = alike.filter(|(it, _)| {
                let mut steps = it.module.steps().iter().zip(ours);
                it.module.steps().len() == ours.len()
                    && steps.all(|(a, b)| a.name == b.name && (b.key.is_none() || a.key == b.key))
            });
            fits.collect()
        }
    };
    let keys = homes.into_iter().flat_map(|(home, resource)| {
        (resource.instances.keys()).map(|key| home.instance(key.clone()))
    });
    keys.collect()
}

/// The stored object, and the same with the arguments that its block now sets otherwise. Only a
/// provider can tell what becomes of the rest.
fn revision(
    sheet: &Worksheet<'_>,
    instance: &Instance<'_>,
    config: &Configuration,
) -> (Action, Value, Value) {
    let Some(before) = sheet.state.last_read(instance) else {
        return (Action::NoOp, instance.unknown(), instance.unknown());
    };
    let wanted = proposal::estimate(instance, &before, config).value;
    let pairs = before.value.children().iter().zip(wanted.children());
    let parts = pairs.map(|(old, new)| match is_found_in(new, old) {
        true => old.clone().with_marks(new.marks()),
        false => new.clone(),
    });
    let after = before.value.with_children(parts.collect());
    let after = instance.marked(&after, &config.sensitive);
    let action = match after.unmarked() == before.value.unmarked() {
        true => Action::NoOp,
        false => Action::Update,
    };
    (action, before.value, after)
}
