//! What the run has written and is writing: the grounds for believing that an error will pass.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use firma_config::address::{ConfigResource, ProviderConfig, ResourceInstance};
use firma_journal::{IntentId, Journal};
use firma_provider::Operation;
use firma_value::Value;
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::recipe::{Habits, Recipes};

/// An id means one object only within a type and a provider configuration.
pub(crate) type ObjectKey = (ProviderConfig, Arc<str>, String);

#[derive(Default)]
pub(crate) struct Activity {
    /// The objects written in this run or just before, as far as this run has seen them.
    written: RefCell<FxHashMap<ConfigResource, Vec<Rc<FreshObject>>>>,
    /// The instances that earlier runs wrote just now, until an error makes their names matter.
    earlier: RefCell<Vec<ResourceInstance>>,
    /// Ids that writes have answered with or settled on, which the state may not hold yet.
    claimed: RefCell<FxHashMap<ObjectKey, ResourceInstance>>,
    /// The creates that have no answer yet, by type and number, with their arguments.
    unanswered: RefCell<BTreeMap<(Arc<str>, u64), Value>>,
    creates_sent: Cell<u64>,
    /// Writes under way, other than deletes that are blocked.
    busy: Cell<usize>,
    /// When an update or a delete last succeeded.
    last_release: Cell<Option<Instant>>,
    vanished: RefCell<FxHashSet<ResourceInstance>>,
    /// The types for which the look before a create has run out of time.
    slow_looks: RefCell<FxHashSet<String>>,
    /// The deletes that an earlier run left open, until a refresh has looked at their objects.
    open_deletes: RefCell<FxHashMap<ResourceInstance, IntentId>>,
    /// For each type whose writes have collided.
    queues: RefCell<FxHashMap<ObjectKey, Arc<Mutex<()>>>>,
}

/// An object that was written in this run or just before, and so may not be visible yet.
pub(crate) struct FreshObject {
    pub(crate) resource: ConfigResource,
    /// Every text by which an error can name it, in lower case: some clouds change the case.
    pub(crate) names: Vec<String>,
    pub(crate) value: Value,
}

/// Undoes something when dropped, so that a cancelled call leaves the counts right.
pub(crate) struct Guard<F: FnMut()>(F);

impl<F: FnMut()> Drop for Guard<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl Activity {
    /// The activity of a run that comes just after writes to these instances.
    pub(crate) fn after(recent: Vec<ResourceInstance>) -> Self {
        Self {
            earlier: RefCell::new(recent),
            ..Self::default()
        }
    }

    /// Notes the objects that earlier runs wrote just now, which a saved plan never refreshes.
    pub(crate) fn recall_earlier(&self, journal: &Journal, recipes: &Recipes) {
        for address in self.earlier.take() {
            let stored = journal.provider(&address).zip(journal.attributes(&address));
            if let Some((provider, attributes)) = stored {
                self.written(&address, &attributes, &recipes.habits(&provider.source));
            }
        }
    }

    /// Notes an object that was written in this run or just before.
    pub(crate) fn written(&self, address: &ResourceInstance, value: &Value, habits: &Habits) {
        let object = FreshObject {
            resource: address.config(),
            names: habits.all_names(value).map(str::to_lowercase).collect(),
            value: value.clone(),
        };
        let mut written = self.written.borrow_mut();
        (written.entry(address.config()).or_default()).push(Rc::new(object));
    }

    /// The objects that the operation's instance rests on, and that were just written.
    pub(crate) fn fresh_dependencies(&self, operation: &dyn Operation) -> Vec<Rc<FreshObject>> {
        let (written, dependencies) = (self.written.borrow(), operation.dependencies().iter());
        let objects = dependencies.filter_map(|it| written.get(it));
        objects.flatten().cloned().collect()
    }

    /// The objects of this type that were just written, in the order of their resources.
    pub(crate) fn fresh_of_type(&self, type_name: &str) -> Vec<Rc<FreshObject>> {
        let written = self.written.borrow();
        let of_type = (written.iter()).filter(|(it, _)| &*it.resource.type_name == type_name);
        let mut objects = Vec::from_iter(of_type.flat_map(|(_, objects)| objects).cloned());
        objects.sort_by(|a, b| a.resource.cmp(&b.resource));
        objects
    }

    /// Takes an id for the operation's instance, unless another has it.
    pub(crate) fn claim(&self, operation: &dyn Operation, id: &str) -> bool {
        let mut claimed = self.claimed.borrow_mut();
        let holder =
            (claimed.entry(key(operation, id))).or_insert_with(|| operation.address().clone());
        holder == operation.address()
    }

