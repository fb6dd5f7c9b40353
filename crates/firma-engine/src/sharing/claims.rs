//! Tells ownership what a plan finds and decides.

use std::cell::RefCell;
use std::rc::Rc;

use firma_config::address::ResourceInstance;
use firma_converge::ownership::{Ledger, Ownership, Participant, PlanClaims};
use firma_state::{Attributes, State, StoredObject};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Value, json};
use rustc_hash::FxHashSet;

use super::participants;
use crate::eval::{BlockInstance, Terms};
use crate::graph::{Graph, Selection};
use crate::objects::{Instance, Known, storage};
use crate::pass::{Context, Pass};
use crate::plan::{Action, Change, Goal, Plan, PlanMode};
use crate::walk::walk_offline;

/// The claims of one plan, through all attempts at it.
pub(crate) struct Claims<'a> {
    ownership: &'a Ownership,
    claims: RefCell<PlanClaims>,
    /// The objects of this attempt of which the state is to keep only a part.
    narrowed: RefCell<Vec<(ResourceInstance, StoredObject)>>,
}

impl<'a> Claims<'a> {
    /// `None` if convergence is off, the goal changes no object, or nothing takes part.
    pub(crate) async fn open(
        context: &'a Context,
        graph: &Rc<Graph>,
        state: &State,
        terms: &Terms,
        goal: &Goal,
        is_partial: bool,
    ) -> Option<Self> {
        let ownership = context.settings.ownership.as_deref();
        let ownership = ownership.filter(|_| goal.mode() != PlanMode::RefreshOnly)?;
        let mut claims = PlanClaims::default();
        for (address, provider, instance) in state.instances() {
            if let Some(participant) = participants::of_stored(ownership, graph, &address, provider)
                && let Some(object) = &instance.current
                && let Attributes::Json(text) = &object.attributes
                // The schema may have changed since, so the text is read without one.
                && let Ok(value) = json::decode_implied(text.as_str())
            {
                claims.note_stored(&participant, value);
            }
        }
        let mut blocks = graph
            .resources()
            .filter(|it| participants::takes_part(ownership, it))
            .peekable();
        if !claims.has_stored() && blocks.peek().is_none() {
            return None;
        }
        if let Some(journal) = &context.settings.journal {
            claims.forget_overtaken_values(journal);
        }
        if claims.needs_survey(is_partial, goal.destroys()) {
            let selection = Selection::inputs(graph).with(graph, blocks.map(|it| it.end));
            let pass = Pass::new(context, graph, terms.clone(), selection);
            walk_offline(&pass, |block| survey(&pass, state, block, &mut claims)).await;
        }
        Some(Self {
            ownership,
            claims: RefCell::new(claims),
            narrowed: RefCell::default(),
        })
    }

    /// The part of `live` that is the instance's own. With no `config`, it is to be deleted.
    pub(crate) fn own_part(
        &self,
        instance: &Instance<'_>,
        live: Known,
        config: Option<&Value>,
    ) -> Result<Known, Diagnostic> {
        let Some(participant) = current(instance) else {
            return Ok(live);
        };
        let own = (self.claims.borrow_mut()).own_part(participant, &live.value, config);
        if let Some(held) = own.narrowed {
            let stored = storage::store(instance, &live.with_value(held))?;
            (self.narrowed.borrow_mut()).push((instance.address.clone(), stored));
        }
        Ok(live.with_value(own.shown))
    }

    /// Whether all of `object` is the instance's own, as far as is known by now.
    pub(crate) fn is_all_own(
        &self,
        instance: &Instance<'_>,
        object: &Value,
        config: &Value,
    ) -> bool {
        current(instance).is_none_or(|it| self.claims.borrow().is_all_own(&it, object, config))
    }

    /// Whether `change` is an update that would take away a member that another block keeps.
    pub(crate) fn must_replace(&self, instance: &Instance<'_>, change: &Change) -> bool {
        change.action == Action::Update
            && participants::of(instance).is_some_and(|it| {
                (self.claims.borrow_mut()).must_replace(it, &change.before, &change.after)
            })
    }

