//! Fills the ledger while a plan is made.
//!
//! An owner is often planned before its siblings, which depend on it. So the ledger starts from
//! what the state holds, and is corrected as blocks are evaluated. If that changes what an owner
//! should have seen, the plan is made again.

use firma_config::address::ResourceInstance;
use firma_journal::{Journal, Written};
use firma_value::Value;
use rustc_hash::FxHashMap;

use super::claim::{Facts, Fate};
use super::ledger::Ledger;
use super::origins::Origins;
use super::participant::Participant;

/// How often a plan is made again at most.
const MAX_RESTARTS: usize = 2;

/// The claims of one plan, through all attempts at it. Each value is a whole resource.
#[derive(Default)]
pub struct PlanClaims {
    ledger: Ledger,
    origins: Origins,
    /// The participants' objects as the last run left them.
    stored: FxHashMap<ResourceInstance, Value>,
    /// Their configurations, for when the plan itself does not evaluate them.
    surveyed: FxHashMap<ResourceInstance, Value>,
    /// What each participant was shown in this attempt.
    views: Vec<View>,
    /// The updates of this attempt, each with the object before and after it.
    updates: Vec<(Participant, Value, Value)>,
    restarts: usize,
}

/// What is left of an object without the members of other blocks.
pub struct OwnPart {
    /// What its change starts from.
    pub shown: Value,
    /// What the state is to keep, if that is less than the object.
    pub narrowed: Option<Value>,
}

struct View {
    participant: Participant,
    live: Value,
    config: Option<Value>,
    parts: Parts,
    is_narrowed: bool,
}

#[derive(PartialEq)]
struct Parts {
    shown: Value,
    /// What the state keeps, which includes the members that no other block has stored yet.
    held: Value,
}

impl Parts {
    fn of(
        ledger: &Ledger,
        participant: &Participant,
        live: &Value,
        config: Option<&Value>,
    ) -> Self {
        let own = ledger.own_part(participant, live, config);
        let held = ledger.in_trust(participant, live, config).added_to(&own);
        // A deletion removes what is still in trust when its turn comes, so its plan shows that.
        let shown = config.map_or_else(|| held.clone(), |_| own);
        Self { shown, held }
    }
}

impl PlanClaims {
    /// Hears of an object that the last run left in the state. All of these come first.
    pub fn note_stored(&mut self, participant: &Participant, object: Value) {
        self.stored.insert(participant.address.clone(), object);
        self.record(participant, Facts::default());
    }

    /// A read that shows a collection as it was before its owner's last write counts as stale. That
    /// proves nothing once another block has written the collection, so those values are forgotten.
    pub fn forget_overtaken_values(&self, journal: &Journal) {
        let writes = journal.recent_writes();
        let claims = |address| self.ledger.claims.get(address).into_iter().flatten();
        let mut last_writes = FxHashMap::default();
        for (address, at) in &writes {
            for (collection, _) in claims(address) {
                let last = last_writes.entry(collection).or_insert(at);
                *last = at.max(*last);
            }
        }
        for (address, at) in &writes {
            if claims(address).any(|(it, claim)| claim.is_owner && last_writes[it] > at) {
                let (at, replaced) = (*at, Vec::new());
                journal.set_written(address, Some(Written { at, replaced }));
            }
        }
    }

    /// Whether the state has any participant.
    pub fn has_stored(&self) -> bool {
        !self.stored.is_empty()
    }

    /// Whether it must be told what blocks declare, because the plan will not evaluate them all.
    pub fn needs_survey(&self, is_partial: bool, is_destroy: bool) -> bool {
        (is_partial && self.has_stored()) || (is_destroy && self.ledger.is_contested())
    }

    /// Hears of the configuration of a stored object, before the plan starts.
    pub fn note_surveyed(&mut self, participant: &Participant, config: Value) {
        let stored = self.stored.get(&participant.address);
        let facts = Facts {
            stored,
            config: Some(&config),
            planned: stored,
            ..Facts::default()
        };
        self.ledger.record(participant, &self.origins, facts);
        self.surveyed.insert(participant.address.clone(), config);
    }

    /// Hears of the value that expressions will see for any instance, so that two references to
    /// one of its unknown attributes match. Its id will be its attribute `named_by`.
    pub fn note_unknowns(
        &mut self,
        address: &ResourceInstance,
        planned: &Value,
        named_by: Option<&str>,
    ) {
        self.origins.note(address, planned, named_by);
    }

