//! The walk of a plan: first the instances that the configuration declares, in the graph's order,
//! and then what it does not declare.

use std::cell::RefCell;

use firma_config::address::{AbsResource, Mode};
use firma_config::{Output, Repetition};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;

use super::dormancy::Dormancy;
use super::guarding::Guarding;
use super::query::Lists;
use super::reading_ahead::ReadingAhead;
use super::request::Request;
use super::rounds::{estimates, gathering, obstacles, settled};
use super::work::{Draft, Undeclared, Work};
use super::worksheet::Worksheet;
use super::{declared, drafts, guarding, leftovers, omissions};
use crate::eval::{BlockInstance, Frame};
use crate::graph::{Exclusions, Graph, NodeId, Selection, Targets};
use crate::objects::{Declared, DeclaredProvider, Instance};
use crate::pass::{Context, Pass};
use crate::plan::PlanMode;
use crate::providers::Server;
use crate::schedule::Slot;
use crate::walk::{Phase, ProviderUse, Task, Walk};

/// A destroy has met an error that it might not meet if its providers planned every resource.
pub(super) struct EstimateFailed;

/// The [`Phase`] that hands each instance to the rules for its kind.
pub(super) struct Planner<'a> {
    sheet: &'a Worksheet<'a>,
    /// There is one in a destroy that checks the configuration.
    guarding: Option<Guarding>,
    drafts: RefCell<Vec<Draft>>,
    /// An exact walk comes after one that has read the objects.
    is_exact: bool,
    reading_ahead: ReadingAhead,
    dormancy: Dormancy,
    lists: Lists,
}

impl<'a> Planner<'a> {
    /// Also gives the nodes to walk. One that `is_exact` estimates nothing, and is there to judge
    /// what an earlier one has failed on.
    pub(super) fn new(
        context: &Context,
        graph: &Graph,
        sheet: &'a Worksheet<'a>,
        is_exact: bool,
    ) -> (Self, Selection) {
        let Request { goal, options, .. } = sheet.request;
        let mut subjects = sheet.candidates();
        if goal.generated_file().is_some() {
            subjects.extend(drafts::blockless(&context.config));
        }
        let selection = sheet.coverage.selection(graph, &subjects);
        // Terraform checks no guard in a destroy that reads nothing, and a test must clean up
        // whatever its last run was given.
        let is_guarded = goal.destroys() && sheet.refreshes && context.settings.test.is_none();
        let (guarding, selection) = if is_guarded && (is_exact || !subjects.is_empty()) {
            let planned = Exclusions::with_dependents(graph, &options.excludes)
                .selection(graph, &Targets::new(&options.targets));
            let (guarding, selection) = Guarding::new(graph, selection, &planned, is_exact);
            (Some(guarding), selection)
        } else {
            (None, selection)
        };
        let planner = Self {
            sheet,
            guarding,
            drafts: RefCell::default(),
            is_exact,
            reading_ahead: ReadingAhead::default(),
            dormancy: Dormancy::new(graph, &subjects),
            lists: Lists::default(),
        };
        (planner, selection)
    }

    /// Plans all that there is to plan, and gives the file of the blocks that it has generated.
    pub(super) async fn walk(&self, pass: &Pass<'_>) -> Result<Option<String>, EstimateFailed> {
        let (sheet, walk) = (self.sheet, Walk::new(pass));
        if !self.is_exact {
            self.reading_ahead.prepare(sheet, pass);
        }
        walk.add_root();
        walk.run(self).await;
        if sheet.request.query.is_some() {
            return Ok(self.lists.conclude(sheet, pass));
        }
        let has_estimated = self.guarding.as_ref().is_some_and(Guarding::has_estimated);
        if has_estimated && pass.eval.has_errors() && !walk.is_stopped() {
            return Err(EstimateFailed);
        }
        if !pass.eval.has_errors() {
            pass.eval.report(gathering::gather(sheet, &walk).err());
        }
        let mut generated = None;
        let mut drafted = || {
            let (text, work) = drafts::write_file(sheet, pass, self.drafts.take()).unzip();
            generated = text;
            work.unwrap_or_default()
        };
        // Recovering a current object can depose another, so the deposed ones come last.
        let mut stages: [&mut dyn FnMut() -> Vec<Work>; 4] = [
            &mut || drafts::find_blockless(sheet, pass),
            &mut drafted,
            &mut || leftovers::current(sheet, pass),
            &mut || leftovers::deposed(sheet, pass),
        ];
        for find_work in &mut stages {
            if pass.eval.has_errors() {
                return Ok(generated);
            }
            for work in find_work() {
                walk.schedule().add(Task::Work(work));
            }
            walk.run(self).await;
        }
        pass.eval.report(omissions::all(sheet, pass));
        pass.eval.report(sheet.survey.review(pass));
        Ok(generated)
    }

