//! What a plan leaves to a later round, and what a later round leaves as it is.
//!
//! An obstacle holds a step of the walk, and with it every step that needs that one. Held steps are
//! still evaluated, but no provider reads or plans anything for them.

pub(super) mod estimates;
pub(super) mod gathering;
pub(super) mod obstacles;
pub(super) mod settled;
pub(super) mod shields;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use firma_config::address::{ResourceInstance, Target};
use firma_state::DeposedKey;
use firma_syntax::Diagnostics;

use crate::plan::{Deferred, Obstacle, Postponed, Waiting};

/// What waits, as far as one attempt at a plan has come.
#[derive(Default)]
pub(super) struct Backlog {
    changes: BTreeMap<Rc<Obstacle>, Vec<Deferred>>,
    held: Vec<Target>,
    old_objects: BTreeSet<ResourceInstance>,
    /// The current objects whose deletion waits.
    pub(super) leftovers: BTreeSet<ResourceInstance>,
    /// The deposed ones.
    pub(super) deposed: BTreeSet<(ResourceInstance, DeposedKey)>,
    /// What each obstacle amounts to if no round can clear it.
    errors: BTreeMap<Rc<Obstacle>, Diagnostics>,
}

impl Backlog {
    pub(super) fn held(&self) -> &[Target] {
        &self.held
    }

    /// Also gives the errors for a plan that makes no progress.
    pub(super) fn finish(self) -> (Waiting, Diagnostics) {
        let groups = self.changes.into_iter().map(|(obstacle, mut changes)| {
            changes.sort_by(|a, b| a.change.address.cmp(&b.change.address));
            let obstacle = Rc::unwrap_or_clone(obstacle);
            Postponed { obstacle, changes }
        });
        let mut held = self.held;
        held.sort();
        held.dedup();
        let waiting = Waiting {
            groups: groups.collect(),
            held,
            old_objects: self.old_objects,
        };
        (waiting, self.errors.into_values().flatten().collect())
    }
}
