//! Brings one stored object up to date, for the prior state.

use std::sync::Arc;

use firma_state::StoredObject;
use firma_syntax::Diagnostics;
use firma_value::Value;

use super::Planner;
use crate::Action;
use crate::instance::Instance;
use crate::stored::Known;

/// An object of the prior state.
pub(super) struct Prior {
    pub(super) known: Known,
    pub(super) stored: Arc<StoredObject>,
}

impl Planner<'_> {
    /// The instance's object as it is now: recovered, or else upgraded and refreshed.
    pub(super) async fn prior(
        &self,
        instance: &Instance<'_>,
    ) -> Result<Option<Prior>, Diagnostics> {
        self.load(instance, self.options.refresh).await
    }

    /// Like [`Self::prior`], whatever the options say of `refresh`.
    pub(super) async fn load(
        &self,
        instance: &Instance<'_>,
        refresh: bool,
    ) -> Result<Option<Prior>, Diagnostics> {
        if let Some(recovered) = self.recover(instance).await? {
            return Ok(Some(recovered));
        }
        let Some(stored) = self.stored(instance) else {
            return Ok(None);
        };
        let mut known = instance.upgrade(&stored).await?;
        if refresh {
            let before = known.value.clone();
            known = instance.refresh(&known).await?;
            self.note_drift(instance, before, &known.value);
        }
        if known.value.is_null() {
            self.state
                .borrow_mut()
                .remove_object(&instance.address, instance.deposed.as_ref());
            return Ok(None);
        }
        let stored = self.keep(instance, instance.restore(&known, &stored)?);
        Ok(Some(Prior { known, stored }))
    }

    fn note_drift(&self, instance: &Instance<'_>, before: Value, after: &Value) {
        let is_of_interest = instance.deposed.is_none() && !instance.run.destroying;
        if !is_of_interest || before.known_equal(after) == Some(true) {
            return;
        }
        let action = match after.is_null() {
            true => Action::Delete,
            false => Action::Update,
        };
        let change = self.change(instance, action, before, after.clone());
        self.drift
            .borrow_mut()
            .insert(change.address.clone(), change);
    }

    pub(super) fn stored(&self, instance: &Instance<'_>) -> Option<Arc<StoredObject>> {
        self.state
            .borrow()
            .object(&instance.address, instance.deposed.as_ref())
            .cloned()
    }

    /// Puts the instance's object into the prior state.
    pub(super) fn keep(&self, instance: &Instance<'_>, object: StoredObject) -> Arc<StoredObject> {
        let (object, provider) = (
            Arc::new(object),
            self.spelling.spell(&instance.server.address),
        );
        let mut state = self.state.borrow_mut();
        state.set_object(
            &instance.address,
            instance.deposed.as_ref(),
            &provider,
            object.clone(),
        );
        object
    }
}
