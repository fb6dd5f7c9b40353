//! The difference between two values, as a tree that is ready to print.
//!
//! [`blocks`] follows a schema and [`values`] the values' own types; [`strings`] looks inside text.
//! The tree holds no part of a sensitive value, so [`print`] cannot show one.

mod align;
mod blocks;
mod pair;
mod print;
mod strings;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use blocks::resource;
pub(crate) use pair::Pair;
pub(crate) use print::Printer;
pub(crate) use values::{Reading, value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edit {
    Keep,
    Add,
    Remove,
    Change,
}

pub(crate) struct Diff {
    pub(crate) edit: Edit,
    forces_replacement: bool,
    shape: Shape,
}

enum Shape {
    Null,
    /// One line: a primitive or a placeholder.
    Scalar(String),
    /// A string of several lines.
    Lines(Vec<(Edit, String)>),
    /// A string that holds JSON.
    Json(Box<Diff>),
    /// One thing in place of another that it cannot be compared with.
    Swap(Box<[Diff; 2]>),
    /// Known only after apply, with what it was.
    Unknown(Option<Box<Diff>>),
    Sensitive(Secret),
    Collection(Collection, Vec<Member>),
    /// Attributes, and the nested blocks of each type.
    Block(Vec<Member>, Vec<Vec<Member>>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Collection {
    Object,
    Map,
    List,
    Set,
    /// The forms of an attribute whose objects have a schema of their own.
    NestedObject,
    NestedMap,
    NestedList,
}

/// A part of a collection or block.
struct Member {
    /// As it is printed. Empty in a list or set.
    name: String,
    diff: Diff,
}

#[derive(Clone, Copy)]
struct Secret {
    is_block: bool,
    was_sensitive: bool,
    is_sensitive: bool,
    /// What happens to the value itself.
    edit: Edit,
}
