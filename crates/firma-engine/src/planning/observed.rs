//! Takes objects as they are, whatever their blocks ask for.

use firma_config::address::Mode;
use firma_provider::Object;
use firma_syntax::Diagnostics;
use firma_value::Value;

use super::prior::Prior;
use super::worksheet::Worksheet;
use crate::objects::{Declared, Instance, reading, storage};
use crate::plan::{Action, Change, Goal, Plan};

/// A change that does nothing, or none if the managed instance has no object.
pub(super) async fn observe(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
) -> Result<Option<Change>, Diagnostics> {
    let instance = &declared.instance;
    let mut prior = sheet.prior(instance).await?;
    if matches!(&sheet.request.goal, Goal::Import { address, .. } if *address == instance.address) {
        prior = import_on_request(sheet, declared, prior).await?;
    }
    declared.check_preconditions()?;
    Ok(prior.map(|it| unchanged(sheet, instance, it.known.value)))
}

pub(super) fn unchanged(sheet: &Worksheet<'_>, instance: &Instance<'_>, value: Value) -> Change {
    sheet.change(instance, Action::NoOp, value.clone(), value)
}

async fn import_on_request(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
    prior: Option<Prior>,
) -> Result<Option<Prior>, Diagnostics> {
    let instance = &declared.instance;
    if prior.is_some() {
        let detail = format!("The state already has an object for {instance}.");
        let error = instance.error("Resource already managed by Terraform", detail);
        let hint = format!("To import another, first run: firma state rm '{instance}'");
        return Err(error.hint(hint).into());
    }
    // The block is often written after the import, so it need not be complete.
    let config = declared.configuration();
    let sensitive = config.map(|it| it.sensitive).unwrap_or_default();
    sheet.import(instance, &sensitive).await
}

/// Finds the present value of an instance that gets no change here; unknown if it has none.
pub(super) async fn look_at(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
) -> Result<Value, Diagnostics> {
    let instance = &declared.instance;
    let destroys = sheet.request.goal.destroys();
    let found = match (declared.resource.address.resource.mode, destroys) {
        (Mode::Managed, true) => sheet.prior(instance).await?.map(|prior| prior.known),
        (Mode::Managed, false) => match sheet.state.stored(instance) {
            Some(stored) => Some(storage::upgrade(instance, &stored).await?),
            None => None,
        },
        (_, true) => {
            let config = declared.configuration()?;
            match config.value.is_wholly_known() {
                true => Some(reading::read_data(instance, &config).await?),
                false => sheet.state.last_read(instance),
            }
        }
        (_, false) => sheet.state.last_read(instance),
    };
    let known = found.unwrap_or_else(|| instance.known(Object::new(instance.unknown()), &[]));
    let value = known.value.clone();
    (sheet.decisions.borrow_mut().bystanders).insert(instance.address.clone(), known);
    Ok(value)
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
