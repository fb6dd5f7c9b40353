//! A list of `-target` addresses, indexed so that a long one costs no more to ask than a short one.

use firma_config::address::{AbsResource, ConfigResource, ModulePath, ResourceInstance, Target};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(crate) struct Targets<'a> {
    modules: Vec<&'a Target>,
    resources: FxHashSet<&'a AbsResource>,
    instances: FxHashSet<&'a ResourceInstance>,
    blocks: FxHashSet<ConfigResource>,
}

impl<'a> Targets<'a> {
    pub(crate) fn new(list: &'a [Target]) -> Self {
        let mut targets = Self::default();
        for target in list {
            match target {
                Target::Module(_) => targets.modules.push(target),
                Target::Resource(resource) => {
                    targets.blocks.insert(resource.config());
                    targets.resources.insert(resource);
                }
                Target::Instance(instance) => {
                    targets.blocks.insert(instance.config());
                    targets.instances.insert(instance);
                }
            }
        }
        targets
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.modules.is_empty() && self.blocks.is_empty()
    }

    pub(crate) fn contains(&self, instance: &ResourceInstance) -> bool {
        self.instances.contains(instance)
            || self.resources.contains(&instance.abs_resource())
            || self.modules.iter().any(|module| module.contains(instance))
    }

    /// Whether they can name instances of `block`, whatever keys those turn out to have.
    pub(crate) fn touches(&self, block: &ConfigResource) -> bool {
        self.blocks.contains(block) || self.touches_module(&block.module)
    }

    /// Like [`Self::touches`], but not by a module that also holds the module at `user`.
    pub(crate) fn touches_from_outside(&self, block: &ConfigResource, user: &ModulePath) -> bool {
        let is_apart = |it: &&Target| it.touches_module(&block.module) && !it.touches_module(user);
        self.blocks.contains(block) || self.modules.iter().any(is_apart)
    }

    /// Whether they can name whole instances of the module at `path`.
    pub(crate) fn touches_module(&self, path: &ModulePath) -> bool {
        self.modules
            .iter()
            .any(|module| module.touches_module(path))
    }
}
