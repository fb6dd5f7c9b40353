//! What an attempt at a plan has decided so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::address::{AbsResource, ModuleInstance, ResourceInstance};
use firma_state::DeposedKey;
use firma_value::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::{BlockInstance, Frame};
use crate::graph::{Graph, ResourceId};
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
    /// Those of which an instance is created that has no object.
    pub(super) added: FxHashSet<AbsResource>,
    /// Each resource that has changes, with every module instance that those lie in or below.
    pending: Marked,
    /// The same for those of which an object is created.
    created: Marked,
    /// The replacements to remember, each with its triggers.
    pub(super) owed: BTreeMap<ResourceInstance, Vec<AbsResource>>,
}

#[derive(Default)]
struct Marked(FxHashSet<(ResourceId, ModuleInstance)>);

impl Marked {
    fn add(&mut self, block: &BlockInstance) {
        let frames = block.frame.lineage();
        (self.0).extend(frames.map(|frame| (block.resource, frame.address.clone())));
    }

    /// Whether it has `resource` in the innermost module instance that also holds `frame`.
    fn has(&self, graph: &Graph, resource: ResourceId, frame: &Frame) -> bool {
        let path = &graph.resource(resource).address.module;
        let mut frames = frame.lineage();
        let shared = frames.find(|frame| path.starts_with(&graph.module(frame.module).path));
        shared.is_some_and(|it| self.0.contains(&(resource, it.address.clone())))
    }
}

impl Decisions {
    /// The change to the current object of an instance.
    pub(super) fn change_of(&self, address: &ResourceInstance) -> Option<&Change> {
        self.changes.get(&(address.clone(), None)).map(|it| &**it)
    }

    pub(super) fn add(&mut self, change: Change) {
        if change.action == Action::Update || change.action.is_replace() {
            self.updated.insert(change.address.abs_resource());
        } else if change.action == Action::Create {
            self.added.insert(change.address.abs_resource());
        }
        let key = (change.address.clone(), change.deposed.clone());
        self.changes.insert(key, Box::new(change));
    }

    pub(super) fn mark_pending(&mut self, block: &BlockInstance) {
        self.pending.add(block);
    }

    pub(super) fn mark_created(&mut self, block: &BlockInstance) {
        self.created.add(block);
    }

    /// Whether `resource` has changes in the innermost module instance that also holds `frame`.
    pub(super) fn is_pending(&self, graph: &Graph, resource: ResourceId, frame: &Frame) -> bool {
        self.pending.has(graph, resource, frame)
    }

    /// Whether one of those changes creates an object.
    pub(super) fn is_created(&self, graph: &Graph, resource: ResourceId, frame: &Frame) -> bool {
        self.created.has(graph, resource, frame)
    }

    /// Forgets what a destroy has only estimated. The objects that it has read stay.
    pub(super) fn forget_estimates(&mut self) {
        self.pending.0.clear();
        self.updated.clear();
    }
}
