//! The graph of a configuration: one node for each declaration, whatever its instances.
//!
//! It is built in three steps: [`declare`] makes the nodes, [`link`] the edges, and [`derive`]
//! what follows from them. A walk then makes one step of each node for each module instance.

mod cycle;
mod declare;
mod deprecation;
mod derive;
mod dormant;
mod exclusions;
mod guards;
mod imports;
mod link;
mod outline;
mod selection;
mod servers;
mod sources;
mod targets;

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::{
    ConfigResource, InstanceKey, ModulePath, ProviderConfig, ProviderSource, Resource,
};
use firma_config::{
    Check, Config, Module, ModuleCall, Output, ProviderBlock, ResourceBlock, Variable,
};
use firma_environment::Environment;
use firma_syntax::{Attribute, Diagnostics};
use firma_value::Value;
use firma_value::schema::Schema;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::providers::{Server, Servers};
pub(crate) use deprecation::DEPRECATED_VARIABLE;
pub use deprecation::{is_deprecation, is_deprecation_in_package};
pub(crate) use dormant::Dormant;
pub(crate) use exclusions::Exclusions;
pub(crate) use imports::{ImportBlocks, ImportsInto, import_blocks};
pub(crate) use link::unsupported_attribute;
pub(crate) use outline::outline;
pub use outline::{Outline, OutlineNode};
pub(crate) use selection::Selection;
pub(crate) use targets::Targets;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NodeId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ModuleId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ResourceId(usize);

impl ModuleId {
    pub(crate) const ROOT: Self = Self(0);
}

#[derive(Default)]
pub(crate) struct Graph {
    modules: Vec<ModuleNode>,
    nodes: Vec<Node>,
    resources: Vec<ResourceNode>,
    providers: BTreeMap<ProviderConfig, (NodeId, Rc<Server>)>,
    /// For each provider, the server that is asked what needs no configuration.
    checkers: BTreeMap<ProviderSource, Rc<Server>>,
    /// The provider configurations that some resource has.
    used_providers: FxHashSet<ProviderConfig>,
    module_at: FxHashMap<ModulePath, ModuleId>,
    /// For each output of the root module, all the resources that it depends on.
    output_sources: BTreeMap<NodeId, Rc<[ResourceId]>>,
    mistakes: dormant::Mistakes,
}

/// A module in its place in the tree of calls.
pub(crate) struct ModuleNode {
    pub(crate) path: ModulePath,
    pub(crate) module: Arc<Module>,
    pub(crate) caller: Option<Caller>,
    /// Whether a module that it calls has a deprecated output.
    calls_deprecated: bool,
    /// Whether it, or a module above it, is downloaded.
    is_in_package: bool,
    nodes: Range<usize>,
    names: FxHashMap<Name, NodeId>,
}

/// The block that calls a module, and its nodes in the calling module.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) module: ModuleId,
    pub(crate) call: Arc<ModuleCall>,
    pub(crate) start: NodeId,
    pub(crate) end: NodeId,
}

/// What a module's expressions can name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Name {
    Variable(Arc<str>),
    Local(Arc<str>),
    Output(Arc<str>),
    Resource(Resource),
    Call(Arc<str>),
    CallOutput(Arc<str>, Arc<str>),
}

pub(crate) struct Node {
    pub(crate) module: ModuleId,
    pub(crate) kind: Kind,
    /// Nodes of this module, of one above it, or (for a join) of the module that it calls.
    pub(crate) needs: Vec<Need>,
}

/// An edge.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Need {
    pub(crate) node: NodeId,
    /// The only instance of a resource that is needed, where the reference has a literal key.
    pub(crate) key: Option<InstanceKey>,
}

pub(crate) enum Kind {
    Variable(Arc<Variable>),
    Local(Attribute),
    /// An output, and the join through which the caller reads it.
    Output(Arc<Output>, Option<NodeId>),
    /// A provider configuration, which has no block if it is implied.
    Provider(Rc<Server>, Option<Arc<ProviderBlock>>),
    /// Decides which instances a resource has.
    ResourceStart(ResourceId),
    /// Joins all instances of a resource, so that N instances needing M cost N + M edges.
    ResourceEnd(ResourceId),
    /// Joins all that the `action_trigger` blocks of a resource need.
    Triggers(ResourceId),
    Check(Arc<Check>),
    /// Decides which instances a called module has.
    CallStart(ModuleId),
    /// Joins one output of all those instances.
    CallOutput(ModuleId, Arc<str>),
    /// Joins all that is in them.
    CallEnd(ModuleId),
}

/// A resource of any mode, or an action, with what follows from its place in the graph.
pub(crate) struct ResourceNode {
    pub(crate) id: ResourceId,
    pub(crate) address: ConfigResource,
    pub(crate) block: Arc<ResourceBlock>,
    pub(crate) server: Rc<Server>,
    /// What picks an instance of that provider, if it has `for_each`.
    pub(crate) selector: Option<firma_config::Selector>,
    pub(crate) schema: Arc<Schema>,
    pub(crate) provider_meta: Option<Value>,
    pub(crate) module: ModuleId,
    pub(crate) start: NodeId,
    pub(crate) end: NodeId,
    /// Its [`Kind::Triggers`], if it has any.
    pub(crate) triggers: Option<NodeId>,
    /// All the resources that it depends on, directly or not, in the order of a state.
    pub(crate) dependencies: Arc<[ConfigResource]>,
    /// For a data source, the resources whose pending changes put its read off until apply.
    pub(crate) awaits: Vec<ResourceId>,
}

