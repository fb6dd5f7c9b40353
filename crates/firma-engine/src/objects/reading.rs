//! Reads that plan and apply both make.

use firma_provider::{Object, ReadDataRequest, ReadRequest, contract};
use firma_syntax::{Diagnostics, Severity};
use firma_value::Marks;

use super::call::Call;
use super::configuration::Configuration;
use super::instance::{Instance, Known};
use crate::events::{Activity, EventKind};
use crate::schedule::cancelled;

/// Runs one call between its events. `before` is what is known of the object until then.
pub(crate) async fn announced(
    instance: &Instance<'_>,
    activity: Activity,
    before: &Known,
    call: impl Future<Output = Result<Known, Diagnostics>>,
) -> Result<Known, Diagnostics> {
    let shown = |known: &Known| instance.redactor().fit_to_tell(&known.value);
    instance.emit(EventKind::Started(activity, &shown(before)));
    log::debug!("{instance}: {activity:?} begins");
    let result = call.await;
    log::debug!(
        "{instance}: {activity:?} {}",
        result.as_ref().map_or("failed", |_| "is done")
    );
    match &result {
        Ok(after) => instance.emit(EventKind::Finished(activity, &shown(after))),
        Err(_) => instance.emit(EventKind::Failed(activity)),
    }
    result
}

/// Does `read` in the lane of the instance's type, if its provider has lanes.
pub(crate) async fn in_lane<T>(
    instance: &Instance<'_>,
    read: impl Future<Output = Result<T, Diagnostics>>,
) -> Result<T, Diagnostics> {
    let route = instance.server.route(&instance.address.resource, false);
    if let Some(route) = &route
        && !instance.slot.enter_lane(route).await
    {
        // A walk that has halted has an error already.
        let is_interrupted = instance.pass.settings.interrupt.is_raised();
        return Err(is_interrupted.then(cancelled).into_iter().collect());
    }
    let result = read.await;
    if route.is_some() {
        instance.slot.leave_lane().await;
    }
    result
}

/// Reads a managed object again. The result is no object if it is gone.
pub(crate) async fn refresh(instance: &Instance<'_>, known: &Known) -> Result<Known, Diagnostics> {
    in_lane(instance, refresh_now(instance, known)).await
}

/// [`refresh`] for a caller that is in the lane already.
pub(crate) async fn refresh_now(
    instance: &Instance<'_>,
    known: &Known,
) -> Result<Known, Diagnostics> {
    let read = async {
        let request = ReadRequest {
            type_name: instance.type_name(),
            current: &known.object,
        };
        let mut object =
            instance.accept(instance.client().read(&Call::new(instance), request).await)?;
        if !object.value.is_wholly_known() {
            let detail = "The provider's read left a part of the object unknown.";
            return instance.fail("Provider produced invalid object", detail);
        }
        if !object.value.is_null() {
            object.value = contract::normalize_legacy(instance.layout(), &object.value);
        }
        Ok(instance.known(object, &known.value.marked_paths(Marks::SENSITIVE)))
    };
    announced(instance, Activity::Refresh, known, read).await
}

/// Reads a data source, whose configuration is wholly known.
pub(crate) async fn read_data(
    instance: &Instance<'_>,
    config: &Configuration,
) -> Result<Known, Diagnostics> {
    config.validate(instance).await?;
    let read = async {
        let request = ReadDataRequest {
            type_name: instance.type_name(),
            config: &config.value,
        };
        let value = instance.accept(
            instance
                .client()
                .read_data(&Call::new(instance), request)
                .await,
        )?;
        let (summary, flaw) = match (value.is_null(), value.is_wholly_known()) {
            (false, true) => return Ok(instance.known(Object::new(value), &config.sensitive)),
            (true, _) => (
                "Provider produced null object",
                "gave no object and no error",
            ),
            (_, false) => (
                "Provider produced invalid object",
                "left a part of it unknown",
            ),
        };
        instance.fail(summary, &format!("The provider's read {flaw}."))
    };
    in_lane(
        instance,
        announced(instance, Activity::Read, &instance.nothing(), read),
    )
    .await
}

/// Whether it is the data source of a `check` block.
pub(crate) fn is_for_check(instance: &Instance<'_>) -> bool {
    instance.resource.is_some_and(|it| it.block.check.is_some())
}

/// Reads the data source of a `check` block. If that fails, so does the check, but not the run.
pub(crate) async fn read_for_check(
    instance: &Instance<'_>,
    config: &Configuration,
) -> Option<Known> {
    let mut errors = match read_data(instance, config).await {
        Ok(known) => return Some(known),
        Err(errors) => errors,
    };
    let check = instance.resource?.block.check.as_ref()?;
    let messages = errors.iter().map(|it| match it.detail.is_empty() {
        true => it.summary.clone(),
        false => format!("{}: {}", it.summary, it.detail),
    });
    let outcomes = &instance.pass.eval.outcomes;
    outcomes.note_unread(&instance.address.module, check, messages.collect());
    for error in errors.iter_mut() {
        error.severity = Severity::Warning;
    }
    let block = instance
        .pass
        .context
        .config
        .descendant(&instance.address.module.path());
    let rule = block.and_then(|it| it.module.checks.get(check)?.asserts.first());
    if let Some((test, rule)) = instance.pass.settings.test.as_ref().zip(rule) {
        test.hear_failure(rule, None, &mut errors);
    }
    instance.pass.eval.report(errors);
    None
}
