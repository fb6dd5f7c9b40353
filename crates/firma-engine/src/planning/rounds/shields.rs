//! The instances that could be planned, and must wait all the same: a create in doubt, and a
//! deletion of what an object that waits or is in doubt may rest on.
//!
//! These show only in a whole plan, which is then made again without them.

use std::collections::BTreeMap;
use std::rc::Rc;

use firma_config::address::{ConfigResource, ResourceInstance};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::applying::is_inert;
use crate::pass::Pass;
use crate::plan::{Action, Change, Obstacle, ObstacleKind, Plan};

#[derive(Default)]
pub(in crate::planning) struct Shields(BTreeMap<ResourceInstance, Rc<Obstacle>>);

/// A create in doubt, with the blocks that it depended on when it was sent.
pub(in crate::planning) type Doubt = (ResourceInstance, Vec<ConfigResource>);

/// Blocks, each with the obstacle of an object that rests on it.
type Needed<'a> = FxHashMap<&'a ConfigResource, Rc<Obstacle>>;

impl Shields {
    /// What `address` waits for.
    pub(in crate::planning) fn of(&self, address: &ResourceInstance) -> Option<Rc<Obstacle>> {
        self.0.get(address).cloned()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (&ResourceInstance, &Rc<Obstacle>)> {
        self.0.iter()
    }

    /// Adds what `plan` must leave alone, and says whether there was any.
    pub(in crate::planning) fn extend(
        &mut self,
        pass: &Pass<'_>,
        plan: &Plan,
        doubts: &[Doubt],
    ) -> bool {
        let (before, mut under_doubts) = (self.0.len(), Needed::default());
        for (address, dependencies) in doubts {
            let obstacle = Rc::new(Obstacle {
                subject: address.to_string(),
                kind: ObstacleKind::InDoubt,
                awaited: Vec::new(),
            });
            under_doubts.extend(dependencies.iter().map(|it| (it, obstacle.clone())));
            self.0.insert(address.clone(), obstacle);
        }
        self.shield(
            &under_doubts,
            plan.changes.iter().filter(|it| it.action.deletes()),
        );
        if !plan.waiting.is_empty() {
            self.shield(&under_waiting(plan), dispensable(pass, plan).into_iter());
        }
        self.0.len() > before
    }

    fn shield<'a>(&mut self, needed: &Needed<'_>, changes: impl Iterator<Item = &'a Change>) {
        for change in changes {
            if let Some(obstacle) = needed.get(&change.address.config()) {
                (self.0.entry(change.address.clone())).or_insert_with(|| obstacle.clone());
            }
        }
    }
}

/// What the stored objects that wait rest on.
fn under_waiting(plan: &Plan) -> Needed<'_> {
    let mut waiting = FxHashMap::default();
    for group in &plan.waiting.groups {
        let obstacle = Rc::new(group.obstacle.clone());
        let blocks = group.changes.iter().map(|it| it.change.address.config());
        waiting.extend(blocks.map(|it| (it, obstacle.clone())));
    }
    let planned: FxHashSet<_> = plan.changes.iter().map(|it| &it.address).collect();
    let mut needed = Needed::default();
    for (address, _, instance) in plan.prior_state.instances() {
        if let Some(obstacle) = waiting.get(&address.config())
            && !planned.contains(&address)
        {
            let blocks = instance.objects().flat_map(|it| it.1.dependencies.iter());
            needed.extend(blocks.map(|it| (it, obstacle.clone())));
        }
    }
    needed
}

/// The replacements that delete first, and that no obstacle waits for. Other deletions are held
/// back without another attempt.
fn dispensable<'a>(pass: &Pass<'_>, plan: &'a Plan) -> Vec<&'a Change> {
    let obstacles = || plan.waiting.groups.iter().map(|it| &it.obstacle);
    // Only its provider knows what such a one waits for.
    if obstacles().any(|it| it.awaited.is_empty() && it.kind != ObstacleKind::InDoubt) {
        return Vec::new();
    }
    let names: FxHashSet<_> = obstacles().flat_map(|it| &it.awaited).collect();
    let awaited = (pass.graph.resources()).filter(|it| names.contains(&it.address.to_string()));
    let awaited: FxHashSet<_> = awaited
        .flat_map(|it| it.dependencies.iter().chain([&it.address]))
        .collect();
    let replaced = (plan.changes.iter())
        .filter(|it| it.action == Action::DeleteThenCreate && !is_inert(pass, it));
    let (urgent, mut others): (Vec<_>, Vec<_>) =
        replaced.partition(|it| awaited.contains(&it.address.config()));
    let urgent: FxHashSet<_> = urgent.iter().map(|it| it.address.config()).collect();
    // To hold one that rests on an urgent one would only put it in that one's way.
    others.retain(|it| {
        let stored = plan.prior_state.current(&it.address);
        stored.is_none_or(|it| !it.dependencies.iter().any(|block| urgent.contains(block)))
    });
    others
}
