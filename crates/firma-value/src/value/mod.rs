//! The value type and the ways to read it.

mod build;
mod compare;
mod extent;
mod marking;
mod refine;
mod set;
mod walk;

use std::fmt;
use std::sync::Arc;

pub(crate) use build::sort_entries;
pub use extent::Extent;
pub use refine::{Bound, Refinements};

use crate::{Marks, Number, Type};

/// A value of the language: immutable, and cheap to clone.
///
/// Accessors read through marks, and a part that they return carries only its own: whoever takes a
/// part out of a marked container adds the container's [`marks`](Self::marks) to it.
///
/// `==` is identity: it tells types and marks apart, and an unknown equals its like.
/// [`equals`](Self::equals) is the language's operator.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Value {
    repr: Repr,
    marks: Marks,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Null(Type),
    Unknown(Arc<(Type, Refinements)>),
    Bool(bool),
    Number(Number),
    String(Arc<str>),
    Container(Arc<Container>),
}

#[derive(PartialEq, Eq)]
struct Container {
    /// The marks of all parts, at any depth.
    inner_marks: Marks,
    wholly_known: bool,
    extent: Extent,
    /// The sorted keys of a map. An object's are in its type.
    keys: Option<Arc<Vec<Arc<str>>>>,
    items: Vec<Value>,
    ty: Type,
}

