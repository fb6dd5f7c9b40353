//! Reads keys and members out of values, and takes members out of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_value::{Value, View};

use super::origins::Origins;
use crate::recipe::overlap::{Field, OverlapRecipe, Side, Source, leaves};
use crate::values::likeness::is_zero;

/// Stands between the parts of a key or member.
pub(super) const SEPARATOR: &str = "\u{1f}";

/// Members in the form in which they are compared, each with its last part as it was written.
pub(super) type Members = BTreeMap<Arc<str>, Arc<str>>;

/// Reads values as one side of a recipe describes them.
pub(super) struct Reader<'a> {
    recipe: &'a OverlapRecipe,
    side: &'a Side,
    origins: &'a Origins,
    /// What `true` stands for in a member: the object whose collection it is.
    itself: Option<String>,
}

impl<'a> Reader<'a> {
    /// A reader for the resource `object` and its elements.
    pub(super) fn new(
        recipe: &'a OverlapRecipe,
        side: &'a Side,
        origins: &'a Origins,
        object: &Value,
    ) -> Self {
        let mut reader = Self {
            recipe,
            side,
            origins,
            itself: None,
        };
        let first = side.key.first().and_then(|it| reader.texts(it, object));
        reader.itself = first.and_then(|texts| texts.into_iter().next());
        reader
    }

    /// The keys of the collections that `object` names. The first part must have a value.
    pub(super) fn keys(&self, object: &Value) -> Vec<String> {
        if self.itself.is_none() {
            return Vec::new();
        }
        let keys = self.combinations(&self.side.key, object, |text| self.recipe.case.of_key(text));
        keys.iter().map(|parts| parts.join(SEPARATOR)).collect()
    }

    /// The members that an element or a sibling stands for. The last part must have a value.
    pub(super) fn members(&self, holder: &Value) -> Members {
        let Some((last, others)) = self.side.member.split_last() else {
            return Members::new();
        };
        let ends = self.texts(last, holder).unwrap_or_default();
        let starts = self.combinations(others, holder, |text| self.normal(text));
        let pairs = (starts.iter()).flat_map(|start| ends.iter().map(move |end| (start, end)));
        let member = |(start, end): (&Vec<_>, &String)| (self.join(start, end), end[..].into());
        pairs.map(member).collect()
    }

    /// `holder` without the members that `drops` picks; `None` if those are all that it has.
    pub(super) fn without(&self, holder: &Value, drops: &dyn Fn(&str) -> bool) -> Option<Value> {
        let members = self.members(holder);
        let dropped = members.keys().filter(|member| drops(member)).count();
        let (last, others) = match self.side.member.split_last() {
            Some(parts) if dropped > 0 => parts,
            _ => return Some(holder.clone()),
        };
        if dropped == members.len() {
            return None;
        }
        let starts = self.combinations(others, holder, |text| self.normal(text));
        let stays = |leaf: &Value| match self.text(leaf).flatten() {
            Some(end) => !starts.iter().all(|start| drops(&self.join(start, &end))),
            None => true,
        };
        let mut rest = holder.clone();
        for source in last.sources() {
            if let Source::Path(path) = source
                && let [name] = &path[..]
                && let Some(part) = holder.get(name)
            {
                rest = rest
                    .with_attribute(name, retain(part, stays))
                    .unwrap_or(rest);
            }
        }
        Some(rest)
    }

    fn join(&self, start: &[String], end: &str) -> Arc<str> {
        let parts = [start, &[self.normal(end)]].concat();
        parts.join(SEPARATOR).into()
    }

    /// Every way to take one value of each field, where a field that has none gives `""`.
    fn combinations(
        &self,
        fields: &[Field],
        holder: &Value,
        normal: impl Fn(&str) -> String,
    ) -> Vec<Vec<String>> {
        fields.iter().fold(vec![Vec::new()], |starts, field| {
            let texts = match self.texts(field, holder) {
                Some(texts) if texts.is_empty() => vec![String::new()],
                texts => texts.unwrap_or_default(),
            };
            let pairs = (starts.iter()).flat_map(|start| texts.iter().map(move |it| (start, it)));
            let extended = pairs.map(|(start, text)| [&start[..], &[normal(text)]].concat());
            extended.collect()
        })
    }

    /// The values of a field that can be told; `None` if it has only some that cannot.
    fn texts(&self, field: &Field, holder: &Value) -> Option<Vec<String>> {
        let found = field.sources().iter().flat_map(|source| match source {
            Source::Path(path) => leaves(holder, path)
                .iter()
                .map(|it| self.text(it))
                .collect(),
            Source::Literal(text) => vec![Some(Some(text.clone()))],
            Source::Rest => vec![self.rest(holder)],
        });
        let found: Vec<_> = found.collect();
        let has_unknown = found.contains(&None);
        let texts: Vec<_> = found.into_iter().flatten().flatten().collect();
        (!texts.is_empty() || !has_unknown).then_some(texts)
    }

    fn rest(&self, holder: &Value) -> Option<Option<String>> {
        let mut parts = Vec::new();
        for (name, value) in holder.entries()? {
            let is_string = *value.ty() == firma_value::Type::String;
            if is_string && !self.recipe.except.iter().any(|it| **it == **name) {
                parts.extend(self.text(value)?.map(|text| format!("{name}={text}")));
            }
        }
        Some((!parts.is_empty()).then(|| parts.join(SEPARATOR)))
    }

    /// `None` for a value that cannot be told, and `Some(None)` for one that is absent. The legacy
    /// SDK does not tell absent from zero.
    fn text(&self, leaf: &Value) -> Option<Option<String>> {
        match leaf.view() {
            _ if is_zero(leaf) => Some(None),
            View::String(text) => Some(Some(text.into())),
            View::Number(number) => Some(Some(number.to_string())),
            View::Bool(_) => self.itself.clone().map(Some),
            _ => self.origins.name(leaf).map(Some),
        }
    }

    fn normal(&self, text: &str) -> String {
        let text = self.recipe.case.of_member(text);
        self.recipe.aliases.get(&text).cloned().unwrap_or(text)
    }
}

/// An attribute with only those of its values that stay.
pub(super) fn retain(part: &Value, stays: impl Fn(&Value) -> bool) -> Value {
    match part.elements() {
        Some(items) => part.with_children(items.iter().filter(|it| stays(it)).cloned().collect()),
        None if stays(part) => part.clone(),
        None if part.as_bool().is_some() => Value::bool(false),
        None => Value::null(part.ty().clone()),
    }
}
