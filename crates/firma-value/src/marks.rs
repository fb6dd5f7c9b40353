//! Labels that follow a value through expressions.

use std::fmt;

use derive_more::{BitOr, BitOrAssign};

/// A set of marks. Join sets with `|`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, BitOr, BitOrAssign)]
pub struct Marks(u8);

impl Marks {
    /// No mark.
    pub const NONE: Self = Self(0);
    /// The value must not be shown.
    pub const SENSITIVE: Self = Self(1);
    /// The value must not be stored in a plan or a state.
    pub const EPHEMERAL: Self = Self(2);

    /// Whether the set holds no mark.
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Whether the set holds every mark of `other`.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether the set holds [`Marks::SENSITIVE`].
    pub fn is_sensitive(self) -> bool {
        self.contains(Self::SENSITIVE)
    }

    /// Whether the set holds [`Marks::EPHEMERAL`].
    pub fn is_ephemeral(self) -> bool {
        self.contains(Self::EPHEMERAL)
    }

    /// The set less the marks of `other`.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<Marks> for Marks {
    fn from_iter<I: IntoIterator<Item = Marks>>(sets: I) -> Self {
        sets.into_iter().fold(Self::NONE, std::ops::BitOr::bitor)
    }
}

impl fmt::Debug for Marks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.is_sensitive(), self.is_ephemeral()) {
            (false, false) => "unmarked",
            (true, false) => "sensitive",
            (false, true) => "ephemeral",
            (true, true) => "sensitive, ephemeral",
        })
    }
}
