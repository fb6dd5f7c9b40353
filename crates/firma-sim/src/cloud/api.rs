//! The cloud's calls. Writes act on the truth; reads, and the checks of references, may lag.

use super::{Fields, Kind, Naming, Remote};
use crate::weather::Lag;
use crate::world::World;

/// A call that was refused, with the cloud's words.
pub(super) type Refusal = String;

pub(super) struct Api<'a> {
    pub(super) world: &'a World,
    pub(super) kind: Kind,
}

impl Api<'_> {
    pub(super) fn get(&self, id: &str) -> Option<Fields> {
        let shown = self.see(id).filter(|(kind, _)| *kind == self.kind);
        let is_hidden = shown.is_none();
        self.world.cloud.annotate(id, |it| it.is_hidden = is_hidden);
        shown.map(|(_, fields)| fields)
    }

    /// The ids of the objects with this name.
    pub(super) fn list(&self, name: &str) -> Vec<String> {
        let mut ids = self.world.cloud.ids_ever_named(self.kind, name);
        ids.retain(|id| self.get(id).is_some());
        ids
    }

    pub(super) fn create(&self, owner: &str, fields: Fields) -> Result<String, Refusal> {
        let World { cloud, referee, .. } = self.world;
        self.maybe_add_namesake(&fields);
        self.admit(&fields)?;
        let id = self.new_id(&fields);
        let is_unique = self.kind == Kind::Key;
        let rivals = cloud.ids(|its_id, it| {
            its_id == id || (is_unique && it.kind == self.kind && it.fields.name == fields.name)
        });
        if let Some(rival) = rivals.first() {
            referee.note_clash(owner, rival);
            return Err(self.for_real(format!("AlreadyExists: {} is taken", fields.name)));
        }
        referee.check_creation(cloud, owner);
        self.write(
            &id,
            Some(Remote::new(self.kind, fields, Some(owner.into()))),
        );
        Ok(id)
    }

    pub(super) fn update(&self, owner: &str, id: &str, fields: Fields) -> Result<(), Refusal> {
        let Some(mut object) = self.world.cloud.get(id) else {
            self.world.referee.note_surprise();
            return Err("InvalidState: the object was deleted".into());
        };
        self.world.referee.check_owner(owner, id, &object);
        let link = Fields {
            link: fields.link.clone(),
            ..Fields::default()
        };
        self.admit(&link)?;
        (object.fields.note, object.fields.link) = (fields.note, fields.link);
        self.write(id, Some(object));
        Ok(())
    }

    /// Deleting what is gone succeeds, as providers have it.
    pub(super) fn delete(&self, owner: &str, id: &str) -> Result<(), Refusal> {
        let World { cloud, referee, .. } = self.world;
        let Some(object) = cloud.get(id) else {
            return Ok(());
        };
        referee.check_owner(owner, id, &object);
        self.admit(&Fields::default())?;
        if let Some(user) = cloud.users_of(id).first() {
            referee.note_blocked(id);
            return Err(format!("DependencyViolation: {id} is in use by {user}"));
        }
        referee.note_deletion(id);
        self.write(id, None);
        Ok(())
    }

    /// Refuses by chance, and refuses references to what the cloud does not see.
    fn admit(&self, fields: &Fields) -> Result<(), Refusal> {
        let (world, dice) = (self.world, &self.world.dice);
        let unknown = |id: &str| format!("InvalidReference: nothing has the id {id}");
        if dice.chance(world.weather.get().refusal) {
            let words = match dice.chance(30) {
                true => unknown("mistyped"),
                false => "LimitExceeded: the quota is spent".into(),
            };
            return Err(self.for_real(words));
        }
        let is_missing = |id: &&str| world.cloud.get(id).is_none() || self.see(id).is_none();
        let Some(missing) = fields.references().find(is_missing) else {
            return Ok(());
        };
        world.referee.note_surprise();
        Err(unknown(missing))
    }

    fn for_real(&self, words: Refusal) -> Refusal {
        self.world.referee.note_real_error();
        words
    }

    /// Decides that someone else has had an object of this name all along. No read can have told
    /// otherwise, since the name is new.
    fn maybe_add_namesake(&self, fields: &Fields) {
        let World { cloud, dice, .. } = self.world;
        let happens = dice.chance(self.world.weather.get().namesake);
        if !happens || !cloud.ids_ever_named(self.kind, &fields.name).is_empty() {
            return;
        }
        let mut fields = fields.clone();
        if dice.chance(70) {
            fields.note = "foreign".into();
        }
        let id = self.new_id(&fields);
        (self.world).tell(format_args!("someone else has {id} {fields}"));
        let object = Remote::new(self.kind, fields, None);
        cloud.write(&id, Some(object), Lag::default());
    }

    fn new_id(&self, fields: &Fields) -> String {
        match self.kind.naming() {
            Naming::Name => fields.name.clone(),
            Naming::Server => format!("obj-{:010x}", self.world.dice.number() >> 24),
            Naming::Digest => fields.digest(),
        }
    }

    fn see(&self, id: &str) -> Option<(Kind, Fields)> {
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
        world.cloud.write(id, object, lag);
    }
}
