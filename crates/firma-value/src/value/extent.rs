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

    pub(super) fn of_container(keys: &[Arc<str>], items: &[Value]) -> Self {
        let own = Self {
            elements: clamped(items.len()),
            text_bytes: clamped(keys.iter().map(|key| key.len()).sum()),
            depth: 0,
        };
        let all = items.iter().map(Value::extent).fold(own, Self::beside);
        let depth = all.depth.saturating_add(1);
        Self { depth, ..all }
    }
}

impl Value {
    /// Its size, which takes no time to find.
    pub fn extent(&self) -> Extent {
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
