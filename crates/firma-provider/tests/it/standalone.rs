//! An operation that no engine stands behind: it depends on nothing, and nobody listens to it.

use firma_config::address::{ProviderConfig, ProviderSource, ResourceInstance};
use firma_provider::Operation;

pub(crate) struct Standalone {
    address: ResourceInstance,
    provider: ProviderConfig,
}

impl Standalone {
    /// On `TYPE.this` in the root module, served by the provider that the type implies.
    pub(crate) fn of_type(type_name: &str) -> Self {
        let address: ResourceInstance = format!("{type_name}.this").parse().unwrap();
        let source = ProviderSource::implied(address.resource.implied_provider());
        let provider = ProviderConfig::root_default(source);
        Self { address, provider }
    }
}

impl Operation for Standalone {
    fn address(&self) -> &ResourceInstance {
        &self.address
    }

    fn provider(&self) -> &ProviderConfig {
        &self.provider
    }
}