impl Graph {
    /// Adds what each resource rests on to the result of [`Self::link`]. In a chain, those lists are
    /// quadratic in size, and validation does not need them.
    pub(crate) fn derived(mut self, sorted: &[NodeId]) -> Self {
        derive::derive(&mut self, sorted);
        self
    }

    /// The graph, and its nodes with each after those that it needs.
    ///
    /// `servers` has one for each provider configuration that `config` declares or implies. Any
    /// others that have no block are given an empty configuration.
    pub(crate) fn link(
        config: &Config,
        servers: &Servers,
        environment: &Environment,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Self, Vec<NodeId>)> {
        let mut graph = diagnostics.take(declare::declare(config, servers, environment))?;
        let mut found = Diagnostics::new();
        link::link(&mut graph, config, &mut found);
        let linked = !found.has_errors();
        diagnostics.extend(found);
        let sorted = diagnostics.take(cycle::sort(&graph))?;
        linked.then_some((graph, sorted))
    }

    pub(crate) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    pub(crate) fn module(&self, id: ModuleId) -> &ModuleNode {
        &self.modules[id.0]
    }

    /// The blocks that lead from the root to `module`, the innermost first.
    pub(crate) fn callers(&self, module: ModuleId) -> impl Iterator<Item = &Caller> {
        let caller = |it| self.module(it).caller.as_ref();
        std::iter::successors(caller(module), move |it| caller(it.module))
    }

    pub(crate) fn resource(&self, id: ResourceId) -> &ResourceNode {
        &self.resources[id.0]
    }

    pub(crate) fn resources(&self) -> impl Iterator<Item = &ResourceNode> {
        self.resources.iter()
    }

    pub(crate) fn module_at(&self, path: &ModulePath) -> Option<ModuleId> {
        self.module_at.get(path).copied()
    }

    /// The resource that `module` calls `name`.
    pub(crate) fn resource_in(&self, module: ModuleId, name: &Resource) -> Option<&ResourceNode> {
        let node = self.module(module).named(&Name::Resource(name.clone()))?;
        Some(self.resource(self.resource_ending_at(node)?))
    }

    fn resource_ending_at(&self, node: NodeId) -> Option<ResourceId> {
        match self.node(node).kind {
            Kind::ResourceEnd(id) => Some(id),
            _ => None,
        }
    }

    pub(crate) fn resource_at(&self, address: &ConfigResource) -> Option<&ResourceNode> {
        self.resource_in(self.module_at(&address.module)?, &address.resource)
    }

    /// The module that `module` calls `name`.
    pub(crate) fn call_in(&self, module: ModuleId, name: &Arc<str>) -> Option<ModuleId> {
        let node = self.module(module).named(&Name::Call(name.clone()))?;
        match self.node(node).kind {
            Kind::CallEnd(child) => Some(child),
            _ => None,
        }
    }

    /// The node and the server of a provider configuration, whose source is canonical.
    pub(crate) fn provider(&self, address: &ProviderConfig) -> Option<&(NodeId, Rc<Server>)> {
        self.providers.get(&address.with_key(None))
    }

    /// The outputs of the root module, each with all the resources that it depends on.
    pub(crate) fn root_outputs(&self) -> impl Iterator<Item = (NodeId, &Output, &[ResourceId])> {
        let outputs = self.output_sources.iter();
        outputs.filter_map(|(id, sources)| match &self.node(*id).kind {
            Kind::Output(output, _) => Some((*id, &**output, &**sources)),
            _ => None,
        })
    }

    /// A server of the provider `source`, for what needs no configuration.
    pub(crate) fn any_server(&self, source: &ProviderSource) -> Option<&Server> {
        self.checkers.get(source).map(|it| &**it)
    }

    /// Whether a node is a `check` block or its data source. Nothing else waits for those.
    pub(crate) fn only_checks(&self, id: NodeId) -> bool {
        match self.node(id).kind {
            Kind::Check(_) => true,
            Kind::ResourceStart(it) | Kind::ResourceEnd(it) => {
                self.resource(it).block.check.is_some()
            }
            _ => false,
        }
    }

    pub(crate) fn node_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }
}

impl ResourceNode {
    pub(crate) fn has_conditions(&self) -> bool {
        let lifecycle = &self.block.lifecycle;
        !lifecycle.preconditions.is_empty() || !lifecycle.postconditions.is_empty()
    }
}

impl ModuleNode {
    pub(crate) fn named(&self, name: &Name) -> Option<NodeId> {
        self.names.get(name).copied()
    }

    pub(crate) fn nodes(&self) -> impl ExactSizeIterator<Item = NodeId> + use<> {
        self.nodes.clone().map(NodeId)
    }

    /// Where one of its own nodes stands in [`Self::nodes`].
    pub(crate) fn offset(&self, node: NodeId) -> usize {
        node.0 - self.nodes.start
    }
}
