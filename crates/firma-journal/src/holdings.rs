//! Which ids a state holds, and where.

use std::sync::Arc;

use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_state::{Attributes, InstanceState, State, StoredObject};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

/// An object's id; empty if its type has none. Unlike [`StoredObject::id`], also a sensitive one.
pub fn id_of(object: &StoredObject) -> String {
    #[derive(Deserialize)]
    struct Identified {
        id: String,
    }
    match &object.attributes {
        Attributes::Json(json) => serde_json::from_str(json.as_str())
            .map(|o: Identified| o.id)
            .ok(),
        Attributes::Flatmap(attributes) => attributes.get("id").cloned(),
    }
    .unwrap_or_default()
}

/// The current object, then the deposed ones.
pub(crate) fn objects(instance: &InstanceState) -> impl Iterator<Item = &Arc<StoredObject>> {
    instance.objects().map(|(_, object)| object)
}

/// The ids of all objects at `address`.
pub(crate) fn ids_at(state: &State, address: &ResourceInstance) -> Vec<String> {
    let held = state.instance(address).into_iter().flat_map(objects);
    held.map(|object| id_of(object)).collect()
}

/// An id means one object only within a type and a provider configuration.
type Key = (ProviderConfig, Arc<str>, String);

/// The managed objects of a state, by id.
#[derive(Default)]
pub(crate) struct Holdings {
    by_id: FxHashMap<Key, ResourceInstance>,
    pub(crate) providers: FxHashSet<ProviderConfig>,
}

impl Holdings {
    pub(crate) fn of(state: &State) -> Self {
        let mut holdings = Self::default();
        for (address, provider, instance) in state.instances() {
            holdings.add(&address, provider, instance);
        }
        holdings
    }

    /// An instance that has an object with this id, of the same type as `like`.
    pub(crate) fn holder(
        &self,
        like: &ResourceInstance,
        provider: &ProviderConfig,
        id: &str,
    ) -> Option<&ResourceInstance> {
        self.by_id.get(&key(like, provider, id.into()))
    }

    /// Replaces the ids that `address` had `before` by those of `instance`.
    pub(crate) fn update(
        &mut self,
        address: &ResourceInstance,
        provider: &ProviderConfig,
        before: &[String],
        instance: &InstanceState,
    ) {
        for id in before {
            let key = key(address, provider, id.clone());
            if self.by_id.get(&key) == Some(address) {
                self.by_id.remove(&key);
            }
        }
        self.add(address, provider, instance);
    }

    fn add(&mut self, address: &ResourceInstance, provider: &ProviderConfig, held: &InstanceState) {
        if address.resource.mode == Mode::Managed {
            self.providers.insert(provider.canonical());
            for id in objects(held)
                .map(|object| id_of(object))
                .filter(|id| !id.is_empty())
            {
                self.by_id
                    .insert(key(address, provider, id), address.clone());
            }
        }
    }
}

fn key(address: &ResourceInstance, provider: &ProviderConfig, id: String) -> Key {
    (provider.canonical(), address.resource.type_name.clone(), id)
}
