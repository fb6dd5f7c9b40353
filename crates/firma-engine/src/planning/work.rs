//! The steps of a plan that call a provider.

use std::rc::Rc;

use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_state::DeposedKey;
use firma_syntax::Block;

use super::prior::Prior;
use crate::eval::BlockInstance;

/// Every step of the walk has room for one of these, so the rare ones stand behind a pointer.
#[derive(Clone)]
pub(super) enum Work {
    Declared(BlockInstance, usize),
    Undeclared(Rc<(ResourceInstance, ProviderConfig, Undeclared)>),
}

impl Work {
    pub(super) fn undeclared(
        address: ResourceInstance,
        provider: ProviderConfig,
        it: Undeclared,
    ) -> Self {
        Self::Undeclared(Rc::new((address, provider, it)))
    }
}

pub(super) enum Undeclared {
    /// A stored object, by its deposed key, that no instance accounts for.
    Leftover(Option<DeposedKey>),
    /// The refresh of a stored object, before it is known whether an instance accounts for it.
    ReadAhead,
    /// An import into a resource that has no block.
    Blockless,
    /// The same, with the block that was written for it.
    Drafted(Box<Draft>, Block),
}

/// An imported object, and the text of a block for it.
pub(super) struct Draft {
    pub(super) address: ResourceInstance,
    pub(super) provider: ProviderConfig,
    pub(super) prior: Prior,
    pub(super) text: String,
}
