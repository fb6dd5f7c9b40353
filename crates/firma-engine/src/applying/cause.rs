//! The likely cause of a final plan that is not the approved one.
//!
//! The expression behind the value is followed through locals, variables and outputs, to whatever
//! can have changed since the plan.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::address::{ConfigResource, ResourceInstance};
use firma_config::{Reference, Subject};
use firma_lang::body_expressions;
use firma_provider::contract;
use firma_syntax::{Diagnostic, Expr, ExprKind, Span, StepKind, Traversal};
use firma_value::{Path, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::Place;
use crate::graph::{Graph, Kind, ModuleId, Name, NodeId};
use crate::instance::Instance;
use crate::violations::attribute_of;
use crate::{Action, Change};

const IMPURE_FUNCTIONS: [&str; 3] = ["timestamp", "uuid", "bcrypt"];

/// What has happened in this apply that its plan could not show.
#[derive(Default)]
pub(super) struct History {
    /// For each resource, the attributes that an instance has not kept as planned.
    surprises: RefCell<FxHashMap<ConfigResource, BTreeMap<String, ResourceInstance>>>,
    /// The resources with values that were unknown in the plan, and whether each is a data source.
    revealed: RefCell<FxHashMap<ConfigResource, bool>>,
}

/// Something that can make a plan differ, the likeliest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Suspect {
    Surprise(ResourceInstance, String),
    File(Arc<str>, String),
    Impure(Arc<str>, String),
    DeferredRead(ConfigResource),
    Revealed(ConfigResource),
}

impl History {
    /// Hears of the value that a change has led to.
    pub(super) fn note(&self, instance: &Instance<'_>, change: &Change, value: &Value) {
        let (address, is_read) = (&change.address, change.action == Action::Read);
        if !change.after.is_wholly_known() {
            self.revealed.borrow_mut().insert(address.config(), is_read);
        }
        let differences = contract::check_compatible(instance.layout(), &change.after, value);
        for name in differences.iter().filter_map(|it| attribute_of(&it.path)) {
            let mut surprises = self.surprises.borrow_mut();
            let of_block = surprises.entry(address.config()).or_default();
            of_block
                .entry(name.into())
                .or_insert_with(|| address.clone());
        }
    }

    /// Adds to `error` what the expression for `path` refers to, and the likely cause.
    pub(super) fn explain(
        &self,
        instance: &Instance<'_>,
        place: &Place<'_>,
        path: &Path,
        mut error: Diagnostic,
    ) -> Diagnostic {
        let graph = instance.run.graph;
        let written = expressions_at(instance, path);
        if let [only] = &written[..] {
            error = place.showing(only, error.at(&only.span));
        }
        let (cause, hint) = if written.is_empty() {
            let suspect = provider_expressions(instance)
                .and_then(|(module, all)| self.suspect(graph, module, all));
            of_unwritten(attribute_of(path).unwrap_or("it"), suspect)
        } else {
            self.suspect(graph, place.frame.module, written)
                .map_or_else(of_provider, |it| it.describe())
        };
        error.detail += &format!("\n\nLikely cause: {cause}");
        error.hint(hint)
    }

    fn suspect(&self, graph: &Graph, module: ModuleId, expressions: Vec<Expr>) -> Option<Suspect> {
        let mut pending: Vec<_> = expressions.into_iter().map(|it| (module, it)).collect();
        let (mut seen, mut suspects) = (FxHashSet::default(), Vec::new());
        while let Some((module, expr)) = pending.pop() {
            suspects.extend(suspect_calls(&expr));
            for traversal in expr.traversals() {
                let Ok(Reference { subject, .. }) = Reference::parse(traversal) else {
                    continue;
                };
                if let Subject::Resource { resource, .. } = &subject {
                    let resource = graph.resource_in(module, resource);
                    suspects.extend(resource.and_then(|it| self.upstream(&it.address, traversal)));
                }
                let nodes = nodes_of(graph, module, &subject).into_iter();
                pending.extend(
                    nodes
                        .filter(|it| seen.insert(*it))
                        .filter_map(|it| source_of(graph, it)),
                );
            }
        }
        suspects.into_iter().min()
    }

