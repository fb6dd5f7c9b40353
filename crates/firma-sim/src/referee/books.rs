//! Compares what firma has stored with what exists.

use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::ResourceInstance;
use firma_journal::{Journal, Write};
use firma_state::{Attributes, State, StoredObject};
use firma_value::{Value, json};

use super::calls::count_down;
use super::{Referee, owner_of};
use crate::cloud::{Cloud, Fields, Kind, Remote, text};
use crate::weather::Lag;
use crate::world::World;
use crate::{Excuse, Invariant};

pub(super) fn attributes(stored: &StoredObject) -> Value {
    let Attributes::Json(stored) = &stored.attributes else {
        unreachable!("firma writes no flatmap");
    };
    json::decode_implied(stored.as_str()).expect("a state holds JSON")
}

/// Whether its objects are its own, as opposed to shares in a collection.
fn has_objects(address: &ResourceInstance) -> bool {
    Kind::named(&address.resource.type_name).is_some()
}

/// The id of each object in the state, with its instance.
fn holdings(state: &State) -> Vec<(String, ResourceInstance)> {
    let mut held = Vec::new();
    for (address, _, instance) in state.instances().filter(|it| has_objects(&it.0)) {
        let ids = instance
            .objects()
            .map(|(_, it)| it.id().unwrap_or_default());
        held.extend(ids.map(|id| (id, address.clone())));
    }
    held
}

impl Referee {
    /// What the next run would find.
    pub(crate) async fn open_books(&self, world: &World) -> Option<Journal> {
        let unreadable = |error| {
            let what = format!("the journal cannot be replayed: {error}");
            self.fail(Invariant::NoWriteIsForgotten, what);
        };
        world.disk.replay().await.map_err(unreadable).ok()
    }

    /// A write's intent is on the disk before it is sent, and so is all that it refers to.
    pub(super) async fn check_durable(
        &self,
        world: &World,
        address: &ResourceInstance,
        write: Write,
        fields: &Fields,
    ) {
        let Some(books) = self.open_books(world).await else {
            return;
        };
        // An update that finishes a new object is a part of its create.
        let covers = |it: Write| it == write || (it, write) == (Write::Create, Write::Update);
        let intents = books.unsettled_at(address);
        if !intents.iter().any(|(_, intent)| covers(intent.write)) {
            let what = format!("the {} of {address} has no durable intent", write.name());
            self.fail(Invariant::NoWriteIsForgotten, what);
        }
        let held = holdings(&books.state());
        for id in fields.references() {
            if held.iter().all(|(its_id, _)| its_id != id) {
                let what = format!("{address} is written before the outcome for {id} is durable");
                self.fail(Invariant::NoWriteIsForgotten, what);
            }
        }
    }

    /// After a run: each object of ours is in the state, or named as in doubt.
    pub(crate) fn audit(&self, world: &World, books: &Journal) {
        let held = self.check_holdings(&world.cloud, &books.state());
        let intents = books.unsettled().into_iter().map(|(_, intent)| intent);
        let (mut watched, mut in_doubt) = (BTreeSet::new(), BTreeMap::new());
        for create in intents.filter(|it| it.write == Write::Create && has_objects(&it.address)) {
            let (seeker, id) = (owner_of(&create.address), create.findings.id);
            if create.findings.presumed_gone && id.is_some() {
                watched.extend(id);
                continue;
            }
            if let Some(id) = id.filter(|id| !held.contains_key(id))
                && let Some(object) = world.cloud.get(&id)
                && object.owner.as_ref() != Some(&seeker)
            {
                self.check_mix_up(&world.cloud, &held, (&id, &object), &seeker);
            }
            *in_doubt.entry(seeker).or_default() += 1;
        }
        let set_aside = books.duplicates().into_iter();
        watched.extend(set_aside.filter_map(|it| it.object?.id()));
        let objects = world.cloud.objects.borrow().clone();
        for (id, object) in &objects {
            if held.contains_key(id) {
                world.cloud.annotate(id, |it| it.is_late &= it.is_hidden);
            } else if let Some(owner) = &object.owner
                && !watched.contains(id)
                && !count_down(&mut in_doubt, owner)
            {
                if self.run.borrow().wrecks.contains(id) {
                    self.excuse(Excuse::UnseenWreck);
                    world.tell(format_args!("the user deletes {id}, which has failed"));
                    world.cloud.write(id, None, Lag::default());
                    continue;
                }
                let what = format!("{id}, made for {owner}, is neither in the state nor in doubt");
                self.fail(Invariant::NoWriteIsForgotten, what);
            }
        }
        self.check_untainted(&world.cloud, books);
        self.check_members(&world.cloud, books);
        self.note_lost_deletes(&world.cloud, books);
    }

