//! Makes the edges of a graph from references, and reports those that can never be right.

use firma_config::address::{InstanceKey, Mode};
use firma_config::{Condition, Config, Reference, Repetition, Subject};
use firma_lang::{body_expressions, body_parts};
use firma_syntax::{Body, Diagnostic, Diagnostics, Expr, Span, StepKind, Traversal};
use firma_value::schema::{Block, Member};

use super::deprecation::DEPRECATED_VALUE;
use super::dormant::Mistakes;
use super::imports::import_blocks;
use super::{Dormant, Graph, Kind, ModuleId, Name, Need, NodeId, ResourceNode};

pub(super) fn link(graph: &mut Graph, root: &Config, diagnostics: &mut Diagnostics) {
    for id in graph.node_ids() {
        let mut linker = Linker {
            graph,
            root,
            module: graph.node(id).module,
            own: Some(&graph.node(id).kind),
            needs: Vec::new(),
            mistakes: Mistakes::default(),
            diagnostics,
        };
        linker.node(id);
        let (mut needs, mistakes) = (linker.needs, linker.mistakes);
        graph.mistakes.extend(mistakes);
        needs.sort();
        needs.dedup();
        graph.nodes[id.0].needs = needs;
    }
    link_imports(graph, root, diagnostics);
}

/// A resource waits for what the `import` blocks for it refer to, in their own module.
fn link_imports(graph: &mut Graph, root: &Config, diagnostics: &mut Diagnostics) {
    for (target, imports) in import_blocks(root) {
        let ends = graph.resource_at(&target).map(|it| (it.start, it.end));
        let Some(module) = graph.module_at(imports.home) else {
            continue;
        };
        let mut linker = Linker {
            graph,
            root,
            module,
            own: None,
            needs: Vec::new(),
            mistakes: Mistakes::default(),
            diagnostics,
        };
        for expr in imports.blocks.iter().flat_map(|it| it.expressions()) {
            let first = linker.needs.len();
            linker.expressions([expr]);
            let is_own = |need: &mut Need| ends.is_some_and(|(_, end)| need.node == end);
            if linker.needs.extract_if(first.., is_own).count() > 0 {
                let detail = format!("An import into {target} cannot refer to that resource.");
                let error = Diagnostic::error("Invalid import id argument", detail);
                linker.diagnostics.push(error.at(&expr.span));
            }
        }
        let mut needs = linker.needs;
        if let Some((start, _)) = ends {
            needs.append(&mut graph.nodes[start.0].needs);
            needs.sort();
            needs.dedup();
            graph.nodes[start.0].needs = needs;
        }
    }
}

/// The node that a reference in `module` waits for, if it names something that is declared there.
pub(super) fn need_of(graph: &Graph, module: ModuleId, subject: &Subject) -> Option<Need> {
    let named = |name: Name| graph.module(module).named(&name);
    let (node, key) = match subject {
        Subject::Variable(name) => (named(Name::Variable(name.clone()))?, None),
        Subject::Local(name) => (named(Name::Local(name.clone()))?, None),
        Subject::Resource { resource, key } => {
            (named(Name::Resource(resource.clone()))?, key.clone())
        }
        Subject::Module { call, key, output } => {
            let block = graph.module(module).module.calls.get(call)?;
            let names_instance = key.is_some() == block.repetition.has_keys();
            let output = output.clone().filter(|_| names_instance);
            let join = output.and_then(|output| named(Name::CallOutput(call.clone(), output)));
            (join.or_else(|| named(Name::Call(call.clone())))?, None)
        }
        _ => return None,
    };
    Some(Need { node, key })
}

/// Collects the needs of one node.
struct Linker<'a> {
    graph: &'a Graph,
    root: &'a Config,
    /// The module in which names are looked up.
    module: ModuleId,
    /// The node whose needs these are; none for an `import` block.
    own: Option<&'a Kind>,
    needs: Vec<Need>,
    mistakes: Mistakes,
    diagnostics: &'a mut Diagnostics,
}

