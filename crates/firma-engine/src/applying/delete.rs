//! Deletions.

use std::cell::Cell;
use std::sync::Arc;

use firma_config::ActionEvent;
use firma_provider::{ApplyRequest, Object};
use firma_state::{InstanceState, StoredObject};
use firma_syntax::{Diagnostic, Diagnostics};

use super::Applier;
use crate::events::Activity;
use crate::objects::{Call, Instance, reading, storage};
use crate::plan::Action;

impl Applier<'_> {
    /// The step that deletes for the change at `index`. It fails without an error if it gives way.
    pub(super) async fn delete(
        &self,
        mut instance: Instance<'_>,
        index: usize,
    ) -> Result<(), Diagnostics> {
        let change = &self.plan.changes[index];
        let deposed = self.deposed.borrow().get(&index).cloned();
        instance.deposed = change.deposed.clone().or(deposed);
        self.reversals.excuse(index);
        let release = Cell::new(None);
        let on_blocked = || {
            let way = self.unblock(&instance, index);
            let gives_way = way.is_some();
            release.set(way);
            gives_way
        };
        match (
            self.remove(&instance, index, &on_blocked).await,
            release.take(),
        ) {
            (Ok(was_sent), _) => {
                self.rereading.note_deletion(index);
                if was_sent {
                    Box::pin(self.invoke_for_deletion(&instance, index, ActionEvent::AfterDestroy))
                        .await?;
                }
                let refused = self.operations.deletion_of(index);
                if let Some(refused) = refused.filter(|_| self.reversals.has(index)) {
                    self.walk.schedule().finish(refused);
                }
                Ok(())
            }
            (Err(refusal), Some(release)) if !self.walk.is_stopped() => {
                self.create_first(&instance, index, (release, refusal));
                Err(Diagnostics::new())
            }
            (Err(errors), _) => {
                if self.walk.pass.settings.finishes {
                    self.failed_deletions.borrow_mut().push(index);
                }
                Err(errors)
            }
        }
    }

    /// Deletes the old object of the change at `index`, and says whether that took a call. It stays
    /// in the state unless that succeeds.
    async fn remove(
        &self,
        instance: &Instance<'_>,
        index: usize,
        on_blocked: &dyn Fn() -> bool,
    ) -> Result<bool, Diagnostics> {
        let change = &self.plan.changes[index];
        let stored = self
            .plan
            .prior_state
            .object(&change.address, change.deposed.as_ref());
        let detail = "The plan deletes an object that its own state does not hold.";
        let stored = stored.ok_or_else(|| instance.error("Damaged plan", detail))?;
        let prior = storage::recall(instance, stored, &change.before)?;
        if Box::pin(self.is_also_current(instance, (change, stored), &prior)).await {
            self.put(instance, None).await?;
            self.count(instance, Action::Delete);
            return Ok(false);
        }
        let private = match change.action {
            Action::Delete => &change.private,
            _ => &stored.private,
        };
        let planned = Object {
            private: private.clone(),
            ..Object::new(instance.null())
        };
        let call = Call {
            sensitive_paths: &stored.sensitive_paths,
            on_blocked,
            ..Call::new(instance)
        };

        let delete = async {
            Box::pin(self.invoke_for_deletion(instance, index, ActionEvent::BeforeDestroy)).await?;
            let request = ApplyRequest {
                type_name: instance.type_name(),
                prior: &prior.object,
                planned: &planned,
                config: &planned.value,
            };
            let applied = self.sharing.delete(&call, request).await?;
            let heeded = instance.heed(&applied.complaints);
            let remains = instance.known(applied.object, &stored.sensitive_paths);
            if remains.value.is_null() {
                heeded?;
                instance.slot.pass_on();
                self.put(instance, None).await?;
                return Ok(remains);
            }
            let mut errors = heeded.err().unwrap_or_else(|| {
                let detail =
                    "The provider reported no error, but says that the object still exists.";
                instance
                    .error(
                        "Provider returned invalid result object after apply",
                        detail,
                    )
                    .into()
            });
            if let Some(object) = errors.take(storage::restore(instance, &remains, stored)) {
                errors.take(self.put(instance, Some(object)).await);
            }
            Err(errors)
        };
        let delete = self.deprovisioned(instance, (stored, &prior.value), delete);
        reading::announced(instance, Activity::Delete, &prior, delete).await?;
        Box::pin(self.check_reads_tell(instance, &prior)).await;
        self.count(instance, Action::Delete);
        Ok(true)
    }

    /// Sets or removes the object, current or deposed, that `instance` stands for.
    async fn put(
        &self,
        instance: &Instance<'_>,
        object: Option<StoredObject>,
    ) -> Result<(), Diagnostic> {
        let edit = |objects: &mut InstanceState| match (&instance.deposed, object.map(Arc::new)) {
            (None, object) => objects.current = object,
            (Some(key), Some(object)) => drop(objects.deposed.insert(key.clone(), object)),
            (Some(key), None) => drop(objects.deposed.remove(key)),
        };
        self.commit(instance, edit).await
    }
}
