//! Places deletions among the other steps of an apply, by the dependencies in the state.
//!
//! An object is deleted before those that it rests on are deleted or changed, and before what
//! rested on it is changed. With `create_before_destroy` it is deleted after all those changes.
//!
//! Dependencies name blocks, so steps are ordered in teams, each between two joins. Where
//! blocks rest on each other in a ring, the ids in their objects tell the order of the deletions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::address::{ConfigResource, Mode, ModuleInstance, ProviderConfig};
use firma_value::Value;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxBuildHasher;

use super::{Applier, mentions};
use crate::graph::Graph;
use crate::schedule::{Bond, StepId};
use crate::walk::{Task, Walk};
use crate::{Action, Change, Plan};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Write,
    DeleteEarly,
    DeleteLate,
}

/// A block, one instance of its module (or all), and what is done there.
type Key = (ConfigResource, Option<ModuleInstance>, Role);

struct Team {
    before: StepId,
    after: StepId,
    provider: ProviderConfig,
    /// The distinct lists of what its objects rest on, by the state.
    stored: Vec<Arc<[ConfigResource]>>,
    /// Its deletions, each with its object.
    deleted: Vec<(StepId, Value)>,
}

#[derive(Default)]
pub(super) struct Teams(BTreeMap<Key, Team>);

impl Teams {
    /// Puts the steps of `change` into their teams.
    pub(super) fn enrol(
        &mut self,
        walk: &Walk<'_, Applier<'_>>,
        plan: &Plan,
        change: &Change,
        write: Option<StepId>,
        delete: Option<StepId>,
    ) {
        let address = &change.address;
        let stored = plan.prior_state.object(address, change.deposed.as_ref());
        let is_late = match change.action {
            Action::Delete => {
                change.deposed.is_some() || stored.is_some_and(|it| it.create_before_destroy)
            }
            action => action == Action::CreateThenDelete,
        };
        let deletion = if is_late {
            Role::DeleteLate
        } else {
            Role::DeleteEarly
        };
        let write = write
            .filter(|_| change.action != Action::NoOp && address.resource.mode == Mode::Managed);

        for (step, role) in [write.zip(Some(Role::Write)), delete.zip(Some(deletion))]
            .into_iter()
            .flatten()
        {
            for module in [None, Some(address.module.clone())] {
                let mut schedule = walk.schedule();
                let team = self
                    .0
                    .entry((address.config(), module, role))
                    .or_insert_with(|| Team {
                        before: schedule.add(Task::Join),
                        after: schedule.add(Task::Join),
                        provider: change.provider.clone(),
                        stored: Vec::new(),
                        deleted: Vec::new(),
                    });
                schedule.order(team.before, step, Bond::Required);
                schedule.order(step, team.after, Bond::Required);
                if role != Role::Write {
                    team.deleted.push((step, change.before.clone()));
                }
                let dependencies = stored.map(|it| &it.dependencies);
                team.stored
                    .extend(dependencies.filter(|it| !team.stored.contains(it)).cloned());
            }
        }
    }

    /// The joins that end the teams in which `change` deletes early, and those of the early
    /// deletions that wait for it.
    pub(super) fn after_deletion(&self, change: &Change) -> impl Iterator<Item = StepId> {
        let (block, module) = (change.address.config(), &change.address.module);
        let teams_of = |block: &ConfigResource| {
            let keys =
                [None, Some(module.clone())].map(|it| (block.clone(), it, Role::DeleteEarly));
            keys.into_iter().filter_map(|key| self.0.get(&key))
        };
        let lists = teams_of(&block).flat_map(|team| &team.stored);
        let used = lists.flat_map(|list| list.iter()).flat_map(&teams_of);
        let joins = teams_of(&block).chain(used).map(|team| team.after);
        joins.collect::<Vec<_>>().into_iter()
    }

    /// The blocks that rest on each other in a ring, by the state and the configuration together.
    fn entangled<'a>(&'a self, graph: &'a Graph) -> BTreeSet<&'a ConfigResource> {
        let mut rests_on = DiGraphMap::<_, (), FxBuildHasher>::default();
        for ((block, ..), team) in self.0.iter().filter(|((_, it, _), _)| it.is_none()) {
            let declared = graph.resource_at(block).map(|it| &it.dependencies);
            let lists = team.stored.iter().chain(declared);
            rests_on.extend(lists.flat_map(|list| list.iter()).map(|used| (block, used)));
        }
        let rings = kosaraju_scc(&rests_on).into_iter();
        rings.filter(|ring| ring.len() > 1).flatten().collect()
    }

    pub(super) fn order(&self, walk: &Walk<'_, Applier<'_>>) {
        let entangled = self.entangled(walk.run.graph);
        for ((block, module, role), team) in
            self.0.iter().filter(|((_, module, _), _)| module.is_some())
        {
            // What only the configuration says is not true of the objects yet, and may give way.
            let declared = walk.run.graph.resource_at(block).map(|it| &it.dependencies);
            let declared = declared.filter(|it| !team.stored.contains(it));
            let stored = team.stored.iter().map(|list| (list, Bond::Required));
            for (list, most) in stored.chain(declared.zip(Some(Bond::Customary))) {
                for dependency in list.iter().filter(|it| *it != block) {
                    // Within one module, only the same instance of that module is meant.
                    let module = module.clone().filter(|_| dependency.module == block.module);
                    let key = |role| (dependency.clone(), module.clone(), role);
                    for ((.., its_role), its_team) in
                        self.0.range(key(Role::Write)..=key(Role::DeleteLate))
                    {
                        let mut most = most.min(firmness(block, *role, its_team));
                        if entangled.contains(block) && entangled.contains(dependency) {
                            for (user, used) in mentions::among(&team.deleted, &its_team.deleted) {
                                walk.schedule().order(user, used, Bond::Evident);
                                most = most.min(Bond::Preferred);
                            }
                        }
                        if let Some((first, then, bond)) =
                            rule((*role, team), (*its_role, its_team))
                        {
                            walk.schedule()
                                .order(first.after, then.before, bond.min(most));
                        }
                    }
                }
            }
        }
    }
}

/// How far the state's word counts that `block` rests on the objects of `used`. An apply that
/// reversed a dependency and failed half-way leaves each of two blocks resting on the other.
fn firmness(block: &ConfigResource, role: Role, used: &Team) -> Bond {
    match (used.stored.iter().any(|list| list.contains(block)), role) {
        (false, _) => Bond::Required,
        // A deposed object has not been changed since, so what it rests on is still true.
        (true, Role::DeleteLate) => Bond::Preferred,
        (true, _) => Bond::Customary,
    }
}

/// Which of two teams goes first, where the objects of `user` rest on those of `used`.
fn rule<'a>(user: (Role, &'a Team), used: (Role, &'a Team)) -> Option<(&'a Team, &'a Team, Bond)> {
    let ((user_role, user), (used_role, used)) = (user, used);
    Some(match (user_role, used_role) {
        (Role::Write, Role::Write) => return None,
        (Role::Write, Role::DeleteEarly) => (used, user, Bond::Customary),
        (Role::Write, Role::DeleteLate) => (user, used, Bond::Preferred),
        (Role::DeleteEarly, Role::Write) => (user, used, Bond::Prudent),
        (Role::DeleteLate, Role::Write) => (used, user, Bond::Customary),
        // The user's provider may be configured from the very object that is being replaced.
        _ if user.provider != used.provider => (user, used, Bond::Preferred),
        _ => (user, used, Bond::Required),
    })
}
