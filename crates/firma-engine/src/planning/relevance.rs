//! Which attributes the changes of a plan rest on, and so which drift may be behind them.

use std::collections::BTreeSet;
use std::sync::Arc;

use firma_config::address::{AbsResource, ConfigResource, InstanceKey, ModuleInstance, Resource};
use firma_config::{Config, Reference, Subject};
use firma_lang::{body_expressions, body_traversals};
use firma_syntax::{Expr, Traversal};
use firma_value::{Path, Step, Type};
use rustc_hash::FxHashSet;

use crate::graph::{Graph, Name};
use crate::objects::proposal;
use crate::pass::Pass;
use crate::plan::{Action, Plan, Relevant};

/// What the changing resources and outputs of `plan` refer to, through any variables, locals,
/// outputs and arguments of other resources.
pub(super) fn relevant(pass: &Pass<'_>, plan: &Plan) -> Relevant {
    let (root, graph) = (&*pass.context.config, pass.graph);
    let mut search = Search::new(pass, false);
    for change in plan.changes.iter().filter(|it| it.action != Action::NoOp) {
        search.open(change.address.abs_resource(), None);
    }
    let outputs = plan
        .outputs
        .iter()
        .filter(|(_, it)| it.action != Action::NoOp);
    let outputs = outputs.filter_map(|(name, _)| root.module.outputs.get(name));
    search.add(&ModuleInstance::root(), outputs.map(|it| &it.expr));
    // The outputs of child modules are not stored, so Terraform takes all but null ones as
    // changing.
    for frame in plan
        .module_instances
        .iter()
        .filter_map(|it| pass.eval.frame(it))
    {
        let module = graph.module(frame.module);
        let filled = module.module.outputs.values().filter(|output| {
            let node = module.named(&Name::Output(output.name.clone()));
            let value = node.and_then(|node| frame.value(graph, node));
            !output.ephemeral && value.is_some_and(|value| !value.is_null())
        });
        search.add(&frame.address, filled.map(|it| &it.expr));
    }
    search.finish().resources
}

/// What some expressions refer to, through any variables, locals and outputs.
#[derive(Default)]
pub(super) struct Referents {
    pub(super) resources: Relevant,
    /// Those of the root module.
    pub(super) variables: BTreeSet<Arc<str>>,
}

impl Referents {
    /// Those of some arguments of a block.
    pub(super) fn of_arguments(pass: &Pass<'_>, resource: &AbsResource, names: &[String]) -> Self {
        let mut search = Search::new(pass, true);
        for name in names {
            search.open(resource.clone(), Some(name.as_str().into()));
        }
        search.finish()
    }

    /// Those of an expression in `module`.
    pub(super) fn of(pass: &Pass<'_>, module: &ModuleInstance, expr: Option<&Expr>) -> Self {
        let mut search = Search::new(pass, true);
        search.add(module, expr);
        search.finish()
    }
}

struct Search<'a> {
    root: &'a Config,
    graph: &'a Graph,
    pending: Vec<(ModuleInstance, Traversal)>,
    followed: FxHashSet<(ModuleInstance, Subject)>,
    /// Blocks whose references have been added: those of one argument, or all.
    opened: FxHashSet<(AbsResource, Option<Arc<str>>)>,
    /// Whether it ends at the first resource on each path.
    is_shallow: bool,
    found: Referents,
}

impl<'a> Search<'a> {
    fn new(pass: &Pass<'a>, is_shallow: bool) -> Self {
        Self {
            root: &pass.context.config,
            graph: pass.graph,
            pending: Vec::new(),
            followed: FxHashSet::default(),
            opened: FxHashSet::default(),
            is_shallow,
            found: Referents::default(),
        }
    }

    fn finish(mut self) -> Referents {
        while let Some((module, traversal)) = self.pending.pop() {
            self.follow(module, &traversal);
        }
        self.found
    }

    fn add<'e>(&mut self, module: &ModuleInstance, exprs: impl IntoIterator<Item = &'e Expr>) {
        let traversals = exprs.into_iter().flat_map(Expr::traversals);
        self.pending
            .extend(traversals.map(|it| (module.clone(), it.clone())));
    }

    /// Adds what one argument of a block refers to, or all of them.
    fn open(&mut self, resource: AbsResource, argument: Option<Arc<str>>) -> Option<()> {
        let module = resource.module.clone();
        let block: ConfigResource = resource.config();
        self.opened
            .insert((resource, argument.clone()))
            .then_some(())?;
        let node = self.graph.resource_at(&block)?;
        let (body, schema) = (&node.block.body, &node.schema.block);
        let traversals = match argument {
            None => body_traversals(body, schema),
            Some(name) => (body_expressions(body, schema, Some(&name)).iter())
                .flat_map(|it| it.traversals().into_iter().cloned())
                .collect(),
        };
        if traversals
            .iter()
            .any(|it| matches!(&*it.root, "count" | "each"))
        {
            self.add(&module, node.block.repetition.expr());
        }
        self.pending
            .extend(traversals.into_iter().map(|it| (module.clone(), it)));
        Some(())
    }

    fn follow(&mut self, module: ModuleInstance, traversal: &Traversal) -> Option<()> {
        let Reference { subject, used, .. } = Reference::parse(traversal).ok()?;
        let config = self.root.descendant(&module.path())?;
        let is_new = self.followed.insert((module.clone(), subject.clone()));
        match subject {
            Subject::Resource { resource, key } if config.resources.contains_key(&resource) => {
                let rest = traversal
                    .steps
                    .iter()
                    .skip(used + usize::from(key.is_some()));
                self.reach(module, resource, key, rest.map(proposal::step_of).collect());
            }
            Subject::Local(name) if is_new => {
                self.add(&module, [&config.module.locals.get(&name)?.expr]);
            }
            Subject::Variable(name) if module.is_root() => drop(self.found.variables.insert(name)),
            Subject::Variable(name) if is_new => {
                let (call, parent) = (config.call.as_ref()?, module.parent()?);
                let given = &call.arguments.get(&name)?.expr;
                self.add(&parent, [given]);
                if self.is_shallow && given.traversals().iter().any(|it| &*it.root == "each") {
                    self.add(&parent, call.repetition.expr());
                }
            }
            Subject::Module { call, key, output } if is_new => {
                let outputs = &config.children.get(&call)?.module.outputs;
                let child = module.child(call, key);
                match output.and_then(|name| outputs.get(&name)) {
                    Some(output) => self.add(&child, [&output.expr]),
                    None => self.add(&child, outputs.values().map(|it| &it.expr)),
                }
            }
            _ => {}
        }
        Some(())
    }

    fn reach(
        &mut self,
        module: ModuleInstance,
        resource: Resource,
        key: Option<InstanceKey>,
        path: Path,
    ) {
        let resource = AbsResource { module, resource };
        let argument = match path.steps().first() {
            Some(Step::Attribute(name) | Step::Key(name)) => Some(name.clone()),
            _ => None,
        };
        // What lies within an attribute of no fixed type counts as all of it.
        let node = self.graph.resource_at(&resource.config());
        let is_dynamic = |name: &&Arc<str>| {
            let attribute = node.and_then(|it| it.schema.block.attributes().get(*name));
            attribute.is_some_and(|it| it.ty == Type::Dynamic)
        };
        let whole = argument.as_ref().filter(is_dynamic);
        let path = whole.map_or(path, |name| Path::attribute(name.clone()));
        (self.found.resources)
            .entry(resource.instance(key))
            .or_default()
            .insert(path);
        if !self.is_shallow {
            self.open(resource, argument);
        }
    }
}