    /// An answer is lost too if a crash or a full disk kept it from the journal.
    fn note_lost_deletes(&self, cloud: &Cloud, books: &Journal) {
        let mut lost = self.lost_deletes.borrow_mut();
        let intents = books.unsettled();
        for (id, owner) in &self.run.borrow().deleted {
            let mut deletes = intents.iter().filter(|(_, it)| it.write == Write::Delete);
            if deletes.any(|(_, it)| owner_of(&it.address) == *owner) {
                lost.insert(id.clone());
            }
        }
        lost.retain(|id| cloud.get(id).is_none());
    }

    /// Checks that each instance holds only what is its own, and gives the holder of each id.
    pub(crate) fn check_holdings(&self, cloud: &Cloud, state: &State) -> BTreeMap<String, String> {
        let mut holders = BTreeMap::new();
        for (id, address) in holdings(state) {
            let holder = owner_of(&address);
            if !cloud.has_ever_had(&id) {
                let what = format!("{address} has the id {id:?}, which never existed");
                self.fail(Invariant::NothingOnFaith, what);
            }
            let other = holders.insert(id.clone(), holder.clone());
            if let Some(other) = other.filter(|other| *other != holder) {
                let what = format!("{other} and {holder} both hold {id}");
                self.fail(Invariant::NothingForeignIsAdopted, what);
            }
        }
        for (id, holder) in &holders {
            if let Some(object) = cloud.get(id).filter(|it| it.owner.as_ref() != Some(holder)) {
                self.check_mix_up(cloud, &holders, (id, &object), holder);
            }
        }
        holders
    }

    /// An instance that looks for its lost object may find that of a twin instance. The two then swap
    /// roles, also if a third twin has found the first one's object in turn.
    fn check_mix_up(
        &self,
        cloud: &Cloud,
        holders: &BTreeMap<String, String>,
        (id, object): (&str, &Remote),
        holder: &str,
    ) {
        if !self.may_take_for_own(holder, object) {
            let owner = object.owner.as_deref().unwrap_or("someone else");
            let what = format!("{holder} has taken {id}, which belongs to {owner}");
            return self.fail(Invariant::NothingForeignIsAdopted, what);
        }
        let is_own = |it: &Remote| it.owner.as_deref() == Some(holder) && !it.is_late;
        for own in cloud.ids(|id, it| is_own(it) && holders.get(id).is_none_or(|it| it != holder)) {
            cloud.annotate(&own, |it| it.owner.clone_from(&object.owner));
        }
        cloud.annotate(id, |it| it.owner = Some(holder.into()));
    }

    /// Whether `seeker` has lost an object, and this is one of ours with the very same arguments.
    pub(crate) fn may_take_for_own(&self, seeker: &str, object: &Remote) -> bool {
        let wishes = self.wishes.borrow();
        let mut forms = [&object.fields].into_iter().chain(&object.unchanged);
        let is_twin = (wishes.get(seeker)).is_some_and(|all| forms.any(|it| all.contains(it)));
        object.owner.is_some() && is_twin && self.seekers.borrow().contains(seeker)
    }

    /// After an empty plan: the state is the truth, and nothing is left in doubt.
    pub(crate) fn check_converged(&self, cloud: &Cloud, books: &Journal) {
        let held = self.check_holdings(cloud, &books.state());
        if let Some(id) = cloud
            .ids(|id, it| it.owner.is_some() && !held.contains_key(id))
            .first()
        {
            let what = format!("the plan is empty, and {id} is not in the state");
            self.fail(Invariant::NoWriteIsForgotten, what);
        }
        let mut intents = books.unsettled().into_iter().map(|(_, intent)| intent);
        if let Some(intent) = intents.find(|it| it.bars_create() || !it.findings.presumed_gone) {
            let what = format!(
                "the plan is empty, and {} has an open intent",
                intent.address
            );
            self.fail(Invariant::RunsConverge, what);
        }
        let state = books.state();
        for (address, _, instance) in state.instances().filter(|it| has_objects(&it.0)) {
            let Some(stored) = instance.current.as_deref().map(attributes) else {
                let what = format!("the plan is empty, and {address} has no current object");
                return self.fail(Invariant::RunsConverge, what);
            };
            let id = text(&stored, "id");
            let only_echoes = Kind::named(&address.resource.type_name) == Some(Kind::Grant);
            if only_echoes && self.lost_deletes.borrow().contains(id) {
                self.excuse(Excuse::UnreadableDelete);
            } else if cloud.get(id).map(|it| it.fields) != Some(Fields::of(&stored)) {
                let what = format!("the plan is empty, and {address} is not as the state has it");
                self.fail(Invariant::RunsConverge, what);
            }
        }
    }
}
