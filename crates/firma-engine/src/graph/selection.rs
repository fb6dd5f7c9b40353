//! Which nodes a walk visits.

use firma_config::address::{ConfigResource, ProviderConfig};
use rustc_hash::FxHashSet;

use super::targets::Targets;
use super::{Graph, Kind, ModuleId, NodeId};

/// A set of nodes that holds all that its members need.
pub(crate) struct Selection(Vec<bool>);

impl Selection {
    /// Every node.
    pub(crate) fn all(graph: &Graph) -> Self {
        Self(vec![true; graph.nodes.len()])
    }

    /// No node.
    pub(crate) fn none(graph: &Graph) -> Self {
        Self(vec![false; graph.nodes.len()])
    }

    /// The root module's variables, which every run checks.
    pub(crate) fn inputs(graph: &Graph) -> Self {
        let mut selection = Self::none(graph);
        let is_variable = |id: &NodeId| matches!(graph.node(*id).kind, Kind::Variable(_));
        selection.add(
            graph,
            graph.module(ModuleId::ROOT).nodes().filter(is_variable),
        );
        selection
    }

    /// The resources that `targets` name, and the root outputs that depend on those only. With no
    /// targets, all but the providers that no resource uses.
    pub(crate) fn targeted(graph: &Graph, targets: &Targets<'_>) -> Self {
        let is_named = |id: &NodeId| match graph.node(*id).kind {
            Kind::Provider(..) => false,
            _ if targets.is_empty() => true,
            Kind::ResourceEnd(resource) => targets.touches(&graph.resource(resource).address),
            Kind::Check(_) => targets.touches_module(&graph.module(graph.node(*id).module).path),
            _ => false,
        };
        let mut selection = Self::inputs(graph);
        selection.add(graph, graph.node_ids().filter(is_named));

        let follows = graph.root_outputs().filter_map(|(id, _, sources)| {
            let mut ends = sources.iter().map(|source| graph.resource(*source).end);
            (!sources.is_empty() && ends.all(|end| selection.has(end))).then_some(id)
        });
        let follows: Vec<_> = follows.collect();
        selection.add(graph, follows);
        selection
    }

    /// Adds provider configurations, whose sources are canonical.
    pub(crate) fn with_providers<'a>(
        self,
        graph: &Graph,
        providers: impl IntoIterator<Item = &'a ProviderConfig>,
    ) -> Self {
        let found = providers.into_iter().filter_map(|it| graph.provider(it));
        self.with(graph, found.map(|(node, _)| *node))
    }

    pub(crate) fn with(mut self, graph: &Graph, nodes: impl IntoIterator<Item = NodeId>) -> Self {
        self.add(graph, nodes);
        self
    }

    pub(crate) fn has(&self, node: NodeId) -> bool {
        self.0[node.0]
    }

    /// The resources that have `create_before_destroy`, and all that they depend on: the old object
    /// outlives the creation of the new one, and so must what it rests on.
    pub(crate) fn creating_first(&self, graph: &Graph) -> FxHashSet<ConfigResource> {
        let asking = (graph.resources.iter())
            .filter(|it| self.has(it.end) && it.block.lifecycle.create_before_destroy);
        let all = asking.flat_map(|it| it.dependencies.iter().chain([&it.address]));
        all.cloned().collect()
    }

    fn add(&mut self, graph: &Graph, nodes: impl IntoIterator<Item = NodeId>) {
        let mut pending: Vec<_> = nodes.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut self.0[node.0], true) {
                pending.extend(graph.node(node).needs.iter().map(|need| need.node));
                if let Kind::ResourceEnd(resource) = graph.node(node).kind {
                    pending.extend(graph.resource(resource).triggers);
                }
            }
        }
    }
}
