//! Makes the nodes of a graph, module by module.

use std::collections::VecDeque;
use std::sync::Arc;

use firma_config::{Config, Module, PlacedResource};
use firma_environment::Environment;
use firma_lang::{Evaluator, FunctionSettings, Functions, Scope};
use firma_syntax::{Diagnostic, Diagnostics, Traversal};
use firma_value::Value;

use super::{
    Caller, Graph, Kind, ModuleId, ModuleNode, Name, Node, NodeId, ResourceId, ResourceNode,
};
use crate::providers::{Server, Servers};

/// The nodes of one module are adjacent, and those of a caller come before those that it calls.
pub(super) fn declare(
    root: &Config,
    servers: &Servers,
    environment: &Environment,
) -> Result<Graph, Diagnostics> {
    let mut declarer = Declarer {
        graph: Graph::default(),
        root,
        servers,
        environment,
        waiting: VecDeque::from([(root, None)]),
        errors: Diagnostics::new(),
    };
    while let Some((config, caller)) = declarer.waiting.pop_front() {
        declarer.module(config, caller);
    }
    declarer.graph.survey_servers();
    declarer.errors.into_result(declarer.graph)
}

struct Declarer<'a> {
    graph: Graph,
    root: &'a Config,
    servers: &'a Servers,
    environment: &'a Environment,
    waiting: VecDeque<(&'a Config, Option<Caller>)>,
    errors: Diagnostics,
}

impl<'a> Declarer<'a> {
    fn module(&mut self, config: &'a Config, caller: Option<Caller>) {
        let first = self.graph.nodes.len();
        let is_in_package = matches!(config.source, Some(firma_config::ModuleSource::Package(_)))
            || (caller.as_ref()).is_some_and(|it| self.graph.module(it.module).is_in_package);
        self.graph.modules.push(ModuleNode {
            is_in_package,
            path: config.path.clone(),
            module: config.module.clone(),
            caller: caller.clone(),
            calls_deprecated: (config.children.values()).any(|child| {
                child
                    .module
                    .outputs
                    .values()
                    .any(|it| it.deprecated.is_some())
            }),
            nodes: first..first,
            names: Default::default(),
        });
        let id = self.current();
        self.graph.module_at.insert(config.path.clone(), id);

        for (name, variable) in &config.module.variables {
            self.add_named(
                Name::Variable(name.clone()),
                Kind::Variable(variable.clone()),
            );
        }
        for (name, local) in &config.module.locals {
            self.add_named(Name::Local(name.clone()), Kind::Local(local.clone()));
        }
        self.providers(config);
        for placed in config.resources.values() {
            let declared = self.resource(&config.module, placed);
            self.errors.take(declared);
        }
        for check in config.module.checks.values() {
            self.add(Kind::Check(check.clone()));
        }
        for child in config.children.values() {
            self.call(child);
        }
        for (name, output) in &config.module.outputs {
            let join = caller.as_ref().and_then(|caller| {
                let name = Name::CallOutput(caller.call.name.clone(), name.clone());
                self.graph.module(caller.module).named(&name)
            });
            self.add_named(
                Name::Output(name.clone()),
                Kind::Output(output.clone(), join),
            );
        }
    }

    /// An empty block needs nothing of its module, which may have any number of instances, so its
    /// node is in the root.
    fn providers(&mut self, config: &Config) {
        for (address, server) in self.servers {
            let block = self.root.provider_block(address).cloned();
            let is_here = match block.as_ref().is_some_and(|it| !it.is_empty()) {
                true => address.module == config.path,
                false => config.path.is_root(),
            };
            if !is_here {
                continue;
            }
            let node = self.add(Kind::Provider(server.clone(), block));
            let entry = (node, server.clone());
            self.graph.providers.insert(address.clone(), entry);
        }
    }

    fn resource(&mut self, module: &Module, placed: &PlacedResource) -> Result<(), Diagnostics> {
        let server = self.servers[&placed.provider].clone();
        let name = &placed.address.resource;
        let schema = server.schema_of(name);
        let schema = schema.map_err(|error| error.at(&placed.block.type_span))?;
        let id = ResourceId(self.graph.resources.len());
        let resource = ResourceNode {
            id,
            address: placed.address.clone(),
            block: placed.block.clone(),
            provider_meta: provider_meta(module, &server, self.environment)?,
            server,
            selector: placed.selector.clone(),
            schema,
            module: self.current(),
            start: self.add(Kind::ResourceStart(id)),
            end: self.add_named(Name::Resource(name.clone()), Kind::ResourceEnd(id)),
            triggers: (!placed.block.lifecycle.action_triggers.is_empty())
                .then(|| self.add(Kind::Triggers(id))),
            dependencies: Arc::default(),
            awaits: Vec::new(),
        };
        self.graph.resources.push(resource);
        Ok(())
    }

    fn call(&mut self, child: &'a Config) {
        let Some(call) = &child.call else { return };
        let id = ModuleId(self.graph.modules.len() + self.waiting.len());
        let start = self.add(Kind::CallStart(id));
        for output in child.module.outputs.keys() {
            let name = Name::CallOutput(call.name.clone(), output.clone());
            self.add_named(name, Kind::CallOutput(id, output.clone()));
        }
        let caller = Caller {
            module: self.current(),
            call: call.clone(),
            start,
            end: self.add_named(Name::Call(call.name.clone()), Kind::CallEnd(id)),
        };
        self.waiting.push_back((child, Some(caller)));
    }

    fn current(&self) -> ModuleId {
        ModuleId(self.graph.modules.len() - 1)
    }

    fn add(&mut self, kind: Kind) -> NodeId {
        let module = self.current();
        let needs = Vec::new();
        self.graph.nodes.push(Node {
            module,
            kind,
            needs,
        });
        self.graph.modules[module.0].nodes.end += 1;
        NodeId(self.graph.nodes.len() - 1)
    }

    fn add_named(&mut self, name: Name, kind: Kind) -> NodeId {
        let (module, node) = (self.current(), self.add(kind));
        self.graph.modules[module.0].names.insert(name, node);
        node
    }
}

/// The value of the `provider_meta` block that `module` has for a provider.
fn provider_meta(
    module: &Module,
    server: &Server,
    environment: &Environment,
) -> Result<Option<Value>, Diagnostics> {
    let source = &server.address.source;
    let Some(meta) = module.provider_meta(source) else {
        return Ok(None);
    };
    let Some(schema) = server.schema.provider_meta() else {
        let summary = format!("Provider {source} doesn't support provider_meta");
        let error = Diagnostic::error(summary, "This version of it takes no such block.");
        let hint = "Remove the block, or use a newer version of the provider.";
        return Err(error.at(&meta.span).hint(hint).into());
    };
    let functions = Functions::new(FunctionSettings {
        environment: environment.clone(),
        ..FunctionSettings::default()
    });
    let evaluator = Evaluator::new(&Constants, &functions);
    evaluator.decode(&meta.body, &schema.block).map(Some)
}

struct Constants;

impl Scope for Constants {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let detail = "A provider_meta block takes constant values only.";
        Err(Diagnostic::error("Variables not allowed", detail).at(&traversal.span))
    }
}
