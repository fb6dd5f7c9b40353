//! The names of collections and of their members.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::members::SEPARATOR;
use crate::recipe::overlap::OverlapRecipe;

/// One member of one collection.
pub(super) type Membership = (CollectionId, Arc<str>);

/// One collection in the cloud: a recipe's name and a key. It may hold sensitive text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CollectionId(pub Arc<str>);

impl CollectionId {
    pub(super) fn is_of(&self, recipe: &OverlapRecipe) -> bool {
        self.0.split(SEPARATOR).next() == Some(&recipe.name)
    }

    /// A text that is the same for `member` of every collection that may be this one: under
    /// another provider configuration, in another case, or with the later parts of its key spelled
    /// in another way. It decides only the order of writes, and never that one is left out.
    pub(super) fn roughly(&self, member: &str) -> String {
        let mut parts: Vec<_> = self.0.splitn(5, SEPARATOR).take(4).collect();
        if let Some(place) = parts.get_mut(2) {
            *place = member;
        }
        parts.join(SEPARATOR).to_lowercase()
    }
}
