//! Ties provisioners to the state, so that a run which dies neither skips nor repeats one.
//!
//! A taint says both things that a later run must know: that a new object is not ready, and that
//! an old one has already been taken out of service.

use std::sync::Arc;

use firma_state::StoredObject;
use firma_syntax::Diagnostics;
use firma_value::Value;

use super::Applier;
use crate::objects::{Declared, Instance, provisioners};

impl Applier<'_> {
    /// Provisions a new object, which is stored as tainted, and lifts the taint if that succeeds.
    pub(super) async fn provision(
        &self,
        declared: &Declared<'_>,
        object: &Value,
    ) -> Result<(), Diagnostics> {
        // A provisioner may call its own instance by name.
        declared.set_value(object.clone());
        declared.instance.slot.leave_lane().await;
        provisioners::provision(&declared.instance, &declared.scope, object).await?;
        self.set_taint(&declared.instance, false).await
    }

    /// Runs `delete` after the provisioners that precede it. As in Terraform, a tainted or deposed
    /// object has none, and they run again after a deletion that has failed.
    pub(super) async fn deprovisioned<T>(
        &self,
        instance: &Instance<'_>,
        (stored, object): (&StoredObject, &Value),
        delete: impl Future<Output = Result<T, Diagnostics>>,
    ) -> Result<T, Diagnostics> {
        let is_in_service = !stored.tainted && instance.deposed.is_none();
        let Some(due) = provisioners::before_deletion(instance).filter(|_| is_in_service) else {
            return delete.await;
        };
        instance.slot.leave_lane().await;
        provisioners::deprovision(instance, &due, object).await?;
        self.set_taint(instance, true).await?;
        match delete.await {
            Ok(remains) => Ok(remains),
            Err(mut errors) => {
                errors.take(self.set_taint(instance, false).await);
                Err(errors)
            }
        }
    }

    pub(super) async fn set_taint(
        &self,
        instance: &Instance<'_>,
        tainted: bool,
    ) -> Result<(), Diagnostics> {
        let commit = self.commit(instance, |objects| {
            if let Some(current) = &mut objects.current {
                Arc::make_mut(current).tainted = tainted;
            }
        });
        Ok(commit.await?)
    }
}
