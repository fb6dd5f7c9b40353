//! A delete whose error leaves open whether the object is gone.
//!
//! A read that misses an old object shows that. One that misses a young object may be stale, so a
//! second delete must succeed, or find nothing too.

use firma_journal::Write;
use firma_provider::{Applied, ApplyRequest, Cause, Repair};

use super::confirm::repaired;
use super::meaning::{Deletion, Meaning};
use super::send::send;
use crate::call::Call;
use crate::call::wait::{SHORT_BUDGET, Wait};
use crate::refresh::recent_write;
use crate::values::id::{ID, id_of};
use crate::values::parts::strings;
use crate::values::words::mentions;

pub(super) async fn settle(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    mut applied: Applied,
    first: Deletion,
) -> Applied {
    let is_old = recent_write(call, &request.prior.value).is_none();
    let (mut last, mut may_have_acted) = (first, first != Deletion::FoundNothing);
    let mut wait = Wait::begin(call, Cause::Unanswered, SHORT_BUDGET);
    while wait.pause().await {
        let read = call.read(call.provider, request.prior);
        let Some(reply) = call.unless_interrupted(read).await else {
            break;
        };
        let is_missed = reply.value.is_some_and(|it| it.value.is_null());
        if is_missed && (is_old || (may_have_acted && last == Deletion::FoundNothing)) {
            wait.settled(Repair::Absent);
            return repaired(applied, request.planned.clone(), grounds(first));
        }
        let is_under_way = last == Deletion::Accepted && !is_missed;
        if is_under_way || may_have_successor(call, request) {
            continue;
        }
        let Ok((sent, meaning)) = send(call, request, None).await else {
            break;
        };
        // The first intent is still open, and stands for both.
        let _ = call.shared.journal.dismiss(sent.intent).await;
        last = match meaning {
            _ if !sent.applied.complaints.has_errors() => {
                wait.settled(Repair::SentAgain);
                return sent.applied;
            }
            Meaning::MayBeGone(deletion) => deletion,
            // Clouds refuse to delete what they are already deleting.
            _ if may_have_acted && last != Deletion::Accepted => Deletion::Accepted,
            _ => {
                applied.complaints.extend(sent.applied.complaints);
                break;
            }
        };
        may_have_acted |= last != Deletion::FoundNothing;
    }
    wait.gave_up();
    applied
}

fn grounds(deletion: Deletion) -> &'static str {
    match deletion {
        Deletion::FoundNothing => "The error says that the object is not there.",
        Deletion::Unanswered => "The provider's error leaves open whether the delete was made.",
        Deletion::Accepted => {
            "The cloud accepted the delete, and the provider did not see its end."
        }
    }
}

/// Whether another instance may have made an object under the name that the first delete freed,
/// which a second would then delete.
fn may_have_successor(call: &Call, request: ApplyRequest) -> bool {
    let (shared, prior) = (call.shared, &request.prior.value);
    let is_named = id_of(prior).is_none_or(|id| {
        let mut attributes = call.block().members();
        attributes.any(|(name, _)| {
            let attribute = call.block().attributes().get(name);
            let is_argument = attribute.is_none_or(|it| it.required || it.optional);
            let value = prior.get(name).filter(|_| is_argument && &**name != ID);
            value.is_some_and(|it| strings(it).into_iter().any(|text| mentions(id, text)))
        })
    });
    let is_claimed =
        id_of(prior).is_some_and(|id| shared.activity.claimant(call.operation, id).is_some());
    let is_being_made = || {
        shared.journal.unsettled().iter().any(|(_, it)| {
            it.write == Write::Create && &*it.address.resource.type_name == call.type_name
        })
    };
    is_claimed || (is_named && is_being_made())
}
