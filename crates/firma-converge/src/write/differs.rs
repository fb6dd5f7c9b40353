//! Results that are not what was planned.

use std::time::Duration;

use firma_provider::contract::check_compatible;
use firma_provider::{Applied, ApplyRequest, Cause, IdSource, Repair, Verdict};
use firma_value::Value;

use crate::call::Call;
use crate::likeness::{alike, is_zero};
use crate::wait::{READ_BUDGET, Wait};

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
        if check_compatible(call.block(), &request.planned.value, &applied.object.value).is_empty()
        {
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
    // The legacy SDK's results differ from its plans as a matter of course.
    let is_checked = !applied.legacy && !call.rules.local && !applied.complaints.has_errors();
    if !is_checked || planned.is_null() || result.is_null() || !result.is_wholly_known() {
        return None;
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
