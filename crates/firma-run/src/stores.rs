//! Whether `terraform_data` has the block `store`.
//!
//! With it, every such object has one more attribute, and so another value as a whole. That would
//! replace whatever holds one in its `triggers_replace`, each time that a team changes between
//! firma and a tool without the block. So it is there only for those who have it already.

use std::collections::BTreeMap;

use firma_config::{Config, ResourceBlock};
use firma_state::{Attributes, State, StoredObject};
use firma_syntax::{Diagnostics, Expected};
use serde::de::IgnoredAny;

use crate::machine::Providers;

const TYPE: &str = "terraform_data";

/// The type has no other block that a `dynamic` one could stand for.
const BLOCKS: Expected<'_> = Expected {
    blocks: &[("store", &[]), ("dynamic", &["type"])],
    ..Expected::NOTHING
};

impl Providers {
    /// Offers the block if `config` has one, or if `state` was written with it on offer.
    pub(crate) fn suit(&self, config: &Config, state: &State) {
        let mut blocks = config.modules().flat_map(|it| it.module.resources.values());
        let stored = (state.resources.iter()).filter(|(it, _)| *it.resource.type_name == *TYPE);
        let instances = stored.flat_map(|(_, it)| it.instances.values());
        if blocks.any(|it| declares_one(it))
            || (instances.flat_map(|it| it.objects())).any(|(_, it)| has_attribute(it))
        {
            self.factory.offer_stores();
        }
    }
}

fn declares_one(block: &ResourceBlock) -> bool {
    let found = || {
        block
            .body
            .partial_content(&BLOCKS, &mut Diagnostics::new())
            .0
    };
    *block.address.type_name == *TYPE && !found().blocks.is_empty()
}

fn has_attribute(object: &StoredObject) -> bool {
    let Attributes::Json(text) = &object.attributes else {
        return false;
    };
    let names = || serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text.as_str());
    text.as_str().contains("\"store\":") && names().is_ok_and(|it| it.contains_key("store"))
}
