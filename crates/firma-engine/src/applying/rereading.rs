//! At the end of an apply, reads the objects that its deletions may have undone: those that may be
//! the very object which was deleted, and the children of one that was made anew.
//!
//! Nothing is stored of these reads. The next round reads each undone object again, and plans it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use firma_config::address::ResourceInstance;
use firma_provider::{Notice, Revision};
use firma_syntax::Diagnostics;
use firma_value::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use super::children::{Children, remade};
use super::deleted::{Deleted, Kinship};
use super::naming::instance_of;
use super::twins::{self, Twins, types_with_deletions};
use super::{Applier, Operation};
use crate::eval::BlockInstance;
use crate::events::EventKind;
use crate::objects::{Declared, proposal, reading, storage};
use crate::plan::Action;
use crate::walk::Task;

/// What an apply has done when, and what its last reads have found. Changes are known by their
/// indexes.
#[derive(Default)]
pub(super) struct Rereading {
    clock: Cell<u64>,
    /// When each create or update began.
    written: RefCell<FxHashMap<usize, u64>>,
    /// When each deletion ended.
    deleted: RefCell<FxHashMap<usize, u64>>,
    undone: RefCell<BTreeSet<usize>>,
}

impl Rereading {
    pub(super) fn note_write(&self, index: usize) {
        self.written.borrow_mut().insert(index, self.tick());
    }

    pub(super) fn note_deletion(&self, index: usize) {
        self.deleted.borrow_mut().insert(index, self.tick());
    }

    pub(super) fn has_deleted(&self, index: usize) -> bool {
        self.deleted.borrow().contains_key(&index)
    }

    fn tick(&self) -> u64 {
        self.clock.replace(self.clock.get() + 1) + 1
    }
}

impl Applier<'_> {
    /// Gives the instances whose objects are gone, or no longer what their blocks ask for.
    pub(super) async fn reread(&self) -> Vec<ResourceInstance> {
        let (pass, plan, notes) = (self.walk.pass, self.plan, &self.rereading);
        if notes.deleted.borrow().is_empty() {
            return Vec::new();
        }
        let twins = twins::with_those_that_stay(pass, plan);
        let (mut parents, mut due) = (remade(pass, plan, &twins), BTreeSet::new());
        parents.retain(|it| notes.deleted.borrow().contains_key(it));
        for indexes in types_with_deletions(plan) {
            due.extend(self.twins_of_deleted(&indexes).into_iter().flatten());
        }
        due.extend(self.twins_of_other_types(twins));
        if parents.is_empty() && due.is_empty() {
            return Vec::new();
        }
        // One that was written after its parent's deletion is there. No clock tells that for the
        // child of an undone object, which may have gone at any time.
        let stays = |index| self.value_now(index).is_some();
        let mut unwritten = Children::new(pass, plan, |it| {
            stays(it) && !notes.written.borrow().contains_key(&it)
        });
        due.extend(parents.into_iter().flat_map(|it| unwritten.take(it)));
        let (mut all, mut read) = (None, FxHashSet::default());
        while !due.is_empty() && !pass.eval.has_errors() {
            for index in due.iter().filter(|it| read.insert(**it)) {
                (self.walk.schedule()).add(Task::Work(Operation::Reread(*index)));
            }
            self.walk.run(self).await;
            let undone = Vec::from_iter(due.intersection(&notes.undone.borrow()).copied());
            let children = undone.into_iter().flat_map(|parent| {
                all.get_or_insert_with(|| Children::new(pass, plan, stays))
                    .take(parent)
            });
            due = children.filter(|it| !read.contains(it)).collect();
        }
        let undone = notes.undone.take().into_iter();
        undone.map(|it| plan.changes[it].address.clone()).collect()
    }

    /// The object that the declared instance of a change has now.
    fn value_now(&self, index: usize) -> Option<Value> {
        let change = &self.plan.changes[index];
        let is_current = !matches!(change.action, Action::Delete | Action::Forget);
        let found = BlockInstance::of(&self.walk.pass.eval, &change.address);
        let (block, position) = found.filter(|_| is_current)?;
        block.group.member(position)
    }

    /// The objects that a twin of another type has been deleted after.
    fn twins_of_other_types(&self, all: Vec<Twins>) -> Vec<usize> {
        let (written, deleted) = (
            self.rereading.written.borrow(),
            self.rereading.deleted.borrow(),
        );
        let type_of = |index: &usize| &self.plan.changes[*index].address.resource.type_name;
        let suspects = all.into_iter().flat_map(|mut twins| {
            let mut last = FxHashMap::default();
            for old in &twins.deleted {
                let at = last.entry(type_of(old)).or_insert(None);
                *at = deleted.get(old).max(*at);
            }
            twins.created.retain(|new| {
                (last.iter()).any(|(name, at)| *name != type_of(new) && *at > written.get(new))
            });
            twins.created
        });
        suspects.collect()
    }

    /// Of the changes of one type, those whose object may be one that has been deleted since.
    fn twins_of_deleted(&self, indexes: &[usize]) -> Option<Vec<usize>> {
        let (pass, changes, notes) = (self.walk.pass, &self.plan.changes, &self.rereading);
        let sample = instance_of(pass, &changes[indexes[0]])?;
        let source = &sample.server.address.source;
        let habits = pass.settings.habits(source);
        let mut deleted = Deleted::new(sample.layout(), &habits, pass.settings.is_local(source));
        let ended = |index: &usize| Some((*notes.deleted.borrow().get(index)?, *index));
        for (at, index) in BTreeSet::from_iter(indexes.iter().filter_map(ended)) {
            deleted.add(&changes[index], at);
        }
        let is_suspect = |index: &usize| {
            let (change, now) = (&changes[*index], self.value_now(*index)?);
            let written = notes.written.borrow().get(index).copied();
            let created = written.filter(|_| change.action.creates());
            let kinship = deleted.kinship(&now, &change.provider, created)?;
            if let (Kinship::Same, Some(journal)) = (kinship, &pass.settings.journal) {
                // A read that misses it is not stale, so the refresh need not wait.
                journal.set_written(&change.address, None);
            }
            Some(*index)
        };
        Some(indexes.iter().filter_map(is_suspect).collect())
    }

    /// Reads the object of the change at `index`, and notes if it has been undone.
    pub(super) async fn check_again(
        &self,
        declared: &Declared<'_>,
        index: usize,
    ) -> Result<(), Diagnostics> {
        let instance = &declared.instance;
        let stored = self.state.borrow().current(&instance.address).cloned();
        let Some((stored, value)) = stored.zip(self.value_now(index)) else {
            return Ok(());
        };
        if !self.busy.contains(&instance.server.address) {
            return Ok(());
        }
        let known = storage::recall(instance, &stored, &value)?;
        let read = reading::refresh(instance, &known).await?;
        let is_undone = read.value.is_null()
            || (read.object.value != known.object.value && {
                let config = declared.configuration()?;
                proposal::propose(instance, &read, &config, false)
                    .await?
                    .action
                    != Action::NoOp
            });
        if is_undone {
            instance.emit(EventKind::Notice(&Notice::Revised(Revision::Undone)));
            self.rereading.undone.borrow_mut().insert(index);
        }
        Ok(())
    }
}
