//! Holds firma to its invariants, by the truth that only the cloud knows.
//!
//! [`calls`] judges each call and notice as it happens, and [`books`] compares what firma has
//! stored with what exists. [`success`] asks whether that is whole, and [`members`] follows shared
//! collections.

mod books;
mod calls;
mod members;
mod success;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::{InstanceKey, ResourceInstance};
use firma_engine::{Action, Plan};
use firma_provider::Operation;
use firma_syntax::Diagnostics;
use firma_value::Value;
use tokio::time::Instant;

use crate::cloud::{Cloud, Fields, text};
use crate::{Doubt, Excuse, Invariant, Outcome, Violation};

pub(crate) use calls::Listener;
pub(crate) use members::stored_members;

#[derive(Default)]
pub(crate) struct Referee {
    outcome: RefCell<Outcome>,
    run: RefCell<RunNotes>,
    /// The arguments with which each instance has ever been about to be created.
    wishes: RefCell<BTreeMap<String, Vec<Fields>>>,
    /// The instances that have ever had a create whose answer named no object.
    seekers: RefCell<BTreeSet<String>>,
    /// The rollouts of which an error has told a run that was able to store what it knew.
    reported: RefCell<BTreeSet<u64>>,
    /// The ids whose last delete took effect, and whose answer reached no journal. Also those whose
    /// delete was meant for an earlier object with other arguments.
    lost_deletes: RefCell<BTreeSet<String>>,
    /// The ids that the user has given for creates in doubt.
    named: RefCell<BTreeSet<String>>,
    members: RefCell<members::MemberNotes>,
}

/// What is noted during one run. Instances go by [`owner_of`].
#[derive(Default)]
struct RunNotes {
    /// What the plan allows. Empty until it is applied.
    approved: BTreeMap<String, Vec<Approval>>,
    /// The deposed objects whose deletion waits for a later round, by instance and id.
    waiting: BTreeSet<(String, String)>,
    /// The ids of the objects that the plan knows of, and that have not been deleted since.
    known: BTreeSet<String>,
    /// Whether an answer was late, lost or other than the state led firma to expect.
    is_surprised: bool,
    /// Whether the run has met an error that no wait mends.
    has_real_error: bool,
    has_full_disk: bool,
    /// The arguments that the run's writes were to give each object, by its id.
    asked: BTreeMap<String, BTreeMap<&'static str, String>>,
    /// The objects that the run has made, and that someone else has changed since.
    meddled: BTreeSet<String>,
    /// The rollouts of which an error has told.
    reported: BTreeSet<u64>,
    /// The failed objects for which their create returned nothing, and that no read has found.
    wrecks: BTreeSet<String>,
    /// The instance for which each id was deleted.
    deleted: BTreeMap<String, String>,
    /// The instances whose create has been announced, and may still make its look.
    looks: BTreeSet<String>,
    /// The instances whose create has been sent, and may read once more if its answer is stale.
    rereads: BTreeSet<String>,
    /// How many imports those looks may still make.
    imports: usize,
    /// The calls that the engine has announced and not yet made.
    announced: BTreeMap<String, usize>,
    /// The waits that have been announced and have not ended.
    waits: BTreeMap<String, usize>,
    /// The instances for which a read has found an object since their wait began.
    sighted: BTreeSet<String>,
    launches: usize,
    writes: usize,
    /// How many calls, disk operations and waits are under way.
    activities: usize,
    /// When the last of them ended.
    idle_since: Option<Instant>,
    obstacles: Obstacles,
}

struct Approval {
    address: ResourceInstance,
    action: Action,
    /// Whether the old object is deleted in this round.
    deletes: bool,
    /// The id of the object that it starts from.
    id: String,
    before: Value,
    after: Value,
}

/// What stood in a run's way that only its user can clear.
#[derive(Default)]
pub(crate) struct Obstacles {
    /// Instances whose new object is to be created first, under the name of the old one.
    pub(crate) own_names: BTreeSet<ResourceInstance>,
    /// The ids of objects that were in use when a plan with replacements deleted them.
    pub(crate) in_use: BTreeSet<String>,
}

/// Names an instance, whatever `moved` blocks or a new `count` do to its address.
pub(crate) fn owner_of(address: &ResourceInstance) -> String {
    let label = &address.resource.name;
    let stem = label.split_once('_').map_or(&**label, |(stem, _)| stem);
    let mut address = address.clone();
    address.resource.name = stem.into();
    address.key.take_if(|key| *key == InstanceKey::Int(0));
    address.to_string()
}

impl Referee {
    pub(crate) fn has_failed(&self) -> bool {
        self.outcome.borrow().violation.is_some()
    }

    /// Only the first violation counts: later ones may follow from it.
    pub(crate) fn fail(&self, invariant: Invariant, what: String) {
        let violation = &mut self.outcome.borrow_mut().violation;
        violation.get_or_insert(Violation { invariant, what });
    }

    pub(crate) fn take_outcome(&self) -> Outcome {
        self.outcome.take()
    }

    /// `has_open_intents` gives the run a reason to look around.
    pub(crate) fn begin_run(&self, has_open_intents: bool) {
        self.outcome.borrow_mut().runs += 1;
        self.run.replace(RunNotes {
            is_surprised: has_open_intents,
            idle_since: Some(Instant::now()),
            ..RunNotes::default()
        });
    }

    /// A saved plan is applied by a process of its own.
    pub(crate) fn begin_process(&self) {
        self.run.borrow_mut().launches = 0;
    }

