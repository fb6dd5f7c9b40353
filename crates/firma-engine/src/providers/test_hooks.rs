//! Where a test reaches into a run.

use std::rc::Rc;

use firma_config::Condition;
use firma_config::address::{InstanceKey, ModuleInstance, ProviderConfig};
use firma_provider::Provider;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;
use firma_value::schema::Block;

/// Runs a module as a test does. Such a module may say of its outputs what one with a caller may,
/// and `prevent_destroy` does not hold up its destroy.
pub trait TestHooks {
    /// The provider that serves `address`, in front of the `real` one.
    fn provider(&self, address: &ProviderConfig, real: Rc<dyn Provider>) -> Rc<dyn Provider>;

    /// A provider's configuration, if it is not to come from the module.
    fn configuration(
        &self,
        address: &ProviderConfig,
        schema: &Block,
    ) -> Option<Result<Value, Diagnostics>>;

    /// An object with the outputs of a module instance that is not to be run.
    fn outputs(&self, module: &ModuleInstance) -> Option<Value>;

    /// Hears what is about to be `said` because `rule` does not hold for the instance `key` of its
    /// block, and may reword that.
    fn hear_failure(&self, rule: &Condition, key: Option<InstanceKey>, said: &mut [Diagnostic]);
}
