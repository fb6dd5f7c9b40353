//! An instance as its provider sees it during one call.

use std::cell::Cell;

use async_trait::async_trait;
use firma_config::address::{ConfigResource, ProviderConfig, ResourceInstance};
use firma_provider::{Cause, Notice, Operation};
use firma_state::DeposedKey;
use firma_value::{Path, Value};

use super::instance::Instance;
use crate::events::{Event, EventKind};

pub(crate) struct Call<'a> {
    pub(crate) instance: &'a Instance<'a>,
    /// The instance's own, or the one under which an earlier run wrote it.
    pub(crate) address: &'a ResourceInstance,
    /// For a write, the parts of its objects that are sensitive.
    pub(crate) sensitive_paths: &'a [Path],
    /// For a write, takes out of an object the members that it does not answer for.
    pub(crate) own_part: &'a dyn Fn(&Value) -> Value,
    /// Called when a deletion has to wait because the object is in use. It says whether the
    /// deletion is to end with that refusal instead.
    pub(crate) on_blocked: &'a dyn Fn() -> bool,
    /// Whether it has said so.
    pub(crate) gives_way: Cell<bool>,
    /// For a recovery, whether a create follows if it finds nothing.
    pub(crate) will_create: bool,
}

impl<'a> Call<'a> {
    pub(crate) fn new(instance: &'a Instance<'a>) -> Self {
        Self {
            instance,
            address: &instance.address,
            sensitive_paths: &[],
            own_part: &Value::clone,
            on_blocked: &|| false,
            gives_way: Cell::new(false),
            will_create: false,
        }
    }
}

#[async_trait(?Send)]
impl Operation for Call<'_> {
    fn address(&self) -> &ResourceInstance {
        self.address
    }

    fn deposed_key(&self) -> Option<&str> {
        self.instance.deposed.as_ref().map(DeposedKey::as_str)
    }

    fn provider(&self) -> &ProviderConfig {
        &self.instance.server.address
    }

    fn dependencies(&self) -> &[ConfigResource] {
        self.instance.resource.map_or(&[], |it| &it.dependencies)
    }

    fn provider_meta(&self) -> Option<&Value> {
        self.instance.resource?.provider_meta.as_ref()
    }

    fn ignores(&self, argument: &str) -> bool {
        (self.instance.resource)
            .is_some_and(|it| it.block.lifecycle.ignore_changes.covers(argument))
    }

    fn will_create(&self) -> bool {
        self.will_create
    }

    fn tell(&self, notice: Notice) {
        if matches!(&notice, Notice::Waiting { cause, .. } if *cause == Cause::DeleteBlocked) {
            self.gives_way.set((self.on_blocked)());
        }
        let is_about_the_wait = matches!(&notice,
            Notice::Waiting { cause, .. } | Notice::GaveUp { cause, .. } if *cause == Cause::DeleteBlocked);
        if is_about_the_wait && self.gives_way.get() {
            return;
        }
        self.instance.pass.settings.observer.observe(Event {
            address: self.address,
            deposed: self.instance.deposed.as_ref(),
            kind: EventKind::Notice(&notice),
        });
    }

    fn release_slot(&self) {
        self.instance.slot.release();
    }

    async fn retake_slot(&self) {
        self.instance.slot.retake().await;
    }

    async fn interrupted(&self) {
        if !self.gives_way.get() {
            self.instance.pass.settings.interrupt.raised().await;
        }
    }

    fn own_part(&self, object: &Value) -> Value {
        (self.own_part)(object)
    }

    fn before_drift(&self) -> Option<&Value> {
        self.instance.before_drift
    }

    fn ephemeral_texts(&self) -> Vec<String> {
        self.instance.pass.context.secrets.ephemeral.texts()
    }

    fn sensitive_paths(&self) -> &[Path] {
        self.sensitive_paths
    }
}
