//! Lists the objects of a resource type, and tells whether that is all of them.

use std::ops::ControlFlow;

use firma_config::address::Mode;

use super::codec::Codec;
use super::provider::Plugin;
use super::said::{Failure, Said};
use super::wire::{self, Call};
use crate::{Complaint, ListRequest, Listed, Listing};

impl Plugin {
    pub(super) async fn listing(
        &self,
        request: ListRequest<'_>,
        said: &mut Said,
    ) -> Result<Listing, Failure> {
        let ListRequest {
            type_name,
            config,
            limit,
            with_objects,
        } = request;
        let block = self.codec(Mode::List, type_name).await?;
        let resource = self.codec(Mode::Managed, type_name).await?;
        let message = wire::ListRequest {
            type_name: block.type_name(),
            config: block.encode_known(config)?,
            include_object: with_objects,
            // A provider stops at the limit without a word, so only one more shows that it did.
            limit: i64::try_from(limit).unwrap_or(i64::MAX).saturating_add(1),
        };
        let mut listing = Listing::default();
        // Other providers ignore the limit, and go on for as long as they are heard.
        let receive = |mut event: wire::ListEvent| {
            if listing.found.len() == limit {
                listing.is_cut = true;
                return ControlFlow::Break(Ok(()));
            }
            event.object.take_if(|_| !with_objects);
            match result_of(&resource, event, said) {
                Ok(Some(listed)) => listing.found.push(listed),
                Ok(None) => listing.has_gaps = true,
                Err(failure) => return ControlFlow::Break(Err(failure)),
            }
            ControlFlow::Continue(())
        };
        let broken_off = self.session.ask_until(Call::LIST, message, receive).await?;
        broken_off.unwrap_or(Ok(())).map(|()| listing)
    }
}

/// An event that has only warnings has no result.
fn result_of(
    resource: &Codec<'_>,
    event: wire::ListEvent,
    said: &mut Said,
) -> Result<Option<Listed>, Failure> {
    said.note(&event.diagnostics)?;
    match resource.decode_identity(event.identity)? {
        Some(identity) => Ok(Some(Listed {
            display_name: String::from_utf8_lossy(&event.display_name).into_owned(),
            identity,
            object: resource.decode(event.object)?,
        })),
        None if !event.diagnostics.is_empty() => Ok(None),
        None => {
            let detail = format!("A result for {} has no identity.", resource.type_name());
            Err(Complaint::error("Failed to list resources", detail).into())
        }
    }
}
