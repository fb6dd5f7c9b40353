//! Takes up the writes that an earlier run left unsettled, each just before its instance is
//! planned.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_journal::{Journal, id_of, likeness};
use firma_provider::Recovered;
use firma_state::{State, StoredObject};
use firma_syntax::{Diagnostic, Diagnostics, Severity};

use super::attempt::Planned;
use super::prior::{Prior, PriorState};
use super::request::Request;
use super::rounds::shields::Doubt;
use crate::eval::BlockInstance;
use crate::moves::Moves;
use crate::objects::{Call, Instance, actions, provisioners, storage};
use crate::plan::{Plan, PlanMode};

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

/// The unsettled writes of one plan, through all attempts at it.
pub(super) struct Recovery<'a> {
    request: &'a Request,
    moves: &'a Moves<'a>,
    /// Those that have not been recovered yet, by the address that they have now.
    unsettled: RefCell<BTreeMap<ResourceInstance, Vec<(ResourceInstance, ProviderConfig)>>>,
    findings: RefCell<Findings>,
}

/// What has come of the unsettled writes.
#[derive(Default)]
struct Findings {
    found: Vec<Found>,
    /// Why nothing may be written to each of some instances.
    doubts: BTreeMap<ResourceInstance, Diagnostics>,
    /// The found objects that nobody has vouched for, each with the address under which it was
    /// written and the error for deleting it.
    guesses: BTreeMap<ResourceInstance, (ResourceInstance, Diagnostics)>,
    /// The addresses under which the guesses that are now in doubt were written.
    doubted: Vec<ResourceInstance>,
}

impl Findings {
    fn doubt(&mut self, address: &ResourceInstance, errors: Diagnostics) {
        (self.doubts.entry(address.clone()).or_default()).extend(errors);
    }

    /// Keeps out of the state each guess that `plan` would delete, and puts it in doubt. With no
    /// plan, any might be deleted by the next one. Gives the instances that it has put in doubt.
    fn withdraw_guesses(&mut self, plan: Option<&Plan>) -> Vec<ResourceInstance> {
        let mut doubted = Vec::new();
        let (mut guesses, mut withdrawn) = (std::mem::take(&mut self.guesses), BTreeSet::new());
        let changes = plan.iter().flat_map(|plan| &plan.changes);
        for change in changes.filter(|it| it.action.deletes() && it.deposed.is_none()) {
            if let Some((written_as, mut errors)) = guesses.remove(&change.address) {
                // The user's answer goes to this create before any earlier object, so it is told first.
                errors.extend(self.doubts.remove(&change.address).unwrap_or_default());
                self.doubt(&change.address, errors);
                self.doubted.push(written_as.clone());
                withdrawn.insert(written_as);
                doubted.push(change.address.clone());
            }
        }
        if plan.is_none() {
            withdrawn.extend(guesses.into_values().map(|(written_as, _)| written_as));
        }
        self.found.retain(|it| !withdrawn.contains(&it.address));
        doubted
    }
}

impl<'a> Recovery<'a> {
    pub(super) fn new(request: &'a Request, moves: &'a Moves<'a>) -> Self {
        let mut unsettled = BTreeMap::<_, Vec<_>>::new();
        for entry in &request.options.unsettled {
            let address = match request.goal.takes_blocks_as_written() {
                true => moves.destination(&entry.0),
                false => entry.0.clone(),
            };
            unsettled.entry(address).or_default().push(entry.clone());
        }
        Self {
            request,
            moves,
            unsettled: RefCell::new(unsettled),
            findings: RefCell::default(),
        }
    }

    /// The instances that have yet to be recovered, with their providers.
    pub(super) fn unsettled(&self) -> Vec<(ResourceInstance, ProviderConfig)> {
        let unsettled = self.unsettled.borrow();
        let first = unsettled
            .iter()
            .filter_map(|(it, writes)| Some((it.clone(), writes.first()?.1.clone())));
        first.collect()
    }

    /// Whether a write of this instance has yet to be recovered.
    pub(super) fn is_due(&self, address: &ResourceInstance) -> bool {
        self.unsettled.borrow().contains_key(address)
    }

    /// Leaves the writes that have not been come upon to a later plan.
    pub(super) fn stop_looking(&self) {
        self.unsettled.take();
    }

    pub(super) fn dispel_doubt(&self, address: &ResourceInstance) {
        self.findings.borrow_mut().doubts.remove(address);
    }

    /// The instances that are in doubt, given what `plan` would delete. Each that has lost a guess
    /// by that gets its objects from `stored` back.
    pub(super) fn doubts(&self, plan: &mut Plan, stored: &State) -> Vec<Doubt> {
        let findings = &mut *self.findings.borrow_mut();
        for address in findings.withdraw_guesses(Some(plan)) {
            plan.prior_state.remove_instance(&address);
            if let Some((provider, objects)) =
                stored.provider(&address).zip(stored.instance(&address))
            {
                (plan.prior_state).set_instance(&address, provider, objects.clone());
            }
        }
        let mut doubts = BTreeMap::from_iter(findings.doubts.keys().map(|it| (it.clone(), vec![])));
        for (written_as, dependencies) in &self.request.options.rested_on {
            if let Some(all) = doubts.get_mut(&self.moves.destination(written_as)) {
                all.extend_from_slice(&self.moves.follow(dependencies));
            }
        }
        doubts.into_iter().collect()
    }

