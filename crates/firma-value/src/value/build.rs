//! Making values.

use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{Container, Extent, Refinements, Repr, Value, set};
use crate::{Marks, Number, ObjectType, PathError, Type};

fn normalize(text: Arc<str>) -> Arc<str> {
    if text.is_ascii() || is_nfc(&text) {
        text
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// Normalises and sorts the keys. Of two entries with one key, the later counts.
pub(crate) fn sort_entries<K: Into<Arc<str>>, V>(
    entries: impl IntoIterator<Item = (K, V)>,
) -> (Vec<Arc<str>>, Vec<V>) {
    let mut entries: Vec<_> = entries
        .into_iter()
        .map(|(key, value)| (normalize(key.into()), value))
        .collect();
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
    }
    entries.into_iter().unzip()
}

impl Value {
    const fn bare(repr: Repr) -> Self {
        Self {
            repr,
            marks: Marks::NONE,
        }
    }

    /// A null of the given type.
    pub fn null(ty: Type) -> Self {
        Self::bare(Repr::Null(if ty.has_optional() {
            ty.without_optional()
        } else {
            ty
        }))
    }

    /// An unknown of the given type.
    pub fn unknown(ty: Type) -> Self {
        Self::unknown_with(ty.without_optional(), Refinements::default())
    }

    pub(super) fn unknown_with(ty: Type, refinements: Refinements) -> Self {
        Self::bare(Repr::Unknown(Arc::new((ty, refinements))))
    }

    /// An unknown whose type is unknown too.
    pub fn dynamic() -> Self {
        Self::unknown(Type::Dynamic)
    }

    /// A bool.
    pub const fn bool(bool: bool) -> Self {
        Self::bare(Repr::Bool(bool))
    }

    /// A number.
    pub fn number(number: impl Into<Number>) -> Self {
        Self::bare(Repr::Number(number.into()))
    }

    /// A string, brought into normal form C.
    pub fn string(text: impl Into<Arc<str>>) -> Self {
        Self::bare(Repr::String(normalize(text.into())))
    }

    /// A list. The items must have one type, which becomes the element type; nulls and unknowns of
    /// no type take it on. `element` decides when no item does. For items of mixed types, convert
    /// a tuple.
    pub fn list(element: Type, items: impl IntoIterator<Item = Value>) -> Self {
        Self::collection(&Type::list(element), None, items.into_iter().collect())
    }

    /// A set, typed like a [`list`](Self::list). Marks rise from the items to the set. Of equal
    /// items one stays, but an item with an unknown part equals no other.
    pub fn set(element: Type, items: impl IntoIterator<Item = Value>) -> Self {
        Self::collection(&Type::set(element), None, items.into_iter().collect())
    }

    /// A map, typed like a [`list`](Self::list). Of two entries with one key, the later counts.
    pub fn map<K: Into<Arc<str>>>(
        element: Type,
        entries: impl IntoIterator<Item = (K, Value)>,
    ) -> Self {
        let (keys, items) = sort_entries(entries);
        Self::collection(&Type::map(element), Some(Arc::new(keys)), items)
    }

    /// A tuple.
    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        Self::container(Type::tuple(types_of(&items)), None, items)
    }

    /// An object. Of two attributes with one name, the later counts.
    pub fn object<K: Into<Arc<str>>>(attributes: impl IntoIterator<Item = (K, Value)>) -> Self {
        let (names, items) = sort_entries(attributes);
        let ty = ObjectType::new(Arc::new(names), types_of(&items), Vec::new());
        Self::container(Type::Object(Arc::new(ty)), None, items)
    }

    /// An object with no attributes.
    pub fn empty_object() -> Self {
        Self::object::<&str>([])
    }

    /// An object with the attribute names of `ty`, and one item for each, in their order. It shares
    /// the names, and the whole type if the items have just its types.
    ///
    /// # Panics
    /// If the number of items is not the number of attributes.
    pub(crate) fn object_of(ty: &Arc<ObjectType>, items: Vec<Value>) -> Self {
        assert_eq!(ty.len(), items.len(), "one item for each attribute");
        let shared = Type::Object(ty.clone());
        if !shared.has_optional() && ty.types().iter().eq(items.iter().map(Value::ty)) {
            Self::container(shared, None, items)
        } else {
            Self::container(ty.with_types(types_of(&items)), None, items)
        }
    }

    /// A container like this one (its kind, keys and marks) with other children, one for each of
    /// its own. If those of a list or map differ in type, it becomes a tuple or an object.
    ///
    /// # Panics
    /// If a map or an object gets another number of children.
    pub fn with_children(&self, items: Vec<Value>) -> Self {
        let Repr::Container(container) = &self.repr else {
            return self.clone();
        };
        let rebuilt = match (&container.ty, &container.keys) {
            (Type::Object(object), _) => Self::object_of(object, items),
            (Type::Tuple(_), _) => Self::tuple(items),
            (Type::List(_), _) if !have_one_type(&items) => Self::tuple(items),
            (ty, Some(keys)) => {
                assert_eq!(keys.len(), items.len(), "one item for each key");
                if have_one_type(&items) {
                    Self::collection(ty, Some(keys.clone()), items)
                } else {
                    Self::object(keys.iter().cloned().zip(items))
                }
            }
            (ty, None) => Self::collection(ty, None, items),
        };
        rebuilt.with_marks(self.marks)
    }

    /// The sorted keys of a known map or object, to share with another.
    pub(crate) fn shared_keys(&self) -> Option<Arc<Vec<Arc<str>>>> {
        match &self.repr {
            Repr::Container(container) => match &container.ty {
                Type::Object(object) => Some(object.shared_names().clone()),
                _ => container.keys.clone(),
            },
            _ => None,
        }
    }

    /// A collection of the kind of `ty`, from items that may differ in type.
    pub(crate) fn checked_collection(
        ty: &Type,
        keys: Option<Arc<Vec<Arc<str>>>>,
        items: Vec<Value>,
    ) -> Result<Self, PathError> {
        if !have_one_type(&items) {
            let kind = ty.keyword();
            return Err(PathError::new(format!(
                "all {kind} elements must have the same type"
            )));
        }
        Ok(Self::collection(ty, keys, items))
    }

    fn collection(ty: &Type, keys: Option<Arc<Vec<Arc<str>>>>, mut items: Vec<Value>) -> Self {
        let ty = match items.iter().map(Value::ty).find(|ty| **ty != Type::Dynamic) {
            Some(element) if ty.element() != Some(element) => ty.with_element(element.clone()),
            _ => ty.without_optional(),
        };
        if let Some(element) = ty.element().filter(|ty| **ty != Type::Dynamic) {
            for item in items.iter_mut().filter(|item| *item.ty() == Type::Dynamic) {
                let typed = if item.is_null() {
                    Self::null
                } else {
                    Self::unknown
                };
                *item = typed(element.clone()).with_marks(item.marks);
            }
        }
        if !matches!(ty, Type::Set(_)) {
            return Self::container(ty, keys, items);
        }
        let marks = items.iter().map(Value::deep_marks).collect();
        for item in items.iter_mut().filter(|item| item.contains_marks()) {
            *item = item.unmarked();
        }
        Self::container(ty, None, set::arrange(items)).with_marks(marks)
    }

    pub(super) fn container(ty: Type, keys: Option<Arc<Vec<Arc<str>>>>, items: Vec<Value>) -> Self {
        let names = match (&keys, &ty) {
            (Some(keys), _) => &keys[..],
            (None, Type::Object(ty)) => ty.names(),
            _ => &[],
        };
        Self::bare(Repr::Container(Arc::new(Container {
            extent: Extent::of_container(names, &items),
            inner_marks: items.iter().map(Value::deep_marks).collect(),
            wholly_known: items.iter().all(Value::is_wholly_known),
            keys,
            items,
            ty,
        })))
    }
}

fn types_of(items: &[Value]) -> Vec<Type> {
    items.iter().map(|item| item.ty().clone()).collect()
}

fn have_one_type(items: &[Value]) -> bool {
    let mut types = items
        .iter()
        .map(Value::ty)
        .filter(|ty| **ty != Type::Dynamic);
    let first = types.next();
    types.all(|ty| Some(ty) == first)
}

macro_rules! value_from {
    ($constructor:ident: $($source:ty),*) => {$(
        impl From<$source> for Value {
            fn from(content: $source) -> Self {
                Self::$constructor(content)
            }
        }
    )*};
}

value_from!(bool: bool);
value_from!(number: Number, i32, i64, u64, usize);
value_from!(string: &str, String, Arc<str>);
