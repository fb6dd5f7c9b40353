//! Compares what firma has stored with what exists.

use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::ResourceInstance;
use firma_journal::{Journal, Write};
use firma_state::{Attributes, State};
use firma_value::json;

use super::calls::count_down;
use super::{Referee, owner_of};
use crate::cloud::{Cloud, Fields, Kind, Remote, text};
use crate::world::World;
use crate::{Excuse, Invariant};

/// The id of each object in the state, with its instance.
fn holdings(state: &State) -> Vec<(String, ResourceInstance)> {
    let mut held = Vec::new();
    for (address, _, instance) in state.instances() {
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
        for create in intents.filter(|it| it.write == Write::Create) {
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
        let objects = world.cloud.objects.borrow().clone();
        for (id, object) in &objects {
            if held.contains_key(id) {
                world.cloud.annotate(id, |it| it.is_late &= it.is_hidden);
            } else if let Some(owner) = &object.owner
                && !watched.contains(id)
                && !count_down(&mut in_doubt, owner)
            {
                let what = format!("{id}, made for {owner}, is neither in the state nor in doubt");
                self.fail(Invariant::NoWriteIsForgotten, what);
            }
        }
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

    /// An instance that looks for its lost object may find a twin of it. The two then swap roles,
    /// also if a third twin has found the first one's object in turn.
    fn check_mix_up(
        &self,
        cloud: &Cloud,
        holders: &BTreeMap<String, String>,
        (id, object): (&str, &Remote),
        holder: &str,
    ) {
        let wishes = self.wishes.borrow();
        let is_twin = (wishes.get(holder)).is_some_and(|it| it.contains(&object.fields));
        if !is_twin || !self.seekers.borrow().contains(holder) {
            let owner = object.owner.as_deref().unwrap_or("someone else");
            let what = format!("{holder} has taken {id}, which belongs to {owner}");
            return self.fail(Invariant::NothingForeignIsAdopted, what);
        }
        let is_own = |it: &Remote| it.owner.as_deref() == Some(holder) && !it.is_late;
        for own in cloud.ids(|id, it| is_own(it) && holders.get(id).is_none_or(|it| it != holder)) {
            cloud.annotate(&own, |it| it.owner.clone_from(&object.owner));
        }
        cloud.annotate(id, |it| it.owner = Some(holder.into()));
        if object.owner.is_none() {
            self.excuse(Excuse::ForeignTwin);
        }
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
        for (address, _, instance) in books.state().instances() {
            let stored = instance.current.as_ref().map(|it| &it.attributes);
            let Some(Attributes::Json(stored)) = stored else {
                let what = format!("the plan is empty, and {address} has no current object");
                return self.fail(Invariant::RunsConverge, what);
            };
            let stored = json::decode_implied(stored.as_str()).expect("a state holds JSON");
            let truth = cloud.get(text(&stored, "id"));
            if truth.is_none() && Kind::named(&address.resource.type_name) == Kind::Grant {
                self.excuse(Excuse::UnreadableDelete);
            } else if truth.map(|it| it.fields) != Some(Fields::of(&stored)) {
                let what = format!("the plan is empty, and {address} is not as the state has it");
                self.fail(Invariant::RunsConverge, what);
            }
        }
    }
}
