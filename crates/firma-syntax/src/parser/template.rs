//! Quoted strings, heredocs and bare templates.
//!
//! A template is first read as a flat list of pieces, because strip markers and the indentation
//! of a heredoc act across directives. Then the directives are paired up.

use super::{Newlines, Parsed, Parser, escape};
use crate::lexer::{Kind, Token};
use crate::{Diagnostic, Expr, ExprKind, LoopVariables, Span, TemplatePart};

enum Piece {
    /// At most one line of the source.
    Text(String),
    Interpolation(Expr),
    Directive(Box<Directive>, Span),
}

enum Directive {
    If(Expr),
    For(LoopVariables, Expr),
    /// `else`, `endif` or `endfor`.
    Closing(&'static str),
}

type Pieces = std::vec::IntoIter<Piece>;

/// Parts, and the closing directive that ended them.
type Section = (Vec<TemplatePart>, Option<(&'static str, Span)>);

impl Parser<'_> {
    pub(super) fn bare_template(&mut self) -> Parsed<Expr> {
        let pieces = self.pieces(false)?;
        let kind = self.assemble(pieces)?;
        self.finish(0, kind)
    }

    /// A quoted string or a heredoc.
    pub(super) fn string(&mut self) -> Parsed<ExprKind> {
        let open = self.take();
        let mut pieces = self.pieces(open.kind == Kind::OpenQuote)?;
        if !self.eat(Kind::CloseQuote) && !self.eat(Kind::CloseHeredoc) {
            return Err(self.unclosed_string(open));
        }
        if self.text_of(open).starts_with("<<-") {
            remove_indentation(&mut pieces);
        }
        self.assemble(pieces)
    }

    fn unclosed_string(&mut self, open: Token) -> Diagnostic {
        const UNTERMINATED: &str = "Unterminated template string";
        let opening = self.text_of(open).trim_end();
        let error = if open.kind == Kind::OpenHeredoc {
            let marker = opening.trim_start_matches(['<', '-']);
            Diagnostic::error(UNTERMINATED, "The file ends before this heredoc does.")
                .hint(format!("End it with a line that holds only {marker}."))
        } else if self.at(Kind::MissingQuote) {
            let detail = "The line ends before this string does.";
            Diagnostic::error("Invalid multi-line string", detail)
                .hint("Add the closing quote. For several lines, use \\n or a heredoc (<<EOT).")
        } else {
            Diagnostic::error(UNTERMINATED, "The input ends before this string does.")
                .hint("Add the closing quote.")
        };
        error.at(&self.origin.span(open.start()..open.start() + opening.len()))
    }

    /// A strip marker acts on the neighbouring piece alone, so, as in Terraform, it takes at most
    /// one line ending from a heredoc.
    fn pieces(&mut self, quoted: bool) -> Parsed<Vec<Piece>> {
        let mut pieces = Vec::new();
        loop {
            let token = self.peek();
            let piece = match token.kind {
                Kind::Text => self.text_piece(quoted),
                Kind::OpenInterpolation => self.bracketed(Self::interpolation),
                Kind::OpenDirective => self.bracketed(Self::directive),
                _ => return Ok(pieces),
            };
            if token.kind != Kind::Text
                && self.text_of(token).ends_with('~')
                && let Some(Piece::Text(before)) = pieces.last_mut()
            {
                before.truncate(before.trim_end().len());
            }
            pieces.push(piece?);
        }
    }

    fn text_piece(&mut self, quoted: bool) -> Parsed<Piece> {
        let token = self.take();
        let text = escape::decode(self.text_of(token), quoted).map_err(|bad| {
            let detail =
                r#"The escapes are \n, \r, \t, \", \\, and \uNNNN or \UNNNNNNNN for a character."#;
            let span = token.start() + bad.start..token.start() + bad.end;
            Diagnostic::error("Invalid escape sequence", detail)
                .at(&self.origin.span(span))
                .hint(r"For a backslash, as in a path or a regular expression, write \\.")
        })?;
        if self.text[..token.start()].ends_with("~}") {
            return Ok(Piece::Text(text.trim_start().to_owned()));
        }
        Ok(Piece::Text(text))
    }

    fn interpolation(&mut self, _: Token) -> Parsed<Piece> {
        let expr = self.expression()?;
        let summary = match self.peek().kind {
            Kind::OpenQuote | Kind::End => "Unclosed template interpolation sequence",
            _ => "Extra characters after interpolation expression",
        };
        let hint =
            "Close it with \"}\". For a literal \"${\", as in a shell script, write \"$${\".";
        self.expect(Kind::CloseSequence, summary, "\"}\"", hint)?;
        Ok(Piece::Interpolation(expr))
    }

    fn directive(&mut self, open: Token) -> Parsed<Piece> {
        let mut closings = ["else", "endif", "endfor"].into_iter();
        let directive = if self.eat_word("if") {
            Directive::If(self.expression()?)
        } else if self.eat_word("for") {
            let hint = "Write %{ for v in list }...%{ endfor }.";
            let (variables, collection) = self.loop_header("Invalid 'for' directive", hint)?;
            Directive::For(variables, collection)
        } else if let Some(word) = closings.find(|word| self.eat_word(word)) {
            Directive::Closing(word)
        } else {
            return Err(self.unexpected(
                "Invalid template control keyword",
                "if, else, endif, for or endfor",
                "For a literal \"%{\", write \"%%{\".",
            ));
        };
        self.close(open, "Extra characters in template directive", "\"}\"")?;
        let span = self.span_from(open.start());
        Ok(Piece::Directive(Box::new(directive), span))
    }

    fn assemble(&mut self, pieces: Vec<Piece>) -> Parsed<ExprKind> {
        if let [Piece::Interpolation(only)] = &pieces[..] {
            return Ok(ExprKind::Interpolation(only.clone()));
        }
        let (parts, closing) = self.section(&mut pieces.into_iter())?;
        if let Some((word, span)) = closing {
            return Err(
                misplaced(word, &span, "No directive is open here.".to_owned())
                    .hint("Remove it, or add the %{ if } or %{ for } that it belongs to."),
            );
        }
        Ok(match &parts[..] {
            [] => ExprKind::String("".into()),
            [TemplatePart::Literal(text)] => ExprKind::String(text.clone()),
            _ => ExprKind::Template(parts),
        })
    }

    fn section(&mut self, pieces: &mut Pieces) -> Parsed<Section> {
        let mut parts = Vec::new();
        while let Some(piece) = pieces.next() {
            parts.push(match piece {
                Piece::Text(first) => TemplatePart::Literal(join_text(first, pieces).into()),
                Piece::Interpolation(expr) => TemplatePart::Interpolation(expr),
                Piece::Directive(directive, span) => match *directive {
                    Directive::Closing(word) => return Ok((parts, Some((word, span)))),
                    Directive::If(condition) => self.if_part(condition, &span, pieces)?,
                    Directive::For(variables, collection) => TemplatePart::For {
                        variables,
                        collection,
                        body: closed_by("endfor", &span, self.inner_section(pieces)?)?,
                    },
                },
            });
        }
        Ok((parts, None))
    }

    fn inner_section(&mut self, pieces: &mut Pieces) -> Parsed<Section> {
        self.nested(Newlines::Ignored, |parser| parser.section(pieces))
    }

    fn if_part(
        &mut self,
        condition: Expr,
        span: &Span,
        pieces: &mut Pieces,
    ) -> Parsed<TemplatePart> {
        let (then, otherwise) = match self.inner_section(pieces)? {
            (then, Some(("else", _))) => {
                (then, closed_by("endif", span, self.inner_section(pieces)?)?)
            }
            only => (closed_by("endif", span, only)?, Vec::new()),
        };
        Ok(TemplatePart::If {
            condition,
            then,
            otherwise,
        })
    }
}

/// `text` with the text pieces that come next.
fn join_text(mut text: String, pieces: &mut Pieces) -> String {
    while let [Piece::Text(more), ..] = pieces.as_slice() {
        text.push_str(more);
        pieces.next();
    }
    text
}

fn closed_by(wanted: &str, opening: &Span, section: Section) -> Parsed<Vec<TemplatePart>> {
    let error = match section {
        (parts, Some((word, _))) if word == wanted => return Ok(parts),
        (_, Some((word, span))) => {
            let detail = format!("The directive on line {} is still open.", opening.line());
            misplaced(word, &span, detail)
        }
        (_, None) => {
            let detail = "The template ends before this directive does.";
            Diagnostic::error("Unexpected end of template", detail).at(opening)
        }
    };
    Err(error.hint(format!("Close it with %{{ {wanted} }}.")))
}

fn misplaced(word: &str, span: &Span, detail: String) -> Diagnostic {
    Diagnostic::error(format!("Unexpected {word} directive"), detail).at(span)
}

/// Removes from each line of a `<<-` heredoc the white space that all of them start with.
///
/// As in Terraform, blank lines neither count nor change, and a line whose preceding line ending
/// was stripped is no line.
fn remove_indentation(pieces: &mut [Piece]) {
    let mut indented = Vec::new();
    let mut starts_line = true;
    for piece in pieces {
        let ends_line = matches!(piece, Piece::Text(text) if text.ends_with('\n'));
        match piece {
            _ if !starts_line => {}
            Piece::Text(text) if ends_line && text.trim().is_empty() => {}
            Piece::Text(text) => indented.push(text),
            Piece::Interpolation(_) | Piece::Directive(..) => return,
        }
        starts_line = ends_line;
    }
    let width = |text: &str| text.chars().take_while(|c| c.is_whitespace()).count();
    let common = indented.iter().map(|text| width(text)).min().unwrap_or(0);
    for text in indented {
        let bytes: usize = text.chars().take(common).map(char::len_utf8).sum();
        text.drain(..bytes);
    }
}
