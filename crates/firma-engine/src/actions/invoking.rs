//! Runs the invocations of a plan, each at its place among the changes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use firma_config::ActionEvent;
use firma_config::address::{AbsResource, ResourceInstance};
use firma_provider::{BlockRequest, Complaints, Object, contract};
use firma_syntax::{Diagnostic, Diagnostics, Span};
use firma_value::Value;
use rustc_hash::FxHashMap;

use super::{ActionNews, Invocation, Trigger};
use crate::EventKind;
use crate::applying::expansion_changed;
use crate::eval::{BlockInstance, Run};
use crate::graph::Graph;
use crate::instance::{Configuration, Instance};
use crate::schedule::{Bond, StepId};
use crate::slot::Slot;
use crate::walk::{Phase, Task, Walk};

pub(crate) struct Invoker<'a> {
    planned: &'a [Invocation],
    /// The indexes of those that have not been sent.
    unsent: RefCell<BTreeSet<usize>>,
    succeeded: Cell<usize>,
}

impl<'a> Invoker<'a> {
    pub(crate) fn new(planned: &'a [Invocation]) -> Self {
        Self {
            planned,
            unsent: RefCell::new((0..planned.len()).collect()),
            succeeded: Cell::new(0),
        }
    }

    /// Adds a step for each invocation. Those of one change run one after another, before or
    /// after the step that `write` gives for it. Nothing waits for those that come after.
    pub(crate) fn schedule<P: Phase>(
        &self,
        walk: &Walk<'_, P>,
        work: impl Fn(usize) -> P::Work,
        write: impl Fn(&ResourceInstance) -> Option<StepId>,
    ) -> Result<(), Diagnostic> {
        let (graph, mut schedule) = (walk.run.graph, walk.schedule());
        let start = |address: &ResourceInstance| {
            let found = walk
                .run
                .frame(&address.module)
                .zip(graph.resource_at(&address.config()));
            let (frame, resource) = found.ok_or_else(|| expansion_changed(address))?;
            Ok::<_, Diagnostic>(frame.step(graph, resource.start))
        };
        let mut latest = FxHashMap::default();
        for (index, invocation) in self.planned.iter().enumerate() {
            let step = schedule.add(Task::Work(work(index)));
            schedule.order(start(&invocation.address)?, step, Bond::Required);
            let Some(trigger) = &invocation.trigger else {
                continue;
            };
            let change =
                write(&trigger.resource).ok_or_else(|| expansion_changed(&trigger.resource))?;
            if let Some(earlier) = latest.insert(change, step) {
                schedule.order(earlier, step, Bond::Required);
            }
            if trigger.event.is_before() {
                schedule.order(start(&trigger.resource)?, step, Bond::Required);
                schedule.order(step, change, Bond::Required);
            } else {
                schedule.order(change, step, Bond::Required);
            }
        }
        Ok(())
    }

    pub(crate) async fn invoke(
        &self,
        run: &Run<'_>,
        index: usize,
        slot: &Slot<'_>,
    ) -> Result<(), Diagnostics> {
        let planned = &self.planned[index];
        let found = BlockInstance::of(run, &planned.address);
        let (block, position) = found.ok_or_else(|| expansion_changed(&planned.address))?;
        let action = run.graph.resource(block.resource);
        let instance = Instance::declared(run, action, planned.address.clone(), slot);
        let config = instance.configuration(&block.place(run, position), &action.block)?;
        instance.hold_to(&planned.config, &config)?;
        instance.validate(&config).await?;

        self.unsent.borrow_mut().remove(&index);
        instance.run_action(planned, &config).await?;
        self.succeeded.set(self.succeeded.get() + 1);
        Ok(())
    }

    pub(crate) fn succeeded(&self) -> usize {
        self.succeeded.get()
    }

