//! No false success: what firma takes for done is, in the cloud, as a calm provider leaves it.

use firma_journal::{Journal, Write};
use firma_value::Value;

use super::books::attributes;
use super::{Referee, owner_of};
use crate::cloud::{Changes, Cloud, Fields, Progress, Remote, Rollout, text};
use crate::{Excuse, Invariant};

impl Referee {
    /// Notes the arguments that a write is to give the object with this id.
    pub(crate) fn note_asked(&self, id: &str, changes: Changes) {
        let mut run = self.run.borrow_mut();
        if !run.meddled.contains(id) {
            run.asked.entry(id.into()).or_default().extend(changes);
        }
    }

    /// What becomes of an object that someone else has changed is not the run's doing.
    pub(crate) fn note_meddling(&self, id: &str) {
        let mut run = self.run.borrow_mut();
        let is_new = run.asked.remove(id).is_some() && !run.known.contains(id);
        // A stale read of a new object looks just like the end of a lag.
        run.meddled.extend(is_new.then(|| id.into()));
    }

    /// Notes that a provider's error says that this has failed, or has not ended.
    pub(crate) fn note_reported_rollout(&self, rollout: Rollout) {
        let mut run = self.run.borrow_mut();
        run.has_real_error = true;
        run.reported.insert(rollout.number);
    }

    /// A write is sent only once all that it refers to is whole.
    pub(super) fn check_dependencies(&self, cloud: &Cloud, owner: &str, fields: &Fields) {
        for id in fields.references() {
            if let Some(flaw) = cloud.get(id).and_then(|it| self.flaw(id, &it)) {
                let what = format!("{owner} is written though its dependency {id} {flaw}");
                self.fail(Invariant::NoFalseSuccess, what);
            }
        }
    }

    /// After any run: an object that is stored without a taint was created in full. No later plan
    /// would show otherwise.
    pub(super) fn check_untainted(&self, cloud: &Cloud, books: &Journal) {
        for (address, _, instance) in books.state().instances() {
            let intents = books.unsettled_at(&address);
            let is_succeeded = intents.iter().any(|(_, it)| it.write == Write::Create);
            let stored = instance.current.as_deref().filter(|it| !it.tainted);
            let Some(stored) = stored.map(attributes) else {
                continue;
            };
            let id = text(&stored, "id");
            // The object of an open create may have the id of a stored one that is gone.
            let Some(object) = cloud.get(id).filter(|_| !is_succeeded) else {
                continue;
            };
            let lacks_secret =
                cloud.traits(object.kind).has_secret && text(&stored, "secret") != object.secret;
            let flaw = (self.flaw_of_create(&object))
                .or(lacks_secret.then_some("has a secret that the state lacks"));
            if let Some(flaw) = flaw {
                let what = format!("{} is stored as whole, and {id} {flaw}", owner_of(&address));
                self.fail(Invariant::NoFalseSuccess, what);
            }
        }
    }

    /// After an apply with no error.
    pub(crate) fn check_success(&self, cloud: &Cloud, books: &Journal) {
        let state = books.state();
        let current = state.instances().filter_map(|it| it.2.current.as_deref());
        for stored in current.map(attributes) {
            let id = text(&stored, "id");
            let is_written = self.run.borrow().asked.contains_key(id);
            let object = cloud.get(id).filter(|_| is_written);
            let flaw = object.and_then(|it| self.flaw(id, &it).or(unsent_content(&stored, &it)));
            if let Some(flaw) = flaw {
                let what = format!("the apply succeeds, and {id} {flaw}");
                self.fail(Invariant::NoFalseSuccess, what);
            }
        }
        self.check_new_members(cloud);
    }

    /// What is wrong with an object's create, or with what this run has written to it.
    fn flaw(&self, id: &str, object: &Remote) -> Option<&'static str> {
        let run = self.run.borrow();
        let Some(asked) = run.asked.get(id) else {
            return self.flaw_of_create(object);
        };
        let is_stored = (asked.iter()).all(|(name, text)| object.fields.get(name) == text);
        (self.flaw_of_create(object))
            .or_else(|| self.flaw_of_rollout(&object.rollout))
            .or((!is_stored).then_some("lacks a value that was sent"))
    }

    fn flaw_of_create(&self, object: &Remote) -> Option<&'static str> {
        match (object.lacks_step, object.rollout.is_create) {
            (true, _) => Some("lacks a step of its create"),
            (false, true) => self.flaw_of_rollout(&object.rollout),
            (false, false) => None,
        }
    }

    fn flaw_of_rollout(&self, rollout: &Rollout) -> Option<&'static str> {
        let flaw = match rollout.progress() {
            Progress::Ready => return None,
            Progress::UnderWay => "is not ready",
            Progress::Failed => "has failed",
        };
        let is_reported = self.reported.borrow().contains(&rollout.number)
            || self.run.borrow().reported.contains(&rollout.number);
        if rollout.has_looked_ready && !is_reported {
            self.excuse(Excuse::UnseenRollout);
            return None;
        }
        Some(flaw)
    }
}

fn unsent_content(stored: &Value, object: &Remote) -> Option<&'static str> {
    let differs = text(stored, "content") != object.fields.content;
    differs.then_some("lacks the content that the state has")
}
