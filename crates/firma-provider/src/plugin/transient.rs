//! The calls about ephemeral resources and actions, of which no state holds anything.

use std::time::{Duration, SystemTime};

use firma_config::address::Mode;

use super::codec::{self, Codec};
use super::provider::Plugin;
use super::said::{Failure, Said};
use super::wire::{self, Call};
use crate::{BlockRequest, Complaint, Lease, Opened};

impl Plugin {
    pub(super) async fn open(
        &self,
        request: BlockRequest<'_>,
        said: &mut Said,
    ) -> Result<Opened, Failure> {
        let codec = self.codec(Mode::Ephemeral, request.type_name).await?;
        let request = message(&codec, request)?;
        let response: wire::OpenResponse = self.session.ask(Call::OPEN_EPHEMERAL, request).await?;
        said.note(&response.diagnostics)?;
        codec.refuse_deferral(response.deferred)?;
        Ok(Opened {
            value: codec.decode(response.result)?,
            lease: Lease::new(response.private, response.renew_at.and_then(time)),
        })
    }

    pub(super) async fn renew(
        &self,
        type_name: &str,
        lease: &Lease,
        said: &mut Said,
    ) -> Result<Lease, Failure> {
        let request = about(type_name, lease);
        let response: wire::RenewResponse =
            self.session.ask(Call::RENEW_EPHEMERAL, request).await?;
        said.note(&response.diagnostics)?;
        Ok(Lease::new(
            response.private,
            response.renew_at.and_then(time),
        ))
    }

    pub(super) async fn release(
        &self,
        type_name: &str,
        lease: &Lease,
        said: &mut Said,
    ) -> Result<(), Failure> {
        let request = about(type_name, lease);
        let response: wire::DiagnosticsResponse =
            self.session.ask(Call::CLOSE_EPHEMERAL, request).await?;
        said.note(&response.diagnostics)
    }

    pub(super) async fn rehearse(
        &self,
        request: BlockRequest<'_>,
        said: &mut Said,
    ) -> Result<(), Failure> {
        let codec = self.codec(Mode::Action, request.type_name).await?;
        let request = message(&codec, request)?;
        let response: wire::PlanActionResponse =
            self.session.ask(Call::PLAN_ACTION, request).await?;
        said.note(&response.diagnostics)?;
        Ok(codec.refuse_deferral(response.deferred)?)
    }

    pub(super) async fn invoke(
        &self,
        request: BlockRequest<'_>,
        progress: &dyn Fn(String),
        said: &mut Said,
    ) -> Result<(), Failure> {
        let codec = self.codec(Mode::Action, request.type_name).await?;
        let request = message(&codec, request)?;
        let mut is_complete = false;
        let receive = |event: wire::ActionEvent| {
            if let Some(wire::Progress { message }) = event.progress {
                progress(String::from_utf8_lossy(&message).into_owned());
            }
            if let Some(completed) = event.completed {
                said.0.extend(codec::complaints(&completed.diagnostics));
                is_complete = true;
            }
        };
        let turn = self.session.write_turn().await?;
        let ended = turn.invoke(request, receive).await;
        if is_complete {
            return Ok(());
        }
        let mut complaint = ended.err().unwrap_or_else(|| {
            Complaint::error(
                "Plugin error",
                "The provider never said that the action ended.",
            )
        });
        complaint.detail +=
            "\n\nThe action may have run, in part or in full. It is not sent again.";
        Err(complaint.into())
    }
}

fn message(codec: &Codec<'_>, request: BlockRequest<'_>) -> Result<wire::BlockRequest, Complaint> {
    Ok(wire::BlockRequest {
        type_name: codec.type_name(),
        config: codec.encode(request.config)?,
    })
}

fn about(type_name: &str, lease: &Lease) -> wire::LeaseRequest {
    wire::LeaseRequest {
        type_name: type_name.to_owned(),
        private: lease.private.clone(),
    }
}

/// A time before 1970 is how Go spells no time at all.
fn time(stamp: wire::Timestamp) -> Option<SystemTime> {
    let seconds = Duration::from_secs(stamp.seconds.try_into().ok()?);
    let nanos = Duration::from_nanos(stamp.nanos.try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(seconds.checked_add(nanos)?)
}