impl Linker<'_> {
    fn node(&mut self, id: NodeId) {
        let graph = self.graph;
        let caller = graph.module(self.module).caller.as_ref();
        self.need(caller.map(|caller| caller.start));
        match &graph.node(id).kind {
            Kind::Variable(variable) => {
                self.conditions(&variable.validations);
                self.needs.retain(|need| need.node != id);
                if let Some(caller) = caller {
                    self.module = caller.module;
                    let argument = caller.call.arguments.get(&variable.name);
                    self.expressions(argument.map(|argument| &argument.expr));
                }
            }
            Kind::Local(local) => self.expressions([&local.expr]),
            Kind::Output(output, _) => {
                self.expressions([&output.expr]);
                self.conditions(&output.preconditions);
                self.references(&output.depends_on);
            }
            Kind::Provider(_, None) => {}
            Kind::Provider(server, Some(block)) => {
                let link = |this: &mut Self| {
                    this.expressions(block.repetition.expr());
                    this.body(&block.body, &server.schema.provider().block);
                };
                match graph.is_unused_provider(id) {
                    true => self.dormant(Dormant::Provider, Some(&block.span), link),
                    false => link(self),
                }
            }
            Kind::ResourceStart(resource) => self.resource(graph.resource(*resource)),
            Kind::ResourceEnd(resource) => self.need([graph.resource(*resource).start]),
            Kind::Triggers(resource) => self.triggers(graph.resource(*resource)),
            Kind::Check(check) => {
                let data = check.data.iter();
                let module = self.module;
                self.need(data.filter_map(|it| Some(graph.resource_in(module, it)?.end)));
                self.conditions(&check.asserts);
            }
            Kind::CallStart(child) => {
                if let Some(caller) = &graph.module(*child).caller {
                    self.expressions(caller.call.repetition.expr());
                    self.references(&caller.call.depends_on);
                    self.expressions(
                        caller
                            .call
                            .providers
                            .iter()
                            .flat_map(|it| &it.in_parent.key),
                    );
                }
            }
            Kind::CallOutput(child, output) => {
                let child = graph.module(*child);
                self.need(child.caller.as_ref().map(|caller| caller.start));
                self.need(child.named(&Name::Output(output.clone())));
            }
            Kind::CallEnd(child) => {
                let child = graph.module(*child);
                self.need(child.caller.as_ref().map(|caller| caller.start));
                // A provider is configured only if a resource needs it.
                let is_provider = |id: &NodeId| matches!(graph.node(*id).kind, Kind::Provider(..));
                self.need(
                    child
                        .nodes()
                        .filter(|id| !is_provider(id) && !graph.only_checks(*id)),
                );
            }
        }
    }

    fn resource(&mut self, resource: &ResourceNode) {
        let block = &resource.block;
        let provider = self.graph.provider(&resource.server.address);
        self.need(provider.map(|(node, _)| *node));
        // A provisioner may name its own resource, whose instance exists by then.
        self.expressions(&block.provisioning.expressions().collect::<Vec<_>>());
        self.dormant(Dormant::Connection, None, |this| {
            this.expressions(&block.provisioning.shared_expressions().collect::<Vec<_>>());
        });
        let triggers = block.lifecycle.action_triggers.iter();
        let earlier = triggers.filter(|it| {
            it.events
                .iter()
                .any(|event| event.is_before() && !event.is_destroy())
        });
        // So may a trigger's condition, which is evaluated once the instance is planned.
        self.expressions(earlier.clone().filter_map(|it| it.condition.as_ref()));
        self.needs.retain(|need| need.node != resource.end);
        self.expressions(block.repetition.expr());
        self.expressions(&block.provider.key);
        self.expressions(block.list_options.expressions());
        self.expressions(&block.lifecycle.prevent_destroy);
        self.body(&block.body, &resource.schema.block);
        for reference in earlier.flat_map(|it| &it.actions) {
            let action = self.graph.resource_in(self.module, &reference.action);
            self.need(action.map(|it| it.end));
        }
        self.conditions(&block.lifecycle.preconditions);
        self.conditions(&block.lifecycle.postconditions);
        self.references(&block.depends_on);
        for trigger in &block.lifecycle.replace_triggered_by {
            let (resource, span) = (trigger.resource.clone(), trigger.span.clone());
            let subject = Subject::Resource {
                resource,
                key: None,
            };
            let reference = Reference {
                subject,
                span,
                used: 1,
            };
            self.dormant(Dormant::Lifecycle, Some(&block.span), |this| {
                this.references(&[reference]);
            });
        }
    }

    fn triggers(&mut self, resource: &ResourceNode) {
        self.need([resource.end]);
        for trigger in &resource.block.lifecycle.action_triggers {
            self.expressions(&trigger.condition);
            for reference in &trigger.actions {
                self.expressions(&reference.key);
                let action = self.graph.resource_in(self.module, &reference.action);
                if action.is_none() {
                    let summary = "action_trigger actions references non-existent action";
                    let detail = format!("This module does not declare {}.", reference.action);
                    (self.diagnostics).push(Diagnostic::error(summary, detail).at(&reference.span));
                }
                self.need(action.map(|it| it.end));
            }
        }
    }

    /// Links code that may never run, and only warns of its errors. They are kept for whoever
    /// comes to run the code at `place`.
    fn dormant(&mut self, code: Dormant, place: Option<&Span>, link: impl FnOnce(&mut Self)) {
        let first = self.diagnostics.len();
        link(self);
        for found in self.diagnostics[first..].iter_mut() {
            if let Some(place) = place.filter(|_| found.is_error()) {
                let kept = self.mistakes.entry((self.module, place.clone()));
                kept.or_default().push(found.clone());
            }
            *found = code.excuse(found.clone());
        }
    }

    fn body(&mut self, body: &Body, schema: &Block) {
        for part in body_parts(body, schema) {
            let link = |this: &mut Self| part.traversals.iter().for_each(|it| this.traversal(it));
            let Some(for_each) = &part.for_each else {
                link(self);
                continue;
            };
            self.dormant(Dormant::DynamicContent, Some(for_each), link);
            // Decoding finds these again.
            let misfits = part.misfits.into_iter();
            (self.diagnostics).extend(misfits.map(|it| Dormant::DynamicContent.excuse(it)));
        }
        if self.graph.module(self.module).calls_deprecated {
            for expr in body_expressions(body, schema, None) {
                self.warn(self.graph.deprecated_outputs_in(self.module, &expr));
            }
        }
    }

    /// Reports the errors among `found`, and the uses of deprecated values unless they are excused.
    fn warn(&mut self, found: impl IntoIterator<Item = Diagnostic>) {
        let (graph, own, module) = (self.graph, self.own, self.module);
        let counts = |it: &Diagnostic| it.is_error() || !graph.may_use_deprecated(own, module);
        let found = found.into_iter().filter(counts);
        (self.diagnostics).extend(found.map(|it| graph.attribute(module, it)));
    }

    /// The error for naming the data source of a `check` block anywhere else.
    fn out_of_scope(&self, reference: &Reference) -> Option<Diagnostic> {
        let Subject::Resource { resource, .. } = &reference.subject else {
            return None;
        };
        let scope = self
            .graph
            .resource_in(self.module, resource)?
            .block
            .check
            .as_ref()?;
        if matches!(self.own, Some(Kind::Check(it)) if it.name == *scope) {
            return None;
        }
        let detail = format!("Only the assertions of check {scope:?} can refer to {resource}.");
        Some(Diagnostic::error("Reference to scoped resource", detail).at(&reference.span))
    }

    fn need(&mut self, nodes: impl IntoIterator<Item = NodeId>) {
        let whole = |node| Need { node, key: None };
        self.needs.extend(nodes.into_iter().map(whole));
    }

    fn conditions(&mut self, conditions: &[Condition]) {
        for each in conditions {
            self.expressions([&each.condition, &each.error_message]);
        }
    }

    fn expressions<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        for expr in exprs {
            for traversal in expr.traversals() {
                self.traversal(traversal);
            }
            self.warn(self.graph.deprecated_outputs_in(self.module, expr));
        }
    }

    fn traversal(&mut self, traversal: &Traversal) {
        let Some(reference) = self.diagnostics.take(Reference::parse(traversal)) else {
            return;
        };
        if let Subject::Resource { resource, key } = &reference.subject
            && let Some(resource) = self.graph.resource_in(self.module, resource)
        {
            let complaint = misuse(resource, key.as_ref(), traversal, reference.used);
            self.warn(complaint);
        }
        self.references(&[reference]);
    }

    fn references(&mut self, references: &[Reference]) {
        for reference in references {
            self.diagnostics.extend(self.out_of_scope(reference));
            if let Some(need) = need_of(self.graph, self.module, &reference.subject) {
                self.needs.push(need);
            } else if let Some(config) = self.root.descendant(&self.graph.module(self.module).path)
            {
                self.diagnostics.take(reference.check(config));
            }
        }
    }
}

