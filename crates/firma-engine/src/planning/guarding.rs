//! What a destroy makes of the configuration, which it does not carry out.
//!
//! Terraform first makes a whole ordinary plan, and any error in that stops the destroy. People
//! rely on it to keep one environment's variables away from another's objects. So a destroy
//! evaluates every expression, but asks providers to plan only what a guard rests on. Any other
//! resource is estimated from its arguments and its stored object. An estimate may be wrong, so an
//! error that follows one counts only if it comes again when the providers plan everything.
//!
//! As in Terraform, a false condition of a resource, a data source or an output stops nothing.

use std::cell::{Cell, RefCell};

use firma_config::Subject;
use firma_config::address::{AbsResource, ConfigResource, Mode};
use firma_provider::contract;
use firma_syntax::{Diagnostics, Severity};
use firma_value::{Marks, Path, Value};
use rustc_hash::FxHashSet;

use super::worksheet::Worksheet;
use super::{data, observed};
use crate::graph::{Graph, NodeId, Selection};
use crate::objects::{Configuration, Declared, Instance, proposal, reading};
use crate::plan::Action;

/// What each node of a destroy's walk is there for.
pub(super) struct Guarding {
    /// What the providers of the objects need. It has the values that hold now.
    deleting: Selection,
    /// What the providers of the data sources need.
    reading: Selection,
    /// What the guards need. It has the values that an apply would give it.
    guards: Selection,
    /// Whether providers plan every resource, so that none is estimated.
    is_exact: bool,
    has_estimated: Cell<bool>,
    /// The resources that keep their present values, though their blocks ask for others.
    outdated: RefCell<FxHashSet<ConfigResource>>,
}

impl Guarding {
    /// Also gives the nodes to walk. `planned` are those of an ordinary plan.
    pub(super) fn new(
        graph: &Graph,
        deleting: Selection,
        planned: &Selection,
        is_exact: bool,
    ) -> (Self, Selection) {
        let is_walked = |id: &NodeId| planned.has(*id) && !graph.only_checks(*id);
        let resources = || graph.resources().filter(|it| is_walked(&it.end));
        let data = resources().filter(|it| it.address.resource.mode == Mode::Data);
        // The key of a provider's instance must be known.
        let keyed = resources().filter(|it| it.selector.is_some() && !it.dependencies.is_empty());
        let guards = (graph.guards().filter(is_walked)).chain(keyed.map(|it| it.start));
        let walked = (graph.node_ids()).filter(|it| is_walked(it) || deleting.has(*it));
        let walked = Selection::none(graph).with(graph, walked);
        let guarding = Self {
            deleting,
            reading: Selection::none(graph)
                .with_providers(graph, data.map(|it| &it.server.address)),
            guards: Selection::none(graph).with(graph, guards),
            is_exact,
            has_estimated: Cell::new(false),
            outdated: RefCell::default(),
        };
        (guarding, walked)
    }

    pub(super) fn serves_deletions(&self, node: NodeId) -> bool {
        self.deleting.has(node)
    }

    /// Whether a provider is configured, or an ephemeral resource opened.
    pub(super) fn brings_up(&self, node: NodeId) -> bool {
        self.deleting.has(node) || self.reading.has(node) || self.foresees(node)
    }

    pub(super) fn has_estimated(&self) -> bool {
        self.has_estimated.get()
    }

    fn foresees(&self, node: NodeId) -> bool {
        self.is_exact || self.guards.has(node)
    }

    /// Has the block of an instance checked that keeps its `present` value, unless its arguments
    /// may differ from those that a plan would give it.
    async fn check_present(
        &self,
        declared: &Declared<'_>,
        present: &Value,
    ) -> Result<(), Diagnostics> {
        let resource = declared.resource;
        if (resource.dependencies.iter()).any(|it| self.outdated.borrow().contains(it)) {
            return Ok(());
        }
        (declared.scope).try_conditions(&resource.block.lifecycle.preconditions)?;
        let config = declared.configuration()?;
        if present.is_known() && !is_found_in(&config.value, present) {
            self.outdated.borrow_mut().insert(resource.address.clone());
        }
        config.validate(&declared.instance).await
    }
}

