//! The parts of an apply that change the state alone: imports, forgotten objects, and all of a
//! refresh-only plan.

use firma_state::{DeposedKey, Output};
use firma_syntax::{Diagnostic, Diagnostics};
use futures_util::future::join_all;

use super::{Applied, Applier};
use crate::events::{Event, EventKind, ImportStep, Observer};
use crate::plan::{Action, Change, Plan};

impl Applied {
    /// The prior state of a refresh-only plan, with its outputs.
    pub(super) fn refreshed(plan: &Plan, diagnostics: &mut Diagnostics) -> Self {
        let mut applied = Self::nothing(plan);
        let outputs = &mut applied.state.outputs;
        for (name, change) in plan
            .outputs
            .iter()
            .filter(|(_, it)| it.action != Action::NoOp)
        {
            if change.after.is_null() {
                outputs.remove(name);
                continue;
            }
            let stored = Output::new(&change.after, false).map_err(|error| {
                let detail = format!("A state cannot hold the value of {name:?}: {error}.");
                Diagnostic::error("Invalid output value", detail)
            });
            outputs.extend(diagnostics.take(stored).map(|it| (name.clone(), it)));
        }
        applied
    }
}

impl Applier<'_> {
    /// Imported objects are part of the prior state, which is stored before an apply starts.
    pub(super) fn announce_imports(&self, observer: &dyn Observer) {
        let mut tally = self.tally.get();
        for change in &self.plan.changes {
            let Some(importing) = &change.importing else {
                continue;
            };
            tally.import += 1;
            // The provider's identity is the more complete, but does not tell what is sensitive.
            let identity = importing
                .identity
                .as_ref()
                .map(|given| match given.is_marked() {
                    true => given,
                    false => change.identities.before.as_ref().unwrap_or(given),
                });
            if let Some(key) = importing.id.as_ref().or(identity) {
                observer.observe(Event {
                    address: &change.address,
                    deposed: None,
                    kind: EventKind::Import(ImportStep::Stored, key),
                });
            }
        }
        self.tally.set(tally);
    }

    /// Comes last, so that no search for a lost object can take a forgotten one for it.
    pub(super) async fn forget_all(&self) -> Diagnostics {
        let forgotten = self
            .plan
            .changes
            .iter()
            .enumerate()
            .filter_map(|(index, change)| {
                let deposed = match change.action {
                    Action::Forget => change.deposed.clone(),
                    // The old object stays in the state for as long as it has no whole successor.
                    Action::CreateThenForget if self.has_written(&change.address) => {
                        Some(self.deposed.borrow().get(&index)?.clone())
                    }
                    _ => return None,
                };
                Some(self.forget(change, deposed))
            });
        let results = join_all(forgotten).await;
        results.into_iter().filter_map(Result::err).collect()
    }

    async fn forget(&self, change: &Change, deposed: Option<DeposedKey>) -> Result<(), Diagnostic> {
        let (address, provider) = (&change.address, self.registries.as_stored(&change.provider));
        let left = {
            let mut state = self.state.borrow_mut();
            state.remove_object(address, deposed.as_ref());
            state.instance(address).cloned().unwrap_or_default()
        };
        self.recorder.record(address, &provider, &left).await
    }
}
