//! Which resources give an expression or a node its value.

use std::collections::BTreeSet;

use firma_config::Reference;
use firma_config::address::Mode;
use firma_syntax::Expr;
use rustc_hash::FxHashSet;

use super::link::need_of;
use super::{Graph, Kind, ModuleId, NodeId, ResourceId, ResourceNode};

impl Graph {
    /// The nodes that `expr`, which stands in `module`, refers to.
    pub(crate) fn named_by(&self, module: ModuleId, expr: &Expr) -> Vec<NodeId> {
        let references = expr.traversals().into_iter();
        let references = references.filter_map(|it| Reference::parse(it).ok());
        let needs = references.filter_map(|it| need_of(self, module, &it.subject));
        needs.map(|need| need.node).collect()
    }

    /// The nodes without which no deletion of `resource` can be planned: what its `prevent_destroy`
    /// refers to, and the actions that a deletion sets off.
    pub(crate) fn deletion_needs(&self, resource: &ResourceNode) -> Vec<NodeId> {
        let (lifecycle, module) = (&resource.block.lifecycle, resource.module);
        let triggers = lifecycle.action_triggers.iter();
        let triggers = triggers.filter(|it| it.events.iter().any(|event| event.is_destroy()));
        let references = triggers.flat_map(|it| &it.actions);
        let keys = references.clone().filter_map(|it| it.key.as_ref());
        let actions = references.filter_map(|it| Some(self.resource_in(module, &it.action)?.end));
        let exprs = lifecycle.prevent_destroy.iter().chain(keys);
        exprs
            .flat_map(|it| self.named_by(module, it))
            .chain(actions)
            .collect()
    }

    /// The nearest resources behind `nodes` that `accept` takes, with no other stored one between.
    ///
    /// A module's `for_each` and `depends_on` stand behind all that is in it, so they are followed
    /// only if nothing else is found.
    pub(crate) fn sources(
        &self,
        nodes: &[NodeId],
        accept: impl Fn(ResourceId) -> bool,
    ) -> BTreeSet<ResourceId> {
        let nearest = self.nearest_sources(nodes, &accept, false);
        match nearest.is_empty() {
            true => self.nearest_sources(nodes, &accept, true),
            false => nearest,
        }
    }

    /// The same, with a choice of whether it `follows_calls`.
    pub(crate) fn nearest_sources(
        &self,
        nodes: &[NodeId],
        accept: impl Fn(ResourceId) -> bool,
        follows_calls: bool,
    ) -> BTreeSet<ResourceId> {
        let (mut pending, mut seen) = (nodes.to_vec(), FxHashSet::default());
        let mut found = BTreeSet::new();
        while let Some(id) = pending.pop() {
            match self.node(id).kind {
                _ if !seen.insert(id) => {}
                Kind::CallStart(_) if !follows_calls => {}
                Kind::ResourceEnd(it)
                    if self.resource(it).address.resource.mode != Mode::Ephemeral =>
                {
                    found.extend(accept(it).then_some(it));
                }
                _ => pending.extend(self.node(id).needs.iter().map(|need| need.node)),
            }
        }
        found
    }

    /// All the resources that the provider configuration at `node` rests on, directly or not.
    pub(crate) fn behind_provider(&self, node: NodeId) -> BTreeSet<ResourceId> {
        let mut all = self.sources(&[node], |_| true);
        let further = all.iter().flat_map(|it| self.upstream_of(*it));
        all.extend(further.collect::<Vec<_>>());
        all
    }

    /// The `dependencies` of a resource.
    pub(crate) fn upstream_of(&self, resource: ResourceId) -> impl Iterator<Item = ResourceId> {
        let dependencies = self.resource(resource).dependencies.iter();
        dependencies.filter_map(|it| Some(self.resource_at(it)?.id))
    }
}
