//! Objects that an unfinished run made for an instance that someone else has since filled.
//!
//! Many ids are only labels that a provider makes up, so two objects can be one remote thing, and
//! deleting either would take away both. Such an object stays in the journal until a person says
//! which it is.

use firma_config::address::{ProviderConfig, ProviderSource, ResourceInstance};
use firma_state::{Attributes, StoredObject};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::holdings::id_of;
use crate::record::Record;
use crate::{Journal, JournalError};

/// An object that may exist beside the one that the state has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Duplicate {
    /// The instance that it was made for.
    pub address: ResourceInstance,
    /// Who made it.
    pub provider: ProviderConfig,
    /// The object, unless its create was never answered.
    pub object: Option<StoredObject>,
}

impl Journal {
    /// The objects that wait for a person's word, oldest first.
    pub fn duplicates(&self) -> Vec<Duplicate> {
        self.ledger.borrow().duplicates.clone()
    }

    /// Stores a change to the [duplicates](Self::duplicates).
    pub async fn edit_duplicates(
        &self,
        change: impl FnOnce(&mut Vec<Duplicate>),
    ) -> Result<(), JournalError> {
        change(&mut self.ledger.borrow_mut().duplicates);
        self.commit(Record::Duplicates(self.duplicates())).await
    }
}

/// Gives the attributes that hold the cloud's own name for an object of a provider. It is asked
/// only when a journal and a newer state have two objects for one instance.
pub type FullNames<'a> = &'a dyn Fn(&ProviderSource) -> Vec<String>;

/// Whether deleting one of two objects is known to leave the other alone: nothing remote stands
/// behind them, or the cloud itself has given them two names.
pub(crate) fn are_distinct(
    provider: &ProviderConfig,
    objects: [&StoredObject; 2],
    full_names: FullNames,
) -> bool {
    let differ_in = |attribute: &String| {
        let names = objects.map(|object| {
            let (id, attributes) = (id_of(object), attributes(object)?);
            let name = attributes.get(attribute)?.as_str()?;
            (!id.is_empty() && name.ends_with(&id)).then(|| name.to_lowercase())
        });
        matches!(names, [Some(left), Some(right)] if left != right)
    };
    provider.source == ProviderSource::builtin()
        || full_names(&provider.source).iter().any(differ_in)
}

/// All that an object has but its id, which is the same for two labels of one remote thing. An
/// object that has nothing else is like no other.
pub fn likeness(object: &StoredObject) -> Option<String> {
    let mut attributes = attributes(object)?;
    attributes.retain(|name, value| name != "id" && !value.is_null());
    attributes.sort_keys();
    (!attributes.is_empty()).then(|| Value::Object(attributes).to_string())
}

fn attributes(object: &StoredObject) -> Option<Map<String, Value>> {
    match &object.attributes {
        Attributes::Json(text) => serde_json::from_str(text.as_str()).ok(),
        Attributes::Flatmap(_) => None,
    }
}
