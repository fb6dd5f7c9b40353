//! The messages about ephemeral resources and actions.

use prost::Message;
use prost::bytes::Bytes;

use super::{Deferred, Diagnostic, DiagnosticsResponse, DynamicValue, Schema};

/// Asks to open an ephemeral resource, or to plan or invoke an action.
#[derive(Clone, Message)]
pub(crate) struct BlockRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(message, optional, tag = "2")]
    pub(crate) config: Option<DynamicValue>,
}

#[derive(Clone, Message)]
pub(crate) struct OpenResponse {
    #[prost(message, repeated, tag = "1")]
    pub(crate) diagnostics: Vec<Diagnostic>,
    #[prost(message, optional, tag = "2")]
    pub(crate) renew_at: Option<Timestamp>,
    #[prost(message, optional, tag = "3")]
    pub(crate) result: Option<DynamicValue>,
    #[prost(bytes = "vec", tag = "4")]
    pub(crate) private: Vec<u8>,
    #[prost(message, optional, tag = "5")]
    pub(crate) deferred: Option<Deferred>,
}

/// Asks to renew or close an ephemeral resource.
#[derive(Clone, Message)]
pub(crate) struct LeaseRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(bytes = "vec", tag = "2")]
    pub(crate) private: Vec<u8>,
}

#[derive(Clone, Message)]
pub(crate) struct RenewResponse {
    #[prost(message, repeated, tag = "1")]
    pub(crate) diagnostics: Vec<Diagnostic>,
    #[prost(message, optional, tag = "2")]
    pub(crate) renew_at: Option<Timestamp>,
    #[prost(bytes = "vec", tag = "3")]
    pub(crate) private: Vec<u8>,
}

/// A time, counted from 1970.
#[derive(Clone, Message)]
pub(crate) struct Timestamp {
    #[prost(int64, tag = "1")]
    pub(crate) seconds: i64,
    #[prost(int32, tag = "2")]
    pub(crate) nanos: i32,
}

#[derive(Clone, Message)]
pub(crate) struct ActionSchema {
    #[prost(message, optional, tag = "1")]
    pub(crate) schema: Option<Schema>,
}

#[derive(Clone, Message)]
pub(crate) struct PlanActionResponse {
    #[prost(message, repeated, tag = "1")]
    pub(crate) diagnostics: Vec<Diagnostic>,
    #[prost(message, optional, tag = "2")]
    pub(crate) deferred: Option<Deferred>,
}

/// Has one of its two fields.
#[derive(Clone, Message)]
pub(crate) struct ActionEvent {
    #[prost(message, optional, tag = "1")]
    pub(crate) progress: Option<Progress>,
    #[prost(message, optional, tag = "2")]
    pub(crate) completed: Option<DiagnosticsResponse>,
}

#[derive(Clone, Message)]
pub(crate) struct Progress {
    #[prost(bytes = "bytes", tag = "1")]
    pub(crate) message: Bytes,
}