    /// Warns of the invocations that should have followed a change which `was_made`. No later plan
    /// has that change, and so none has them.
    pub(crate) fn left_out(
        &self,
        was_made: impl Fn(&ResourceInstance) -> bool,
    ) -> Option<Diagnostic> {
        let unsent = self.unsent.borrow();
        let lines = unsent.iter().filter_map(|index| {
            let Invocation {
                address, trigger, ..
            } = &self.planned[*index];
            let resource = &trigger.as_ref()?.resource;
            was_made(resource).then(|| format!("\n  {address}, after {resource}"))
        });
        not_invoked(lines.collect())
    }
}

fn not_invoked(lines: String) -> Option<Diagnostic> {
    let detail = format!("These follow changes that were made, so no later plan has them:{lines}");
    let warning = Diagnostic::warning("Planned actions were not invoked", detail);
    let hint = "Run each that is still wanted with \"firma apply -invoke=ADDRESS\".";
    (!lines.is_empty()).then(|| warning.hint(hint))
}

impl Instance<'_> {
    /// For an object whose create was never seen to end, warns of the actions that would have
    /// followed it.
    pub(crate) fn actions_missed(&self) -> Option<Diagnostic> {
        let triggers = self.resource?.block.lifecycle.action_triggers.iter();
        let later = triggers.filter(|it| it.events.contains(&ActionEvent::AfterCreate));
        let lines = later.flat_map(|it| &it.actions).map(|it| {
            let (module, resource) = (self.address.module.clone(), it.action.clone());
            format!("\n  {}, after {self}", AbsResource { module, resource })
        });
        not_invoked(lines.collect())
    }

    /// The configuration of an action, as a plan holds it.
    pub(super) fn storable(&self, config: &Configuration) -> Value {
        self.known(Object::new(config.value.clone()), &config.sensitive)
            .value
    }

    /// Fails unless the configuration is wholly known, and has every value that was approved.
    fn hold_to(&self, approved: &Value, config: &Configuration) -> Result<(), Diagnostic> {
        let differences =
            contract::check_compatible(self.layout(), approved, &self.storable(config));
        let detail = match differences.first() {
            None if config.value.is_wholly_known() => return Ok(()),
            None => "A part of its configuration is still unknown.".to_owned(),
            Some(first) => {
                let name = crate::violations::attribute_of(&first.path).unwrap_or_default();
                format!("Its {name:?} is no longer what the plan showed, so it was not invoked.")
            }
        };
        Err(self.error("Action differs from the plan", detail))
    }

    async fn run_action(
        &self,
        planned: &Invocation,
        config: &Configuration,
    ) -> Result<(), Diagnostics> {
        let tell = |news: ActionNews<'_>| self.emit(EventKind::Action(planned, news));
        let request = BlockRequest {
            type_name: self.type_name(),
            config: &config.value,
        };
        tell(ActionNews::Started);
        let progress = |text: String| tell(ActionNews::Progress(&self.hide(&text)));
        let said = self.client().invoke_action(request, &progress).await;

        let reasons = said
            .errors()
            .map(|it| self.hide(&format!("{}: {}", it.summary, it.detail)));
        let reason = reasons.collect::<Vec<_>>().join("\n\n");
        let warnings = said.iter().filter(|it| !it.is_error());
        self.heed(&Complaints::from_iter(warnings.cloned()))?;
        if !said.has_errors() {
            tell(ActionNews::Finished);
            return Ok(());
        }
        tell(ActionNews::Failed(&reason));
        let mut error = self.error("Error when invoking action", reason);
        error.span = (planned.trigger.as_ref())
            .and_then(|it| it.span(self.run.graph))
            .or(error.span.take());
        Err(error.into())
    }
}

impl Trigger {
    /// Where the resource names the action.
    fn span(&self, graph: &Graph) -> Option<Span> {
        let lifecycle = &graph.resource_at(&self.resource.config())?.block.lifecycle;
        let actions = &lifecycle.action_triggers.get(self.block_index)?.actions;
        Some(actions.get(self.list_index)?.span.clone())
    }
}
