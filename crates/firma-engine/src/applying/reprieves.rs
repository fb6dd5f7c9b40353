//! A replacement that only unknown values force is decided once they are known. If they come out
//! as they were, the object is kept.
//!
//! Its deletion stands behind a bar until then. The bar is lifted sooner if the deletion is in the
//! way of another that is sure to come, or if nothing else can go on.

use std::cell::RefCell;
use std::collections::BTreeSet;

use firma_config::address::{ConfigResource, ResourceInstance};
use firma_provider::{Notice, Revision};
use firma_syntax::Diagnostics;
use firma_value::{Path, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Applier;
use super::mentions::strings;
use super::naming::{id_of, is_inert, runs_provisioners};
use crate::events::{EventKind, StepNews};
use crate::objects::{Declared, proposal, storage};
use crate::pass::Pass;
use crate::plan::{Action, Change, Plan, Reason};

/// Changes are known by their indexes.
#[derive(Default)]
pub(super) struct Reprieves {
    undecided: RefCell<BTreeSet<usize>>,
    kept: RefCell<FxHashSet<usize>>,
    /// Those that delete first, by the blocks whose deletions wait for theirs.
    resting_on: RefCell<FxHashMap<ConfigResource, Vec<usize>>>,
}

impl Reprieves {
    pub(super) fn of(pass: &Pass<'_>, plan: &Plan) -> Self {
        let triggers = plan.invocations.iter().filter_map(|it| it.trigger.as_ref());
        let with_actions: FxHashSet<&ResourceInstance> = triggers.map(|it| &it.resource).collect();
        // Ownership has planned who carries which member by the approved actions.
        let may_keep =
            pass.settings.finishes && !plan.claims.as_ref().is_some_and(|it| it.is_contested());
        let is_open = |it: &Change| {
            may_keep && is_forced_by_unknowns(it) && !with_actions.contains(&it.address)
        };
        let ends = |it: Action| it.deletes() || it.is_replace();
        let ending = (0..plan.changes.len()).filter(|it| ends(plan.changes[*it].action));
        let (mut open, mut sure): (Vec<_>, Vec<_>) =
            ending.partition(|it| is_open(&plan.changes[*it]));

        // An object must go before one that it rests on, unless neither deletion can matter to the
        // other. This has each block with a sure deletion, and whether all of those are inert.
        let mut doomed = FxHashMap::<ConfigResource, bool>::default();
        let mut ids = FxHashSet::default();
        while !sure.is_empty() && !open.is_empty() {
            let changes = sure.iter().map(|it| &plan.changes[*it]);
            for change in changes.filter(|it| it.action.deletes()) {
                *doomed.entry(change.address.config()).or_insert(true) &= is_inert(pass, change);
                ids.extend(id_of(&change.before));
            }
            (sure, open) = open.into_iter().partition(|index| {
                let change = &plan.changes[*index];
                let mut below = dependencies(pass, plan, change).filter_map(|it| doomed.get(it));
                below.any(|is_inert| {
                    !is_inert
                        || runs_provisioners(pass, change)
                        || is_forced_by_one_of(change, &ids)
                })
            });
        }
        let mut resting_on = FxHashMap::<_, Vec<_>>::default();
        for (index, change) in open.iter().map(|it| (*it, &plan.changes[*it])) {
            if change.action == Action::DeleteThenCreate {
                for block in dependencies(pass, plan, change) {
                    resting_on.entry(block.clone()).or_default().push(index);
                }
            }
        }
        Self {
            undecided: RefCell::new(open.into_iter().collect()),
            kept: RefCell::default(),
            resting_on: RefCell::new(resting_on),
        }
    }

    pub(super) fn is_undecided(&self, index: usize) -> bool {
        self.undecided.borrow().contains(&index)
    }

    pub(super) fn is_kept(&self, index: usize) -> bool {
        self.kept.borrow().contains(&index)
    }
}

impl Applier<'_> {
    /// Plans the old object against the values that are known by now.
    pub(super) async fn reconsider(
        &self,
        declared: &Declared<'_>,
        index: usize,
    ) -> Result<(), Diagnostics> {
        let (instance, change) = (&declared.instance, &self.plan.changes[index]);
        let (reprieves, stored) = (
            &self.operations.reprieves,
            self.plan.prior_state.current(&change.address),
        );
        let Some(stored) = stored.filter(|_| reprieves.is_undecided(index)) else {
            return Ok(());
        };
        declared.check_preconditions()?;
        let config = declared.configuration()?;
        let prior = storage::recall(instance, stored, &change.before)?;
        let mut can_stay = config.value.is_wholly_known();
        if can_stay {
            let proposal = proposal::propose(instance, &prior, &config, false).await?;
            // What depends on it was planned with the values of a new object.
            can_stay = !proposal.action.is_replace()
                && self.is_as_approved(declared, &config, change, &proposal);
        }
        if !can_stay {
            self.condemn(vec![index]);
        } else if reprieves.undecided.borrow_mut().remove(&index) {
            reprieves.kept.borrow_mut().insert(index);
            instance.emit(EventKind::Notice(&Notice::Revised(Revision::Kept)));
            if let Some(delete) = self.operations.deletion_of(index) {
                self.walk.tell(delete, StepNews::Released);
                self.walk.schedule().finish(delete);
            }
        }
        Ok(())
    }

    /// Lets all undecided replacements go ahead as planned, and says whether there were any.
    pub(super) fn end_reprieves(&self) -> bool {
        let undecided = Vec::from_iter(self.operations.reprieves.undecided.borrow().clone());
        let has_any = !undecided.is_empty();
        self.condemn(undecided);
        has_any
    }

    /// Lets these replacements go ahead, and those whose deletions must come before theirs.
    fn condemn(&self, mut indexes: Vec<usize>) {
        let reprieves = &self.operations.reprieves;
        while let Some(index) = indexes.pop() {
            if !reprieves.undecided.borrow_mut().remove(&index) {
                continue;
            }
            let change = &self.plan.changes[index];
            if let Some(delete) = self.operations.deletion_of(index) {
                self.walk.schedule().lift_bar(delete);
            }
            if change.action == Action::DeleteThenCreate {
                let users = reprieves
                    .resting_on
                    .borrow_mut()
                    .remove(&change.address.config());
                indexes.extend(users.into_iter().flatten());
            }
        }
    }
}

