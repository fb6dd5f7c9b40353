//! Reading an expression by its form, where configuration takes syntax instead of a value:
//! types, `depends_on`, `providers`, `ignore_changes`.
//!
//! JSON has no such syntax, so there a string holds the native text: `"list(string)"`.

use std::sync::Arc;

use crate::origin::Origin;
use crate::{Accessor, AccessorKind, Call, Expr, ExprKind, ObjectItem};
use crate::{Step, StepKind, Traversal, parser};

impl Expr {
    /// The single word that this is, such as `string` or `all`.
    pub fn as_keyword(&self) -> Option<Arc<str>> {
        let traversal = self.as_traversal()?;
        traversal.steps.is_empty().then_some(traversal.root)
    }

    /// The reference that this is, such as `aws_vpc.a[0]`.
    pub fn as_traversal(&self) -> Option<Traversal> {
        let root = match self.kind() {
            ExprKind::Traversal(traversal) => return Some(traversal.clone()),
            ExprKind::JsonString(string) => return string.expression().ok()?.as_traversal(),
            ExprKind::Access { source, accessor } => {
                return self.as_keyword_access(source, accessor);
            }
            ExprKind::BareKey(word) => word.clone(),
            ExprKind::Null => "null".into(),
            ExprKind::Bool(value) => value.to_string().into(),
            _ => return None,
        };
        Some(Traversal {
            root,
            steps: Vec::new(),
            span: self.span.clone(),
        })
    }

    /// `null.west`, which parses as an attribute of a literal, and names a provider.
    fn as_keyword_access(&self, source: &Expr, accessor: &Accessor) -> Option<Traversal> {
        let (ExprKind::Null | ExprKind::Bool(_), AccessorKind::Attribute(name)) =
            (source.kind(), &accessor.kind)
        else {
            return None;
        };
        let step = Step {
            kind: StepKind::Attribute(name.clone()),
            span: accessor.span.clone(),
        };
        Some(Traversal {
            root: source.as_keyword()?,
            steps: vec![step],
            span: self.span.clone(),
        })
    }

    /// Like [`Expr::as_traversal`], but also takes the quoted form of Terraform 0.11,
    /// `"aws_vpc.a"`. The flag says that it was quoted, which deserves a warning.
    pub fn as_legacy_traversal(&self) -> Option<(Traversal, bool)> {
        match self.kind() {
            ExprKind::String(text) => {
                let inner =
                    parser::parse_expression(text, &Origin::inside_quotes(&self.span)).ok()?;
                Some((inner.as_traversal()?, true))
            }
            _ => Some((self.as_traversal()?, false)),
        }
    }

    /// The elements, if this is written as `[a, b]`.
    pub fn as_list(&self) -> Option<&[Expr]> {
        match self.kind() {
            ExprKind::Tuple(elements) => Some(elements),
            _ => None,
        }
    }

    /// The items, if this is written as `{ a = b }`.
    pub fn as_map(&self) -> Option<&[ObjectItem]> {
        match self.kind() {
            ExprKind::Object(items) => Some(items),
            _ => None,
        }
    }

    /// The call that this is, such as `list(string)`.
    pub fn as_call(&self) -> Option<Call> {
        match self.kind() {
            ExprKind::Call(call) => Some(call.clone()),
            ExprKind::JsonString(string) => string.expression().ok()?.as_call(),
            _ => None,
        }
    }

    /// The text, if this is a plain string or a bare object key. JSON strings are read literally.
    pub fn as_str(&self) -> Option<&Arc<str>> {
        match self.kind() {
            ExprKind::String(text) | ExprKind::BareKey(text) => Some(text),
            ExprKind::JsonString(string) => Some(string.text()),
            _ => None,
        }
    }

    /// This expression with its JSON strings as plain text instead of templates, which is what
    /// they mean where no reference is allowed: in `.tfvars.json` and in a variable's default.
    pub fn literally(&self) -> Expr {
        let kind = match self.kind() {
            ExprKind::JsonString(string) => ExprKind::String(string.text().clone()),
            ExprKind::Tuple(elements) => {
                ExprKind::Tuple(elements.iter().map(Expr::literally).collect())
            }
            ExprKind::Object(items) => {
                let literally = |item: &ObjectItem| ObjectItem {
                    key: item.key.literally(),
                    value: item.value.literally(),
                };
                ExprKind::Object(items.iter().map(literally).collect())
            }
            _ => return self.clone(),
        };
        Expr::new(kind, self.span.clone())
    }
}
