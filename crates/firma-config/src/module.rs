//! What the files of one folder declare. Every `span` here is that of a block's header.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use firma_lang::TypeConstraint;
use firma_syntax::{Attribute, Body, Expr, Span, Traversal};
use firma_value::Value;

use crate::address::{AbsResource, ModuleInstance, ProviderSource, Resource, ResourceInstance};
use crate::{ActionTrigger, Check, Constraints, Provisioning, Reference};

/// The declarations of one folder, shared by all the calls of it.
#[derive(Debug, Default)]
pub struct Module {
    /// The folder, relative to the root module's, which is `.`: the value of `path.module`.
    pub dir: Arc<str>,
    /// The files that were read, relative to the root module's folder.
    pub files: Vec<Arc<str>>,
    /// The `variable` blocks.
    pub variables: BTreeMap<Arc<str>, Arc<Variable>>,
    /// The entries of all `locals` blocks.
    pub locals: BTreeMap<Arc<str>, Attribute>,
    /// The `output` blocks.
    pub outputs: BTreeMap<Arc<str>, Arc<Output>>,
    /// The `check` blocks.
    pub checks: BTreeMap<Arc<str>, Arc<Check>>,
    /// The `resource`, `data`, `ephemeral`, `action` and `list` blocks.
    pub resources: BTreeMap<Resource, Arc<ResourceBlock>>,
    /// The `module` blocks.
    pub calls: BTreeMap<Arc<str>, Arc<ModuleCall>>,
    /// The `provider` blocks.
    pub providers: BTreeMap<LocalProvider, Arc<ProviderBlock>>,
    /// The entries of `required_providers`, by local name.
    pub required_providers: BTreeMap<Arc<str>, RequiredProvider>,
    /// The `provider_meta` blocks, by the provider's local name.
    pub provider_metas: BTreeMap<Arc<str>, ProviderMeta>,
    /// What its `required_version` arguments ask of Terraform.
    pub required_version: Constraints,
    /// The `backend` block. Only the root module's counts.
    pub backend: Option<Backend>,
    /// The `encryption` block, with its overrides. Only the root module has one.
    pub encryption: Option<crate::encryption::Settings>,
    /// The `moved` blocks, in source order.
    pub moved: Vec<Moved>,
    /// The `import` blocks, in source order.
    pub imports: Vec<crate::Import>,
    /// The `removed` blocks, in source order.
    pub removed: Vec<crate::Removed>,
}

impl Module {
    /// The provider that `local_name` means in this module.
    pub fn provider_source(&self, local_name: &str) -> ProviderSource {
        match self.required_providers.get(local_name) {
            Some(required) => required.source.clone(),
            None => ProviderSource::implied(local_name),
        }
    }

    /// The aliased provider configurations that it asks of its caller.
    pub(crate) fn configuration_aliases(&self) -> impl Iterator<Item = LocalProvider> {
        self.required_providers.iter().flat_map(|(name, required)| {
            let aliases = required.configuration_aliases.iter();
            aliases.map(|alias| LocalProvider {
                name: name.clone(),
                alias: Some(alias.clone()),
            })
        })
    }

    /// This module's `provider_meta` block for a provider.
    pub fn provider_meta(&self, source: &ProviderSource) -> Option<&ProviderMeta> {
        let mut metas = self.provider_metas.iter();
        metas.find_map(|(name, meta)| (self.provider_source(name) == *source).then_some(meta))
    }
}

/// A `variable` block.
#[derive(Debug)]
pub struct Variable {
    /// The label.
    pub name: Arc<str>,
    /// What a prompt for it says.
    pub description: Option<Arc<str>>,
    /// Its `type`, if it has one.
    pub constraint: Option<TypeConstraint>,
    /// Its `default`, with the constraint applied. Without one, the variable is required.
    pub default: Option<Value>,
    /// Whether its value is hidden.
    pub sensitive: bool,
    /// Whether its value is never stored.
    pub ephemeral: bool,
    /// What to tell those who still set it.
    pub deprecated: Option<Deprecation>,
    /// Whether null is a value; if not, null stands for the default.
    pub nullable: bool,
    /// Whether its value must be known while the configuration is loaded.
    pub constant: bool,
    /// Its `validation` blocks.
    pub validations: Vec<Condition>,
    /// Where it is.
    pub span: Span,
}

impl Variable {
    /// Whether no message may show its value.
    pub fn is_secret(&self) -> bool {
        self.sensitive || self.ephemeral
    }
}

/// A `deprecated` argument.
#[derive(Debug)]
pub struct Deprecation {
    /// Its value.
    pub message: Arc<str>,
    /// Where it is.
    pub span: Span,
}

