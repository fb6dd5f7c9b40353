//! The walk of a plan: first the instances that the configuration declares, in the graph's order,
//! and then what it does not declare.

use std::cell::RefCell;

use firma_config::address::AbsResource;
use firma_config::{Output, ProviderBlock};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;

use super::guarding::Guarding;
use super::request::Request;
use super::work::{Draft, Undeclared, Work};
use super::worksheet::Worksheet;
use super::{declared, drafts, guarding, leftovers, omissions};
use crate::eval::{BlockInstance, Scope};
use crate::graph::{Exclusions, Graph, NodeId, Selection, Targets};
use crate::objects::{Instance, configuring};
use crate::pass::{Context, Pass};
use crate::plan::PlanMode;
use crate::providers::Server;
use crate::schedule::Slot;
use crate::walk::{Phase, Task, Walk};

/// A destroy has met an error that it might not meet if its providers planned every resource.
pub(super) struct EstimateFailed;

/// The [`Phase`] that hands each instance to the rules for its kind.
pub(super) struct Planner<'a> {
    sheet: &'a Worksheet<'a>,
    /// There is one in a destroy that checks the configuration.
    guarding: Option<Guarding>,
    drafts: RefCell<Vec<Draft>>,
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
        let drafts = RefCell::default();
        (
            Self {
                sheet,
                guarding,
                drafts,
            },
            selection,
        )
    }

    /// Plans all that there is to plan, and gives the file of the blocks that it has generated.
    pub(super) async fn walk(&self, pass: &Pass<'_>) -> Result<Option<String>, EstimateFailed> {
        let (sheet, walk) = (self.sheet, Walk::new(pass));
        walk.add_root();
        walk.run(self).await;
        let has_estimated = self.guarding.as_ref().is_some_and(Guarding::has_estimated);
        if has_estimated && pass.eval.has_errors() && !walk.is_stopped() {
            return Err(EstimateFailed);
        }
        let mut generated = None;
        let mut drafted = || {
            let (text, work) = drafts::write_file(sheet, pass, self.drafts.take()).unzip();
            generated = text;
            work.unwrap_or_default()
        };
        // Recovering a current object can depose another, so the deposed ones come last.
        let is_through = self
            .go_on(&walk, || drafts::find_blockless(sheet, pass))
            .await
            && self.go_on(&walk, &mut drafted).await
            && self.go_on(&walk, || leftovers::current(sheet, pass)).await
            && self.go_on(&walk, || leftovers::deposed(sheet, pass)).await;
        if is_through {
            pass.eval.report(omissions::all(sheet, pass));
        }
        Ok(generated)
    }

    /// Does more `work`, unless there are errors already.
    async fn go_on(&self, walk: &Walk<'_, Self>, work: impl FnOnce() -> Vec<Work>) -> bool {
        if walk.pass.eval.has_errors() {
            return false;
        }
        for work in work() {
            walk.schedule().add(Task::Work(work));
        }
        walk.run(self).await;
        true
    }

    async fn plan_declared(
        &self,
        pass: &Pass<'_>,
        block: &BlockInstance,
        position: usize,
        slot: &Slot<'_>,
    ) -> Result<Value, Diagnostics> {
        let (sheet, resource) = (self.sheet, pass.graph.resource(block.resource));
        let instance =
            Instance::declared(pass, resource, block.address(pass.graph, position), slot);
        let scope = block.scope(&pass.eval, position);
        if sheet.request.goal.takes_blocks_as_written() {
            sheet.moves.check_declared(&instance.address)?;
        }
        match &self.guarding {
            Some(guarding) => {
                Box::pin(guarding::guard(sheet, guarding, &instance, block, &scope)).await
            }
            None => declared::plan(sheet, &instance, block, position, &scope).await,
        }
    }

    async fn plan_undeclared(
        &self,
        mut instance: Instance<'_>,
        kind: &Undeclared,
    ) -> Result<(), Diagnostics> {
        match kind {
            Undeclared::Leftover(deposed) => {
                instance.deposed = deposed.clone();
                leftovers::plan(self.sheet, &instance).await
            }
            Undeclared::Blockless => {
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
        walk.add_members(block, |position| Work::Declared(block.clone(), position));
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
                let value = self
                    .plan_declared(walk.pass, &block, position, &slot)
                    .await?;
                block.group.set_member(position, value);
                Ok(())
            }
            Work::Undeclared(work) => {
                let (address, provider, kind) = &*work;
                let instance = Instance::stored(walk.pass, address.clone(), provider, &slot)?;
                self.plan_undeclared(instance, kind).await
            }
        }
    }

    async fn provider(
        &self,
        pass: &Pass<'_>,
        scope: Scope<'_>,
        server: &Server,
        block: Option<&ProviderBlock>,
    ) -> Result<(), Diagnostics> {
        let node = pass.graph.provider(&server.address.with_key(None));
        match node.is_none_or(|(node, _)| self.brings_up(*node)) {
            true => configuring::configure(pass, server, &scope, block).await,
            false => Ok(()),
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
