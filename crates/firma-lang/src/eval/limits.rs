//! Bounds on what one expression or body may cost.

use firma_syntax::{Diagnostic, Span};
use firma_value::Extent;

use super::Evaluation;

/// How many elements the loops, splats and `dynamic` blocks of one evaluation may go through.
pub const MAX_ITERATIONS: usize = 20_000_000;

/// How many bytes the templates of one evaluation may produce, and one value may hold.
pub const MAX_TEXT_BYTES: usize = 512 << 20;

/// How many elements a value may have, at any depth. A few locals that each hold the one before
/// twice take no memory, but no walk over the last of them would end.
pub(crate) const MAX_ELEMENTS: usize = 10_000_000;

/// How deep a value may be nested.
const MAX_VALUE_DEPTH: u16 = 1000;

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

    /// Whether the expression at `span` may give, or pass to a function, values of this size.
    pub(super) fn admit(&mut self, extent: Extent, span: &Span) -> bool {
        let excess = if extent.depth > MAX_VALUE_DEPTH {
            format!("{MAX_VALUE_DEPTH} levels of nesting")
        } else if extent.elements as usize > MAX_ELEMENTS {
            format!("{MAX_ELEMENTS} elements")
        } else if extent.text_bytes as usize > MAX_TEXT_BYTES {
            format!("{} MiB of text", MAX_TEXT_BYTES >> 20)
        } else {
            return true;
        };
        let hint = "Look for a value that is put into another several times over.";
        self.refuse_cost(format!("Its values have more than {excess}."), hint, span);
        false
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
