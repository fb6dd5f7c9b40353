//! Keeps the ledger of shared collections while a plan is made.
//!
//! An owner is often planned before its siblings, which depend on it. So the ledger starts from
//! what the state holds, and is corrected as blocks are evaluated. If that changes what an owner
//! should have seen, the plan is made again.

use std::cell::RefCell;

use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_converge::ownership::{Fate, Ledger, Origins, Ownership, Party, Standing};
use firma_state::{Attributes, State, StoredObject};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Value, json};
use rustc_hash::FxHashMap;

use super::survey::survey;
use crate::eval::Run;
use crate::graph::Graph;
use crate::instance::Instance;
use crate::planning::Request;
use crate::stored::Known;
use crate::{Action, Change, Plan};

pub(super) struct Claims<'a> {
    ownership: &'a Ownership,
    ledger: RefCell<Ledger>,
    origins: RefCell<Origins>,
    /// The parties' objects as the last run left them.
    stored: FxHashMap<ResourceInstance, Value>,
    /// The configurations of parties, for when the plan itself does not evaluate them.
    surveyed: FxHashMap<ResourceInstance, Value>,
    /// What each party was shown in this round.
    views: RefCell<Vec<View>>,
    /// The updates of this round, each with the object before and after it.
    updates: RefCell<Vec<(Party, Value, Value)>>,
}

struct View {
    party: Party,
    live: Value,
    config: Option<Value>,
    parts: Parts,
    /// What the state gets, if that is less than `live`.
    narrowed: Option<(ResourceInstance, StoredObject)>,
}

/// What is left of an object without the members of other blocks.
#[derive(PartialEq)]
struct Parts {
    /// What its change starts from.
    shown: Value,
    /// What the state keeps, which includes the members that no other block has stored yet.
    held: Value,
}

impl Parts {
    fn of(ledger: &Ledger, party: &Party, live: &Value, config: Option<&Value>) -> Self {
        let own = ledger.own_part(party, live, config);
        let held = ledger.in_trust(party, live, config).added_to(&own);
        // A deletion removes what is still in trust when its turn comes, so its plan shows that.
        let shown = config.map_or_else(|| held.clone(), |_| own);
        Self { shown, held }
    }
}

impl<'a> Claims<'a> {
    /// `None` if convergence is off, or nothing takes part in a collection. `run` is used up.
    pub(super) async fn open(run: Run<'a>, state: &State, options: &Request) -> Option<Self> {
        let ownership = run
            .engine
            .ownership
            .as_deref()
            .filter(|_| !run.refreshing)?;
        let mut claims = Self {
            ownership,
            ledger: RefCell::default(),
            origins: RefCell::default(),
            stored: FxHashMap::default(),
            surveyed: FxHashMap::default(),
            views: RefCell::default(),
            updates: RefCell::default(),
        };
        for (address, provider, instance) in state.instances() {
            if let Some(party) = claims.stored_party(run.graph, &address, provider)
                && let Some(Attributes::Json(text)) = instance.current.as_ref().map(|it| &it.attributes)
                // The schema may have changed since, so the text is read without one.
                && let Ok(value) = json::decode_implied(text.as_str())
            {
                claims.stored.insert(address.clone(), value);
                claims.record(&party, &address, Standing::default());
            }
        }
        let is_partial = options.is_partial() && !claims.stored.is_empty();
        if is_partial || (run.destroying && claims.ledger.get_mut().is_contested()) {
            for (address, party, config) in survey(&run, state).await {
                let planned = claims.stored.get(&address);
                let standing = Standing {
                    config: Some(&config),
                    planned,
                    ..Standing::default()
                };
                claims.record(&party, &address, standing);
                claims.surveyed.insert(address, config);
            }
        }
        let is_needed =
            !claims.stored.is_empty() || run.graph.resources().any(|it| it.is_party(ownership));
        is_needed.then_some(claims)
    }

    fn stored_party(
        &self,
        graph: &Graph,
        address: &ResourceInstance,
        provider: &ProviderConfig,
    ) -> Option<Party> {
        if let Some(resource) = graph.resource_at(&address.config()) {
            return resource.party(self.ownership, address, &resource.manager(provider));
        }
        let (_, server) = graph.provider(&provider.canonical())?;
        let schema = server.schema_of(&address.resource).ok();
        let schema = schema.filter(|_| address.resource.mode == Mode::Managed)?;
        self.ownership
            .party(address, &provider.canonical(), &schema.block)
    }

    fn record(&self, party: &Party, address: &ResourceInstance, standing: Standing<'_>) {
        let stored = self
            .stored
            .get(address)
            .filter(|_| standing.fate != Fate::Arrives);
        let standing = Standing { stored, ..standing };
        self.ledger
            .borrow_mut()
            .record(party, &self.origins.borrow(), standing);
    }

