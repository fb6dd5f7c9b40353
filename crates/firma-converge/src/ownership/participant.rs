//! The parts that one instance plays in collections.

use std::collections::BTreeSet;
use std::rc::Rc;

use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_value::Value;

use super::collection::{CollectionId, Membership};
use super::members::SEPARATOR;
use super::origins::Origins;
use super::role::Role;
use crate::recipe::overlap::Class;

/// A managed instance whose type owns collections or adds to them.
#[derive(Clone)]
pub struct Participant {
    pub(super) address: ResourceInstance,
    provider: ProviderConfig,
    pub(super) roles: Rc<[Role]>,
    /// A deposed object has no claims: those under its address are its successor's.
    pub(super) is_deposed: bool,
}

impl Participant {
    pub(super) fn new(
        address: ResourceInstance,
        provider: ProviderConfig,
        roles: Rc<[Role]>,
    ) -> Self {
        Self {
            address,
            provider,
            roles,
            is_deposed: false,
        }
    }

    /// This participant as a deposed object, or as the current one.
    pub fn deposed(self, is_deposed: bool) -> Self {
        Self { is_deposed, ..self }
    }

    /// Whether the claims under `address` are those of another object.
    pub(super) fn is_other(&self, address: &ResourceInstance) -> bool {
        self.is_deposed || self.address != *address
    }

    /// This participant without the collections that its `ignore_changes` leaves to others.
    pub fn ignoring(self, is_ignored: impl Fn(&str) -> bool) -> Self {
        let minds = |role: &&Role| {
            let owned = role.recipe.collection.iter().filter(|_| role.is_owner);
            let name = owned.chain(&role.mirrored);
            !name.flat_map(|it| it.split('.').next()).any(&is_ignored)
        };
        let roles = self.roles.iter().filter(minds).cloned().collect();
        Self { roles, ..self }
    }

    /// Whether it owns a collection whose members can be told apart.
    pub(super) fn is_owner(&self) -> bool {
        self.roles.iter().any(|role| role.owned().is_some())
    }

    /// Whether it is an object that holds a collection, and not only a member or a set of them.
    pub(super) fn is_holder(&self) -> bool {
        let holds = |role: &Role| role.is_owner && role.recipe.class == Class::Inline;
        self.roles.iter().any(holds)
    }

    /// The collections that `object` takes part in, in one of this participant's roles.
    pub(super) fn collections(
        &self,
        role: &Role,
        origins: &Origins,
        object: &Value,
    ) -> Vec<CollectionId> {
        let keys = role.reader(origins, object).map(|it| it.keys(object));
        let place = match role.recipe.global {
            true => String::new(),
            false => self.provider.to_string(),
        };
        let id = |key: String| [&*role.recipe.name, &role.family, &place, &key].join(SEPARATOR);
        let ids = keys.into_iter().flatten().map(id);
        ids.map(|id| CollectionId(id.into())).collect()
    }

    /// Each member of `object` in each of its collections, in one of this participant's roles.
    pub(super) fn memberships(
        &self,
        role: &Role,
        origins: &Origins,
        object: &Value,
    ) -> BTreeSet<Membership> {
        if object.is_null() {
            return BTreeSet::new();
        }
        let members = role.members(origins, object);
        let ids = self.collections(role, origins, object).into_iter();
        let pairs = ids.flat_map(|id| members.keys().map(move |it| (id.clone(), it.clone())));
        pairs.collect()
    }

    /// The memberships of `object` in all roles, as far as they are known.
    pub(super) fn all_memberships(&self, object: &Value) -> BTreeSet<Membership> {
        let of_role = |role| self.memberships(role, &Origins::default(), object);
        self.roles.iter().flat_map(of_role).collect()
    }

    /// A sibling that was `read`, with its member spelled as in `own`. A provider that mostly
    /// ignores case may answer a read with another block's member, which differs only in that.
    pub(super) fn respelled(&self, read: &Value, own: &Value) -> Value {
        let attributes = own.entries().into_iter().flatten();
        attributes.fold(read.clone(), |read, (name, part)| {
            let found = read.get(name);
            let is_confused = |(own, found): (&str, &str)| {
                let counts = |it: &Role| it.names_members_in(name) && it.recipe.case.is_kept(own);
                own != found && own.eq_ignore_ascii_case(found) && self.roles.iter().any(counts)
            };
            let texts = part.as_str().zip(found.and_then(Value::as_str));
            let spelled = found.filter(|_| texts.is_some_and(is_confused));
            let spelled = spelled.map(|it| part.clone().with_marks(it.marks()));
            (spelled.and_then(|it| read.with_attribute(name, it))).unwrap_or(read)
        })
    }

    /// Whether it is a sibling whose block names another member than its `stored` object has.
    pub(super) fn gives_up(&self, stored: &Value, config: &Value) -> bool {
        let origins = Origins::default();
        let mut roles = self.roles.iter().filter(|role| !role.is_owner);
        roles.any(|role| role.members(&origins, stored) != role.members(&origins, config))
    }

    /// The `result` of an update that has failed, with the members that it had `before`. The legacy
    /// SDK answers a failure with the planned values, and some reads look for no others.
    pub(super) fn undiminished(&self, result: &Value, before: &Value) -> Value {
        let lists = before.entries().into_iter().flatten();
        lists.fold(result.clone(), |result, (name, list)| {
            let holds = |role: &&Role| match role.owned() {
                Some(owned) => owned == &**name,
                None => !role.is_owner && role.mirrored.is_none() && role.reads(name),
            };
            let (Some(role), Some(items)) = (self.roles.iter().find(holds), list.elements()) else {
                return result;
            };
            let origins = Origins::default();
            let present = role.members(&origins, &result);
            let reader = role.reader(&origins, before).filter(|_| role.is_owner);
            let left = result.get(name).map_or(&[][..], Value::children);
            let missing = items.iter().filter_map(|item| match &reader {
                _ if left.contains(item) => None,
                Some(reader) => reader.without(item, &|member| present.contains_key(member)),
                None => Some(item.clone()),
            });
            let marks = result.get(name).map_or(list.marks(), Value::marks);
            let whole = list.with_children(left.iter().cloned().chain(missing).collect());
            (result.with_attribute(name, whole.with_marks(marks))).unwrap_or(result)
        })
    }

    /// `object` with the collections that it owns as `config` has them.
    pub(super) fn as_configured(&self, object: &Value, config: &Value) -> Value {
        let owned = self.roles.iter().filter_map(Role::owned);
        owned.fold(object.clone(), |object, name| {
            let configured = config.get(name).cloned();
            (configured.and_then(|it| object.with_attribute(name, it))).unwrap_or(object)
        })
    }
}
