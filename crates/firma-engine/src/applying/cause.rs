//! The likely cause of a final plan that is not the approved one.
//!
//! The expression behind the value is followed through locals, variables and outputs, to whatever
//! can have changed since the plan. That is named only if this apply shows that it did.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use firma_config::address::{ConfigResource, InstanceKey, Mode, ResourceInstance};
use firma_config::{Reference, Subject};
use firma_converge::final_plan::is_null_against_zero;
use firma_lang::body_expressions;
use firma_provider::contract;
use firma_provider::contract::Difference;
use firma_syntax::{Diagnostic, Expr, ExprKind, Span, StepKind, Traversal};
use firma_value::{Path, Value};
use rustc_hash::FxHashSet;

use super::mentions::strings;
use super::news::{Archive, Item, News};
use crate::graph::{Graph, Kind, ModuleId, Name, NodeId};
use crate::objects::{Configuration, Declared, Instance, violations};
use crate::plan::Change;

const IMPURE_FUNCTIONS: [&str; 3] = ["timestamp", "uuid", "bcrypt"];

/// Their results depend on the machine or the folder.
const LOCAL_FUNCTIONS: [&str; 2] = ["abspath", "pathexpand"];

/// What has happened in this apply that its plan could not show.
#[derive(Default)]
pub(super) struct History(RefCell<Archive>);

/// Something that can make a plan differ, the likeliest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Suspect {
    Surprise(ResourceInstance, Arc<str>),
    Impure(Arc<str>, String),
    Revealed(ResourceInstance, Arc<str>),
    /// Nothing tells whether this one has changed.
    Untraced,
    File(Arc<str>, String),
}

/// An expression, its module, and the `for_each` that gives it `each`.
type Trail = (Expr, ModuleId, Option<Expr>);

fn trails(declared: &Declared<'_>, path: &Path) -> Vec<Trail> {
    let (instance, module) = (&declared.instance, declared.scope.frame.module);
    let for_each = instance.resource.and_then(|it| it.block.repetition.expr());
    let written = expressions_at(instance, path).into_iter();
    written.map(|it| (it, module, for_each.cloned())).collect()
}

impl History {
    /// Hears of the value that a change has led to.
    pub(super) fn note(&self, instance: &Instance<'_>, change: &Change, value: &Value) {
        let differences = contract::check_compatible(instance.layout(), &change.after, value);
        let surprises = differences
            .iter()
            .filter_map(|it| violations::attribute_of(&it.path));
        let attributes = change.after.entries().into_iter().flatten();
        let unknown = attributes.filter(|(_, it)| !it.is_wholly_known());
        let news = News {
            address: change.address.clone(),
            surprises: surprises.map(Into::into).collect(),
            differs_only_in_nulls: differences.iter().all(is_null_against_zero),
            revealed: unknown.map(|(name, _)| name.clone()).collect(),
        };
        if !news.surprises.is_empty() || !news.revealed.is_empty() {
            self.0.borrow_mut().add(news);
        }
    }

    /// Whether all that can have changed the value at `path` is that results had a zero value where
    /// their plans had null, or the reverse, as those of the legacy SDK do.
    pub(super) fn inherits_nulls(&self, declared: &Declared<'_>, path: &Path) -> bool {
        let mut suspects = self.suspects(&declared.instance, trails(declared, path));
        suspects.retain(|it| !matches!(it, Suspect::Revealed(..)));
        let archive = self.0.borrow();
        let is_only_nulls = |suspect: &Suspect| match suspect {
            Suspect::Surprise(address, _) => archive.differs_only_in_nulls(&address.config()),
            _ => false,
        };
        !suspects.is_empty() && suspects.iter().all(is_only_nulls)
    }

    /// Adds to `error` what the expression for `path` refers to, and the cause if one is found.
    pub(super) fn explain(
        &self,
        declared: &Declared<'_>,
        config: &Configuration,
        path: &Path,
        difference: Option<&Difference>,
        mut error: Diagnostic,
    ) -> Diagnostic {
        let (instance, scope) = (&declared.instance, &declared.scope);
        let written = expressions_at(instance, path);
        if let [only] = &written[..] {
            error = scope.showing(only, error.at(&only.span));
        }
        let cause = if written.is_empty() {
            difference.and_then(|it| self.of_provider_block(instance, it))
        } else {
            // The provider plans the configured value, so it is the configuration that has changed.
            let has_changed = (difference.zip(config.value.at(path)))
                .is_some_and(|(it, configured)| it.actual.unmarked() == configured.unmarked());
            let mut suspects = self.suspects(instance, trails(declared, path));
            if has_changed && difference.is_some_and(|it| it.expected.as_str().is_some()) {
                // The string was known in the plan, so nothing that was unknown went into it.
                suspects.retain(|it| !matches!(it, Suspect::Impure(..) | Suspect::Revealed(..)));
            }
            verdict(suspects, has_changed)
        };
        match cause {
            Some((cause, hint)) => violations::with_cause(error, &cause).hint(hint),
            None => error.hint("Plan again, and apply soon after."),
        }
    }