    /// Plans an instance, or lists it as waiting.
    async fn attend(
        &self,
        walk: &Walk<'_, Self>,
        declared: &Declared<'_>,
    ) -> Result<(), Diagnostics> {
        let (sheet, frame, resource) = (self.sheet, &*declared.block.frame, declared.resource);
        if let Some(obstacle) = walk.obstacle(frame, resource.start) {
            return Box::pin(estimates::postpone(sheet, declared, obstacle)).await;
        }
        if let Some(kept) = settled::keep(sheet, declared) {
            return kept;
        }
        self.dormancy.wake(sheet, &declared.instance).await?;
        let obstacle = match sheet.shields.of(&declared.instance.address) {
            Some(obstacle) => obstacle,
            None => match self.plan_declared(declared).await {
                Ok(()) => return Ok(()),
                Err(errors) => obstacles::behind_errors(sheet, &declared.instance, errors)?,
            },
        };
        walk.hold(frame, resource.end, &obstacle);
        Box::pin(estimates::postpone(sheet, declared, obstacle)).await
    }

    async fn plan_declared(&self, declared: &Declared<'_>) -> Result<(), Diagnostics> {
        let sheet = self.sheet;
        if declared.resource.address.resource.mode == Mode::List {
            return Box::pin(self.lists.run(sheet, declared)).await;
        }
        if sheet.request.goal.takes_blocks_as_written() {
            sheet.moves.check_declared(&declared.instance.address)?;
        }
        let Some(guarding) = &self.guarding else {
            return declared::plan(sheet, declared).await;
        };
        declared.set_value(Box::pin(guarding::guard(sheet, guarding, declared)).await?);
        Ok(())
    }

    async fn plan_undeclared(
        &self,
        mut instance: Instance<'_>,
        kind: &Undeclared,
    ) -> Result<(), Diagnostics> {
        self.dormancy.wake(self.sheet, &instance).await?;
        match kind {
            Undeclared::ReadAhead => {
                self.reading_ahead.read(self.sheet, &instance).await;
                Ok(())
            }
            Undeclared::Leftover(deposed) => {
                instance.deposed = deposed.clone();
                if let Err(errors) = leftovers::plan(self.sheet, &instance).await {
                    let obstacle = obstacles::behind_errors(self.sheet, &instance, errors)?;
                    estimates::postpone_deletion(self.sheet, &instance, obstacle);
                }
                Ok(())
            }
            Undeclared::Blockless => {
                let is_ready = instance
                    .server
                    .configuration()
                    .is_some_and(|it| it.is_wholly_known());
                if !is_ready && self.sheet.request.defers {
                    let detail = "Its provider's configuration is not known until apply. Apply \
                                  what that rests on first, with -target.";
                    return instance.fail("Cannot generate a block yet", detail);
                }
                let draft = drafts::draft(self.sheet, &instance).await?;
                self.drafts.borrow_mut().extend(draft);
                Ok(())
            }
            Undeclared::Drafted(draft, block) => {
                drafts::plan(self.sheet, &instance, draft, block).await
            }
        }
    }
}

