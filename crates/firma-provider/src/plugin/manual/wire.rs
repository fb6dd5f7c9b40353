//! The messages about schemas with all their prose, which a run has no use for and leaves out.

use std::collections::BTreeMap;

use prost::Message;
use prost::bytes::Bytes;

#[derive(Clone, Message)]
pub(super) struct Schemas {
    #[prost(message, optional, tag = "1")]
    pub(super) provider: Option<Schema>,
    #[prost(btree_map = "string, message", tag = "2")]
    pub(super) resources: BTreeMap<String, Schema>,
    #[prost(btree_map = "string, message", tag = "3")]
    pub(super) data_sources: BTreeMap<String, Schema>,
    #[prost(btree_map = "string, message", tag = "7")]
    pub(super) functions: BTreeMap<String, Function>,
    #[prost(btree_map = "string, message", tag = "8")]
    pub(super) ephemeral_resources: BTreeMap<String, Schema>,
    #[prost(btree_map = "string, message", tag = "9")]
    pub(super) list_resources: BTreeMap<String, Schema>,
    #[prost(btree_map = "string, message", tag = "11")]
    pub(super) actions: BTreeMap<String, Action>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Action {
    #[prost(message, optional, tag = "1")]
    pub(super) schema: Option<Schema>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Schema {
    #[prost(uint64, tag = "1")]
    pub(super) version: u64,
    #[prost(message, optional, tag = "2")]
    pub(super) block: Option<Block>,
}

/// Each of `attributes` is both an [`Attribute`] and an [`Attribute5`] or [`Attribute6`].
#[derive(Clone, PartialEq, Message)]
pub(super) struct Block {
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub(super) attributes: Vec<Bytes>,
    #[prost(message, repeated, tag = "3")]
    pub(super) blocks: Vec<NestedBlock>,
    #[prost(string, tag = "4")]
    pub(super) description: String,
    #[prost(bool, tag = "5")]
    pub(super) is_markdown: bool,
    #[prost(bool, tag = "6")]
    pub(super) deprecated: bool,
    #[prost(string, tag = "7")]
    pub(super) deprecation_message: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct NestedBlock {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(message, optional, tag = "2")]
    pub(super) block: Option<Block>,
    #[prost(int32, tag = "3")]
    pub(super) nesting: i32,
    #[prost(uint64, tag = "4")]
    pub(super) min_items: u64,
    #[prost(uint64, tag = "5")]
    pub(super) max_items: u64,
}

#[derive(Clone, Message)]
pub(super) struct Attribute {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) type_json: Bytes,
    #[prost(string, tag = "3")]
    pub(super) description: String,
    #[prost(bool, tag = "4")]
    pub(super) required: bool,
    #[prost(bool, tag = "5")]
    pub(super) optional: bool,
    #[prost(bool, tag = "6")]
    pub(super) computed: bool,
    #[prost(bool, tag = "7")]
    pub(super) sensitive: bool,
    #[prost(bool, tag = "8")]
    pub(super) is_markdown: bool,
    #[prost(bool, tag = "9")]
    pub(super) deprecated: bool,
}

#[derive(Clone, Message)]
pub(super) struct Attribute5 {
    #[prost(bool, tag = "10")]
    pub(super) write_only: bool,
    #[prost(string, tag = "11")]
    pub(super) deprecation_message: String,
}

#[derive(Clone, Message)]
pub(super) struct Attribute6 {
    #[prost(message, optional, tag = "10")]
    pub(super) nested_type: Option<NestedType>,
    #[prost(bool, tag = "11")]
    pub(super) write_only: bool,
    #[prost(string, tag = "12")]
    pub(super) deprecation_message: String,
}

#[derive(Clone, Message)]
pub(super) struct NestedType {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    pub(super) attributes: Vec<Bytes>,
    #[prost(int32, tag = "3")]
    pub(super) nesting: i32,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Function {
    #[prost(message, repeated, tag = "1")]
    pub(super) parameters: Vec<Parameter>,
    #[prost(message, optional, tag = "2")]
    pub(super) variadic: Option<Parameter>,
    #[prost(message, optional, tag = "3")]
    pub(super) result: Option<FunctionResult>,
    #[prost(string, tag = "4")]
    pub(super) summary: String,
    #[prost(string, tag = "5")]
    pub(super) description: String,
    #[prost(string, tag = "7")]
    pub(super) deprecation_message: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct FunctionResult {
    #[prost(bytes = "bytes", tag = "1")]
    pub(super) type_json: Bytes,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Parameter {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) type_json: Bytes,
    #[prost(bool, tag = "3")]
    pub(super) is_nullable: bool,
    #[prost(string, tag = "5")]
    pub(super) description: String,
}

#[derive(Clone, Message)]
pub(super) struct Identities {
    #[prost(btree_map = "string, message", tag = "1")]
    pub(super) schemas: BTreeMap<String, Identity>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Identity {
    #[prost(uint64, tag = "1")]
    pub(super) version: u64,
    #[prost(message, repeated, tag = "2")]
    pub(super) attributes: Vec<IdentityAttribute>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct IdentityAttribute {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub(super) type_json: Bytes,
    #[prost(bool, tag = "3")]
    pub(super) required_for_import: bool,
    #[prost(bool, tag = "4")]
    pub(super) optional_for_import: bool,
    #[prost(string, tag = "5")]
    pub(super) description: String,
}
