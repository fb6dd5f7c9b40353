//! Plans an instance that the configuration declares.

use firma_config::address::Mode;
use firma_state::StoredObject;
use firma_syntax::{Diagnostics, Severity};
use firma_value::Value;

use super::prior::Prior;
use super::worksheet::Worksheet;
use super::{data, minimal, observed, triggers};
use crate::objects::{
    Configuration, Declared, Instance, Proposal, proposal, provisioners, storage, unkept,
};
use crate::plan::{Action, Change, Goal, Identities, Reason};

pub(super) async fn plan(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
) -> Result<(), Diagnostics> {
    let instance = &declared.instance;
    let goal = &sheet.request.goal;
    if goal.destroys() || !sheet.coverage.covers(instance.pass, &instance.address) {
        declared.set_value(observed::look_at(sheet, declared).await?);
        return Ok(());
    }
    let converges = matches!(goal, Goal::Converge { .. });
    let change = match declared.resource.address.resource.mode {
        Mode::Managed if converges => plan_managed(sheet, declared).await?,
        Mode::Managed => match observed::observe(sheet, declared).await? {
            Some(change) => change,
            None => {
                declared.set_value(Value::dynamic());
                return Ok(());
            }
        },
        _ => data::plan(sheet, declared).await?,
    };
    let value = change.after.clone();
    if let Some(claims) = sheet.claims {
        claims.note_unknowns(instance, &value);
    }
    if change.action != Action::NoOp && converges {
        sheet.decisions.borrow_mut().mark_pending(declared.block);
    }
    if change.action.creates() {
        sheet.decisions.borrow_mut().mark_created(declared.block);
        provisioners::foresee(instance, &declared.scope)?;
    }
    sheet.add(instance, change)?;
    declared.conclude(value)
}

async fn plan_managed(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
) -> Result<Change, Diagnostics> {
    let instance = &declared.instance;
    let may_spare = minimal::may_spare(sheet, instance);
    let refresh = !may_spare && sheet.is_due(&instance.address, false);
    let mut prior = sheet.load(instance, refresh).await?;
    declared.check_preconditions()?;
    let config = declared.configuration()?;
    config.validate(instance).await?;
    let mut unchanged = None;
    if let Some(stored) = prior.as_ref().filter(|_| may_spare) {
        unchanged = Box::pin(minimal::unchanged(sheet, declared, stored, &config)).await?;
        if unchanged.is_none() {
            prior = Box::pin(sheet.load(instance, true)).await?;
        }
    }
    let prior = match prior {
        None => sheet.import(instance, &config.sensitive).await?,
        prior => prior,
    };

    let Some(claims) = sheet.claims else {
        return plan_object(sheet, declared, prior, &config, unchanged).await;
    };
    let live = prior.as_ref().map(|it| it.known.value.clone());
    let own = prior.map(|Prior { known, stored }| {
        let known = claims.own_part(instance, known, Some(&config.value));
        known.map(|known| Prior { known, stored })
    });
    let change = plan_object(sheet, declared, own.transpose()?, &config, unchanged).await?;
    claims.declare(instance, live.as_ref(), &config.value, &change);
    Ok(change)
}

