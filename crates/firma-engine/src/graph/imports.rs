//! Which `import` blocks count for which resource.

use std::collections::BTreeMap;

use firma_config::address::{ConfigResource, ModuleInstance, ModulePath};
use firma_config::{Config, Import};

/// By the resource that they import into.
pub(crate) type ImportBlocks<'a> = BTreeMap<ConfigResource, ImportsInto<'a>>;

/// The blocks for one resource. As in Terraform, those of the outermost module hide all others.
pub(crate) struct ImportsInto<'a> {
    /// The module that has them. They are evaluated once in each of its instances.
    pub(crate) home: &'a ModulePath,
    pub(crate) blocks: Vec<&'a Import>,
}

impl ImportsInto<'_> {
    /// The instance of their module that is, or holds, `module`.
    pub(crate) fn home_of(&self, module: &ModuleInstance) -> Option<ModuleInstance> {
        let mut outwards = std::iter::successors(Some(module.clone()), ModuleInstance::parent);
        outwards.find(|it| it.steps().len() == self.home.names().len())
    }
}

pub(crate) fn import_blocks(root: &Config) -> ImportBlocks<'_> {
    let mut homes = Vec::from_iter(root.modules().filter(|it| !it.module.imports.is_empty()));
    homes.sort_by_key(|it| it.path.names().len());
    let mut all = ImportBlocks::new();
    for Config { path, module, .. } in homes {
        for import in &module.imports {
            let (home, blocks) = (path, Vec::new());
            let target = import.to.resource.below(home);
            let found = all.entry(target).or_insert(ImportsInto { home, blocks });
            found.blocks.extend((found.home == home).then_some(import));
        }
    }
    all
}
