//! One command of firma, carried out by the library that the program uses.

use std::num::NonZeroUsize;
use std::rc::Rc;

use firma_engine::Plan;
use firma_run::{Access, Project, Request, Run, RunPlan, SavedPlan};
use firma_syntax::Diagnostics;

use crate::machine::Simulated;
use crate::world::World;

/// What the user types.
#[derive(Clone, Debug)]
pub(crate) struct Command {
    pub(crate) verb: Verb,
    pub(crate) request: Request,
    pub(crate) parallelism: Option<NonZeroUsize>,
    /// How likely a kill is before and after the plan of each further round, in percent.
    pub(crate) kills: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Plan,
    Apply,
    /// `plan -out`, and then `apply` of that file in another process.
    ApplySaved,
}

impl Command {
    /// Carries it out, and says whether the plan had changes if it came to one.
    pub(crate) async fn execute(
        &self,
        world: &Rc<World>,
        project: &Project,
        diagnostics: &mut Diagnostics,
    ) -> Option<bool> {
        let (mut has_changes, mut file) = (None, None);
        let access = match self.verb {
            Verb::Apply => Access::Write,
            Verb::Plan | Verb::ApplySaved => Access::Plan,
        };
        let first = async |run: &mut Run| {
            let plan = run.plan(self.request.clone()).await?;
            has_changes = Some(plan.has_changes());
            self.show(world, &plan);
            match self.verb {
                Verb::Plan => {}
                Verb::Apply => self.in_rounds(world, run, plan).await?,
                Verb::ApplySaved => file = Some(run.save(plan)?.to_bytes()),
            }
            Ok(())
        };
        in_new_process(world, project, access, diagnostics, first).await;
        if let Some(file) = file.filter(|_| !diagnostics.has_errors()) {
            let saved = SavedPlan::from_bytes(&file.expect("a plan can be written"));
            let saved = saved.ok().flatten().expect("a saved plan can be read");
            let project = Project {
                config: diagnostics.take(saved.config())?.into(),
                ..project.clone()
            };
            let second = async |run: &mut Run| {
                let plan = run.resume(saved).await?;
                run.apply(&plan).await.map(drop)
            };
            in_new_process(world, &project, Access::Write, diagnostics, second).await;
        }
        has_changes
    }

    async fn in_rounds(
        &self,
        world: &World,
        run: &mut Run,
        mut plan: RunPlan,
    ) -> Result<(), Diagnostics> {
        loop {
            run.apply(&plan).await?;
            if !run.has_work_left() {
                return Ok(());
            }
            world.tell(format_args!("ROUND"));
            world.referee.begin_round();
            self.maybe_die(world).await;
            plan = run.next_round().await?.expect("work is left");
            self.show(world, &plan);
            self.maybe_die(world).await;
        }
    }

    async fn maybe_die(&self, world: &World) {
        if world.round_dice.chance(self.kills) {
            world.tell(format_args!("firma is killed between rounds"));
            world.referee.note_kill_between_rounds();
            world.crash.borrow().raise();
            std::future::pending().await
        }
    }

    fn show(&self, world: &World, plan: &Plan) {
        for change in &plan.changes {
            let (address, action) = (&change.address, change.action);
            let deposed = change.deposed.as_ref().map_or("", |_| " (deposed)");
            world.tell(format_args!("plan: {action:?} {address}{deposed}"));
        }
        for deferred in plan.waiting.groups.iter().flat_map(|it| &it.changes) {
            world.tell(format_args!("plan: {} waits", deferred.address));
        }
        if self.verb != Verb::Plan {
            world.referee.approve(&world.cloud, plan);
        }
    }
}

async fn in_new_process(
    world: &Rc<World>,
    project: &Project,
    access: Access,
    diagnostics: &mut Diagnostics,
    work: impl AsyncFnOnce(&mut Run) -> Result<(), Diagnostics>,
) -> Option<()> {
    world.referee.begin_process();
    let opening = project.open(access, Rc::new(Simulated(world.clone())));
    let mut run = diagnostics.take(opening.await)?;
    diagnostics.take(work(&mut run).await);
    diagnostics.extend(run.take_warnings());
    diagnostics.take(run.close().await)
}