    /// The part of `live` that is the participant's own. With no `config`, it is to be deleted.
    pub fn own_part(
        &mut self,
        participant: Participant,
        live: &Value,
        config: Option<&Value>,
    ) -> OwnPart {
        let found = self.respelled(&participant, live, config);
        let parts = Parts::of(&self.ledger, &participant, &found, config);
        let own = OwnPart {
            shown: parts.shown.clone(),
            narrowed: (parts.held != *live).then(|| parts.held.clone()),
        };
        self.views.push(View {
            participant,
            live: found,
            config: config.cloned(),
            parts,
            is_narrowed: own.narrowed.is_some(),
        });
        own
    }

    /// Whether [`Self::own_part`] would give all of `object`.
    pub fn is_all_own(&self, participant: &Participant, object: &Value, config: &Value) -> bool {
        self.ledger.own_part(participant, object, Some(config)) == *object
    }

    /// Whether an update would take away a member that another block keeps.
    pub fn must_replace(
        &mut self,
        participant: Participant,
        before: &Value,
        after: &Value,
    ) -> bool {
        let must_replace = self.ledger.must_replace(&participant, before, after);
        if !must_replace {
            self.updates
                .push((participant, before.clone(), after.clone()));
        }
        must_replace
    }

    /// Hears of the change to a declared instance, whose object was read as `live`.
    pub fn declare(
        &mut self,
        participant: &Participant,
        fate: Fate,
        live: Option<&Value>,
        config: &Value,
        planned: &Value,
    ) {
        let live = live.map(|it| self.respelled(participant, it, Some(config)));
        let facts = Facts {
            fate,
            stored: None,
            live: live.as_ref(),
            config: Some(config),
            planned: Some(planned),
        };
        self.record(participant, facts);
    }

    /// Hears that an object will leave the state or, with no `live`, that it is gone already.
    pub fn retire(&mut self, participant: &Participant, live: Option<&Value>) {
        let Some(live) = live else {
            return self.ledger.release(participant);
        };
        let live = Some(&self.respelled(participant, live, None));
        let facts = Facts {
            fate: Fate::Leaves,
            stored: self.stored.get(&participant.address),
            live,
            config: self.surveyed.get(&participant.address),
            planned: live,
        };
        self.ledger.record(participant, &self.origins, facts);
    }

    /// Whether the plan must be made again, because an owner was planned before the blocks that
    /// bear on it were known. If so, this is ready for the next attempt.
    pub fn start_again(&mut self) -> bool {
        if self.restarts == MAX_RESTARTS || self.were_foreseen() {
            return false;
        }
        self.restarts += 1;
        self.views.clear();
        self.updates.clear();
        true
    }

    /// The ledger for the apply. The prior state must get each part that was narrowed.
    pub fn into_ledger(mut self) -> Ledger {
        for view in self.views.iter().filter(|it| it.is_narrowed) {
            self.ledger
                .note_narrowed(&view.participant, &view.parts.held);
        }
        self.ledger
    }

    /// Whether each participant was shown what the ledger, now complete, would show it.
    fn were_foreseen(&self) -> bool {
        let ledger = &self.ledger;
        let holds = |it: &View| {
            Parts::of(ledger, &it.participant, &it.live, it.config.as_ref()) == it.parts
        };
        let harms = |(it, before, after): &(_, _, _)| ledger.must_replace(it, before, after);
        self.views.iter().all(holds) && !self.updates.iter().any(harms)
    }

    /// Records `facts` together with the stored object, unless a new one takes its place.
    fn record(&mut self, participant: &Participant, facts: Facts<'_>) {
        let stored = self.stored.get(&participant.address);
        let stored = stored.filter(|_| facts.fate != Fate::Arrives);
        self.ledger
            .record(participant, &self.origins, Facts { stored, ..facts });
    }

    /// `live` with the member that the state has, if that is about to be removed. One that is still
    /// declared is left as it was read, since it may be gone.
    fn respelled(&self, participant: &Participant, live: &Value, config: Option<&Value>) -> Value {
        let stored = self.stored.get(&participant.address);
        let respelled = stored.map(|stored| (stored, participant.respelled(live, stored)));
        let respelled = respelled.filter(|(stored, it)| {
            it != live && config.is_none_or(|it| participant.gives_up(stored, it))
        });
        respelled.map_or_else(|| live.clone(), |(_, it)| it)
    }
}