    fn upstream(&self, resource: &ConfigResource, traversal: &Traversal) -> Option<Suspect> {
        let names = traversal.steps.iter().filter_map(|step| match &step.kind {
            StepKind::Attribute(name) => Some(&**name),
            _ => None,
        });
        // The steps after the resource's own name; with none, any attribute may be meant.
        let wanted = names
            .skip_while(|it| *it != &*resource.resource.name)
            .nth(1);
        let surprises = self.surprises.borrow();
        let mut surprises = surprises.get(resource).into_iter().flatten();
        if let Some((name, address)) =
            surprises.find(|(name, _)| wanted.is_none_or(|it| it == *name))
        {
            return Some(Suspect::Surprise(address.clone(), name.clone()));
        }
        Some(match self.revealed.borrow().get(resource)? {
            true => Suspect::DeferredRead(resource.clone()),
            false => Suspect::Revealed(resource.clone()),
        })
    }
}

/// The expressions that give the part at `path` its value, as nearly as can be told.
fn expressions_at(instance: &Instance<'_>, path: &Path) -> Vec<Expr> {
    let Some((resource, name)) = instance.resource.zip(attribute_of(path)) else {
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

/// The expressions of the provider block that serves `instance`, and their module.
fn provider_expressions(instance: &Instance<'_>) -> Option<(ModuleId, Vec<Expr>)> {
    let graph = instance.run.graph;
    let node = graph.node(graph.provider(&instance.server.address)?.0);
    let Kind::Provider(server, Some(block)) = &node.kind else {
        return None;
    };
    Some((
        node.module,
        body_expressions(&block.body, &server.schema.provider().block, None),
    ))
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

fn source_of(graph: &Graph, node: NodeId) -> Option<(ModuleId, Expr)> {
    let node = graph.node(node);
    match &node.kind {
        Kind::Local(local) => Some((node.module, local.expr.clone())),
        Kind::Output(output, _) => Some((node.module, output.expr.clone())),
        Kind::Variable(variable) => {
            let caller = graph.module(node.module).caller.as_ref()?;
            Some((
                caller.module,
                caller.call.arguments.get(&variable.name)?.expr.clone(),
            ))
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
        }
    }
    found.into_iter()
}

impl Suspect {
    /// The cause, and what to do about it.
    fn describe(&self) -> (String, &'static str) {
        match self {
            Self::Surprise(address, name) => (
                format!("{name} of {address} came out of this apply other than it was planned."),
                "Plan again: the new plan starts from the value that it has now.",
            ),
            Self::File(name, place) => (
                format!("{name}() at {place} reads a file that has changed since the plan."),
                "Plan again. If this apply writes the file, refer to the resource that writes it instead.",
            ),
            Self::Impure(name, place) => (
                format!("{name}() at {place} gives a new result each time that it is called."),
                "Keep the value in a resource, or use plantimestamp() for a time.",
            ),
            Self::DeferredRead(address) => (
                format!(
                    "{address} was read during apply, and the provider plans otherwise now that its values are known."
                ),
                "Plan again. Without a depends_on, on it or on its module, it may be read while planning.",
            ),
            Self::Revealed(address) => (
                format!(
                    "values of {address} were unknown in the plan, and the provider plans otherwise now that they are known."
                ),
                "Plan again: they are known now.",
            ),
        }
    }
}

fn of_provider() -> (String, &'static str) {
    let cause = "nothing that the expression refers to has changed, so the provider's plan rests on \
                 something else, such as a file, the time or the remote system.";
    (cause.into(), "Plan again, and apply soon after.")
}

/// For an attribute that the block does not set, with what is suspect in the provider's block.
fn of_unwritten(name: &str, suspect: Option<Suspect>) -> (String, &'static str) {
    let cause = format!("the block does not set {name}, so it comes from the provider's defaults");
    match suspect.map(|it| it.describe()) {
        Some((why, hint)) => (
            format!("{cause}. In the provider's configuration, {why}"),
            hint,
        ),
        None => (
            format!("{cause}, its environment or the block's other arguments."),
            "Plan again where the apply runs, or set it in the block.",
        ),
    }
}
