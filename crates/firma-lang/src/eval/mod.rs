//! Giving an expression its value.
//!
//! An expression that fails still has a value, a stand-in of the type that it would have had. That
//! lets one pass find several errors, and a conditional take its type from an arm that failed.

mod access;
mod call;
mod conditional;
mod describe;
mod limits;
mod loops;
mod memo;
mod operators;
mod provided;
mod rendering;
mod special;
mod template;

use std::collections::HashSet;
use std::sync::Arc;

use firma_syntax::{Diagnostic, Diagnostics, Expr, ExprKind, ObjectItem, Span};
use firma_value::{Marks, Number, PathError, Type, Value, convert};

use crate::provided::ProviderFunctions;
use crate::{Functions, Scope};
use limits::Budget;
pub(crate) use limits::MAX_ELEMENTS;
pub use limits::{MAX_ITERATIONS, MAX_TEXT_BYTES};
pub(crate) use loops::elements;
pub use memo::Memo;
use memo::Reach;
use rendering::Origin;

/// How many errors of one loop are kept. The rest are mostly the same mistake again.
const MAX_LOOP_ERRORS: usize = 5;

/// A name that a loop or a template gives to a value.
struct Binding {
    name: Arc<str>,
    value: Value,
}

/// The state of evaluating one expression or body.
pub(crate) struct Evaluation<'a> {
    pub(crate) scope: &'a dyn Scope,
    /// None where only constants are allowed.
    functions: Option<&'a Functions>,
    provided: Option<&'a dyn ProviderFunctions>,
    memo: &'a Memo,
    /// Innermost last.
    bindings: Vec<Binding>,
    reach: Reach,
    budget: Budget,
    /// The function whose template is being rendered, if any.
    origin: Option<Origin>,
    /// Errors that `try`, a conditional or a logical operator may still discard.
    errors: Vec<Diagnostic>,
    /// Errors that nothing discards: bad references, what is not supported, limits.
    refusals: Vec<Diagnostic>,
    /// The same, to tell at once whether a loop has met one before.
    refused: HashSet<Diagnostic>,
    /// Errors are likely to be discarded, and not worth explaining.
    quiet: bool,
    /// Unmarked values may be secret: the elements of a marked collection are bound without marks.
    secret: bool,
}

impl<'a> Evaluation<'a> {
    pub(crate) fn new(
        scope: &'a dyn Scope,
        functions: Option<&'a Functions>,
        memo: &'a Memo,
    ) -> Self {
        Self {
            scope,
            functions,
            provided: scope.provider_functions(),
            memo,
            bindings: Vec::new(),
            reach: Reach::NOTHING,
            budget: Budget::default(),
            origin: None,
            errors: Vec::new(),
            refusals: Vec::new(),
            refused: HashSet::new(),
            quiet: false,
            secret: false,
        }
    }

    /// `value`, or each different error once.
    pub(crate) fn finish(self, value: Value) -> Result<Value, Diagnostics> {
        let all = self.refusals.into_iter().chain(self.errors);
        let mut seen = HashSet::new();
        let errors: Diagnostics = all.filter(|error| seen.insert(error.clone())).collect();
        errors.into_result(value)
    }

