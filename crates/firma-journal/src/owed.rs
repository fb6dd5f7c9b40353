//! The replacements that were approved and not made, and whose reason no plan can see any more.

use firma_config::address::ResourceInstance;
use firma_state::{InstanceState, State};

use crate::holdings::id_of;
use crate::recent::ObjectKey;
use crate::{Journal, JournalError};

fn current_key(state: &State, address: &ResourceInstance) -> Option<ObjectKey> {
    let id = id_of(state.current(address)?);
    Some(ObjectKey::of(address, state.provider(address)?, &id))
}

impl Journal {
    /// The instances that still have the object whose replacement is owed.
    pub fn owed(&self) -> Vec<ResourceInstance> {
        let ledger = self.ledger.borrow();
        let all = ledger.recent.owed.iter();
        let unmet = all.filter(|(it, key)| current_key(&ledger.state, it) == Some(**key));
        unmet.map(|(address, _)| address.clone()).collect()
    }

    /// Stores that the present objects of these instances, and no others, are to be replaced.
    pub async fn set_owed(&self, addresses: Vec<ResourceInstance>) -> Result<(), JournalError> {
        let owed = {
            let state = &self.ledger.borrow().state;
            let keyed = |it: &ResourceInstance| Some((it.clone(), current_key(state, it)?));
            addresses.iter().filter_map(keyed).collect()
        };
        let has_changed = self.ledger.borrow_mut().recent.set_owed(owed);
        match has_changed {
            true => self.save_recent().await,
            false => Ok(()),
        }
    }

    /// Ends the debt of an instance whose object has just been deleted or deposed. Its successor
    /// may get the same id.
    pub(crate) async fn review_owed(
        &self,
        address: &ResourceInstance,
        instance: &InstanceState,
    ) -> Result<(), JournalError> {
        let is_met = instance.current.is_none() || !instance.deposed.is_empty();
        match is_met && self.ledger.borrow_mut().recent.end_owed(address) {
            true => self.save_recent().await,
            false => Ok(()),
        }
    }
}
