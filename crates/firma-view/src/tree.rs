//! The trees that `providers` and `modules` draw.

use std::fmt;

/// A line of text, with lines that branch from it.
pub struct Tree {
    label: String,
    children: Vec<Tree>,
}

impl Tree {
    /// A tree whose children are drawn in the order given.
    pub fn new(label: String, children: impl IntoIterator<Item = Self>) -> Self {
        let children = children.into_iter().collect();
        Self { label, children }
    }

    fn draw(&self, indent: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.label)?;
        for (index, child) in self.children.iter().enumerate() {
            // Terraform puts no-break spaces beside a line that goes on.
            let (branch, below) = match index + 1 == self.children.len() {
                true => ("└── ", "    "),
                false => ("├── ", "│\u{a0}\u{a0} "),
            };
            write!(f, "{indent}{branch}")?;
            child.draw(&format!("{indent}{below}"), f)?;
        }
        Ok(())
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.draw("", f)
    }
}
