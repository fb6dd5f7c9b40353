//! The language's equality, and a total order for sorting.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use super::{Container, Entries, Value, View};
use crate::Type;

impl Value {
    /// The language's `==`: a bool that is unknown when unknown parts leave the answer open, and
    /// that carries the marks of both sides. Values of different types differ, but all nulls are
    /// equal.
    pub fn equals(&self, other: &Value) -> Value {
        let answer = match self.known_equal(other) {
            Some(equal) => Value::bool(equal),
            None => Value::unknown(Type::Bool).not_null(),
        };
        answer.with_marks(self.deep_marks() | other.deep_marks())
    }

    /// The answer of [`equals`](Self::equals), if it is known. Marks do not count.
    pub fn known_equal(&self, other: &Value) -> Option<bool> {
        match (self.view(), other.view()) {
            (View::Unknown(_), View::Unknown(_)) => None,
            (View::Unknown(_), _) => {
                // The dynamic parts in the type of a wholly known value, such as `tomap({})`, stay.
                let has_final_type = other.is_wholly_known() && !other.is_null();
                let differs = has_final_type && !other.ty().conforms_to(self.ty());
                (differs || !self.may_become(other)).then_some(false)
            }
            (_, View::Unknown(_)) => other.known_equal(self),
            (View::Null, _) | (_, View::Null) => Some(self.is_null() && other.is_null()),
            _ if self.has_unknown_type() || other.has_unknown_type() => {
                let (a, b) = (self.ty(), other.ty());
                (!a.conforms_to(b) && !b.conforms_to(a)).then_some(false)
            }
            _ if self.ty() != other.ty() => Some(false),
            _ if self.is_wholly_known() && self.repr == other.repr => Some(true),
            (View::Set(_), _) => {
                (self.is_wholly_known() && other.is_wholly_known()).then_some(false)
            }
            (View::Bool(_) | View::Number(_) | View::String(_), _) => Some(false),
            _ => self.children_equal(other),
        }
    }

    fn children_equal(&self, other: &Value) -> Option<bool> {
        let (ours, theirs) = (self.children(), other.children());
        if ours.len() != theirs.len() || keys(self) != keys(other) {
            return Some(false);
        }
        // The first pair that is not known to be equal decides, as in Terraform.
        let mut answers = ours.iter().zip(theirs).map(|(a, b)| a.known_equal(b));
        answers
            .find(|answer| *answer != Some(true))
            .unwrap_or(Some(true))
    }

    fn has_unknown_type(&self) -> bool {
        if self.is_unknown() {
            return self.ty().has_dynamic();
        }
        !self.is_wholly_known() && self.children().iter().any(Value::has_unknown_type)
    }

    fn rank(&self) -> u8 {
        match self.view() {
            View::Bool(_) => 0,
            View::Number(_) => 1,
            View::String(_) => 2,
            View::Unknown(_) => 4,
            View::Null => 5,
            _ => 3,
        }
    }
}

fn keys(value: &Value) -> Option<&[std::sync::Arc<str>]> {
    value.entries().map(Entries::keys)
}

/// A total order that agrees with `==`. Primitives of one type stand in their natural order, then
/// unknowns, then null; the rest is arbitrary but fixed.
impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        let content = match (self.view(), other.view()) {
            (View::Bool(a), View::Bool(b)) => a.cmp(&b),
            (View::Number(a), View::Number(b)) => a.cmp(b),
            (View::String(a), View::String(b)) => a.cmp(b),
            (View::Unknown(a), View::Unknown(b)) => a.cmp(b),
            _ => (self.rank(), keys(self), self.children()).cmp(&(
                other.rank(),
                keys(other),
                other.children(),
            )),
        };
        content.then(self.marks.cmp(&other.marks)).then_with(|| {
            if self.ty() == other.ty() {
                return Ordering::Equal;
            }
            format!("{:?}", self.ty()).cmp(&format!("{:?}", other.ty()))
        })
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Leaves out the type, which is costly to hash and seldom all that differs.
impl Hash for Container {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.entries().keys().hash(state);
        self.items.hash(state);
    }
}