    /// Takes away the plan if a doubt stops it, and adds the objects that were found. Where
    /// instances can wait for a later round, those in doubt do so by now.
    pub(super) async fn conclude(
        self,
        journal: Option<&Journal>,
        planned: &mut Planned,
        diagnostics: &mut Diagnostics,
    ) {
        let mut findings = self.findings.into_inner();
        findings.withdraw_guesses(planned.plan.as_ref());
        if let Some(journal) = journal {
            for address in &findings.doubted {
                note_doubt(journal, address).await;
            }
        }
        let doubts: Diagnostics = findings.doubts.into_values().flatten().collect();
        planned.found = findings.found;
        (planned.plan).take_if(|_| !self.request.defers && !doubts.is_empty());
        if planned.plan.is_none() {
            return diagnostics.extend(doubts);
        }
        diagnostics.extend(doubts.clone().into_iter().map(|mut said| {
            said.severity = Severity::Warning;
            said
        }));
        planned.doubts = doubts;
    }

    /// Settles the instance's unsettled writes, under each address that it has had. A doubt does
    /// not stop the planning, so that one run finds all that can be found.
    pub(super) async fn recover(
        &self,
        instance: &Instance<'_>,
        state: &PriorState,
    ) -> Result<Option<Prior>, Diagnostics> {
        let unsettled = self.unsettled.borrow_mut().remove(&instance.address);
        let mut prior = None;
        for (written_as, provider) in unsettled.unwrap_or_default() {
            prior = (self
                .recover_as(instance, state, written_as, provider)
                .await?)
                .or(prior);
        }
        Ok(prior)
    }

    async fn recover_as(
        &self,
        instance: &Instance<'_>,
        state: &PriorState,
        written_as: ResourceInstance,
        provider: ProviderConfig,
    ) -> Result<Option<Prior>, Diagnostics> {
        let earlier = Call {
            address: &written_as,
            will_create: self.request.goal.mode() == PlanMode::Normal
                && written_as == instance.address
                && state.view().current(&written_as).is_none()
                && BlockInstance::of(&instance.pass.eval, &written_as).is_some(),
            ..Call::new(instance)
        };
        let reply = instance.client().recover(&earlier).await;
        if let Err(errors) = instance.heed(&reply.complaints) {
            self.findings.borrow_mut().doubt(&instance.address, errors);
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
                let mut stored = storage::store(instance, &known)?;
                stored.dependencies = dependencies.into();
                // Nothing shows that its provisioners have run.
                stored.tainted = tainted || provisioners::is_provisioned(instance);
                if let Some(Err(errors)) = if_deleted.map(|it| instance.heed(&(*it).into())) {
                    let guess = (written_as.clone(), errors);
                    (self.findings.borrow_mut().guesses).insert(instance.address.clone(), guess);
                }
                let may_be_duplicate =
                    self.may_be_duplicate(instance, &state.view(), &written_as, &stored);
                self.findings.borrow_mut().found.push(Found {
                    address: written_as,
                    provider: state.registries.as_stored(&provider),
                    object: stored.clone(),
                    may_be_duplicate,
                });
                if may_be_duplicate {
                    instance.pass.eval.report(Some(duplicate_warning(instance)));
                    return Ok(None);
                }
                instance.pass.eval.report(actions::missed(instance));
                stored.dependencies = self.moves.follow(&stored.dependencies);
                state.depose(&instance.address);
                (known, stored)
            }
        };
        let stored = state.keep(instance, stored);
        Ok(Some(Prior { known, stored }))
    }

    /// Whether taking up `found` would have the plan delete it or another object, though the two
    /// may be one remote thing under two ids.
    fn may_be_duplicate(
        &self,
        instance: &Instance<'_>,
        state: &State,
        written_as: &ResourceInstance,
        found: &StoredObject,
    ) -> bool {
        let Some(predecessors) = self.request.options.predecessors.get(written_as) else {
            return false;
        };
        let address = &instance.address;
        if let Some(current) = state.current(address) {
            return !predecessors.contains(&id_of(current));
        }
        let is_leftover = !self.request.goal.destroys()
            && BlockInstance::of(&instance.pass.eval, address).is_none();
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

/// Has `firma journal` list the create whose object was found, and settle it first.
async fn note_doubt(journal: &Journal, address: &ResourceInstance) {
    let evidence = "An object that matches it has appeared since, and a plan would delete that.";
    for (id, intent) in journal.unsettled_at(address) {
        if intent.bars_create() && intent.findings.evidence.is_empty() {
            // If this fails, the next run finds the same and tries again.
            let _ = (journal.amend(id, |it| it.findings.evidence.push(evidence.into()))).await;
        }
    }
}

fn duplicate_warning(instance: &Instance<'_>) -> Diagnostic {
    let detail = "An earlier run's create has made one, and the state has since got another. The \
                  two can be one remote thing under two ids, so neither is deleted.";
    Diagnostic::warning(format!("{instance} may have a second object"), detail)
        .hint("\"firma journal\" tells how to settle it.")
}