/// What is wrong with the steps of `traversal` that follow the name of `resource`.
///
/// These do not depend on values, so `try` does not hide them.
fn misuse(
    resource: &ResourceNode,
    key: Option<&InstanceKey>,
    traversal: &Traversal,
    used: usize,
) -> Option<Diagnostic> {
    let name = &resource.address.resource;
    let next = traversal.steps.get(used)?;
    let (keyword, index) = match (&resource.block.repetition, &next.kind) {
        (Repetition::Count(_), StepKind::Attribute(_)) => ("count", "count.index"),
        (Repetition::ForEach(_), StepKind::Attribute(_)) => ("for_each", "each.key"),
        (Repetition::Single | Repetition::Enabled(_), StepKind::Index(_) | StepKind::Key(_)) => {
            let detail = format!("{name} has neither count nor for_each, and so has no keys.");
            let error = Diagnostic::error("Unexpected resource instance key", detail);
            return Some(
                error
                    .at(&traversal.span_through(used + 1))
                    .hint("Remove the key."),
            );
        }
        _ => return attribute_misuse(resource, traversal, used + usize::from(key.is_some())),
    };
    let detail = format!("{name} has {keyword}, so its attributes belong to single instances.");
    let error = Diagnostic::error("Missing resource instance key", detail);
    let hint = format!("Say which instance, as in {name}[{index}].");
    Some(error.at(&traversal.span_through(used)).hint(hint))
}

