//! What every command starts from, and attending to a run.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use firma_backend::{Place, Purpose};
use firma_config::{Config, Entry, Loaded};
use firma_engine::Engine;
use firma_install::Locations;
use firma_run::{Access, Environment, Folder, Observer, Opener, Project, Run, SavedPlan};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use tokio::time::{MissedTickBehavior, interval};

use crate::arguments::Invocation;
use crate::arguments::values::Variables;
use crate::observer::OnTerminal;
use crate::reporter::Reporter;
use crate::signals::Stops;
use crate::terminal::Terminal;
use crate::watch::Watch;

/// How long a line of progress may wait to be written.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) struct Context {
    pub(crate) folder: Folder,
    pub(crate) terminal: Rc<Terminal>,
    pub(crate) reporter: Reporter,
    pub(crate) watch: Watch,
    pub(crate) stops: Stops,
}

impl Context {
    /// Moves to the folder of `-chdir`, from which the paths in all options start.
    pub(crate) fn enter(
        invocation: &Invocation,
        terminal: Rc<Terminal>,
        stops: Stops,
    ) -> Result<Self, Diagnostic> {
        let dir = invocation.chdir.as_deref().unwrap_or(Path::new("."));
        let unusable = |error: io::Error| {
            let detail = format!("Cannot work in {}: {error}.", dir.display());
            Diagnostic::error("Invalid working directory", detail)
        };
        let original_dir = env::current_dir().map_err(unusable)?;
        let environment = Environment::new(dir.canonicalize().map_err(unusable)?, env::vars_os());
        let environment = environment
            .or_home(env::home_dir())
            .or_user(crate::account::name);
        let locations = Locations::new(&environment, &original_dir);
        let mut folder = Folder::with_locations(locations);
        env::set_current_dir(dir).map_err(unusable)?;
        folder.original_dir = original_dir;
        folder.arguments.clone_from(&invocation.variables);
        folder.program = crate::name::program().into();
        folder.settings.converges = invocation.convergence.is_on();
        folder.settings.converge_timeout = invocation.convergence.timeout;
        folder.settings.interrupts = stops.of_run();
        Ok(Self {
            reporter: Reporter::new(terminal.clone()),
            watch: Watch::new(terminal.clone(), stops.clone(), folder.environment.clone()),
            folder,
            terminal,
            stops,
        })
    }

    /// The working directory's configuration, whose module sources may use `variables`.
    pub(crate) fn load(
        &self,
        variables: &Variables,
        diagnostics: &mut Diagnostics,
    ) -> Option<Loaded> {
        self.folder.load(Entry::Root, &variables.0, diagnostics)
    }

    /// Shows all that a run does.
    pub(crate) fn observer(&self) -> Rc<dyn Observer> {
        let of_objects = self.watch.beside(self.reporter.observer());
        Rc::new(OnTerminal(self.terminal.clone(), of_objects))
    }

    /// Shows what a run waits for, but not its progress.
    pub(crate) fn quiet_observer(&self) -> Rc<dyn Observer> {
        Rc::new(OnTerminal(self.terminal.clone(), Rc::new(())))
    }

    pub(crate) fn reader(&self) -> Opener {
        self.folder.reader(self.quiet_observer())
    }

    pub(crate) fn writer(&self) -> Result<Opener, Diagnostic> {
        self.folder.writer(self.quiet_observer())
    }

    /// The state in `file` or in the backend, for a command that only looks and so takes no lock.
    pub(crate) async fn read_state(&self, file: Option<&Path>) -> Result<State, Diagnostics> {
        let place = self.place_to_read(file).await?;
        Ok(self.reader().look(&place).await?.state())
    }

    /// Where that state is, unless a server hides its workspace.
    pub(crate) async fn place_to_read(&self, file: Option<&Path>) -> Result<Place, Diagnostics> {
        let place = self.folder.place(file)?;
        place.admit(Purpose::Read).await?;
        Ok(place)
    }

    /// The saved plan at `path`, or `None` if that is some other kind of file.
    pub(crate) fn read_plan(&self, path: &Path) -> Result<Option<SavedPlan>, Diagnostic> {
        SavedPlan::read(
            &self.folder.environment,
            &self.folder.encryption().plan,
            path,
        )
    }

    /// Does `work` in a run, which is closed afterwards, also if the work is abandoned.
    pub(crate) async fn with_run<T>(
        &self,
        project: &Project,
        access: Access,
        diagnostics: &mut Diagnostics,
        work: impl AsyncFnOnce(&mut Run, &mut Diagnostics) -> Option<T>,
    ) -> Option<T> {
        let overrides = firma_install::override_warning(&self.folder.locations);
        self.terminal.report(&mut overrides.into_iter().collect());
        let mut run = diagnostics.take(project.open(access, self.observer()).await)?;
        let result = self.attend(work(&mut run, diagnostics)).await;
        diagnostics.extend(run.take_warnings());
        let result = diagnostics.take(result).flatten();
        diagnostics.take(run.close().await).and(result)
    }

    /// Does `work` that needs no state, with the providers of `config` and the `stored` ones.
    pub(crate) async fn with_engine<T>(
        &self,
        config: Arc<Config>,
        state: &State,
        diagnostics: &mut Diagnostics,
        work: impl AsyncFnOnce(&Engine, &mut Diagnostics) -> Option<T>,
    ) -> Option<T> {
        let work = async |engine: &Engine| self.attend(work(engine, diagnostics)).await;
        let result = (self.folder.with_engine(config, state, work)).await;
        let result = diagnostics.take(result)?;
        diagnostics.take(result).flatten()
    }

    /// The result of a wait, unless a signal comes first.
    pub(crate) async fn unless_interrupted<T>(
        &self,
        wait: impl Future<Output = T>,
    ) -> Result<T, Diagnostic> {
        self.folder.settings.interrupts.unless_raised(wait).await
    }

    /// Keeps the user informed during `work`. A forced stop drops that where it stands.
    pub(crate) async fn attend<T>(&self, work: impl Future<Output = T>) -> Result<T, Diagnostic> {
        let result = tokio::select! {
            biased;
            abandoned = self.inform() => Err(abandoned),
            result = work => Ok(result),
        };
        self.terminal.flush();
        result
    }

    /// It returns only at a forced stop.
    async fn inform(&self) -> Diagnostic {
        let mut flushes = interval(FLUSH_INTERVAL);
        let mut ticks = interval(Duration::from_secs(1));
        flushes.set_missed_tick_behavior(MissedTickBehavior::Delay);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut stopping, mut cancelling) = (false, false);
        loop {
            tokio::select! {
                _ = flushes.tick() => self.watch.refresh(),
                _ = ticks.tick() => self.reporter.tick(),
                () = self.stops.graceful.raised(), if !stopping => {
                    stopping = true;
                    self.terminal.print(self.stops.announcement());
                }
                () = self.stops.cancelled.raised(), if stopping && !cancelling => {
                    cancelling = true;
                    self.terminal.print(self.stops.cancellation());
                }
                () = self.stops.forced.raised() => return self.stops.abandonment(),
            }
        }
    }
}
