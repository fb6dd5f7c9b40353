//! Which instances a plan may change, given its goal, `-target` and `-exclude`.

use std::collections::BTreeMap;

use firma_config::address::{
    AbsResource, ConfigResource, Mode, ModuleInstance, ProviderConfig, ResourceInstance,
};
use firma_state::State;
use firma_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::request::Request;
use crate::graph::{Exclusions, Graph, Selection, Targets};
use crate::pass::Pass;

pub(super) struct Coverage<'a> {
    destroys: bool,
    targets: Targets<'a>,
    exclusions: Exclusions<'a>,
    /// In a targeted destroy, the stored resources that cannot outlive the targets.
    dependents: FxHashSet<AbsResource>,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(graph: &Graph, state: &State, request: &'a Request) -> Self {
        let (destroys, targets) = (request.goal.destroys(), Targets::new(request.targets()));
        let dependents = match destroys && !targets.is_empty() {
            true => dependents(state, &targets),
            false => FxHashSet::default(),
        };
        let excludes = &request.options.excludes;
        let exclusions = match destroys {
            true => Exclusions::with_dependencies(graph, state, excludes),
            false => Exclusions::with_dependents(graph, excludes),
        };
        Self {
            destroys,
            targets,
            exclusions,
            dependents,
        }
    }

    /// The nodes to walk. `stored` has every instance that may have to be deleted.
    ///
    /// For a destroy, these are what its providers' configurations and the `lifecycle` blocks need.
    /// Its guards add to them.
    pub(super) fn selection(
        &self,
        graph: &Graph,
        stored: &BTreeMap<ResourceInstance, ProviderConfig>,
    ) -> Selection {
        let named = stored
            .iter()
            .filter(|(it, _)| it.resource.mode == Mode::Managed && self.names(it));
        let providers = named
            .clone()
            .map(|(address, provider)| graph.manager_of(address, provider));
        let providers: FxHashSet<_> = providers.collect();
        let selection = match self.destroys {
            true => {
                let blocks = FxHashSet::from_iter(named.map(|(address, _)| address.config()));
                let resources = blocks.iter().filter_map(|it| graph.resource_at(it));
                Selection::inputs(graph)
                    .with(graph, resources.flat_map(|it| graph.deletion_needs(it)))
            }
            false => self.exclusions.selection(graph, &self.targets),
        };
        selection.with_providers(graph, &providers)
    }

    /// Whether the plan may change `address`: the targets name it, or depend on its whole block.
    pub(super) fn covers(&self, pass: &Pass<'_>, address: &ResourceInstance) -> bool {
        let is_dependency = || {
            let block = address.config();
            let resource = pass.graph.resource_at(&block);
            resource.is_some_and(|it| pass.selection.has(it.end)) && !self.targets.touches(&block)
        };
        let follows_targets = !self.destroys && !self.targets.is_empty();
        self.names(address) || (follows_targets && is_dependency())
    }

    /// Whether the targets name other instances of its block, and not `address`.
    pub(super) fn passes_over(&self, address: &ResourceInstance) -> bool {
        self.targets.touches(&address.config()) && !self.targets.contains(address)
    }

    /// Whether a destroy removes instances of `block`.
    pub(super) fn destroys_some(&self) -> impl Fn(&ConfigResource) -> bool {
        let dependents: FxHashSet<_> = self.dependents.iter().map(AbsResource::config).collect();
        move |block| {
            self.targets.is_empty() || dependents.contains(block) || self.targets.touches(block)
        }
    }

    fn names(&self, address: &ResourceInstance) -> bool {
        let is_named = self.targets.is_empty()
            || self.targets.contains(address)
            || self.dependents.contains(&address.abs_resource());
        is_named && !self.exclusions.contains(address)
    }

    pub(super) fn warning(&self) -> Option<Diagnostic> {
        let option = match (self.targets.is_empty(), self.exclusions.is_empty()) {
            (false, _) => "-target",
            (_, false) => "-exclude",
            _ => return None,
        };
        let detail = format!(
            "With {option}, this plan may leave out changes that the configuration asks for."
        );
        let warning = Diagnostic::warning("Resource targeting is in effect", detail);
        Some(warning.hint(format!("Plan without {option} to see them all.")))
    }
}

/// The stored resources that depend on a targeted instance. A reference that no apply has carried
/// out yet does not count.
fn dependents(state: &State, targets: &Targets<'_>) -> FxHashSet<AbsResource> {
    // Within one module, only the same instance of that module is meant.
    type Dependency = (ConfigResource, Option<ModuleInstance>);
    let mut users = FxHashMap::<Dependency, FxHashSet<&AbsResource>>::default();
    for (user, resource) in &state.resources {
        let block = user.config();
        let objects = resource.instances.values().flat_map(|it| it.objects());
        let stored = objects.flat_map(|(_, object)| object.dependencies.iter());
        for dependency in stored.collect::<FxHashSet<_>>() {
            let module = (dependency.module == block.module).then(|| user.module.clone());
            users
                .entry((dependency.clone(), module))
                .or_default()
                .insert(user);
        }
    }

    let instances = state.instances().map(|(address, ..)| address);
    let targeted = instances.filter(|it| targets.contains(it));
    let mut pending: Vec<_> = targeted.map(|it| it.abs_resource()).collect();
    let mut found = FxHashSet::default();
    while let Some(resource) = pending.pop() {
        for module in [None, Some(resource.module.clone())] {
            let users = users
                .remove(&(resource.config(), module))
                .unwrap_or_default();
            pending.extend(
                users
                    .into_iter()
                    .filter(|it| found.insert((*it).clone()))
                    .cloned(),
            );
        }
    }
    found
}
