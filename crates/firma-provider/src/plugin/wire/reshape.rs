//! The messages that turn an object into something else: one of another type, or a configuration.

use prost::Message;

use super::{Diagnostic, DynamicValue, Identity, RawState};
use crate::RawAttributes;

impl From<RawAttributes<'_>> for RawState {
    fn from(attributes: RawAttributes<'_>) -> Self {
        match attributes {
            RawAttributes::Json(json) => Self {
                json: json.into(),
                ..Self::default()
            },
            RawAttributes::Flatmap(flatmap) => Self {
                flatmap: flatmap.clone(),
                ..Self::default()
            },
        }
    }
}

impl From<crate::MoveRequest<'_>> for MoveRequest {
    fn from(request: crate::MoveRequest<'_>) -> Self {
        let (stored, identity) = (request.stored, request.stored.identity);
        Self {
            source_provider: request.source.to_string(),
            source_type_name: stored.type_name.to_owned(),
            source_version: stored.schema_version,
            source_state: Some(stored.attributes.into()),
            target_type_name: request.type_name.to_owned(),
            source_private: stored.private.to_vec(),
            source_identity: identity.map(|it| RawAttributes::Json(it.json).into()),
            source_identity_version: identity.map_or(0, |it| it.schema_version),
        }
    }
}

#[derive(Clone, Message)]
pub(crate) struct MoveRequest {
    #[prost(string, tag = "1")]
    pub(crate) source_provider: String,
    #[prost(string, tag = "2")]
    pub(crate) source_type_name: String,
    #[prost(uint64, tag = "3")]
    pub(crate) source_version: u64,
    #[prost(message, optional, tag = "4")]
    pub(crate) source_state: Option<RawState>,
    #[prost(string, tag = "5")]
    pub(crate) target_type_name: String,
    #[prost(bytes = "vec", tag = "6")]
    pub(crate) source_private: Vec<u8>,
    #[prost(message, optional, tag = "7")]
    pub(crate) source_identity: Option<RawState>,
    #[prost(uint64, tag = "8")]
    pub(crate) source_identity_version: u64,
}

#[derive(Clone, Message)]
pub(crate) struct MoveResponse {
    #[prost(message, optional, tag = "1")]
    pub(crate) state: Option<DynamicValue>,
    #[prost(message, repeated, tag = "2")]
    pub(crate) diagnostics: Vec<Diagnostic>,
    #[prost(bytes = "vec", tag = "3")]
    pub(crate) private: Vec<u8>,
    #[prost(message, optional, tag = "4")]
    pub(crate) identity: Option<Identity>,
}

#[derive(Clone, Message)]
pub(crate) struct GenerateConfigRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(message, optional, tag = "2")]
    pub(crate) state: Option<DynamicValue>,
}

#[derive(Clone, Message)]
pub(crate) struct GenerateConfigResponse {
    #[prost(message, optional, tag = "1")]
    pub(crate) config: Option<DynamicValue>,
    #[prost(message, repeated, tag = "2")]
    pub(crate) diagnostics: Vec<Diagnostic>,
}
