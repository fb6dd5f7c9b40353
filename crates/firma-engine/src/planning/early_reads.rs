//! The refreshes that were made before their instance's turn, until that turn comes.

use std::cell::RefCell;
use std::sync::Arc;

use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_provider::Object;
use firma_state::StoredObject;
use firma_syntax::Diagnostics;
use rustc_hash::FxHashMap;

use crate::objects::{Instance, Known};

#[derive(Default)]
pub(super) struct EarlyReads(RefCell<FxHashMap<ResourceInstance, EarlyRead>>);

/// An object under the current schema, and as a read has found it.
pub(super) type Refreshed = (Known, Known);

struct EarlyRead {
    stored: Arc<StoredObject>,
    reader: ProviderConfig,
    is_refused: bool,
    result: Result<[Object; 2], Diagnostics>,
}

impl EarlyReads {
    pub(super) fn keep(
        &self,
        instance: &Instance<'_>,
        stored: Arc<StoredObject>,
        result: Result<Refreshed, Diagnostics>,
    ) {
        let read = EarlyRead {
            stored,
            reader: instance.server.address.clone(),
            is_refused: instance.is_refused.get(),
            result: result.map(|(known, fresh)| [known.object, fresh.object]),
        };
        self.0.borrow_mut().insert(instance.address.clone(), read);
    }

    /// What the instance's own refresh of `stored` would give, if that has been made.
    pub(super) fn take(
        &self,
        instance: &Instance<'_>,
        stored: &StoredObject,
    ) -> Option<Result<Refreshed, Diagnostics>> {
        if instance.deposed.is_some() {
            return None;
        }
        let read = self.0.borrow_mut().remove(&instance.address)?;
        if read.reader != instance.server.address || read.stored.attributes != stored.attributes {
            return None;
        }
        instance.is_refused.set(read.is_refused);
        let known = |object| instance.known(object, &stored.sensitive_paths);
        Some(read.result.map(|objects| objects.map(known).into()))
    }
}
