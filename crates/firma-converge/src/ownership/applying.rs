//! Writes and deletions that leave in place what other blocks declare.
//!
//! Each waits for its turn, has the object read if it must know what is there now, gives what to
//! send, and hears how that went. The caller makes the calls. Each value is a whole resource.

use std::cell::RefCell;

use firma_provider::{Applied, Notice, Operation};
use firma_syntax::Diagnostic;
use firma_value::Value;

use super::claim::Facts;
use super::kept::Kept;
use super::ledger::{Ledger, Written};
use super::origins::Origins;
use super::participant::Participant;
use super::shares::Deletion;
use super::turns::{Turn, Turns};

impl Ledger {
    /// The error for applying a contested ledger's plan with convergence off.
    pub fn needs_convergence() -> Diagnostic {
        let detail = "Some of its blocks share a collection. With convergence off, applying it \
                      could remove members that it does not show.";
        Diagnostic::error("Saved plan needs convergence", detail)
            .hint("Apply it with convergence on, or make a new plan with -converge=off.")
    }

    /// Fails if the plan found `object` by other recipes than those that `participant` goes by.
    pub fn check_recipes(
        &self,
        participant: &Participant,
        object: &Value,
    ) -> Result<(), Diagnostic> {
        if self.recognises(participant, object) {
            return Ok(());
        }
        let detail = format!(
            "{} shares a collection with other blocks, and the recipe for it has changed since \
             the plan was made. Applying it could remove members that it does not show.",
            participant.address
        );
        let error = Diagnostic::error("Saved plan was made with other recipes", detail);
        Err(error.hint("Make a new plan."))
    }
}

/// A plan's ledger, kept up to date as members become known, are stored and are removed.
pub struct ApplyClaims {
    ledger: RefCell<Ledger>,
    turns: Turns,
    is_partial: bool,
}

impl ApplyClaims {
    /// A plan that `is_partial` may have left out the blocks that would put members back.
    pub fn new(ledger: Ledger, is_partial: bool) -> Self {
        Self {
            ledger: RefCell::new(ledger),
            turns: Turns::default(),
            is_partial,
        }
    }

    /// `stored` gives the participant's object in the plan's prior state.
    pub fn share(
        &self,
        participant: Participant,
        stored: impl FnOnce() -> Option<Value>,
    ) -> Share<'_> {
        Share {
            claims: self,
            stored: participant.is_owner().then(stored).flatten(),
            participant,
        }
    }
}

/// One participant's part in an apply.
pub struct Share<'a> {
    claims: &'a ApplyClaims,
    participant: Participant,
    /// Its object in the plan's prior state, if it is an owner.
    stored: Option<Value>,
}

/// What a create or an update is made of.
pub struct WriteValues {
    /// The object before it, or null.
    pub prior: Value,
    /// The block.
    pub config: Value,
    /// The final plan.
    pub planned: Value,
}

impl Share<'_> {
    /// `own` for the state, with the members that it keeps until another block has stored them.
    pub fn held(&self, own: &Value, config: &Value) -> Value {
        let Some(stored) = &self.stored else {
            return own.clone();
        };
        let ledger = self.claims.ledger.borrow();
        let in_trust = ledger.in_trust(&self.participant, stored, Some(config));
        in_trust.added_to(own)
    }

    /// Whether an update that has turned out to change nothing can be left out. It cannot if this
    /// apply has removed one of its members.
    pub async fn is_intact(
        &self,
        operation: &dyn Operation,
        prior: &Value,
        config: &Value,
    ) -> bool {
        let _turn = self.declare(operation, prior, config, prior).await;
        let ledger = self.claims.ledger.borrow();
        ledger.spare(&self.participant, prior, config) == *prior
    }

    /// Waits for the turn of a create or an update, which lasts as long as the result.
    pub async fn begin_write(
        &self,
        operation: &dyn Operation,
        own: WriteValues,
    ) -> SharedWrite<'_> {
        let turn = (self.declare(operation, &own.prior, &own.config, &own.planned)).await;
        let ledger = self.claims.ledger.borrow();
        SharedWrite {
            share: self,
            _turn: turn,
            must_carry: ledger.must_carry(&self.participant, &own.planned, Some(&own.config)),
            before: own.prior.clone(),
            kept: Kept::default(),
            own,
        }
    }

    /// Deletes `prior` in its turn, as far as no other block keeps its members. `read` and `send`
    /// get the object with all members that its state holds.
    pub async fn delete<E>(
        &self,
        operation: &dyn Operation,
        prior: &Value,
        read: impl AsyncFnOnce(&Value) -> Result<Value, E>,
        send: impl AsyncFnOnce(&Value, &Deletion) -> Applied,
    ) -> Result<Applied, E> {
        let (ledger, participant) = (&self.claims.ledger, &self.participant);
        // The plan of a replacement leaves out the members that the old object has in trust.
        let prior = match &self.stored {
            Some(stored) => participant.as_configured(prior, &stored.unmarked()),
            None => prior.clone(),
        };
        let gone = Value::null(prior.ty().clone());
        // Deleting the object that holds a collection may have to wait for its siblings to go.
        let _turn = match participant.is_holder() {
            true => None,
            false => {
                let footprint = participant.footprint(&prior, &gone, None);
                Some(self.claims.turns.take(footprint, operation).await)
            }
        };
        let must_carry = ledger.borrow().must_carry(participant, &prior, None);
        let live = match must_carry {
            true => Some(read(&prior).await?),
            false => None,
        };
        let (deletion, kept) = ledger.borrow().deletion(participant, &prior, live.as_ref());
        tell(operation, &kept);

        let applied = send(&prior, &deletion).await;
        if !applied.complaints.has_errors() && applied.object.value.is_null() {
            let (before, after) = match &deletion {
                Deletion::Delete(rest) => (rest, &gone),
                Deletion::Shrink { from, to } => (from, to),
                Deletion::Forget => (&gone, &gone),
            };
            ledger.borrow_mut().note_deleted(participant, before, after);
        }
        Ok(applied)
    }

    /// Records what its block declares, now that all of it is known, and waits for its turn.
    async fn declare(
        &self,
        operation: &dyn Operation,
        prior: &Value,
        config: &Value,
        planned: &Value,
    ) -> Turn<'_> {
        let held = (!prior.is_null()).then(|| self.held(prior, config));
        let facts = Facts {
            stored: held.as_ref(),
            config: Some(config),
            planned: Some(planned),
            ..Facts::default()
        };
        (self.claims.ledger.borrow_mut()).record(&self.participant, &Origins::default(), facts);
        let footprint = self.participant.footprint(prior, planned, Some(config));
        self.claims.turns.take(footprint, operation).await
    }
}

