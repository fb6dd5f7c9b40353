//! What a query tells of its lists. All that is secret is marked, or has been left out of a text.

use firma_value::Value;

/// How a list is getting on. Of one that fails, a diagnostic tells.
#[derive(Clone, Copy, Debug)]
pub enum ListNews<'a> {
    /// It is about to be sent, with the value of its `config` block, or null if it has none.
    Started(&'a Value),
    /// It has found these objects.
    Finished(&'a [ListResult]),
}

/// An object that a list has found.
#[derive(Clone, Debug)]
pub struct ListResult {
    /// What people know it by.
    pub display_name: String,
    /// What its provider finds it by.
    pub identity: Value,
    /// The version of the identity's schema.
    pub identity_version: u64,
    /// Its attributes, if they were asked for, and else null.
    pub object: Value,
    /// What would bring it under management, if that was asked for.
    pub blocks: Option<Blocks>,
}

/// The text of two blocks, with no line end after either.
#[derive(Clone, Debug)]
pub struct Blocks {
    /// The `resource` block.
    pub resource: String,
    /// The `import` block.
    pub import: String,
}
