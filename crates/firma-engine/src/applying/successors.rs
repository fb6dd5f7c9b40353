//! A deposed object whose successor has the same id, as when the old one had gone or a create
//! overwrites. Ids need not be unique, so the two may be one remote object or two.

use firma_provider::PlanRequest;
use firma_state::StoredObject;
use firma_syntax::Diagnostic;
use firma_value::Value;

use super::Applier;
use super::naming::{Naming, id_of};
use crate::objects::{Call, Instance, Known, provisioners, reading};
use crate::plan::Change;

impl Applier<'_> {
    /// Whether the deposed object `old` is the current one under another key, so that its deletion
    /// would take that.
    pub(super) async fn is_also_current(
        &self,
        instance: &Instance<'_>,
        (change, stored): (&Change, &StoredObject),
        old: &Known,
    ) -> bool {
        let first = self.plan.prior_state.current(&change.address);
        let is_copy = first.is_some_and(|it| it.attributes == stored.attributes);
        if is_copy && change.deposed.is_some() && stored.id().is_some() {
            return true;
        }
        let Some(new) = self.successor_with_its_id(instance, old) else {
            return false;
        };
        let is_one = provisioners::before_deletion(instance).is_none()
            && differs_only_in_settings(instance, &old.object.value, &new)
            && is_an_update_away(instance, old, &new).await;
        if is_one {
            let detail = format!(
                "The old and the new object of {} have the same id and names, so a delete would \
                 have taken the new one. The old one has only left the state.",
                instance.address
            );
            let warning = Diagnostic::warning("An object has replaced itself", detail);
            instance.pass.eval.report([instance.about(warning)]);
        }
        is_one
    }

    /// After the deletion of `old`, warns if no read can show whether its successor is left.
    pub(super) async fn check_reads_tell(&self, instance: &Instance<'_>, old: &Known) {
        let is_local = instance
            .pass
            .settings
            .is_local(&instance.server.address.source);
        if is_local || self.successor_with_its_id(instance, old).is_none() {
            return;
        }
        instance.slot.retake().await;
        if (reading::refresh_now(instance, old).await).is_ok_and(|it| !it.value.is_null()) {
            let address = &instance.address;
            let detail = format!(
                "The old and the new object of {address} have the same id. The old one is deleted \
                 and still reads back, so no read shows that the new one is left."
            );
            let warning =
                Diagnostic::warning("A new object may have gone with the old one", detail);
            let hint =
                format!("Check that it exists. If it does not, apply with -replace='{address}'.");
            instance
                .pass
                .eval
                .report([instance.about(warning).hint(hint)]);
        }
    }

    fn successor_with_its_id(&self, instance: &Instance<'_>, old: &Known) -> Option<Value> {
        if instance.deposed.is_none() || !instance.pass.settings.finishes {
            return None;
        }
        let current = self.state.borrow().current(&instance.address).cloned()?;
        let new = current.decode(&instance.schema).ok()?.unmarked();
        (id_of(&new)? == id_of(&old.object.value)?).then_some(new)
    }
}

/// Two objects under one id differ in a required argument such as a path, or in a computed value such
/// as an ARN or a revision. A computed secret does not count, since only a create returns it. Other
/// arguments may differ only if the object has a name that tells it from all others.
fn differs_only_in_settings(instance: &Instance<'_>, old: &Value, new: &Value) -> bool {
    let (layout, habits) = (
        instance.layout(),
        instance
            .pass
            .settings
            .habits(&instance.server.address.source),
    );
    let naming = Naming::of(layout, &habits, old);
    let is_named = naming.is_firm && naming.names_in(old) == naming.names_in(new);
    let mut values = old.entries().into_iter().flatten();
    values.all(|(name, value)| match layout.attributes().get(name) {
        _ if new.get(name) == Some(value) => true,
        Some(it) if it.computed => it.sensitive && !it.optional,
        attribute => is_named && attribute.is_none_or(|it| !it.required),
    })
}

/// Whether the provider would turn `old` into `new` in place, and so looks for both in one place.
async fn is_an_update_away(instance: &Instance<'_>, old: &Known, new: &Value) -> bool {
    let request = PlanRequest {
        type_name: instance.type_name(),
        prior: &old.object,
        proposed: new,
        config: new,
        planned_private: &[],
    };
    let planned = instance.client().plan(&Call::new(instance), request).await;
    planned.value.is_some_and(|it| {
        (it.requires_replace.iter()).all(|path| old.object.value.at(path) == new.at(path))
    })
}