/// A `validation`, `precondition`, `postcondition` or `assert` block.
#[derive(Clone, Debug)]
pub struct Condition {
    /// What must be true.
    pub condition: Expr,
    /// What to say if it is not.
    pub error_message: Expr,
    /// Where it is.
    pub span: Span,
}

/// An `output` block.
#[derive(Debug)]
pub struct Output {
    /// The label.
    pub name: Arc<str>,
    /// What it is for.
    pub description: Option<Arc<str>>,
    /// Its `type`, if it has one.
    pub constraint: Option<TypeConstraint>,
    /// Its `value`.
    pub expr: Expr,
    /// Whether its value is hidden.
    pub sensitive: bool,
    /// Whether its value is never stored.
    pub ephemeral: bool,
    /// What to tell those who still use it.
    pub deprecated: Option<Deprecation>,
    /// What it waits for besides what it refers to.
    pub depends_on: Vec<Reference>,
    /// Its `precondition` blocks.
    pub preconditions: Vec<Condition>,
    /// Where it is.
    pub span: Span,
}

/// How many instances a block has.
#[derive(Clone, Debug)]
pub enum Repetition {
    /// One, with no key.
    Single,
    /// As many as `count` says.
    Count(Expr),
    /// One for each element of `for_each`.
    ForEach(Expr),
    /// One with no key if `enabled` is true, and else none.
    Enabled(Expr),
}

impl Repetition {
    /// Whether the instances have keys.
    pub fn has_keys(&self) -> bool {
        matches!(self, Self::Count(_) | Self::ForEach(_))
    }

    /// The value of `count`, `for_each` or `enabled`.
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Self::Single => None,
            Self::Count(expr) | Self::ForEach(expr) | Self::Enabled(expr) => Some(expr),
        }
    }
}

/// A `resource`, `data`, `ephemeral`, `action` or `list` block.
#[derive(Debug)]
pub struct ResourceBlock {
    /// Its mode and labels.
    pub address: Resource,
    /// Its `count` or `for_each`.
    pub repetition: Repetition,
    /// Its `provider`, or else the one that its type implies, at the type's span.
    pub provider: ProviderReference,
    /// What it waits for besides what it refers to.
    pub depends_on: Vec<Reference>,
    /// Its `lifecycle` block.
    pub lifecycle: Lifecycle,
    /// Its `provisioner` and `connection` blocks.
    pub provisioning: Provisioning,
    /// All else, to be decoded against the provider's schema.
    pub body: Body,
    /// The name of the `check` block that it is in.
    pub check: Option<Arc<str>>,
    /// What only a `list` block has.
    pub list_options: crate::ListOptions,
    /// Where its first label is.
    pub type_span: Span,
    /// Where it is.
    pub span: Span,
}

/// A `lifecycle` block. That of a data source has conditions only.
#[derive(Debug, Default)]
pub struct Lifecycle {
    /// Whether a replacement makes the new object first.
    pub create_before_destroy: bool,
    /// Whether it has `destroy = false`, so that its objects are forgotten and never deleted.
    pub skips_destroy: bool,
    /// If this is true, a plan that deletes or replaces an instance is an error.
    pub prevent_destroy: Option<Expr>,
    /// The arguments that only count when an object is created.
    pub ignore_changes: IgnoreChanges,
    /// What forces a replacement by changing.
    pub replace_triggered_by: Vec<Trigger>,
    /// Its `action_trigger` blocks.
    pub action_triggers: Vec<ActionTrigger>,
    /// Its `precondition` blocks.
    pub preconditions: Vec<Condition>,
    /// Its `postcondition` blocks.
    pub postconditions: Vec<Condition>,
}

/// The value of `ignore_changes`.
#[derive(Debug)]
pub enum IgnoreChanges {
    /// The keyword `all`.
    All,
    /// Paths into the object: each root is the name of an attribute or a block type.
    Paths(Vec<Traversal>),
}

impl IgnoreChanges {
    /// Whether the attribute or block type `name`, or a part of it, is ignored.
    pub fn covers(&self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::Paths(paths) => paths.iter().any(|path| &*path.root == name),
        }
    }
}

impl Default for IgnoreChanges {
    fn default() -> Self {
        Self::Paths(Vec::new())
    }
}

/// One element of `replace_triggered_by`. Its expressions use only `count` and `each`.
#[derive(Debug)]
pub struct Trigger {
    /// A managed resource of the same module.
    pub resource: Resource,
    /// The index that follows its name.
    pub key: Option<Expr>,
    /// The way from the instance to one of its values; empty for the whole of it.
    pub path: Vec<TriggerStep>,
    /// The whole element.
    pub span: Span,
}

