//! Which of the changes made outside firma may be behind those of a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::address::{ConfigResource, ModulePath};
use firma_config::{Config, Reference, Subject};
use firma_lang::body_traversals;
use firma_syntax::{Expr, Traversal};
use rustc_hash::FxHashSet;

use crate::graph::Graph;
use crate::{Action, Plan};

/// By resource, the attributes that are referred to. `None` stands for all of them.
pub type Relevant = BTreeMap<ConfigResource, BTreeSet<Option<Arc<str>>>>;

/// What the changing resources and outputs of `plan` refer to, through any variables, locals and
/// outputs. Empty if nothing has drifted.
pub(super) fn relevant(root: &Config, graph: &Graph, plan: &Plan) -> Relevant {
    if plan.drift.is_empty() {
        return Relevant::new();
    }
    let mut search = Search::default();
    let changing = plan.changes.iter().filter(|it| it.action != Action::NoOp);
    for address in BTreeSet::from_iter(changing.map(|it| it.address.config())) {
        if let Some((config, node)) = root
            .descendant(&address.module)
            .zip(graph.resource_at(&address))
        {
            let traversals = body_traversals(&node.block.body, &node.schema.block);
            search
                .pending
                .extend(traversals.into_iter().map(|it| (config, it)));
            search.add(config, node.block.repetition.expr());
        }
    }
    for (name, _) in plan
        .outputs
        .iter()
        .filter(|(_, it)| it.action != Action::NoOp)
    {
        search.add(root, root.module.outputs.get(name).map(|it| &it.expr));
    }
    while let Some((config, traversal)) = search.pending.pop() {
        search.follow(root, config, &traversal);
    }
    search.found
}

#[derive(Default)]
struct Search<'a> {
    pending: Vec<(&'a Config, Traversal)>,
    followed: FxHashSet<(ModulePath, Subject)>,
    found: Relevant,
}

impl<'a> Search<'a> {
    fn add<'e>(&mut self, config: &'a Config, exprs: impl IntoIterator<Item = &'e Expr>) {
        let traversals = exprs.into_iter().flat_map(Expr::traversals);
        self.pending
            .extend(traversals.map(|it| (config, it.clone())));
    }

    fn follow(
        &mut self,
        root: &'a Config,
        config: &'a Config,
        traversal: &Traversal,
    ) -> Option<()> {
        let Reference { subject, used, .. } = Reference::parse(traversal).ok()?;
        let is_new = self.followed.insert((config.path.clone(), subject.clone()));
        match subject {
            Subject::Resource { resource, key } => {
                // As in Terraform, a splat or a computed key makes no instance relevant.
                let repetition = &config.module.resources.get(&resource)?.repetition;
                if key.is_none() && repetition.expr().is_some() {
                    return None;
                }
                let attribute = traversal.attribute(used + usize::from(key.is_some()));
                let module = config.path.clone();
                let attributes = self.found.entry(ConfigResource { module, resource });
                attributes.or_default().insert(attribute.cloned());
            }
            Subject::Local(name) if is_new => {
                self.add(config, [&config.module.locals.get(&name)?.expr]);
            }
            Subject::Variable(name) if is_new => {
                let (caller, call) = (
                    root.descendant(&config.path.parent()?)?,
                    config.call.as_ref()?,
                );
                self.add(caller, [&call.arguments.get(&name)?.expr]);
            }
            Subject::Module { call, output, .. } if is_new => {
                let child = config.children.get(&call)?;
                let outputs = &child.module.outputs;
                match output.and_then(|name| outputs.get(&name)) {
                    Some(output) => self.add(child, [&output.expr]),
                    None => self.add(child, outputs.values().map(|it| &it.expr)),
                }
            }
            _ => {}
        }
        Some(())
    }
}
