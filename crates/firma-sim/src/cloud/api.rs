//! The cloud's calls. Writes act on the truth; reads, and the checks of references, may lag.

use tokio::time::Instant;

use super::words::Fault;
use super::{Changes, Dialect, Fields, Kind, Naming, Progress, Remote, Rollout};
use crate::weather::Lag;
use crate::world::World;

pub(super) struct Api<'a> {
    pub(super) world: &'a World,
    pub(super) kind: Kind,
}

/// Refuses a write by chance, for a reason that no wait mends.
pub(super) fn maybe_refuse(world: &World, note: &str) -> Result<(), Fault> {
    match world.dice.chance(world.weather.get().refusal) {
        true => Err(lasting_fault(world, note)),
        false => Ok(()),
    }
}

/// Most of these say that something is not found. It may be something that the block names.
pub(super) fn lasting_fault(world: &World, note: &str) -> Fault {
    world.referee.note_real_error();
    match world.dice.within(0..6) {
        0 => Fault::Denied,
        1 => Fault::Quota,
        2 => Fault::MissingReference("mistyped".into()),
        3 | 4 if !note.is_empty() => Fault::MissingImage(note.into()),
        _ => Fault::MissingImage("base-2019".into()),
    }
}

impl Api<'_> {
    pub(super) fn get(&self, id: &str) -> Option<Remote> {
        let cloud = &self.world.cloud;
        cloud.asked_for.borrow_mut().insert(id.into());
        let shown = self.see(id).filter(|it| it.kind == self.kind);
        cloud.annotate(id, |it| it.is_hidden = shown.is_none());
        shown
    }

    /// Notes what firma can tell from a read that shows this.
    pub(super) fn note_shown(&self, id: &str, shown: &Remote) {
        let cloud = &self.world.cloud;
        let tells = cloud.is_logged || cloud.traits(self.kind).status.is_some();
        let looks_ready = !tells || shown.rollout.progress() == Progress::Ready;
        self.world.referee.note_sighting(id);
        cloud.annotate(id, |it| it.rollout.has_looked_ready |= looks_ready);
    }

    /// The ids of the objects with this name.
    pub(super) fn list(&self, name: &str) -> Vec<String> {
        let cloud = &self.world.cloud;
        cloud.asked_for.borrow_mut().insert(name.into());
        let mut ids = cloud.ids_ever_named(self.kind, name);
        ids.retain(|id| self.get(id).is_some());
        // Of several, a data source tells only that there are too many.
        if let [id] = &ids[..] {
            self.world.referee.note_sighting(id);
        }
        ids
    }

    pub(super) fn create(&self, owner: &str, fields: Fields) -> Result<(String, Remote), Fault> {
        let World {
            cloud,
            referee,
            dice,
            ..
        } = self.world;
        maybe_refuse(self.world, &fields.note)?;
        self.check_references(&fields)?;
        let id = self.new_id(&fields);
        let is_unique = self.kind == Kind::Key;
        let rivals = cloud.ids(|its_id, it| {
            its_id == id || (is_unique && it.kind == self.kind && it.fields.name == fields.name)
        });
        if let Some(rival) = rivals.first() {
            referee.note_clash(owner, rival);
            referee.note_real_error();
            return Err(Fault::Taken);
        }
        referee.check_creation(cloud, owner);
        // A stale read may have shown the plan an earlier object with this id.
        referee.note_deletion(&id);
        let mut object = Remote::new(self.kind, fields, Some(owner.into()), dice);
        object.lacks_step = self.kind == Kind::Firewall;
        object.rollout = self.rollout(true).unwrap_or(object.rollout);
        self.write(&id, Some(object.clone()));
        Ok((id, object))
    }

    /// Changes arguments, and gives the rollout if one begins. The later steps of a create have
    /// none.
    pub(super) fn update(
        &self,
        owner: &str,
        id: &str,
        changes: &Changes,
        may_roll_out: bool,
    ) -> Result<Option<Rollout>, Fault> {
        let mut object = self.open(owner, id)?;
        let mut sent = Fields::default();
        sent.change(changes);
        maybe_refuse(self.world, &sent.note)?;
        self.check_references(&sent)?;
        let rollout = self.rollout(false).filter(|_| may_roll_out);
        // CloudFormation goes back to the old values, and Cloud Run keeps the new ones.
        if self.world.cloud.dialect != Dialect::Aws || !rollout.is_some_and(|it| it.fails) {
            object.fields.change(changes);
        }
        object.rollout = rollout.unwrap_or(object.rollout);
        self.write(id, Some(object));
        Ok(rollout)
    }

    /// The step of a firewall's create that no read tells of.
    pub(super) fn revoke(&self, owner: &str, id: &str) -> Result<(), Fault> {
        self.open(owner, id)?;
        maybe_refuse(self.world, "")?;
        self.world.cloud.annotate(id, |it| it.lacks_step = false);
        Ok(())
    }

    /// Deleting what is gone succeeds, as providers have it.
    pub(super) fn delete(&self, owner: &str, id: &str) -> Result<(), Fault> {
        let World { cloud, referee, .. } = self.world;
        let Some(object) = cloud.get(id) else {
            referee.note_deletion(id);
            return Ok(());
        };
        referee.check_owner(owner, id, &object);
        maybe_refuse(self.world, "")?;
        if let Some(user) = cloud.users_of(id).first() {
            referee.note_blocked(id);
            return Err(Fault::InUseBy(user.clone()));
        }
        referee.note_deletion(id);
        referee.note_own_deletion(owner, id);
        self.write(id, None);
        Ok(())
    }

    /// Some clouds clear away what a failed create has made, and others leave it.
    pub(super) fn abandon(&self, id: &str) {
        match self.world.dice.chance(40) {
            true => self.write(id, None),
            false => self.world.referee.note_wreck(id),
        }
    }

    /// The object that a write is to change. The cloud may not see a young one yet.
    fn open(&self, owner: &str, id: &str) -> Result<Remote, Fault> {
        let World { cloud, referee, .. } = self.world;
        let object = cloud.get(id);
        // An update may finish a twin that has just been found, before the two swap roles.
        match object
            .as_ref()
            .filter(|it| it.owner.as_deref() != Some(owner))
        {
            Some(it) if referee.may_take_for_own(owner, it) => {
                (self.world).tell(format_args!("{owner} finishes the object of its twin"));
            }
            Some(it) => referee.check_owner(owner, id, it),
            None => {}
        }
        let is_seen = self.world.dice.chance(50) || self.see(id).is_some();
        object.filter(|_| is_seen).ok_or_else(|| {
            referee.note_surprise();
            Fault::Missing
        })
    }

    /// Refuses references to what the cloud does not see.
    fn check_references(&self, fields: &Fields) -> Result<(), Fault> {
        let is_missing = |id: &&str| self.world.cloud.get(id).is_none() || self.see(id).is_none();
        let Some(missing) = fields.references().find(is_missing) else {
            return Ok(());
        };
        self.world.referee.note_surprise();
        Err(Fault::MissingReference(missing.into()))
    }

    fn rollout(&self, is_create: bool) -> Option<Rollout> {
        let (world, dice) = (self.world, &self.world.dice);
        world.cloud.traits(self.kind).rolls_out.then(|| Rollout {
            number: dice.number(),
            is_create,
            ends: Instant::now() + dice.millis(100..dice.one_of([1_000, 4_000, 20_000])),
            fails: dice.chance(world.weather.get().failed_rollout),
            has_looked_ready: false,
        })
    }

    /// Decides, when a create is first planned, that someone else has had an object of this name
    /// all along. No read has asked for the name, so every read that does can see it.
    pub(super) fn maybe_add_namesake(&self, mut fields: Fields) {
        let World { cloud, dice, .. } = self.world;
        let key = match self.kind.naming() {
            Naming::Digest => fields.digest(),
            Naming::Name | Naming::Server => fields.name.clone(),
        };
        let is_new = cloud.asked_for.borrow_mut().insert(key);
        if !is_new || !dice.chance(self.world.weather.get().namesake) {
            return;
        }
        if dice.chance(40) {
            fields.note = "foreign".into();
        }
        let id = self.new_id(&fields);
        (self.world).tell(format_args!("someone else has {id} {fields}"));
        let object = Remote::new(self.kind, fields, None, dice);
        cloud.write(&id, Some(object), Lag::default());
    }

    fn new_id(&self, fields: &Fields) -> String {
        match self.kind.naming() {
            Naming::Name => fields.name.clone(),
            Naming::Server => format!("obj-{:010x}", self.world.dice.number() >> 24),
            Naming::Digest => fields.digest(),
        }
    }

    fn see(&self, id: &str) -> Option<Remote> {
        let (shown, is_stale) = self.world.cloud.see(id, &self.world.dice);
        if is_stale {
            self.world.referee.note_surprise();
        }
        shown
    }

    fn write(&self, id: &str, object: Option<Remote>) {
        let world = self.world;
        let lag = world.weather.get().lag(&world.dice);
        let (lasts, fresh) = (lag.lasts, lag.fresh);
        let verb = if object.is_some() { "stores" } else { "drops" };
        world.tell(format_args!(
            "cloud {verb} {id}; for {lasts:?}, {fresh}% of reads show that"
        ));
        let rollout = object.as_ref().map(|it| it.rollout);
        if let Some(it) = rollout.filter(|it| it.progress() == Progress::UnderWay) {
            let (left, fails) = (it.ends - Instant::now(), it.fails);
            world.tell(format_args!("its rollout takes {left:?}; fails: {fails}"));
        }
        world.cloud.write(id, object, lag);
    }
}
