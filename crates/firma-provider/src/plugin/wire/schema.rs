//! Schemas.
//!
//! An embedded message is framed like a field of bytes, and a map like a list of pairs. Declaring
//! them so leaves each type's schema undecoded until it is used. Prose is declared as bytes for a like
//! reason: only `providers schema` reads it, and a run neither copies nor checks it.

use prost::bytes::Bytes;
use prost::{DecodeError, Message};

use super::{Diagnostic, Protocol};

#[derive(Clone, Message)]
pub(crate) struct SchemaResponse {
    #[prost(message, optional, tag = "1")]
    pub(crate) provider: Option<Schema>,
    #[prost(message, repeated, tag = "2")]
    pub(crate) resources: Vec<NamedSchema>,
    #[prost(message, repeated, tag = "3")]
    pub(crate) data_sources: Vec<NamedSchema>,
    #[prost(message, repeated, tag = "4")]
    pub(crate) diagnostics: Vec<Diagnostic>,
    #[prost(message, optional, tag = "5")]
    pub(crate) provider_meta: Option<Schema>,
    #[prost(message, optional, tag = "6")]
    pub(crate) capabilities: Option<ServerCapabilities>,
    /// Each is a [`Function`](super::Function).
    #[prost(message, repeated, tag = "7")]
    pub(crate) functions: Vec<NamedSchema>,
    #[prost(message, repeated, tag = "8")]
    pub(crate) ephemerals: Vec<NamedSchema>,
    #[prost(message, repeated, tag = "9")]
    pub(crate) list_resources: Vec<NamedSchema>,
    /// Each is an [`ActionSchema`](super::ActionSchema).
    #[prost(message, repeated, tag = "11")]
    pub(crate) actions: Vec<NamedSchema>,
}

#[derive(Clone, Message)]
pub(crate) struct ServerCapabilities {
    #[prost(bool, tag = "1")]
    pub(crate) plan_destroy: bool,
    #[prost(bool, tag = "2")]
    pub(crate) get_provider_schema_optional: bool,
    #[prost(bool, tag = "3")]
    pub(crate) move_resource_state: bool,
    #[prost(bool, tag = "4")]
    pub(crate) generate_resource_config: bool,
}

/// A type, and its encoded [`Schema`].
#[derive(Clone, Message)]
pub(crate) struct NamedSchema {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(crate) schema: Bytes,
}

#[derive(Clone, Message)]
pub(crate) struct Schema {
    #[prost(uint64, tag = "1")]
    pub(crate) version: u64,
    #[prost(message, optional, tag = "2")]
    pub(crate) block: Option<Block>,
}

/// Each of `attributes` is both an [`Attribute`] and an [`Attribute5`] or [`Attribute6`].
#[derive(Clone, Message)]
pub(crate) struct Block {
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub(crate) attributes: Vec<Bytes>,
    #[prost(message, repeated, tag = "3")]
    pub(crate) blocks: Vec<NestedBlock>,
    #[prost(bytes = "bytes", tag = "4")]
    pub(crate) description: Bytes,
    #[prost(bool, tag = "5")]
    pub(crate) is_markdown: bool,
    #[prost(bool, tag = "6")]
    pub(crate) deprecated: bool,
    #[prost(bytes = "bytes", tag = "7")]
    pub(crate) deprecation_message: Bytes,
    #[prost(bool, tag = "8")]
    pub(crate) computed: bool,
}

/// The fields of an attribute on which the protocols agree.
#[derive(Clone, Message)]
pub(crate) struct Attribute {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(crate) type_json: Bytes,
    #[prost(bytes = "bytes", tag = "3")]
    pub(crate) description: Bytes,
    #[prost(bool, tag = "4")]
    pub(crate) required: bool,
    #[prost(bool, tag = "5")]
    pub(crate) optional: bool,
    #[prost(bool, tag = "6")]
    pub(crate) computed: bool,
    #[prost(bool, tag = "7")]
    pub(crate) sensitive: bool,
    #[prost(bool, tag = "8")]
    pub(crate) is_markdown: bool,
    #[prost(bool, tag = "9")]
    pub(crate) deprecated: bool,
}

#[derive(Clone, Message)]
pub(crate) struct Attribute5 {
    #[prost(bool, tag = "10")]
    pub(crate) write_only: bool,
    #[prost(bytes = "bytes", tag = "11")]
    pub(crate) deprecation_message: Bytes,
}

#[derive(Clone, Message)]
pub(crate) struct Attribute6 {
    #[prost(message, optional, tag = "10")]
    pub(crate) nested_type: Option<NestedType>,
    #[prost(bool, tag = "11")]
    pub(crate) write_only: bool,
    #[prost(bytes = "bytes", tag = "12")]
    pub(crate) deprecation_message: Bytes,
}

impl Attribute6 {
    /// The fields of an encoded attribute that the protocols number differently.
    pub(crate) fn of(encoded: &Bytes, protocol: Protocol) -> Result<Self, DecodeError> {
        match protocol {
            Protocol::V5 => Attribute5::decode(encoded.clone()).map(|it| Self {
                nested_type: None,
                write_only: it.write_only,
                deprecation_message: it.deprecation_message,
            }),
            Protocol::V6 => Self::decode(encoded.clone()),
        }
    }
}

#[derive(Clone, Message)]
pub(crate) struct NestedType {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    pub(crate) attributes: Vec<Bytes>,
    #[prost(int32, tag = "3")]
    pub(crate) nesting: i32,
}

#[derive(Clone, Message)]
pub(crate) struct NestedBlock {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(message, optional, tag = "2")]
    pub(crate) block: Option<Block>,
    #[prost(int32, tag = "3")]
    pub(crate) nesting: i32,
    #[prost(uint64, tag = "4")]
    pub(crate) min_items: u64,
    #[prost(uint64, tag = "5")]
    pub(crate) max_items: u64,
}

#[derive(Clone, Message)]
pub(crate) struct IdentitySchemasResponse {
    #[prost(message, repeated, tag = "1")]
    pub(crate) schemas: Vec<NamedIdentitySchema>,
    #[prost(message, repeated, tag = "2")]
    pub(crate) diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Message)]
pub(crate) struct NamedIdentitySchema {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(message, optional, tag = "2")]
    pub(crate) schema: Option<IdentitySchema>,
}

#[derive(Clone, Message)]
pub(crate) struct IdentitySchema {
    #[prost(uint64, tag = "1")]
    pub(crate) version: u64,
    #[prost(message, repeated, tag = "2")]
    pub(crate) attributes: Vec<IdentityAttribute>,
}

#[derive(Clone, Message)]
pub(crate) struct IdentityAttribute {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(crate) type_json: Bytes,
    #[prost(bool, tag = "3")]
    pub(crate) required_for_import: bool,
    #[prost(bool, tag = "4")]
    pub(crate) optional_for_import: bool,
    #[prost(bytes = "bytes", tag = "5")]
    pub(crate) description: Bytes,
}
