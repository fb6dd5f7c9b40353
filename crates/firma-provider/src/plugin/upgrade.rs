//! Brings a stored object, and its identity, to the schemas of the installed provider.

use std::cmp::Ordering;

use firma_value::Value;

use super::Plugin;
use super::codec::Codec;
use super::said::{Failure, Said};
use super::wire::{self, Call};
use crate::{RawAttributes, RawIdentity, UpgradeRequest};

impl Plugin {
    pub(super) async fn upgrade_attributes(
        &self,
        codec: &Codec<'_>,
        request: UpgradeRequest<'_>,
        said: &mut Said,
    ) -> Result<Value, Failure> {
        codec.check_stored_version(request.schema_version)?;
        let request = wire::UpgradeRequest {
            type_name: request.type_name.to_owned(),
            version: request.schema_version,
            raw: Some(request.attributes.into()),
        };
        let response: wire::UpgradeResponse = self.session.ask(Call::UPGRADE, request).await?;
        said.note(&response.diagnostics)?;
        Ok(codec.decode(response.state)?)
    }

    pub(super) async fn upgrade_identity(
        &self,
        codec: &Codec<'_>,
        stored: RawIdentity<'_>,
        said: &mut Said,
    ) -> Result<Option<Value>, Failure> {
        // A release from before identities, or without one for this type, has no use for it.
        let Some(version) = codec.identity_version() else {
            return Ok(None);
        };
        let identity = match stored.schema_version.cmp(&version) {
            Ordering::Greater => {
                return Err(codec
                    .too_new("identity schema", stored.schema_version, version)
                    .into());
            }
            Ordering::Equal => {
                let json = stored.json.to_owned().into();
                Some(wire::Identity {
                    data: Some(wire::DynamicValue {
                        json,
                        ..Default::default()
                    }),
                })
            }
            Ordering::Less => {
                let request = wire::UpgradeRequest {
                    type_name: codec.type_name(),
                    version: stored.schema_version,
                    raw: Some(RawAttributes::Json(stored.json).into()),
                };
                let response: wire::UpgradeIdentityResponse =
                    self.session.ask(Call::UPGRADE_IDENTITY, request).await?;
                said.note(&response.diagnostics)?;
                response.identity
            }
        };
        Ok(codec.decode_identity(identity)?)
    }
}
