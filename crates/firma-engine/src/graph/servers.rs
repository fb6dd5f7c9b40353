//! Which provider serves an object of the state or of a plan.

use std::collections::BTreeMap;
use std::rc::Rc;

use firma_config::Repetition;
use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_syntax::Diagnostic;

use super::{Graph, Kind, ResourceNode};
use crate::providers::Server;

impl ResourceNode {
    /// Who manages its object that `stored` last wrote, unless its instance is declared and says.
    ///
    /// A key comes from `each`, so that of an instance which is gone is only in the state.
    pub(crate) fn manager(&self, stored: &ProviderConfig) -> ProviderConfig {
        match self.selector.is_some() || stored.key.is_some() {
            true => stored.canonical(),
            false => self.server.address.clone(),
        }
    }
}

impl Graph {
    /// Who manages the object at `address`, which `stored` last wrote.
    pub(crate) fn manager_of(
        &self,
        address: &ResourceInstance,
        stored: &ProviderConfig,
    ) -> ProviderConfig {
        match self.resource_at(&address.config()) {
            Some(resource) => resource.manager(stored),
            None => stored.canonical(),
        }
    }

    /// Notes which servers have resources. Each provider's checker is the one that a plan is
    /// likeliest to need: the first that has a resource with no `count` or `for_each` on it or above
    /// it, or else the first that has any.
    pub(super) fn survey_servers(&mut self) {
        let is_sure = |resource: &&ResourceNode| {
            let calls = self.callers(resource.module);
            let mut all = calls
                .map(|it| &it.call.repetition)
                .chain([&resource.block.repetition]);
            all.all(|it| matches!(it, Repetition::Single))
        };
        let mut checkers = BTreeMap::new();
        let used = self
            .resources()
            .filter(is_sure)
            .chain(self.resources())
            .map(|it| &it.server);
        for server in used.chain(self.providers.values().map(|(_, it)| it)) {
            if !checkers.contains_key(&server.address.source) {
                checkers.insert(server.address.source.clone(), server.clone());
            }
        }
        self.checkers = checkers;
        self.used_providers = (self.resources().map(|it| it.server.address.clone())).collect();
    }

    /// The server of `provider`, by which `address` was stored or planned.
    pub(crate) fn server_for(
        &self,
        address: &ResourceInstance,
        provider: &ProviderConfig,
    ) -> Result<Rc<Server>, Diagnostic> {
        let absent = |summary: &str, subject: String, hint: &str| {
            let detail = format!(
                "{subject} is in the state, and only {provider} can read or delete it, \
                 but that configuration has been removed."
            );
            Diagnostic::error(summary, detail).hint(hint)
        };
        let Some((node, server)) = self.provider(&provider.canonical()) else {
            let hint = "Put the provider block back until the resource has been destroyed.";
            let subject = address.abs_resource().to_string();
            return Err(absent("Provider configuration not present", subject, hint));
        };
        let has_keys = matches!(&self.node(*node).kind,
            Kind::Provider(_, Some(block)) if block.repetition.has_keys());
        let instance = server.instance(provider.key.clone());
        instance
            .filter(|_| has_keys == provider.key.is_some())
            .ok_or_else(|| {
                let hint =
                    "Keep that instance of the provider until the object has been destroyed.";
                absent("Provider instance not present", address.to_string(), hint)
            })
    }
}
