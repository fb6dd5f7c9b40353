//! The life of one configuration: edits and runs under faults, calm until it converges, and the
//! same again for its destruction.

use std::num::NonZeroUsize;
use std::rc::Rc;

use firma_config::Snapshot;
use firma_config::address::ResourceInstance;
use firma_engine::{Interrupt, PlanMode};
use firma_journal::Journal;
use firma_run::{Goal, Project, Refresh, Request, Source};
use firma_syntax::Diagnostics;
use tokio::time::{sleep, sleep_until};

use crate::blueprint::Blueprint;
use crate::command::{Command, Verb};
use crate::referee::Obstacles;
use crate::weather::{Mishap, Weather};
use crate::world::World;
use crate::{Invariant, machine, user};

/// Each failed calm run has the user clear an obstacle, and a configuration has only so many.
const MOST_CALM_RUNS: usize = 24;

pub(crate) struct Life {
    world: Rc<World>,
    blueprint: Blueprint,
    project: Project,
    /// The state and the journal as the last run left them.
    books: Journal,
}

/// How a run ended, unless it crashed.
struct Ending {
    /// Whether there was a plan with nothing to do.
    is_empty: bool,
    /// The first error.
    error: Option<String>,
    /// The summaries of the errors that say that a write is in doubt.
    doubts: Vec<String>,
    obstacles: Obstacles,
}

impl Life {
    /// Ends at the first violation.
    pub(crate) async fn live(world: Rc<World>) -> Option<()> {
        let (dice, blueprint) = (
            &world.dice,
            Blueprint::random(&world.dice, &world.round_dice),
        );
        world.tell(format_args!("the provider is {}", world.cloud.manner()));
        let mut life = Self {
            project: load(&world, &blueprint),
            books: world.referee.open_books(&world).await?,
            world: world.clone(),
            blueprint,
        };
        life.storm(PlanMode::Normal).await?;
        for _ in 0..dice.within(1..4) {
            if dice.chance(80) {
                (0..dice.within(1..4)).for_each(|_| life.blueprint.edit(dice));
                life.project = load(&world, &life.blueprint);
            }
            let destroys = dice.chance(8);
            let mode = [PlanMode::Normal, PlanMode::Destroy][usize::from(destroys)];
            life.storm(mode).await?;
        }
        if dice.chance(70) {
            life.converge(PlanMode::Normal).await?;
        }
        life.storm(PlanMode::Destroy).await?;
        life.converge(PlanMode::Destroy).await
    }

    /// One run under faults, and what happens until the next.
    async fn storm(&mut self, mode: PlanMode) -> Option<()> {
        let world = self.world.clone();
        let dice = &world.dice;
        world.weather.set(Weather::random(dice));
        let ending = self.run(&self.random_command(mode)).await?;
        if let Some(ending) = ending.filter(|it| !it.doubts.is_empty() && dice.chance(15)) {
            self.answer_doubts(&ending.doubts).await?;
        }
        if dice.chance(15) {
            user::meddle(&world);
        }
        sleep(dice.millis(0..dice.one_of([3_000, 3_000, 60_000, 900_000]))).await;
        Some(())
    }

    /// With the faults over, runs until the plan is empty. Every failure must be one that the
    /// user is needed for, and every apply that succeeds must leave nothing to do.
    async fn converge(&mut self, mode: PlanMode) -> Option<()> {
        let world = self.world.clone();
        world.weather.set(Weather::default());
        sleep_until(world.cloud.settles()).await;
        let mut has_succeeded = false;
        for _ in 0..MOST_CALM_RUNS {
            user::have_namesakes_removed(&world);
            if !self.books.duplicates().is_empty() {
                self.answer_doubts(&[]).await?;
                has_succeeded = false;
            }
            let set_aside = self.books.duplicates().len();
            let Some(ending) = self.run(&plain_command(mode)).await? else {
                has_succeeded = false;
                continue;
            };
            match &ending.error {
                None if self.books.duplicates().len() > set_aside => {}
                None if ending.is_empty => {
                    world.referee.check_converged(&world.cloud, &self.books);
                    return self.unless_failed();
                }
                None if has_succeeded => return self.give_up("an apply left more to do"),
                None => {}
                Some(_) if !ending.doubts.is_empty() => self.answer_doubts(&ending.doubts).await?,
                Some(_) if user::clear(&world, &mut self.blueprint, &ending.obstacles) => {
                    self.project = load(&world, &self.blueprint);
                }
                Some(error) => return self.give_up(&format!("a calm run fails: {error}")),
            }
            has_succeeded = ending.error.is_none();
        }
        self.give_up("the plan is never empty")
    }

    /// The outer `None` is a violation, the inner one a crash.
    async fn run(&mut self, command: &Command) -> Option<Option<Ending>> {
        let world = &self.world;
        world.tell(format_args!("RUN {command:?}\n{:?}", world.weather.get()));
        world.referee.begin_run(!self.books.unsettled().is_empty());
        let (mut project, interrupt) = (self.project.clone(), Interrupt::default());
        project.settings.parallelism = command.parallelism;
        project.settings.interrupts.graceful = interrupt.clone();
        let mut diagnostics = Diagnostics::new();
        let executing = Box::pin(command.execute(world, &project, &mut diagnostics));
        let planned = tokio::select! {
            biased;
            () = befall(world, &interrupt) => None,
            has_changes = world.unless_crashed(executing) => has_changes,
        };
        let may_fail = interrupt.is_raised() || !command.request.targets.is_empty();
        let ending = planned.map(|it| conclude(world, &diagnostics, it == Some(false), may_fail));
        self.audit().await?;
        if command.verb != Verb::Plan && ending.as_ref().is_some_and(|it| it.error.is_none()) {
            (self.world.referee).check_success(&self.world.cloud, &self.books);
        }
        self.unless_failed().map(|()| ending)
    }

