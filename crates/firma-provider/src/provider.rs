//! What the engine asks of a provider, and how it gets one.

use std::rc::Rc;
use std::sync::Arc;

use async_trait::async_trait;
use firma_config::address::ProviderSource;
use firma_lang::provided::Refusal;
use firma_syntax::Diagnostics;
use firma_value::Value;

use crate::{
    Applied, ApplyRequest, BlockRequest, Complaints, DebugLog, ImportRequest, Imported, Lease,
    ListRequest, Listing, LogTap, MoveRequest, Object, Opened, Operation, Pace, PlanRequest,
    Planned, ProviderSchema, ReadDataRequest, ReadRequest, Recovered, Reply, UpgradeRequest,
    ValidateRequest,
};

/// One configuration of one provider.
///
/// Values cross this trait without marks, and conform to the implied type of their schema. Calls
/// may overlap. A failure of the provider itself, such as a crash, is an error like any other.
#[async_trait(?Send)]
pub trait Provider {
    /// The provider that answers every call that this one does not implement: the one that it
    /// wraps, or [`Lacking`](crate::Lacking). So a wrapper cannot forget to pass a call on.
    fn inner(&self) -> &dyn Provider;

    /// The provider's schemas. Cheap after the first call, and may need no process at all.
    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        self.inner().schema().await
    }

    /// The schemas as `providers schema -json` has them. A plugin adds its descriptions.
    async fn manual(&self) -> Result<serde_json::Value, Diagnostics> {
        self.inner().manual().await
    }

    /// Checks the body of a `provider` block, which may hold unknowns.
    async fn validate_provider(&self, config: &Value) -> Complaints {
        self.inner().validate_provider(config).await
    }

    /// Checks the body of a resource or an action. The provider need not be configured.
    async fn validate_resource(&self, request: ValidateRequest<'_>) -> Complaints {
        self.inner().validate_resource(request).await
    }

    /// Configures the provider, as the calls below require. A later call replaces the
    /// configuration, for when values that were unknown in the plan have become known.
    async fn configure(&self, config: &Value) -> Complaints {
        self.inner().configure(config).await
    }

    /// Says whether it may answer with a [`Deferral`](crate::Deferral), from its next call on.
    fn allow_deferral(&self, is_allowed: bool) {
        self.inner().allow_deferral(is_allowed);
    }

    /// Has it forget its configuration, and all that it has learnt of its server. No call may be
    /// under way.
    async fn reset(&self) {
        self.inner().reset().await;
    }

    /// Brings a stored object and its identity up to the current schemas.
    async fn upgrade(&self, request: UpgradeRequest<'_>) -> Reply<Object> {
        self.inner().upgrade(request).await
    }

    /// Reads an object afresh. A null value means that the provider did not find it.
    async fn read(&self, operation: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        self.inner().read(operation, request).await
    }

    /// Plans a create (null prior), an update, or a destroy (null proposal and configuration).
    async fn plan(&self, operation: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        self.inner().plan(operation, request).await
    }

    /// Makes a planned change. Dropping the future cancels a write that is under way.
    async fn apply(&self, operation: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        self.inner().apply(operation, request).await
    }

    /// Whether someone else has started its process, whose log firma then cannot read.
    fn is_attached(&self) -> bool {
        self.inner().is_attached()
    }

    /// Sends the provider's log to `tap`. It must come before the first call.
    fn tap_log(&self, tap: LogTap) {
        self.inner().tap_log(tap);
    }

    /// How hard its cloud may be pressed, if that is known to be harder than by ten calls at once.
    fn pace(&self) -> Option<&Pace> {
        self.inner().pace()
    }

    /// Settles a write to this instance that an earlier run left unsettled. Only reads. An error
    /// means that the write is still in doubt, and that the instance must not be planned.
    async fn recover(&self, operation: &dyn Operation) -> Reply<Recovered> {
        self.inner().recover(operation).await
    }

    /// Turns an id or an identity into objects, which are incomplete until they are read.
    async fn import(&self, request: ImportRequest<'_>) -> Reply<Vec<Imported>> {
        self.inner().import(request).await
    }

    /// The objects that a list block finds. A list that an error cuts short is a failure.
    async fn list(&self, request: ListRequest<'_>) -> Reply<Listing> {
        self.inner().list(request).await
    }

    /// Turns a stored object into one of another type. The provider need not be configured.
    async fn move_object(&self, request: MoveRequest<'_>) -> Reply<Object> {
        self.inner().move_object(request).await
    }

    /// A configuration that would keep `object` as it is, if the provider can write one.
    async fn generate_config(&self, type_name: &str, object: &Value) -> Reply<Option<Value>> {
        self.inner().generate_config(type_name, object).await
    }

    /// Reads a data source.
    async fn read_data(
        &self,
        operation: &dyn Operation,
        request: ReadDataRequest<'_>,
    ) -> Reply<Value> {
        self.inner().read_data(operation, request).await
    }

    /// Calls a function of the provider, which need not be configured.
    ///
    /// Expressions are evaluated in one piece, so this blocks the thread. It must therefore not
    /// wait for anything that runs on it. It gives up a long wait once `is_interrupted` says so.
    fn call_function(
        &self,
        name: &str,
        arguments: &[Value],
        is_interrupted: &dyn Fn() -> bool,
    ) -> Result<Value, Refusal> {
        self.inner().call_function(name, arguments, is_interrupted)
    }

    /// Opens an ephemeral resource.
    async fn open_ephemeral(&self, request: BlockRequest<'_>) -> Reply<Opened> {
        self.inner().open_ephemeral(request).await
    }

    /// Keeps an ephemeral resource open for longer, and gives the lease that follows `lease`.
    async fn renew_ephemeral(&self, type_name: &str, lease: &Lease) -> Reply<Lease> {
        self.inner().renew_ephemeral(type_name, lease).await
    }

    /// Closes an ephemeral resource.
    async fn close_ephemeral(&self, type_name: &str, lease: &Lease) -> Complaints {
        self.inner().close_ephemeral(type_name, lease).await
    }

    /// Lets the provider object to an action.
    async fn plan_action(&self, request: BlockRequest<'_>) -> Complaints {
        self.inner().plan_action(request).await
    }

    /// Runs an action, and passes on what it tells meanwhile. It is sent at most once.
    async fn invoke_action(
        &self,
        request: BlockRequest<'_>,
        progress: &dyn Fn(String),
    ) -> Complaints {
        self.inner().invoke_action(request, progress).await
    }

    /// Asks the provider to cut short the calls that are under way. They still get their answers.
    async fn stop(&self) -> Complaints {
        self.inner().stop().await
    }

    /// Ends the provider and waits until it is gone. Later calls fail, except for `schema`.
    async fn close(&self) {
        self.inner().close().await;
    }
}

/// Makes providers.
#[async_trait(?Send)]
pub trait Factory {
    /// A new provider, for one configuration. Its process starts with the first call that needs it.
    async fn start(&self, source: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics>;

    /// The log in which its providers' lines are shown, if there is one. Values reach providers
    /// without marks, so the caller must tell it what else is secret.
    fn debug_log(&self) -> Option<&DebugLog> {
        None
    }

    /// Gives `terraform_data` its `store` block, in the built-in providers that start from now on.
    fn offer_stores(&self) {}
}
