//! What the steps of one attempt at a plan work on.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_syntax::Diagnostics;
use firma_value::{Path, Value};

use super::coverage::Coverage;
use super::decisions::Decisions;
use super::early_reads::EarlyReads;
use super::imported::Imports;
use super::prior::{Prior, PriorState};
use super::protection;
use super::recovery::Recovery;
use super::removals::Removals;
use super::request::Request;
use super::rounds::Backlog;
use super::rounds::shields::Shields;
use super::whereabouts::Survey;
use crate::graph::Targets;
use crate::moves::Moves;
use crate::objects::{Instance, reading, storage};
use crate::plan::{Action, Change, Identities, Refresh};
use crate::sharing::Claims;

pub(super) struct Worksheet<'a> {
    pub(super) request: &'a Request,
    /// Whether stored objects are read again.
    pub(super) refreshes: bool,
    /// What an earlier attempt has left waiting, and so has not read.
    pub(super) unread: Targets<'a>,
    /// The objects that a minimal refresh has not read, in this attempt or an earlier one.
    pub(super) spared: &'a RefCell<BTreeSet<ResourceInstance>>,
    pub(super) early_reads: &'a EarlyReads,
    pub(super) coverage: Coverage<'a>,
    /// The instances whose replacement an earlier run owes, by their present addresses.
    pub(super) owed: &'a BTreeSet<ResourceInstance>,
    pub(super) moves: &'a Moves<'a>,
    /// The old address of each object that has moved.
    pub(super) origins: &'a BTreeMap<ResourceInstance, ResourceInstance>,
    pub(super) removals: &'a Removals,
    pub(super) imports: &'a Imports<'a>,
    pub(super) recovery: &'a Recovery<'a>,
    pub(super) claims: Option<&'a Claims<'a>>,
    pub(super) shields: &'a Shields,
    pub(super) survey: &'a Survey,
    pub(super) state: PriorState,
    pub(super) decisions: RefCell<Decisions>,
    pub(super) backlog: RefCell<Backlog>,
}

impl Worksheet<'_> {
    /// Every instance that has, or may have, a current object.
    pub(super) fn candidates(&self) -> BTreeMap<ResourceInstance, ProviderConfig> {
        let state = self.state.view();
        let stored = (state.instances()).map(|(address, provider, _)| (address, provider.clone()));
        stored.chain(self.recovery.unsettled()).collect()
    }

    /// The instance's object as it is now: recovered, or else upgraded and refreshed.
    pub(super) async fn prior(
        &self,
        instance: &Instance<'_>,
    ) -> Result<Option<Prior>, Diagnostics> {
        let refresh = self.is_due(&instance.address, instance.deposed.is_some());
        self.load(instance, refresh).await
    }

    /// Whether an object has yet to be refreshed.
    pub(super) fn is_due(&self, address: &ResourceInstance, is_deposed: bool) -> bool {
        let options = &self.request.options;
        let is_left = options.refresh != Refresh::Nothing && self.unread.contains(address);
        let is_spared = !is_deposed && self.spared.borrow().contains(address);
        // A minimal refresh may have spared it in its own round.
        let is_settled = options.earlier.settled.contains(address)
            && !is_deposed
            && options.refresh != Refresh::Minimal;
        options.earlier.undone.contains(address)
            || ((self.refreshes || is_left || is_spared) && !is_settled)
    }

    /// Like [`Self::prior`], with a choice of whether to `refresh`.
    pub(super) async fn load(
        &self,
        instance: &Instance<'_>,
        refresh: bool,
    ) -> Result<Option<Prior>, Diagnostics> {
        if let Some(recovered) = self.recovery.recover(instance, &self.state).await? {
            return Ok(Some(recovered));
        }
        let Some(stored) = self.state.stored(instance) else {
            return Ok(None);
        };
        let early = refresh.then(|| self.early_reads.take(instance, &stored));
        let (mut known, fresh) = match early.flatten().transpose()? {
            Some((known, fresh)) => (known, Some(fresh)),
            None => (storage::upgrade(instance, &stored).await?, None),
        };
        if refresh {
            let before = known.value.clone();
            known = match fresh {
                Some(fresh) => fresh,
                None => reading::refresh(instance, &known).await?,
            };
            if instance.deposed.is_none() {
                self.spared.borrow_mut().remove(&instance.address);
            }
            if let Some(provider) = self.state.view().provider(&instance.address) {
                (self.survey).note_read(instance, provider, &before, known.value.is_null());
            }
            self.note_drift(instance, before, &known.value);
        }
        if known.value.is_null() {
            self.state.remove_object(instance);
            return Ok(None);
        }
        let stored = (self.state).keep(instance, storage::restore(instance, &known, &stored)?);
        Ok(Some(Prior { known, stored }))
    }

    /// Imports the object of an instance that has none, if that is asked for. `sensitive` is what
    /// its configuration hides.
    pub(super) async fn import(
        &self,
        instance: &Instance<'_>,
        sensitive: &[Path],
    ) -> Result<Option<Prior>, Diagnostics> {
        let imported = self
            .imports
            .import(instance, sensitive, &self.state)
            .await?;
        // The user has named the object that a create in doubt was for.
        Ok(imported.inspect(|_| self.recovery.dispel_doubt(&instance.address)))
    }

    /// A change of `instance` that has no reason and replaces nothing.
    pub(super) fn change(
        &self,
        instance: &Instance<'_>,
        action: Action,
        before: Value,
        after: Value,
    ) -> Change {
        let address = &instance.address;
        let shows_move = address.resource.mode == Mode::Managed && !self.request.goal.destroys();
        Change {
            address: address.clone(),
            moved_from: self.origins.get(address).filter(|_| shows_move).cloned(),
            deposed: instance.deposed.clone(),
            provider: instance.server.address.clone(),
            action,
            reason: None,
            before,
            after,
            requires_replace: Vec::new(),
            private: Vec::new(),
            importing: (self.imports.of(address)).filter(|_| instance.deposed.is_none()),
            identities: Identities::default(),
        }
    }

    /// Adds `change` to the plan, unless it destroys what must not be destroyed.
    pub(super) fn add(&self, instance: &Instance<'_>, change: Change) -> Result<(), Diagnostics> {
        protection::admit(&self.request.goal, instance, &change)?;
        self.decisions.borrow_mut().add(change);
        Ok(())
    }

    /// Leaves an output of the root module as it is stored.
    pub(super) fn keep_output(&self, name: &Arc<str>) {
        let (state, outputs) = (self.state.view(), &mut self.decisions.borrow_mut().outputs);
        match state.outputs.get(name) {
            Some(stored) => outputs.insert(name.clone(), stored.marked_value()),
            None => outputs.remove(name),
        };
    }

    fn note_drift(&self, instance: &Instance<'_>, before: Value, after: &Value) {
        let is_of_interest = instance.deposed.is_none() && !self.request.goal.destroys();
        if !is_of_interest || before.known_equal(after) == Some(true) {
            return;
        }
        let action = match after.is_null() {
            true => Action::Delete,
            false => Action::Update,
        };
        let change = self.change(instance, action, before, after.clone());
        (self.decisions.borrow_mut().drift).insert(change.address.clone(), change);
    }
}
