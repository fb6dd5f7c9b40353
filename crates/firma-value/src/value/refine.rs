//! What is known about an unknown.

use std::sync::Arc;

use super::{Repr, Value, View};
use crate::{Number, Type};

/// An unknown list of a known length becomes a list of unknowns, up to this length.
const MAX_EXPANDED_LENGTH: usize = 1 << 16;

/// The most bytes of a prefix that are kept, since providers refuse long refinements.
const MAX_PREFIX: usize = 255;

/// One end of a range of numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bound {
    /// Where the range ends.
    pub number: Number,
    /// Whether that number is in the range.
    pub inclusive: bool,
}

/// Facts about an unknown value. All but `not_null` hold only if it turns out not to be null.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Refinements {
    /// It will not be null.
    pub not_null: bool,
    /// The string will start with this text.
    pub prefix: Option<Arc<str>>,
    /// The number will be no less.
    pub lower: Option<Bound>,
    /// The number will be no greater.
    pub upper: Option<Bound>,
    /// The collection will have at least this many elements.
    pub min_length: usize,
    /// The collection will have at most this many elements.
    pub max_length: Option<usize>,
}

impl Refinements {
    /// Whether nothing is known.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The tighter of each pair of facts, less those that do not apply to `ty`.
    fn merge(&self, other: Self, ty: &Type) -> Self {
        let mut merged = Self {
            not_null: self.not_null || other.not_null,
            ..Self::default()
        };
        if *ty == Type::String {
            let prefixes = self.prefix.clone().into_iter().chain(other.prefix);
            let longest = prefixes.filter(|p| !p.is_empty()).max_by_key(|p| p.len());
            merged.prefix = longest.map(|p| p[..p.floor_char_boundary(MAX_PREFIX)].into());
        } else if *ty == Type::Number {
            let finite = |bound: &Bound| !bound.number.is_infinite();
            let lowers = self.lower.clone().into_iter().chain(other.lower);
            merged.lower = lowers
                .filter(finite)
                .max_by_key(|b| (b.number.clone(), !b.inclusive));
            merged.upper = self
                .upper
                .clone()
                .into_iter()
                .chain(other.upper)
                .filter(finite)
                .min();
        } else if ty.is_collection() {
            merged.min_length = self.min_length.max(other.min_length);
            merged.max_length = self.max_length.into_iter().chain(other.max_length).min();
        }
        merged
    }

    /// The known value that the facts leave, if they leave but one shape.
    fn collapse(&self, ty: &Type) -> Option<Value> {
        if !self.not_null {
            return None;
        }
        if let Some(lower) = self.lower.as_ref().filter(|b| b.inclusive) {
            return (self.lower == self.upper).then(|| Value::number(lower.number.clone()));
        }
        let length = self.max_length.filter(|max| *max == self.min_length)?;
        let element = ty.element()?.clone();
        let items = std::iter::repeat_n(Value::unknown(element.clone()), length);
        match (ty, length) {
            (Type::List(_), ..=MAX_EXPANDED_LENGTH) => Some(Value::list(element, items)),
            (Type::Set(_), 0 | 1) => Some(Value::set(element, items)),
            (Type::Map(_), 0) => Some(Value::map::<&str>(element, [])),
            _ => None,
        }
    }

    fn admit_number(&self, number: &Number) -> bool {
        let on = |bound: &Bound| bound.inclusive && bound.number == *number;
        self.lower
            .as_ref()
            .is_none_or(|b| b.number < *number || on(b))
            && self
                .upper
                .as_ref()
                .is_none_or(|b| b.number > *number || on(b))
    }
}

impl Value {
    /// What is known about an unknown value.
    pub fn refinements(&self) -> Option<&Refinements> {
        match &self.repr {
            Repr::Unknown(unknown) => Some(&unknown.1),
            _ => None,
        }
    }

