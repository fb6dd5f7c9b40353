//! Bodies, attributes and blocks.

use std::collections::HashMap;

use super::{Newlines, Parsed, Parser};
use crate::body::duplicate;
use crate::lexer::{Kind, Token};
use crate::{Attribute, Block, Body, Content, Diagnostic, ExprKind, Label};

const NOT_AN_ITEM: &str = "Argument or block definition required";

impl<'a> Parser<'a> {
    /// The items up to the end of the file or, `in_block`, up to the closing brace.
    pub(super) fn items(&mut self, in_block: bool) -> Content {
        let mut content = Content::default();
        let mut names = HashMap::new();
        loop {
            self.skip_newlines();
            match self.peek().kind {
                Kind::End => break,
                Kind::CloseBrace if in_block => break,
                // After an error, recovery may have left the brace of the abandoned item.
                Kind::CloseBrace if !self.errors.is_empty() => self.next += 1,
                _ => {
                    let first = self.next;
                    if let Err(error) = self.item(&mut content, &mut names) {
                        self.recover(error, first);
                    }
                }
            }
        }
        content
    }

    fn item(&mut self, content: &mut Content, names: &mut HashMap<&'a str, Token>) -> Parsed<()> {
        let name = self.item_name()?;
        if !self.eat(Kind::Equals) {
            content.blocks.push(self.block(name)?);
            let first = self.next;
            if let Err(error) = self.end_of_item("Missing newline after block definition") {
                self.recover(error, first);
            }
            return Ok(());
        }
        let attribute = self.attribute(name)?;
        self.end_of_item("Missing newline after argument")?;
        match names.insert(self.text_of(name), name) {
            None => content.attributes.push(attribute),
            Some(first) => self.errors.push(duplicate(
                "Attribute redefined",
                &attribute.name,
                &self.span_of(first),
                &attribute.name_span,
            )),
        }
        Ok(())
    }

    fn item_name(&mut self) -> Parsed<Token> {
        let (summary, hint) = match self.peek().kind {
            Kind::OpenQuote => ("Invalid argument name", "Write the name without quotes."),
            Kind::CloseBrace => (NOT_AN_ITEM, "Remove this brace: no block is open."),
            Kind::Operator(_) | Kind::Question | Kind::Colon | Kind::Dot => (
                NOT_AN_ITEM,
                "To continue an expression on a new line, put all of it in parentheses.",
            ),
            _ => (
                NOT_AN_ITEM,
                "Write \"name = value\", or \"name {\" to open a block.",
            ),
        };
        self.expect(
            Kind::Word,
            summary,
            "the name of an argument or block",
            hint,
        )
    }

    fn end_of_item(&mut self, summary: &str) -> Parsed<()> {
        let (summary, hint) = match self.peek().kind {
            Kind::Newline | Kind::End => return Ok(()),
            Kind::Comma => (
                "Unexpected comma after argument",
                "Remove the comma: the items of a block go on separate lines.",
            ),
            Kind::CloseBrace => (summary, "Put the closing brace on a line of its own."),
            Kind::CloseParen | Kind::CloseBracket => (summary, "Remove it: it closes nothing."),
            _ => (
                summary,
                "Put each item on its own line, and text in double quotes.",
            ),
        };
        Err(self.unexpected(summary, "the end of the line", hint))
    }

    fn attribute(&mut self, name: Token) -> Parsed<Attribute> {
        Ok(Attribute {
            name: self.text_of(name).into(),
            expr: self.expression()?,
            name_span: self.span_of(name),
            span: self.span_from(name.start()),
        })
    }

    fn block(&mut self, name: Token) -> Parsed<Block> {
        let labels = self.labels()?;
        let span = self.span_from(name.start());
        let open = self.open_brace(labels.is_empty())?;
        let content = self.nested(Newlines::Separate, |parser| match parser.peek().kind {
            Kind::Newline | Kind::CloseBrace | Kind::End => Ok(parser.items(true)),
            _ => parser.single_line_content(),
        })?;
        // After an error, recovery may have skipped the brace.
        if !self.eat(Kind::CloseBrace) && self.errors.is_empty() {
            let detail = "The file ends before this block does.";
            self.errors.push(
                Diagnostic::error("Unclosed configuration block", detail)
                    .at(&self.span_of(open))
                    .hint("Add the missing \"}\", here or in a block inside this one."),
            );
        }
        Ok(Block {
            type_name: self.text_of(name).into(),
            labels: labels.into(),
            body: Body::from_content(content, self.span_from(open.start())),
            type_span: self.span_of(name),
            span,
        })
    }

    fn labels(&mut self) -> Parsed<Vec<Label>> {
        let mut labels = Vec::new();
        loop {
            let token = self.peek();
            let text = match token.kind {
                Kind::Word => {
                    self.take();
                    self.text_of(token).into()
                }
                Kind::OpenQuote => match self.string()? {
                    ExprKind::String(text) => text,
                    _ => {
                        let detail = "A block's label cannot be computed.";
                        return Err(Diagnostic::error("Invalid string literal", detail)
                            .at(&self.span_from(token.start()))
                            .hint("Write a fixed name. To make several objects, use for_each."));
                    }
                },
                _ => return Ok(labels),
            };
            let span = self.span_from(token.start());
            labels.push(Label { text, span });
        }
    }

    fn open_brace(&mut self, follows_name: bool) -> Parsed<Token> {
        if follows_name {
            let hint = "Write \"name = value\", or \"name {\" to open a block.";
            return self.expect(Kind::OpenBrace, NOT_AN_ITEM, "\"=\" or \"{\"", hint);
        }
        let hint = match self.peek().kind {
            Kind::Equals => "A block takes no \"=\", and an argument's name is one word.",
            _ => "Put \"{\" on the line of the block's header. For an argument, add \"=\".",
        };
        self.expect(Kind::OpenBrace, "Invalid block definition", "\"{\"", hint)
    }

    /// The one attribute of `block { name = value }`.
    fn single_line_content(&mut self) -> Parsed<Content> {
        const SUMMARY: &str = "Invalid single-argument block definition";
        const HINT: &str =
            "A one-line block holds one argument. For more, break the line after \"{\".";
        let name = self.item_name()?;
        self.expect(Kind::Equals, "Argument definition required", "\"=\"", HINT)?;
        let attribute = self.attribute(name)?;
        if !self.at(Kind::CloseBrace) {
            return Err(self.unexpected(SUMMARY, "\"}\"", HINT));
        }
        Ok(Content {
            attributes: vec![attribute],
            blocks: Vec::new(),
        })
    }
}
