//! Refreshes that miss an object which was written minutes ago, or show it as it was before.

use firma_journal::{Fate, IntentId, Unkept, Written};
use firma_provider::{Cause, Complaint, IdSource, Notice, Object, Repair, Reply};
use firma_value::Value;

use crate::answer::wording::Wording;
use crate::call::Call;
use crate::call::shared::RECENT;
use crate::call::wait::{SHORT_BUDGET, Wait};
use crate::complaints::overruled;
use crate::recipe::ErrorKind;
use crate::unkept::after_refresh;
use crate::values::likeness::{alike, checksum};
use crate::values::parts::touches;

/// So many objects gone in one run point at the wrong account or region more than at deletions.
const MANY_VANISHED: usize = 10;

/// Why no read confirms an update that [`only_goes_back`].
pub(crate) const GOES_BACK: &str =
    "It goes back to values that the object had before, so a stale read would show the same.";

pub(crate) async fn refresh(call: &Call<'_>, current: &Object) -> Reply<Object> {
    let mut reply = call.read(call.provider, current).await;
    if call.recipes.local {
        return reply;
    }
    let (shared, address) = (call.shared, call.operation.address());
    let written = recent_write(call, &current.value);
    if let Some(written) = &written {
        shared
            .activity
            .written(address, &current.value, call.habits);
        if is_stale(call, &reply, current, written) {
            reply = read_again(call, current, written, reply).await;
        }
    }
    if let Some(delete) = shared.activity.open_delete(address) {
        reply = after_open_delete(call, delete, current, reply).await;
    }
    if let Some(object) = &reply.value {
        note_fate(call, &current.value, is_gone(&reply), written.is_some());
        review_unkept(call, &current.value, &object.value);
    }
    if is_gone(&reply) && shared.activity.vanished(address) == Some(MANY_VANISHED) {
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

/// Some reads fail on an object that is gone. After our own delete that shows it to be made, and
/// the intent stays open until a saved state lacks the object.
async fn after_open_delete(
    call: &Call<'_>,
    delete: IntentId,
    current: &Object,
    reply: Reply<Object>,
) -> Reply<Object> {
    if reply.value.is_some() {
        // If this fails, the next run only reads the object once more.
        let _ = call.shared.journal.dismiss(delete).await;
        return reply;
    }
    let words = Wording::of(call, &reply.complaints, &[&current.value]);
    if !words.says_it_is_absent() {
        return reply;
    }
    let grounds =
        "An earlier run sent a delete of this object, and the error says that it is gone.";
    Reply {
        value: Some(Object::new(Value::null(current.value.ty().clone()))),
        complaints: overruled(reply.complaints, grounds),
    }
}

/// A young object that is not found counts as gone, but only as missing until it is old enough
/// for that to be sure.
fn note_fate(call: &Call, object: &Value, is_gone: bool, is_young: bool) {
    match (is_gone, call.fate(object)) {
        (false, Some(Fate::Missing(_))) => call.set_fate(object, Fate::Written),
        (false, _) => {}
        (true, Some(Fate::Missing(since))) if call.shared.now().since(since) < RECENT => {}
        (true, _) if is_young => call.set_fate(object, Fate::Missing),
        (true, _) => call.set_fate(object, Fate::Gone),
    }
}

/// Brings up to date what is known of the attributes that the last write may not have kept.
fn review_unkept(call: &Call, stored: &Value, fresh: &Value) {
    if fresh.is_null() || call.operation.deposed_key().is_some() {
        return;
    }
    let (journal, address) = (&call.shared.journal, call.operation.address());
    let reviewed = journal.unkept(address).into_iter().filter_map(|unkept| {
        let read = after_refresh(call.block(), &unkept, [stored, fresh])?;
        Some(Unkept { read, ..unkept })
    });
    journal.set_unkept(address, reviewed.collect());
}

/// The write that reads of this object may still lag behind.
pub(crate) fn recent_write(call: &Call, object: &Value) -> Option<Written> {
    let (shared, operation) = (call.shared, call.operation);
    let of_instance = shared.journal.written(operation.address());
    let of_instance = of_instance.filter(|_| operation.deposed_key().is_none());
    let of_object = match call.fate(object) {
        Some(Fate::Written(at)) => Some(Written {
            at,
            replaced: Vec::new(),
        }),
        Some(Fate::Gone(_) | Fate::Missing(_)) | None => None,
    };
    let mut writes = of_instance.into_iter().chain(of_object);
    writes.find(|written| shared.now().since(written.at) < RECENT)
}

async fn read_again(
    call: &Call<'_>,
    current: &Object,
    written: &Written,
    mut reply: Reply<Object>,
) -> Reply<Object> {
    let mut wait = Wait::begin(call, Cause::StaleRefresh, SHORT_BUDGET);
    let found = reply.value.iter();
    let attributes = Vec::from_iter(found.flat_map(|it| reverted(it, current, written)).cloned());
    if !attributes.is_empty() {
        call.operation.tell(Notice::Awaited { attributes });
    }
    while wait.pause().await {
        reply = call.read(call.provider, current).await;
        if !is_stale(call, &reply, current, written) {
            match reply.value {
                Some(_) => wait.settled(Repair::Confirmed(IdSource::Provider)),
                None => wait.gave_up(),
            }
            return reply;
        }
    }
    wait.gave_up();
    if call.is_interrupted().await {
        return Reply::failed(Complaint::error(
            "Refresh interrupted",
            "The object was written minutes ago and reads do not show it yet. It stays in \
             the state.",
        ));
    }
    // The next run need not wait for the same answer.
    if call.operation.deposed_key().is_none() {
        call.shared
            .journal
            .set_written(call.operation.address(), None);
    }
    reply
}

fn is_gone(reply: &Reply<Object>) -> bool {
    reply
        .value
        .as_ref()
        .is_some_and(|object| object.value.is_null())
}

fn is_stale(call: &Call, reply: &Reply<Object>, current: &Object, written: &Written) -> bool {
    let Some(object) = &reply.value else {
        let words = Wording::of(call, &reply.complaints, &[&current.value]);
        return words.missed_read().is_some() || words.all(ErrorKind::Absent).is_some();
    };
    object.value.is_null() || !reverted(object, current, written).is_empty()
}

/// The attributes that `read` shows as they were before the write.
fn reverted<'w>(read: &Object, current: &Object, written: &'w Written) -> Vec<&'w String> {
    let has_reverted = |(name, old): &&(String, u32)| {
        let is_old = |object: &Object| object.value.get(name).and_then(checksum) == Some(*old);
        is_old(read) && !is_old(current)
    };
    let replaced = written.replaced.iter();
    replaced
        .filter(has_reverted)
        .map(|(name, _)| name)
        .collect()
}