    pub(crate) fn value(&mut self, expr: &Expr) -> Value {
        match expr.kind() {
            ExprKind::Null => Value::null(Type::Dynamic),
            ExprKind::Bool(bool) => Value::bool(*bool),
            ExprKind::Number(text) => self.number(text, &expr.span),
            ExprKind::String(text) | ExprKind::BareKey(text) => Value::string(text.clone()),
            ExprKind::Traversal(traversal) => self.traversal(traversal, expr),
            ExprKind::Interpolation(inner) | ExprKind::Parentheses(inner) => self.value(inner),
            ExprKind::JsonString(string) => match string.template() {
                Ok(template) => self.value(template),
                Err(errors) => self.fail_with(errors),
            },
            ExprKind::Unary { op, operand } => self.unary(*op, operand, expr),
            ExprKind::Template(parts) => self.once(expr, |this| this.template(parts, expr)),
            ExprKind::Tuple(items) => self.once(expr, |this| this.tuple(items)),
            ExprKind::Object(items) => self.once(expr, |this| this.object(items)),
            ExprKind::Call(call) => self.once(expr, |this| this.call(call, expr)),
            ExprKind::For(each) => self.once(expr, |this| this.for_expression(each)),
            ExprKind::Access { source, accessor } => {
                self.once(expr, |this| this.access(source, accessor, expr))
            }
            ExprKind::Binary { op, left, right } => {
                self.once(expr, |this| this.binary(*op, left, right, expr))
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => self.once(expr, |this| this.conditional(condition, [then, otherwise])),
        }
    }

    fn number(&mut self, text: &str, span: &Span) -> Value {
        match text.parse::<Number>() {
            Ok(number) => Value::number(number),
            Err(error) => {
                let detail = format!("This number cannot be used: {error}.");
                self.refuse(Diagnostic::error("Invalid number literal", detail).at(span));
                Value::unknown(Type::Number)
            }
        }
    }

    fn tuple(&mut self, items: &[Expr]) -> Value {
        Value::tuple(items.iter().map(|item| self.value(item)))
    }

    fn object(&mut self, items: &[ObjectItem]) -> Value {
        let mut attributes = Vec::with_capacity(items.len());
        let mut marks = Marks::NONE;
        for item in items {
            let (key, failed) = self.attempt(|this| this.written_key(&item.key));
            let value = self.value(&item.value);
            let key = if failed {
                Value::dynamic()
            } else {
                self.string_key(&key, &item.key)
            };
            marks |= key.marks();
            attributes.extend(key.as_shared_str().map(|name| (name.clone(), value)));
        }
        if attributes.len() < items.len() {
            return Value::dynamic();
        }
        Value::object(attributes).with_marks(marks)
    }

    fn written_key(&mut self, expr: &Expr) -> Value {
        if let ExprKind::Traversal(traversal) = expr.kind() {
            let detail = "This key could be a reference, or a name with dots in it.";
            let hint = format!("Write ({traversal}) for the reference, or put the name in quotes.");
            let error = Diagnostic::error("Ambiguous attribute key", detail).hint(hint);
            return self.fail(expr, error);
        }
        self.value(expr)
    }

    /// A string, or an unknown.
    fn string_key(&mut self, key: &Value, expr: &Expr) -> Value {
        if key.is_null() {
            let error = Diagnostic::error("Null value as key", "A key cannot be null.");
            return self.fail(expr, error);
        }
        convert(key, &Type::String).unwrap_or_else(|error| {
            let detail = format!("This value cannot be a key: {error}.");
            self.fail(expr, Diagnostic::error("Incorrect key type", detail))
        })
    }

    /// Reports an error about `expr`, with the values that it uses, and returns a stand-in. Unless
    /// the error says where, it points at all of `expr`.
    pub(crate) fn fail(&mut self, expr: &Expr, mut error: Diagnostic) -> Value {
        error.span.get_or_insert_with(|| expr.span.clone());
        if !self.quiet {
            error.values = self.describe(expr);
        }
        self.fail_with([error])
    }

    /// Reports errors that are complete, and returns a stand-in.
    pub(crate) fn fail_with(&mut self, errors: impl IntoIterator<Item = Diagnostic>) -> Value {
        self.errors.extend(errors);
        Value::dynamic()
    }

    /// Reports an error that nothing may discard, and returns a stand-in.
    fn refuse(&mut self, error: Diagnostic) -> Value {
        if self.refused.insert(error.clone()) {
            self.refusals.push(error);
        }
        Value::dynamic()
    }

    /// What `work` gives, and whether it reported an error.
    pub(crate) fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let before = self.errors.len();
        let result = work(self);
        (result, self.errors.len() > before)
    }

    /// What `work` gives, with its errors handed over instead of reported.
    fn catch<T>(&mut self, quiet: bool, work: impl FnOnce(&mut Self) -> T) -> (T, Vec<Diagnostic>) {
        let (before, was_quiet) = (self.errors.len(), self.quiet);
        self.quiet |= quiet;
        let result = work(self);
        self.quiet = was_quiet;
        (result, self.errors.split_off(before))
    }

    /// Runs `work` for each item, where `span` is the loop and `marks` are those of what it goes
    /// through. False if the limit on iterations cut it short.
    pub(crate) fn repeat<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        marks: Marks,
        span: &Span,
        mut work: impl FnMut(&mut Self, T),
    ) -> bool {
        let (was_quiet, was_secret) = (self.quiet, self.secret);
        let enough = self.errors.len() + MAX_LOOP_ERRORS;
        self.secret |= !marks.is_empty();
        let complete = items.into_iter().all(|item| {
            if !self.spend_iteration(span) {
                return false;
            }
            work(self, item);
            self.errors.truncate(enough);
            self.quiet |= self.errors.len() == enough;
            true
        });
        (self.quiet, self.secret) = (was_quiet, was_secret);
        complete
    }

    /// Runs `work` with `name` standing for `value`.
    pub(crate) fn bound<T>(
        &mut self,
        name: &Arc<str>,
        value: Value,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let name = name.clone();
        self.bindings.push(Binding { name, value });
        let result = work(self);
        self.bindings.pop();
        result
    }

    /// Whether a message may quote `value`, or name its keys.
    pub(crate) fn may_show(&self, value: &Value) -> bool {
        !self.secret && !value.is_marked()
    }

    /// The words of a conversion error, less its path where that could name a secret key.
    pub(crate) fn conversion_problem(&self, error: &PathError) -> String {
        if self.secret {
            error.message.clone()
        } else {
            error.to_string()
        }
    }
}
