//! Results that are not what was planned.

use std::time::Duration;

use firma_provider::contract::check_compatible;
use firma_provider::{Applied, ApplyRequest, Cause, IdSource, Repair, Verdict};
use firma_value::Value;

use crate::call::Call;
use crate::call::wait::{READ_BUDGET, SHORT_BUDGET, Wait};
use crate::values::likeness::{alike, is_zero};

/// For a value that is neither the planned one nor the old one, which lag seldom explains.
const NOVEL_BUDGET: Duration = Duration::from_secs(10);

/// Reads until the object is as planned. If it never is, the last read stands as the result, and
/// the engine shows the difference.
pub(super) async fn check(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    mut applied: Applied,
) -> Applied {
    let Some(budget) = budget(call, request, &applied) else {
        return applied;
    };
    let mut wait = Wait::begin(call, Cause::ResultDiffers, budget);
    while wait.pause().await {
        let reply = call
            .unless_interrupted(call.read(call.provider, &applied.object))
            .await;
        let Some(object) = reply
            .and_then(|reply| reply.value)
            .filter(|o| !o.value.is_null())
        else {
            continue;
        };
        applied.object = object;
        let (planned, result) = (&request.planned.value, &applied.object.value);
        let has_settled = match applied.legacy {
            true => !shows_old_value(request, result),
            false => check_compatible(call.block(), planned, result).is_empty(),
        };
        if has_settled {
            wait.settled(Repair::Confirmed(IdSource::Provider));
            applied.verdict = Verdict::Repaired;
            return applied;
        }
    }
    wait.gave_up();
    applied
}

/// How long to read, if the result differs in a way that a later read could mend.
fn budget(call: &Call, request: ApplyRequest, applied: &Applied) -> Option<Duration> {
    let (planned, result) = (&request.planned.value, &applied.object.value);
    let is_checked = !call.recipes.local && !applied.complaints.has_errors();
    if !is_checked || planned.is_null() || result.is_null() || !result.is_wholly_known() {
        return None;
    }
    if applied.legacy {
        return shows_old_value(request, result).then_some(SHORT_BUDGET);
    }
    let differences = check_compatible(call.block(), planned, result);
    let budgets = differences.iter().filter_map(|difference| {
        let at = |value: &Value| value.at(&difference.path);
        match (at(planned), at(result)) {
            (Some(planned), Some(result)) if alike(&planned, &result) => None,
            (_, Some(result))
                if !is_zero(&result) && at(&request.prior.value).as_ref() != Some(&result) =>
            {
                Some(NOVEL_BUDGET)
            }
            _ => Some(READ_BUDGET),
        }
    });
    budgets.max()
}

/// Whether an argument that an update has set reads back exactly as it was before. The legacy
/// SDK's results differ from its plans as a matter of course, and only this difference looks stale.
fn shows_old_value(request: ApplyRequest, result: &Value) -> bool {
    let mut prior = request.prior.value.entries().into_iter().flatten();
    prior.any(|(name, old)| {
        let is_set = request.config.get(name).is_some_and(|it| !is_zero(it));
        let planned = request.planned.value.get(name);
        let is_changed = planned.is_some_and(|it| it.is_wholly_known() && !alike(it, old));
        is_set && is_changed && result.get(name).is_some_and(|it| alike(it, old))
    })
}
