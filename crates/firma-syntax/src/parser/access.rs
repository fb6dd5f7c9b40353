//! Attributes, indexes and splats after a term.

use unicode_normalization::UnicodeNormalization;

use super::{Parsed, Parser};
use crate::lexer::{Kind, Token};
use crate::{Accessor, AccessorKind, BinaryOp, Diagnostic, Expr, ExprKind, Step, StepKind};

const STAR: Kind = Kind::Operator(BinaryOp::Multiply);

impl Parser<'_> {
    /// Completes `term`, which starts at offset `start`, with all that reaches into it.
    pub(super) fn accesses(&mut self, start: usize, mut term: ExprKind) -> Parsed<Expr> {
        loop {
            let end = self.taken_to;
            let Some(accessor) = self.accessor()? else {
                return self.finish(start, term);
            };
            if let ExprKind::Traversal(traversal) = &mut term
                && let Some(kind) = as_step(&accessor.kind)
            {
                let span = accessor.span;
                traversal.span.end = span.end;
                traversal.steps.push(Step { kind, span });
                continue;
            }
            let mut source = self.finish(start, term)?;
            source.span = self.origin.span(start..end);
            term = ExprKind::Access { source, accessor };
        }
    }

    fn accessor(&mut self) -> Parsed<Option<Accessor>> {
        let first = self.peek();
        let kind = match first.kind {
            Kind::Dot => {
                self.take();
                if self.eat(STAR) {
                    self.attribute_splat()?
                } else {
                    self.after_dot()?
                }
            }
            Kind::OpenBracket => match self.bracketed(Self::index_key)? {
                Some(key) => AccessorKind::Index(key),
                None => self.nested(self.newlines, Self::full_splat)?,
            },
            _ => return Ok(None),
        };
        let span = self.span_from(first.start());
        Ok(Some(Accessor { kind, span }))
    }

    /// What is between square brackets: a key, or `None` for `*`.
    fn index_key(&mut self, open: Token) -> Parsed<Option<Expr>> {
        let key = if self.eat(STAR) {
            None
        } else {
            Some(self.expression()?)
        };
        self.close(open, "Missing close bracket on index", "\"]\"")?;
        Ok(key)
    }

    /// `[*]` applies everything after it to each element.
    fn full_splat(&mut self) -> Parsed<AccessorKind> {
        let mut each = Vec::new();
        while let Some(accessor) = self.accessor()? {
            each.push(accessor);
        }
        Ok(AccessorKind::Splat(each))
    }

    /// `.*` applies to each element only what is written with dots.
    fn attribute_splat(&mut self) -> Parsed<AccessorKind> {
        let mut each = Vec::new();
        while self.at(Kind::Dot) {
            let dot = self.take();
            if self.at(STAR) {
                return Err(self.unexpected(
                    "Nested splat expression not allowed",
                    "an attribute's name",
                    "Write both splats as [*].",
                ));
            }
            let kind = self.after_dot()?;
            let span = self.span_from(dot.start());
            each.push(Accessor { kind, span });
        }
        Ok(AccessorKind::Splat(each))
    }

    fn after_dot(&mut self) -> Parsed<AccessorKind> {
        if self.at(Kind::Number) {
            return self.legacy_index();
        }
        let name = self.expect(
            Kind::Word,
            "Invalid attribute name",
            "an attribute's name",
            "For a key that is not a plain name, use brackets: a[\"key\"] or a[var.key].",
        )?;
        Ok(AccessorKind::Attribute(self.text_of(name).into()))
    }

    fn legacy_index(&mut self) -> Parsed<AccessorKind> {
        let token = self.take();
        let digits = self.text_of(token);
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            let detail = "An index after a dot is one whole number, and two cannot be chained.";
            return Err(Diagnostic::error("Invalid legacy index syntax", detail)
                .at(&self.span_of(token))
                .hint("Use brackets: a[0][1]."));
        }
        let key = Expr::new(ExprKind::Number(digits.into()), self.span_of(token));
        Ok(AccessorKind::Index(key))
    }
}

fn as_step(accessor: &AccessorKind) -> Option<StepKind> {
    match accessor {
        AccessorKind::Attribute(name) => Some(StepKind::Attribute(name.clone())),
        AccessorKind::Index(key) => match key.kind() {
            ExprKind::Number(number) => Some(StepKind::Index(number.clone())),
            ExprKind::String(text) => Some(StepKind::Key(text.nfc().collect::<String>().into())),
            _ => None,
        },
        AccessorKind::Splat(_) => None,
    }
}
