//! Visiting the expressions inside an expression.

use crate::{Accessor, AccessorKind, Expr, ExprKind, LoopVariables, TemplatePart, Traversal};

impl Expr {
    /// The traversals whose root no `for` inside this expression binds, in source order.
    pub fn traversals(&self) -> Vec<&Traversal> {
        let mut search = Search::default();
        search.expr(self);
        search.free
    }
}

impl ExprKind {
    /// Calls `visit` with each expression directly inside this one, in source order. A JSON
    /// string has none: see [`crate::JsonString::template`].
    pub fn for_each_child<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        walk(self, &mut Children(visit));
    }
}

trait Visitor<'a>: Sized {
    fn expr(&mut self, expr: &'a Expr);

    /// Runs `inside`, which visits what can use `variables`.
    fn binding(&mut self, variables: &'a LoopVariables, inside: impl FnOnce(&mut Self));

    fn all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        for expr in exprs {
            self.expr(expr);
        }
    }
}

struct Children<F>(F);

impl<'a, F: FnMut(&'a Expr)> Visitor<'a> for Children<F> {
    fn expr(&mut self, expr: &'a Expr) {
        self.0(expr);
    }

    fn binding(&mut self, _: &'a LoopVariables, inside: impl FnOnce(&mut Self)) {
        inside(self);
    }
}

#[derive(Default)]
struct Search<'a> {
    bound: Vec<&'a str>,
    free: Vec<&'a Traversal>,
}

impl<'a> Visitor<'a> for Search<'a> {
    fn expr(&mut self, expr: &'a Expr) {
        match expr.kind() {
            ExprKind::Traversal(traversal) if !self.bound.contains(&&*traversal.root) => {
                self.free.push(traversal);
            }
            ExprKind::JsonString(string) => self.all(string.template().ok()),
            // The second argument is a type, whose keywords name nothing.
            ExprKind::Call(call) if matches!(&*call.name, "convert" | "core::convert") => {
                self.all(call.arguments.first());
            }
            other => walk(other, self),
        }
    }

    fn binding(&mut self, variables: &'a LoopVariables, inside: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        self.bound.extend(variables.key.as_deref());
        self.bound.push(&variables.value);
        inside(self);
        self.bound.truncate(outer);
    }
}

fn walk<'a>(kind: &'a ExprKind, visitor: &mut impl Visitor<'a>) {
    match kind {
        ExprKind::Null
        | ExprKind::Bool(_)
        | ExprKind::Number(_)
        | ExprKind::String(_)
        | ExprKind::JsonString(_)
        | ExprKind::BareKey(_)
        | ExprKind::Traversal(_) => {}
        ExprKind::Template(parts) => walk_parts(parts, visitor),
        ExprKind::Interpolation(inner)
        | ExprKind::Parentheses(inner)
        | ExprKind::Unary { operand: inner, .. } => visitor.expr(inner),
        ExprKind::Tuple(elements) => visitor.all(elements),
        ExprKind::Object(items) => {
            visitor.all(items.iter().flat_map(|item| [&item.key, &item.value]));
        }
        ExprKind::Access { source, accessor } => {
            visitor.expr(source);
            walk_accessor(accessor, visitor);
        }
        ExprKind::Call(call) => visitor.all(&call.arguments),
        ExprKind::Binary { left, right, .. } => {
            visitor.expr(left);
            visitor.expr(right);
        }
        ExprKind::Conditional {
            condition,
            then,
            otherwise,
        } => visitor.all([condition, then, otherwise]),
        ExprKind::For(each) => {
            visitor.expr(&each.collection);
            visitor.binding(&each.variables, |visitor| {
                visitor.all(&each.key);
                visitor.expr(&each.value);
                visitor.all(&each.condition);
            });
        }
    }
}

fn walk_accessor<'a>(accessor: &'a Accessor, visitor: &mut impl Visitor<'a>) {
    match &accessor.kind {
        AccessorKind::Attribute(_) => {}
        AccessorKind::Index(key) => visitor.expr(key),
        AccessorKind::Splat(each) => each.iter().for_each(|inner| walk_accessor(inner, visitor)),
    }
}

fn walk_parts<'a>(parts: &'a [TemplatePart], visitor: &mut impl Visitor<'a>) {
    for part in parts {
        match part {
            TemplatePart::Literal(_) => {}
            TemplatePart::Interpolation(expr) => visitor.expr(expr),
            TemplatePart::If {
                condition,
                then,
                otherwise,
            } => {
                visitor.expr(condition);
                walk_parts(then, visitor);
                walk_parts(otherwise, visitor);
            }
            TemplatePart::For {
                variables,
                collection,
                body,
            } => {
                visitor.expr(collection);
                visitor.binding(variables, |visitor| walk_parts(body, visitor));
            }
        }
    }
}
