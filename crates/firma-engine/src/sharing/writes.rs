//! Makes writes and deletions in the way that ownership asks for.

use firma_converge::ownership::{
    ApplyClaims, Deletion, Ledger, Participant, Share, SharedWrite, WriteValues,
};
use firma_provider::{Applied, ApplyRequest, Complaints, Object, ReadRequest, Verdict, contract};
use firma_state::{State, StoredObject};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;

use super::participants;
use crate::objects::{Call, Configuration, Instance, Known, storage, writing};
use crate::pass::Pass;
use crate::plan::Plan;
use crate::schedule::NoSlot;

/// Stands between an apply and its providers. What takes part in no collection passes through.
pub(crate) struct Sharing<'a> {
    claims: Option<ApplyClaims>,
    prior_state: &'a State,
}

impl<'a> Sharing<'a> {
    /// Refuses a plan that shows only each block's own members, if the rest could not be kept.
    pub(crate) fn new(pass: &Pass<'_>, plan: &'a Plan) -> Result<Self, Diagnostic> {
        if let Some(ledger) = plan.claims.as_ref().filter(|it| it.is_contested()) {
            check_recipes(pass, plan, ledger)?;
        }
        let is_partial = plan.is_partial() || !plan.waiting.is_empty();
        Ok(Self {
            claims: (plan.claims.clone()).map(|it| ApplyClaims::new(it, is_partial)),
            prior_state: &plan.prior_state,
        })
    }

    /// Makes a create or an update, and returns the instance's own part of the result.
    pub(crate) async fn write(
        &self,
        instance: &Instance<'_>,
        prior: &Known,
        config: &Configuration,
        planned: &Known,
    ) -> (Known, Diagnostics) {
        let participant = match prior.value.is_null() {
            true => participants::whole(instance),
            false => participants::of(instance),
        };
        let Some(share) = self.share(instance, participant) else {
            return writing::send(instance, prior, config, planned, &Value::clone).await;
        };
        let own = WriteValues {
            prior: prior.value.clone(),
            config: config.value.clone(),
            planned: planned.value.clone(),
        };
        let call = Call::new(instance);
        let mut write = share.begin_write(&call, own).await;
        let mut live = None;
        if write.needs_read() {
            match read(&call, &prior.object).await {
                Ok(object) => live = Some(object),
                Err(errors) => return (prior.with_value(write.failed(None)), errors),
            }
        }
        let whole = write.prepare(&call, live.as_ref());
        let (from, to) = (
            prior.with_value(whole.prior),
            planned.with_value(whole.planned),
        );
        let config = Configuration {
            value: whole.config,
            sensitive: config.sensitive.clone(),
        };
        let sent_part = |object: &Value| write.sent_part(object);
        let (result, errors) = writing::send(instance, &from, &config, &to, &sent_part).await;
        if errors.has_errors() {
            return (result.with_value(write.failed(Some(&result.value))), errors);
        }
        let own = write.succeeded(&result.value);
        // The object itself is whole, so it is not tainted and holds nothing back.
        let checked = check_others(instance, &write, &result).await;
        instance.pass.eval.report(checked.err().unwrap_or_default());
        (result.with_value(own), errors)
    }

    /// Whether an update that has turned out to change nothing can be left out.
    pub(crate) async fn is_intact(
        &self,
        instance: &Instance<'_>,
        prior: &Known,
        config: &Configuration,
    ) -> bool {
        let Some(share) = self.share(instance, participants::of(instance)) else {
            return true;
        };
        let call = Call::new(instance);
        share.is_intact(&call, &prior.value, &config.value).await
    }

    /// `own` for the state, with the members that it keeps until another block has stored them.
    pub(crate) fn store(
        &self,
        instance: &Instance<'_>,
        own: &Known,
        config: &Configuration,
    ) -> Result<StoredObject, Diagnostic> {
        let share = self.share(instance, participants::of(instance));
        let held = share.map(|it| own.with_value(it.held(&own.value, &config.value)));
        storage::store(instance, held.as_ref().unwrap_or(own))
    }

