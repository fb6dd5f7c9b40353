//! Tuples, objects and `for` expressions.

use std::sync::Arc;

use super::{Newlines, Parsed, Parser};
use crate::lexer::{Kind, Token};
use crate::{Diagnostic, Expr, ExprKind, For, LoopVariables, ObjectItem};

const INVALID_FOR: &str = "Invalid 'for' expression";
const FOR_FORMS: &str = "Write [for v in list : value] or {for k, v in map : key => value}.";

impl Parser<'_> {
    pub(super) fn tuple(&mut self, open: Token) -> Parsed<ExprKind> {
        if self.eat_word("for") {
            return self.for_expression(open);
        }
        let elements = self.comma_separated(Kind::CloseBracket)?;
        let summary = match self.peek().kind {
            Kind::End => "Unterminated tuple constructor expression",
            _ => "Missing item separator",
        };
        self.close(open, summary, "\",\" or \"]\"")?;
        Ok(ExprKind::Tuple(elements))
    }

    pub(super) fn object(&mut self, open: Token) -> Parsed<ExprKind> {
        if self.eat_word("for") {
            return self.for_expression(open);
        }
        self.newlines = Newlines::Separate;
        let mut items = Vec::new();
        while !self.at(Kind::CloseBrace) && !self.at(Kind::End) {
            items.push(self.object_item()?);
            if !self.eat(Kind::Comma) && !self.eat(Kind::Newline) {
                break;
            }
            self.skip_newlines();
        }
        let summary = match self.peek().kind {
            Kind::End => "Unterminated object constructor expression",
            _ => "Missing attribute separator",
        };
        self.close(open, summary, "\",\", a new line or \"}\"")?;
        items.shrink_to_fit();
        Ok(ExprKind::Object(items))
    }

    fn object_item(&mut self) -> Parsed<ObjectItem> {
        let mut key = self.expression()?;
        if let Some(word) = key.as_keyword() {
            key = Expr::new(ExprKind::BareKey(word), key.span);
        }
        if !self.eat(Kind::Equals) && !self.eat(Kind::Colon) {
            return Err(self.missing_object_value());
        }
        let value = self.expression()?;
        Ok(ObjectItem { key, value })
    }

    fn missing_object_value(&mut self) -> Diagnostic {
        let (summary, hint) = match self.peek().kind {
            Kind::Newline | Kind::Comma | Kind::CloseBrace => (
                "Missing attribute value",
                "Write \"key = value\". A list goes in square brackets.",
            ),
            _ => (
                "Missing key/value separator",
                "Write \"key = value\". An object holds no blocks: is a \"}\" missing above?",
            ),
        };
        self.unexpected(summary, "\"=\" after the key", hint)
    }

    fn for_expression(&mut self, open: Token) -> Parsed<ExprKind> {
        let is_object = open.kind == Kind::OpenBrace;
        let (variables, collection) = self.loop_header(INVALID_FOR, FOR_FORMS)?;
        self.expect(Kind::Colon, INVALID_FOR, "\":\"", FOR_FORMS)?;
        let (mut key, mut value) = (None, self.expression()?);
        if is_object {
            self.expect(Kind::Arrow, INVALID_FOR, "\"=>\"", FOR_FORMS)?;
            key = Some(std::mem::replace(&mut value, self.expression()?));
        } else if self.at(Kind::Arrow) || self.at(Kind::Ellipsis) {
            let hint = "\"=>\" and \"...\" build an object: use braces instead of brackets.";
            return Err(self.unexpected(INVALID_FOR, "\"if\" or \"]\"", hint));
        }
        let grouped = self.eat(Kind::Ellipsis);
        let condition = self.eat_word("if").then(|| self.expression()).transpose()?;
        self.close(open, INVALID_FOR, if is_object { "\"}\"" } else { "\"]\"" })?;
        Ok(ExprKind::For(Box::new(For {
            variables,
            collection,
            key,
            value,
            grouped,
            condition,
        })))
    }

    /// `k, v in collection`, in an expression or a directive.
    pub(super) fn loop_header(
        &mut self,
        summary: &str,
        hint: &str,
    ) -> Parsed<(LoopVariables, Expr)> {
        let (mut key, mut value) = (None, self.loop_variable(summary, hint)?);
        if self.eat(Kind::Comma) {
            key = Some(value);
            value = self.loop_variable(summary, hint)?;
        }
        if !self.eat_word("in") {
            return Err(self.unexpected(summary, "\"in\"", hint));
        }
        Ok((LoopVariables { key, value }, self.expression()?))
    }

    fn loop_variable(&mut self, summary: &str, hint: &str) -> Parsed<Arc<str>> {
        let name = self.expect(Kind::Word, summary, "a variable's name", hint)?;
        Ok(self.text_of(name).into())
    }
}
