//! The messages about functions.

use prost::Message;
use prost::bytes::Bytes;

use super::DynamicValue;

#[derive(Clone, Message)]
pub(crate) struct Function {
    #[prost(message, repeated, tag = "1")]
    pub(crate) parameters: Vec<Parameter>,
    #[prost(message, optional, tag = "2")]
    pub(crate) variadic: Option<Parameter>,
    #[prost(message, optional, tag = "3")]
    pub(crate) result: Option<Return>,
    #[prost(bytes = "bytes", tag = "4")]
    pub(crate) summary: Bytes,
    #[prost(bytes = "bytes", tag = "5")]
    pub(crate) description: Bytes,
    #[prost(bytes = "bytes", tag = "7")]
    pub(crate) deprecation_message: Bytes,
}

#[derive(Clone, Message)]
pub(crate) struct Parameter {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(crate) type_json: Bytes,
    #[prost(bool, tag = "3")]
    pub(crate) allow_null: bool,
    #[prost(bool, tag = "4")]
    pub(crate) allow_unknown: bool,
    #[prost(bytes = "bytes", tag = "5")]
    pub(crate) description: Bytes,
}

#[derive(Clone, Message)]
pub(crate) struct Return {
    #[prost(bytes = "bytes", tag = "1")]
    pub(crate) type_json: Bytes,
}

#[derive(Clone, Message)]
pub(crate) struct FunctionRequest {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(message, repeated, tag = "2")]
    pub(crate) arguments: Vec<DynamicValue>,
}

#[derive(Clone, Message)]
pub(crate) struct FunctionResponse {
    #[prost(message, optional, tag = "1")]
    pub(crate) result: Option<DynamicValue>,
    #[prost(message, optional, tag = "2")]
    pub(crate) error: Option<FunctionError>,
}

#[derive(Clone, Message)]
pub(crate) struct FunctionError {
    #[prost(bytes = "bytes", tag = "1")]
    pub(crate) text: Bytes,
    #[prost(int64, optional, tag = "2")]
    pub(crate) argument: Option<i64>,
}
