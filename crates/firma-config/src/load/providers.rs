//! Finds which provider configuration each name in a module stands for.
//!
//! A name stands for the module's own `provider` block, or else for what its caller passes. With
//! neither, a name without an alias is inherited from the caller, and at the root it is an empty
//! configuration. Terraform matches by the provider's source, so local names may differ.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use firma_syntax::{Diagnostic, Diagnostics};

use super::entry::Granted;
use crate::address::{ConfigResource, ModulePath, ProviderConfig, ProviderSource, Resource};
use crate::{
    LocalProvider, Module, ModuleCall, PassedProvider, PlacedResource, ProviderBlock,
    ProviderReference, Repetition, Selector,
};

type Key = (ProviderSource, Option<Arc<str>>);

/// A configuration, and what picks an instance of it.
type Choice = (ProviderConfig, Option<Selector>);

/// The provider configurations that one module can name.
pub(super) struct Scope<'a> {
    parent: Option<&'a Scope<'a>>,
    path: ModulePath,
    module: &'a Module,
    passed: HashMap<Key, Choice>,
    has_all_that_is_passed: bool,
    own: BTreeMap<ProviderConfig, Arc<ProviderBlock>>,
    /// The nearest call above that has `count`, `for_each` or `depends_on`.
    restricted_by: Option<&'a ModuleCall>,
    granted: Granted,
}

impl<'a> Scope<'a> {
    pub(super) fn root(module: &'a Module, granted: Granted) -> Self {
        let mut scope = Self {
            parent: None,
            path: ModulePath::root(),
            module,
            passed: HashMap::new(),
            has_all_that_is_passed: true,
            own: BTreeMap::new(),
            restricted_by: None,
            granted,
        };
        scope.add_own_blocks();
        scope
    }

    /// The scope of the module `child`, which this one calls with `call`.
    pub(super) fn enter(
        &'a self,
        call: &'a ModuleCall,
        child: &'a Module,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let restricts = call.repetition.expr().is_some() || !call.depends_on.is_empty();
        let mut scope = Self {
            parent: Some(self),
            path: self.path.child(call.name.clone()),
            module: child,
            passed: HashMap::new(),
            has_all_that_is_passed: true,
            own: BTreeMap::new(),
            granted: Granted::Only(Vec::new()),
            restricted_by: if restricts {
                Some(call)
            } else {
                self.restricted_by
            },
        };
        let mut errors = Diagnostics::new();
        for passed in &call.providers {
            if let Some(config) = errors.take(self.pass(passed, child, &scope.path)) {
                diagnostics.extend(self.lockstep(&passed.in_parent, &call.repetition, "module"));
                scope
                    .passed
                    .insert(scope.key(&passed.in_child.local), config);
            }
        }
        if errors.is_empty() {
            scope.check_required_aliases(call, &mut errors);
        }
        scope.has_all_that_is_passed = errors.is_empty();
        diagnostics.extend(errors);
        scope.add_own_blocks();
        scope.check_own_blocks(diagnostics);
        scope
    }

    pub(super) fn path(&self) -> &ModulePath {
        &self.path
    }

    /// Whether the call's `providers` map was free of errors.
    pub(super) fn has_all_that_is_passed(&self) -> bool {
        self.has_all_that_is_passed
    }

    pub(super) fn blocks(&self) -> BTreeMap<ProviderConfig, Arc<ProviderBlock>> {
        self.own.clone()
    }

    pub(super) fn place_resources(
        &self,
        diagnostics: &mut Diagnostics,
    ) -> BTreeMap<Resource, PlacedResource> {
        let mut placed = BTreeMap::new();
        for (resource, block) in &self.module.resources {
            diagnostics.extend(self.lockstep(&block.provider, &block.repetition, "resource"));
            if let Some((provider, selector)) = diagnostics.take(self.choose(&block.provider, None))
            {
                let address = ConfigResource {
                    module: self.path.clone(),
                    resource: resource.clone(),
                };
                let block = block.clone();
                placed.insert(
                    resource.clone(),
                    PlacedResource {
                        address,
                        block,
                        provider,
                        selector,
                    },
                );
            }
        }
        placed
    }

    fn key(&self, local: &LocalProvider) -> Key {
        (
            self.module.provider_source(&local.name),
            local.alias.clone(),
        )
    }

    fn address(&self, (source, alias): Key) -> ProviderConfig {
        ProviderConfig {
            module: self.path.clone(),
            source,
            alias,
            key: None,
        }
    }

    fn find(&self, key: &Key) -> Option<Choice> {
        let own = self.address(key.clone());
        if self.own.contains_key(&own) {
            return Some((own, None));
        }
        match (self.passed.get(key), &own.alias, self.parent) {
            (Some(passed), _, _) => Some(passed.clone()),
            (None, Some(_), _) if !self.is_granted(key) => None,
            (None, _, Some(parent)) => parent.find(key),
            (None, _, None) => Some((own, None)),
        }
    }

    /// The `for_each` of the module's own block that `reference` names.
    fn for_each(&self, reference: &ProviderReference) -> Option<&firma_syntax::Expr> {
        let block = self.own.get(&self.address(self.key(&reference.local)))?;
        block.repetition.expr()
    }

