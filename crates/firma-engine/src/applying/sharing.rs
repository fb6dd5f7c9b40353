//! Writes and deletions that leave in place what other blocks declare.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use firma_converge::ownership::{CollectionId, Deletion, Kept, Ledger, Origins, Party, Standing};
use firma_provider::{
    Applied, ApplyRequest, Complaints, Notice, Object, Operation, ReadRequest, Verdict, contract,
};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;
use futures_util::future::Either;
use rustc_hash::FxHashMap;
use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

use crate::instance::{Configuration, Instance};
use crate::proposal::Proposal;
use crate::stored::Known;
use crate::{Engine, Plan};

/// The plan's ledger, kept up to date as unknown keys and members become known.
pub(super) struct Sharing {
    ledger: Option<Rc<RefCell<Ledger>>>,
    /// An owner writes a collection alone. Its siblings may write side by side.
    locks: RefCell<FxHashMap<CollectionId, Arc<RwLock<()>>>>,
}

type Turn = Vec<Either<OwnedRwLockWriteGuard<()>, OwnedRwLockReadGuard<()>>>;

/// Refuses a plan that shows only each block's own members to an engine that cannot keep the rest.
pub(super) fn check_engine(engine: &Engine, plan: &Plan) -> Result<(), Diagnostic> {
    if engine.ownership.is_some() || !plan.claims.as_ref().is_some_and(Ledger::is_contested) {
        return Ok(());
    }
    let detail = "Some of its blocks share a collection. With convergence off, applying it could \
                  remove members that it does not show.";
    let error = Diagnostic::error("Saved plan needs convergence", detail);
    Err(error.hint("Apply it with convergence on, or make a new plan with -converge=off."))
}

impl Sharing {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            ledger: plan.claims.clone().map(|it| Rc::new(RefCell::new(it))),
            locks: RefCell::default(),
        }
    }

    /// Makes a create or an update, and returns the instance's own part of the result.
    pub(super) async fn write(
        &self,
        instance: &Instance<'_>,
        prior: &Known,
        config: &Configuration,
        proposal: &Proposal,
    ) -> (Known, Diagnostics) {
        let Some((ledger, party)) = self.ledger.as_ref().zip(instance.party()) else {
            return instance.send(prior, config, &proposal.planned).await;
        };
        let share = Share {
            ledger,
            party,
            instance,
        };
        share.record(&prior.value, &config.value, &proposal.planned.value);
        let _turn = self.take_turn(&share).await;
        let (result, errors) = match share.write(prior, config, &proposal.planned).await {
            Ok(outcome) => outcome,
            Err(errors) => return (prior.clone(), errors),
        };
        let own = ledger
            .borrow()
            .own_part(&share.party, &result.value, Some(&config.value));
        if !errors.has_errors() {
            share.record(&own, &config.value, &own);
            ledger
                .borrow_mut()
                .note_removed(&share.party, &prior.value, &own);
        }
        (result.with_value(own), errors)
    }

    /// Makes the deletion that `request` asks for, as far as no other block declares its members.
    pub(super) async fn delete(
        &self,
        instance: &Instance<'_>,
        request: ApplyRequest<'_>,
    ) -> Result<Applied, Diagnostics> {
        let Some((ledger, party)) = self.ledger.as_ref().zip(instance.party()) else {
            return Ok(instance.client().apply(instance, request).await);
        };
        let share = Share {
            ledger,
            party,
            instance,
        };
        // Deleting the object that holds a collection may have to wait for its siblings to go.
        let _turn = match share.party.is_holder() {
            true => Turn::new(),
            false => self.take_turn(&share).await,
        };
        let applied = share.delete(request).await?;
        if !applied.complaints.has_errors() && instance.deposed.is_none() {
            let mut ledger = ledger.borrow_mut();
            ledger.release(&share.party);
            ledger.note_removed(&share.party, &request.prior.value, &applied.object.value);
        }
        Ok(applied)
    }

    /// Locks the party's collections. Their order is the same for all, so none waits in a circle.
    async fn take_turn(&self, share: &Share<'_>) -> Turn {
        let collections = share.ledger.borrow().collections_of(&share.party);
        let (mut turn, mut has_waited) = (Turn::new(), false);
        for (id, is_owner) in collections {
            let lock = self.locks.borrow_mut().entry(id).or_default().clone();
            let is_free = if is_owner {
                lock.try_write().is_ok()
            } else {
                lock.try_read().is_ok()
            };
            if !is_free {
                // Whoever has the lock may need a slot to finish.
                share.instance.slot.release();
                has_waited = true;
            }
            turn.push(match is_owner {
                true => Either::Left(lock.write_owned().await),
                false => Either::Right(lock.read_owned().await),
            });
        }
        if has_waited {
            share.instance.slot.retake().await;
        }
        turn
    }
}

