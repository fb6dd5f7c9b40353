//! Putting marks on values and taking them off.

use super::{Repr, Value, View};
use crate::{Marks, Path, Step};

impl Value {
    /// The marks on the value itself.
    pub fn marks(&self) -> Marks {
        self.marks
    }

    /// The marks on the value and on all its parts. Takes constant time.
    pub fn deep_marks(&self) -> Marks {
        self.marks | self.inner_marks()
    }

    fn inner_marks(&self) -> Marks {
        match &self.repr {
            Repr::Container(container) => container.inner_marks,
            _ => Marks::NONE,
        }
    }

    /// Whether the value itself has a mark.
    pub fn is_marked(&self) -> bool {
        !self.marks.is_empty()
    }

    /// Whether the value itself is marked sensitive.
    pub fn is_sensitive(&self) -> bool {
        self.marks.is_sensitive()
    }

    /// Whether the value or any part has a mark. Takes constant time.
    pub fn contains_marks(&self) -> bool {
        !self.deep_marks().is_empty()
    }

    /// Adds marks to the value itself.
    pub fn with_marks(mut self, marks: Marks) -> Value {
        self.marks |= marks;
        self
    }

    /// Takes the marks off the value itself, and leaves those of its parts.
    pub fn unmark(&self) -> (Value, Marks) {
        (
            Value {
                repr: self.repr.clone(),
                marks: Marks::NONE,
            },
            self.marks,
        )
    }

    /// Takes all marks off, at any depth.
    pub fn unmark_deep(&self) -> (Value, Marks) {
        (self.unmarked(), self.deep_marks())
    }

    /// The value with no mark at any depth.
    pub fn unmarked(&self) -> Value {
        self.without_marks(self.deep_marks())
    }

    /// The value less the given marks, at any depth.
    pub fn without_marks(&self, marks: Marks) -> Value {
        let mut value = match &self.repr {
            Repr::Container(old) if old.inner_marks.without(marks) != old.inner_marks => {
                let items = old.items.iter().map(|item| item.without_marks(marks));
                Value::container(old.ty.clone(), old.keys.clone(), items.collect())
            }
            _ => self.clone(),
        };
        value.marks = self.marks.without(marks);
        value
    }

    /// Takes all marks off, and tells where they were, so that they can be put back.
    pub fn unmark_with_paths(&self) -> (Value, Vec<(Path, Marks)>) {
        (self.unmarked(), self.marks_by_path())
    }

    /// The paths of the parts that carry `mark`, sorted.
    pub fn marked_paths(&self, mark: Marks) -> Vec<Path> {
        let found = self.marks_by_path().into_iter();
        found
            .filter(|(_, marks)| marks.contains(mark))
            .map(|(path, _)| path)
            .collect()
    }

    fn marks_by_path(&self) -> Vec<(Path, Marks)> {
        let mut found = Vec::new();
        self.walk(&mut |path, part| {
            if part.is_marked() {
                found.push((path.clone(), part.marks));
            }
            !part.inner_marks().is_empty()
        });
        found
    }

    /// Adds marks at paths. A path that leads nowhere is skipped; one into a set marks the set.
    pub fn mark_with_paths(&self, marks: &[(Path, Marks)]) -> Value {
        self.mark_below(
            marks
                .iter()
                .map(|(path, marks)| (path.steps(), *marks))
                .collect(),
        )
    }

    /// Adds the same marks at each path, as [`mark_with_paths`](Self::mark_with_paths) does.
    pub fn mark_paths<'a>(&self, paths: impl IntoIterator<Item = &'a Path>, marks: Marks) -> Value {
        self.mark_below(
            paths
                .into_iter()
                .map(|path| (path.steps(), marks))
                .collect(),
        )
    }

    fn mark_below(&self, targets: Vec<(&[Step], Marks)>) -> Value {
        let mut own = self.marks;
        let mut deeper = Vec::new();
        for (steps, marks) in targets {
            match (steps.split_first(), self.view()) {
                (None, _) | (Some(_), View::Set([_, ..])) => own |= marks,
                (Some((step, rest)), _) => {
                    deeper.extend(self.position(step).map(|at| (at, rest, marks)));
                }
            }
        }
        let (Repr::Container(old), false) = (&self.repr, deeper.is_empty()) else {
            return self.clone().with_marks(own);
        };
        let mut items = old.items.clone();
        deeper.sort_by_key(|target| target.0);
        for group in deeper.chunk_by(|a, b| a.0 == b.0) {
            let item = &mut items[group[0].0];
            *item = item.mark_below(
                group
                    .iter()
                    .map(|&(_, rest, marks)| (rest, marks))
                    .collect(),
            );
        }
        Value::container(old.ty.clone(), old.keys.clone(), items).with_marks(own)
    }
}
