//! Strings with interpolations and directives.

use firma_syntax::{Diagnostic, Expr, LoopVariables, TemplatePart};
use firma_value::{Marks, Type, Value, convert};

use super::Evaluation;

/// How many bytes of the known start of an unknown string are recorded, as in Terraform.
const MAX_PREFIX: usize = 128;

/// A string under construction.
#[derive(Default)]
struct Text {
    /// All that comes before the first unknown.
    start: String,
    is_open: bool,
    marks: Marks,
}

impl Text {
    fn push(&mut self, text: &str) {
        if !self.is_open {
            self.start.push_str(text);
        }
    }
}

impl Evaluation<'_> {
    pub(super) fn template(&mut self, parts: &[TemplatePart], whole: &Expr) -> Value {
        let mut text = Text::default();
        let ((), failed) = self.attempt(|this| {
            for part in parts {
                this.write_part(part, &mut text, whole);
            }
        });
        let value = if text.is_open {
            let known = if failed {
                0
            } else {
                text.start.floor_char_boundary(MAX_PREFIX)
            };
            let unknown = Value::unknown(Type::String).not_null();
            unknown.with_prefix(&text.start[..known])
        } else {
            Value::string(text.start)
        };
        value.with_marks(text.marks)
    }

    fn write_part(&mut self, part: &TemplatePart, text: &mut Text, whole: &Expr) {
        let value = match part {
            TemplatePart::Literal(literal) => return self.write(Some(literal), text, whole),
            TemplatePart::Interpolation(expr) => self.interpolation(expr),
            TemplatePart::If {
                condition,
                then,
                otherwise,
            } => {
                let arms = [then, otherwise];
                self.choose(condition, [whole; 2], |this, arm| {
                    this.template(arms[arm], whole)
                })
            }
            TemplatePart::For {
                variables,
                collection,
                body,
            } => self.for_directive(variables, collection, body, whole),
        };
        text.marks |= value.marks();
        self.write(value.as_str(), text, whole);
    }

    /// Adds a piece, which is `None` if it is unknown.
    fn write(&mut self, piece: Option<&str>, text: &mut Text, whole: &Expr) {
        match piece {
            Some(piece) if self.spend_text(piece.len(), &whole.span) => text.push(piece),
            _ => text.is_open = true,
        }
    }

    /// A string, or an unknown.
    fn interpolation(&mut self, expr: &Expr) -> Value {
        let value = self.value(expr);
        let (detail, hint) = match convert(&value, &Type::String) {
            _ if value.is_unknown() => return value,
            _ if value.is_null() => (
                "This is null, which has no text.".to_owned(),
                "Give a fallback, such as x == null ? \"\" : x.",
            ),
            Ok(text) => return text,
            Err(error) => (
                format!("This value cannot be part of a string: {error}."),
                "Turn it into text with join() or jsonencode().",
            ),
        };
        let error = Diagnostic::error("Invalid template interpolation value", detail);
        self.fail(expr, error.hint(hint));
        Value::string("").with_marks(value.marks())
    }

    fn for_directive(
        &mut self,
        variables: &LoopVariables,
        source: &Expr,
        body: &[TemplatePart],
        whole: &Expr,
    ) -> Value {
        let Some(collection) = self.iterable(source) else {
            return Value::unknown(Type::String);
        };
        let mut text = Text::default();
        let complete = self.iterate(variables, &collection, source, |this| {
            for part in body {
                this.write_part(part, &mut text, whole);
            }
        });
        // As in Terraform, an unknown result has neither a prefix nor marks.
        if text.is_open || !complete {
            return Value::unknown(Type::String);
        }
        Value::string(text.start).with_marks(text.marks | collection.marks())
    }
}
