//! The ways into evaluation.

use firma_syntax::{Body, Diagnostic, Diagnostics, Expr, Span, Traversal};
use firma_value::{Value, schema};

use crate::eval::Evaluation;
use crate::provided::ProviderFunctions;
use crate::{Functions, Memo};

/// What references stand for.
pub trait Scope {
    /// The value that the start of `traversal` names, and how many of its steps that took. The
    /// evaluator applies the rest.
    ///
    /// An error is reported wherever the reference stands: `try` does not catch it.
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic>;

    /// Fails if the content of the `dynamic` block with this `for_each`, which is about to make a
    /// block, has references that are wrong whatever the values.
    fn admit_content(&self, _for_each: &Span) -> Result<(), Diagnostics> {
        Ok(())
    }

    /// The functions of the providers that can be called here, if any can.
    fn provider_functions(&self) -> Option<&dyn ProviderFunctions> {
        None
    }
}

/// Evaluates expressions and bodies in one scope.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    scope: &'a dyn Scope,
    functions: &'a Functions,
    memo: Option<&'a Memo>,
}

impl<'a> Evaluator<'a> {
    /// An evaluator that remembers nothing from one call to the next.
    pub fn new(scope: &'a dyn Scope, functions: &'a Functions) -> Self {
        Self {
            scope,
            functions,
            memo: None,
        }
    }

    /// Shares work with the other evaluators that use `memo`. Their scopes must agree on all but
    /// `count`, `each` and `self`.
    #[must_use]
    pub fn with_memo(mut self, memo: &'a Memo) -> Self {
        self.memo = Some(memo);
        self
    }

    /// The value of an expression.
    pub fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        self.run(|evaluation| evaluation.value(expr))
    }

    /// The value of a body, with its `dynamic` blocks expanded: an object of the schema's type.
    pub fn decode(&self, body: &Body, schema: &schema::Block) -> Result<Value, Diagnostics> {
        self.run(|evaluation| evaluation.decode(body, schema))
    }

    /// A line such as `var.x is "a"` for each reference in `expr` whose value may be shown.
    pub fn describe(&self, expr: &Expr) -> Vec<String> {
        Evaluation::new(self.scope, Some(self.functions), &Memo::default()).describe(expr)
    }

    fn run(&self, work: impl FnOnce(&mut Evaluation<'_>) -> Value) -> Result<Value, Diagnostics> {
        let own = Memo::default();
        let memo = self.memo.unwrap_or(&own);
        let mut evaluation = Evaluation::new(self.scope, Some(self.functions), memo);
        let value = work(&mut evaluation);
        evaluation.finish(value)
    }
}

/// The value of an expression that may use neither references nor functions.
pub fn evaluate_constant(expr: &Expr) -> Result<Value, Diagnostics> {
    let memo = Memo::default();
    let mut evaluation = Evaluation::new(&NoReferences, None, &memo);
    let value = evaluation.value(expr);
    evaluation.finish(value)
}

/// As much of an expression as can be known without references and functions.
pub fn evaluate_alone(expr: &Expr) -> Value {
    Evaluation::new(&NoReferences, None, &Memo::default()).value(expr)
}

/// As much of a body as can be known without references and functions.
pub fn decode_alone(body: &Body, schema: &schema::Block) -> Value {
    Evaluation::new(&NoReferences, None, &Memo::default()).decode(body, schema)
}

struct NoReferences;

impl Scope for NoReferences {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let hint = if traversal.steps.is_empty() {
            "If this is meant as text, put it in double quotes."
        } else {
            "Write the value itself."
        };
        let detail = "This value must be a constant, so it cannot refer to anything.";
        Err(Diagnostic::error("Variables not allowed", detail)
            .at(&traversal.span)
            .hint(hint))
    }
}
