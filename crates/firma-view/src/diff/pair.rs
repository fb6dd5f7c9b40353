//! The two sides of a comparison, and what all comparisons share.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use firma_value::{Path, Step, Value};

use super::{Collection, Diff, Edit, Member, Secret, Shape};

/// The paths that force a replacement, as a tree.
#[derive(Default)]
pub(super) struct Forcing {
    here: bool,
    by_name: HashMap<Arc<str>, Forcing>,
    by_index: HashMap<usize, Forcing>,
}

impl Forcing {
    pub(super) fn of(paths: &[Path]) -> Self {
        let mut root = Self::default();
        for path in paths {
            let mut node = &mut root;
            for step in path.steps() {
                node = match step {
                    Step::Attribute(name) | Step::Key(name) => {
                        node.by_name.entry(name.clone()).or_default()
                    }
                    Step::Index(index) => node.by_index.entry(*index).or_default(),
                    // A path into a set stands for the set.
                    _ => break,
                };
            }
            node.here = true;
        }
        root
    }
}

/// A value before and after. `None` is absent, which is not the same as a null that is shown.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub(super) before: Option<&'a Value>,
    pub(super) after: Option<&'a Value>,
    pub(super) forcing: Option<&'a Forcing>,
}

impl<'a> Pair<'a> {
    pub(crate) fn new(before: Option<&'a Value>, after: Option<&'a Value>) -> Self {
        Self {
            before,
            after,
            forcing: None,
        }
    }

    pub(super) fn filter(self, keep: impl Fn(&Value) -> bool) -> Self {
        Self {
            before: self.before.filter(|value| keep(value)),
            after: self.after.filter(|value| keep(value)),
            ..self
        }
    }

    /// With null as absent, which it is for an attribute.
    pub(crate) fn without_nulls(self) -> Self {
        self.filter(|value| !value.is_null())
    }

    pub(super) fn sides(self) -> impl Iterator<Item = &'a Value> {
        self.before.into_iter().chain(self.after)
    }

    pub(super) fn is_absent(self) -> bool {
        self.before.is_none() && self.after.is_none()
    }

    pub(super) fn becomes_unknown(self) -> bool {
        self.after.is_some_and(Value::is_unknown)
    }

    /// Whether both sides are there, and just one is null.
    pub(super) fn turns_null_or_back(self) -> bool {
        matches!((self.before, self.after), (Some(before), Some(after)) if before.is_null() != after.is_null())
    }

    pub(super) fn is_forcing(self) -> bool {
        self.forcing.is_some_and(|forcing| forcing.here)
    }

    pub(super) fn removal(self) -> Self {
        Self::new(self.before, None)
    }

    pub(super) fn addition(self) -> Self {
        Self::new(None, self.after)
    }

    pub(super) fn keys(self) -> BTreeSet<&'a Arc<str>> {
        let entries = self.sides().filter_map(Value::entries);
        entries.flat_map(|entries| entries.keys()).collect()
    }

    pub(super) fn get(self, key: &str) -> Self {
        Self {
            before: self.before.and_then(|value| value.get(key)),
            after: self.after.and_then(|value| value.get(key)),
            forcing: self.forcing.and_then(|forcing| forcing.by_name.get(key)),
        }
    }

    pub(super) fn elements(self) -> [&'a [Value]; 2] {
        [self.before, self.after].map(|side| side.and_then(Value::elements).unwrap_or_default())
    }

    /// The pairs of elements that `align` makes.
    pub(super) fn aligned(self, align: super::align::Align) -> impl Iterator<Item = Self> {
        let [before, after] = self.elements();
        align(before, after)
            .into_iter()
            .map(move |(old, new)| Self {
                before: old.map(|index| &before[index]),
                after: new.map(|index| &after[index]),
                forcing: self
                    .forcing
                    .and_then(|forcing| forcing.by_index.get(&old.or(new)?)),
            })
    }

    /// The edit, given whether the two sides differ if both are there.
    pub(super) fn edit(self, differs: bool) -> Edit {
        match (self.before, self.after) {
            (None, Some(_)) => Edit::Add,
            (Some(_), None) => Edit::Remove,
            (Some(_), Some(_)) if differs => Edit::Change,
            _ => Edit::Keep,
        }
    }

    pub(super) fn diff(self, differs: bool, shape: Shape) -> Diff {
        Diff {
            edit: self.edit(differs),
            forces_replacement: self.is_forcing(),
            shape,
        }
    }

    pub(super) fn collection(self, kind: Collection, members: Vec<Member>) -> Diff {
        self.diff(any_edited(&members), Shape::Collection(kind, members))
    }

    /// The two sides one after the other, each shown by `compare`.
    pub(super) fn swap(self, compare: impl Fn(Pair<'_>) -> Diff) -> Diff {
        let sides = [compare(self.removal()), compare(self.addition())];
        self.diff(true, Shape::Swap(Box::new(sides)))
    }

    /// A value that becomes unknown; `compare` shows what it was.
    pub(super) fn unknown(self, compare: impl FnOnce(Pair<'_>) -> Diff) -> Diff {
        let was = self.before.filter(|before| !before.is_null());
        let was = was.map(|_| Box::new(compare(self.removal())));
        self.without_nulls().diff(true, Shape::Unknown(was))
    }

    pub(super) fn is_sensitive(self) -> bool {
        self.sides().any(Value::is_marked)
    }

    /// Calls `compare` with the marks taken off. Its result must go through [`Pair::conceal`].
    pub(super) fn unmarked<T>(self, compare: impl FnOnce(Pair<'_>) -> T) -> T {
        let [before, after] = [self.before, self.after].map(|side| side.map(Value::unmarked));
        compare(Pair {
            before: before.as_ref(),
            after: after.as_ref(),
            forcing: self.forcing,
        })
    }

    /// Keeps of `open` only what kind of edit it is.
    pub(super) fn conceal(self, open: &Diff, is_block: bool) -> Diff {
        let secret = Secret {
            is_block,
            was_sensitive: self.before.is_some_and(Value::is_marked),
            is_sensitive: self.after.is_some_and(Value::is_marked),
            edit: open.edit,
        };
        let is_marked_anew = secret.was_sensitive != secret.is_sensitive
            && self.before.is_some()
            && self.after.is_some();
        Diff {
            edit: match open.edit {
                Edit::Keep if is_marked_anew => Edit::Change,
                edit => edit,
            },
            forces_replacement: self.forcing.is_some()
                && (open.edit != Edit::Keep || self.is_forcing()),
            shape: Shape::Sensitive(secret),
        }
    }
}

pub(super) fn any_edited<'a>(members: impl IntoIterator<Item = &'a Member>) -> bool {
    members
        .into_iter()
        .any(|member| member.diff.edit != Edit::Keep)
}