/// The value that expressions see of an instance in a destroy.
pub(super) async fn guard(
    sheet: &Worksheet<'_>,
    guarding: &Guarding,
    declared: &Declared<'_>,
) -> Result<Value, Diagnostics> {
    let (instance, resource) = (&declared.instance, declared.resource);
    let (node, mode) = (resource.end, resource.address.resource.mode);
    if guarding.deleting.has(node) || (mode == Mode::Managed && guarding.reading.has(node)) {
        let value = observed::look_at(sheet, declared).await?;
        if !value.is_known() {
            sheet.decisions.borrow_mut().mark_pending(declared.block);
        }
        if mode == Mode::Managed && !sheet.coverage.passes_over(&instance.address) {
            (guarding.check_present(declared, &value)).await?;
        }
        return Ok(value);
    }
    let unknown = match mode {
        Mode::Ephemeral => instance.unknown().with_marks(Marks::EPHEMERAL),
        _ => instance.unknown(),
    };
    if sheet.coverage.passes_over(&instance.address) {
        return Ok(unknown);
    }
    (declared.scope).try_conditions(&resource.block.lifecycle.preconditions)?;
    let config = declared.configuration()?;
    let value = match mode {
        Mode::Managed if guarding.foresees(node) => foresee(sheet, declared, &config).await?,
        Mode::Managed => {
            config.validate(instance).await?;
            guarding.has_estimated.set(true);
            estimate(sheet, declared, &config)
        }
        Mode::Data if data::read_is_put_off(sheet, declared, &config).is_none() => {
            match reading::read_data(instance, &config).await {
                Ok(known) => known.value,
                Err(errors) if guarding.guards.has(node) => return Err(stopping(errors)),
                Err(errors) => excuse(sheet, instance, &config, errors).map(|()| unknown)?,
            }
        }
        Mode::Data => {
            let planned = contract::planned_data(instance.layout(), &config.value);
            instance.marked(&planned, &config.sensitive)
        }
        Mode::Ephemeral | Mode::Action | Mode::List => unknown,
    };
    let after = declared.scope.checking(Subject::SelfObject, &value);
    after.try_conditions(&resource.block.lifecycle.postconditions)?;
    Ok(value)
}

/// Like [`foresee`], with no call to a provider.
fn estimate(sheet: &Worksheet<'_>, declared: &Declared<'_>, config: &Configuration) -> Value {
    let instance = &declared.instance;
    let is_kept = sheet.state.stored(instance).is_some_and(|it| !it.tainted);
    let before = is_kept.then(|| sheet.state.last_read(instance)).flatten();
    let before = before.unwrap_or_else(|| instance.nothing());
    let after = proposal::estimate(instance, &before, config).value;
    if !is_found_in(&after, &before.value) {
        sheet.decisions.borrow_mut().mark_pending(declared.block);
    }
    after
}

/// The value that an ordinary plan would give a managed instance.
async fn foresee(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
    config: &Configuration,
) -> Result<Value, Diagnostics> {
    let instance = &declared.instance;
    let prior = sheet.prior(instance).await?;
    if let Some(prior) = &prior {
        // This spares its deletion a second read.
        let bystanders = &mut sheet.decisions.borrow_mut().bystanders;
        bystanders.insert(instance.address.clone(), prior.known.clone());
    }
    let kept = prior.filter(|it| !it.stored.tainted);
    let before = kept.map_or_else(|| instance.nothing(), |it| it.known);
    config.validate(instance).await?;
    let triggers = &declared.resource.block.lifecycle.replace_triggered_by;
    let may_be_triggered = triggers.iter().any(|it| {
        sheet.decisions.borrow().updated.contains(&AbsResource {
            module: declared.block.frame.address.clone(),
            resource: it.resource.clone(),
        })
    });
    let proposal = proposal::propose(instance, &before, config, may_be_triggered).await?;
    if proposal.action != Action::NoOp {
        sheet.decisions.borrow_mut().mark_pending(declared.block);
    }
    if proposal.action != Action::NoOp && sheet.state.stored(instance).is_some() {
        (sheet.decisions.borrow_mut().updated).insert(instance.address.abs_resource());
    }
    Ok(proposal.planned.value)
}

/// A lookup may fail because a destroy has already taken what it looks for, which must not hold
/// up the rest. One that asks for something else than it did is a sign of wrong variables.
fn excuse(
    sheet: &Worksheet<'_>,
    instance: &Instance<'_>,
    config: &Configuration,
    errors: Diagnostics,
) -> Result<(), Diagnostics> {
    let asks_as_before = match sheet.state.last_read(instance) {
        Some(last) => is_found_in(&config.value, &last.value),
        None => {
            let state = sheet.state.view();
            let siblings = state.resources.get(&instance.address.abs_resource());
            siblings.is_none_or(|it| it.instances.is_empty())
        }
    };
    if !asks_as_before {
        return Err(stopping(errors));
    }
    instance.pass.eval.report(errors.into_iter().map(|mut it| {
        it.severity = Severity::Warning;
        it.hint("The destroy does not need this data source, and goes on.")
    }));
    Ok(())
}

fn stopping(errors: Diagnostics) -> Diagnostics {
    let hint = "Check the variables and the workspace. With -refresh=false, a destroy skips this.";
    errors.into_iter().map(|it| it.hint(hint)).collect()
}

/// Whether `object` has all that `wanted` sets. A provider may have added to it, or reordered it.
pub(super) fn is_found_in(wanted: &Value, object: &Value) -> bool {
    leaves(wanted).is_subset(&leaves(object))
}

/// The strings, numbers and bools in a value.
fn leaves(value: &Value) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    value.unmarked().walk(&mut |_: &Path, part: &Value| {
        if part.elements().is_none() && part.entries().is_none() && !part.is_null() {
            found.insert(part.clone());
        }
        true
    });
    found
}
