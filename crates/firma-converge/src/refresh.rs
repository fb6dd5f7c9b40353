//! Refreshes that miss an object which was written minutes ago.

use firma_provider::{Cause, Complaint, IdSource, Object, Repair, Reply};

use crate::call::{Call, id_of};
use crate::errors;
use crate::run::RECENT;
use crate::wait::{SHORT_BUDGET, Wait};

/// So many objects gone in one run point at the wrong account or region more than at deletions.
const MANY_VANISHED: usize = 10;

pub(crate) async fn refresh(call: &Call<'_>, current: &Object) -> Reply<Object> {
    let mut reply = call.read(call.provider, current).await;
    if call.rules.local {
        return reply;
    }
    let (run, address) = (call.run, call.operation.address());
    let written_at = run.journal.written_at(address);
    let is_recent = written_at.is_some_and(|time| run.now().since(time) < RECENT);
    if is_recent && call.operation.deposed_key().is_none() {
        run.activity.written(address, &current.value);
        if misses(call, &reply, current) {
            reply = read_again(call, current, reply).await;
        }
    }
    if is_gone(&reply) && run.activity.vanished() == MANY_VANISHED {
        reply.complaints.push(Complaint::warning(
            "Many objects have vanished at once",
            format!(
                "The refresh did not find {MANY_VANISHED} or more objects that the state holds, so \
                 they count as deleted. Unless someone deleted them, check the provider's account, \
                 region and permissions before you apply."
            ),
        ));
    }
    reply
}

async fn read_again(call: &Call<'_>, current: &Object, mut reply: Reply<Object>) -> Reply<Object> {
    let mut wait = Wait::begin(call, Cause::StaleRefresh, SHORT_BUDGET);
    while wait.pause().await {
        reply = call.read(call.provider, current).await;
        if !misses(call, &reply, current) {
            match reply.value {
                Some(_) => wait.settled(Repair::Confirmed(IdSource::Provider)),
                None => wait.gave_up(),
            }
            return reply;
        }
    }
    wait.gave_up();
    if call.unless_interrupted(async {}).await.is_none() {
        return Reply::failed(Complaint::error(
            "Refresh interrupted",
            "The object was written minutes ago and reads do not show it yet. It stays in the state.",
        ));
    }
    // The next run need not wait for the same answer.
    call.run
        .journal
        .set_written_at(call.operation.address(), None);
    reply
}

fn is_gone(reply: &Reply<Object>) -> bool {
    reply
        .value
        .as_ref()
        .is_some_and(|object| object.value.is_null())
}

fn misses(call: &Call, reply: &Reply<Object>, current: &Object) -> bool {
    is_gone(reply) || errors::read_back(call, &reply.complaints, id_of(&current.value)).is_some()
}
