//! Places deletions among the other steps of an apply, by the dependencies in the state.
//!
//! An object is deleted before those that it rests on are deleted or changed, and before what
//! rested on it is changed. With `create_before_destroy` it is deleted after all those changes.
//!
//! Dependencies name blocks, so steps are ordered in batches, each between two joins. Where
//! blocks rest on each other in a ring, the ids in their objects tell the order of the deletions.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::{ConfigResource, Mode, ModuleInstance, ProviderConfig, ProviderSource};
use firma_converge::recipe::{Habits, Recipes};
use firma_value::Value;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxBuildHasher;

use super::{Applier, mentions};
use crate::graph::Graph;
use crate::pass::Settings;
use crate::plan::{Action, Change, Plan};
use crate::schedule::{StepId, Strength};
use crate::walk::{Task, Walk};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Write,
    DeleteEarly,
    /// An early deletion that waits until the values are known which may force it.
    DeleteIfForced,
    DeleteLate,
}

/// A block, one instance of its module (or all), and what is done there.
type Key = (ConfigResource, Option<ModuleInstance>, Role);

/// The steps that have one [`Key`].
struct Batch {
    before: StepId,
    after: StepId,
    provider: ProviderConfig,
    /// The distinct lists of what its objects rest on, by the state.
    stored: Vec<Arc<[ConfigResource]>>,
    /// Its deletions, each with its object.
    deleted: Vec<(StepId, Value)>,
}

#[derive(Default)]
pub(super) struct DeletionOrder(BTreeMap<Key, Batch>);

impl DeletionOrder {
    /// Puts the steps of `change` into their batches.
    pub(super) fn add(
        &mut self,
        walk: &Walk<'_, Applier<'_>>,
        plan: &Plan,
        change: &Change,
        (write, delete): (Option<StepId>, Option<StepId>),
        is_undecided: bool,
    ) {
        let address = &change.address;
        let stored = plan.prior_state.object(address, change.deposed.as_ref());
        let is_late = match change.action {
            Action::Delete => {
                change.deposed.is_some() || stored.is_some_and(|it| it.create_before_destroy)
            }
            action => action == Action::CreateThenDelete,
        };
        let deletion = match (is_late, is_undecided) {
            (true, _) => Role::DeleteLate,
            (false, true) => Role::DeleteIfForced,
            (false, false) => Role::DeleteEarly,
        };
        let write = write
            .filter(|_| change.action != Action::NoOp && address.resource.mode == Mode::Managed);

        for (step, role) in [write.zip(Some(Role::Write)), delete.zip(Some(deletion))]
            .into_iter()
            .flatten()
        {
            for module in [None, Some(address.module.clone())] {
                let mut schedule = walk.schedule();
                let batch = self
                    .0
                    .entry((address.config(), module, role))
                    .or_insert_with(|| Batch {
                        before: schedule.add(Task::Join),
                        after: schedule.add(Task::Join),
                        provider: change.provider.clone(),
                        stored: Vec::new(),
                        deleted: Vec::new(),
                    });
                schedule.order(batch.before, step, Strength::Required);
                schedule.order(step, batch.after, Strength::Required);
                if role != Role::Write {
                    batch.deleted.push((step, change.before.clone()));
                }
                let dependencies = stored.map(|it| &it.dependencies);
                batch.stored.extend(
                    dependencies
                        .filter(|it| !batch.stored.contains(it))
                        .cloned(),
                );
            }
        }
    }

    /// The joins that end the batches in which `change` deletes, and those of the deletions that
    /// wait for it.
    pub(super) fn after_deletion(&self, change: &Change) -> impl Iterator<Item = StepId> {
        let (block, module) = (change.address.config(), &change.address.module);
        let batches_of = |block: &ConfigResource| {
            let keys = [None, Some(module.clone())].map(|it| (block.clone(), it));
            let batches = keys.into_iter().flat_map(|(block, module)| {
                let key = |role| (block.clone(), module.clone(), role);
                self.0.range(key(Role::DeleteEarly)..=key(Role::DeleteLate))
            });
            batches.map(|(_, batch)| batch)
        };
        let lists = batches_of(&block).flat_map(|batch| &batch.stored);
        let used = lists.flat_map(|list| list.iter()).flat_map(&batches_of);
        let joins = batches_of(&block).chain(used).map(|batch| batch.after);
        joins.collect::<Vec<_>>().into_iter()
    }

