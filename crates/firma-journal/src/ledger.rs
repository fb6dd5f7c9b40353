//! The journal as it is in memory.

use std::collections::BTreeMap;

use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_state::{InstanceState, State};
use rustc_hash::FxHashMap;

use crate::holdings::{Holdings, ids_at};
use crate::prior_objects::PriorTypes;
use crate::recent::Recent;
use crate::record::{OpenIntent, Outcome};
use crate::replay::drop_moot;
use crate::{Duplicate, Intent, IntentId};

/// What all records so far amount to.
pub(crate) struct Ledger {
    pub(crate) state: State,
    /// An index of `state`, built when it is first needed.
    pub(crate) holdings: Option<Holdings>,
    pub(crate) open: BTreeMap<IntentId, OpenIntent>,
    /// The open intents of each instance.
    pub(crate) by_address: FxHashMap<ResourceInstance, Vec<IntentId>>,
    /// The open intents that the next outcome of their instance closes.
    pub(crate) answered: FxHashMap<ResourceInstance, Vec<IntentId>>,
    pub(crate) duplicates: Vec<Duplicate>,
    pub(crate) recent: Recent,
    pub(crate) last_id: u64,
    pub(crate) prior_types: PriorTypes,
}

impl Ledger {
    pub(crate) fn new(
        state: State,
        open: BTreeMap<IntentId, OpenIntent>,
        duplicates: Vec<Duplicate>,
        last_id: u64,
        recent: Recent,
    ) -> Self {
        Self {
            state,
            holdings: None,
            by_address: index(&open),
            open,
            answered: FxHashMap::default(),
            duplicates,
            recent,
            last_id,
            prior_types: PriorTypes::default(),
        }
    }

    pub(crate) fn open(&mut self, intent: Intent) -> (IntentId, OpenIntent) {
        self.last_id += 1;
        let id = IntentId(self.last_id);
        let beside = ids_at(&self.state, &intent.address);
        self.by_address
            .entry(intent.address.clone())
            .or_default()
            .push(id);
        let open = OpenIntent {
            intent,
            beside,
            is_overtaken: false,
        };
        self.open.insert(id, open.clone());
        (id, open)
    }

    pub(crate) fn close(&mut self, id: IntentId) {
        let Some(OpenIntent { intent, .. }) = self.open.remove(&id) else {
            return;
        };
        if let Some(ids) = self.by_address.get_mut(&intent.address) {
            ids.retain(|other| *other != id);
            if ids.is_empty() {
                self.by_address.remove(&intent.address);
            }
        }
    }

    pub(crate) fn change(
        &mut self,
        address: &ResourceInstance,
        provider: &ProviderConfig,
        instance: &InstanceState,
    ) -> Outcome {
        let before = ids_at(&self.state, address);
        let closes = self.answered.remove(address).unwrap_or_default();
        closes.iter().for_each(|id| self.close(*id));
        if let Some(holdings) = &mut self.holdings {
            holdings.update(address, provider, &before, instance);
        }
        self.state.set_instance(address, provider, instance.clone());
        let outcome = Outcome {
            address: address.clone(),
            provider: provider.clone(),
            instance: instance.clone(),
            before,
            closes,
            written: self.recent.writes.get(address).cloned(),
        };
        self.prior_types.note(&outcome);
        outcome
    }

    pub(crate) fn rebase(&mut self, state: State) {
        drop_moot(&mut self.open, &state);
        self.by_address = index(&self.open);
        self.holdings = None;
        self.state = state;
    }
}

fn index(open: &BTreeMap<IntentId, OpenIntent>) -> FxHashMap<ResourceInstance, Vec<IntentId>> {
    let mut index = FxHashMap::<_, Vec<_>>::default();
    for (id, OpenIntent { intent, .. }) in open {
        index.entry(intent.address.clone()).or_default().push(*id);
    }
    index
}