/// One party at work.
struct Share<'a> {
    ledger: &'a Rc<RefCell<Ledger>>,
    party: Party,
    instance: &'a Instance<'a>,
}

impl Share<'_> {
    fn record(&self, stored: &Value, config: &Value, planned: &Value) {
        let standing = Standing {
            stored: Some(stored),
            config: Some(config),
            planned: Some(planned),
            ..Standing::default()
        };
        self.ledger
            .borrow_mut()
            .record(&self.party, &Origins::default(), standing);
    }

    async fn write(
        &self,
        prior: &Known,
        config: &Configuration,
        planned: &Known,
    ) -> Result<(Known, Diagnostics), Diagnostics> {
        let (instance, party, wanted) = (self.instance, &self.party, &config.value);
        if !self
            .ledger
            .borrow()
            .must_carry(party, &planned.value, Some(wanted))
        {
            let (ledger, owner, declared) = (self.ledger.clone(), party.clone(), wanted.clone());
            let own_part = move |it: &Value| ledger.borrow().own_part(&owner, it, Some(&declared));
            instance.own_part.get_or_init(|| Rc::new(own_part));
            let spared = self.ledger.borrow().spare(party, &prior.value, wanted);
            return Ok(instance
                .send(&prior.with_value(spared), config, planned)
                .await);
        }
        let live = match prior.value.is_null() {
            true => None,
            false => Some(self.read(&prior.object).await?),
        };
        let kept = self
            .ledger
            .borrow()
            .carry(party, &planned.value, wanted, live.as_ref());
        self.tell(&kept);
        let own = self
            .ledger
            .borrow()
            .own_part(party, &prior.value, Some(wanted));
        let prior = prior.with_value(kept.added_to(&own));
        let planned = planned.with_value(kept.added_to(&planned.value));
        let config = Configuration {
            value: kept.added_to(wanted),
            sensitive: config.sensitive.clone(),
        };
        Ok(instance.send(&prior, &config, &planned).await)
    }

    async fn delete(&self, request: ApplyRequest<'_>) -> Result<Applied, Diagnostics> {
        let (instance, party, prior) = (self.instance, &self.party, request.prior);
        let must_carry = self.ledger.borrow().must_carry(party, &prior.value, None);
        let live = match must_carry {
            true => Some(self.read(prior).await?),
            false => None,
        };
        let is_deposed = instance.deposed.is_some();
        let (deletion, kept) =
            self.ledger
                .borrow()
                .deletion(party, &prior.value, live.as_ref(), is_deposed);
        self.tell(&kept);
        let complaints = match deletion {
            Deletion::Delete(value) => {
                let prior = &Object {
                    value,
                    ..prior.clone()
                };
                return Ok(instance
                    .client()
                    .apply(instance, ApplyRequest { prior, ..request })
                    .await);
            }
            Deletion::Shrink(value) => {
                let live = Object {
                    value: live.unwrap_or(prior.value.clone()),
                    ..prior.clone()
                };
                let planned = &Object {
                    value,
                    ..prior.clone()
                };
                let update = ApplyRequest {
                    prior: &live,
                    planned,
                    config: &planned.value,
                    ..request
                };
                instance.client().apply(instance, update).await.complaints
            }
            Deletion::Forget => Complaints::default(),
        };
        let object = if complaints.has_errors() {
            prior
        } else {
            request.planned
        };
        Ok(Applied {
            object: object.clone(),
            complaints,
            legacy: false,
            verdict: Verdict::Answered,
        })
    }

    /// The object with all members that it has now. If it is gone, its write will say so.
    async fn read(&self, current: &Object) -> Result<Value, Diagnostics> {
        let instance = self.instance;
        let request = ReadRequest {
            type_name: instance.type_name(),
            current,
        };
        let live = instance
            .accept(instance.client().read(instance, request).await)?
            .value;
        Ok(match live.is_null() {
            true => current.value.clone(),
            false => contract::normalize_legacy(instance.layout(), &live),
        })
    }

    fn tell(&self, kept: &Kept) {
        if let Some((members, claimant)) = kept.summary() {
            let claimant = claimant.clone();
            self.instance.tell(Notice::Kept { members, claimant });
        }
    }
}
