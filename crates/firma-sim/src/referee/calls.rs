//! Judges calls and notices as they happen.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use firma_engine::{Action, Activity, Event, EventKind, Observer};
use firma_journal::Write;
use firma_provider::{ApplyRequest, Cause, Notice, Operation, Repair};
use firma_value::Value;
use tokio::time::Instant;

use super::{Approval, Referee, owner_of};
use crate::cloud::{ARGUMENTS, Cloud, Fields, Remote, Sharer, text};
use crate::world::World;
use crate::{Excuse, Invariant};

/// How long the manual says that a refresh reads again before it believes that an object is gone.
const REFRESH_BUDGET: Duration = Duration::from_secs(30);
/// How long the manual says that a create has to appear before it counts as never made.
const READ_BUDGET: Duration = Duration::from_secs(120);
/// Replaying the journal is the dearest check, so it is made at one write in this many.
const WRITES_PER_REPLAY: usize = 4;

/// Passes the engine's events to the referee.
pub(crate) struct Listener(pub(crate) Rc<World>);

impl Observer for Listener {
    fn observe(&self, event: Event<'_>) {
        let (world, address) = (&self.0, event.address);
        match event.kind {
            EventKind::Started(activity, _) => {
                let (mut run, owner) = (world.referee.run.borrow_mut(), owner_of(address));
                if activity == Activity::Create {
                    run.looks.insert(owner.clone());
                    run.imports += 1;
                }
                *run.announced.entry(owner).or_default() += 1;
            }
            EventKind::Notice(notice) => {
                world.tell(format_args!("{address}: {notice:?}"));
                world.referee.hear(&world.cloud, owner_of(address), notice);
            }
            _ => {}
        }
    }
}

/// Takes one from the count for `key`. False if there is none.
pub(super) fn count_down(counts: &mut BTreeMap<String, usize>, key: &str) -> bool {
    let Some((key, count)) = counts.remove_entry(key) else {
        return false;
    };
    counts.extend((count > 1).then_some((key, count - 1)));
    true
}

impl Referee {
    /// Time passes only while the cloud or the disk works, or in a wait that was told.
    pub(crate) fn begin_activity(&self) {
        let mut run = self.run.borrow_mut();
        run.activities += 1;
        let idle = run.idle_since.take().map(|since| since.elapsed());
        if let Some(idle) = idle.filter(|it| !it.is_zero()) {
            let what = format!("firma slept for {idle:?} without a word");
            self.fail(Invariant::HealthyRunsPayNothing, what);
        }
    }

    pub(crate) fn end_activity(&self) {
        let mut run = self.run.borrow_mut();
        run.activities -= 1;
        run.idle_since = (run.activities == 0).then(Instant::now);
    }

    /// A call is either the one that the engine has announced, or a part of a wait that was told.
    fn check_call(&self, operation: &dyn Operation) {
        let (mut run, owner) = (self.run.borrow_mut(), owner_of(operation.address()));
        if !count_down(&mut run.announced, &owner) && !run.waits.contains_key(&owner) {
            self.fail_for_extra_call(run.is_surprised, &owner);
        }
    }

    /// Besides, a create may make one read before it is sent, and the write of a whole collection
    /// reads it first. True for such a read, which surprises nobody whatever it finds.
    pub(crate) fn check_read(&self, operation: &dyn Operation) -> bool {
        let (address, owner) = (operation.address(), owner_of(operation.address()));
        let is_look = self.run.borrow_mut().looks.remove(&owner);
        let carries = Sharer::named(&address.resource.type_name) == Some(Sharer::Binding)
            && self.run.borrow().approved.contains_key(&owner);
        let is_reread = {
            let mut run = self.run.borrow_mut();
            run.rereads.remove(&owner) && run.is_surprised && !run.announced.contains_key(&owner)
        };
        if !is_look && !carries && !is_reread {
            self.check_call(operation);
        }
        is_look
    }

    /// Whether the next read for this instance is the look before its create.
    pub(crate) fn is_looking(&self, operation: &dyn Operation) -> bool {
        (self.run.borrow().looks).contains(&owner_of(operation.address()))
    }

    pub(crate) fn check_import(&self) {
        let mut run = self.run.borrow_mut();
        if run.waits.is_empty() && run.imports > 0 {
            run.imports -= 1;
        } else if run.waits.is_empty() {
            self.fail_for_extra_call(run.is_surprised, "an import");
        }
    }

    /// A healthy process of firma starts its provider once.
    pub(crate) fn check_launch(&self) {
        let mut run = self.run.borrow_mut();
        run.launches += 1;
        if run.launches > 1 && !run.is_surprised {
            self.fail_for_extra_call(false, "another provider process");
        }
    }

    fn fail_for_extra_call(&self, is_surprised: bool, subject: &str) {
        let invariant = match is_surprised {
            true => Invariant::EveryRepairIsTold,
            false => Invariant::HealthyRunsPayNothing,
        };
        let what = format!("an extra call for {subject}, outside any wait that was told");
        self.fail(invariant, what);
    }

    pub(crate) fn note_read(&self, operation: &dyn Operation, known: &Value, read: Option<&Value>) {
        let mut run = self.run.borrow_mut();
        run.is_surprised |= read.map(Fields::of) != Some(Fields::of(known));
        if read.is_some() && !run.waits.is_empty() {
            run.sighted.insert(owner_of(operation.address()));
        }
    }