    /// For an attribute that the block does not set, if its new value is in the provider's block.
    fn of_provider_block(&self, instance: &Instance<'_>, difference: &Difference) -> Option<Cause> {
        let graph = instance.pass.graph;
        let node = graph.node(graph.provider(&instance.server.address)?.0);
        let Kind::Provider(server, Some(block)) = &node.kind else {
            return None;
        };
        let new = &strings(&difference.actual) - &strings(&difference.expected);
        let configuration = instance.server.configuration()?;
        let (source, _) = (configuration.entries()?.into_iter())
            .find(|(_, value)| !strings(value).is_disjoint(&new))?;
        let written = body_expressions(&block.body, &server.schema.provider().block, Some(source));
        let for_each = block.repetition.expr();
        let trails = (written.into_iter()).map(|it| (it, node.module, for_each.cloned()));
        let (why, hint) = verdict(self.suspects(instance, trails.collect()), true)?;
        let name = violations::attribute_of(&difference.path)?;
        let cause = format!("{name} has its new value from the provider's {source}. There, {why}");
        Some((cause, hint))
    }

    fn suspects(&self, instance: &Instance<'_>, mut pending: Vec<Trail>) -> BTreeSet<Suspect> {
        let graph = instance.pass.graph;
        let (mut seen, mut suspects) = (FxHashSet::default(), BTreeSet::new());
        while let Some((expr, module, for_each)) = pending.pop() {
            suspects.extend(suspect_calls(&expr));
            for traversal in expr.traversals() {
                let Ok(Reference { subject, .. }) = Reference::parse(traversal) else {
                    continue;
                };
                match &subject {
                    Subject::Resource { resource, .. } if resource.mode == Mode::Ephemeral => {
                        suspects.insert(Suspect::Untraced);
                    }
                    Subject::Resource { resource, key } => {
                        let found = graph.resource_in(module, resource);
                        let key = key.as_ref();
                        suspects.extend(
                            found.and_then(|it| {
                                self.upstream(instance, &it.address, key, traversal)
                            }),
                        );
                    }
                    Subject::PathCwd | Subject::Applying => {
                        suspects.insert(Suspect::Untraced);
                    }
                    Subject::EachValue => {
                        pending.extend(for_each.clone().map(|it| (it, module, None)));
                    }
                    _ => {}
                }
                let nodes = nodes_of(graph, module, &subject).into_iter();
                let new = nodes.filter(|it| seen.insert(*it));
                pending.extend(new.filter_map(|it| source_of(graph, it)));
            }
        }
        suspects
    }

    /// The news of the attribute that `traversal`, which `user` rests on, names.
    fn upstream(
        &self,
        user: &Instance<'_>,
        resource: &ConfigResource,
        key: Option<&InstanceKey>,
        traversal: &Traversal,
    ) -> Option<Suspect> {
        let names = traversal.steps.iter().filter_map(|step| match &step.kind {
            StepKind::Attribute(name) => Some(&**name),
            _ => None,
        });
        // The steps after the resource's own name; with none, any attribute may be meant.
        let wanted = names
            .skip_while(|it| *it != &*resource.resource.name)
            .nth(1);
        let mut archive = self.0.borrow_mut();
        Some(
            match archive.likeliest(&user.address, resource, key, wanted)? {
                Item::Surprise(address, name) => Suspect::Surprise(address, name),
                Item::Revealed(address, name) => Suspect::Revealed(address, name),
            },
        )
    }
}

/// The expressions that give the part at `path` its value, as nearly as can be told.
fn expressions_at(instance: &Instance<'_>, path: &Path) -> Vec<Expr> {
    let Some((resource, name)) = instance.resource.zip(violations::attribute_of(path)) else {
        return Vec::new();
    };
    let all = body_expressions(&resource.block.body, instance.layout(), Some(name));
    let holds = |expr: &&Expr, at: &Span| expr.span.start <= at.start && at.end <= expr.span.end;
    let nearest = instance
        .locate(path)
        .and_then(|at| all.iter().find(|it| holds(it, &at)).cloned());
    // Inside a dynamic block, the value may come from its for_each.
    let is_closed = |expr: &Expr| all.len() == 1 || suspect_calls(expr).next().is_some();
    nearest
        .filter(is_closed)
        .map_or(all.clone(), |only| vec![only])
}

