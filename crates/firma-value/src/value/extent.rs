//! How large a value is when it is written out.

use std::sync::Arc;

use super::{Repr, Value};

/// The size of a value with every shared part counted each time that it occurs, which is what any
/// walk over it pays. The counts stop at the largest that their types hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    /// The elements and attributes in it, at any depth.
    pub elements: u32,
    /// The bytes of its strings and keys.
    pub text_bytes: u32,
    /// How many containers lie inside each other.
    pub depth: u16,
}

impl Extent {
    /// That of two values side by side.
    #[must_use]
    pub fn beside(self, other: Self) -> Self {
        Self {
            elements: self.elements.saturating_add(other.elements),
            text_bytes: self.text_bytes.saturating_add(other.text_bytes),
            depth: self.depth.max(other.depth),
        }
    }

    /// That of a container of these parts.
    pub(crate) fn around(parts: impl IntoIterator<Item = Self>) -> Self {
        let one = Self {
            elements: 1,
            ..Self::default()
        };
        let parts = parts.into_iter().map(|part| part.beside(one));
        let all = parts.fold(Self::default(), Self::beside);
        let depth = all.depth.saturating_add(1);
        Self { depth, ..all }
    }

    pub(super) fn of_container(keys: &[Arc<str>], items: &[Value]) -> Self {
        let keys = Self {
            text_bytes: clamped(keys.iter().map(|key| key.len()).sum()),
            ..Self::default()
        };
        Self::around(items.iter().map(Value::extent_of_content)).beside(keys)
    }
}

impl Value {
    /// Its size, which takes no time to find. A null, an unknown or an empty collection may have a
    /// type that is larger than itself, and then that counts.
    pub fn extent(&self) -> Extent {
        let (content, ty) = (self.extent_of_content(), self.ty().extent());
        Extent {
            elements: content.elements.max(ty.elements),
            depth: content.depth.max(ty.depth),
            ..content
        }
    }

    fn extent_of_content(&self) -> Extent {
        match &self.repr {
            Repr::Container(container) => container.extent,
            Repr::String(text) => Extent {
                text_bytes: clamped(text.len()),
                ..Extent::default()
            },
            _ => Extent::default(),
        }
    }
}

fn clamped(count: usize) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}
