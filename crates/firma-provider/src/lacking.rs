//! What a provider answers to a call that it does not implement.

use std::sync::Arc;

use async_trait::async_trait;
use firma_lang::provided::Refusal;
use firma_syntax::Diagnostics;
use firma_value::Value;

use crate::{
    Applied, ApplyRequest, BlockRequest, Complaint, Complaints, ImportRequest, Imported, Lease,
    ListRequest, Listing, LogTap, MoveRequest, Object, Opened, Operation, Pace, PlanRequest,
    Planned, Provider, ProviderSchema, ReadDataRequest, ReadRequest, Recovered, Reply,
    UpgradeRequest, ValidateRequest,
};

/// The [inner](Provider::inner) provider of one that wraps no other. It has no types, and refuses
/// by name what it is asked for.
pub struct Lacking;

fn lacks(name: &str) -> Complaint {
    let detail = format!("The provider does not implement {name}.");
    Complaint::error("Unsupported plugin method", detail)
}

// A method that was left out here would call itself for ever.
#[deny(clippy::missing_trait_methods)]
#[async_trait(?Send)]
impl Provider for Lacking {
    fn inner(&self) -> &dyn Provider {
        self
    }

    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        Err(lacks("schemas").to_diagnostic().into())
    }

    async fn manual(&self) -> Result<serde_json::Value, Diagnostics> {
        Err(lacks("descriptions").to_diagnostic().into())
    }

    async fn validate_provider(&self, _: &Value) -> Complaints {
        lacks("validation").into()
    }

    async fn validate_resource(&self, request: ValidateRequest<'_>) -> Complaints {
        lacks(request.type_name).into()
    }

    async fn configure(&self, _: &Value) -> Complaints {
        lacks("configuration").into()
    }

    async fn upgrade(&self, request: UpgradeRequest<'_>) -> Reply<Object> {
        Reply::failed(lacks(request.type_name))
    }

    async fn read(&self, _: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        Reply::failed(lacks(request.type_name))
    }

    async fn plan(&self, _: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        Reply::failed(lacks(request.type_name))
    }

    async fn apply(&self, _: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        Applied::unsent(request, lacks(request.type_name))
    }

    fn is_attached(&self) -> bool {
        false
    }

    fn tap_log(&self, _: LogTap) {}

    fn pace(&self) -> Option<&Pace> {
        None
    }

    fn allow_deferral(&self, _: bool) {}

    async fn reset(&self) {}

    async fn recover(&self, _: &dyn Operation) -> Reply<Recovered> {
        Reply::ok(Recovered::Nothing)
    }

    async fn import(&self, request: ImportRequest<'_>) -> Reply<Vec<Imported>> {
        Reply::failed(lacks(request.type_name))
    }

    async fn list(&self, request: ListRequest<'_>) -> Reply<Listing> {
        Reply::failed(lacks(&format!("a listing of {}", request.type_name)))
    }

    async fn move_object(&self, request: MoveRequest<'_>) -> Reply<Object> {
        Reply::failed(request.unsupported())
    }

    async fn generate_config(&self, _: &str, _: &Value) -> Reply<Option<Value>> {
        Reply::ok(None)
    }

    async fn read_data(&self, _: &dyn Operation, request: ReadDataRequest<'_>) -> Reply<Value> {
        Reply::failed(lacks(request.type_name))
    }

    fn call_function(
        &self,
        name: &str,
        _: &[Value],
        _: &dyn Fn() -> bool,
    ) -> Result<Value, Refusal> {
        Err(Refusal::Unanswered(lacks(name).detail))
    }

    async fn open_ephemeral(&self, request: BlockRequest<'_>) -> Reply<Opened> {
        Reply::failed(lacks(request.type_name))
    }

    async fn renew_ephemeral(&self, type_name: &str, _: &Lease) -> Reply<Lease> {
        Reply::failed(lacks(type_name))
    }

    async fn close_ephemeral(&self, type_name: &str, _: &Lease) -> Complaints {
        lacks(type_name).into()
    }

    async fn plan_action(&self, request: BlockRequest<'_>) -> Complaints {
        lacks(request.type_name).into()
    }

    async fn invoke_action(&self, request: BlockRequest<'_>, _: &dyn Fn(String)) -> Complaints {
        lacks(request.type_name).into()
    }

    async fn stop(&self) -> Complaints {
        Complaints::default()
    }

    async fn close(&self) {}
}