    /// The approval of one round does not reach into the next.
    pub(crate) fn begin_round(&self) {
        self.outcome.borrow_mut().further_rounds += 1;
        self.run.borrow_mut().approved.clear();
    }

    pub(crate) fn note_kill_between_rounds(&self) {
        self.outcome.borrow_mut().kills_between_rounds += 1;
    }

    /// Notes what the user approves.
    pub(crate) fn approve(&self, cloud: &Cloud, plan: &Plan) {
        let known = self.check_holdings(cloud, &plan.prior_state);
        let mut run = self.run.borrow_mut();
        run.known = known.into_keys().collect();
        let waiting = plan
            .waiting
            .groups
            .iter()
            .flat_map(|it| &it.changes)
            .map(|it| &it.change);
        let deposed = waiting.filter(|it| it.deposed.is_some());
        run.waiting = deposed
            .map(|it| (owner_of(&it.address), text(&it.before, "id").into()))
            .collect();
        for change in &plan.changes {
            let approvals = run.approved.entry(owner_of(&change.address));
            approvals.or_default().push(Approval {
                address: change.address.clone(),
                action: change.action,
                deletes: change.action.deletes() && !plan.waiting.keeps_old_object(change),
                id: text(&change.before, "id").into(),
                before: change.before.clone(),
                after: change.after.clone(),
            });
        }
    }

    /// Judges a run that was not cut off. `may_fail` if its options alone can cause an error.
    pub(crate) fn end_run(&self, diagnostics: &Diagnostics, may_fail: bool) -> Obstacles {
        self.begin_activity();
        let run = &mut *self.run.borrow_mut();
        if !run.has_full_disk {
            self.reported.borrow_mut().extend(&run.reported);
        }
        if let Some(owner) = run.waits.keys().next() {
            let what = format!("the end of the wait for {owner} was never told");
            self.fail(Invariant::EveryRepairIsTold, what);
        }
        let mut errors = diagnostics.iter().filter(|it| it.is_error());
        let is_healthy = !run.is_surprised && !run.has_real_error && !may_fail;
        if let Some(error) = errors.next().filter(|_| is_healthy) {
            let what = format!("a healthy run failed: {}", error.summary);
            self.fail(Invariant::HealthyRunsPayNothing, what);
        }
        std::mem::take(&mut run.obstacles)
    }

    pub(crate) fn note_surprise(&self) {
        self.run.borrow_mut().is_surprised = true;
    }

    pub(crate) fn note_real_error(&self) {
        self.run.borrow_mut().has_real_error = true;
    }

    pub(crate) fn note_full_disk(&self) {
        self.note_real_error();
        self.run.borrow_mut().has_full_disk = true;
    }

    pub(crate) fn note_wish(&self, operation: &dyn Operation, config: &Value) {
        let mut wishes = self.wishes.borrow_mut();
        let wishes = wishes.entry(owner_of(operation.address())).or_default();
        wishes.push(Fields::of(config));
    }

    pub(crate) fn note_seeker(&self, owner: &str) {
        self.seekers.borrow_mut().insert(owner.into());
    }

    pub(crate) fn note_named(&self, id: &str) {
        self.named.borrow_mut().insert(id.into());
    }

    pub(crate) fn note_wreck(&self, id: &str) {
        self.run.borrow_mut().wrecks.insert(id.into());
    }

    pub(crate) fn note_sighting(&self, id: &str) {
        self.run.borrow_mut().wrecks.remove(id);
    }

    pub(crate) fn note_deletion(&self, id: &str) {
        let mut run = self.run.borrow_mut();
        run.known.remove(id);
        run.asked.remove(id);
    }

    /// Notes that a delete of firma's has taken effect. Its answer is still to come.
    pub(crate) fn note_own_deletion(&self, owner: &str, id: &str) {
        self.lost_deletes.borrow_mut().insert(id.into());
        (self.run.borrow_mut().deleted).insert(id.into(), owner.into());
    }

    pub(crate) fn note_answered_deletion(&self, id: &str) {
        if self.run.borrow().deleted.contains_key(id) {
            self.lost_deletes.borrow_mut().remove(id);
        }
    }

    /// Notes that the object with this id has the name under which `owner` was to be created.
    pub(crate) fn note_clash(&self, owner: &str, id: &str) {
        let run = &mut *self.run.borrow_mut();
        let mut approvals = run.approved.get(owner).into_iter().flatten();
        let is_late =
            |it: &Approval| matches!(it.action, Action::CreateThenDelete | Action::Delete);
        let waits = run.waiting.contains(&(owner.into(), id.into()));
        let own = approvals.find(|it| (is_late(it) && it.id == id) || waits);
        (run.obstacles.own_names).extend(own.map(|it| it.address.clone()));
    }

    pub(crate) fn note_blocked(&self, id: &str) {
        let run = &mut *self.run.borrow_mut();
        run.is_surprised = true;
        let mut approvals = run.approved.values().flatten();
        if approvals.any(|it| it.action.is_replace()) {
            run.obstacles.in_use.insert(id.into());
        }
    }

    pub(crate) fn note_reported_doubt(&self) {
        self.outcome.borrow_mut().reported_doubt = true;
    }

    pub(crate) fn note_answered_doubt(&self, doubt: Doubt) {
        self.outcome.borrow_mut().answered.push(doubt);
    }

    fn excuse(&self, excuse: Excuse) {
        self.outcome.borrow_mut().excuses.insert(excuse);
    }
}