    async fn answer_doubts(&mut self, doubts: &[String]) -> Option<()> {
        let world = &self.world;
        let (mishap, weather) = (None, world.weather.get());
        world.weather.set(Weather { mishap, ..weather });
        world.referee.begin_run(true);
        world
            .unless_crashed(user::answer_doubts(world, &self.project, doubts))
            .await;
        self.audit().await
    }

    async fn audit(&mut self) -> Option<()> {
        self.books = self.world.referee.open_books(&self.world).await?;
        self.world.referee.audit(&self.world, &self.books);
        self.unless_failed()
    }

    fn random_command(&self, mode: PlanMode) -> Command {
        let (dice, state) = (&self.world.dice, self.books.state());
        let stored: Vec<_> = state.instances().map(|(address, ..)| address).collect();
        let some = |percent| dice.pick(&stored).filter(|_| dice.chance(percent));
        let target = |address: &ResourceInstance| address.to_string().parse().ok();
        let replaced = some(if mode == PlanMode::Normal { 12 } else { 0 });
        Command {
            verb: match dice.within(0..10) {
                0 => Verb::Plan,
                1 => Verb::ApplySaved,
                _ => Verb::Apply,
            },
            request: Request {
                goal: goal(mode, replaced),
                refresh: match dice.within(0..100) {
                    0..86 => Refresh::All,
                    86..93 => Refresh::Minimal,
                    _ => Refresh::Nothing,
                },
                targets: some(6).and_then(target).into_iter().collect(),
                excludes: Vec::new(),
            },
            parallelism: NonZeroUsize::new(dice.one_of([1, 2, 10, 0])),
            kills: 20,
        }
    }

    fn unless_failed(&self) -> Option<()> {
        (!self.world.referee.has_failed()).then_some(())
    }

    fn give_up(&self, why: &str) -> Option<()> {
        self.world.referee.fail(Invariant::RunsConverge, why.into());
        None
    }
}

fn goal(mode: PlanMode, replaced: Option<&ResourceInstance>) -> Goal {
    match mode {
        PlanMode::Normal => Goal::Converge {
            replace: replaced.cloned().into_iter().collect(),
            generated_file: None,
        },
        PlanMode::Destroy => Goal::Destroy,
        PlanMode::RefreshOnly => Goal::Refresh,
    }
}

fn plain_command(mode: PlanMode) -> Command {
    Command {
        verb: Verb::Apply,
        request: goal(mode, None).into(),
        parallelism: None,
        kills: 0,
    }
}

fn load(world: &Rc<World>, blueprint: &Blueprint) -> Project {
    let files = blueprint.files(&world.cloud);
    for (path, text) in files.iter().filter(|(_, text)| !text.is_empty()) {
        world.tell(format_args!("EDIT {path}\n{text}"));
    }
    let (snapshot, backend) = (Snapshot::from_iter(files), Default::default());
    let config = snapshot
        .load()
        .expect("a blueprint is a valid configuration");
    Project {
        source: Some(Rc::new(Source { snapshot, backend })),
        ..machine::project(world, config.into())
    }
}

/// Brings about the run's mishap, if it is one that comes at a time. Returns if it is a crash.
async fn befall(world: &World, interrupt: &Interrupt) {
    match world.weather.get().mishap {
        Some(Mishap::CrashAfter(delay)) => {
            sleep(delay).await;
            return world.tell(format_args!("firma crashes"));
        }
        Some(Mishap::InterruptAfter(delay)) => {
            sleep(delay).await;
            world.tell(format_args!("firma is interrupted"));
            interrupt.raise();
        }
        Some(Mishap::OutsiderAfter(delay)) => {
            sleep(delay).await;
            user::meddle(world);
        }
        Some(Mishap::CrashAt(_) | Mishap::DiskFull { .. }) | None => {}
    }
    std::future::pending().await
}

fn conclude(world: &World, diagnostics: &Diagnostics, is_empty: bool, may_fail: bool) -> Ending {
    for it in diagnostics.iter() {
        let (severity, about) = (it.severity, it.address.as_deref().unwrap_or_default());
        let (summary, detail) = (&it.summary, &it.detail);
        world.tell(format_args!("{severity:?} {about}: {summary}\n{detail}"));
    }
    let errors = || diagnostics.iter().filter(|it| it.is_error());
    let summaries = errors().map(|it| it.summary.to_string());
    let doubts = Vec::from_iter(summaries.filter(|it| it.ends_with("is in doubt")));
    if !doubts.is_empty() {
        world.referee.note_reported_doubt();
    }
    Ending {
        is_empty,
        error: errors().next().map(|it| it.summary.to_string()),
        doubts,
        obstacles: world.referee.end_run(diagnostics, may_fail),
    }
}
