//! What one write touches, and so which others it must not overlap with.

use std::collections::{BTreeMap, BTreeSet};

use firma_value::Value;

use super::collection::{CollectionId, Membership};
use super::members::SEPARATOR;
use super::origins::Origins;
use super::participant::Participant;

/// It may hold sensitive text.
#[derive(Default)]
pub(super) struct Footprint {
    /// The collections, or parts of them, that it writes, and whether it must write each alone.
    pub(super) collections: BTreeMap<CollectionId, bool>,
    /// The members that it makes or relies on, each under a name that its other spellings share.
    pub(super) adds: BTreeSet<String>,
    /// The members that it may remove, likewise.
    pub(super) removes: BTreeSet<String>,
}

impl Participant {
    /// What a write from `prior` to `planned` touches. A deletion has no `config`.
    pub(super) fn footprint(
        &self,
        prior: &Value,
        planned: &Value,
        config: Option<&Value>,
    ) -> Footprint {
        let (origins, mut footprint) = (Origins::default(), Footprint::default());
        for role in self.roles.iter() {
            if config.is_some_and(|it| !role.is_active(it)) {
                continue;
            }
            let forms = [prior, planned].into_iter().chain(config);
            for form in forms.filter(|it| !it.is_null()) {
                let ids = self.collections(role, &origins, form).into_iter();
                (footprint.collections).extend(ids.map(|id| (id, role.is_owner)));
            }
            // A create that is not repeatable is refused if it comes too early, so nothing is lost.
            let name = |it: &Membership| match role.recipe.repeatable {
                true => it.0.roughly(&it.1),
                false => exactly(it),
            };
            let memberships = |it| self.memberships(role, &origins, it);
            let mut wanted = memberships(planned);
            wanted.extend(config.into_iter().flat_map(memberships));
            footprint.adds.extend(wanted.iter().map(name));
            for removed in memberships(prior).difference(&wanted) {
                footprint.removes.insert(name(removed));
                // Of two that would remove it, the second must learn that it is gone.
                let member = CollectionId(exactly(removed).into());
                footprint.collections.insert(member, true);
            }
        }
        footprint
    }
}

fn exactly((id, member): &Membership) -> String {
    [&*id.0, member].join(SEPARATOR)
}
