//! Query files, which add `list` blocks to the root module. Only a query loads them.

use firma_syntax::Expr;

use crate::Files;
use crate::files::is_hidden;

/// What a `list` block has that other resources lack.
#[derive(Debug, Default)]
pub struct ListOptions {
    /// Whether each result comes with its whole object.
    pub include_resource: Option<Expr>,
    /// The most results.
    pub limit: Option<Expr>,
    /// Whether it has a `config` block.
    pub has_config: bool,
}

impl ListOptions {
    /// The arguments that are given.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.include_resource.iter().chain(&self.limit)
    }
}

/// Whether a file of this name is a query file.
pub fn is_query_file(name: &str) -> bool {
    !is_hidden(name) && (name.ends_with(".tfquery.hcl") || name.ends_with(".tfquery.json"))
}

/// Whether the root module's folder has one.
pub fn has_query_files(files: &dyn Files) -> bool {
    let names = files.list(".").unwrap_or_default();
    names.iter().any(|it| is_query_file(it))
}
