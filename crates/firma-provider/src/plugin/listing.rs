//! Lists the objects of a resource type, wholly or not at all.

use firma_value::Value;

use super::codec::Codec;
use super::provider::Plugin;
use super::said::{Failure, Said};
use super::wire::{self, Call};
use crate::{Complaint, ListRequest};

impl Plugin {
    pub(super) async fn identities(
        &self,
        request: ListRequest<'_>,
        said: &mut Said,
    ) -> Result<Vec<Value>, Failure> {
        let ListRequest {
            type_name,
            config,
            limit,
        } = request;
        let failure = |reason: &str| {
            let detail = format!("The objects of {type_name} cannot be listed: {reason}.");
            Complaint::error("Failed to list resources", detail)
        };
        let schemas = &self.session.description().await?.schema;
        let codec = Codec::for_list(self.session.source(), schemas, type_name)
            .ok_or_else(|| failure("the provider has no list block for the type"))?;
        let message = wire::ListRequest {
            type_name: codec.type_name(),
            config: codec.encode_known(config)?,
            // A provider stops at the limit without a word, so only one more shows that it did.
            limit: i64::try_from(limit).unwrap_or(i64::MAX).saturating_add(1),
        };
        let events: Vec<wire::ListEvent> = self.session.ask_for_all(Call::LIST, message).await?;
        let mut identities = Vec::new();
        for event in events {
            said.note(&event.diagnostics)?;
            // Even with a warning, an event that names no object may stand for one.
            let identity = codec.decode_identity(event.identity)?;
            identities.push(identity.ok_or_else(|| failure("a result has no identity"))?);
        }
        if identities.len() > limit {
            return Err(failure(&format!("there are more than {limit}")).into());
        }
        Ok(identities)
    }
}