/// Whether an update only goes back to what the object had before others or a recent write changed
/// it. A stale read then shows it as made.
pub(crate) fn only_goes_back(call: &Call, prior: &Value, planned: &Value) -> bool {
    let replaced = recent_write(call, prior)
        .map(|it| it.replaced)
        .unwrap_or_default();
    let is_old = |name: &str, new: &Value| {
        let before_drift = call.operation.before_drift().and_then(|it| it.get(name));
        before_drift.is_some_and(|it| alike(&it.unmarked(), new))
            || (replaced.iter()).any(|(its, old)| its == name && checksum(new) == Some(*old))
    };
    let changed = planned
        .entries()
        .into_iter()
        .flatten()
        .filter(|(name, new)| {
            new.is_wholly_known() && prior.get(name).is_some_and(|old| !alike(old, new))
        });
    let changed = Vec::from_iter(changed);
    !changed.is_empty() && changed.iter().all(|(name, new)| is_old(name, new))
}

/// What later refreshes must know of a write that has just turned `prior` into `result`.
pub(crate) fn written(call: &Call, prior: &Value, result: &Value) -> Written {
    let by_schema = call.block().sensitive_paths(prior);
    let sensitive = || by_schema.iter().chain(call.operation.sensitive_paths());
    let replaced = prior
        .entries()
        .into_iter()
        .flatten()
        .filter_map(|(name, old)| {
            let attribute = call.block().attributes().get(name);
            // What only the provider sets, such as a status, can go back to an old value by itself.
            let is_configurable = attribute.is_none_or(|a| a.required || a.optional);
            let is_changed = is_configurable && !alike(old, result.get(name)?);
            let is_kept = is_changed && !sensitive().any(|path| touches(path, name));
            is_kept.then(|| Some((name.to_string(), checksum(old)?)))?
        });
    Written {
        at: call.shared.now(),
        replaced: replaced.collect(),
    }
}
