//! What names stand for at one place in a configuration.

use std::sync::Arc;

use firma_config::address::{InstanceKey, Resource};
use firma_config::{Reference, Subject};
use firma_lang::provided::ProviderFunctions;
use firma_lang::{Evaluator, Memo};
use firma_syntax::{Body, Diagnostic, Diagnostics, Expr, Span, Traversal};
use firma_value::schema::Block;
use firma_value::{Marks, Type, Value, convert};

use super::evaluation::Evaluation;
use super::expansion::{Expansion, Iteration};
use super::frame::Frame;
use crate::graph::{ModuleId, Name};

/// A module instance, and the block instance in it whose expressions are evaluated.
#[derive(Clone)]
pub(crate) struct Scope<'a> {
    pub(crate) eval: &'a Evaluation<'a>,
    pub(crate) frame: &'a Frame,
    pub(crate) iteration: Iteration,
    pub(crate) memo: &'a Memo,
    /// `self` in a postcondition, `caller` in an action, or a variable in its own validation.
    pub(crate) checked: Option<(Subject, Value)>,
}

impl<'a> Scope<'a> {
    /// A scope outside any `count` or `for_each`.
    pub(crate) fn new(eval: &'a Evaluation<'a>, frame: &'a Frame, memo: &'a Memo) -> Self {
        Self {
            eval,
            frame,
            iteration: Iteration::None,
            memo,
            checked: None,
        }
    }

    pub(crate) fn within(self, iteration: Iteration) -> Self {
        Self { iteration, ..self }
    }

    pub(crate) fn checking(&self, subject: Subject, value: &Value) -> Self {
        Self {
            checked: Some((subject, value.clone())),
            ..self.clone()
        }
    }

    pub(crate) fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        self.evaluator().evaluate(expr)
    }

    pub(crate) fn decode(&self, body: &Body, schema: &Block) -> Result<Value, Diagnostics> {
        self.evaluator().decode(body, schema)
    }

    /// Adds to `diagnostic` the values that `expr` refers to, as far as they may be shown.
    pub(crate) fn showing(&self, expr: &Expr, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.values = self.evaluator().describe(expr);
        diagnostic
    }

    /// An error at `expr`, with the values that it refers to.
    pub(crate) fn refusal(
        &self,
        expr: &Expr,
        summary: &str,
        detail: impl Into<String>,
    ) -> Diagnostics {
        let error = Diagnostic::error(summary, detail).at(&expr.span);
        self.showing(expr, error).into()
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(self, &self.eval.functions).with_memo(self.memo)
    }

    fn named(&self, frame: &Frame, name: Name) -> Option<Value> {
        let node = self.eval.graph.module(frame.module).named(&name)?;
        frame.value(self.eval.graph, node).cloned()
    }

    /// A resource's value, and how many steps past its name that takes.
    ///
    /// With a literal key, only that instance has been waited for.
    fn resource(&self, name: &Resource, key: Option<&InstanceKey>) -> Option<(Value, usize)> {
        let graph = self.eval.graph;
        let resource = graph.resource_in(self.frame.module, name)?;
        let group = self.frame.group(graph, resource.start)?;
        Some(
            match key.and_then(|key| group.expansion.position(Some(key))) {
                Some(position) => (group.member(position)?, 1),
                None => (group.whole(), 0),
            },
        )
    }

    /// A call's value, and how many steps past its name that takes.
    ///
    /// Where one output of one instance is named, only that output has been waited for.
    fn call(
        &self,
        name: &Arc<str>,
        key: Option<&InstanceKey>,
        output: Option<&Arc<str>>,
    ) -> Option<(Value, usize)> {
        let graph = self.eval.graph;
        let child = graph.call_in(self.frame.module, name)?;
        let group = self
            .frame
            .group(graph, graph.module(child).caller.as_ref()?.start)?;
        let instance = |key| {
            self.eval
                .frame(&self.frame.address.child(name.clone(), key))
        };
        if let Some(output) = output
            && group.expansion.position(key).is_some()
            && let Some(value) = self.named(&*instance(key.cloned())?, Name::Output(output.clone()))
        {
            return Some((value, 1 + usize::from(key.is_some())));
        }
        if !group.is_complete() {
            for position in 0..group.expansion.len() {
                if let Some(value) = self.outputs(child, &*instance(group.expansion.key(position))?)
                {
                    group.set_member(position, value);
                }
            }
        }
        let has_outputs = !graph.module(child).module.outputs.is_empty();
        Some(match has_outputs {
            true => (group.whole(), 0),
            false => (as_collection(group.whole(), &group.expansion), 0),
        })
    }

    /// All outputs of a module instance as an object, if each has its value.
    fn outputs(&self, module: ModuleId, frame: &Frame) -> Option<Value> {
        let names = self.eval.graph.module(module).module.outputs.keys();
        let entry =
            |name: &Arc<str>| Some((name.clone(), self.named(frame, Name::Output(name.clone()))?));
        Some(Value::object(names.map(entry).collect::<Option<Vec<_>>>()?))
    }

    /// The value of a subject that is not declared but given by the language.
    fn given(&self, reference: &Reference) -> Result<Value, Diagnostic> {
        let surroundings = self.eval.surroundings;
        let misplaced = |summary: &str, valid_in: &str| {
            let detail = format!("{} has a value only in {valid_in}.", reference.subject);
            Err(Diagnostic::error(summary, detail).at(&reference.span))
        };
        match (&reference.subject, &self.iteration) {
            (Subject::CountIndex, Iteration::Count { index }) => Ok(index.clone()),
            (Subject::EachKey, Iteration::Each { key, .. }) => Ok(key.clone()),
            (Subject::EachValue, Iteration::Each { value, .. }) => Ok(value.clone()),
            (Subject::CountIndex, _) => misplaced(
                "Reference to \"count\" in non-counted context",
                "the body of a resource, data or module block that has count",
            ),
            (Subject::EachKey | Subject::EachValue, _) => misplaced(
                "Reference to \"each\" in context without for_each",
                "the body of a resource, data or module block that has for_each",
            ),
            (Subject::PathModule, _) => {
                let module = &self.eval.graph.module(self.frame.module).module;
                Ok(Value::string(module.dir.clone()))
            }
            (Subject::PathRoot, _) => Ok(Value::string(surroundings.config.module.dir.clone())),
            (Subject::PathCwd, _) => {
                Ok(Value::string(&*surroundings.original_dir.to_string_lossy()))
            }
            (Subject::Workspace, _) => Ok(Value::string(&*surroundings.workspace)),
            (Subject::Applying, _) => {
                Ok(Value::bool(self.eval.terms.is_final).with_marks(Marks::EPHEMERAL))
            }
            (Subject::Caller, _) => misplaced(
                "Invalid \"caller\" reference",
                "the config of an action that a resource triggers",
            ),
            _ => misplaced(
                "Invalid \"self\" reference",
                "a resource's postconditions, provisioners and connections",
            ),
        }
    }
}

