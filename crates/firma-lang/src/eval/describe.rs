//! The values behind an error, in words.

use firma_syntax::{Expr, Traversal};
use firma_value::{Type, Value, View};

use super::Evaluation;

/// How many references of one expression are described.
const MAX_LINES: usize = 16;

/// How many characters of a string or number are shown.
const MAX_CHARACTERS: usize = 200;

impl Evaluation<'_> {
    /// A sorted line for each reference in `expr` whose value may be shown.
    pub(crate) fn describe(&mut self, expr: &Expr) -> Vec<String> {
        let traversals = expr.traversals().into_iter();
        let lines = traversals.filter_map(|traversal| self.line(traversal));
        let mut lines: Vec<_> = lines.take(MAX_LINES).collect();
        lines.sort();
        lines.dedup();
        lines
    }

    /// Describes as much of `traversal` as leads somewhere.
    fn line(&self, traversal: &Traversal) -> Option<String> {
        let (mut value, mut used) = match self.binding(&traversal.root) {
            // The variables of a template lose their marks too.
            _ if self.secret && self.origin.is_some() => return None,
            Some(_) if self.secret => return None,
            Some(position) => (self.bindings[position].value.clone(), 0),
            None => self.scope.resolve(traversal).ok()?,
        };
        for step in traversal.steps.iter().skip(used) {
            let Ok(part) = self.step(&value, &step.kind) else {
                break;
            };
            (value, used) = (part, used + 1);
        }
        let mut reached = traversal.clone();
        reached.steps.truncate(used);
        (!value.is_marked()).then(|| format!("{reached} {}", predicate(&value)))
    }
}

fn predicate(value: &Value) -> String {
    let ty = value.ty();
    let noun = match ty {
        Type::Object(_) => "attribute",
        _ => "element",
    };
    match (value.view(), value.children().len()) {
        (View::Null, _) => "is null".to_owned(),
        (View::Unknown(_), _) if *ty == Type::Dynamic => "will be known only after apply".into(),
        (View::Unknown(_), _) => format!("is {}, known only after apply", a(ty)),
        (View::Bool(bool), _) => format!("is {bool}"),
        (View::Number(number), _) => format!("is {}", shortened(&number.to_string())),
        (View::String(text), _) => format!("is {:?}", shortened(text)),
        (View::Object(_), 0) => "is object with no attributes".to_owned(),
        (_, 0) => format!("is empty {ty}"),
        (_, count) => format!("is {ty} with {}", counted(count, noun)),
    }
}

/// `text`, cut to a length that suits a message.
pub(super) fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// `1 element`, `2 elements`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a string`, `an object`.
pub(super) fn a(ty: &Type) -> String {
    match ty {
        Type::Object(_) => "an object".to_owned(),
        _ => format!("a {ty}"),
    }
}