    /// What `reference` stands for, in a resource or else in the block that calls `call`.
    fn choose(
        &self,
        reference: &ProviderReference,
        call: Option<&ModulePath>,
    ) -> Result<Choice, Diagnostic> {
        let (config, inherited) = self.resolve(reference)?;
        let (local, place) = (
            &reference.local,
            if call.is_some() { "module" } else { "resource" },
        );
        let (detail, hint) = match (reference.key.clone(), self.for_each(reference)) {
            (None, None) => return Ok((config, inherited)),
            (Some(key), Some(_)) => {
                return Ok((
                    config,
                    Some(Selector {
                        key,
                        call: call.cloned(),
                    }),
                ));
            }
            (Some(_), None) => (
                format!("{local} has no for_each in this module."),
                "Remove the key.".to_owned(),
            ),
            (None, Some(_)) => (
                format!("{local} has for_each."),
                format!("Say which instance, as in {local}[each.key]."),
            ),
        };
        let error = Diagnostic::error(format!("Invalid {place} provider configuration"), detail);
        Err(error.at(&reference.span).hint(hint))
    }

    /// Warns if a block and its provider lose their instances together.
    fn lockstep(
        &self,
        reference: &ProviderReference,
        own: &Repetition,
        place: &str,
    ) -> Option<Diagnostic> {
        let (theirs, ours) = (self.for_each(reference)?, own.expr()?);
        let is_same = ours.span.text() == theirs.span.text() && !ours.traversals().is_empty();
        let detail = "An object is deleted by the instance of the provider that made it, so \
                      removing a key from both at once fails.";
        let summary = format!("Provider configuration for_each matches {place}");
        let hint = format!("Give the {place} a part of the provider's keys.");
        is_same.then(|| {
            Diagnostic::warning(summary, detail)
                .at(&ours.span)
                .hint(hint)
        })
    }

    fn resolve(&self, reference: &ProviderReference) -> Result<Choice, Diagnostic> {
        let local = &reference.local;
        self.find(&self.key(local)).ok_or_else(|| {
            let (place, hint) = if self.path.is_root() {
                let hint = format!("Add a provider {:?} block with that alias.", local.name);
                ("The root module".to_owned(), hint)
            } else {
                let hint =
                    format!("Pass one in its module block: providers = {{ {local} = ... }}.");
                (self.path.to_string(), hint)
            };
            let detail = format!("{place} has no provider configuration named {local}.");
            Diagnostic::error("Provider configuration not present", detail)
                .at(&reference.span)
                .hint(hint)
                .suggesting(&local.to_string(), self.aliased_names())
        })
    }

    fn is_granted(&self, key: &Key) -> bool {
        match &self.granted {
            Granted::Any => true,
            Granted::Only(names) => names.iter().any(|name| self.key(name) == *key),
        }
    }

    fn aliased_names(&self) -> impl Iterator<Item = String> {
        let names = self.module.providers.keys();
        names
            .filter(|local| local.alias.is_some())
            .map(LocalProvider::to_string)
    }

    /// The configuration that one entry of a `providers` map hands to `child`.
    fn pass(
        &self,
        passed: &PassedProvider,
        child: &Module,
        path: &ModulePath,
    ) -> Result<Choice, Diagnostic> {
        let (config, selector) = self.choose(&passed.in_parent, Some(path))?;
        let name = &passed.in_child.local;
        let wanted = child.provider_source(&name.name);
        if wanted != config.source {
            let detail = format!(
                "{} is a configuration of {}, but in {} the name {:?} means {}.",
                passed.in_parent.local,
                config.source.short(),
                child.dir,
                name.name,
                wanted.short(),
            );
            return Err(Diagnostic::error("Provider type mismatch", detail)
                .at(&passed.in_child.span)
                .hint("Give the provider the same source in both modules' required_providers."));
        }
        if let Some(block) = child.providers.get(name).filter(|block| !block.is_empty()) {
            let detail = format!("The module configures {name} itself, at {}.", block.span);
            return Err(
                Diagnostic::error("Cannot override provider configuration", detail)
                    .at(&passed.in_child.span)
                    .hint("Remove that provider block, or this entry."),
            );
        }
        Ok((config, selector))
    }

    /// An empty block whose name the caller passes only declares that name.
    fn add_own_blocks(&mut self) {
        for block in self.module.providers.values() {
            let key = self.key(&block.local);
            if !(block.is_empty() && self.passed.contains_key(&key)) {
                self.own.insert(self.address(key), block.clone());
            }
        }
    }

    fn check_required_aliases(&self, call: &ModuleCall, diagnostics: &mut Diagnostics) {
        for local in self.module.configuration_aliases() {
            if self.passed.contains_key(&self.key(&local))
                || self.module.providers.contains_key(&local)
            {
                continue;
            }
            let detail = format!(
                "The module in {} needs to be given {local}.",
                self.module.dir
            );
            diagnostics.push(
                Diagnostic::error("Missing required provider configuration", detail)
                    .at(&call.span)
                    .hint(format!(
                        "Add providers = {{ {local} = ... }} to this block."
                    )),
            );
        }
    }

    /// A configuration has one instance, and no dependencies but its own.
    fn check_own_blocks(&self, diagnostics: &mut Diagnostics) {
        let mut blocks = self.own.values();
        let configured = blocks.find(|block| !block.is_empty() || !block.version.is_empty());
        if let (Some(call), Some(block)) = (self.restricted_by, configured) {
            let summary = "Module is incompatible with count, for_each, and depends_on";
            let detail = format!(
                "{} configures a provider itself, at {}.",
                self.path, block.span
            );
            diagnostics.push(Diagnostic::error(summary, detail).at(&call.span).hint(
                "Move that provider block to the root module, and pass it with \"providers\".",
            ));
        }
    }
}