/// One step of [`Trigger::path`].
#[derive(Debug)]
pub enum TriggerStep {
    /// `.name`
    Attribute(Arc<str>),
    /// `[key]`
    Index(Expr),
}

/// A `module` block.
#[derive(Debug)]
pub struct ModuleCall {
    /// The label.
    pub name: Arc<str>,
    /// Its `source`. What that comes to in each place is in [`Config`](crate::Config).
    pub source: Expr,
    /// Its `version`.
    pub version: Option<Expr>,
    /// Its `count` or `for_each`.
    pub repetition: Repetition,
    /// What all of the module waits for.
    pub depends_on: Vec<Reference>,
    /// Whether the use of deprecated values inside the module goes without a warning.
    pub ignore_nested_deprecations: bool,
    /// Its `providers` map.
    pub providers: Vec<PassedProvider>,
    /// Values for the module's variables. In a loaded [`Config`](crate::Config) each names a
    /// variable, and every required variable has one.
    pub arguments: BTreeMap<Arc<str>, Attribute>,
    /// Where it is.
    pub span: Span,
}

/// The kinds of `source` of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModuleSource {
    /// A path from the calling module's folder, with forward slashes.
    Local(Arc<str>),
    /// A module that must be installed.
    Package(Arc<crate::PackageSource>),
}

/// One entry of a `providers` map.
#[derive(Debug)]
pub struct PassedProvider {
    /// The key.
    pub in_child: ProviderReference,
    /// The value.
    pub in_parent: ProviderReference,
}

/// A provider configuration as one module names it: `aws`, `aws.west`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalProvider {
    /// The provider's local name.
    pub name: Arc<str>,
    /// The configuration's alias.
    pub alias: Option<Arc<str>>,
}

impl fmt::Display for LocalProvider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.alias
            .iter()
            .try_for_each(|alias| write!(f, ".{alias}"))
    }
}

/// A mention of a [`LocalProvider`].
#[derive(Clone, Debug)]
pub struct ProviderReference {
    /// What is mentioned.
    pub local: LocalProvider,
    /// Which of its instances.
    pub key: Option<Expr>,
    /// The mention.
    pub span: Span,
}

/// A `provider` block.
#[derive(Debug)]
pub struct ProviderBlock {
    /// Its label and alias.
    pub local: LocalProvider,
    /// Its `for_each`.
    pub repetition: Repetition,
    /// Its legacy `version` argument.
    pub version: Constraints,
    /// All else, to be decoded against the provider's schema.
    pub body: Body,
    /// Where it is.
    pub span: Span,
}

impl ProviderBlock {
    /// Whether it only declares its name.
    pub fn is_empty(&self) -> bool {
        self.body.is_empty() && !self.repetition.has_keys()
    }
}

/// One entry of `required_providers`.
#[derive(Debug)]
pub struct RequiredProvider {
    /// Which provider, in its canonical spelling.
    pub source: ProviderSource,
    /// Which of its versions.
    pub version: Constraints,
    /// The aliased configurations that a caller must pass.
    pub configuration_aliases: Vec<Arc<str>>,
    /// The whole entry.
    pub span: Span,
}

/// A `provider_meta` block.
#[derive(Debug)]
pub struct ProviderMeta {
    /// Its contents, to be decoded against the provider's schema for it.
    pub body: Body,
    /// Where it is.
    pub span: Span,
}

/// A `backend` block, or a `cloud` block.
#[derive(Debug)]
pub struct Backend {
    /// Its label, such as `s3`, or else [`Self::CLOUD`].
    pub type_name: Arc<str>,
    /// Its arguments, which only that type of backend can judge.
    pub body: Body,
    /// Where it is.
    pub span: Span,
}

/// A `moved` block.
#[derive(Clone, Debug)]
pub struct Moved {
    /// Its `from` and `to`.
    pub endpoints: Endpoints,
    /// Where it is.
    pub span: Span,
}

/// What moves, as `(from, to)`, relative to an instance of the module that has the block.
///
/// If either side ends in a key, both name single instances.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Endpoints {
    /// Every instance of a module call, each keeping its key. The last steps have no key.
    Call(ModuleInstance, ModuleInstance),
    /// One instance of a module.
    Module(ModuleInstance, ModuleInstance),
    /// Every instance of a resource, each keeping its key.
    Resource(AbsResource, AbsResource),
    /// One instance of a resource.
    Instance(ResourceInstance, ResourceInstance),
}
