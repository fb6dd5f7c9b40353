//! A refresh-only plan: takes objects as they are, whatever their blocks ask for.

use firma_config::address::Mode;
use firma_syntax::Diagnostics;
use firma_value::Value;

use super::Planner;
use super::prior::Prior;
use crate::eval::{Guarded, Place};
use crate::graph::ResourceNode;
use crate::instance::Instance;
use crate::{Action, Change, Plan};

impl Planner<'_> {
    /// A change that does nothing, or none if the instance has no object.
    pub(super) async fn observe(
        &self,
        instance: &Instance<'_>,
        resource: &ResourceNode,
        place: &Place<'_>,
    ) -> Result<Option<Change>, Diagnostics> {
        if resource.address.resource.mode != Mode::Managed {
            return self.plan_data(instance, resource, place).await.map(Some);
        }
        let mut prior = self.prior(instance).await?;
        if (self.options.import.iter()).any(|(address, _)| *address == instance.address) {
            prior = self
                .import_on_request(instance, resource, place, prior)
                .await?;
        }
        place.check(
            Guarded::ResourceBefore,
            &resource.block.lifecycle.preconditions,
        )?;
        Ok(prior.map(|it| self.unchanged(instance, it.known.value)))
    }

    pub(super) fn unchanged(&self, instance: &Instance<'_>, value: Value) -> Change {
        self.change(instance, Action::NoOp, value.clone(), value)
    }

    async fn import_on_request(
        &self,
        instance: &Instance<'_>,
        resource: &ResourceNode,
        place: &Place<'_>,
        prior: Option<Prior>,
    ) -> Result<Option<Prior>, Diagnostics> {
        if prior.is_some() {
            let detail = format!("The state already has an object for {instance}.");
            let error = instance.error("Resource already managed by Terraform", detail);
            let hint = format!("To import another, first run: firma state rm '{instance}'");
            return Err(error.hint(hint).into());
        }
        // The block is often written after the import, so it need not be complete.
        let config = instance.configuration(place, &resource.block);
        let sensitive = config.map(|it| it.sensitive).unwrap_or_default();
        self.import(instance, &sensitive).await
    }
}

/// Drops the changes, which do nothing. A move is left as the drift of its object.
pub(super) fn reduce_to_drift(plan: &mut Plan) {
    if !plan.invocations.is_empty() {
        let current = plan.changes.iter().filter(|it| it.deposed.is_none());
        (plan.bystanders).extend(current.map(|it| (it.address.clone(), it.after.clone())));
    }
    let moves = plan.changes.drain(..);
    let moves = moves.filter(|it| it.moved_from.is_some() && it.deposed.is_none());
    plan.drift.extend(moves);
    plan.drift
        .sort_by(|left, right| left.address.cmp(&right.address));
    plan.drift
        .dedup_by(|later, first| later.address == first.address);
}