/// With `unchanged`, the provider has been asked already.
async fn plan_object(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
    prior: Option<Prior>,
    config: &Configuration,
    unchanged: Option<Proposal>,
) -> Result<Change, Diagnostics> {
    let instance = &declared.instance;
    let is_triggered = triggers::is_triggered(sheet, declared, prior.is_some())?;
    let triggered = is_triggered.then_some(Reason::ReplaceByTriggers);
    let Some(prior) = prior else {
        // Terraform gives this reason even where there is nothing to replace.
        return Ok(Change {
            reason: triggered,
            ..plan_new(sheet, instance, config).await?
        });
    };
    let change = if let Some(proposal) = unchanged {
        change_by(sheet, instance, &prior, proposal, None)
    } else if prior.stored.tainted {
        remark_if_whole(sheet, instance, &prior, config).await;
        let new = plan_new(sheet, instance, config).await?;
        Change {
            identities: Identities {
                before: prior.known.object.identity.clone(),
                ..new.identities
            },
            action: proposal::replacement(instance),
            reason: triggered.or(Some(Reason::ReplaceBecauseTainted)),
            before: prior.known.value.clone(),
            ..new
        }
    } else {
        let is_requested = sheet.request.replaces(&instance.address);
        let forced = triggered.or(is_requested.then_some(Reason::ReplaceByRequest));
        let change = plan_existing(sheet, instance, &prior, config, forced).await?;
        match (sheet.claims).is_some_and(|it| it.must_replace(instance, &change)) {
            true => {
                let forced = Some(Reason::ReplaceBecauseCannotUpdate);
                plan_existing(sheet, instance, &prior, config, forced).await?
            }
            false => change,
        }
    };
    unkept::warn_of_repeats(instance, config, &change);
    if !change.action.is_replace() {
        triggers::warn_of_new_triggers(sheet, declared);
    }

    // What an object really depends on changes only when the object does, unless it is
    // already what the configuration asks for.
    let dependencies = match change.action {
        Action::NoOp => &declared.resource.dependencies,
        _ => &prior.stored.dependencies,
    };
    let stored = StoredObject {
        dependencies: dependencies.clone(),
        create_before_destroy: instance.creates_first(),
        skip_destroy: instance.skips_destroy(),
        ..(*prior.stored).clone()
    };
    sheet.state.keep(instance, stored);
    Ok(change)
}

async fn plan_new(
    sheet: &Worksheet<'_>,
    instance: &Instance<'_>,
    config: &Configuration,
) -> Result<Change, Diagnostics> {
    let proposal = proposal::propose(instance, &instance.nothing(), config, false).await?;
    let (before, after) = (instance.null(), proposal.planned.value.clone());
    Ok(Change {
        identities: storage::identities(instance, None, Some(&proposal.planned)),
        private: proposal.planned.object.private,
        ..sheet.change(instance, Action::Create, before, after)
    })
}

pub(super) async fn plan_existing(
    sheet: &Worksheet<'_>,
    instance: &Instance<'_>,
    prior: &Prior,
    config: &Configuration,
    forced: Option<Reason>,
) -> Result<Change, Diagnostics> {
    let proposal = proposal::propose(instance, &prior.known, config, forced.is_some()).await?;
    Ok(change_by(sheet, instance, prior, proposal, forced))
}

fn change_by(
    sheet: &Worksheet<'_>,
    instance: &Instance<'_>,
    prior: &Prior,
    proposal: Proposal,
    forced: Option<Reason>,
) -> Change {
    let (action, before) = (proposal.action, prior.known.value.clone());
    let identities = storage::identities(instance, Some(&prior.known), Some(&proposal.planned));
    let (after, private) = match action {
        Action::NoOp => (before.clone(), Vec::new()),
        _ => (proposal.planned.value, proposal.planned.object.private),
    };
    let reason = forced.unwrap_or(Reason::ReplaceBecauseCannotUpdate);
    Change {
        reason: action.is_replace().then_some(reason),
        requires_replace: proposal.requires_replace,
        private,
        identities,
        ..sheet.change(instance, action, before, after)
    }
}

/// Terraform taints an object that it made but could not read back, though nothing is wrong
/// with it. Only the user knows whether that is the case here.
async fn remark_if_whole(
    sheet: &Worksheet<'_>,
    instance: &Instance<'_>,
    prior: &Prior,
    config: &Configuration,
) {
    if !sheet.refreshes
        || provisioners::has_any(instance)
        || !proposal::propose(instance, &prior.known, config, false)
            .await
            .is_ok_and(|it| it.action == Action::NoOp)
    {
        return;
    }
    let detail = format!(
        "{instance} is tainted, so the plan replaces it. \
         Yet it exists, and has all the values that its block asks for."
    );
    let mut warning = instance.error("A tainted object reads back whole", detail);
    warning.severity = Severity::Warning;
    let hint =
        format!("If only the read after its creation failed, keep it: firma untaint '{instance}'");
    instance.pass.eval.report([warning.hint(hint)]);
}