    /// Hears of the value that expressions will see for a managed instance or a data source.
    pub(crate) fn note_unknowns(&self, instance: &Instance<'_>, planned: &Value) {
        if !planned.is_wholly_known() {
            let source = &instance.server.address.source;
            let named_by = self.ownership.named_by(source, instance.type_name());
            (self.claims.borrow_mut()).note_unknowns(&instance.address, planned, named_by);
        }
    }

    /// Hears of the change to a declared instance.
    pub(crate) fn declare(
        &self,
        instance: &Instance<'_>,
        live: Option<&Value>,
        config: &Value,
        change: &Change,
    ) {
        if let Some(participant) = participants::of(instance) {
            self.note_unknowns(instance, &change.after);
            let fate = participants::fate(change.action);
            (self.claims.borrow_mut()).declare(&participant, fate, live, config, &change.after);
        }
    }

    /// Hears that an object will leave the state or, with no `live`, that it is gone already.
    pub(crate) fn retire(&self, instance: &Instance<'_>, live: Option<&Value>) {
        if let Some(participant) = current(instance) {
            self.claims.borrow_mut().retire(&participant, live);
        }
    }

    /// Whether the plan must be made again. If so, this is ready for the next attempt.
    pub(crate) fn start_again(&self) -> bool {
        let starts_again = self.claims.borrow_mut().start_again();
        if starts_again {
            self.narrowed.take();
        }
        starts_again
    }

    /// Puts the ledger into `plan`, and each owner's own part into its prior state. Returns the
    /// warnings.
    pub(crate) fn close(self, graph: &Graph, plan: &mut Plan, stored: &State) -> Diagnostics {
        let ledger = self.claims.into_inner().into_ledger();
        if !plan.waiting.is_empty() {
            leave_waiting_owners_as_stored(&ledger, plan, stored);
        }
        let state = &mut plan.prior_state;
        for (address, own) in self.narrowed.into_inner() {
            if let Some((stored, provider)) = state.current(&address).zip(state.provider(&address))
            {
                let stored = StoredObject {
                    attributes: own.attributes,
                    sensitive_paths: own.sensitive_paths,
                    ..(**stored).clone()
                };
                state.set_object(&address, None, &provider.clone(), stored);
            }
        }
        participants::overlaps(graph, plan.claims.insert(ledger))
    }
}

/// An earlier attempt may have refreshed an owner that then had to wait. Its claims are those of its
/// stored object, and the read also has the members of other blocks.
fn leave_waiting_owners_as_stored(ledger: &Ledger, plan: &mut Plan, stored: &State) {
    let planned = FxHashSet::from_iter(plan.changes.iter().map(|it| &it.address));
    for (address, claims) in ledger.claims() {
        if !planned.contains(address)
            && claims.values().any(|it| it.is_owner)
            && let Some((old, provider)) = stored.current(address).zip(stored.provider(address))
            && (plan.prior_state.current(address)).is_some_and(|it| it.id() == old.id())
        {
            (plan.prior_state).set_object(address, None, provider, old.clone());
        }
    }
}

/// A deposed object has no claims.
fn current(instance: &Instance<'_>) -> Option<Participant> {
    participants::of(instance).filter(|_| instance.deposed.is_none())
}

/// Gives the instances of `block` their stored values, and notes what they declare. One that cannot
/// be evaluated so is left out without a word: the plan is not about it, and its state speaks for
/// it.
fn survey(pass: &Pass<'_>, state: &State, block: &BlockInstance, claims: &mut PlanClaims) {
    let resource = pass.graph.resource(block.resource);
    let (schema, layout) = (&resource.schema, &resource.schema.block);
    for position in 0..block.group.expansion.len() {
        let address = block.address(pass.graph, position);
        let stored = state.current(&address);
        let value = stored.and_then(|it| it.decode(schema).ok());
        let unknown = || Value::unknown(layout.implied_type().clone());
        (block.group).set_member(position, value.unwrap_or_else(unknown));
        if let Some(ownership) = &pass.settings.ownership
            && let Some(provider) = stored.and(state.provider(&address))
            && let Some(participant) =
                participants::of_block(ownership, resource, &address, &resource.manager(provider))
            && let Ok(config) =
                (block.scope(&pass.eval, position)).decode(&resource.block.body, layout)
        {
            claims.note_surveyed(&participant, config.unmarked());
        }
    }
}
