//! Takes up the writes that an earlier run left unsettled, each just before its instance is planned.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_journal::{id_of, likeness};
use firma_provider::Recovered;
use firma_state::StoredObject;
use firma_syntax::{Diagnostic, Diagnostics};

use super::Planner;
use super::prior::Prior;
use crate::eval::BlockInstance;
use crate::instance::Instance;
use crate::{Action, Plan, PlanMode};

/// An object that an earlier run created, and that no state holds yet.
#[derive(Debug)]
pub struct Found {
    /// Its instance, before any `moved` block.
    pub address: ResourceInstance,
    /// Who made it.
    pub provider: ProviderConfig,
    /// The object.
    pub object: StoredObject,
    /// It may be the same remote thing as an object of the state, and so must stay out of it.
    pub may_be_duplicate: bool,
}

/// Why nothing may be written to each of some instances.
pub type Doubts = BTreeMap<ResourceInstance, Diagnostics>;

/// What has come of the unsettled writes.
#[derive(Default)]
pub(crate) struct Recovery {
    pub(crate) found: RefCell<Vec<Found>>,
    pub(crate) doubts: RefCell<Doubts>,
    /// The found objects that nobody has vouched for, each with the address under which it was
    /// written and the error for deleting it.
    guesses: RefCell<BTreeMap<ResourceInstance, (ResourceInstance, Diagnostics)>>,
}

impl Recovery {
    /// Keeps out of the state each guess that `plan` would delete, and puts it in doubt. With no
    /// plan, any might be deleted by the next one.
    pub(crate) fn withdraw_guesses(&self, plan: Option<&Plan>) {
        let (mut guesses, mut withdrawn) = (self.guesses.take(), BTreeSet::new());
        let changes = plan.iter().flat_map(|plan| &plan.changes);
        for change in changes.filter(|it| it.action.deletes() && it.deposed.is_none()) {
            if let Some((written_as, errors)) = guesses.remove(&change.address) {
                let mut doubts = self.doubts.borrow_mut();
                doubts
                    .entry(change.address.clone())
                    .or_default()
                    .extend(errors);
                withdrawn.insert(written_as);
            }
        }
        if plan.is_none() {
            withdrawn.extend(guesses.into_values().map(|(written_as, _)| written_as));
        }
        (self.found.borrow_mut()).retain(|it| !withdrawn.contains(&it.address));
    }
}

impl Planner<'_> {
    /// Settles the instance's unsettled writes, under each address that it has had. A doubt does
    /// not stop the planning, so that one run finds all that can be found.
    pub(super) async fn recover(
        &self,
        instance: &Instance<'_>,
    ) -> Result<Option<Prior>, Diagnostics> {
        let unsettled = self.unsettled.borrow_mut().remove(&instance.address);
        let mut prior = None;
        for (written_as, provider) in unsettled.unwrap_or_default() {
            prior = (self.recover_as(instance, written_as, provider).await?).or(prior);
        }
        Ok(prior)
    }

    async fn recover_as(
        &self,
        instance: &Instance<'_>,
        written_as: ResourceInstance,
        provider: ProviderConfig,
    ) -> Result<Option<Prior>, Diagnostics> {
        let earlier = instance.under(written_as.clone());
        let reply = earlier.client().recover(&earlier).await;
        if let Err(errors) = instance.heed(&reply.complaints) {
            let mut doubts = self.recovery.doubts.borrow_mut();
            doubts
                .entry(instance.address.clone())
                .or_default()
                .extend(errors);
        }
        let (known, stored) = match reply.value {
            None | Some(Recovered::Nothing) => return Ok(None),
            Some(Recovered::Created {
                object,
                dependencies,
                sensitive_paths,
                tainted,
                if_deleted,
            }) => {
                let known = instance.known(object, &sensitive_paths);
                let mut stored = instance.store(&known)?;
                stored.dependencies = dependencies.into();
                // Nothing shows that its provisioners have run.
                stored.tainted = tainted || instance.is_provisioned();
                if let Some(Err(errors)) = if_deleted.map(|it| instance.heed(&(*it).into())) {
                    let guess = (written_as.clone(), errors);
                    (self.recovery.guesses.borrow_mut()).insert(instance.address.clone(), guess);
                }
                let may_be_duplicate = self.may_be_duplicate(instance, &written_as, &stored);
                self.recovery.found.borrow_mut().push(Found {
                    address: written_as,
                    provider: self.spelling.spell(&provider),
                    object: stored.clone(),
                    may_be_duplicate,
                });
                if may_be_duplicate {
                    instance.run.report(Some(duplicate_warning(instance)));
                    return Ok(None);
                }
                instance.run.report(instance.actions_missed());
                stored.dependencies = self.moves.follow(&stored.dependencies);
                self.state.borrow_mut().depose(&instance.address);
                (known, stored)
            }
        };
        let stored = self.keep(instance, stored);
        Ok(Some(Prior { known, stored }))
    }

    /// Whether taking up `found` would have the plan delete it or another object, though the two
    /// may be one remote thing under two ids.
    fn may_be_duplicate(
        &self,
        instance: &Instance<'_>,
        written_as: &ResourceInstance,
        found: &StoredObject,
    ) -> bool {
        let Some(predecessors) = self.options.predecessors.get(written_as) else {
            return false;
        };
        let (state, address) = (self.state.borrow(), &instance.address);
        if let Some(current) = state.current(address) {
            return !predecessors.contains(&id_of(current));
        }
        let is_leftover =
            !instance.run.destroying && BlockInstance::of(instance.run, address).is_none();
        let Some(own) = likeness(found).filter(|_| is_leftover) else {
            return false;
        };
        state.instances().any(|(other, _, objects)| {
            other.resource.type_name == address.resource.type_name
                && other.resource.mode == address.resource.mode
                && objects.current.as_deref().and_then(likeness).as_ref() == Some(&own)
        })
    }
}

fn duplicate_warning(instance: &Instance<'_>) -> Diagnostic {
    let detail = "An earlier run's create has made one, and the state has since got another. The \
                  two can be one remote thing under two ids, so neither is deleted.";
    Diagnostic::warning(format!("{instance} may have a second object"), detail)
        .hint("\"firma journal\" tells how to settle it.")
}

/// Whether an apply of `plan` has other work than the instances in doubt, and can safely do it. A
/// deletion could be the first half of a replacement whose second half a doubt holds back, or take
/// away what an object in doubt rests on.
pub(crate) fn can_go_on(plan: &Plan, doubts: &Doubts) -> bool {
    let mut others = plan
        .changes
        .iter()
        .filter(|it| !doubts.contains_key(&it.address));
    plan.mode == PlanMode::Normal
        && !plan.changes.iter().any(|change| change.action.deletes())
        && others.any(|change| matches!(change.action, Action::Create | Action::Update))
}

/// Says before the approval that an apply will do less than its plan shows.
pub(crate) fn warning(doubts: &Doubts) -> Diagnostic {
    let names: String = doubts.keys().map(|it| format!("\n  {it}")).collect();
    let detail = format!(
        "The apply leaves out these instances and all that depends on them, and ends with an \
         error that tells how to settle each:{names}"
    );
    Diagnostic::warning("Some writes of an earlier run are unsettled", detail)
}
