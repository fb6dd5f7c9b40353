//! Actions: what a provider is asked to do around a change, or by `-invoke`, and that leaves
//! nothing in the state. Each planned invocation is sent at most once.

use firma_config::ActionEvent;
use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_value::Value;

/// One run of an action.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// The instance of the action.
    pub address: ResourceInstance,
    /// Who runs it.
    pub provider: ProviderConfig,
    /// Its configuration, without write-only values. All that is sensitive is marked.
    pub config: Value,
    /// The change that it goes with; none if `-invoke` names it.
    pub trigger: Option<Trigger>,
}

/// What sets off an [`Invocation`].
#[derive(Clone, Debug)]
pub struct Trigger {
    /// The instance that changes.
    pub resource: ResourceInstance,
    /// The moment.
    pub event: ActionEvent,
    /// Which of the resource's `action_trigger` blocks, from zero.
    pub block_index: usize,
    /// Which of that block's `actions`, from zero.
    pub list_index: usize,
}