/// The instances of a module with no outputs all have one type, and so make a list or a map.
fn as_collection(instances: Value, expansion: &Expansion) -> Value {
    let element = Value::empty_object().ty().clone();
    let ty = match expansion {
        Expansion::Count(_) => Type::list(element),
        Expansion::ForEach(_) => Type::map(element),
        _ => return instances,
    };
    convert(&instances, &ty).unwrap_or(instances)
}

impl firma_lang::Scope for Scope<'_> {
    fn provider_functions(&self) -> Option<&dyn ProviderFunctions> {
        Some(self)
    }

    fn admit_content(&self, for_each: &Span) -> Result<(), Diagnostics> {
        self.eval.graph.wake(self.frame.module, for_each)
    }

    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let reference = Reference::parse(traversal)?;
        let whole = |value| (value, 0);
        let found = match (&reference.subject, &self.checked) {
            (subject, Some((checked, value))) if subject == checked => Some(whole(value.clone())),
            (Subject::SelfObject, Some((Subject::Caller, value))) => Some(whole(value.clone())),
            (Subject::Variable(name), _) => self
                .named(self.frame, Name::Variable(name.clone()))
                .map(whole),
            (Subject::Local(name), _) => {
                self.named(self.frame, Name::Local(name.clone())).map(whole)
            }
            (Subject::Resource { resource, key }, _) => self.resource(resource, key.as_ref()),
            (Subject::Module { call, key, output }, _) => {
                self.call(call, key.as_ref(), output.as_ref())
            }
            _ => Some(whole(self.given(&reference)?)),
        };
        let (value, further) = found.ok_or_else(|| {
            let detail = format!(
                "{} has no value at this point of the run.",
                reference.subject
            );
            Diagnostic::error("Value not available", detail).at(&reference.span)
        })?;
        Ok((value, reference.used + further))
    }
}