/// A create or an update whose turn it is.
pub struct SharedWrite<'a> {
    share: &'a Share<'a>,
    _turn: Turn<'a>,
    own: WriteValues,
    /// Whether it sends whole collections, and so the members of others too.
    must_carry: bool,
    /// Its own part of what the provider is told to start from.
    before: Value,
    kept: Kept,
}

impl SharedWrite<'_> {
    /// Whether [`Self::prepare`] must know what the object has now.
    pub fn needs_read(&self) -> bool {
        self.must_carry && !self.own.prior.is_null()
    }

    /// What the provider is to be sent. `live` is what a read has just found.
    pub fn prepare(&mut self, operation: &dyn Operation, live: Option<&Value>) -> WriteValues {
        let (ledger, participant) = (self.share.claims.ledger.borrow(), &self.share.participant);
        let own = &self.own;
        if self.must_carry {
            self.kept = ledger.carry(participant, &own.planned, &own.config, live);
            tell(operation, &self.kept);
            self.before = ledger.own_part(participant, &own.prior, Some(&own.config));
        }
        self.before = ledger.spare(participant, &self.before, &own.config);
        WriteValues {
            prior: self.kept.added_to(&self.before),
            config: self.kept.added_to(&own.config),
            planned: self.kept.added_to(&own.planned),
        }
    }

    /// The part of `object` that can be compared with what was sent.
    pub fn sent_part(&self, object: &Value) -> Value {
        match self.must_carry {
            true => object.clone(),
            false => self.own_part(object),
        }
    }

    /// Hears that the write has led to `result`, and returns its own part of that.
    pub fn succeeded(&self, result: &Value) -> Value {
        let own = self.own_result(result);
        let written = Written {
            before: &self.before,
            config: &self.own.config,
            planned: &self.own.planned,
            stored: &self.share.held(&own, &self.own.config),
        };
        (self.share.claims.ledger.borrow_mut()).note_written(&self.share.participant, written);
        own
    }

    /// What is left for the state of a write that has failed: with a `result`, or before it was
    /// sent.
    pub fn failed(&self, result: Option<&Value>) -> Value {
        let prior = &self.own.prior;
        let own = result.map_or_else(|| prior.clone(), |it| self.own_result(it));
        if prior.is_null() || own.is_null() {
            return own;
        }
        let before = self.share.stored.as_ref().unwrap_or(prior);
        self.share.participant.undiminished(&own, before)
    }

    /// The error for a collection that has just been made anew, if `created` lacks members that
    /// other blocks take to be in it, as when it has replaced one of the same name.
    pub fn missing_in(&self, created: &Value) -> Option<Diagnostic> {
        let (claims, participant) = (self.share.claims, &self.share.participant);
        if !self.own.prior.is_null() || !participant.is_holder() || claims.is_partial {
            return None;
        }
        let lacking = (claims.ledger.borrow()).lacking(participant, created, &self.own.config);
        let (_, keeper) = lacking.summary()?;
        let detail = format!(
            "{} has been created without what {keeper} had put into it. That block has no change \
             in this plan that would put it back.",
            participant.address
        );
        let error = Diagnostic::error("A declared member is missing", detail);
        Some(error.hint("Apply again to restore it."))
    }

    fn own_part(&self, object: &Value) -> Value {
        let ledger = self.share.claims.ledger.borrow();
        ledger.own_part(&self.share.participant, object, Some(&self.own.config))
    }

    fn own_result(&self, result: &Value) -> Value {
        let own = self.own_part(&self.kept.taken_from(result));
        self.share.participant.respelled(&own, &self.own.planned)
    }
}

fn tell(operation: &dyn Operation, kept: &Kept) {
    if let Some((members, claimant)) = kept.summary() {
        let claimant = claimant.clone();
        operation.tell(Notice::Kept { members, claimant });
    }
}