/// A value's content, borrowed for matching.
#[derive(Clone, Copy)]
pub enum View<'a> {
    /// A null of any type.
    Null,
    /// A value that only apply will tell.
    Unknown(&'a Refinements),
    /// A bool.
    Bool(bool),
    /// A number.
    Number(&'a Number),
    /// A string.
    String(&'a str),
    /// A list.
    List(&'a [Value]),
    /// A set, in Terraform's order.
    Set(&'a [Value]),
    /// A tuple.
    Tuple(&'a [Value]),
    /// A map.
    Map(Entries<'a>),
    /// An object.
    Object(Entries<'a>),
}

/// The elements of a map or the attributes of an object, sorted by key.
#[derive(Clone, Copy, Default)]
pub struct Entries<'a> {
    keys: &'a [Arc<str>],
    values: &'a [Value],
}

impl<'a> Entries<'a> {
    /// The keys, sorted.
    pub fn keys(self) -> &'a [Arc<str>] {
        self.keys
    }

    /// The values, in the order of their keys.
    pub fn values(self) -> &'a [Value] {
        self.values
    }

    /// The value at a key.
    pub fn get(self, key: &str) -> Option<&'a Value> {
        self.position(key).map(|at| &self.values[at])
    }

    fn position(self, key: &str) -> Option<usize> {
        self.keys.binary_search_by(|k| (**k).cmp(key)).ok()
    }

    /// Keys with their values.
    pub fn iter(self) -> <Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    /// The number of entries.
    pub fn len(self) -> usize {
        self.values.len()
    }

    /// Whether there is no entry.
    pub fn is_empty(self) -> bool {
        self.values.is_empty()
    }
}

impl<'a> IntoIterator for Entries<'a> {
    type Item = (&'a Arc<str>, &'a Value);
    type IntoIter = std::iter::Zip<std::slice::Iter<'a, Arc<str>>, std::slice::Iter<'a, Value>>;

    fn into_iter(self) -> Self::IntoIter {
        self.keys.iter().zip(self.values)
    }
}

impl Container {
    fn entries(&self) -> Entries<'_> {
        let keys = match (&self.ty, &self.keys) {
            (Type::Object(object), _) => object.names(),
            (_, Some(keys)) => keys,
            _ => &[],
        };
        Entries {
            keys,
            values: &self.items,
        }
    }
}

impl Value {
    /// The value's type.
    pub fn ty(&self) -> &Type {
        match &self.repr {
            Repr::Null(ty) => ty,
            Repr::Unknown(unknown) => &unknown.0,
            Repr::Bool(_) => &Type::Bool,
            Repr::Number(_) => &Type::Number,
            Repr::String(_) => &Type::String,
            Repr::Container(container) => &container.ty,
        }
    }

    /// The value's content.
    pub fn view(&self) -> View<'_> {
        match &self.repr {
            Repr::Null(_) => View::Null,
            Repr::Unknown(unknown) => View::Unknown(&unknown.1),
            Repr::Bool(bool) => View::Bool(*bool),
            Repr::Number(number) => View::Number(number),
            Repr::String(string) => View::String(string),
            Repr::Container(container) => match container.ty {
                Type::List(_) => View::List(&container.items),
                Type::Set(_) => View::Set(&container.items),
                Type::Tuple(_) => View::Tuple(&container.items),
                Type::Map(_) => View::Map(container.entries()),
                _ => View::Object(container.entries()),
            },
        }
    }

    /// Whether the value is known to be null.
    pub fn is_null(&self) -> bool {
        matches!(self.repr, Repr::Null(_))
    }

    /// Whether the value itself is known. Its parts may not be.
    pub fn is_known(&self) -> bool {
        !self.is_unknown()
    }

    /// Whether the value itself is unknown.
    pub fn is_unknown(&self) -> bool {
        matches!(self.repr, Repr::Unknown(_))
    }

    /// Whether the value and all its parts are known. Takes constant time.
    pub fn is_wholly_known(&self) -> bool {
        match &self.repr {
            Repr::Unknown(_) => false,
            Repr::Container(container) => container.wholly_known,
            _ => true,
        }
    }

    /// The content of a known bool.
    pub fn as_bool(&self) -> Option<bool> {
        match self.repr {
            Repr::Bool(bool) => Some(bool),
            _ => None,
        }
    }

    /// The content of a known number.
    pub fn as_number(&self) -> Option<&Number> {
        match &self.repr {
            Repr::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The content of a known string.
    pub fn as_str(&self) -> Option<&str> {
        self.as_shared_str().map(|string| &**string)
    }

    /// The content of a known string, to keep without copying.
    pub fn as_shared_str(&self) -> Option<&Arc<str>> {
        match &self.repr {
            Repr::String(string) => Some(string),
            _ => None,
        }
    }

    /// The elements of a known list, set or tuple.
    pub fn elements(&self) -> Option<&[Value]> {
        match self.view() {
            View::List(items) | View::Set(items) | View::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a known map or object.
    pub fn entries(&self) -> Option<Entries<'_>> {
        match self.view() {
            View::Map(entries) | View::Object(entries) => Some(entries),
            _ => None,
        }
    }

    /// The values directly inside any known container. Other values have none.
    pub fn children(&self) -> &[Value] {
        match &self.repr {
            Repr::Container(container) => &container.items,
            _ => &[],
        }
    }

    /// An attribute of a known object, or an element of a known map.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries()?.get(key)
    }
}

/// Never shows what is sensitive or ephemeral.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.marks.is_empty() {
            return write!(f, "({:?})", self.marks);
        }
        match self.view() {
            View::Null => write!(f, "null({:?})", self.ty()),
            View::Unknown(known) if known.is_empty() => write!(f, "unknown({:?})", self.ty()),
            View::Unknown(known) => write!(f, "unknown({:?}, {known:?})", self.ty()),
            View::Bool(bool) => write!(f, "{bool}"),
            View::Number(number) => write!(f, "{number}"),
            View::String(string) => write!(f, "{string:?}"),
            View::Tuple(items) => f.debug_list().entries(items).finish(),
            View::Object(entries) => f.debug_map().entries(entries).finish(),
            View::List(items) | View::Set(items) => {
                f.write_str(self.ty().keyword())?;
                f.debug_list().entries(items).finish()
            }
            View::Map(entries) => {
                f.write_str("map")?;
                f.debug_map().entries(entries).finish()
            }
        }
    }
}
