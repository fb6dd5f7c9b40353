//! Adding what a journal holds to the stored state.

use std::collections::BTreeMap;

use firma_config::address::ResourceInstance;
use firma_state::State;
use rustc_hash::FxHashSet;

use crate::frame::Contents;
use crate::holdings::{Holdings, id_of, ids_at, objects};
use crate::merge::merge;
use crate::recent::{ObjectKey, Recent};
use crate::record::{OpenIntent, Outcome, Record};
use crate::{Duplicate, Fate, FullNames, IntentId, JournalError, Write};

/// Something that the user should know about a replay.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remark {
    /// The journal has results for this many instances, which a run did not get to save.
    Unsaved(usize),
    /// The state was written since the journal began. Only objects that it lacks were added.
    StateMovedOn,
    /// The state has another object for this instance, which is known to be another remote thing.
    /// The journal's was added as deposed.
    Duplicate(ResourceInstance),
}

/// What a replay leaves, besides the changes to the state.
#[derive(Default)]
pub(crate) struct Replayed {
    pub(crate) open: BTreeMap<IntentId, OpenIntent>,
    pub(crate) duplicates: Vec<Duplicate>,
    pub(crate) remarks: Vec<Remark>,
    /// The highest intent id in use.
    pub(crate) last_id: u64,
    /// The net change of each instance, which a rewritten journal must keep until the next fold.
    pub(crate) unsaved: Vec<Outcome>,
    /// By type, the objects that are no other run's doing.
    pub(crate) prior_objects: BTreeMap<String, FxHashSet<ObjectKey>>,
}

/// Whether `log` says that it belongs to another state than `state`.
pub fn is_of_other_lineage(log: &[u8], state: &State) -> bool {
    crate::frame::parse(log).is_ok_and(|it| !fits(&it.header.lineage, state))
}

/// A journal that began before any state was stored has no lineage, and fits every state.
fn fits(lineage: &str, state: &State) -> bool {
    lineage.is_empty() || state.lineage == lineage
}

pub(crate) fn replay(
    contents: Contents,
    state: &mut State,
    recent: &mut Recent,
    full_names: FullNames,
) -> Result<Replayed, JournalError> {
    let Contents { header, records } = contents;
    if !fits(&header.lineage, state) {
        return Err(JournalError::OtherLineage);
    }

    let mut replayed = gather(records, recent);
    let has_moved_on = state.lineage != header.lineage || state.serial != header.serial;
    if !has_moved_on {
        for outcome in &replayed.unsaved {
            state.set_instance(
                &outcome.address,
                &outcome.provider,
                outcome.instance.clone(),
            );
        }
    } else if !replayed.unsaved.is_empty() {
        merge(&mut replayed, state, full_names);
        replayed.remarks.insert(0, Remark::StateMovedOn);
    }
    if !replayed.unsaved.is_empty() {
        replayed
            .remarks
            .insert(0, Remark::Unsaved(replayed.unsaved.len()));
    }
    note_arrivals(&replayed.open, state, recent);
    let superseded = drop_moot(&mut replayed.open, state);
    if has_moved_on {
        replayed.duplicates.extend(superseded);
        for open in replayed.open.values_mut() {
            open.is_overtaken = true;
        }
    }
    drop_imported(&mut replayed.duplicates, state);
    Ok(replayed)
}

fn gather(records: Vec<Record>, recent: &mut Recent) -> Replayed {
    let mut replayed = Replayed::default();
    let mut latest = BTreeMap::<ResourceInstance, Outcome>::new();
    for record in records {
        match record {
            Record::Intent(id, open) => {
                replayed.last_id = replayed.last_id.max(id.0);
                replayed.open.insert(id, *open);
            }
            Record::Dismissed(id) => drop(replayed.open.remove(&id)),
            Record::Duplicates(all) => replayed.duplicates = all,
            Record::PriorObjects(name, keys) => {
                replayed.prior_objects.entry(name).or_default().extend(keys)
            }
            Record::Fates(fates) => {
                for (key, fate) in fates {
                    recent.replay_fate(key, fate);
                }
            }
            Record::Outcome(mut outcome) => {
                for id in outcome.closes.drain(..) {
                    replayed.open.remove(&id);
                }
                recent.set(&outcome.address, outcome.written.clone());
                if let Some(earlier) = latest.remove(&outcome.address) {
                    // An id that has gone and come back is that of a new object.
                    let now = Vec::from_iter(objects(&outcome.instance).map(|it| id_of(it)));
                    let between = std::mem::replace(&mut outcome.before, earlier.before);
                    (outcome.before).retain(|id| between.contains(id) || !now.contains(id));
                }
                latest.insert(outcome.address.clone(), *outcome);
            }
        }
    }
    replayed.unsaved = latest.into_values().collect();
    replayed
}

fn drop_imported(duplicates: &mut Vec<Duplicate>, state: &State) {
    let mut holdings = None;
    duplicates.retain(|it| {
        let holdings = holdings.get_or_insert_with(|| Holdings::of(state));
        let id = it.object.as_ref().map(id_of).unwrap_or_default();
        holdings.holder(&it.address, &it.provider, &id).is_none()
    });
}

/// The state can have the result of a create whose outcome the journal failed to store.
fn note_arrivals(open: &BTreeMap<IntentId, OpenIntent>, state: &State, recent: &mut Recent) {
    let awaited = open.values().filter(|it| !it.intent.findings.presumed_gone);
    for OpenIntent { intent, beside, .. } in awaited {
        let ids = ids_at(state, &intent.address).into_iter();
        for id in ids.filter(|id| !beside.contains(id)) {
            let key = ObjectKey::of(&intent.address, &intent.provider, &id);
            recent.replay_fate(key, Fate::Written(intent.sent_at));
        }
    }
}

/// Drops the intents that the state has overtaken. Gives the remote creates among them whose
/// instance has an object that firma did not find: unless it was imported, they may have left
/// another.
pub(crate) fn drop_moot(
    open: &mut BTreeMap<IntentId, OpenIntent>,
    state: &State,
) -> Vec<Duplicate> {
    let mut holdings = None;
    let mut superseded = Vec::new();
    open.retain(|_, OpenIntent { intent, beside, .. }| {
        let address = &intent.address;
        if intent.write != Write::Create {
            return ids_at(state, address).iter().any(|id| beside.contains(id));
        }
        let holdings = holdings.get_or_insert_with(|| Holdings::of(state));
        let is_held = |id: &String| holdings.holder(address, &intent.provider, id).is_some();
        let found = intent.findings.id.as_ref();
        if intent.findings.presumed_gone {
            // A successor at its address says nothing about it.
            return !found.is_some_and(is_held);
        }
        if found.is_some_and(|id| !beside.contains(id) && is_held(id)) {
            return false;
        }
        let current = state.instance(address).and_then(|i| i.current.as_deref());
        match current.map(id_of) {
            Some(id) if !beside.contains(&id) => {
                superseded.extend(intent.values.is_some().then(|| Duplicate {
                    address: address.clone(),
                    provider: intent.provider.clone(),
                    object: None,
                }));
                false
            }
            _ => true,
        }
    });
    superseded
}
