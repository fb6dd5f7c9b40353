//! What an attempt at a plan has decided so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::address::{AbsResource, ModuleInstance, ResourceInstance};
use firma_state::DeposedKey;
use firma_value::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::{BlockInstance, Scope};
use crate::graph::ResourceId;
use crate::objects::Known;
use crate::plan::{Action, Change};

#[derive(Default)]
pub(super) struct Decisions {
    /// By instance and deposed key. The boxes keep the map's nodes small.
    pub(super) changes: BTreeMap<(ResourceInstance, Option<DeposedKey>), Box<Change>>,
    pub(super) drift: BTreeMap<ResourceInstance, Change>,
    /// Instances that were looked at only for their value.
    pub(super) bystanders: BTreeMap<ResourceInstance, Known>,
    /// The values of the root module's outputs.
    pub(super) outputs: FxHashMap<Arc<str>, Value>,
    /// The resources of which an instance is updated or replaced.
    pub(super) updated: FxHashSet<AbsResource>,
    /// Each resource that has changes, with every module instance that those lie in or below.
    pending: FxHashSet<(ResourceId, ModuleInstance)>,
}

impl Decisions {
    /// The change to the current object of an instance.
    pub(super) fn change_of(&self, address: &ResourceInstance) -> Option<&Change> {
        self.changes.get(&(address.clone(), None)).map(|it| &**it)
    }

    pub(super) fn add(&mut self, change: Change) {
        if change.action == Action::Update || change.action.is_replace() {
            self.updated.insert(change.address.abs_resource());
        }
        let key = (change.address.clone(), change.deposed.clone());
        self.changes.insert(key, Box::new(change));
    }

    pub(super) fn mark_pending(&mut self, block: &BlockInstance) {
        let frames = block.frame.lineage();
        (self.pending).extend(frames.map(|frame| (block.resource, frame.address.clone())));
    }

    /// Whether `resource` has changes in the innermost module instance that also holds `scope`.
    pub(super) fn is_pending(&self, resource: ResourceId, scope: &Scope<'_>) -> bool {
        let graph = scope.eval.graph;
        let path = &graph.resource(resource).address.module;
        let mut frames = scope.frame.lineage();
        let shared = frames.find(|frame| path.starts_with(&graph.module(frame.module).path));
        shared.is_some_and(|it| self.pending.contains(&(resource, it.address.clone())))
    }

    /// Forgets what a destroy has only estimated. The objects that it has read stay.
    pub(super) fn forget_estimates(&mut self) {
        self.pending.clear();
        self.updated.clear();
    }
}
