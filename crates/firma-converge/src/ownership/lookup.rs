//! Looks up what the recipes say of a resource type.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::Version;
use firma_config::address::{Mode, ProviderConfig, ProviderSource, ResourceInstance};
use firma_value::schema::Block;
use rustc_hash::{FxHashMap, FxHashSet};

use super::participant::Participant;
use super::role::Role;
use crate::recipe::Recipes;
use crate::recipe::overlap::OverlapRecipe;

/// The overlap recipes of one run.
pub struct Ownership {
    files: Vec<File>,
    versions: BTreeMap<ProviderSource, Version>,
    roles: RefCell<FxHashMap<ResourceType, Rc<[Role]>>>,
}

type ResourceType = (ProviderSource, Arc<str>);

struct File {
    providers: Vec<ProviderSource>,
    overlaps: Vec<Arc<OverlapRecipe>>,
    named_by: BTreeMap<String, String>,
}

impl Ownership {
    /// Takes the entries of `recipes`. `versions` has each provider's, by canonical source.
    pub fn new(recipes: &Recipes, versions: BTreeMap<ProviderSource, Version>) -> Self {
        let files = recipes.files().iter().map(|file| File {
            providers: file.providers.clone(),
            overlaps: file.overlaps.clone(),
            named_by: file.named_by.clone(),
        });
        Self {
            files: files.collect(),
            versions,
            roles: RefCell::default(),
        }
    }

    /// Whether instances of a managed type take part in any collection.
    pub fn concerns(&self, source: &ProviderSource, type_name: &Arc<str>, schema: &Block) -> bool {
        !self.roles(source, type_name, schema).is_empty()
    }

    /// An instance as a participant, if it is managed and its type takes part in any collection.
    pub fn participant(
        &self,
        address: &ResourceInstance,
        provider: &ProviderConfig,
        schema: &Block,
    ) -> Option<Participant> {
        if address.resource.mode != Mode::Managed {
            return None;
        }
        let roles = self.roles(&provider.source, &address.resource.type_name, schema);
        (!roles.is_empty()).then(|| Participant::new(address.clone(), provider.canonical(), roles))
    }

    /// The attribute whose value a new object of this type will get as its id.
    pub fn named_by(&self, source: &ProviderSource, type_name: &str) -> Option<&str> {
        let found = (self.files_of(source)).find_map(|file| file.named_by.get(type_name));
        found.map(String::as_str)
    }

    fn files_of<'a>(&'a self, source: &ProviderSource) -> impl Iterator<Item = &'a File> + use<'a> {
        let source = source.canonical();
        let covers = move |it: &&File| it.providers.is_empty() || it.providers.contains(&source);
        self.files.iter().filter(covers)
    }

    fn roles(&self, source: &ProviderSource, type_name: &Arc<str>, schema: &Block) -> Rc<[Role]> {
        let mut known = self.roles.borrow_mut();
        let roles = known.entry((source.clone(), type_name.clone()));
        let roles = roles.or_insert_with(|| {
            let version = self.versions.get(&source.canonical());
            // Of two entries for one collection, the user's comes first and stands alone.
            let mut names = FxHashSet::default();
            let recipes = (self.files_of(source).flat_map(|file| &file.overlaps))
                .filter(|it| it.applies_to(version) && names.insert(&it.name));
            Role::all(recipes, type_name, schema).into()
        });
        roles.clone()
    }
}
