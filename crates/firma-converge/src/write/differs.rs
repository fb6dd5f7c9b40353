//! Results that are not what was planned.

use std::time::Duration;

use firma_provider::contract::check_compatible;
use firma_provider::{Applied, ApplyRequest, Cause, IdSource, Notice, Repair, Verdict};

use super::mismatch::{self, Mismatch};
use crate::call::Call;
use crate::call::wait::Wait;
use crate::values::likeness::alike;

/// Reads until the object is as planned, as far as lag can explain that it is not. What remains
/// stands as the result, and is noted for later runs.
pub(super) async fn check(call: &Call<'_>, request: ApplyRequest<'_>, applied: Applied) -> Applied {
    let (planned, result) = (&request.planned.value, &applied.object.value);
    let is_checked = !call.recipes.local && !applied.complaints.has_errors();
    if !is_checked || planned.is_null() || result.is_null() || !result.is_wholly_known() {
        return applied;
    }
    let mut outcome = Outcome {
        call,
        request,
        mismatches: mismatch::find(call, request, &applied).await,
        applied,
    };
    // Boxed, so that a healthy write's future stays small.
    if outcome.budget().is_some() && !Box::pin(outcome.read_on()).await {
        // Nothing has shown that these differences last.
        outcome.mismatches.retain(|it| it.budget.is_none());
    }
    let mut notes = Vec::from_iter(outcome.mismatches.into_iter().filter_map(|it| it.note));
    if outcome.applied.legacy {
        let mut echoed = mismatch::echoed(call, request);
        echoed.retain(|it| notes.iter().all(|seen| seen.name != it.name));
        notes.extend(echoed);
    }
    (call.shared.journal).set_unkept(call.operation.address(), notes);
    outcome.applied
}

/// The result of a write, as far as reads have mended it.
struct Outcome<'a> {
    call: &'a Call<'a>,
    request: ApplyRequest<'a>,
    applied: Applied,
    mismatches: Vec<Mismatch>,
}

impl Outcome<'_> {
    fn budget(&self) -> Option<Duration> {
        self.mismatches.iter().filter_map(|it| it.budget).max()
    }

    /// Reads until nothing is left to wait for, or the budget is spent. False if the run was
    /// interrupted, or the last read did not find the object.
    async fn read_on(&mut self) -> bool {
        let call = self.call;
        // Some creates answer with less than their provider's read tells. That needs no wait.
        if self.applied.legacy && self.request.prior.value.is_null() {
            self.read().await;
        }
        let Some(budget) = self.budget() else {
            return true;
        };
        let mut wait = Wait::begin(call, Cause::ResultDiffers, budget);
        let awaited = self.mismatches.iter().filter(|it| it.budget.is_some());
        let attributes = awaited.map(|it| it.name.to_string()).collect();
        call.operation.tell(Notice::Awaited { attributes });
        let mut is_found = false;
        while self.budget().is_some() && wait.pause().await {
            is_found = self.read().await;
        }
        if self.is_settled() {
            wait.settled(Repair::Confirmed(IdSource::Provider));
            self.applied.verdict = Verdict::Repaired;
        } else {
            wait.gave_up();
        }
        is_found && !call.is_interrupted().await
    }

    /// The engine does not hold a repaired result to its plan, so only the legacy SDK's may differ.
    fn is_settled(&self) -> bool {
        let (planned, result) = (&self.request.planned.value, &self.applied.object.value);
        match self.applied.legacy {
            true => self.budget().is_none(),
            false => check_compatible(self.call.block(), planned, result).is_empty(),
        }
    }

    /// Reads once, and tells whether that found the object.
    async fn read(&mut self) -> bool {
        let (call, before) = (self.call, &self.applied.object);
        let reply = call
            .unless_interrupted(call.read(call.provider, before))
            .await;
        let Some(object) = reply
            .and_then(|it| it.value)
            .filter(|it| !it.value.is_null())
        else {
            return false;
        };
        let is_unchanged = |mismatch: &Mismatch| {
            let [old, new] = [before, &object].map(|it| it.value.get(&mismatch.name));
            old.zip(new).is_some_and(|(old, new)| alike(old, new))
        };
        // The legacy SDK's answer to a write keeps the nulls of the plan, and a read does not.
        if !(self.applied.legacy && self.mismatches.iter().all(is_unchanged)) {
            self.applied.object = object;
            self.mismatches = mismatch::find(call, self.request, &self.applied).await;
        }
        true
    }
}
