//! All that a run starts from, and opening one.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use firma_backend::{DEFAULT_WORKSPACE, Place, Purpose};
use firma_config::address::ProviderSource;
use firma_config::inputs::Input;
use firma_config::{Config, Snapshot};
use firma_converge::Convergence;
use firma_encryption::Encryption;
use firma_engine::Engine;
use firma_environment::Environment;
use firma_provider::Factory;
use firma_provisioner::Provisioners;
use firma_state::State;
use firma_syntax::Diagnostics;
use tokio::time::sleep;

use crate::confiding::confiding;
use crate::machine::{Machine, Providers};
use crate::observer::Observer;
use crate::settings::{Access, Interrupts, Settings};
use crate::state::{APPLYING, Locking, OpenState, Opener, PLANNING};

/// How long abandoned providers may take to exit. The state has yet to be saved.
const HASTY_EXIT: Duration = Duration::from_millis(300);

/// A configuration with its variables, its state and its providers.
#[derive(Clone)]
pub struct Project {
    /// The configuration.
    pub config: Arc<Config>,
    /// Values for the root module's variables.
    pub inputs: BTreeMap<Arc<str>, Input>,
    /// Where the state is.
    pub place: Place,
    /// How that and other files are encrypted.
    pub encryption: Encryption,
    /// The value of `terraform.workspace`.
    pub workspace: String,
    /// Without this, a plan cannot be saved.
    pub source: Option<Rc<Source>>,
    /// The root module's folder, and the variables of providers and provisioners.
    pub environment: Environment,
    /// The value of `path.cwd`.
    pub original_dir: PathBuf,
    /// What loading has warned of, for a run to pass on.
    pub warnings: Diagnostics,
    /// Gives the providers.
    pub machine: Rc<dyn Machine>,
    /// How its runs work.
    pub settings: Settings,
}

/// What a saved plan takes along, so that it is applied as it was made.
pub struct Source {
    /// The files of the configuration.
    pub snapshot: Snapshot,
    /// The backend.
    pub backend: firma_backend::Settings,
}

impl Project {
    /// In the default workspace, with the default settings, no values for variables and no
    /// encryption.
    pub fn new(
        config: Arc<Config>,
        place: Place,
        environment: Environment,
        machine: Rc<dyn Machine>,
    ) -> Self {
        Self {
            config,
            inputs: BTreeMap::new(),
            place,
            encryption: Encryption::default(),
            workspace: DEFAULT_WORKSPACE.into(),
            source: None,
            warnings: Diagnostics::new(),
            original_dir: environment.folder().into(),
            environment,
            machine,
            settings: Settings::default(),
        }
    }

    /// Locks and reads the state as `access` asks, with all that its journal adds.
    pub async fn open_state(
        &self,
        access: Access,
        observer: Rc<dyn Observer>,
    ) -> Result<OpenState, Diagnostics> {
        let (place, settings) = (&self.place, &self.settings);
        let opener = Opener {
            environment: self.environment.clone(),
            machine: self.machine.clone(),
            observer,
            interrupts: settings.interrupts.clone(),
            pin: None,
            cipher: self.encryption.state.clone(),
        };
        let locking = |usual| {
            let patience = settings.lock.filter(|_| !place.is_private())?;
            let operation = settings.lock_label.unwrap_or(usual);
            Some(Locking {
                operation,
                patience,
            })
        };
        let admitted = place.admit(match access {
            Access::Look => Purpose::Read,
            Access::Plan | Access::Write => Purpose::Run,
        });
        settings.interrupts.unless_raised(admitted).await??;
        Ok(match access {
            Access::Look => opener.look(place).await?,
            Access::Plan => opener.observe(place, locking(PLANNING)).await?,
            Access::Write => {
                // No other program reads a private state.
                let pin = (!place.is_private()).then(|| self.config.required_version());
                let (opener, locking) = (opener.pinned(pin)?, locking(APPLYING));
                let state = opener.write_to(place, &settings.redirection, locking);
                let operation = settings.lock_label.unwrap_or(APPLYING);
                (state.await?).written_by(opener.author(place, locking, operation))
            }
        })
    }

    /// The time of a plan that starts now.
    pub(crate) fn timestamp(&self) -> String {
        let now = jiff::Timestamp::try_from(self.machine.now()).unwrap_or_default();
        format!("{now:.0}")
    }

    /// Those of the configuration and the `stored` ones, fit to read `state`.
    pub(crate) fn providers(
        &self,
        stored: Vec<ProviderSource>,
        state: &State,
    ) -> Result<Providers, Diagnostics> {
        let providers = (self.machine).providers(&self.config, stored, &self.encryption)?;
        providers.suit(&self.config, state);
        Ok(providers)
    }

    /// An engine on `providers`, with convergence before them if there is a `state` to keep its
    /// journal and the settings allow it.
    pub(crate) fn engine(
        &self,
        providers: &Providers,
        state: Option<&OpenState>,
        observer: &dyn Observer,
    ) -> Result<Engine, Diagnostics> {
        let (machine, settings) = (&self.machine, &self.settings);
        let mut factory: Rc<dyn Factory> = providers.factory.clone();
        let (mut recipes, mut ownership) = (None, None);
        match state {
            Some(state) if settings.converges => {
                let converging = firma_converge::Settings {
                    timeout: settings.converge_timeout,
                    seed: machine.seed(),
                    now: machine.now(),
                    versions: providers.versions.clone(),
                };
                let (journal, known) = (state.journal().clone(), machine.recipes()?);
                let convergence = Convergence::new(factory, journal, known.clone(), converging);
                ownership = (settings.minds_ownership).then(|| Rc::new(convergence.ownership()));
                recipes = Some(known);
                factory = machine.around_convergence(Rc::new(convergence));
            }
            Some(state) => state.check_nothing_is_in_doubt()?,
            None => {}
        }
        let mut observer = observer.of_objects();
        if let Some(log) = providers.factory.debug_log() {
            observer = confiding(observer, log, state.map(OpenState::state));
        }
        let settings = firma_engine::Settings {
            factory,
            observer,
            provisioners: Some(Rc::new(Provisioners::new(self.environment.clone()))),
            recipes,
            ownership,
            journal: (state.filter(|_| settings.converges)).map(|it| it.journal().clone()),
            finishes: settings.converges && settings.test.is_none(),
            test: settings.test.clone(),
            keeps_values: settings.keeps_values,
            parallelism: settings.parallelism,
            environment: self.environment.clone(),
            original_dir: self.original_dir.clone(),
            workspace: self.workspace.clone(),
            interrupt: settings.interrupts.graceful.clone(),
            cancel: settings.interrupts.cancelled.clone(),
        };
        Ok(Engine::new(self.config.clone(), settings))
    }
}

/// Ends the providers of `engine`. One that is given up is killed when the engine is dropped.
pub(crate) async fn end_providers(engine: &Engine, interrupts: &Interrupts) {
    let given_up = async {
        interrupts.forced.raised().await;
        sleep(HASTY_EXIT).await;
    };
    tokio::select! {
        biased;
        () = engine.close() => {}
        () = given_up => {}
    }
}