    /// Checks a write as it is sent.
    pub(crate) async fn check_write(
        &self,
        world: &World,
        operation: &dyn Operation,
        write: Write,
        request: ApplyRequest<'_>,
    ) {
        let (owner, fields) = (
            owner_of(operation.address()),
            Fields::of(&request.planned.value),
        );
        self.run.borrow_mut().looks.remove(&owner);
        if write == Write::Create {
            self.run.borrow_mut().rereads.insert(owner.clone());
        }
        // Ownership may send an update for a delete, with the members of other blocks.
        if Sharer::named(request.type_name).is_none() {
            self.check_approved(&owner, write, request);
        }
        self.check_dependencies(&world.cloud, &owner, &fields);
        self.check_call(operation);
        self.outcome.borrow_mut().writes += 1;
        self.run.borrow_mut().writes += 1;
        if self.run.borrow().writes % WRITES_PER_REPLAY == 1 {
            (self.check_durable(world, operation.address(), write, &fields)).await;
        }
    }

    fn check_approved(&self, owner: &str, write: Write, request: ApplyRequest<'_>) {
        let (run, id) = (self.run.borrow(), text(&request.prior.value, "id"));
        let allows = |approval: &Approval| {
            let creates = approval.action == Action::Create || approval.action.is_replace();
            let is_as_approved = ARGUMENTS.into_iter().all(|name| {
                approval.after.get(name).is_some_and(Value::is_unknown)
                    || text(&approval.after, name) == text(&request.planned.value, name)
            });
            match write {
                Write::Create => creates && is_as_approved,
                // An update may finish the object of an approved create.
                Write::Update if creates => is_as_approved && !run.known.contains(id),
                Write::Update => {
                    approval.action == Action::Update && approval.id == id && is_as_approved
                }
                Write::Delete => approval.deletes && approval.id == id,
            }
        };
        if !run.approved.get(owner).into_iter().flatten().any(allows) {
            let what = format!("the plan has no such {} for {owner}", write.name());
            self.fail(Invariant::NothingPastThePlan, what);
        }
    }

    /// Checks a create that is about to take effect.
    pub(crate) fn check_creation(&self, cloud: &Cloud, owner: &str) {
        let run = self.run.borrow();
        let is_own = |it: &Remote| it.owner.as_deref() == Some(owner);
        // Beside an instance's own object, one that the user has named may be set aside.
        let mut approvals = run.approved.get(owner).into_iter().flatten();
        let replaces = approvals.any(|it| it.action.is_replace());
        let is_known =
            |id: &str| run.known.contains(id) || (replaces && self.named.borrow().contains(id));
        for id in cloud.ids(|id, it| is_own(it) && !is_known(id)) {
            if cloud.get(&id).is_some_and(|it| it.is_late) {
                self.excuse(Excuse::LateObject);
                continue;
            }
            let what = format!("{owner} is created again, though {id} was created for it");
            self.fail(Invariant::NoCreateIsMadeTwice, what);
        }
    }

    /// Checks an update or a delete that is about to take effect.
    pub(crate) fn check_owner(&self, writer: &str, id: &str, object: &Remote) {
        if object.owner.as_deref() != Some(writer) {
            let owner = object.owner.as_deref().unwrap_or("someone else");
            let what = format!("{writer} writes to {id}, which belongs to {owner}");
            self.fail(Invariant::NothingForeignIsAdopted, what);
        }
    }

    fn hear(&self, cloud: &Cloud, owner: String, notice: &Notice) {
        let mark_late = |applies: &dyn Fn(&Remote) -> bool| {
            for id in cloud.ids(|_, it| it.owner.as_ref() == Some(&owner) && applies(it)) {
                cloud.annotate(&id, |it| it.is_late = true);
            }
        };
        match notice {
            Notice::Waiting { cause, .. } => return self.begin_wait(owner, cause),
            Notice::Awaited { .. }
            | Notice::Tolerated { .. }
            | Notice::Kept { .. }
            | Notice::Revised(_) => return,
            Notice::Settled { repair, .. } => {
                self.outcome.borrow_mut().repairs += 1;
                match repair {
                    Repair::Confirmed(_) | Repair::Updated(_) => self.check_sighted(&owner),
                    Repair::Absent => {
                        mark_late(&|it| it.is_hidden && it.born.elapsed() >= READ_BUDGET / 10 * 9)
                    }
                    Repair::SentAgain | Repair::Repeated => {}
                }
            }
            Notice::GaveUp { cause, waited, .. } => {
                if *cause == Cause::StaleRefresh && *waited >= REFRESH_BUDGET {
                    mark_late(&|it| it.is_hidden);
                }
            }
        }
        if count_down(&mut self.run.borrow_mut().waits, &owner) {
            return self.end_activity();
        }
        let what = format!("the start of a wait for {owner} was never told");
        self.fail(Invariant::EveryRepairIsTold, what);
    }

    fn begin_wait(&self, owner: String, cause: &Cause) {
        self.begin_activity();
        let mut run = self.run.borrow_mut();
        if !run.is_surprised {
            let what = format!("{owner} waits ({cause:?}), though every answer was true");
            self.fail(Invariant::HealthyRunsPayNothing, what);
        }
        if matches!(
            cause,
            Cause::LostWrite | Cause::Unanswered | Cause::EarlierRun
        ) {
            self.note_seeker(&owner);
        }
        if !run.waits.contains_key(&owner) {
            run.sighted.remove(&owner);
        }
        *run.waits.entry(owner).or_default() += 1;
    }

    fn check_sighted(&self, owner: &str) {
        if !self.run.borrow().sighted.contains(owner) {
            let what = format!("{owner} counts as confirmed, though no read has found it");
            self.fail(Invariant::NothingOnFaith, what);
        }
    }
}