impl Phase for Planner<'_> {
    type Work = Work;

    const IS_LIVE: bool = true;

    fn expanded(&self, walk: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics> {
        let sheet = self.sheet;
        let deletes = sheet.request.goal.mode() != PlanMode::RefreshOnly;
        if deletes && shrinks(walk.pass.graph, &sheet.state.view(), block) {
            sheet.decisions.borrow_mut().mark_pending(block);
        }
        let first = walk.add_members(block, |position| Work::Declared(block.clone(), position));
        self.reading_ahead.hand_over(walk, block, first);
        Ok(())
    }

    async fn work(
        &self,
        walk: &Walk<'_, Self>,
        work: Work,
        slot: Slot<'_>,
    ) -> Result<(), Diagnostics> {
        match work {
            Work::Declared(block, position) => {
                let declared = Declared::at(walk.pass, &block, position, &slot);
                self.attend(walk, &declared).await
            }
            Work::Undeclared(work) => {
                let (address, provider, kind) = &*work;
                let instance = Instance::stored(walk.pass, address.clone(), provider, &slot)?;
                self.plan_undeclared(instance, kind).await
            }
        }
    }

    fn is_urgent(&self, work: &Work) -> bool {
        matches!(work, Work::Undeclared(it) if matches!(it.2, Undeclared::ReadAhead))
    }

    fn postpone(
        &self,
        walk: &Walk<'_, Self>,
        at: (&Frame, NodeId),
        repetition: &Repetition,
        errors: Diagnostics,
    ) -> Result<(), Diagnostics> {
        obstacles::unknown_keys(self.sheet, walk, at, repetition, errors)
    }

    fn admit(&self, walk: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics> {
        match self.sheet.request.defers {
            true => obstacles::admit(self.sheet, walk, block),
            false => Ok(()),
        }
    }

    async fn configure(
        &self,
        walk: &Walk<'_, Self>,
        node: NodeId,
        provider: &DeclaredProvider<'_>,
    ) -> Result<(), Diagnostics> {
        let sheet = self.sheet;
        sheet.survey.note_provider(provider)?;
        if self.dormancy.put_off(sheet, node, provider).await? {
            return Ok(());
        }
        if sheet.request.defers {
            obstacles::configure(sheet, walk, node, provider).await?;
        } else {
            if walk.pass.settings.finishes {
                obstacles::refuse_unknown_settings(sheet, node, provider)?;
            }
            provider.configure(false).await?;
        }
        let frame = provider.scope.frame;
        if walk.obstacle(frame, node).is_none() {
            let step = frame.step(walk.pass.graph, node);
            self.reading_ahead
                .begin(walk, &provider.server.address, step);
        }
        Ok(())
    }

    fn use_of(&self, graph: &Graph, server: &Server) -> ProviderUse {
        let node = graph.provider(&server.address);
        match node.is_none_or(|(node, _)| self.brings_up(*node)) {
            true => ProviderUse::Configure,
            false => ProviderUse::None,
        }
    }

    fn brings_up(&self, node: NodeId) -> bool {
        self.guarding.as_ref().is_none_or(|it| it.brings_up(node))
    }

    fn enforces(&self, output: NodeId) -> bool {
        (self.guarding.as_ref()).is_none_or(|it| it.serves_deletions(output))
    }

    fn root_output(&self, output: &Output, value: &Value) -> Result<(), Diagnostic> {
        if self.guarding.is_none() {
            let outputs = &mut self.sheet.decisions.borrow_mut().outputs;
            outputs.insert(output.name.clone(), value.clone());
        }
        Ok(())
    }
}

/// Whether `state` has instances of `block` that it no longer declares.
fn shrinks(graph: &Graph, state: &State, block: &BlockInstance) -> bool {
    let stored = state.resources.get(&AbsResource {
        module: block.frame.address.clone(),
        resource: graph.resource(block.resource).address.resource.clone(),
    });
    let mut keys = stored.into_iter().flat_map(|it| it.instances.keys());
    keys.any(|key| block.group.expansion.position(key.as_ref()).is_none())
}