    /// Another instance that has claimed this id.
    pub(crate) fn claimant(&self, operation: &dyn Operation, id: &str) -> Option<ResourceInstance> {
        let claimed = self.claimed.borrow();
        claimed
            .get(&key(operation, id))
            .filter(|a| *a != operation.address())
            .cloned()
    }

    /// The same, under any configuration of the provider.
    pub(crate) fn any_claimant(
        &self,
        address: &ResourceInstance,
        id: &str,
    ) -> Option<ResourceInstance> {
        let claimed = self.claimed.borrow();
        let mut claims = claimed.iter().filter(|((_, type_name, its_id), holder)| {
            its_id == id && *type_name == address.resource.type_name && *holder != address
        });
        claims.next().map(|(_, holder)| holder.clone())
    }

    /// Frees the id of a deleted object.
    pub(crate) fn unclaim(&self, operation: &dyn Operation, id: &str) {
        self.claimed.borrow_mut().remove(&key(operation, id));
    }

    /// Counts a create as unanswered for as long as the guard lives.
    pub(crate) fn creating(&self, operation: &dyn Operation, config: Value) -> Guard<impl FnMut()> {
        let number = self.creates_sent.replace(self.creates_sent.get() + 1);
        let entry = (operation.address().resource.type_name.clone(), number);
        self.unanswered.borrow_mut().insert(entry.clone(), config);
        Guard(move || {
            self.unanswered.borrow_mut().remove(&entry);
        })
    }

    /// The number that the next create will have.
    pub(crate) fn creates_sent(&self) -> u64 {
        self.creates_sent.get()
    }

    /// Whether a create of the operation's type may still answer, and is one of the first `sent` or
    /// has the arguments `config`. Waiting for all later ones would have no end in a large run.
    pub(crate) fn awaits_sibling(
        &self,
        operation: &dyn Operation,
        sent: u64,
        config: &Value,
    ) -> bool {
        let type_name = &operation.address().resource.type_name;
        let of_type = (type_name.clone(), 0)..(type_name.clone(), u64::MAX);
        (self.unanswered.borrow().range(of_type))
            .any(|((_, number), its)| *number < sent || its == config)
    }

    /// Counts a write as under way for as long as the guard lives.
    pub(crate) fn working(&self) -> Guard<impl FnMut()> {
        self.busy.set(self.busy.get() + 1);
        Guard(|| self.busy.set(self.busy.get() - 1))
    }

    /// Takes a write that is [`working`](Self::working) out of the count, while the guard lives.
    pub(crate) fn blocked(&self) -> Guard<impl FnMut()> {
        self.busy.set(self.busy.get() - 1);
        Guard(|| self.busy.set(self.busy.get() + 1))
    }

    /// Notes an update or a delete, either of which can let go of another object.
    pub(crate) fn released(&self) {
        self.last_release.set(Some(Instant::now()));
    }

    /// Whether a write that may free a blocked object is under way, or ended within `lag`.
    pub(crate) fn may_release(&self, lag: Duration) -> bool {
        self.busy.get() > 0 || self.last_release.get().is_some_and(|at| at.elapsed() < lag)
    }

    /// Writes that have collided go again one at a time, for each type and provider configuration.
    pub(crate) fn queue_of(&self, operation: &dyn Operation) -> Arc<Mutex<()>> {
        let mut queues = self.queues.borrow_mut();
        queues.entry(key(operation, "")).or_default().clone()
    }

    pub(crate) fn note_slow_look(&self, type_name: &str) {
        self.slow_looks.borrow_mut().insert(type_name.into());
    }

    pub(crate) fn is_slow_to_look_for(&self, type_name: &str) -> bool {
        self.slow_looks.borrow().contains(type_name)
    }

    pub(crate) fn note_open_delete(&self, address: &ResourceInstance, intent: IntentId) {
        (self.open_deletes.borrow_mut()).insert(address.clone(), intent);
    }

    pub(crate) fn open_delete(&self, address: &ResourceInstance) -> Option<IntentId> {
        self.open_deletes.borrow().get(address).copied()
    }

    /// Counts an instance whose object a refresh did not find. Gives the count so far, unless this
    /// one was in it already.
    pub(crate) fn vanished(&self, address: &ResourceInstance) -> Option<usize> {
        let mut all = self.vanished.borrow_mut();
        all.insert(address.clone()).then_some(all.len())
    }
}

pub(crate) fn key(operation: &dyn Operation, id: &str) -> ObjectKey {
    let type_name = operation.address().resource.type_name.clone();
    (operation.provider().canonical(), type_name, id.into())
}