    /// Makes the deletion that `request` asks for, as far as no other block keeps its members.
    pub(crate) async fn delete(
        &self,
        call: &Call<'_>,
        request: ApplyRequest<'_>,
    ) -> Result<Applied, Diagnostics> {
        let instance = call.instance;
        let Some(share) = self.share(instance, participants::whole(instance)) else {
            return Ok(instance.client().apply(call, request).await);
        };
        let whole = |prior: &Value| with_value(request.prior, prior);
        let read = async |prior: &Value| read(call, &whole(prior)).await;
        let send = async |prior: &Value, deletion: &Deletion| {
            let prior = &whole(prior);
            send_deletion(call, deletion, ApplyRequest { prior, ..request }).await
        };
        share.delete(call, &request.prior.value, read, send).await
    }

    fn share(
        &self,
        instance: &Instance<'_>,
        participant: Option<Participant>,
    ) -> Option<Share<'_>> {
        let (state, address) = (self.prior_state, &instance.address);
        // In the prior state, an object that this apply has deposed is still the current one.
        let stored = || {
            let stored = state.object(address, instance.deposed.as_ref());
            let stored = stored.or_else(|| state.current(address))?;
            stored.decode(&instance.schema).ok()
        };
        Some(self.claims.as_ref()?.share(participant?, stored))
    }
}

fn check_recipes(pass: &Pass<'_>, plan: &Plan, ledger: &Ledger) -> Result<(), Diagnostic> {
    if pass.settings.ownership.is_none() {
        return Err(Ledger::needs_convergence());
    }
    let existing = plan.changes.iter().filter(|it| !it.before.is_null());
    for change in existing.filter(|it| it.deposed.is_none()) {
        let instance = Instance::stored(pass, change.address.clone(), &change.provider, &NoSlot);
        if let Some(participant) = instance.ok().and_then(|it| participants::whole(&it)) {
            ledger.check_recipes(&participant, &change.before)?;
        }
    }
    Ok(())
}

/// The answer to a write may leave out members, so one counts as missing only if a read agrees.
async fn check_others(
    instance: &Instance<'_>,
    write: &SharedWrite<'_>,
    result: &Known,
) -> Result<(), Diagnostics> {
    if write.missing_in(&result.value).is_none() {
        return Ok(());
    }
    let error = write.missing_in(&read(&Call::new(instance), &result.object).await?);
    error.map_or(Ok(()), |it| Err(instance.about(it).into()))
}

/// Answers as the provider would have answered `request`.
async fn send_deletion(call: &Call<'_>, deletion: &Deletion, request: ApplyRequest<'_>) -> Applied {
    let client = call.instance.client();
    let complaints = match deletion {
        Deletion::Delete(rest) => {
            let prior = &with_value(request.prior, rest);
            return client.apply(call, ApplyRequest { prior, ..request }).await;
        }
        Deletion::Shrink { from, to } => {
            let update = ApplyRequest {
                prior: &with_value(request.prior, from),
                planned: &with_value(request.prior, to),
                config: to,
                ..request
            };
            client.apply(call, update).await.complaints
        }
        Deletion::Forget => Complaints::default(),
    };
    let object = match complaints.has_errors() {
        true => request.prior,
        false => request.planned,
    };
    Applied {
        object: object.clone(),
        complaints,
        legacy: false,
        verdict: Verdict::Answered,
    }
}

fn with_value(object: &Object, value: &Value) -> Object {
    Object {
        value: value.clone(),
        ..object.clone()
    }
}

/// The object with all members that it has now. If it is gone, its write will say so.
async fn read(call: &Call<'_>, current: &Object) -> Result<Value, Diagnostics> {
    let instance = call.instance;
    let request = ReadRequest {
        type_name: instance.type_name(),
        current,
    };
    let reply = instance.client().read(call, request).await;
    let live = instance.accept(reply)?.value;
    Ok(match live.is_null() {
        true => current.value.clone(),
        false => contract::normalize_legacy(instance.layout(), &live),
    })
}
