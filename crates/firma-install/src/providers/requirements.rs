//! The providers that a run needs, and the names that each goes by.

use std::collections::BTreeMap;

use firma_config::address::ProviderSource;
use firma_config::{Constraints, Version};

use crate::remote::OPENTOFU_REGISTRY;

/// The providers that a configuration and its state need.
#[derive(Clone, Debug, Default)]
pub struct Requirements(BTreeMap<ProviderSource, Requirement>);

/// One provider, under all the names by which it is asked for.
#[derive(Clone, Debug)]
pub(crate) struct Requirement {
    /// The name that was asked for first.
    pub(crate) source: ProviderSource,
    /// Its name in the other registry, if that was asked for too.
    pub(crate) also: Option<ProviderSource>,
    pub(crate) constraints: Constraints,
}

impl Requirement {
    /// Whether a version that was chosen earlier may stay. A prerelease may outlive the constraint
    /// that named it, as when only the state still needs the provider.
    pub(crate) fn keeps(&self, locked: &Version) -> bool {
        self.constraints.is_empty() || self.constraints.allows(locked)
    }
}

impl Requirements {
    /// What the configuration requires, and the providers of the objects in the state.
    pub fn new(
        configuration: impl IntoIterator<Item = (ProviderSource, Constraints)>,
        state: impl IntoIterator<Item = ProviderSource>,
    ) -> Self {
        let unconstrained = (state.into_iter()).map(|source| (source, Constraints::default()));
        let mut requirements = Self::default();
        for (source, constraints) in configuration.into_iter().chain(unconstrained) {
            requirements.add(source, &constraints);
        }
        requirements
    }

    fn add(&mut self, written: ProviderSource, constraints: &Constraints) {
        let canonical = written.canonical();
        // A name from before namespaces has no folder of its own in any mirror.
        let source = match twin(&canonical) {
            Some(twin) if twin == written => written,
            _ => canonical.clone(),
        };
        let requirement = self.0.entry(canonical).or_insert_with(|| Requirement {
            source: source.clone(),
            also: None,
            constraints: Constraints::default(),
        });
        requirement.constraints.merge(constraints);
        if requirement.source != source {
            requirement.also = Some(source);
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Requirement> {
        self.0.values()
    }

    /// Whether `source` is required, under any of its names.
    pub fn contains(&self, source: &ProviderSource) -> bool {
        self.0.contains_key(&source.canonical())
    }
}

/// The name of the same provider in the other public registry.
pub(crate) fn twin(source: &ProviderSource) -> Option<ProviderSource> {
    let in_opentofu = ProviderSource {
        host: OPENTOFU_REGISTRY.into(),
        ..source.clone()
    };
    if *source == in_opentofu {
        Some(source.canonical())
    } else {
        (in_opentofu.canonical() == *source).then_some(in_opentofu)
    }
}
