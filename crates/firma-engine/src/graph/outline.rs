//! The graph as people draw it, with the names that Terraform gives to its nodes.

use std::collections::{BTreeMap, BTreeSet};

use firma_config::Config;
use firma_config::address::{ConfigResource, ProviderConfig};
use firma_environment::Environment;
use firma_syntax::Diagnostics;

use super::{Graph, Kind, NodeId, cycle, declare, link};
use crate::providers::Servers;

/// A node of an [`Outline`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum OutlineNode {
    /// A resource, with all its instances.
    Resource(ConfigResource),
    /// Configuring a provider.
    Provider(ProviderConfig),
    /// A variable of the root module, by address.
    Input(String),
    /// Any other value, or the start of a module call, by address.
    Step(String),
    /// The end of a module call or of a provider's work, by address.
    Close(String),
}

/// Each node, and those that it needs directly.
pub type Outline = BTreeMap<OutlineNode, BTreeSet<OutlineNode>>;

/// A cycle is an error unless `with_cycles`.
pub(crate) fn outline(
    config: &Config,
    servers: &Servers,
    environment: &Environment,
    with_cycles: bool,
) -> Result<Outline, Diagnostics> {
    let mut graph = declare::declare(config, servers, environment)?;
    let mut found = Diagnostics::new();
    link::link(&mut graph, config, &mut found);
    found.into_result(())?;
    if !with_cycles {
        cycle::sort(&graph)?;
    }
    let mut outline = Outline::new();
    for id in graph.node_ids() {
        let Some(drawn) = graph.outline_node(id) else {
            continue;
        };
        let mut needs: BTreeSet<_> = graph.outline_nodes_needed(id).into_iter().collect();
        if let Kind::ResourceEnd(resource) = graph.node(id).kind {
            needs.remove(&drawn);
            let close = OutlineNode::Close(graph.resource(resource).server.address.to_string());
            outline.entry(close).or_default().insert(drawn.clone());
        }
        outline.entry(drawn).or_default().extend(needs);
    }
    Ok(outline)
}

impl Graph {
    fn outline_node(&self, id: NodeId) -> Option<OutlineNode> {
        let node = self.node(id);
        Some(match &node.kind {
            Kind::ResourceStart(it) | Kind::ResourceEnd(it) => {
                OutlineNode::Resource(self.resource(*it).address.clone())
            }
            Kind::Provider(server, _) => OutlineNode::Provider(server.address.clone()),
            Kind::CallEnd(child) => OutlineNode::Close(self.module(*child).path.to_string()),
            Kind::Variable(_) if self.module(node.module).path.is_root() => {
                OutlineNode::Input(self.label(id)?.0)
            }
            _ => OutlineNode::Step(self.label(id)?.0),
        })
    }

    /// Looks through the joins, which are not drawn.
    fn outline_nodes_needed(&self, id: NodeId) -> Vec<OutlineNode> {
        let of = |need: NodeId| {
            self.outline_node(need)
                .map_or_else(|| self.outline_nodes_needed(need), |it| vec![it])
        };
        self.node(id)
            .needs
            .iter()
            .flat_map(|need| of(need.node))
            .collect()
    }
}
