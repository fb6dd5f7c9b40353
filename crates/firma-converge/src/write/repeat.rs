//! Sending an unanswered create again, where that cannot make a second object.
//!
//! It goes under the first intent, which stays open until an object is known. So a refusal, such
//! as "already exists", leads to a search against the look before the first create.

use firma_journal::{Findings, Intent, IntentId, Progress, Timestamp, Write};
use firma_provider::{ApplyRequest, Cause, Complaint};
use firma_value::Value;

use super::meaning::Doubt;
use crate::call::Call;
use crate::call::wait::SHORT_BUDGET;
use crate::complaints::{in_doubt, journal_failure};
use crate::intended::Intended;
use crate::recipe::Repeat;

/// An open create that the next one takes over.
pub(super) struct Earlier {
    pub(super) intent: IntentId,
    pub(super) at: Timestamp,
    pub(super) known: Findings,
}

/// What a second create does, if one may be sent. An object whose id is known is only late.
pub(crate) fn allowed(call: &Call, planned: &Value, findings: &Findings) -> Option<Repeat> {
    let is_open = findings.id.is_none() && findings.given_id.is_none() && !findings.presumed_gone;
    // After a failed step, only a create that makes every step again can leave a whole object.
    let has_failed = findings.progress == Progress::Failed;
    // Under a name that was taken, a second create can only fail, or show the recipe to be wrong.
    // A read that takes any id may have found only the parent, as that of a membership does.
    let was_taken = (findings.before.as_ref()).is_some_and(|look| call.saw_another(look))
        && !call.recipes.ids.iter().any(|it| it.placeholder);
    let can_help = |it: &Repeat| *it == Repeat::Overwrites || !(has_failed || was_taken);
    (call.recipes.repeat(planned).filter(can_help)).filter(|_| is_open)
}

/// The create of an earlier run that this one repeats. `Err` if one stands in its way.
pub(super) async fn earlier(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
) -> Result<Option<Earlier>, Complaint> {
    let (journal, address) = (&call.shared.journal, call.operation.address());
    let mut open = journal.unsettled_at(address);
    open.retain(|(_, it)| it.bars_create());
    let is_only = open.len() == 1;
    let Some((id, intent)) = open.into_iter().next() else {
        return Ok(None);
    };
    let mut evidence = intent.findings.evidence.clone();
    if is_only && allowed(call, &request.planned.value, &intent.findings).is_some() {
        if is_same(call, request, &intent)? {
            return Ok(Some(Earlier {
                intent: id,
                at: intent.sent_at,
                known: intent.findings,
            }));
        }
        if intent.findings.seems_absent {
            journal.dismiss(id).await.map_err(journal_failure)?;
            return Ok(None);
        }
        evidence.push("With its arguments as they were then, it could be sent again.".into());
    }
    Err(in_doubt(address, Write::Create, &evidence))
}

fn is_same(call: &Call, request: ApplyRequest, intent: &Intent) -> Result<bool, Complaint> {
    let now = Intended::of(call, request).store(call)?;
    let same_values = (intent.values.as_ref()).is_some_and(|it| {
        it.config.get() == now.config.get() && it.object.get() == now.object.get()
    });
    Ok(same_values && intent.provider.canonical() == call.operation.provider().canonical())
}

/// The doubt that remains when the second create fails and returns no object.
pub(super) fn doubt() -> Doubt {
    Doubt {
        cause: Cause::Unanswered,
        budget: SHORT_BUDGET,
        progress: Progress::Unknown,
        grounds: "The create got no answer, and failed when it was sent again.".into(),
        step: None,
    }
}