    /// The blocks that rest on each other in a ring, by the state and the configuration together.
    fn entangled<'a>(&'a self, graph: &'a Graph) -> BTreeSet<&'a ConfigResource> {
        let mut rests_on = DiGraphMap::<_, (), FxBuildHasher>::default();
        for ((block, ..), batch) in self.0.iter().filter(|((_, it, _), _)| it.is_none()) {
            let declared = graph.resource_at(block).map(|it| &it.dependencies);
            let lists = batch.stored.iter().chain(declared);
            rests_on.extend(lists.flat_map(|list| list.iter()).map(|used| (block, used)));
        }
        let rings = kosaraju_scc(&rests_on).into_iter();
        rings.filter(|ring| ring.len() > 1).flatten().collect()
    }

    /// The habits of the providers of `blocks`. The built-in recipes are read only if there are
    /// any.
    fn habits(
        &self,
        settings: &Settings,
        blocks: &BTreeSet<&ConfigResource>,
    ) -> BTreeMap<&ProviderSource, Habits> {
        let batches = self
            .0
            .iter()
            .filter(|((block, ..), _)| blocks.contains(block));
        let sources: BTreeSet<_> = batches.map(|(_, it)| &it.provider.source).collect();
        let built_in = || Rc::new(Recipes::built_in().unwrap_or_default());
        let recipes = LazyCell::new(|| settings.recipes.clone().unwrap_or_else(built_in));
        (sources.into_iter())
            .map(|it| (it, recipes.habits(it)))
            .collect()
    }

    pub(super) fn order(&self, walk: &Walk<'_, Applier<'_>>) {
        let entangled = self.entangled(walk.pass.graph);
        let habits = self.habits(walk.pass.settings, &entangled);
        for ((block, module, role), batch) in
            self.0.iter().filter(|((_, module, _), _)| module.is_some())
        {
            // What only the configuration says is not true of the objects yet, and may give way.
            let declared = walk
                .pass
                .graph
                .resource_at(block)
                .map(|it| &it.dependencies);
            let declared = declared.filter(|it| !batch.stored.contains(it));
            let stored = batch.stored.iter().map(|list| (list, Strength::Required));
            for (list, most) in stored.chain(declared.zip(Some(Strength::Customary))) {
                for dependency in list.iter().filter(|it| *it != block) {
                    // Within one module, only the same instance of that module is meant.
                    let module = module.clone().filter(|_| dependency.module == block.module);
                    let key = |role| (dependency.clone(), module.clone(), role);
                    for ((.., its_role), its_batch) in
                        self.0.range(key(Role::Write)..=key(Role::DeleteLate))
                    {
                        let mut most = most.min(firmness(block, *role, its_batch));
                        if entangled.contains(block) && entangled.contains(dependency) {
                            let [ours, theirs] = [batch, its_batch]
                                .map(|it| (&it.deleted[..], &habits[&it.provider.source]));
                            for (user, used) in mentions::among(ours, theirs) {
                                walk.schedule().order(user, used, Strength::ShownByIds);
                                most = most.min(Strength::Preferred);
                            }
                        }
                        if let Some((first, then, strength)) =
                            rule((*role, batch), (*its_role, its_batch))
                        {
                            walk.schedule()
                                .order(first.after, then.before, strength.min(most));
                        }
                    }
                }
            }
        }
    }
}

/// How far the state's word counts that `block` rests on the objects of `used`. An apply that
/// reversed a dependency and failed half-way leaves each of two blocks resting on the other.
fn firmness(block: &ConfigResource, role: Role, used: &Batch) -> Strength {
    match (used.stored.iter().any(|list| list.contains(block)), role) {
        (false, _) => Strength::Required,
        // A deposed object has not been changed since, so what it rests on is still true.
        (true, Role::DeleteLate) => Strength::Preferred,
        (true, _) => Strength::Customary,
    }
}

/// Which of two batches goes first, where the objects of `user` rest on those of `used`.
fn rule<'a>(
    user: (Role, &'a Batch),
    used: (Role, &'a Batch),
) -> Option<(&'a Batch, &'a Batch, Strength)> {
    let ((user_role, user), (used_role, used)) = (user, used);
    Some(match (user_role, used_role) {
        (Role::Write, Role::Write) => return None,
        // Its values come of those very changes.
        (Role::DeleteIfForced, Role::Write | Role::DeleteEarly) => return None,
        (Role::Write, Role::DeleteEarly | Role::DeleteIfForced) => {
            (used, user, Strength::Customary)
        }
        (Role::Write, Role::DeleteLate) => (user, used, Strength::Preferred),
        (Role::DeleteEarly, Role::Write) => (user, used, Strength::UnlessBlocked),
        (Role::DeleteLate, Role::Write) => (used, user, Strength::Customary),
        // The user's provider may be configured from the very object that is being replaced.
        _ if user.provider != used.provider => (user, used, Strength::Preferred),
        _ => (user, used, Strength::Required),
    })
}
