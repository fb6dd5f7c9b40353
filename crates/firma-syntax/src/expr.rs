//! The tree of an expression.

use std::sync::Arc;

use crate::{JsonString, Span, Traversal};

/// An expression. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Expr {
    /// Its form. Clones share it, so its address identifies the expression.
    pub kind: Arc<ExprKind>,
    /// Its text.
    pub span: Span,
    depth: usize,
}

impl Expr {
    /// An expression of the given form.
    pub fn new(kind: ExprKind, span: Span) -> Self {
        let mut deepest = 0;
        kind.for_each_child(&mut |child| deepest = child.depth.max(deepest));
        Self {
            kind: Arc::new(kind),
            span,
            depth: deepest + 1,
        }
    }

    /// The number of levels in its tree.
    pub(crate) fn depth(&self) -> usize {
        self.depth
    }

    /// Its form, for matching.
    pub fn kind(&self) -> &ExprKind {
        &self.kind
    }
}

/// The forms of expression.
#[derive(Debug)]
pub enum ExprKind {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number as written, such as `1.5e3`. Only one from JSON can start with `-`.
    Number(Arc<str>),
    /// A string or heredoc without interpolations or directives. Not yet normalised to NFC.
    String(Arc<str>),
    /// A template whose result is its parts, converted to strings and joined.
    Template(Vec<TemplatePart>),
    /// A template that is one interpolation and nothing else, `"${a}"`: the value is unconverted.
    Interpolation(Expr),
    /// A string in JSON, which stands for [`JsonString::template`].
    JsonString(JsonString),
    /// `[a, b]`.
    Tuple(Vec<Expr>),
    /// `{ a = b }`. Of two equal keys the later wins.
    Object(Vec<ObjectItem>),
    /// An object key that is one bare word, and so is that word as a string.
    BareKey(Arc<str>),
    /// A name with the attributes and literal indexes that follow it: `a.b[0]`.
    Traversal(Traversal),
    /// Any other attribute, index or splat.
    Access {
        /// What is accessed.
        source: Expr,
        /// How.
        accessor: Accessor,
    },
    /// `f(a, b)`.
    Call(Call),
    /// `-a` or `!a`.
    Unary {
        /// The operator.
        op: UnaryOp,
        /// What it applies to.
        operand: Expr,
    },
    /// `a + b`.
    Binary {
        /// The operator.
        op: BinaryOp,
        /// The operand before it.
        left: Expr,
        /// The operand after it.
        right: Expr,
    },
    /// `a ? b : c`.
    Conditional {
        /// What decides.
        condition: Expr,
        /// The result if it is true.
        then: Expr,
        /// The result if it is false.
        otherwise: Expr,
    },
    /// `[for ...]` or `{for ...}`.
    For(Box<For>),
    /// `(a)`.
    Parentheses(Expr),
}

/// One `key = value` of an object.
#[derive(Clone, Debug)]
pub struct ObjectItem {
    /// The key.
    pub key: Expr,
    /// The value.
    pub value: Expr,
}

/// What follows an expression to reach into its value.
#[derive(Debug)]
pub struct Accessor {
    /// Its form.
    pub kind: AccessorKind,
    /// Its own text, such as `.a` or `[*]`.
    pub span: Span,
}

/// The forms of [`Accessor`].
#[derive(Debug)]
pub enum AccessorKind {
    /// `.name`.
    Attribute(Arc<str>),
    /// `[key]`, or the legacy `.0`.
    Index(Expr),
    /// `[*]` or `.*`, with the accessors to apply in turn to each element.
    Splat(Vec<Accessor>),
}

/// A function call.
#[derive(Clone, Debug)]
pub struct Call {
    /// The name with its namespace, if any: `provider::aws::arn_parse`.
    pub name: Arc<str>,
    /// Where the name is.
    pub name_span: Span,
    /// The arguments.
    pub arguments: Vec<Expr>,
    /// Whether `...` follows the last argument.
    pub expand_last: bool,
}

/// The names that a loop binds.
#[derive(Debug)]
pub struct LoopVariables {
    /// The first of two names.
    pub key: Option<Arc<str>>,
    /// The last or only name.
    pub value: Arc<str>,
}

/// A `for` expression.
#[derive(Debug)]
pub struct For {
    /// The names that `key`, `value` and `condition` can use.
    pub variables: LoopVariables,
    /// What follows `in`.
    pub collection: Expr,
    /// What precedes `=>`. With it the result is an object, without it a tuple.
    pub key: Option<Expr>,
    /// Each element of the result.
    pub value: Expr,
    /// Whether `...` gathers the values of equal keys into tuples.
    pub grouped: bool,
    /// What follows `if`.
    pub condition: Option<Expr>,
}

/// A piece of a template. Escapes, strip markers and heredoc indentation are already applied.
#[derive(Debug)]
pub enum TemplatePart {
    /// Text.
    Literal(Arc<str>),
    /// `${a}`.
    Interpolation(Expr),
    /// `%{if a}...%{else}...%{endif}`.
    If {
        /// What decides.
        condition: Expr,
        /// The parts if it is true.
        then: Vec<TemplatePart>,
        /// The parts if it is false.
        otherwise: Vec<TemplatePart>,
    },
    /// `%{for a in b}...%{endfor}`.
    For {
        /// The names that `body` can use.
        variables: LoopVariables,
        /// What follows `in`.
        collection: Expr,
        /// The parts for each element.
        body: Vec<TemplatePart>,
    },
}

/// An operator before one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `-`
    Negate,
    /// `!`
    Not,
}

/// An operator between two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    /// `||`
    Or,
    /// `&&`
    And,
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`
    Divide,
    /// `%`
    Modulo,
}
