//! Reaching and rewriting the parts of a value.

use super::{Value, View};
use crate::{Number, Path, Step};

impl Value {
    /// The step to the child at a position in [`children`](Self::children).
    ///
    /// # Panics
    /// If there is no such child.
    pub fn step_to(&self, position: usize) -> Step {
        match self.view() {
            View::Object(entries) => Step::Attribute(entries.keys()[position].clone()),
            View::Map(entries) => Step::Key(entries.keys()[position].clone()),
            View::Set(items) => Step::Element(items[position].clone()),
            _ => Step::Index(position),
        }
    }

    /// Where a step leads in [`children`](Self::children). An attribute may stand for a key,
    /// and a key for an attribute.
    pub fn position(&self, step: &Step) -> Option<usize> {
        match (step, self.view()) {
            (Step::Attribute(key) | Step::Key(key), _) => self.entries()?.position(key),
            (Step::Index(index), View::List(items) | View::Tuple(items)) => {
                (*index < items.len()).then_some(*index)
            }
            (Step::Element(element), View::Set(items)) => items.iter().position(|i| i == element),
            _ => None,
        }
    }

    /// The child that a step leads to.
    pub fn child(&self, step: &Step) -> Option<&Value> {
        self.position(step).map(|at| &self.children()[at])
    }

    /// The part that a path leads to, with the marks of the containers around it.
    pub fn at(&self, path: &Path) -> Option<Value> {
        path.steps().iter().try_fold(self.clone(), |outer, step| {
            Some(outer.child(step)?.clone().with_marks(outer.marks))
        })
    }

    /// A copy with the part at `path` replaced, if there is such a part.
    pub fn replace_at(&self, path: &Path, part: Value) -> Option<Value> {
        self.replace_below(path.steps(), part)
    }

    fn replace_below(&self, steps: &[Step], part: Value) -> Option<Value> {
        let Some((step, rest)) = steps.split_first() else {
            return Some(part);
        };
        let at = self.position(step)?;
        let mut items = self.children().to_vec();
        items[at] = items[at].replace_below(rest, part)?;
        Some(self.with_children(items))
    }

    /// A copy of an object or map with the value at `key` replaced, if it has that key.
    pub fn with_attribute(&self, key: &str, part: Value) -> Option<Value> {
        self.replace_below(&[Step::Attribute(key.into())], part)
    }

    /// Visits the value and its parts, outermost first. `visit` answers whether to go inside.
    pub fn walk(&self, visit: &mut impl FnMut(&Path, &Value) -> bool) {
        self.walk_from(&mut Path::new(), visit);
    }

    fn walk_from(&self, path: &mut Path, visit: &mut impl FnMut(&Path, &Value) -> bool) {
        if !visit(path, self) {
            return;
        }
        for (at, child) in self.children().iter().enumerate() {
            path.push(self.step_to(at));
            child.walk_from(path, visit);
            path.pop();
        }
    }

    /// Rewrites the parts and then the value, innermost first. Containers are rebuilt by
    /// [`with_children`](Self::with_children).
    pub fn transform(&self, rewrite: &mut impl FnMut(&Path, Value) -> Value) -> Value {
        self.transform_from(&mut Path::new(), rewrite)
    }

    fn transform_from(
        &self,
        path: &mut Path,
        rewrite: &mut impl FnMut(&Path, Value) -> Value,
    ) -> Value {
        let mut items = Vec::with_capacity(self.children().len());
        for (at, child) in self.children().iter().enumerate() {
            path.push(self.step_to(at));
            items.push(child.transform_from(path, rewrite));
            path.pop();
        }
        let unchanged = items == self.children();
        rewrite(
            path,
            if unchanged {
                self.clone()
            } else {
                self.with_children(items)
            },
        )
    }

    /// The value with each number that is [a float](Number::from_double) put through `replace`.
    pub fn without_doubles(&self, replace: fn(&Number) -> Number) -> Value {
        if !self.has_double() {
            return self.clone();
        }
        match self.as_number() {
            Some(number) => Value::number(replace(number)).with_marks(self.marks),
            None => {
                let children = self.children().iter();
                self.with_children(children.map(|it| it.without_doubles(replace)).collect())
            }
        }
    }

    fn has_double(&self) -> bool {
        self.as_number().and_then(Number::double).is_some()
            || self.children().iter().any(Value::has_double)
    }

    /// The value with a null in place of each unknown.
    pub fn unknown_as_null(&self) -> Value {
        if self.is_wholly_known() {
            self.clone()
        } else if self.is_unknown() {
            Value::null(self.ty().clone()).with_marks(self.marks)
        } else {
            self.with_children(self.children().iter().map(Value::unknown_as_null).collect())
        }
    }
}