/// The nodes that give `subject` its value, where that is by an expression.
fn nodes_of(graph: &Graph, module: ModuleId, subject: &Subject) -> Vec<NodeId> {
    let named = |module, name| graph.module(module).named(&name);
    match subject {
        Subject::Local(name) => Vec::from_iter(named(module, Name::Local(name.clone()))),
        Subject::Variable(name) => Vec::from_iter(named(module, Name::Variable(name.clone()))),
        Subject::Module { call, output, .. } => {
            let Some(child) = graph.call_in(module, call) else {
                return Vec::new();
            };
            let outputs = &graph.module(child).module.outputs;
            let wanted = output.as_ref().filter(|it| outputs.contains_key(*it));
            let names = outputs
                .keys()
                .filter(|name| wanted.is_none_or(|it| it == *name));
            names
                .filter_map(|name| named(child, Name::Output(name.clone())))
                .collect()
        }
        _ => Vec::new(),
    }
}

fn source_of(graph: &Graph, node: NodeId) -> Option<Trail> {
    let node = graph.node(node);
    match &node.kind {
        Kind::Local(local) => Some((local.expr.clone(), node.module, None)),
        Kind::Output(output, _) => Some((output.expr.clone(), node.module, None)),
        Kind::Variable(variable) => {
            let caller = graph.module(node.module).caller.as_ref()?;
            let given = caller.call.arguments.get(&variable.name)?.expr.clone();
            Some((given, caller.module, caller.call.repetition.expr().cloned()))
        }
        _ => None,
    }
}

/// The calls in `expr` whose result can change between a plan and its apply.
fn suspect_calls(expr: &Expr) -> impl Iterator<Item = Suspect> {
    let (mut pending, mut found) = (vec![expr], Vec::new());
    while let Some(expr) = pending.pop() {
        match expr.kind() {
            ExprKind::JsonString(text) => pending.extend(text.template().ok()),
            kind => kind.for_each_child(&mut |child| pending.push(child)),
        }
        let ExprKind::Call(call) = expr.kind() else {
            continue;
        };
        let name = call.name.strip_prefix("core::").unwrap_or(&call.name);
        if IMPURE_FUNCTIONS.contains(&name) {
            found.push(Suspect::Impure(name.into(), call.name_span.to_string()));
        } else if name.starts_with("file") || name == "templatefile" {
            found.push(Suspect::File(name.into(), call.name_span.to_string()));
        } else if LOCAL_FUNCTIONS.contains(&name) || name.starts_with("provider::") {
            found.push(Suspect::Untraced);
        }
    }
    found.into_iter()
}

/// A cause, and what to do about it.
type Cause = (String, &'static str);

/// The plan does not keep the files that it read. So one is blamed only if the expression's value
/// `has_changed`, and nothing else in it can have.
fn verdict(suspects: BTreeSet<Suspect>, has_changed: bool) -> Option<Cause> {
    Some(match suspects.first()? {
        Suspect::Surprise(address, name) => (
            format!("{name} of {address} came out of this apply other than it was planned"),
            "Plan again: the new plan starts from the value that it has now.",
        ),
        Suspect::Impure(name, place) => (
            format!("{name}() at {place} gives a new result each time that it is called"),
            "Keep the value in a resource, or use plantimestamp() for a time.",
        ),
        Suspect::Revealed(address, name) => (
            format!("{name} of {address} was unknown in the plan, and is known now"),
            match address.resource.mode {
                Mode::Data => "Plan again. It was read during the apply, as after a depends_on.",
                _ => "Plan again: the new plan starts from the value that it has now.",
            },
        ),
        Suspect::File(..) if has_changed => {
            let calls = suspects.iter().filter_map(|it| match it {
                Suspect::File(name, place) => Some(format!("{name}() at {place}")),
                _ => None,
            });
            let calls = Vec::from_iter(calls).join(" or ");
            (
                format!("{calls} reads a file that has changed since the plan"),
                "Plan again. If this apply writes the file, refer to the resource that \
                 writes it instead.",
            )
        }
        Suspect::File(..) | Suspect::Untraced => return None,
    })
}
