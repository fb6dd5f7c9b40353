//! Bounds on what one expression or body may cost.

use firma_syntax::{Diagnostic, Span};

use super::Evaluation;

/// How many elements the loops, splats and `dynamic` blocks of one evaluation may go through.
pub const MAX_ITERATIONS: usize = 20_000_000;

/// How many bytes the templates of one evaluation may produce.
pub const MAX_TEXT_BYTES: usize = 512 << 20;

/// What has been spent.
#[derive(Clone, Copy, Default)]
pub(super) struct Budget {
    iterations: usize,
    text_bytes: usize,
}

impl Budget {
    fn is_exhausted(self) -> bool {
        self.iterations > MAX_ITERATIONS || self.text_bytes > MAX_TEXT_BYTES
    }
}

impl Evaluation<'_> {
    /// Whether the loop at `span` may take another element.
    pub(super) fn spend_iteration(&mut self, span: &Span) -> bool {
        if self.budget.is_exhausted() {
            return false;
        }
        self.budget.iterations += 1;
        if self.budget.is_exhausted() {
            let detail = format!("Its loops go through more than {MAX_ITERATIONS} elements.");
            let hint = "Look elements up in a map instead of searching for them in nested loops.";
            self.refuse_cost(detail, hint, span);
        }
        !self.budget.is_exhausted()
    }

    /// Whether the template at `span` may produce `bytes` more.
    pub(super) fn spend_text(&mut self, bytes: usize, span: &Span) -> bool {
        if self.budget.is_exhausted() {
            return false;
        }
        self.budget.text_bytes += bytes;
        if self.budget.is_exhausted() {
            let limit = MAX_TEXT_BYTES >> 20;
            let detail = format!("Its templates produce more than {limit} MiB of text.");
            self.refuse_cost(detail, "Keep text of this size in a file.", span);
        }
        !self.budget.is_exhausted()
    }

    fn refuse_cost(&mut self, detail: String, hint: &str, span: &Span) {
        let error = Diagnostic::error("Expression too large", detail);
        self.refuse(error.at(span).hint(hint));
    }
}

#[cfg(test)]
mod tests {
    use firma_syntax::{SourceFile, Traversal, parse_expression};
    use firma_value::Value;

    use super::*;
    use crate::{Functions, Memo, Scope};

    struct ThreeNumbers;

    impl Scope for ThreeNumbers {
        fn resolve(&self, _: &Traversal) -> Result<(Value, usize), Diagnostic> {
            Ok((Value::tuple([1, 2, 3].map(Value::number)), 0))
        }
    }

    #[test]
    fn one_iteration_too_many_is_refused_even_inside_try() {
        let text = "try([for a in numbers : [for b in numbers : a]], 1)";
        let expr = parse_expression(&SourceFile::new("case", text)).unwrap();
        let with_left = |iterations: usize| {
            let (functions, memo) = (Functions::default(), Memo::default());
            let mut evaluation = Evaluation::new(&ThreeNumbers, Some(&functions), &memo);
            evaluation.budget.iterations = MAX_ITERATIONS - iterations;
            let value = evaluation.value(&expr);
            evaluation.finish(value)
        };
        assert!(with_left(12).is_ok());
        insta::assert_snapshot!(with_left(11).unwrap_err(), @"case:1,35-42: Expression too large; Its loops go through more than 20000000 elements. (hint: Look elements up in a map instead of searching for them in nested loops.)");
    }
}