    /// For an unknown, a number that its clones share, whatever their marks. No other unknown has
    /// it for as long as one of them lives.
    pub fn unknown_identity(&self) -> Option<usize> {
        match &self.repr {
            Repr::Unknown(unknown) => Some(Arc::as_ptr(unknown).addr()),
            _ => None,
        }
    }

    /// Adds facts to an unknown, which may make it known. Facts that do not apply to its type are
    /// dropped. A known value, and an unknown of unknown type, stay as they are.
    pub fn refine(self, facts: Refinements) -> Value {
        let ty = self.ty();
        let Some(known) = self.refinements().filter(|_| *ty != Type::Dynamic) else {
            return self;
        };
        let merged = known.merge(facts, ty);
        merged
            .collapse(ty)
            .unwrap_or_else(|| Value::unknown_with(ty.clone(), merged))
            .with_marks(self.marks)
    }

    /// Records that an unknown will not be null.
    pub fn not_null(self) -> Value {
        self.refine(Refinements {
            not_null: true,
            ..Refinements::default()
        })
    }

    /// Records that an unknown string is `start` followed by more text. The last character is left
    /// out unless it is a plain delimiter, since what follows may combine with it.
    pub fn with_prefix(self, start: &str) -> Value {
        let start = Value::string(start);
        let start = start.as_str().unwrap_or_default();
        let stable = if start.ends_with(|c| "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'".contains(c)) {
            start
        } else {
            let is_base = |c| !unicode_normalization::char::is_combining_mark(c);
            &start[..start.rfind(is_base).unwrap_or(0)]
        };
        self.refine(Refinements {
            prefix: Some(stable.into()),
            ..Refinements::default()
        })
    }

    /// Whether the value is neither null nor an unknown that may turn out null.
    pub fn is_never_null(&self) -> bool {
        !self.is_null() && self.refinements().is_none_or(|known| known.not_null)
    }

    /// The least and the greatest number of elements that a container may turn out to have.
    /// Unknown elements of a set may prove equal to others.
    pub fn length_bounds(&self) -> (usize, Option<usize>) {
        let length = match (self.view(), self.ty()) {
            (View::Unknown(_), Type::Tuple(_) | Type::Object(_)) => self.ty().children().len(),
            (View::Unknown(known), _) => return (known.min_length, known.max_length),
            (View::Set(items), _) if !self.is_wholly_known() => return (1, Some(items.len())),
            _ => self.children().len(),
        };
        (length, Some(length))
    }

    /// The number of elements of a container, perhaps unknown, with the container's own marks.
    pub fn length(&self) -> Value {
        let (min, max) = self.length_bounds();
        let bound = |length: usize| Bound {
            number: length.into(),
            inclusive: true,
        };
        let facts = Refinements {
            not_null: true,
            lower: Some(bound(min)),
            upper: max.map(bound),
            ..Refinements::default()
        };
        Value::unknown(Type::Number)
            .refine(facts)
            .with_marks(self.marks)
    }

    /// Whether this unknown may turn out to be `other`, by its type and refinements. False for a
    /// known value.
    pub fn may_become(&self, other: &Value) -> bool {
        let Some(known) = self.refinements() else {
            return false;
        };
        match other.view() {
            View::Null => !known.not_null,
            _ if !may_coincide(other.ty(), self.ty()) => false,
            View::Unknown(_) => true,
            View::String(text) => known.prefix.as_deref().is_none_or(|p| text.starts_with(p)),
            View::Number(number) => known.admit_number(number),
            _ => {
                let (min, max) = other.length_bounds();
                max.is_none_or(|max| max >= known.min_length)
                    && known.max_length.is_none_or(|limit| min <= limit)
            }
        }
    }
}

/// Whether the types can prove to be the same once their dynamic parts are known.
fn may_coincide(a: &Type, b: &Type) -> bool {
    let mut children = a.children().iter().zip(b.children());
    *a == Type::Dynamic
        || *b == Type::Dynamic
        || (a.same_shape(b) && children.all(|(a, b)| may_coincide(a, b)))
}