    /// The part of `live` that is the instance's own. With no `config`, it is to be deleted.
    pub(super) fn own_part(
        &self,
        instance: &Instance<'_>,
        live: Known,
        config: Option<&Value>,
    ) -> Result<Known, Diagnostic> {
        let Some(party) = instance.party().filter(|_| instance.deposed.is_none()) else {
            return Ok(live);
        };
        let found = self.respelled(instance, &party, &live.value, config);
        let parts = Parts::of(&self.ledger.borrow(), &party, &found, config);
        let own = live.with_value(parts.shown.clone());
        let narrowed = (parts.held != live.value)
            .then(|| instance.store(&live.with_value(parts.held.clone())))
            .transpose()?;
        self.views.borrow_mut().push(View {
            party,
            live: found,
            config: config.cloned(),
            parts,
            narrowed: narrowed.map(|stored| (instance.address.clone(), stored)),
        });
        Ok(own)
    }

    /// `live` with the member that the state has, if that is about to be removed. One that is still
    /// declared is left as it was read, since it may be gone.
    fn respelled(
        &self,
        instance: &Instance<'_>,
        party: &Party,
        live: &Value,
        config: Option<&Value>,
    ) -> Value {
        let stored = self.stored.get(&instance.address);
        let respelled = stored.map(|stored| (stored, party.respelled(live, stored)));
        let respelled = respelled.filter(|(stored, it)| {
            it != live && config.is_none_or(|it| party.gives_up(stored, it))
        });
        respelled.map_or_else(|| live.clone(), |(_, it)| it)
    }

    /// Whether `change` is an update that would take away a member that another block keeps.
    pub(super) fn must_replace(&self, instance: &Instance<'_>, change: &Change) -> bool {
        let party = Some(change).filter(|it| it.action == Action::Update);
        let Some(party) = party.and_then(|_| instance.party()) else {
            return false;
        };
        let (before, after) = (change.before.clone(), change.after.clone());
        let must_replace = self.ledger.borrow().must_replace(&party, &before, &after);
        if !must_replace {
            self.updates.borrow_mut().push((party, before, after));
        }
        must_replace
    }

    /// Hears of the value that expressions will see for a managed instance or a data source.
    pub(super) fn note_unknowns(&self, instance: &Instance<'_>, planned: &Value) {
        if !planned.is_wholly_known() {
            let named_by = self
                .ownership
                .named_by(&instance.server.address.source, instance.type_name());
            self.origins
                .borrow_mut()
                .note(&instance.address, planned, named_by);
        }
    }

    /// Hears of the change to a declared instance.
    pub(super) fn declare(
        &self,
        instance: &Instance<'_>,
        live: Option<&Value>,
        config: &Value,
        change: &Change,
    ) {
        let Some(party) = instance.party() else {
            return;
        };
        self.note_unknowns(instance, &change.after);
        let fate = match change.action {
            Action::Create => Fate::Arrives,
            action if action.is_replace() => Fate::Replaced,
            _ => Fate::Stays,
        };
        let (config, planned) = (Some(config), Some(&change.after));
        let live = live.map(|it| self.respelled(instance, &party, it, config));
        let live = live.as_ref();
        let standing = Standing {
            fate,
            stored: None,
            live,
            config,
            planned,
        };
        self.record(&party, &instance.address, standing);
    }

    /// Hears that an object will leave the state or, with no `live`, that it is gone already.
    pub(super) fn retire(&self, instance: &Instance<'_>, live: Option<&Value>) {
        let Some(party) = instance.party().filter(|_| instance.deposed.is_none()) else {
            return;
        };
        let Some(live) = live else {
            return self.ledger.borrow_mut().release(&party);
        };
        let live = Some(&self.respelled(instance, &party, live, None));
        let (fate, config) = (Fate::Leaves, self.surveyed.get(&instance.address));
        let standing = Standing {
            fate,
            stored: None,
            live,
            config,
            planned: live,
        };
        self.record(&party, &instance.address, standing);
    }

    /// Whether each party was shown what the ledger, now complete, would show it.
    pub(super) fn were_foreseen(&self) -> bool {
        let ledger = self.ledger.borrow();
        let holds =
            |it: &View| Parts::of(&ledger, &it.party, &it.live, it.config.as_ref()) == it.parts;
        let harms = |(party, before, after): &(_, _, _)| ledger.must_replace(party, before, after);
        self.views.borrow().iter().all(holds) && !self.updates.borrow().iter().any(harms)
    }

    pub(super) fn start_again(&self) {
        self.views.take();
        self.updates.take();
    }

    /// Puts the ledger into `plan`, and each owner's own part into its prior state. Returns the
    /// warnings.
    pub(super) fn close(self, graph: &Graph, plan: &mut Plan) -> Diagnostics {
        let (state, mut ledger) = (&mut plan.prior_state, self.ledger.into_inner());
        for view in self.views.into_inner() {
            let Some((address, own)) = view.narrowed else {
                continue;
            };
            ledger.note_narrowed(&view.party, &view.parts.held);
            if let Some((stored, provider)) = state.current(&address).zip(state.provider(&address))
            {
                let (attributes, sensitive_paths) = (own.attributes, own.sensitive_paths);
                let stored = StoredObject {
                    attributes,
                    sensitive_paths,
                    ..(**stored).clone()
                };
                state.set_object(&address, None, &provider.clone(), stored);
            }
        }
        graph.overlaps(plan.claims.insert(ledger))
    }
}