fn is_forced_by_unknowns(change: &Change) -> bool {
    let paths = &change.requires_replace;
    change.reason == Some(Reason::ReplaceBecauseCannotUpdate)
        && !paths.is_empty()
        && paths.iter().all(|it| may_stay(&change.after, it))
}

/// Whether a forcing argument holds one of these ids, which will hardly come out the same again.
fn is_forced_by_one_of(change: &Change, ids: &FxHashSet<&str>) -> bool {
    let names = change.forcing_arguments().into_iter();
    let mut held = names
        .filter_map(|it| change.before.get(it))
        .flat_map(strings);
    held.any(|it| it.as_str().is_some_and(|it| ids.contains(it)))
}

/// Whether the part at `path`, or the innermost container that it would be in, has an unknown.
fn may_stay(planned: &Value, path: &Path) -> bool {
    let mut part = planned;
    for step in path.steps() {
        match part.child(step) {
            Some(child) => part = child,
            None => break,
        }
    }
    !part.is_wholly_known()
}

/// What the old object of `change` rests on, and what its block does.
fn dependencies<'a>(
    pass: &Pass<'a>,
    plan: &'a Plan,
    change: &Change,
) -> impl Iterator<Item = &'a ConfigResource> + use<'a> {
    let stored = (plan.prior_state.current(&change.address)).map(|it| &it.dependencies);
    let declared = (pass.graph.resource_at(&change.address.config())).map(|it| &it.dependencies);
    let declared = declared.filter(|it| stored != Some(*it));
    stored.into_iter().chain(declared).flat_map(|it| it.iter())
}
