//! Works out what follows from a graph's edges for each resource.

use std::rc::Rc;
use std::sync::Arc;

use firma_config::Reference;
use firma_config::address::Mode;
use rustc_hash::FxHashMap;

use super::link::need_of;
use super::{Graph, Kind, ModuleId, NodeId, ResourceId, ResourceNode};

/// For each node, all the resources that it needs, directly or not, sorted.
type Upstream = Vec<Rc<[ResourceId]>>;

/// `sorted` has every node after those that it needs.
pub(super) fn derive(graph: &mut Graph, sorted: &[NodeId]) {
    let upstream = upstream(graph, sorted);
    let mut by_name: Vec<_> = graph.resources.iter().collect();
    by_name.sort_by_cached_key(|it| it.address.to_string());
    let mut ranks = vec![0; by_name.len()];
    for (rank, resource) in by_name.iter().enumerate() {
        ranks[resource.id.0] = rank;
    }
    // Resources that rest on the same ones share a list.
    let mut lists = FxHashMap::<_, Arc<[_]>>::default();
    for index in 0..graph.resources.len() {
        let resource = &graph.resources[index];
        let needed = &upstream[resource.start.0];
        let list = lists.entry(Rc::as_ptr(needed)).or_insert_with(|| {
            let mut needed = needed.to_vec();
            needed.retain(|id| graph.resource(*id).address.resource.mode != Mode::Action);
            needed.sort_unstable_by_key(|id| ranks[id.0]);
            let addresses = needed.iter().map(|id| graph.resource(*id).address.clone());
            addresses.collect()
        });
        let dependencies = list.clone();
        let awaits = match resource.address.resource.mode {
            Mode::Data => awaited(graph, resource, &upstream),
            Mode::Managed | Mode::Ephemeral | Mode::Action | Mode::List => Vec::new(),
        };
        graph.resources[index].dependencies = dependencies;
        graph.resources[index].awaits = awaits;
    }
    for id in graph.module(ModuleId::ROOT).nodes() {
        if let Kind::Output(..) = graph.node(id).kind {
            graph.output_sources.insert(id, upstream[id.0].clone());
        }
    }
}

fn upstream(graph: &Graph, sorted: &[NodeId]) -> Upstream {
    let mut all: Upstream = vec![Rc::default(); graph.nodes.len()];
    // Which node last listed each resource, so that a union costs no more than its parts.
    let mut listed_by = vec![None; graph.resources.len()];
    for &id in sorted {
        let node = graph.node(id);
        let own = graph.resource_ending_at(id);
        let parts = || node.needs.iter().map(|need| &all[need.node.0]);
        let members = parts().flat_map(|part| part.iter().copied()).chain(own);
        let is_new = |it: &ResourceId| listed_by[it.0].replace(id) != Some(id);
        let mut union: Vec<_> = members.filter(is_new).collect();
        let same = parts().find(|part| part.len() == union.len()).cloned();
        all[id.0] = same.unwrap_or_else(|| {
            union.sort();
            union.into()
        });
    }
    all
}

/// A data source waits for the resources that it names itself, and for all that its `depends_on`
/// and those of its modules lead to. With conditions it waits for all that it depends on, since
/// they might not hold until then.
fn awaited(graph: &Graph, data: &ResourceNode, upstream: &Upstream) -> Vec<ResourceId> {
    let needs = graph.node(data.start).needs.iter();
    let mut awaited: Vec<_> = needs
        .filter_map(|need| graph.resource_ending_at(need.node))
        .collect();
    if data.has_conditions() {
        awaited.extend(upstream[data.start.0].iter());
    }

    let mut follow = |module: ModuleId, depends_on: &[Reference]| {
        let needs = depends_on.iter();
        for need in needs.filter_map(|it| need_of(graph, module, &it.subject)) {
            match graph.resource_ending_at(need.node) {
                Some(resource) => awaited.push(resource),
                None => awaited.extend(upstream[need.node.0].iter()),
            }
        }
    };
    follow(data.module, &data.block.depends_on);
    let mut module = data.module;
    while let Some(caller) = &graph.module(module).caller {
        follow(caller.module, &caller.call.depends_on);
        module = caller.module;
    }

    awaited.retain(|id| graph.resource(*id).address.resource.mode == Mode::Managed);
    awaited.sort();
    awaited.dedup();
    awaited
}
