//! Types and type constraints.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use crate::Extent;

/// The type of a value, or a constraint on it.
///
/// `Display` gives the words of a message (`list of string`), `Debug` a type expression
/// (`list(string)`).
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// Any type, or one that is not decided yet. Only nulls and unknowns have it.
    Dynamic,
    /// `true` or `false`.
    Bool,
    /// A [`Number`](crate::Number).
    Number,
    /// Unicode text in normal form C.
    String,
    /// A sequence of values of one type.
    List(Arc<Type>),
    /// Distinct values of one type.
    Set(Arc<Type>),
    /// Values of one type, by string key.
    Map(Arc<Type>),
    /// A fixed sequence of values, each with its own type.
    Tuple(Arc<TupleType>),
    /// A fixed set of named values, each with its own type.
    Object(Arc<ObjectType>),
}

/// What a walk over the members of a structure would find. Shared members make such a walk
/// exponential, so it is worked out once. It takes no part in comparing types.
#[derive(Debug, Eq)]
struct Summary {
    has_dynamic: bool,
    has_optional: bool,
    extent: Extent,
}

impl Summary {
    fn of(members: &[Type]) -> Self {
        Self {
            has_dynamic: members.iter().any(Type::has_dynamic),
            has_optional: members.iter().any(Type::has_optional),
            extent: Extent::around(members.iter().map(Type::extent)),
        }
    }
}

impl PartialEq for Summary {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for Summary {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// The element types of a tuple type. Dereferences to a slice of them.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct TupleType {
    types: Vec<Type>,
    summary: Summary,
}

impl Deref for TupleType {
    type Target = [Type];

    fn deref(&self) -> &[Type] {
        &self.types
    }
}

/// The attributes of an object type, sorted by name.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ObjectType {
    names: Arc<Vec<Arc<str>>>,
    types: Vec<Type>,
    /// The sorted positions of the attributes that a conversion fills with null when absent.
    optional: Vec<usize>,
    summary: Summary,
}

impl ObjectType {
    pub(crate) fn new(names: Arc<Vec<Arc<str>>>, types: Vec<Type>, optional: Vec<usize>) -> Self {
        let mut summary = Summary::of(&types);
        summary.has_optional |= !optional.is_empty();
        Self {
            names,
            types,
            optional,
            summary,
        }
    }

    /// The type of a schema's block. No configuration can make it grow, and some are huge, so it
    /// adds nothing to the [`Extent`] of a value.
    pub(crate) fn of_schema(names: Arc<Vec<Arc<str>>>, types: Vec<Type>) -> Self {
        let mut object = Self::new(names, types, Vec::new());
        object.summary.extent = Extent::default();
        object
    }

    pub(crate) fn shared_names(&self) -> &Arc<Vec<Arc<str>>> {
        &self.names
    }

    /// The attribute names, sorted.
    pub fn names(&self) -> &[Arc<str>] {
        &self.names
    }

    /// The attribute types, in the order of [`names`](Self::names).
    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// Where an attribute stands in [`names`](Self::names).
    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.binary_search_by(|n| (**n).cmp(name)).ok()
    }

    /// The type of an attribute.
    pub fn get(&self, name: &str) -> Option<&Type> {
        self.position(name).map(|at| &self.types[at])
    }

    /// Whether a value may leave the attribute out when it is converted to this type.
    pub(crate) fn is_optional(&self, name: &str) -> bool {
        self.position(name)
            .is_some_and(|at| self.optional.binary_search(&at).is_ok())
    }

    /// The names of the optional attributes, sorted.
    pub(crate) fn optional_names(&self) -> impl Iterator<Item = &Arc<str>> {
        self.optional.iter().map(|&at| &self.names[at])
    }

    /// Names with their types, sorted by name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Arc<str>, &Type)> {
        self.names.iter().zip(&self.types)
    }

    /// The number of attributes.
    pub fn len(&self) -> usize {
        self.types.len()
    }

    /// Whether there is no attribute.
    pub fn is_empty(&self) -> bool {
        self.types.is_empty()
    }

    /// An object type with the same names, none of them optional, and other types.
    pub(crate) fn with_types(&self, types: Vec<Type>) -> Type {
        Type::Object(Arc::new(Self::new(self.names.clone(), types, Vec::new())))
    }
}

impl Type {
    /// A list type.
    pub fn list(element: Type) -> Self {
        Self::List(Arc::new(element))
    }

    /// A set type.
    pub fn set(element: Type) -> Self {
        Self::Set(Arc::new(element))
    }

    /// A map type.
    pub fn map(element: Type) -> Self {
        Self::Map(Arc::new(element))
    }

    /// A tuple type.
    pub fn tuple(elements: impl IntoIterator<Item = Type>) -> Self {
        let types = Vec::from_iter(elements);
        let summary = Summary::of(&types);
        Self::Tuple(Arc::new(TupleType { types, summary }))
    }

    /// An object type. Of two attributes with one name, the later counts.
    pub fn object<K: Into<Arc<str>>>(attributes: impl IntoIterator<Item = (K, Type)>) -> Self {
        Self::object_with_optional(attributes.into_iter().map(|(name, ty)| (name, ty, false)))
    }

