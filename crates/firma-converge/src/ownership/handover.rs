//! The order of the writes by which a member passes from one block to another.
//!
//! A block spares a member only once another has stored it, and otherwise removes it. That ends
//! well in either order, as long as the two writes do not overlap, which their turns ensure.
//! The order here is that in which the member is never missing, or no create is refused.

use std::collections::BTreeMap;

use firma_config::address::{ConfigResource, ResourceInstance};
use rustc_hash::{FxHashMap, FxHashSet};

use super::claim::{Fate, Rank};
use super::ledger::Ledger;

/// A change of a plan that writes or deletes an object.
pub struct PlannedChange<'a, Step> {
    /// The instance.
    pub address: &'a ResourceInstance,
    /// Whether it is about a deposed object.
    pub is_deposed: bool,
    /// What it does. One that stays is updated.
    pub fate: Fate,
    /// Whether it is a replacement that makes the new object first.
    pub creates_first: bool,
    /// The caller's step for its create or its update.
    pub write: Option<Step>,
    /// That for its deletion.
    pub deletion: Option<Step>,
}

/// Instances that let go of a member, and instances that make it.
#[derive(Debug, Default)]
struct Handover<'a> {
    /// Their deletion or update lets go of it.
    givers: Vec<&'a ResourceInstance>,
    /// Their create or update makes it.
    takers: Vec<&'a ResourceInstance>,
    /// Whether it can stay in place, if the takers go first. Otherwise the givers should.
    can_stay: bool,
}

impl Ledger {
    /// The orders that `changes` should keep, if they can: in each, all steps of the first side
    /// should have ended before any of the second starts. `rests_on` gives the dependencies of an
    /// instance's stored object.
    pub fn handover_orders<'a, Step: Copy>(
        &self,
        changes: &[PlannedChange<'_, Step>],
        rests_on: impl Fn(&ResourceInstance) -> &'a [ConfigResource],
    ) -> Vec<(Vec<Step>, Vec<Step>)> {
        let handovers = match changes.iter().all(|it| it.fate == Fate::Arrives) {
            true => Vec::new(),
            false => self.handovers(),
        };
        if handovers.is_empty() {
            return Vec::new();
        }
        let renewed = renewed(changes);
        let current = changes.iter().filter(|it| !it.is_deposed);
        let changes: FxHashMap<_, _> = current.map(|it| (it.address, it)).collect();
        let mut orders = Vec::new();
        for handover in handovers {
            let takers = handover.takers.iter().filter_map(|it| changes.get(it));
            let takers = Vec::from_iter(takers.filter_map(|it| it.write));
            let (mut early, mut late) = (Vec::new(), Vec::new());
            for giver in handover.givers.iter().filter_map(|it| changes.get(it)) {
                let step = match giver.fate {
                    Fate::Stays => giver.write,
                    _ => giver.deletion,
                };
                // It may have to go before an object that it rests on can be made again, as when a
                // role moves to another address with its attachments. No taker would then come.
                let is_renewed = |it| renewed.contains(it);
                let makes_room = || rests_on(giver.address).iter().any(is_renewed);
                if handover.can_stay && !makes_room() {
                    late.extend(step);
                } else if !giver.creates_first {
                    early.extend(step);
                }
            }
            orders.extend([(early, takers.clone()), (takers, late)]);
        }
        orders.retain(|(first, then)| !first.is_empty() && !then.is_empty());
        orders
    }

    /// Every member that is, or may be, passed on in this apply.
    fn handovers(&self) -> Vec<Handover<'_>> {
        let (mut exact, mut rough) = (Vec::new(), BTreeMap::<_, Handover>::new());
        for (id, collection) in BTreeMap::from_iter(&self.collections) {
            for (member, claimants) in BTreeMap::from_iter(&collection.claimants) {
                if claimants.first().is_none_or(|it| it.0 == Rank::Declared) {
                    continue;
                }
                let with = |ranks: &[Rank]| -> Vec<_> {
                    let found = claimants.iter().filter(|it| ranks.contains(&it.0));
                    found.map(|it| &it.1).collect()
                };
                exact.push(Handover {
                    givers: with(&[Rank::Retiring, Rank::Held, Rank::Seen]),
                    takers: with(&[Rank::Awaited]),
                    can_stay: false,
                });
                let mut staying = Handover {
                    givers: with(&[Rank::Retiring, Rank::Held]),
                    takers: with(&[Rank::Promised]),
                    can_stay: true,
                };
                // A removal that cannot be spared must not come after a create of the same thing.
                let alike = rough.entry(id.roughly(member)).or_default();
                alike.takers.extend(&staying.takers);
                alike.givers.extend(with(&[Rank::Seen]));
                match staying.takers.is_empty() {
                    true => alike.givers.append(&mut staying.givers),
                    false => exact.push(staying),
                }
            }
        }
        let all = exact.into_iter().chain(rough.into_values());
        all.filter(|it| !it.givers.is_empty() && !it.takers.is_empty())
            .collect()
    }
}

/// The blocks that lose an object while the plan creates one of its type.
fn renewed<Step>(changes: &[PlannedChange<'_, Step>]) -> FxHashSet<ConfigResource> {
    let changes = changes.iter();
    let created = (changes.clone()).filter(|it| matches!(it.fate, Fate::Arrives | Fate::Replaced));
    let types: FxHashSet<_> = created.map(|it| &it.address.resource.type_name).collect();
    let deleted = changes.filter(|it| matches!(it.fate, Fate::Leaves | Fate::Replaced));
    let renewed = deleted.filter(|it| types.contains(&it.address.resource.type_name));
    renewed.map(|it| it.address.config()).collect()
}
