//! What the engine knows about the instance that a call is for.

use async_trait::async_trait;
use firma_config::address::{ConfigResource, ProviderConfig, ResourceInstance};
use firma_value::{Path, Value};

use crate::Notice;

/// The engine's side of a call on one instance.
///
/// A plugin uses only `provider_meta`, and takes the type from the request. A wrapper can
/// therefore pass the same operation on when it probes with another type.
#[async_trait(?Send)]
pub trait Operation {
    /// The instance.
    fn address(&self) -> &ResourceInstance;

    /// The key of the deposed object, if the call is not about the current one.
    fn deposed_key(&self) -> Option<&str> {
        None
    }

    /// The provider configuration that serves the instance.
    fn provider(&self) -> &ProviderConfig;

    /// The resources that the instance depends on, directly or not.
    fn dependencies(&self) -> &[ConfigResource] {
        &[]
    }

    /// The `provider_meta` block that the instance's module has for this provider.
    fn provider_meta(&self) -> Option<&Value> {
        None
    }

    /// Whether `ignore_changes` keeps a plan from updating this argument.
    fn ignores(&self, _argument: &str) -> bool {
        false
    }

    /// During recovery, whether the plan goes on to create the instance if no object is found.
    fn will_create(&self) -> bool {
        false
    }

    /// Tells the user how the call is going.
    fn tell(&self, _notice: Notice) {}

    /// Lets another operation run while this one only waits.
    fn release_slot(&self) {}

    /// Waits for a parallelism slot, after [`release_slot`](Self::release_slot).
    async fn retake_slot(&self) {}

    /// Resolves once the run has been interrupted; at once if it already has.
    async fn interrupted(&self) {
        std::future::pending().await
    }

    /// During a write, the paths in the planned or prior object that the configuration makes
    /// sensitive.
    fn sensitive_paths(&self) -> &[Path] {
        &[]
    }

    /// During a write, the object as the state had it, if the plan has found that others changed it.
    fn before_drift(&self) -> Option<&Value> {
        None
    }

    /// The texts of the ephemeral values that providers have been given, and may repeat.
    fn ephemeral_texts(&self) -> Vec<String> {
        Vec::new()
    }

    /// During a write, an object that a read has found, without the members that other blocks
    /// answer for. A repair must not take those for a difference.
    fn own_part(&self, object: &Value) -> Value {
        object.clone()
    }
}
