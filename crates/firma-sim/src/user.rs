//! What people do to the cloud and the journal by hand.

use std::collections::BTreeSet;
use std::rc::Rc;

use firma_journal::{Intent, Write};
use firma_run::{Access, OpenState, Project};

use crate::Doubt;
use crate::blueprint::Blueprint;
use crate::cloud::{Kind, Naming, Progress, Remote};
use crate::referee::{Obstacles, owner_of, stored_members};
use crate::weather::Lag;
use crate::world::World;

/// Answers each create in doubt truthfully, as `firma journal -id` and `-absent` do. An
/// object that is half made may be deleted by hand first. One that has been set aside is deposed.
pub(crate) async fn answer_doubts(
    world: &World,
    project: &Project,
    doubts: &[String],
) -> Option<()> {
    let open = project.open_state(Access::Write, Rc::new(())).await.ok()?;
    let held = world.referee.check_holdings(&world.cloud, &open.state());
    let mut intents = Vec::from_iter(open.journal().unsettled().into_iter().map(|it| it.1));
    intents.retain(|it| it.write == Write::Create);
    intents.sort_by_key(Intent::order_of_asking);
    let watched = intents.iter().filter_map(watched_id).collect::<Vec<_>>();
    let mut asked = BTreeSet::new();
    for intent in &intents {
        let ending = format!(" of {} is in doubt", intent.address);
        let is_named = doubts.iter().any(|it| it.ends_with(&ending));
        // `firma journal` settles the first doubt of an instance.
        if !asked.insert(&intent.address) || (intent.findings.evidence.is_empty() && !is_named) {
            continue;
        }
        let (address, owner) = (&intent.address, Some(owner_of(&intent.address)));
        let Some(kind) = Kind::named(&address.resource.type_name) else {
            take_back_members(world, &open, intent);
            open.resolve(address, None).await.ok()?;
            continue;
        };
        let is_meant = |id: &str| match watched_id(intent) {
            Some(its_id) => id == its_id,
            None => !watched.contains(&id),
        };
        let mut id = (world.cloud)
            .ids(|id, it| it.owner == owner && !held.contains_key(id) && is_meant(id))
            .pop();
        world.referee.note_answered_doubt(Doubt {
            kind: kind.description(),
            acknowledged: intent.findings.acknowledged,
            exists: id.is_some(),
        });
        let is_useless = |it: Remote| is_given_up(world, &it);
        if let Some(id) = id.take_if(|id| world.cloud.get(id).is_some_and(is_useless)) {
            world.tell(format_args!("the user deletes {id}, which is half made"));
            world.cloud.write(&id, None, Lag::default());
        }
        world.tell(format_args!("the user says that {address} is {id:?}"));
        id.iter().for_each(|id| world.referee.note_named(id));
        open.resolve(address, id.as_deref()).await.ok()?;
    }
    for duplicate in open.journal().duplicates() {
        let id = duplicate.object.and_then(|it| it.id());
        if let Some(id) = id.filter(|id| !held.contains_key(id)) {
            world.tell(format_args!("the user says that {id} is a second object"));
            open.depose_duplicate(&duplicate.address).await.ok()?;
        }
    }
    Some(())
}

/// A user sees that an object has failed or is not ready, and often overlooks what it lacks.
fn is_given_up(world: &World, object: &Remote) -> bool {
    let is_ready = !object.rollout.is_create || object.rollout.progress() == Progress::Ready;
    let may_lack = object.lacks_step || world.cloud.traits(object.kind).has_secret;
    !is_ready || (may_lack && world.dice.chance(50))
}

/// Removes what a create in doubt has added to a collection, unless the state holds it.
fn take_back_members(world: &World, open: &OpenState, intent: &Intent) {
    let added = world.referee.members_created_by(&owner_of(&intent.address));
    for member in added.difference(&stored_members(&open.state())) {
        world.tell(format_args!("the user removes {member:?}"));
        world.cloud.members.borrow_mut().remove(member);
    }
    world.tell(format_args!(
        "the user says that {} is absent",
        intent.address
    ));
}

/// The id of an object that has left the state, and that firma still looks for.
fn watched_id(intent: &Intent) -> Option<&str> {
    let findings = &intent.findings;
    findings.id.as_deref().filter(|_| findings.presumed_gone)
}

/// Someone deletes an object of ours, or changes its note.
pub(crate) fn meddle(world: &World) {
    let World { cloud, dice, .. } = world;
    // No read would ever show what is done to a grant.
    let ids = cloud.ids(|_, it| it.owner.is_some() && it.kind != Kind::Grant);
    let Some((id, mut object)) = dice.pick(&ids).and_then(|id| Some((id, cloud.get(id)?))) else {
        return;
    };
    world.referee.note_surprise();
    let lag = world.weather.get().lag(dice);
    if cloud.users_of(id).is_empty() && dice.chance(70) {
        world.tell(format_args!("someone deletes {id}; lag {:?}", lag.lasts));
        world.referee.note_deletion(id);
        cloud.write(id, None, lag);
    } else if object.kind.naming() != Naming::Digest {
        world.tell(format_args!("someone changes {id}; lag {:?}", lag.lasts));
        world.referee.note_meddling(id);
        object.unchanged.get_or_insert(object.fields.clone());
        object.fields.note = "changed".into();
        cloud.write(id, Some(object), lag);
    }
}

/// Foreign objects hold names and parents that the configuration needs.
pub(crate) fn have_namesakes_removed(world: &World) {
    for id in world.cloud.ids(|_, it| it.owner.is_none()) {
        world.tell(format_args!("someone else deletes their {id}"));
        world.cloud.write(&id, None, Lag::default());
    }
}

/// Mends what no order of the planned changes can get past. False if there is no such thing.
pub(crate) fn clear(world: &World, blueprint: &mut Blueprint, obstacles: &Obstacles) -> bool {
    for address in &obstacles.own_names {
        blueprint.rename(&address.resource.name, &world.dice);
    }
    let linked = (world.cloud).ids(|_, it| obstacles.in_use.contains(&it.fields.link));
    for id in &linked {
        world.tell(format_args!("the user takes the link off {id}"));
        let object = world.cloud.get(id).map(|mut object| {
            object.fields.link.clear();
            object
        });
        world.cloud.write(id, object, Lag::default());
    }
    // An object whose key is unknown cannot be deleted ahead of the parent that gives it that key.
    let had_unknown_keys =
        !obstacles.in_use.is_empty() && linked.is_empty() && blueprint.write_keys_out();
    !obstacles.own_names.is_empty() || !linked.is_empty() || had_unknown_keys
}
