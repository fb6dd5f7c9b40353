//! The messages that list the objects of a resource type.

use prost::Message;
use prost::bytes::Bytes;

use super::{Diagnostic, DynamicValue, Identity};

#[derive(Clone, Message)]
pub(crate) struct ListRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(message, optional, tag = "2")]
    pub(crate) config: Option<DynamicValue>,
    #[prost(bool, tag = "3")]
    pub(crate) include_object: bool,
    #[prost(int64, tag = "4")]
    pub(crate) limit: i64,
}

/// A result, diagnostics, or both.
#[derive(Clone, Message)]
pub(crate) struct ListEvent {
    #[prost(message, optional, tag = "1")]
    pub(crate) identity: Option<Identity>,
    #[prost(bytes = "bytes", tag = "2")]
    pub(crate) display_name: Bytes,
    #[prost(message, optional, tag = "3")]
    pub(crate) object: Option<DynamicValue>,
    #[prost(message, repeated, tag = "4")]
    pub(crate) diagnostics: Vec<Diagnostic>,
}
