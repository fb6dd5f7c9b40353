//! References by name, and finding those that an expression makes.

use std::fmt;
use std::sync::Arc;

use crate::{Accessor, AccessorKind, Expr, ExprKind, LoopVariables, Span, TemplatePart};

/// A name with the attributes and literal indexes that follow it. Displays as `a.b["c"]`.
#[derive(Clone, Debug)]
pub struct Traversal {
    /// The first name.
    pub root: Arc<str>,
    /// What follows it.
    pub steps: Vec<Step>,
    /// All of it.
    pub span: Span,
}

/// One attribute or literal index of a [`Traversal`].
#[derive(Clone, Debug)]
pub struct Step {
    /// Its form.
    pub kind: StepKind,
    /// Its own text, such as `.a` or `[0]`.
    pub span: Span,
}

/// The forms of [`Step`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StepKind {
    /// `.name`.
    Attribute(Arc<str>),
    /// `[0]` or the legacy `.0`, with the number as written.
    Index(Arc<str>),
    /// `["key"]`.
    Key(Arc<str>),
}

impl Traversal {
    /// The name in step number `index`, if that is an attribute.
    pub fn attribute(&self, index: usize) -> Option<&Arc<str>> {
        match &self.steps.get(index)?.kind {
            StepKind::Attribute(name) => Some(name),
            StepKind::Index(_) | StepKind::Key(_) => None,
        }
    }

    /// The text of the root and the first `steps` steps.
    pub fn span_through(&self, steps: usize) -> Span {
        let end = match self.steps.get(steps) {
            Some(first_left_out) => first_left_out.span.start,
            None => self.span.end,
        };
        Span::new(&self.span.file, self.span.start..end)
    }
}

impl fmt::Display for Traversal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.root)?;
        self.steps.iter().try_for_each(|step| match &step.kind {
            StepKind::Attribute(name) => write!(f, ".{name}"),
            StepKind::Index(number) => write!(f, "[{number}]"),
            StepKind::Key(key) => write!(f, "[{key:?}]"),
        })
    }
}

impl Expr {
    /// The traversals whose root no `for` inside this expression binds, in source order.
    pub fn traversals(&self) -> Vec<&Traversal> {
        let mut search = Search::default();
        search.expr(self);
        search.free
    }
}

#[derive(Default)]
struct Search<'a> {
    bound: Vec<&'a str>,
    free: Vec<&'a Traversal>,
}

impl<'a> Search<'a> {
    fn expr(&mut self, expr: &'a Expr) {
        match expr.kind() {
            ExprKind::Null
            | ExprKind::Bool(_)
            | ExprKind::Number(_)
            | ExprKind::String(_)
            | ExprKind::BareKey(_) => {}
            ExprKind::Traversal(traversal) => {
                if !self.bound.contains(&&*traversal.root) {
                    self.free.push(traversal);
                }
            }
            ExprKind::Template(parts) => self.parts(parts),
            ExprKind::JsonString(string) => self.all(string.template().ok()),
            ExprKind::Interpolation(inner)
            | ExprKind::Parentheses(inner)
            | ExprKind::Unary { operand: inner, .. } => self.expr(inner),
            ExprKind::Tuple(elements) => self.all(elements),
            ExprKind::Object(items) => {
                self.all(items.iter().flat_map(|item| [&item.key, &item.value]));
            }
            ExprKind::Access { source, accessor } => {
                self.expr(source);
                self.accessor(accessor);
            }
            ExprKind::Call(call) => self.all(&call.arguments),
            ExprKind::Binary { left, right, .. } => self.all([left, right]),
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => self.all([condition, then, otherwise]),
            ExprKind::For(each) => {
                self.expr(&each.collection);
                self.binding(&each.variables, |search| {
                    search.all(each.key.iter().chain([&each.value]).chain(&each.condition));
                });
            }
        }
    }

    fn all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        for expr in exprs {
            self.expr(expr);
        }
    }

    fn accessor(&mut self, accessor: &'a Accessor) {
        match &accessor.kind {
            AccessorKind::Attribute(_) => {}
            AccessorKind::Index(key) => self.expr(key),
            AccessorKind::Splat(each) => each.iter().for_each(|inner| self.accessor(inner)),
        }
    }

    fn parts(&mut self, parts: &'a [TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Literal(_) => {}
                TemplatePart::Interpolation(expr) => self.expr(expr),
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.expr(condition);
                    self.parts(then);
                    self.parts(otherwise);
                }
                TemplatePart::For {
                    variables,
                    collection,
                    body,
                } => {
                    self.expr(collection);
                    self.binding(variables, |search| search.parts(body));
                }
            }
        }
    }

    fn binding(&mut self, variables: &'a LoopVariables, search: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        self.bound.extend(variables.key.as_deref());
        self.bound.push(&variables.value);
        search(self);
        self.bound.truncate(outer);
    }
}
