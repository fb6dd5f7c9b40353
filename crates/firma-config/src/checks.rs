//! `check` blocks.

use std::sync::Arc;

use firma_syntax::Span;

use crate::Condition;
use crate::address::Resource;

/// A `check` block.
#[derive(Debug)]
pub struct Check {
    /// The label.
    pub name: Arc<str>,
    /// The data source that only this block can refer to. It is among the module's resources.
    pub data: Option<Resource>,
    /// Its `assert` blocks.
    pub asserts: Vec<Condition>,
    /// Where it is.
    pub span: Span,
}
