//! Refreshes each stored object as soon as its provider is configured.
//!
//! A refresh needs nothing else, and would otherwise wait a round trip for each level of its
//! dependencies. But one of those may open the way to the object, as a tunnel does. So a read that
//! fails or finds nothing before its turn is made again in its turn. After a failure, its provider
//! reads nothing more ahead.

use std::cell::{LazyCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::{ConfigResource, Mode, ProviderConfig, ResourceInstance};
use rustc_hash::{FxHashMap, FxHashSet};

use super::removals::may_be_spared;
use super::work::{Undeclared, Work};
use super::worksheet::Worksheet;
use crate::eval::BlockInstance;
use crate::graph::{Graph, ResourceNode};
use crate::objects::{Instance, reading, storage};
use crate::pass::Pass;
use crate::plan::Refresh;
use crate::schedule::{StepId, Strength};
use crate::walk::{Phase, Task, Walk};

#[derive(Default)]
pub(super) struct ReadingAhead {
    /// The objects to read, by the provider that is to be configured first.
    due: RefCell<BTreeMap<ProviderConfig, Vec<ResourceInstance>>>,
    /// The steps of the reads whose instance's turn has not come.
    early: RefCell<FxHashMap<ResourceInstance, StepId>>,
    failed: RefCell<BTreeSet<ProviderConfig>>,
}

impl ReadingAhead {
    /// Finds the objects that the walk of `pass` is going to refresh.
    pub(super) fn prepare(&self, sheet: &Worksheet<'_>, pass: &Pass<'_>) {
        let request = sheet.request;
        if !pass.settings.finishes || request.options.refresh != Refresh::All {
            return;
        }
        let mut due = self.due.borrow_mut();
        let mut is_local = BTreeMap::new();
        let keyed = (pass.graph.resources())
            .filter(|it| request.defers && has_keys_from_objects(pass.graph, it));
        let keyed = LazyCell::new(|| FxHashSet::from_iter(keyed.map(|it| &it.address)));
        // It is read in its own round, after whatever the rounds before have done to it.
        let may_wait = |block: &ConfigResource| {
            let rests_on_one =
                |it: &ResourceNode| it.dependencies.iter().any(|it| keyed.contains(it));
            !keyed.is_empty()
                && (keyed.contains(block)
                    || pass.graph.resource_at(block).is_some_and(rests_on_one))
        };
        for (address, provider, objects) in sheet.state.view().instances() {
            let source = &provider.source;
            if !*is_local
                .entry(source)
                .or_insert_with(|| pass.settings.is_local(source))
                && address.resource.mode == Mode::Managed
                && (objects.current.as_ref())
                    .is_some_and(|it| !may_be_spared(sheet, pass.graph, &address, it))
                && sheet.refreshes
                && sheet.is_due(&address, false)
                && sheet.coverage.covers(pass, &address)
                && !sheet.recovery.is_due(&address)
                && !may_wait(&address.config())
            {
                let reader = pass.graph.manager_of(&address, provider);
                due.entry(reader).or_default().push(address);
            }
        }
    }

    /// Adds the reads of `provider`, which start once the step that has `configured` it ends.
    pub(super) fn begin(
        &self,
        walk: &Walk<'_, impl Phase<Work = Work>>,
        provider: &ProviderConfig,
        configured: StepId,
    ) {
        let (mut schedule, mut early) = (walk.schedule(), self.early.borrow_mut());
        for address in self.due.borrow_mut().remove(provider).unwrap_or_default() {
            let work = Work::undeclared(address.clone(), provider.clone(), Undeclared::ReadAhead);
            let step = schedule.add(Task::Work(work));
            schedule.order(configured, step, Strength::Required);
            early.insert(address, step);
        }
    }

    /// Has the steps of the instances of `block`, from the `first` on, wait for their reads.
    pub(super) fn hand_over(
        &self,
        walk: &Walk<'_, impl Phase>,
        block: &BlockInstance,
        first: StepId,
    ) {
        let mut early = self.early.borrow_mut();
        if early.is_empty() {
            return;
        }
        for position in 0..block.group.expansion.len() {
            if let Some(read) = early.remove(&block.address(walk.pass.graph, position)) {
                walk.schedule()
                    .order(read, first.plus(position), Strength::Required);
            }
        }
    }

    pub(super) async fn read(&self, sheet: &Worksheet<'_>, instance: &Instance<'_>) {
        let provider = &instance.server.address;
        let is_early = || self.early.borrow().contains_key(&instance.address);
        let is_in_vain = || {
            is_early()
                && (self.failed.borrow().contains(provider) || instance.pass.eval.has_errors())
        };
        let Some(stored) = sheet.state.stored(instance).filter(|_| !is_in_vain()) else {
            return;
        };
        let mut was_early = is_early();
        let refreshing = async {
            let known = storage::upgrade(instance, &stored).await?;
            let read = async {
                was_early = is_early();
                match is_in_vain() {
                    true => Ok(None),
                    false => reading::refresh_now(instance, &known).await.map(Some),
                }
            };
            let fresh = reading::in_lane(instance, read).await?;
            Ok(fresh.map(|it| (known, it)))
        };
        match refreshing.await.transpose() {
            Some(Err(_)) if was_early => drop(self.failed.borrow_mut().insert(provider.clone())),
            Some(Ok((_, fresh))) if was_early && fresh.value.is_null() => {}
            Some(result) => sheet.early_reads.keep(instance, stored, result),
            None => {}
        }
    }
}

/// Whether the keys of a block, or of a module around it, come from managed objects.
fn has_keys_from_objects(graph: &Graph, resource: &ResourceNode) -> bool {
    let calls = (graph.callers(resource.module)).map(|it| (it.module, &it.call.repetition));
    let repetitions = calls.chain([(resource.module, &resource.block.repetition)]);
    let named = repetitions.filter_map(|(module, it)| Some(graph.named_by(module, it.expr()?)));
    let is_managed = |it| graph.resource(it).address.resource.mode == Mode::Managed;
    !(graph.nearest_sources(&Vec::from_iter(named.flatten()), is_managed, false)).is_empty()
}