fn attribute_misuse(
    resource: &ResourceNode,
    traversal: &Traversal,
    step: usize,
) -> Option<Diagnostic> {
    let (type_name, schema) = (&resource.address.resource.type_name, &resource.schema.block);
    // The schema of a list is that of its `config` block, and not of its value.
    let has_schema = resource.address.resource.mode != Mode::List;
    let name = traversal.attribute(step).filter(|_| has_schema)?;
    let found = match schema.member(name) {
        None => unsupported_attribute(type_name, name, schema.members().map(|(name, _)| name)),
        Some(Member::Attribute(attribute)) if attribute.deprecated => {
            let detail = format!("The provider has deprecated {name:?} of {type_name}.");
            Diagnostic::warning(DEPRECATED_VALUE, detail)
                .hint("The provider's documentation names its successor.")
        }
        Some(_) => return None,
    };
    Some(found.at(&traversal.steps[step].span))
}

/// The error for naming what a resource type lacks. `members` are the names that it has.
pub(crate) fn unsupported_attribute(
    type_name: &str,
    name: &str,
    members: impl IntoIterator<Item = impl AsRef<str>>,
) -> Diagnostic {
    let detail = format!("{type_name} has no argument, block or attribute {name:?}.");
    Diagnostic::error("Unsupported attribute", detail).suggesting(name, members)
}
