//! The blocks that take objects under management, and that let go of them: `import` and `removed`.

use firma_syntax::{Expr, Span};

use crate::address::{
    ConfigResource, InstanceKey, ModuleInstance, ModulePath, ProviderConfig, ResourceInstance,
};
use crate::{Module, ProviderReference};

/// An `import` block.
#[derive(Debug)]
pub struct Import {
    /// Its `to`.
    pub to: ImportTarget,
    /// What names the object.
    pub source: ImportSource,
    /// Its `for_each`.
    pub for_each: Option<Expr>,
    /// Its `provider`, if it has one.
    pub provider: Option<ProviderReference>,
    /// Where it is.
    pub span: Span,
}

/// The argument of an [`Import`] that names the object.
#[derive(Debug)]
pub enum ImportSource {
    /// `id`
    Id(Expr),
    /// `identity`
    Identity(Expr),
}

/// The address of an instance, whose keys may be expressions.
#[derive(Debug)]
pub struct ImportTarget {
    /// The address without its keys, from the module that has the block.
    pub resource: ConfigResource,
    /// The key of each module call on the way, and then that of the resource.
    pub keys: Vec<Option<TargetKey>>,
    /// The whole address.
    pub span: Span,
}

/// One key of an [`ImportTarget`].
#[derive(Clone, Debug)]
pub enum TargetKey {
    /// Written out.
    Literal(InstanceKey),
    /// To be evaluated in the module that has the block.
    Computed(Expr),
}

impl Import {
    /// All that it evaluates.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let (ImportSource::Id(source) | ImportSource::Identity(source)) = &self.source;
        let keys = self.to.keys.iter().filter_map(|key| match key {
            Some(TargetKey::Computed(expr)) => Some(expr),
            _ => None,
        });
        self.for_each.iter().chain(keys).chain([source])
    }
}

impl ImportTarget {
    /// The instance that it names from `home`, given a way to evaluate keys.
    pub fn resolve<E>(
        &self,
        home: &ModuleInstance,
        evaluate: impl Fn(&Expr) -> Result<InstanceKey, E>,
    ) -> Result<ResourceInstance, E> {
        let mut keys = self.keys.iter().map(|key| match key {
            None => Ok(None),
            Some(TargetKey::Literal(key)) => Ok(Some(key.clone())),
            Some(TargetKey::Computed(expr)) => evaluate(expr).map(Some),
        });
        let mut module = home.clone();
        for (name, key) in self.resource.module.names().iter().zip(&mut keys) {
            module = module.child(name.clone(), key?);
        }
        Ok(ResourceInstance {
            module,
            resource: self.resource.resource.clone(),
            key: keys.next().transpose()?.flatten(),
        })
    }
}

impl Module {
    /// The imports into resources of this root module that have no block yet, each with the
    /// provider configuration that would manage it.
    pub fn blockless_imports(&self) -> impl Iterator<Item = (&Import, ProviderConfig)> {
        let blockless = self.imports.iter().filter(|import| {
            let target = &import.to.resource;
            target.module.is_root() && !self.resources.contains_key(&target.resource)
        });
        blockless.map(|import| {
            let local = import.provider.as_ref().map(|it| &it.local);
            let implied = import.to.resource.resource.implied_provider();
            let source = self.provider_source(local.map_or(implied, |it| &it.name));
            let provider = ProviderConfig {
                alias: local.and_then(|it| it.alias.clone()),
                ..ProviderConfig::root_default(source)
            };
            (import, provider)
        })
    }
}

/// A `removed` block.
#[derive(Debug)]
pub struct Removed {
    /// Its `from`, relative to the module that has the block.
    pub from: RemovedTarget,
    /// What runs before each object is deleted.
    pub provisioning: crate::Provisioning,
    /// Whether the objects are deleted, or only forgotten. If the block does not say, Terraform
    /// deletes them and OpenTofu forgets them.
    pub destroy: Option<bool>,
    /// Where it is.
    pub span: Span,
}

/// What a [`Removed`] block names, in all its instances.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RemovedTarget {
    /// A module call, with all that is in and below it.
    Module(ModulePath),
    /// A managed resource.
    Resource(ConfigResource),
}
