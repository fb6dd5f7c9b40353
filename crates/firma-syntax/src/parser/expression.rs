//! Operators and simple terms. Chains are read in loops, so only brackets use the stack.

use super::{Newlines, Parsed, Parser};
use crate::lexer::{Kind, Token};
use crate::{BinaryOp, Call, Diagnostic, Expr, ExprKind, Traversal, UnaryOp};

fn precedence(op: BinaryOp) -> u8 {
    use BinaryOp::*;
    match op {
        Or => 1,
        And => 2,
        Equal | NotEqual => 3,
        Less | LessOrEqual | Greater | GreaterOrEqual => 4,
        Add | Subtract => 5,
        Multiply | Divide | Modulo => 6,
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        let start = self.peek().start();
        let first = self.binary()?;
        if self.at(Kind::Question) {
            self.conditionals(start, first)
        } else {
            Ok(first)
        }
    }

    /// `a ? b : c ? d : e`, after the first condition.
    fn conditionals(&mut self, mut start: usize, mut last: Expr) -> Parsed<Expr> {
        let mut arms = Vec::new();
        while self.eat(Kind::Question) {
            arms.push((start, last, self.nested(self.newlines, Self::expression)?));
            self.expect(
                Kind::Colon,
                "Missing false expression in conditional",
                "\":\"",
                "Write \"condition ? a : b\", in parentheses if it takes several lines.",
            )?;
            start = self.peek().start();
            last = self.binary()?;
        }
        for (start, condition, then) in arms.into_iter().rev() {
            let kind = ExprKind::Conditional {
                condition,
                then,
                otherwise: last,
            };
            last = self.finish(start, kind)?;
        }
        Ok(last)
    }

    fn binary(&mut self) -> Parsed<Expr> {
        // Left operands that await their right, each with a tighter operator than the one before.
        let mut waiting: Vec<(usize, Expr, BinaryOp)> = Vec::new();
        loop {
            let mut start = self.peek().start();
            let mut right = self.unary()?;
            let next = match self.peek().kind {
                Kind::Operator(op) => Some(op),
                _ => None,
            };
            let floor = next.map_or(0, precedence);
            while let Some((from, left, op)) = waiting.pop_if(|(.., op)| precedence(*op) >= floor) {
                start = from;
                right = self.finish(start, ExprKind::Binary { op, left, right })?;
            }
            let Some(op) = next else { return Ok(right) };
            self.take();
            waiting.push((start, right, op));
        }
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let mut prefixes = Vec::new();
        loop {
            let op = match self.peek().kind {
                Kind::Bang => UnaryOp::Not,
                Kind::Operator(BinaryOp::Subtract) => UnaryOp::Negate,
                _ => break,
            };
            prefixes.push((self.take().start(), op));
        }
        let start = self.peek().start();
        let term = self.term()?;
        let operand = self.accesses(start, term)?;
        let mut prefixes = prefixes.into_iter().rev();
        prefixes.try_fold(operand, |operand, (start, op)| {
            self.finish(start, ExprKind::Unary { op, operand })
        })
    }

    fn term(&mut self) -> Parsed<ExprKind> {
        match self.peek().kind {
            Kind::Number => self.number(),
            Kind::Word => self.named(),
            Kind::OpenQuote | Kind::OpenHeredoc => self.string(),
            Kind::OpenParen => self.bracketed(Self::parentheses),
            Kind::OpenBracket => self.bracketed(Self::tuple),
            Kind::OpenBrace => self.bracketed(Self::object),
            _ => Err(self.not_a_term()),
        }
    }

    fn not_a_term(&mut self) -> Diagnostic {
        let (summary, hint) = match self.peek().kind {
            Kind::End => ("Missing expression", "Complete the expression."),
            Kind::Newline => (
                "Invalid expression",
                "Add the value. To continue on a new line, put the expression in parentheses.",
            ),
            _ => (
                "Invalid expression",
                "Write a value, such as \"text\", 1, [a, b] or var.name.",
            ),
        };
        self.unexpected(summary, "an expression", hint)
    }

    /// Takes an opening bracket, and has `inside` read through the closing one.
    pub(super) fn bracketed<T>(&mut self, inside: fn(&mut Self, Token) -> Parsed<T>) -> Parsed<T> {
        let open = self.take();
        self.nested(Newlines::Ignored, |parser| inside(parser, open))
    }

    /// Takes the bracket that closes `open`. `summary` and `wanted` describe its absence.
    pub(super) fn close(&mut self, open: Token, summary: &str, wanted: &str) -> Parsed<()> {
        let closer = match open.kind {
            Kind::OpenParen => Kind::CloseParen,
            Kind::OpenBracket => Kind::CloseBracket,
            Kind::OpenBrace => Kind::CloseBrace,
            _ => Kind::CloseSequence,
        };
        if self.eat(closer) {
            return Ok(());
        }
        let (opener, line) = (self.text_of(open), self.span_of(open).line());
        let hint = format!("Add what is missing: the \"{opener}\" on line {line} is still open.");
        Err(self.unexpected(summary, wanted, &hint))
    }

    fn parentheses(&mut self, open: Token) -> Parsed<ExprKind> {
        let inner = self.expression()?;
        self.close(open, "Unbalanced parentheses", "\")\"")?;
        Ok(ExprKind::Parentheses(inner))
    }

    fn number(&mut self) -> Parsed<ExprKind> {
        let token = self.take();
        let text = self.text_of(token);
        // Only the form is judged: the value keeps all its digits.
        if text.parse::<f64>().is_err() {
            let detail = "A number has at most one decimal point and one exponent.";
            return Err(Diagnostic::error("Invalid number literal", detail)
                .at(&self.span_of(token))
                .hint("Put a version or an address in double quotes."));
        }
        Ok(ExprKind::Number(text.into()))
    }

    /// A keyword, a call, or the root of a traversal.
    fn named(&mut self) -> Parsed<ExprKind> {
        let word = self.take();
        if self.at(Kind::OpenParen) || self.at(Kind::DoubleColon) {
            return self.call(word);
        }
        Ok(match self.text_of(word) {
            "null" => ExprKind::Null,
            "true" => ExprKind::Bool(true),
            "false" => ExprKind::Bool(false),
            root => ExprKind::Traversal(Traversal {
                root: root.into(),
                steps: Vec::new(),
                span: self.span_of(word),
            }),
        })
    }

    fn call(&mut self, first: Token) -> Parsed<ExprKind> {
        const HINT: &str = "Call a provider's function as provider::name::function(...).";
        let mut name = self.text_of(first).to_owned();
        while self.eat(Kind::DoubleColon) {
            let word = self.expect(Kind::Word, "Missing function name", "a name", HINT)?;
            name.extend(["::", self.text_of(word)]);
        }
        let name_span = self.span_from(first.start());
        if !self.at(Kind::OpenParen) {
            return Err(self.unexpected("Missing open parenthesis", "\"(\"", HINT));
        }
        let (arguments, expand_last) = self.bracketed(Self::arguments)?;
        Ok(ExprKind::Call(Call {
            name: name.into(),
            name_span,
            arguments,
            expand_last,
        }))
    }

    fn arguments(&mut self, open: Token) -> Parsed<(Vec<Expr>, bool)> {
        let arguments = self.comma_separated(Kind::CloseParen)?;
        let expand_last = self.eat(Kind::Ellipsis);
        let (summary, wanted) = match self.peek().kind {
            _ if expand_last => ("Missing closing parenthesis", "\")\" after \"...\""),
            Kind::End => ("Unterminated function call", "\")\""),
            _ => ("Missing argument separator", "\",\" or \")\""),
        };
        self.close(open, summary, wanted)?;
        Ok((arguments, expand_last))
    }

    /// Expressions with commas between them, and perhaps one after the last.
    pub(super) fn comma_separated(&mut self, closer: Kind) -> Parsed<Vec<Expr>> {
        let mut exprs = Vec::new();
        while !self.at(closer) && !self.at(Kind::End) {
            exprs.push(self.expression()?);
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        Ok(exprs)
    }
}
