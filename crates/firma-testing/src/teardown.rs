//! Destroys what the runs of a file have created.

use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_run::{Access, Goal, OpenState, RunPlan};
use firma_state::DeposedKey;
use firma_syntax::{Diagnostic, Diagnostics};

use crate::file::Trial;
use crate::remains::Record;
use crate::stand_in::MADE_UP;
use crate::step::Setup;
use crate::{Left, News};

/// An object that exists or may, and its provider unless it is made up.
type Holding = (
    (ResourceInstance, Option<DeposedKey>),
    Option<ProviderConfig>,
);

impl Left {
    pub(crate) fn is_failure(&self) -> bool {
        !self.objects.is_empty() || self.diagnostics.has_errors()
    }
}

impl Trial<'_> {
    /// Cleans up after an earlier test, if that has left anything real.
    pub(crate) async fn recover(self, warnings: &mut Diagnostics) -> Vec<Left> {
        for position in 0..self.remains.record.states.len() {
            let held = self.holdings(position).await.ok();
            if held.is_none_or(|it| it.iter().any(|(_, real)| real.is_some())) {
                self.tell(News::Recovering);
                return self.tear_down(warnings).await;
            }
        }
        self.remains.discard();
        Vec::new()
    }

    /// Destroys each state. The folder stays if anything real may.
    pub(crate) async fn tear_down(self, warnings: &mut Diagnostics) -> Vec<Left> {
        let mut all = Vec::new();
        for (run, position) in order(&self.remains.record) {
            let left = self.clear(run, position, warnings).await;
            if left.is_failure() {
                self.tell(News::Left(&left));
                all.push(left);
            }
        }
        if all.iter().all(|it| it.state.is_none()) {
            self.remains.discard();
        }
        all
    }

    async fn clear(&self, run: Arc<str>, position: usize, warnings: &mut Diagnostics) -> Left {
        let mut diagnostics = Diagnostics::new();
        let mut held = diagnostics.take(self.holdings(position).await);
        if let Some(before) = held.as_ref().filter(|it| !it.is_empty()) {
            self.tell(News::Destroying(&run));
            self.destroy(before, position, &mut diagnostics, warnings)
                .await;
            held = diagnostics.take(self.holdings(position).await);
        }
        let is_kept = held
            .as_ref()
            .is_none_or(|it| it.iter().any(|(_, real)| real.is_some()));
        Left {
            run,
            objects: held
                .into_iter()
                .flatten()
                .map(|(object, _)| object)
                .collect(),
            state: is_kept.then(|| self.remains.state_file(position).display().to_string()),
            diagnostics: diagnostics
                .into_iter()
                .filter(Diagnostic::is_error)
                .collect(),
        }
    }

    async fn holdings(&self, position: usize) -> Result<Vec<Holding>, Diagnostic> {
        let reader = self.runner.folder.reader(Rc::new(()));
        Ok(holdings(&reader.look(&self.remains.place(position)).await?))
    }

    async fn destroy(
        &self,
        held: &[Holding],
        position: usize,
        diagnostics: &mut Diagnostics,
        warnings: &mut Diagnostics,
    ) -> Option<()> {
        let setup = diagnostics.take(self.last_setup(held, position))?;
        let mut project = diagnostics.take(self.project(&setup, position))?;
        let interrupts = &mut project.settings.interrupts;
        interrupts.graceful = self.runner.stops_clean_up.clone();
        interrupts.cancelled = self.runner.stops_clean_up.clone();
        let mut run = diagnostics.take(project.open(Access::Write, Rc::new(())).await)?;
        if let Some(plan) = diagnostics.take(run.plan(Goal::Destroy).await)
            && diagnostics.take(run.apply(&plan).await).is_some()
        {
            warnings.extend(forgotten(&plan, held));
        }
        diagnostics.take(run.close().await)
    }

    /// The last run that changed the state, of those in which no mock has a real object.
    fn last_setup(&self, held: &[Holding], position: usize) -> Result<Setup<'_>, Diagnostics> {
        let real: Vec<_> = held.iter().filter_map(|(_, it)| it.as_ref()).collect();
        let record = &self.remains.record;
        let writers = record
            .writers
            .iter()
            .rev()
            .filter(|(_, it)| *it == position);
        let mut errors = Diagnostics::new();
        for (name, _) in writers {
            let run = self.scope.file.runs.iter().find(|it| it.name == *name);
            let Some(run) = run.filter(|it| it.state_key == record.states[position].key) else {
                let detail = format!(
                    "The run {name:?}, which has changed this state, is gone from the file."
                );
                errors.push(
                    Diagnostic::error("Cannot clean up", detail)
                        .hint("Put it back for one more test."),
                );
                continue;
            };
            match self.set_up(run, &mut errors) {
                Some(setup) if !real.iter().any(|it| setup.mocking.is_mock(it)) => {
                    return Ok(setup);
                }
                Some(_) => {
                    let detail = "This run has a mock for a provider whose objects are real.";
                    errors.push(Diagnostic::error("Cannot clean up", detail).at(&run.span));
                }
                None => {}
            }
        }
        Err(errors)
    }
}

/// Names the real objects that `plan` has only forgotten, since no state has them any longer.
fn forgotten(plan: &RunPlan, held: &[Holding]) -> Option<Diagnostic> {
    let changes = plan.changes.iter().filter(|it| it.action.forgets());
    let real = changes.filter(|change| {
        (held.iter()).any(|((address, _), real)| *address == change.address && real.is_some())
    });
    let list: String = real.map(|it| format!("\n  - {}", it.address)).collect();
    (!list.is_empty()).then(|| {
        let detail = format!("These have destroy = false, so firma has not deleted them:{list}");
        Diagnostic::warning("The clean-up has left objects behind", detail)
            .hint("Delete them yourself, or mock them in the test.")
    })
}

fn holdings(open: &OpenState) -> Vec<Holding> {
    let state = open.state();
    let mut all = Vec::new();
    for (address, provider, instance) in state
        .instances()
        .filter(|it| it.0.resource.mode == Mode::Managed)
    {
        for (deposed, object) in instance.objects() {
            let real = (object.private != MADE_UP).then(|| provider.clone());
            all.push(((address.clone(), deposed.cloned()), real));
        }
    }
    let in_doubt = open
        .unsettled()
        .into_iter()
        .filter(|(it, _)| state.current(it).is_none());
    all.extend(in_doubt.map(|(address, provider)| ((address, None), Some(provider))));
    all
}

/// The states with their last writers. One goes before those whose outputs it used, and otherwise
/// before those that were last changed earlier.
fn order(record: &Record) -> Vec<(Arc<str>, usize)> {
    let mut waiting: Vec<(Arc<str>, usize)> = Vec::new();
    for writer in record.writers.iter().rev() {
        if waiting.iter().all(|(_, position)| *position != writer.1) {
            waiting.push(writer.clone());
        }
    }
    let mut order = Vec::new();
    while !waiting.is_empty() {
        let is_free = |(_, position): &(_, usize)| {
            let mut others = waiting.iter().filter(|(_, other)| other != position);
            !others.any(|(_, other)| {
                record.states[*other]
                    .uses
                    .contains(&record.states[*position].key)
            })
        };
        let next = waiting.iter().position(is_free).unwrap_or(0);
        order.push(waiting.remove(next));
    }
    order
}
