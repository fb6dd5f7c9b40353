//! Whether an object of the state may be one that the apply has deleted.

use std::collections::BTreeMap;

use firma_config::address::ProviderConfig;
use firma_converge::recipe::Habits;
use firma_value::Value;
use firma_value::schema::Block;
use rustc_hash::FxHashMap;

use super::naming::{Naming, id_of};
use crate::plan::Change;

/// How alike an object is to a deleted one.
pub(super) enum Kinship {
    /// It has the same names and id, under the same provider configuration.
    Same,
    /// Nothing shows that it is another.
    Possible,
}

/// A provider configuration (or any), a full name if the type has them, and some values.
type Key<'a> = (Option<&'a ProviderConfig>, Option<String>, Vec<Value>);

/// The deleted objects of one type, each with the moment at which its deletion ended.
pub(super) struct Deleted<'a> {
    layout: &'a Block,
    habits: &'a Habits,
    is_local: bool,
    by_names: BTreeMap<Naming, FxHashMap<Key<'a>, (u64, &'a Change)>>,
    by_id: FxHashMap<Key<'a>, u64>,
    /// The last deletion of an object without a firm name, which may have other spellings.
    last_nameless: u64,
}

impl<'a> Deleted<'a> {
    pub(super) fn new(layout: &'a Block, habits: &'a Habits, is_local: bool) -> Self {
        Self {
            layout,
            habits,
            is_local,
            by_names: BTreeMap::new(),
            by_id: FxHashMap::default(),
            last_nameless: 0,
        }
    }

    /// Add the deletions in the order in which they ended.
    pub(super) fn add(&mut self, change: &'a Change, at: u64) {
        let old = &change.before;
        let (naming, full_name) = (
            Naming::of(self.layout, self.habits, old),
            self.full_name(old),
        );
        // A local object exists outside the state only if it has a name there, as a file does.
        let names = (naming.names_in(old))
            .filter(|all| !self.is_local || all.iter().any(|it| it.as_str().is_some()));
        if (!self.is_local || names.is_some()) && !naming.is_firm && full_name.is_none() {
            self.last_nameless = at;
        }
        for provider in [None, Some(&change.provider)] {
            if let Some(id) = id_of(old).filter(|_| !self.is_local) {
                (self.by_id).insert((provider, full_name.clone(), vec![id.into()]), at);
            }
            if let Some(names) = names.clone() {
                let alike = self.by_names.entry(naming.clone()).or_default();
                alike.insert((provider, full_name.clone(), names), (at, change));
            }
        }
    }

    /// `None` if `object` is none of them. `created` is when this apply began to create it. Only
    /// then may it have come over from another configuration of its `provider`.
    pub(super) fn kinship(
        &self,
        object: &Value,
        provider: &'a ProviderConfig,
        created: Option<u64>,
    ) -> Option<Kinship> {
        let key = |values| {
            (
                created.is_none().then_some(provider),
                self.full_name(object),
                values,
            )
        };
        let is_later = |at: u64| created.is_none_or(|it| at > it);
        let namesake = self.by_names.iter().find_map(|(naming, deleted)| {
            let (at, change) = deleted.get(&key(naming.names_in(object)?))?;
            is_later(*at).then_some(change)
        });
        if namesake.is_some_and(|it| id_of(&it.before) == id_of(object) && it.provider == *provider)
        {
            return Some(Kinship::Same);
        }
        let same_id = id_of(object).and_then(|it| self.by_id.get(&key(vec![it.into()])));
        let is_possible = namesake.is_some()
            || same_id.is_some_and(|at| is_later(*at))
            || created.is_some_and(|it| self.last_nameless > it);
        is_possible.then_some(Kinship::Possible)
    }

    /// Objects with different full names are different objects.
    fn full_name(&self, object: &Value) -> Option<String> {
        let mut names = (self.habits.full_names.iter()).filter_map(|it| object.get(it)?.as_str());
        names.find(|it| !it.is_empty()).map(String::from)
    }
}