    /// An object constraint, from `(name, type, optional)` triples.
    pub fn object_with_optional<K: Into<Arc<str>>>(
        attributes: impl IntoIterator<Item = (K, Type, bool)>,
    ) -> Self {
        let entries = attributes
            .into_iter()
            .map(|(name, ty, optional)| (name, (ty, optional)));
        let (names, entries) = crate::value::sort_entries(entries);
        let optional = (0..entries.len()).filter(|&at| entries[at].1).collect();
        let types = entries.into_iter().map(|(ty, _)| ty).collect();
        Self::Object(Arc::new(ObjectType::new(Arc::new(names), types, optional)))
    }

    /// Whether this is bool, number or string.
    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::String)
    }

    /// Whether this is a list, set or map type.
    pub fn is_collection(&self) -> bool {
        self.element().is_some()
    }

    /// The element type of a list, set or map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The attributes of an object type.
    pub fn as_object(&self) -> Option<&ObjectType> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The type of an object type's attribute.
    pub fn attribute(&self, name: &str) -> Option<&Type> {
        self.as_object()?.get(name)
    }

    /// The types directly inside this one.
    pub(crate) fn children(&self) -> &[Type] {
        match self {
            Self::List(ty) | Self::Set(ty) | Self::Map(ty) => std::slice::from_ref(ty),
            Self::Tuple(types) => types,
            Self::Object(object) => object.types(),
            _ => &[],
        }
    }

    /// The same kind of collection with another element type. Other types stay as they are.
    pub(crate) fn with_element(&self, element: Type) -> Type {
        match self {
            Self::List(_) => Self::list(element),
            Self::Set(_) => Self::set(element),
            Self::Map(_) => Self::map(element),
            _ => self.clone(),
        }
    }

    /// Whether [`Type::Dynamic`] occurs at any depth.
    pub fn has_dynamic(&self) -> bool {
        match self {
            Self::Dynamic => true,
            Self::Object(object) => object.summary.has_dynamic,
            Self::Tuple(tuple) => tuple.summary.has_dynamic,
            _ => self.children().iter().any(Self::has_dynamic),
        }
    }

    /// Whether an optional attribute occurs at any depth.
    pub fn has_optional(&self) -> bool {
        match self {
            Self::Object(object) => object.summary.has_optional,
            Self::Tuple(tuple) => tuple.summary.has_optional,
            _ => self.children().iter().any(Self::has_optional),
        }
    }

    /// Its size when it is written out.
    pub(crate) fn extent(&self) -> Extent {
        match self {
            Self::Object(object) => object.summary.extent,
            Self::Tuple(tuple) => tuple.summary.extent,
            Self::List(ty) | Self::Set(ty) | Self::Map(ty) => Extent::around([ty.extent()]),
            _ => Extent::default(),
        }
    }

    /// The type with every optional attribute made ordinary, as in the type of a value.
    pub fn without_optional(&self) -> Type {
        if !self.has_optional() {
            return self.clone();
        }
        let children = self.children().iter().map(Self::without_optional);
        match self {
            Self::Object(object) => object.with_types(children.collect()),
            Self::Tuple(_) => Self::tuple(children),
            _ => self.with_element(self.children()[0].without_optional()),
        }
    }

    /// Whether this type equals `constraint` wherever that is not dynamic.
    pub fn conforms_to(&self, constraint: &Type) -> bool {
        let same_shape = match (self, constraint) {
            (_, Self::Dynamic) => return true,
            (Self::Object(a), Self::Object(b)) if Arc::ptr_eq(a, b) => return true,
            _ => self.same_shape(constraint),
        };
        let mut children = self.children().iter().zip(constraint.children());
        same_shape && children.all(|(a, b)| a.conforms_to(b))
    }

    /// Whether the types are of one kind, with the same attribute names or tuple length.
    pub(crate) fn same_shape(&self, other: &Type) -> bool {
        match (self, other) {
            (Self::Object(a), Self::Object(b)) => a.names == b.names,
            (Self::Tuple(a), Self::Tuple(b)) => a.len() == b.len(),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// The keyword of the type's kind, such as `list` or `object`.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Dynamic => "dynamic",
            Self::Bool => "bool",
            Self::Number => "number",
            Self::String => "string",
            Self::List(_) => "list",
            Self::Set(_) => "set",
            Self::Map(_) => "map",
            Self::Tuple(_) => "tuple",
            Self::Object(_) => "object",
        }
    }

    /// The words for this type as a requirement, such as `list of any single type`.
    pub fn constraint_name(&self) -> String {
        match (self, self.element()) {
            (Self::Dynamic, _) => "any type".to_owned(),
            (_, Some(Self::Dynamic)) => format!("{} of any single type", self.keyword()),
            (_, Some(element)) => format!("{} of {}", self.keyword(), element.constraint_name()),
            (_, None) => self.keyword().to_owned(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.element() {
            Some(element) => write!(f, "{} of {element}", self.keyword()),
            None => f.write_str(self.keyword()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dynamic => f.write_str("any"),
            Self::Bool | Self::Number | Self::String => f.write_str(self.keyword()),
            Self::List(ty) | Self::Set(ty) | Self::Map(ty) => {
                write!(f, "{}({ty:?})", self.keyword())
            }
            Self::Tuple(types) => write!(f, "tuple({:?})", types.types),
            Self::Object(object) => {
                f.write_str("object({")?;
                for (at, (name, ty)) in object.iter().enumerate() {
                    let comma = if at == 0 { "" } else { ", " };
                    if object.is_optional(name) {
                        write!(f, "{comma}{name} = optional({ty:?})")?;
                    } else {
                        write!(f, "{comma}{name} = {ty:?}")?;
                    }
                }
                f.write_str("})")
            }
        }
    }
}
