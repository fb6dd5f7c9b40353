//! Actions: what a provider is asked to do around a change, or by `-invoke`, and that leaves
//! nothing in the state. Each planned invocation is sent at most once.

use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_config::{ActionEvent, OnFailure};
use firma_state::DeposedKey;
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
    /// If `-invoke` names it, the instance that `caller` stands for in its configuration.
    pub caller: Option<ResourceInstance>,
}

/// What sets off an [`Invocation`].
#[derive(Clone, Debug)]
pub struct Trigger {
    /// The instance that changes.
    pub resource: ResourceInstance,
    /// Which of its deposed objects, if not the current one.
    pub deposed: Option<DeposedKey>,
    /// The moment.
    pub event: ActionEvent,
    /// Which of the resource's `action_trigger` blocks, from zero.
    pub block_index: usize,
    /// Which of that block's `actions`, from zero.
    pub list_index: usize,
    /// What follows if the action fails.
    pub on_failure: OnFailure,
    /// Whether the block's condition is unknown, so that the apply decides if the action runs.
    pub is_undecided: bool,
}

impl Invocation {
    /// Its trigger, if that is a moment of a deletion.
    pub(crate) fn of_deletion(&self) -> Option<&Trigger> {
        self.trigger.as_ref().filter(|it| it.event.is_destroy())
    }
}
