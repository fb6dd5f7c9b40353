//! Telling whether an expression that is typed line by line is whole yet.

use crate::lexer::{Kind, lex_code};

/// The brackets and the heredoc that the lines so far have left open.
#[derive(Default)]
pub struct Openings {
    brackets: isize,
    heredoc: Option<String>,
}

impl Openings {
    /// Takes in one more line with its ending, and says whether anything is still open.
    pub fn remain_after(&mut self, line: &str) -> bool {
        if self.heredoc.is_some() {
            self.heredoc.take_if(|marker| marker == line.trim());
        } else {
            for token in lex_code(line) {
                match token.kind {
                    Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => self.brackets += 1,
                    Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => self.brackets -= 1,
                    Kind::OpenHeredoc => {
                        let marker = line[token.range()].trim_start_matches(['<', '-']);
                        self.heredoc = Some(marker.trim_end().to_owned());
                    }
                    _ => {}
                }
            }
        }
        self.brackets > 0 || self.heredoc.is_some()
    }
}
