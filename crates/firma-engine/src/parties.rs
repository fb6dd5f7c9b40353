//! Resources and instances as parties to collections that several blocks may manage.

use firma_config::IgnoreChanges;
use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_converge::ownership::{Ownership, Party};

use crate::graph::ResourceNode;
use crate::instance::Instance;

impl ResourceNode {
    /// Whether its type takes part in any collection.
    pub(crate) fn is_party(&self, ownership: &Ownership) -> bool {
        let (name, source) = (&self.address.resource, &self.server.address.source);
        name.mode == Mode::Managed
            && ownership.concerns(source, &name.type_name, &self.schema.block)
    }

    /// One of its instances as a party.
    pub(crate) fn party(
        &self,
        ownership: &Ownership,
        address: &ResourceInstance,
        provider: &ProviderConfig,
    ) -> Option<Party> {
        if address.resource.mode != Mode::Managed {
            return None;
        }
        let party = ownership.party(address, provider, &self.schema.block)?;
        Some(match &self.block.lifecycle.ignore_changes {
            IgnoreChanges::All => party.ignoring(|_| true),
            IgnoreChanges::Paths(paths) if paths.is_empty() => party,
            IgnoreChanges::Paths(paths) => {
                party.ignoring(|name| paths.iter().any(|path| &*path.root == name))
            }
        })
    }
}

impl Instance<'_> {
    /// This managed instance as a party, if it is one and convergence is on.
    pub(crate) fn party(&self) -> Option<Party> {
        let ownership = self.run.engine.ownership.as_deref()?;
        match self.resource {
            Some(resource) => resource.party(ownership, &self.address, &self.server.address),
            None => ownership.party(&self.address, &self.server.address, self.layout()),
        }
    }
}
