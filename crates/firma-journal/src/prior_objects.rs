//! The objects that a state had before a journal's own, so that a merge can tell which are new.

use std::collections::BTreeSet;
use std::sync::Arc;

use firma_config::address::{Mode, ProviderConfig, ProviderSource, ResourceInstance};
use firma_state::State;

use crate::holdings::{id_of, objects};
use crate::recent::ObjectKey;
use crate::record::{Outcome, Record};

/// The types whose objects a log lists. Only those of its new objects are, which keeps it short.
#[derive(Default)]
pub(crate) struct PriorTypes {
    due: BTreeSet<Arc<str>>,
    listed: BTreeSet<Arc<str>>,
}

impl PriorTypes {
    /// Notes an outcome that waits to be stored.
    pub(crate) fn note(&mut self, outcome: &Outcome) {
        let mut ids = objects(&outcome.instance).map(|it| id_of(it));
        if may_have_two_labels(outcome) && ids.any(|id| !outcome.before.contains(&id)) {
            self.due.insert(outcome.address.resource.type_name.clone());
        }
    }

    /// Begins a new log, which gets the outcomes that are waiting if `has_outcomes`.
    pub(crate) fn restart(&mut self, has_outcomes: bool) {
        self.listed.clear();
        self.due.retain(|_| has_outcomes);
    }

    /// The records to store with the outcomes that are waiting.
    pub(crate) fn take(&mut self, state: &State) -> Vec<Record> {
        let due = std::mem::take(&mut self.due).into_iter();
        due.filter(|it| self.listed.insert(it.clone()))
            .map(|it| Record::PriorObjects(it.to_string(), keys(state, &it)))
            .collect()
    }
}

/// Whether a remote thing may stand behind the objects of `outcome`.
pub(crate) fn may_have_two_labels(outcome: &Outcome) -> bool {
    outcome.address.resource.mode == Mode::Managed
        && outcome.provider.source != ProviderSource::builtin()
}

/// An object with no id goes by its address.
pub(crate) fn key(address: &ResourceInstance, provider: &ProviderConfig, id: &str) -> ObjectKey {
    match id {
        "" => ObjectKey::of(address, provider, &address.to_string()),
        _ => ObjectKey::of(address, provider, id),
    }
}

fn keys(state: &State, type_name: &str) -> Vec<ObjectKey> {
    let mut keys = Vec::new();
    for (address, provider, instance) in state.instances() {
        if address.resource.mode == Mode::Managed && *address.resource.type_name == *type_name {
            keys.extend(objects(instance).map(|it| key(&address, provider, &id_of(it))));
        }
    }
    keys
}
