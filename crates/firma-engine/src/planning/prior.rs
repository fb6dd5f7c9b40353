//! The state that a plan starts from, while its objects are brought up to date.

use std::cell::{Ref, RefCell};
use std::sync::Arc;

use firma_config::address::ResourceInstance;
use firma_provider::Object;
use firma_state::{State, StoredObject};

use crate::objects::{Instance, Known, RegistryNames};

/// An object of the prior state.
pub(super) struct Prior {
    pub(super) known: Known,
    pub(super) stored: Arc<StoredObject>,
}

pub(super) struct PriorState {
    pub(super) registries: RegistryNames,
    state: RefCell<State>,
}

impl PriorState {
    pub(super) fn new(state: State) -> Self {
        Self {
            registries: RegistryNames::of(&state),
            state: RefCell::new(state),
        }
    }

    /// It must not be held across a call.
    pub(super) fn view(&self) -> Ref<'_, State> {
        self.state.borrow()
    }

    pub(super) fn into_state(self) -> State {
        self.state.into_inner()
    }

    pub(super) fn stored(&self, instance: &Instance<'_>) -> Option<Arc<StoredObject>> {
        let (address, deposed) = (&instance.address, instance.deposed.as_ref());
        self.view().object(address, deposed).cloned()
    }

    /// What it holds of an instance, if that still fits the schema.
    pub(super) fn last_read(&self, instance: &Instance<'_>) -> Option<Known> {
        let stored = self.stored(instance)?;
        let value = stored.decode(&instance.schema).ok()?.unmarked();
        Some(instance.known(Object::new(value), &stored.sensitive_paths))
    }

    pub(super) fn keep(&self, instance: &Instance<'_>, object: StoredObject) -> Arc<StoredObject> {
        let (address, deposed) = (&instance.address, instance.deposed.as_ref());
        let provider = self.registries.as_stored(&instance.server.address);
        let object = Arc::new(object);
        (self.state.borrow_mut()).set_object(address, deposed, &provider, object.clone());
        object
    }

    pub(super) fn depose(&self, address: &ResourceInstance) {
        self.state.borrow_mut().depose(address);
    }

    pub(super) fn remove_object(&self, instance: &Instance<'_>) {
        (self.state.borrow_mut()).remove_object(&instance.address, instance.deposed.as_ref());
    }

    pub(super) fn remove_instance(&self, address: &ResourceInstance) {
        self.state.borrow_mut().remove_instance(address);
    }
}
