//! Plans the deletion of stored objects that no declared instance accounts for.

use firma_config::Repetition;
use firma_config::address::{InstanceKey, Mode};
use firma_syntax::Diagnostics;

use super::observed;
use super::prior::Prior;
use super::removals::{SparedBy, spared_by};
use super::work::{Undeclared, Work};
use super::worksheet::Worksheet;
use crate::graph::Targets;
use crate::objects::{Instance, proposal, storage};
use crate::pass::Pass;
use crate::plan::{Action, Change, Goal, Reason};

/// The work for each current object that has no change yet. Data sources simply leave the state.
pub(super) fn current(sheet: &Worksheet<'_>, pass: &Pass<'_>) -> Vec<Work> {
    let (mut work, backlog) = (Vec::new(), sheet.backlog.borrow());
    let held = Targets::new(backlog.held());
    for (address, provider) in sheet.candidates() {
        let is_planned = sheet.decisions.borrow().change_of(&address).is_some();
        let waits = || held.contains(&address) || backlog.leftovers.contains(&address);
        if is_planned || waits() || !sheet.coverage.covers(pass, &address) {
            continue;
        }
        match address.resource.mode {
            Mode::Managed => work.push(Work::undeclared(
                address,
                provider,
                Undeclared::Leftover(None),
            )),
            _ => sheet.state.remove_instance(&address),
        }
    }
    work
}

/// The work for each deposed object.
pub(super) fn deposed(sheet: &Worksheet<'_>, pass: &Pass<'_>) -> Vec<Work> {
    let (mut work, backlog) = (Vec::new(), sheet.backlog.borrow());
    for (address, provider, instance) in sheet.state.view().instances() {
        let keys = instance.deposed.keys();
        let keys = keys.filter(|key| !backlog.deposed.contains(&(address.clone(), (*key).clone())));
        for key in keys.filter(|_| sheet.coverage.covers(pass, &address)) {
            let deposed = Undeclared::Leftover(Some(key.clone()));
            work.push(Work::undeclared(address.clone(), provider.clone(), deposed));
        }
    }
    work
}

/// Plans the end of an object that no instance accounts for.
pub(super) async fn plan(
    sheet: &Worksheet<'_>,
    instance: &Instance<'_>,
) -> Result<(), Diagnostics> {
    let change = match (&sheet.request.goal, spared_by(sheet, instance)) {
        (Goal::Refresh | Goal::Import { .. } | Goal::Invoke(_), _) => {
            let prior = sheet.prior(instance).await?;
            prior.map(|it| observed::unchanged(sheet, instance, it.known.value))
        }
        // An object that is only forgotten is not read, so it need not be within reach.
        (Goal::Converge { .. } | Goal::Destroy, Some(by)) => {
            let prior = sheet.load(instance, false).await?;
            if let Some(claims) = sheet.claims {
                claims.retire(instance, prior.as_ref().map(|it| &it.known.value));
            }
            prior.map(|Prior { known, .. }| Change {
                reason: match by {
                    SparedBy::Configuration => why_deleted(sheet, instance),
                    SparedBy::State => Some(Reason::ForgetBecauseOfState),
                },
                identities: storage::identities(instance, Some(&known), None),
                ..sheet.change(instance, Action::Forget, known.value, instance.null())
            })
        }
        (Goal::Converge { .. } | Goal::Destroy, None) => {
            return plan_deletion(sheet, instance).await;
        }
    };
    change.map_or(Ok(()), |it| sheet.add(instance, it))
}

async fn plan_deletion(sheet: &Worksheet<'_>, instance: &Instance<'_>) -> Result<(), Diagnostics> {
    let refreshed = sheet
        .decisions
        .borrow()
        .bystanders
        .get(&instance.address)
        .cloned();
    let known = match refreshed.filter(|_| instance.deposed.is_none()) {
        Some(known) => Some(known).filter(|it| it.value.is_known()),
        None => sheet.prior(instance).await?.map(|prior| prior.known),
    };
    if let Some(claims) = sheet.claims {
        claims.retire(instance, known.as_ref().map(|it| &it.value));
    }
    let known = match (known, sheet.claims) {
        (Some(known), Some(claims)) => claims.own_part(instance, known, None)?,
        (Some(known), None) => known,
        (None, _) => return Ok(()),
    };
    let change = Change {
        private: proposal::propose_deletion(instance, &known).await?,
        reason: why_deleted(sheet, instance),
        identities: storage::identities(instance, Some(&known), None),
        ..sheet.change(instance, Action::Delete, known.value, instance.null())
    };
    sheet.add(instance, change)
}

fn why_deleted(sheet: &Worksheet<'_>, instance: &Instance<'_>) -> Option<Reason> {
    let address = &instance.address;
    if sheet.request.goal.destroys() || instance.deposed.is_some() {
        return None;
    }
    let Some(resource) = instance.resource else {
        return Some(match sheet.origins.contains_key(address) {
            true => Reason::DeleteBecauseNoMoveTarget,
            false => Reason::DeleteBecauseNoResourceConfig,
        });
    };
    Some(match (&resource.block.repetition, &address.key) {
        _ if instance.pass.eval.frame(&address.module).is_none() => Reason::DeleteBecauseNoModule,
        (Repetition::Count(_), Some(InstanceKey::Int(_))) => Reason::DeleteBecauseCountIndex,
        (Repetition::ForEach(_), Some(InstanceKey::Str(_))) => Reason::DeleteBecauseEachKey,
        (Repetition::Enabled(_), None) => Reason::DeleteBecauseEnabledFalse,
        _ => Reason::DeleteBecauseWrongRepetition,
    })
}
