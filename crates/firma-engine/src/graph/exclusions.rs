//! What `-exclude` keeps out of a run: what it names, and all that cannot do without that.

use firma_config::address::{AbsResource, ConfigResource, ResourceInstance, Target};
use firma_state::State;
use rustc_hash::FxHashSet;

use super::Graph;
use super::selection::Selection;
use super::targets::Targets;

pub(crate) struct Exclusions<'a> {
    named: Targets<'a>,
    /// Blocks that are left out in all their instances.
    blocks: FxHashSet<ConfigResource>,
    /// Resources that are left out in one instance of their module.
    resources: FxHashSet<AbsResource>,
}

impl<'a> Exclusions<'a> {
    /// `list`, and the blocks that depend on it.
    pub(crate) fn with_dependents(graph: &Graph, list: &'a [Target]) -> Self {
        let named = Targets::new(list);
        let keyless: Vec<_> = list.iter().filter(|it| has_no_key(it)).cloned().collect();
        let keyless = Targets::new(&keyless);
        let left_out = graph.resources().filter(|resource| {
            let is_named = |it| named.touches_from_outside(it, &resource.address.module);
            !list.is_empty()
                && (keyless.touches(&resource.address)
                    || resource.dependencies.iter().any(is_named))
        });
        Self {
            blocks: left_out.map(|it| it.address.clone()).collect(),
            resources: FxHashSet::default(),
            named,
        }
    }

    /// `list`, and all that its stored objects rest on: what a destroy must leave.
    pub(crate) fn with_dependencies(graph: &Graph, state: &State, list: &'a [Target]) -> Self {
        let named = Targets::new(list);
        let (mut blocks, mut resources) = (FxHashSet::default(), FxHashSet::default());
        for (address, _, instance) in state.instances().filter(|(it, ..)| named.contains(it)) {
            let block = address.config();
            let stored = instance.objects().map(|(_, it)| &it.dependencies);
            let declared = graph.resource_at(&block).map(|it| &it.dependencies);
            for dependency in stored.chain(declared).flat_map(|it| it.iter()) {
                // Within one module, only the same instance of that module is meant.
                if dependency.module == block.module {
                    let (module, resource) = (address.module.clone(), dependency.resource.clone());
                    resources.insert(AbsResource { module, resource });
                } else {
                    blocks.insert(dependency.clone());
                }
            }
        }
        Self {
            named,
            blocks,
            resources,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.named.is_empty()
    }

    pub(crate) fn contains(&self, address: &ResourceInstance) -> bool {
        !self.is_empty()
            && (self.named.contains(address)
                || self.blocks.contains(&address.config())
                || self.resources.contains(&address.abs_resource()))
    }

    /// The nodes to walk: the other resources, and the root outputs that rest on those alone.
    /// With nothing excluded, those that `targets` select.
    pub(crate) fn selection(&self, graph: &Graph, targets: &Targets<'_>) -> Selection {
        if self.is_empty() {
            return Selection::targeted(graph, targets);
        }
        let resources = graph
            .resources()
            .filter(|it| !self.blocks.contains(&it.address));
        let outputs = graph.root_outputs().filter_map(|(node, _, sources)| {
            let mut sources = sources.iter().map(|id| &graph.resource(*id).address);
            let is_free = |it| !self.blocks.contains(it) && !self.named.touches(it);
            sources.all(is_free).then_some(node)
        });
        Selection::inputs(graph).with(graph, resources.map(|it| it.end).chain(outputs))
    }
}

fn has_no_key(target: &Target) -> bool {
    !matches!(target, Target::Instance(_))
        && target.module().steps().iter().all(|it| it.key.is_none())
}
