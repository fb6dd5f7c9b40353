//! Where each provider was told to go when its objects were last applied.

use std::collections::BTreeMap;

use firma_config::address::ProviderConfig;
use serde::{Deserialize, Serialize};

use crate::Journal;

/// The settings that choose a provider's region, account or server. It holds no values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Whereabouts {
    /// Whether the provider's block sets nothing at all.
    pub is_bare: bool,
    /// A checksum of each setting, by its name.
    pub settings: BTreeMap<String, u32>,
}

impl Whereabouts {
    /// Adds a setting, which must not be a secret.
    pub fn set(&mut self, name: String, value: &str) {
        (self.settings).insert(name, crc32fast::hash(value.as_bytes()));
    }
}

impl Journal {
    /// What was last stored for `provider`.
    pub fn whereabouts(&self, provider: &ProviderConfig) -> Option<Whereabouts> {
        let all = &self.ledger.borrow().recent.whereabouts;
        all.get(&provider.canonical()).cloned()
    }

    /// Notes these, and forgets those of other providers that have no objects. Stored with the next
    /// state, and by [`save_recent`](Self::save_recent).
    pub fn set_whereabouts(&self, news: Vec<(ProviderConfig, Whereabouts)>) {
        let ledger = &mut *self.ledger.borrow_mut();
        let mut all = ledger.recent.whereabouts.clone();
        all.retain(|provider, _| {
            let mut instances = ledger.state.instances();
            instances.any(|(_, it, _)| it.canonical() == *provider)
        });
        all.extend(news);
        ledger.recent.set_whereabouts(all);
    }
}
