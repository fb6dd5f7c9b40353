use std::str::FromStr;

use super::parse::{AddressError, Reader};
use super::{AbsResource, ConfigResource, Mode, ModuleInstance, ModulePath, ResourceInstance};

/// An address that selects resource instances, as `-target` and `state list` take it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, derive_more::Display)]
pub enum Target {
    /// Everything in and below a module. With no key on its last call, in all that call's instances.
    Module(ModuleInstance),
    /// Every instance of a resource.
    Resource(AbsResource),
    /// One instance, which has a key.
    Instance(ResourceInstance),
}

impl Target {
    /// The mode of the resource that it names, if it does not name a module.
    pub fn mode(&self) -> Option<Mode> {
        match self {
            Self::Module(_) => None,
            Self::Resource(it) => Some(it.resource.mode),
            Self::Instance(it) => Some(it.resource.mode),
        }
    }

    /// The module part of the address.
    pub fn module(&self) -> &ModuleInstance {
        match self {
            Self::Module(module) => module,
            Self::Resource(target) => &target.module,
            Self::Instance(target) => &target.module,
        }
    }

    /// The instance that it is read as where one is needed: a resource is its instance with no key.
    pub(crate) fn into_instance(self) -> Option<ResourceInstance> {
        match self {
            Self::Module(_) => None,
            Self::Resource(resource) => Some(resource.instance(None)),
            Self::Instance(instance) => Some(instance),
        }
    }

    /// Whether it selects `instance`.
    pub fn contains(&self, instance: &ResourceInstance) -> bool {
        match self {
            Self::Module(_) => self.contains_module(&instance.module),
            Self::Resource(target) => {
                target.module == instance.module && target.resource == instance.resource
            }
            Self::Instance(target) => target == instance,
        }
    }

    /// Whether it selects all of `module`.
    fn contains_module(&self, module: &ModuleInstance) -> bool {
        let Self::Module(target) = self else {
            return false;
        };
        let Some((last, leading)) = target.steps().split_last() else {
            return true;
        };
        let Some(step) = module.steps().get(leading.len()) else {
            return false;
        };
        module.steps().starts_with(leading)
            && step.name == last.name
            && (last.key.is_none() || step.key == last.key)
    }

    /// Whether it can select instances of `block`, whatever keys they turn out to have.
    pub fn touches(&self, block: &ConfigResource) -> bool {
        let same_module = self.module().is_instance_of(&block.module);
        match self {
            Self::Module(_) => self.touches_module(&block.module),
            Self::Resource(target) => same_module && target.resource == block.resource,
            Self::Instance(target) => same_module && target.resource == block.resource,
        }
    }

    /// Whether it can select whole instances of the module at `path`.
    pub fn touches_module(&self, path: &ModulePath) -> bool {
        matches!(self, Self::Module(target) if path.starts_with(&target.path()))
    }

    /// Reads the rest of `reader` as a target.
    pub(crate) fn read(reader: &mut Reader) -> Result<Self, &'static str> {
        let module = reader.module_instance()?;
        if reader.is_done() && !module.is_root() {
            return Ok(Self::Module(module));
        }
        let resource = AbsResource {
            module,
            resource: reader.resource()?,
        };
        Ok(match reader.key() {
            None => Self::Resource(resource),
            key => Self::Instance(resource.instance(key)),
        })
    }
}

impl FromStr for Target {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::whole(text, Self::read)
    }
}
